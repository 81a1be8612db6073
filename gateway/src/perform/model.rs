//! One streamed call to a model, and what it is charged.

mod anthropic;
mod chat;
pub mod listing;
mod pictures;
mod responses;
#[cfg(test)]
mod tests;
mod transcript;
mod wire;

use std::{io, pin::pin, time::Duration};

use bunseki_crds::profile::{Model, ModelApi};
use bunseki_engine::{Code, Failure, ModelCall, Outcome, Prices, Product, Purpose, Reply, State, Stop, Turn, Usage};
use bytes::Bytes;
use futures::{Stream, StreamExt};
use http::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Client, RequestBuilder};
use secrecy::SecretString;
use sse_stream::SseByteStream;
use tokio::time::timeout;

use self::wire::{Ask, Flow, Format, Reader};
use super::{
    provider::{self, Rejection, unavailable},
    settings::Keyed,
};
use crate::blobs::Blobs;

/// A token comes wrapped in a few hundred bytes of JSON. A server that sends more than this has ignored the cap.
const STREAM_BYTES_PER_TOKEN: usize = 1 << 10;
const STREAM_BYTES: (usize, usize) = (2 << 20, 64 << 20);
const MAX_TURN_BYTES: usize = 2 << 20;
const MAX_CALLS: usize = 128;
/// A connection is used again only if its response was read to the end.
const LINGER: Duration = Duration::from_millis(50);

fn format_of(api: ModelApi) -> &'static Format {
    match api {
        ModelApi::Anthropic => &anthropic::FORMAT,
        ModelApi::OpenAIResponses => &responses::FORMAT,
        ModelApi::ChatCompletions => &chat::FORMAT,
    }
}

pub struct Prepared {
    /// As OpenTelemetry names it: whose API is spoken, whoever hosts it.
    pub provider: &'static str,
    request: RequestBuilder,
    listener: Listener,
}

/// Follows one call's response.
struct Listener {
    reader: Box<dyn Reader>,
    call: ModelCall,
    prices: Prices,
    key: Option<SecretString>,
    stall_timeout: Duration,
    request_bytes: usize,
}

/// How a response ended, which decides what may have been billed.
enum Ending {
    /// The provider said that the reply is over.
    Finished,
    /// The request was never delivered.
    Unsent(Failure),
    /// The provider stopped the call itself.
    Rejected(Rejection),
    /// The provider may have gone on generating.
    Broken(Failure),
    TooLong,
}

impl Prepared {
    pub async fn new(
        client: &Client,
        blobs: &Blobs,
        Keyed { settings: model, key }: Keyed<Model>,
        state: &State,
        call: &ModelCall,
    ) -> Result<Self, Failure> {
        let (format, history) = (format_of(model.api), state.model_request());
        let url = provider::endpoint(model.url.as_deref().unwrap_or(format.vendor_url), format.path)?;
        let pictures = pictures::load(blobs, history.messages).await?;
        let ask = Ask {
            url: &url,
            model: &model.name,
            system: history.system,
            tools: history.tools,
            may_call: !matches!(call.purpose, Purpose::Closing(_)),
            max_output_tokens: call.max_output_tokens,
            transcript: transcript::of(history.messages, format.name, &pictures),
        };
        let body = (format.body)(&ask).encode();
        let request = client.post(url.clone()).header(CONTENT_TYPE, "application/json");
        let request = (format.authorise)(request.header(ACCEPT, "text/event-stream"), &url, key.as_ref());
        let listener = Listener {
            reader: (format.reader)(),
            call: call.clone(),
            prices: state.run.model().ok_or(Code::NotConfigured)?.prices.clone(),
            key,
            stall_timeout: model.stall_timeout.0,
            request_bytes: body.len(),
        };
        let provider = if model.api == ModelApi::Anthropic { "anthropic" } else { "openai" };
        Ok(Self { provider, request: request.body(body), listener })
    }

    pub async fn make(self, time_limit: Duration, mut show: impl FnMut(&str) + Send) -> Outcome {
        let Self { request, mut listener, .. } = self;
        let ending = timeout(time_limit, listener.exchange(request, &mut show)).await;
        listener.outcome(ending.unwrap_or_else(|_| Ending::Broken(unavailable("The model did not finish in time."))))
    }
}

impl Listener {
    async fn exchange(&mut self, request: RequestBuilder, show: &mut (dyn FnMut(&str) + Send)) -> Ending {
        let response = match timeout(self.stall_timeout, request.send()).await {
            Ok(Ok(response)) => response,
            Ok(Err(error)) if error.is_connect() => return Ending::Unsent(provider::connection_failure(error)),
            Ok(Err(error)) => return Ending::Broken(provider::connection_failure(error)),
            Err(_) => return Ending::Broken(stalled(self.stall_timeout)),
        };
        if !response.status().is_success() {
            return Ending::Rejected(Rejection::read(response).await);
        }
        let media_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        if media_type.is_some_and(|name| name.starts_with("application/json") || name.starts_with("text/html")) {
            return Ending::Broken(Failure::new(Code::ProviderRejected, "The model's URL does not stream a reply."));
        }
        self.follow(response.bytes_stream(), show).await
    }

