use bunseki_engine::ToolCall;
use futures::stream;
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::perform::model::*;

const BOUND: Usage = Usage { input: 5000, cached_input: 0, cache_write: 0, output: 1000 };
const COUNTED: Usage = Usage { input: 10, cached_input: 30, cache_write: 0, output: 7 };

fn sse(events: impl IntoIterator<Item = Value>) -> String {
    let data = |event: Value| event.as_str().map_or_else(|| event.to_string(), String::from);
    events.into_iter().map(|event| format!(": keep-alive\r\ndata: {}\r\n\r\n", data(event))).collect()
}

fn chat_delta(delta: Value) -> Value {
    json!({"choices": [{"delta": delta}]})
}

/// In each format: signed thinking, "売上は", and a call.
fn samples() -> [(&'static Format, String); 3] {
    let start = |index, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta = |index, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 30, "output_tokens": 1});
    let anthropic = [
        json!({"type": "message_start", "message": {"usage": usage}}),
        start(0, json!({"type": "thinking", "thinking": ""})),
        delta(0, json!({"signature": "SIG"})),
        start(1, json!({"type": "text", "text": ""})),
        delta(1, json!({"text": "売上"})),
        delta(1, json!({"text": "は"})),
        start(2, json!({"type": "redacted_thinking", "data": "X"})),
        start(3, json!({"type": "tool_use", "id": "a", "name": "f", "input": {}})),
        delta(3, json!({"partial_json": "{\"x\""})),
        delta(3, json!({"partial_json": ":1}"})),
        json!({"type": "message_delta", "usage": {"output_tokens": 7, "cache_read_input_tokens": null}}),
        json!({"type": "message_stop"}),
    ];
    let done = |item| json!({"type": "response.output_item.done", "item": item});
    let usage = json!({"input_tokens": 40, "input_tokens_details": {"cached_tokens": 30}, "output_tokens": 7});
    let responses = [
        done(json!({"type": "reasoning", "encrypted_content": "SIG"})),
        json!({"type": "response.output_text.delta", "delta": "売上は"}),
        done(json!({"type": "message", "phase": "commentary", "content": [{"text": "売上は"}]})),
        done(json!({"type": "function_call", "call_id": "a", "name": "f", "arguments": "{\"x\":1}"})),
        json!({"type": "response.completed", "response": {"usage": usage}}),
    ];
    let usage = json!({"prompt_tokens": 40, "prompt_tokens_details": {"cached_tokens": 30}, "total_tokens": 47});
    let chat = [
        json!({"choices": [{"content_filter_results": {}}]}),
        chat_delta(json!({"content": "売上は"})),
        chat_delta(json!({"tool_calls": [{"index": 0, "id": "a", "function": {"name": "f"}, "extra_content": "SIG"}]})),
        chat_delta(json!({"tool_calls": [{"index": 0, "function": {"arguments": "{\"x\":1}"}}]})),
        json!({"choices": [{"finish_reason": "stop"}], "usage": usage}),
    ];
    [(&anthropic::FORMAT, sse(anthropic)), (&responses::FORMAT, sse(responses)), (&chat::FORMAT, sse(chat))]
}

fn hear_stream(format: &Format, body: impl Stream<Item = io::Result<Bytes>>) -> (Outcome, String) {
    let price = |amount: u32| (amount * 1_000_000).into();
    let prices = Prices { input: price(10), cached_input: price(1), cache_write: price(12), output: price(100) };
    let reservation = 160_000.into();
    let call =
        ModelCall { model: "m".into(), purpose: Purpose::Work, max_output_tokens: 1000, bound: BOUND, reservation };
    let (reader, stall_timeout) = ((format.reader)(), Duration::from_millis(20));
    let mut listener = Listener { reader, call, prices, key: None, stall_timeout, request_bytes: 900 };
    let mut shown = String::new();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let ending = runtime.block_on(listener.follow(body, &mut |text| shown += text));
    (listener.outcome(ending), shown)
}

fn pieces<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> impl Stream<Item = io::Result<Bytes>> {
    stream::iter(pieces.into_iter().map(|piece| Ok(Bytes::copy_from_slice(piece))))
}

fn hear(format: &Format, body: &str) -> Outcome {
    hear_stream(format, pieces([body.as_bytes()])).0
}

