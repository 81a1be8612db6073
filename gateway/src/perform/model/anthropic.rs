//! Anthropic Messages.

use std::collections::BTreeMap;

use bunseki_engine::{Stop, ToolCall, Usage};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{
    transcript::{Between, Entry, Part},
    wire::{self, Ask, Body, Flow, Format, Heard, Items, Reader, count, text},
};
use crate::perform::provider;

pub static FORMAT: Format = Format {
    name: "anthropic",
    vendor_url: "https://api.anthropic.com/v1",
    path: "messages",
    authorise: |request, _, key| {
        provider::with_key(request.header("anthropic-version", "2023-06-01"), Some("x-api-key"), key)
    },
    body,
    reader: || Box::<Message>::default(),
};

fn body(ask: &Ask) -> Body {
    let mut messages = Items::default();
    for entry in &ask.transcript {
        match entry {
            Entry::Kept(items) => messages.push_kept(items),
            Entry::Rebuilt(turn, ids) => {
                let said = (!turn.text.trim().is_empty()).then(|| json!({"type": "text", "text": turn.text}));
                let calls = turn.calls.iter().zip(ids).map(|(call, id)| {
                    json!({"type": "tool_use", "id": id, "name": wire::safe_name(call), "input": input_of(call)})
                });
                let content: Vec<_> = said.into_iter().chain(calls).collect();
                messages.push(json!({"role": "assistant", "content": content}));
            }
            Entry::Reply(between) => messages.push(user_message(between)),
        }
    }
    let cached = json!({"type": "ephemeral"});
    let tools = ask
        .declared(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters}));
    Body {
        // The first cache mark serves every job of the profile. The second moves with the end of the history.
        fixed: json!({
            "model": ask.model,
            "stream": true,
            "tools": tools,
            "system": [{"type": "text", "text": ask.system, "cache_control": cached}],
            "cache_control": cached,
        }),
        history: ("messages", messages),
        varying: json!({
            "max_tokens": ask.max_output_tokens,
            "tool_choice": ask.forbids_calls().then(|| json!({"type": "none"})),
        }),
    }
}

fn input_of(call: &ToolCall) -> Value {
    serde_json::from_str(wire::safe_arguments(call)).unwrap_or_default()
}

#[derive(Serialize)]
#[serde(tag = "role", rename = "user")]
struct UserMessage<'a> {
    content: Vec<Content<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Content<'a> {
    ToolResult { tool_use_id: &'a str, content: &'a str, is_error: bool },
    Text { text: &'a str },
    Image { source: Value },
}

fn user_message<'a>(between: &'a Between) -> UserMessage<'a> {
    let results = between.results.iter().map(|it| Content::ToolResult {
        tool_use_id: &it.call_id,
        content: it.text,
        is_error: it.is_error,
    });
    let parts = between.parts.iter().map(|part| match part {
        Part::Text(text) => Content::Text { text },
        Part::Picture(picture) => Content::Image {
            source: json!({"type": "base64", "media_type": picture.media_type, "data": picture.base64}),
        },
    });
    UserMessage { content: results.chain(parts).collect() }
}

#[derive(Default)]
struct Message {
    blocks: BTreeMap<u64, Block>,
    stop_reason: String,
    usage: Option<Usage>,
}

#[derive(Default)]
struct Block {
    fields: Map<String, Value>,
    partial_json: String,
}

impl Message {
    /// Counts are running totals, and a later event may leave some out.
    fn note_usage(&mut self, counts: &Value) {
        if self.usage.is_none() && counts["input_tokens"].is_null() {
            return;
        }
        let usage = self.usage.get_or_insert_default();
        for (tokens, name) in [
            (&mut usage.input, "input_tokens"),
            (&mut usage.cached_input, "cache_read_input_tokens"),
            (&mut usage.cache_write, "cache_creation_input_tokens"),
            (&mut usage.output, "output_tokens"),
        ] {
            *tokens = counts[name].as_u64().unwrap_or(*tokens);
        }
    }
}

impl Reader for Message {
    fn read(&mut self, data: &str, show: &mut dyn FnMut(&str)) -> serde_json::Result<Flow> {
        let event: Value = serde_json::from_str(data)?;
        let (index, delta) = (count(&event["index"]), &event["delta"]);
        match text(&event["type"]) {
            "message_start" => self.note_usage(&event["message"]["usage"]),
            "content_block_start" => {
                show(text(&event["content_block"]["text"]));
                let fields = event["content_block"].as_object().cloned().unwrap_or_default();
                self.blocks.insert(index, Block { fields, ..Block::default() });
            }
            "content_block_delta" => {
                let block = self.blocks.entry(index).or_default();
                show(text(&delta["text"]));
                block.partial_json += text(&delta["partial_json"]);
                for field in ["text", "thinking", "signature"] {
                    if let Some(piece) = delta[field].as_str() {
                        wire::append(&mut block.fields, field, piece);
                    }
                }
            }
            "message_delta" => {
                self.stop_reason = delta["stop_reason"].as_str().unwrap_or(&self.stop_reason).into();
                self.note_usage(&event["usage"]);
            }
            "message_stop" => return Ok(Flow::Finished),
            "error" => return Ok(Flow::Failed(event)),
            _ => {}
        }
        Ok(Flow::More)
    }

    fn finish(self: Box<Self>) -> Heard {
        let has_generated = !self.blocks.is_empty();
        let (mut said, mut calls, mut content) = (String::new(), Vec::new(), Vec::new());
        for Block { fields, partial_json } in self.blocks.into_values() {
            let mut block = Value::Object(fields);
            match text(&block["type"]) {
                "text" => {
                    said += text(&block["text"]);
                    // The API sends blank text blocks, and does not take them back.
                    if text(&block["text"]).trim().is_empty() {
                        continue;
                    }
                }
                "tool_use" => {
                    let arguments = if partial_json.is_empty() { block["input"].to_string() } else { partial_json };
                    let call = wire::tool_call(text(&block["id"]), text(&block["name"]), &arguments, &calls);
                    block["id"] = call.id.clone().into();
                    block["name"] = wire::safe_name(&call).into();
                    block["input"] = input_of(&call);
                    calls.push(call);
                }
                "" => continue,
                _ => {}
            }
            content.push(block);
        }
        let stop = match self.stop_reason.as_str() {
            "max_tokens" | "model_context_window_exceeded" => Stop::Truncated,
            "refusal" => Stop::Refusal,
            _ => Stop::Complete,
        };
        let message = json!({"role": "assistant", "content": content});
        Heard { reply: wire::reply(&FORMAT, said, calls, vec![message], stop), usage: self.usage, has_generated }
    }
}
