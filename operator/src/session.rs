//! One exec stream to a sandbox's supervisor.
//!
//! It drives the WebSocket itself: kube's `AttachedProcess` adds a task and two pipes to each round trip, and sends
//! a large file in messages of 4 KiB.

use std::{collections::BTreeMap, pin::Pin, time::Duration};

use bunseki_protocol::{Codec, Frame, Request, Response, VERSION};
use bytes::{BufMut, Bytes, BytesMut};
use futures::{FutureExt, Sink, SinkExt, Stream, StreamExt};
use kube::{Client, api::AttachParams};
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_util::codec::{Decoder, Encoder};

/// Each message of Kubernetes' exec protocol starts with its channel.
const STDIN: u8 = 0;
const STDOUT: u8 = 1;
const STATUS: u8 = 3;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// For a write, or for an answer that takes no work.
pub const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the exec stream broke")]
    Broken,
    #[error("the sandbox did not answer in time")]
    Silent,
    #[error("the sandbox broke the protocol")]
    Misbehaved,
    /// The reason is the sandbox's word, so it is not displayed.
    #[error("the sandbox refused")]
    Refused(String),
}

trait Socket: Stream<Item = tungstenite::Result<Message>> + Sink<Message, Error = tungstenite::Error> + Send {}
impl<T: Stream<Item = tungstenite::Result<Message>> + Sink<Message, Error = tungstenite::Error> + Send> Socket for T {}

pub struct Session {
    socket: Pin<Box<dyn Socket>>,
    codec: Codec<Response>,
    incoming: BytesMut,
    outgoing: BytesMut,
}

impl Session {
    pub async fn open(client: &Client, namespace: &str, pod: &str) -> Result<Self, Fault> {
        let streams = AttachParams::default().stdin(true).stdout(true).stderr(false);
        let request = kube::core::Request::new(format!("/api/v1/namespaces/{namespace}/pods"))
            .exec(pod, ["bunseki-sandbox", "attach"], &streams)
            .map_err(|_| Fault::Broken)?;
        let connection = timeout(CONNECT_TIMEOUT, client.connect(request)).await.map_err(|_| Fault::Broken)?;
        let connection =
            connection.inspect_err(|error| tracing::warn!(pod, %error, "exec")).map_err(|_| Fault::Broken)?;
        let socket = Box::pin(connection.into_stream());
        Ok(Self { socket, codec: Codec::default(), incoming: BytesMut::new(), outgoing: BytesMut::new() })
    }

    /// Returns the sandbox's libraries.
    pub async fn greet(&mut self, key: String, epoch: u64, wait: Duration) -> Result<BTreeMap<String, String>, Fault> {
        match self.call(Request::Hello { version: VERSION, key, epoch }, wait).await? {
            Response::Welcome { version: VERSION, libraries } => Ok(libraries),
            _ => Err(Fault::Misbehaved),
        }
    }

    pub async fn call(&mut self, request: Request, wait: Duration) -> Result<Response, Fault> {
        self.send(Frame::Message(request)).await?;
        self.response(wait).await
    }

    /// The frame goes out with the next one that is sent.
    pub fn queue(&mut self, frame: Frame<Request>) -> Result<(), Fault> {
        if self.outgoing.is_empty() {
            self.outgoing.put_u8(STDIN);
        }
        self.codec.encode(frame, &mut self.outgoing).map_err(|_| Fault::Misbehaved)
    }

    pub async fn send(&mut self, frame: Frame<Request>) -> Result<(), Fault> {
        self.queue(frame)?;
        let message = Message::Binary(std::mem::take(&mut self.outgoing).freeze());
        timeout(PATIENCE, self.socket.send(message)).await.map_err(|_| Fault::Silent)?.map_err(|_| Fault::Broken)
    }

    pub async fn response(&mut self, wait: Duration) -> Result<Response, Fault> {
        match self.frame(wait).await? {
            Frame::Message(response) => Ok(response),
            Frame::Data(_) | Frame::End => Err(Fault::Misbehaved),
        }
    }

    /// The next piece of a file, or `None` at its end.
    pub async fn data(&mut self, wait: Duration) -> Result<Option<Bytes>, Fault> {
        match self.frame(wait).await? {
            Frame::Data(data) => Ok(Some(data)),
            Frame::End => Ok(None),
            Frame::Message(_) => Err(Fault::Misbehaved),
        }
    }

    /// Whether a stream that should be quiet has ended, or is not quiet.
    pub fn is_disturbed(&mut self) -> bool {
        self.read().now_or_never().is_some()
    }

    async fn frame(&mut self, wait: Duration) -> Result<Frame<Response>, Fault> {
        match timeout(wait, self.read()).await.map_err(|_| Fault::Silent)?? {
            Frame::Message(Response::Refused { reason }) => Err(Fault::Refused(reason)),
            frame => Ok(frame),
        }
    }

    async fn read(&mut self) -> Result<Frame<Response>, Fault> {
        loop {
            if let Some(frame) = self.codec.decode(&mut self.incoming).map_err(|_| Fault::Misbehaved)? {
                return Ok(frame);
            }
            match self.socket.next().await {
                Some(Ok(Message::Binary(message))) => match message.split_first() {
                    Some((&STDOUT, bytes)) => self.incoming.extend_from_slice(bytes),
                    Some((&STATUS, bytes)) if !bytes.is_empty() => return Err(Fault::Broken),
                    _ => {}
                },
                Some(Ok(Message::Close(_)) | Err(_)) | None => return Err(Fault::Broken),
                Some(Ok(_)) => {}
            }
        }
    }
}
