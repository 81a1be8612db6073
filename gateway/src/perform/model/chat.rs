//! Chat Completions, as OpenAI, Azure, vLLM, llama.cpp, Ollama and Gemini each speak it.

use bunseki_engine::{Stop, ToolCall, Usage};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{
    transcript::{Between, Entry, Part},
    wire::{self, Ask, Body, Flow, Format, Heard, Items, Reader, count, text},
};

pub static FORMAT: Format = Format {
    name: "chat",
    vendor_url: "https://api.openai.com/v1",
    path: "chat/completions",
    authorise: wire::authorise_as_openai,
    body,
    reader: || Box::<Completion>::default(),
};

/// Where Gemini puts its thought signatures.
const EXTRA: &str = "extra_content";

#[derive(Serialize)]
#[serde(tag = "role", rename = "tool")]
struct ToolMessage<'a> {
    tool_call_id: &'a str,
    content: &'a str,
}

fn body(ask: &Ask) -> Body {
    // Gemini wants a signature on every call, and takes this one for calls that it did not make.
    let unsigned = json!({"google": {"thought_signature": "skip_thought_signature_validator"}});
    let extra = if ask.model.contains("gemini") { &unsigned } else { &Value::Null };
    let mut messages = Items::default();
    messages.push(json!({"role": "system", "content": ask.system}));
    for entry in &ask.transcript {
        match entry {
            Entry::Kept(items) => messages.push_kept(items),
            Entry::Rebuilt(turn, ids) => {
                let calls = turn.calls.iter().zip(ids).map(|(call, id)| function_call(id, call, extra));
                messages.push(assistant_message(&turn.text, calls.collect(), Map::new()));
            }
            Entry::Reply(between) => {
                let results = between.results.iter();
                messages.extend(results.map(|it| ToolMessage { tool_call_id: &it.call_id, content: it.text }));
                messages.extend(user_message(between));
            }
        }
    }
    let tools = ask.declared(|tool| {
        let function = json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters});
        json!({"type": "function", "function": function})
    });
    Body {
        fixed: json!({"model": ask.model, "stream": true, "stream_options": {"include_usage": true}, "tools": tools}),
        history: ("messages", messages),
        varying: json!({cap_field(ask): ask.max_output_tokens, "tool_choice": ask.forbids_calls().then_some("none")}),
    }
}

/// OpenAI's reasoning models reject `max_tokens`. Other servers may ignore its successor, and so the cost limit.
fn cap_field(ask: &Ask) -> &'static str {
    let reasons = matches!(ask.model.as_bytes(), [b'g', b'p', b't', b'-', b'5'..=b'9', ..] | [b'o', b'1'..=b'9', ..]);
    let is_openai = reasons || ask.url.host_str() == Some("api.openai.com") || wire::is_azure(ask.url);
    if is_openai { "max_completion_tokens" } else { "max_tokens" }
}

fn function_call(id: &str, call: &ToolCall, extra: &Value) -> Value {
    let function = json!({"name": wire::safe_name(call), "arguments": wire::safe_arguments(call)});
    let mut item = json!({"id": id, "type": "function", "function": function});
    if !extra.is_null() {
        item[EXTRA] = extra.clone();
    }
    item
}

fn assistant_message(said: &str, calls: Vec<Value>, mut fields: Map<String, Value>) -> Value {
    fields.insert("role".into(), "assistant".into());
    fields.insert("content".into(), json!((!said.is_empty()).then_some(said)));
    if !calls.is_empty() {
        fields.insert("tool_calls".into(), calls.into());
    }
    fields.into()
}

fn user_message(between: &Between) -> Option<Value> {
    let parts = between.parts.iter().map(|part| match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Picture(picture) => json!({"type": "image_url", "image_url": {"url": picture.data_url()}}),
    });
    let content = || between.plain_text().map_or_else(|| parts.collect(), Value::String);
    (!between.parts.is_empty()).then(|| json!({"role": "user", "content": content()}))
}

#[derive(Default)]
struct Completion {
    said: String,
    /// What else the message must be sent back with.
    fields: Map<String, Value>,
    calls: Vec<PartialCall>,
    stop: Option<Stop>,
    has_refused: bool,
    usage: Option<Usage>,
}

