//! OpenAI Responses, used statelessly: the provider stores nothing, and reasoning travels encrypted in the history.

use bunseki_engine::{Stop, Usage};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    transcript::{Between, Entry, Part},
    wire::{self, Ask, Body, Flow, Format, Heard, Items, Reader, count, text},
};

pub static FORMAT: Format = Format {
    name: "responses",
    vendor_url: "https://api.openai.com/v1",
    path: "responses",
    authorise: wire::authorise_as_openai,
    body,
    reader: || Box::<Response>::default(),
};

#[derive(Serialize)]
#[serde(tag = "type", rename = "function_call_output")]
struct CallOutput<'a> {
    call_id: &'a str,
    output: &'a str,
}

fn body(ask: &Ask) -> Body {
    let mut input = Items::default();
    for entry in &ask.transcript {
        match entry {
            Entry::Kept(items) => input.push_kept(items),
            Entry::Rebuilt(turn, ids) => {
                let said = (!turn.text.trim().is_empty()).then(|| json!({"role": "assistant", "content": turn.text}));
                let calls = turn.calls.iter().zip(ids).map(|(call, id)| {
                    let (name, arguments) = (wire::safe_name(call), wire::safe_arguments(call));
                    json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments})
                });
                input.extend(said.into_iter().chain(calls));
            }
            Entry::Reply(between) => {
                let results = between.results.iter();
                input.extend(results.map(|it| CallOutput { call_id: &it.call_id, output: it.text }));
                input.extend(user_message(between));
            }
        }
    }
    // A strict tool could have no optional argument.
    let tools = ask.declared(|tool| {
        let (name, description, parameters) = (&tool.name, &tool.description, &tool.parameters);
        json!({"type": "function", "name": name, "description": description, "parameters": parameters, "strict": false})
    });
    Body {
        fixed: json!({
            "model": ask.model,
            "stream": true,
            "store": false,
            // Models that do not reason have been known to reject this.
            "include": (!ask.model.starts_with("gpt-4")).then_some(["reasoning.encrypted_content"]),
            "tools": tools,
            "instructions": ask.system,
        }),
        history: ("input", input),
        varying: json!({"max_output_tokens": ask.max_output_tokens, "tool_choice": ask.forbids_calls().then_some("none")}),
    }
}

fn user_message(between: &Between) -> Option<Value> {
    let parts = between.parts.iter().map(|part| match part {
        Part::Text(text) => json!({"type": "input_text", "text": text}),
        Part::Picture(picture) => json!({"type": "input_image", "image_url": picture.data_url(), "detail": "auto"}),
    });
    (!between.parts.is_empty()).then(|| json!({"role": "user", "content": parts.collect::<Value>()}))
}

#[derive(Default)]
struct Response {
    items: Vec<Value>,
    stop: Option<Stop>,
    usage: Option<Usage>,
    has_generated: bool,
}

impl Reader for Response {
    fn read(&mut self, data: &str, show: &mut dyn FnMut(&str)) -> serde_json::Result<Flow> {
        let event: Value = serde_json::from_str(data)?;
        let response = &event["response"];
        match text(&event["type"]) {
            "response.output_item.added" => self.has_generated = true,
            "response.output_text.delta" => show(text(&event["delta"])),
            "response.output_item.done" => self.items.push(event["item"].clone()),
            kind @ ("response.completed" | "response.incomplete") => {
                let usage = &response["usage"];
                let output = count(&usage["output_tokens"]);
                self.usage = wire::openai_usage(&usage["input_tokens"], &usage["input_tokens_details"], output);
                if let Some(items) = response["output"].as_array().filter(|_| self.items.is_empty()) {
                    self.items.clone_from(items);
                }
                self.stop = match (kind, text(&response["incomplete_details"]["reason"])) {
                    ("response.completed", "") => None,
                    (_, "content_filter") => Some(Stop::Refusal),
                    _ => Some(Stop::Truncated),
                };
                return Ok(Flow::Finished);
            }
            "response.failed" => return Ok(Flow::Failed(response["error"].clone())),
            "error" => return Ok(Flow::Failed(event)),
            _ => {}
        }
        Ok(Flow::More)
    }

    fn finish(mut self: Box<Self>) -> Heard {
        let (mut said, mut calls) = (Vec::new(), Vec::new());
        for item in &mut self.items {
            match text(&item["type"]) {
                "message" => {
                    let parts = || item["content"].as_array().into_iter().flatten();
                    said.push(parts().map(|part| text(&part["text"])).collect::<String>());
                    if parts().any(|part| part["type"] == "refusal") {
                        self.stop = Some(Stop::Refusal);
                    }
                }
                "function_call" => {
                    let call =
                        wire::tool_call(text(&item["call_id"]), text(&item["name"]), text(&item["arguments"]), &calls);
                    item["call_id"] = call.id.clone().into();
                    item["name"] = wire::safe_name(&call).into();
                    item["arguments"] = wire::safe_arguments(&call).into();
                    calls.push(call);
                }
                _ => {}
            }
        }
        let reply = wire::reply(&FORMAT, said.join("\n\n"), calls, self.items, self.stop.unwrap_or(Stop::Complete));
        Heard { reply, usage: self.usage, has_generated: self.has_generated }
    }
}
