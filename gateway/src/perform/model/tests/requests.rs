use bunseki_engine::{Message, ToolCall};
use serde_json::{Value, json};

use crate::perform::model::{pictures::Picture, *};

fn request(format: &Format, url: &str, model: &str, messages: &[Message]) -> String {
    let (url, pictures) = (url.parse().unwrap(), pictures::Pictures::new());
    let transcript = transcript::of(messages, format.name, &pictures);
    let ask = Ask { url: &url, model, system: "S", tools: &[], may_call: false, max_output_tokens: 99, transcript };
    String::from_utf8((format.body)(&ask).encode()).unwrap()
}

fn user(text: &str) -> Message {
    Message::User { text: text.into(), pictures: Vec::new() }
}

#[test]
fn another_providers_turn_is_rebuilt_so_that_any_server_takes_it() {
    let call = ToolCall { id: "functions.f:0".into(), name: "no such.tool".into(), arguments: "{\"cut".into() };
    let turn = Turn { text: String::new(), calls: vec![call], verbatim: Some("anthropic[{}]".into()) };
    let result =
        Message::ToolResult { call_id: "functions.f:0".into(), text: "R".into(), is_error: true, pictures: Vec::new() };
    let messages = [user("one"), user("two"), Message::Assistant(turn), result];

    let body: Value = serde_json::from_str(&request(&chat::FORMAT, "http://llm.test", "m", &messages)).unwrap();
    let function = json!({"name": "no_such_tool", "arguments": "{}"});
    let expected = json!([
        {"role": "system", "content": "S"},
        {"role": "user", "content": "one\n\ntwo"},
        {"role": "assistant", "content": null, "tool_calls": [{"id": "call00001", "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": "call00001", "content": "R"},
    ]);
    assert_eq!(body["messages"], expected);
    assert_eq!((body.get("tools"), body.get("tool_choice")), (None, None));
}

#[test]
fn a_kept_turn_goes_back_byte_for_byte_after_the_same_prefix() {
    for format in [&anthropic::FORMAT, &responses::FORMAT, &chat::FORMAT] {
        let item = r#"{"z": 1.50, "a":"\u3042"}"#;
        let turn = Turn { verbatim: Some(format!("{}[{item}]", format.name)), ..Turn::default() };
        let messages = [user("one"), Message::Assistant(turn), user("two")];
        let [first, second] = [1, 3].map(|count| request(format, "http://llm.test", "m", &messages[..count]));
        assert!(second.starts_with(&format!("{},{item},", &first[..first.rfind(']').unwrap()])), "{first}\n{second}");
    }
}

#[test]
fn the_output_cap_has_the_name_that_the_server_reads() {
    let cases = [
        ("http://ollama.test/v1", "gpt-oss", "max_tokens"),
        ("http://proxy.test/v1", "o3", "max_completion_tokens"),
        ("http://azure.test/openai/deployments/d?api-version=1", "d", "max_completion_tokens"),
    ];
    for (url, model, field) in cases {
        assert!(request(&chat::FORMAT, url, model, &[]).ends_with(&format!("\"{field}\":99}}")), "{url}");
    }
}

#[test]
fn azure_gets_its_key_in_its_own_header() {
    let (client, key) = (provider::client().unwrap(), SecretString::from("k"));
    for (url, header) in [("http://azure.test/d?api-version=1", "api-key"), ("http://llm.test/v1", "authorization")] {
        let request = (chat::FORMAT.authorise)(client.post(url), &url.parse().unwrap(), Some(&key)).build().unwrap();
        assert_eq!(request.headers().keys().collect::<Vec<_>>(), [header]);
    }
}

#[test]
fn only_a_whole_picture_within_the_providers_limits_is_shown() {
    let png = |width: u32| {
        [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".as_slice(), &width.to_be_bytes(), &[0, 0, 0, 9], b"...IEND\xAE\x42\x60\x82"]
            .concat()
    };
    assert_eq!(Picture::new(&png(8000)).unwrap().media_type, "image/png");
    for broken in [&png(8001), &png(0), &png(9)[..30], b"<svg/> and some more", b""] {
        assert!(Picture::new(broken).is_none());
    }
}