#[derive(Default)]
struct PartialCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    extra: Value,
}

impl Completion {
    /// Some servers give no index, or index 0 to every call. A new id, or with neither a name, then begins a call.
    fn add_fragment(&mut self, fragment: &Value) {
        let (index, id, function) = (fragment["index"].as_u64(), text(&fragment["id"]), &fragment["function"]);
        let name = text(&function["name"]);
        let continued = self.calls.iter().rposition(|call| index.is_none() || call.index == index).filter(|at| {
            let known = &self.calls[*at].id;
            if id.is_empty() || known.is_empty() { index.is_some() || name.is_empty() } else { known == id }
        });
        // One call too many is enough to have the turn discarded.
        if continued.is_none() && self.calls.len() <= super::MAX_CALLS {
            self.calls.push(PartialCall { index, ..PartialCall::default() });
        }
        let at = continued.unwrap_or(self.calls.len() - 1);
        let call = &mut self.calls[at];
        for (field, given) in [(&mut call.id, id), (&mut call.name, name)] {
            if field.is_empty() {
                given.clone_into(field);
            }
        }
        match &function["arguments"] {
            object @ Value::Object(_) => call.arguments = object.to_string(),
            piece => call.arguments += text(piece),
        }
        if !fragment[EXTRA].is_null() {
            call.extra = fragment[EXTRA].clone();
        }
    }
}

impl Reader for Completion {
    fn read(&mut self, data: &str, show: &mut dyn FnMut(&str)) -> serde_json::Result<Flow> {
        if data.trim() == "[DONE]" {
            return Ok(Flow::Finished);
        }
        let chunk: Value = serde_json::from_str(data)?;
        if !chunk.get(0).unwrap_or(&chunk)["error"].is_null() {
            return Ok(Flow::Failed(chunk));
        }
        let (choice, usage) = (&chunk["choices"][0], &chunk["usage"]);
        let delta = &choice["delta"];
        show(text(&delta["content"]));
        self.said += text(&delta["content"]);
        self.has_refused |= !text(&delta["refusal"]).is_empty();
        for field in ["reasoning_content", "reasoning"].into_iter().filter(|field| !text(&delta[field]).is_empty()) {
            wire::append(&mut self.fields, field, text(&delta[field]));
        }
        if !delta[EXTRA].is_null() {
            self.fields.insert(EXTRA.into(), delta[EXTRA].clone());
        }
        for fragment in delta["tool_calls"].as_array().into_iter().flatten() {
            self.add_fragment(fragment);
        }
        match text(&choice["finish_reason"]) {
            "" => {}
            "length" => self.stop = Some(Stop::Truncated),
            "content_filter" => self.stop = Some(Stop::Refusal),
            "error" | "abort" => return Ok(Flow::Failed(Value::Null)),
            _ => self.stop = Some(Stop::Complete),
        }
        // Gemini counts its thinking only in the total.
        let beyond_input = count(&usage["total_tokens"]).saturating_sub(count(&usage["prompt_tokens"]));
        let output = count(&usage["completion_tokens"]).max(beyond_input);
        self.usage =
            wire::openai_usage(&usage["prompt_tokens"], &usage["prompt_tokens_details"], output).or(self.usage);
        Ok(Flow::More)
    }

    fn has_stopped(&self) -> bool {
        self.stop.is_some()
    }

    fn finish(self: Box<Self>) -> Heard {
        let has_generated = !(self.said.is_empty() && self.calls.is_empty() && self.fields.is_empty());
        let (mut calls, mut sent_back) = (Vec::new(), Vec::new());
        for partial in &self.calls {
            let call = wire::tool_call(&partial.id, &partial.name, &partial.arguments, &calls);
            sent_back.push(function_call(&call.id, &call, &partial.extra));
            calls.push(call);
        }
        let message = assistant_message(&self.said, sent_back, self.fields);
        let stop = if self.has_refused { Stop::Refusal } else { self.stop.unwrap_or(Stop::Complete) };
        Heard { reply: wire::reply(&FORMAT, self.said, calls, vec![message], stop), usage: self.usage, has_generated }
    }
}