    async fn follow<E>(
        &mut self,
        body: impl Stream<Item = Result<Bytes, E>>,
        show: &mut (dyn FnMut(&str) + Send),
    ) -> Ending {
        let most =
            (self.call.max_output_tokens as usize * STREAM_BYTES_PER_TOKEN).clamp(STREAM_BYTES.0, STREAM_BYTES.1);
        let mut events = pin!(SseByteStream::new(bounded(body, most, self.stall_timeout)));
        let cause = loop {
            let data = match events.next().await {
                Some(Ok(event)) => event.data.unwrap_or_default(),
                Some(Err(sse_stream::Error::Body(error))) => break error.downcast_ref().map(io::Error::kind),
                Some(Err(_)) | None => break None,
            };
            if data.trim().is_empty() {
                continue;
            }
            match self.reader.read(&data, show) {
                Ok(Flow::More) => {}
                Ok(Flow::Failed(error)) => return Ending::Rejected(Rejection::in_stream(error)),
                Ok(Flow::Finished) => {
                    let _ = timeout(LINGER, events.count()).await;
                    return Ending::Finished;
                }
                Err(_) => return Ending::Broken(unavailable("The model's stream could not be understood.")),
            }
        };
        match cause {
            Some(io::ErrorKind::FileTooLarge) => Ending::TooLong,
            _ if self.reader.has_stopped() => Ending::Finished,
            Some(io::ErrorKind::TimedOut) => Ending::Broken(stalled(self.stall_timeout)),
            _ => Ending::Broken(unavailable("The model's stream broke off.")),
        }
    }

    fn outcome(self, ending: Ending) -> Outcome {
        let Self { reader, call, prices, key, request_bytes, .. } = self;
        let heard = reader.finish();
        let counted = |usage| (usage, prices.cost(usage));
        // Reasoning is billed without being sent, so only the cap bounds the output of a call that was not counted.
        let at_worst = match heard.usage {
            Some(usage) => counted(Usage { output: call.bound.output, ..usage }),
            None => (call.bound, call.reservation),
        };
        let empty = |stop| Ok(Reply { turn: Turn::default(), stop });
        let ((usage, cost), result) = match ending {
            Ending::Finished => {
                let Reply { turn, stop } = heard.reply;
                let turn_bytes = turn.verbatim.as_ref().map_or(0, String::len);
                // No token is shorter than a byte. The tokens size the history, so they are kept as low as that allows.
                let by_bytes = Usage {
                    input: call.bound.input.min(request_bytes as u64),
                    output: call.bound.output.min(turn_bytes as u64),
                    ..Usage::default()
                };
                let reply = match stop {
                    Stop::Complete if turn_bytes > MAX_TURN_BYTES || turn.calls.len() > MAX_CALLS => {
                        empty(Stop::Truncated)
                    }
                    Stop::Complete => Ok(Reply { turn, stop }),
                    Stop::Truncated | Stop::Refusal => empty(stop),
                };
                (heard.usage.map_or((by_bytes, call.reservation), counted), reply)
            }
            Ending::Unsent(failure) => (counted(Usage::default()), Err(failure)),
            Ending::Rejected(rejection) => (
                if heard.has_generated { at_worst } else { counted(heard.usage.unwrap_or_default()) },
                if rejection.is_refusal() { empty(Stop::Refusal) } else { Err(rejection.failure(key.as_ref())) },
            ),
            Ending::Broken(failure) => (at_worst, Err(failure)),
            Ending::TooLong => (at_worst, empty(Stop::Truncated)),
        };
        Outcome { usage, cost, ..result.map(Product::Reply).map_or_else(Outcome::from, Outcome::from) }
    }
}

fn stalled(after: Duration) -> Failure {
    unavailable(format!("The model sent nothing for {} s.", after.as_secs_f64()))
}

/// Fails once the body has passed `most` bytes, or has been silent for `stall_timeout`.
fn bounded<E>(
    body: impl Stream<Item = Result<Bytes, E>>,
    most: usize,
    stall_timeout: Duration,
) -> impl Stream<Item = io::Result<Bytes>> {
    futures::stream::try_unfold((Box::pin(body), most), move |(mut body, left)| async move {
        let Some(chunk) = timeout(stall_timeout, body.next()).await? else { return Ok(None) };
        let chunk = chunk.map_err(|_| io::ErrorKind::UnexpectedEof)?;
        let left = left.checked_sub(chunk.len()).ok_or(io::ErrorKind::FileTooLarge)?;
        Ok(Some((chunk, (body, left))))
    })
}