fn reply(outcome: Outcome) -> Reply {
    let Some(Product::Reply(reply)) = outcome.product else { panic!("no reply in {outcome:?}") };
    reply
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_reply_is_the_same_however_the_network_divides_it(which in 0..3usize, size in 1..200usize) {
        let (format, body) = &samples()[which];
        let (outcome, shown) = hear_stream(format, pieces(body.as_bytes().chunks(size)));
        prop_assert_eq!(&outcome, &hear(format, body));
        prop_assert_eq!((outcome.usage, outcome.cost), (COUNTED, 830.into()));
        let Reply { turn, stop } = reply(outcome);
        prop_assert_eq!((&*shown, &*turn.text, stop), ("売上は", "売上は", Stop::Complete));
        prop_assert_eq!(turn.calls, [ToolCall { id: "a".into(), name: "f".into(), arguments: "{\"x\":1}".into() }]);
        prop_assert!(turn.verbatim.unwrap().contains("\"SIG\""));
    }

    #[test]
    fn a_stream_that_is_cut_anywhere_is_no_reply_and_is_charged_its_cap(which in 0..3usize, at: prop::sample::Index) {
        let (format, body) = &samples()[which];
        let (outcome, _) = hear_stream(format, pieces([&body.as_bytes()[..at.index(body.len() - 2)]]));
        prop_assert_eq!((outcome.code(), outcome.usage.output), (Some(Code::ProviderUnavailable), BOUND.output));
        prop_assert!(outcome.product.is_none() && outcome.cost <= 160_000.into());
    }

    #[test]
    fn a_value_of_the_wrong_type_never_panics(which in 0..3usize, at: prop::sample::Index, odd in "null|-1|\\[\\]|\"\"") {
        let (format, body) = &samples()[which];
        let colons: Vec<_> = body.match_indices("\":").map(|(at, _)| at + 2).collect();
        let (head, tail) = body.split_at(*at.get(&colons));
        let outcome = hear(format, &format!("{head}{odd},\"displaced\":{tail}"));
        prop_assert_ne!(outcome.product.is_some(), outcome.failure.is_some());
    }
}

#[test]
fn anthropics_blocks_are_kept_in_their_order() {
    let (format, body) = &samples()[0];
    let turn = reply(hear(format, body)).turn;
    let expected = r#"{"role":"assistant","content":[{"type":"thinking","thinking":"","signature":"SIG"},{"type":"text","text":"売上は"},{"type":"redacted_thinking","data":"X"},{"type":"tool_use","id":"a","name":"f","input":{"x":1}}]}"#;
    assert_eq!(wire::kept(&turn, format.name).unwrap(), expected);
    assert!(wire::kept(&turn, chat::FORMAT.name).is_none());
}

#[test]
fn calls_are_told_apart_however_a_server_numbers_them() {
    let fragment = |index: Value, id: Value, name: Value, arguments: Value| {
        chat_delta(
            json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]}),
        )
    };
    let streams = json!([
        [[0, "a", "f", "{"], [1, "b", "g", ""], [0, null, null, "}"], [1, "", "", "{\"x\":1}"]],
        [[null, "", "f", "{}"], [null, "", "g", "{\"x\""], [null, null, null, ":1}"]],
        [[0, "a", "f", ""], [0, "b", "g", {"x": 1}]],
        [[0, "same", "f", "{"], [0, "same", "f", "}"], [1, "same", "g", "{\"x\":1}"]],
    ]);
    for stream in serde_json::from_value::<Vec<Vec<[Value; 4]>>>(streams).unwrap() {
        let fragments = stream.into_iter().map(|[index, id, name, arguments]| fragment(index, id, name, arguments));
        let calls = reply(hear(&chat::FORMAT, &sse(fragments.chain([json!("[DONE]")])))).turn.calls;
        let heard: Vec<_> = calls.iter().map(|call| (&*call.name, &*call.arguments)).collect();
        assert_eq!(heard, [("f", "{}"), ("g", "{\"x\":1}")]);
        assert!(!calls[0].id.is_empty() && calls[0].id != calls[1].id);
    }
}

#[test]
fn a_reply_that_nobody_counted_costs_its_reservation() {
    let outcome = hear(&chat::FORMAT, &sse([chat_delta(json!({"content": "Hi"})), json!("[DONE]")]));
    assert_eq!((outcome.cost, outcome.usage.input), (160_000.into(), 900));
    assert_eq!(reply(outcome).turn.text, "Hi");
}

#[test]
fn an_error_event_costs_output_only_once_there_was_some() {
    let error = json!({"error": {"message": "Overloaded"}});
    let early = hear(&chat::FORMAT, &sse([error.clone()]));
    let late = hear(&chat::FORMAT, &sse([chat_delta(json!({"content": "Hi"})), error]));
    assert_eq!((early.code(), early.cost), (Some(Code::ProviderUnavailable), 0.into()));
    assert_eq!((late.code(), late.usage), (Some(Code::ProviderUnavailable), BOUND));
}

#[test]
fn a_content_filter_is_a_refusal() {
    let filtered =
        [json!({"error": {"code": "content_filter"}}), json!({"choices": [{"finish_reason": "content_filter"}]})];
    for event in filtered {
        assert_eq!(reply(hear(&chat::FORMAT, &sse([event]))).stop, Stop::Refusal);
    }
}

#[test]
fn a_stream_may_neither_stall_nor_go_on_for_ever() {
    let (stalled, _) = hear_stream(&chat::FORMAT, stream::pending());
    assert!(stalled.failure.unwrap().message.contains("sent nothing"));

    let words = sse([chat_delta(json!({"content": "again ".repeat(1000)}))]);
    for piece in [words.as_bytes(), &[b'x'; 4096]] {
        let line = [b"data: ".as_slice()].into_iter().filter(|_| piece[0] == b'x');
        let (endless, _) = hear_stream(&chat::FORMAT, pieces(line.chain(std::iter::repeat(piece))));
        assert_eq!(endless.usage, BOUND);
        assert_eq!(reply(endless), Reply { turn: Turn::default(), stop: Stop::Truncated });
    }
}
