//! What the wire formats have in common.

use bunseki_engine::{Reply, Stop, Tool, ToolCall, Turn, Usage};
use rand::distr::{Alphanumeric, SampleString};
use reqwest::RequestBuilder;
use secrecy::SecretString;
use serde::Serialize;
use serde_json::{Map, Value};
use url::Url;

use super::transcript::Entry;
use crate::perform::provider;

const MAX_NAME_CHARS: usize = 64;

pub struct Format {
    /// Marks the turns that are kept in this format. It is stored in journals.
    pub name: &'static str,
    pub vendor_url: &'static str,
    pub path: &'static str,
    pub authorise: fn(RequestBuilder, &Url, Option<&SecretString>) -> RequestBuilder,
    pub body: fn(&Ask) -> Body,
    pub reader: fn() -> Box<dyn Reader>,
}

pub struct Ask<'a> {
    pub url: &'a Url,
    pub model: &'a str,
    pub system: &'a str,
    pub tools: &'a [Tool],
    /// The tools stay declared either way, since signatures and caches cover them.
    pub may_call: bool,
    pub max_output_tokens: u32,
    pub transcript: Vec<Entry<'a>>,
}

/// What stays the same comes first and what changes last, so that a request begins with the one before it.
pub struct Body {
    pub fixed: Value,
    pub history: (&'static str, Items),
    pub varying: Value,
}

impl Body {
    /// A field that is null is left out.
    pub fn encode(self) -> Vec<u8> {
        let fields = |object: &Value| {
            let given = object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
            Vec::from_iter(given.map(|(name, value)| format!("{}:{value}", Value::from(name.as_str())))).join(",")
        };
        let (name, Items(items)) = self.history;
        let (head, tail) =
            (format!("{{{},\"{name}\":[", fields(&self.fixed)), format!("],{}}}", fields(&self.varying)));
        [head.as_bytes(), &items, tail.as_bytes()].concat()
    }
}

/// The inside of a JSON array. Every call sends the whole history, so it is written as text, with no tree in between.
#[derive(Default)]
pub struct Items(Vec<u8>);

impl Items {
    pub fn push(&mut self, item: impl Serialize) {
        serde_json::to_writer(self.next(), &item).expect("a request has only string keys");
    }

    pub fn push_kept(&mut self, items: &str) {
        if !items.is_empty() {
            self.next().extend_from_slice(items.as_bytes());
        }
    }

    fn next(&mut self) -> &mut Vec<u8> {
        if !self.0.is_empty() {
            self.0.push(b',');
        }
        &mut self.0
    }
}

impl<T: Serialize> Extend<T> for Items {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().for_each(|item| self.push(item));
    }
}

impl Ask<'_> {
    /// `None` without tools: an empty list is rejected.
    pub fn declared(&self, declare: impl Fn(&Tool) -> Value) -> Option<Vec<Value>> {
        (!self.tools.is_empty()).then(|| self.tools.iter().map(declare).collect())
    }

    pub fn forbids_calls(&self) -> bool {
        !self.may_call && !self.tools.is_empty()
    }
}

/// Gathers a reply from the data of a stream's events.
pub trait Reader: Send {
    fn read(&mut self, data: &str, show: &mut dyn FnMut(&str)) -> serde_json::Result<Flow>;

    /// Whether the reply is whole even though the stream's last event never came.
    fn has_stopped(&self) -> bool {
        false
    }

    fn finish(self: Box<Self>) -> Heard;
}

pub enum Flow {
    More,
    Finished,
    Failed(Value),
}

pub struct Heard {
    pub reply: Reply,
    /// The provider's latest count.
    pub usage: Option<Usage>,
    pub has_generated: bool,
}

/// `items` are the turn as it will be sent back.
pub fn reply(format: &Format, text: String, calls: Vec<ToolCall>, items: Vec<Value>, stop: Stop) -> Reply {
    let verbatim = Some(format!("{}{}", format.name, Value::Array(items)));
    Reply { turn: Turn { text, calls, verbatim }, stop }
}

/// The items of a turn that was kept in this format, as JSON with commas between.
pub fn kept<'a>(turn: &'a Turn, format_name: &str) -> Option<&'a str> {
    turn.verbatim.as_ref()?.strip_prefix(format_name)?.strip_prefix('[')?.strip_suffix(']')
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

/// Adds a streamed piece to a field of `object`.
pub fn append(object: &mut Map<String, Value>, field: &str, piece: &str) {
    match object.get_mut(field) {
        Some(Value::String(sofar)) => sofar.push_str(piece),
        _ => drop(object.insert(field.into(), piece.into())),
    }
}

/// A call with an id that no `earlier` call of its turn has. Some servers give none, or one for all.
pub fn tool_call(id: &str, name: &str, arguments: &str, earlier: &[ToolCall]) -> ToolCall {
    let is_usable = !id.is_empty() && earlier.iter().take(super::MAX_CALLS).all(|call| call.id != id);
    ToolCall {
        // Nine letters or digits suit every server.
        id: if is_usable { id.into() } else { Alphanumeric.sample_string(&mut rand::rng(), 9) },
        name: name.into(),
        arguments: if arguments.trim().is_empty() { "{}" } else { arguments }.into(),
    }
}

/// Providers reject a history that holds a name which they would not let a tool have.
pub fn safe_name(call: &ToolCall) -> String {
    let safe = |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
    if call.name.is_empty() { "_".into() } else { call.name.chars().take(MAX_NAME_CHARS).map(safe).collect() }
}

/// Providers reject a history that holds broken arguments, even their own.
pub fn safe_arguments(call: &ToolCall) -> &str {
    if serde_json::from_str::<Map<String, Value>>(&call.arguments).is_ok() { &call.arguments } else { "{}" }
}

/// OpenAI counts cached tokens within the input.
pub fn openai_usage(input: &Value, details: &Value, output: u64) -> Option<Usage> {
    let input = input.as_u64().filter(|tokens| *tokens > 0)?;
    let cached_input = count(&details["cached_tokens"]).min(input);
    let cache_write = count(&details["cache_write_tokens"]).min(input - cached_input);
    Some(Usage { input: input - cached_input - cache_write, cached_input, cache_write, output })
}

pub fn is_azure(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    [".azure.com", ".azure.us", ".azure.cn", ".azure-api.net"].iter().any(|domain| host.ends_with(domain))
        || url.query_pairs().any(|(name, _)| name == "api-version")
}

pub fn authorise_as_openai(request: RequestBuilder, url: &Url, key: Option<&SecretString>) -> RequestBuilder {
    provider::with_key(request, is_azure(url).then_some("api-key"), key)
}
