//! Streams files between the gateway's storage and a sandbox, in bounded memory. They stay packed on the way.

use std::{io, time::Duration};

use bunseki_api::internal::{Shelf, Stored};
use bunseki_protocol::{Frame, Request, Response, piece};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use reqwest::Body;
use tokio::{
    sync::mpsc,
    time::{sleep, timeout},
};

use super::Kit;
use crate::{
    gateway,
    persist::RETRY_PAUSE,
    session::{Fault, PATIENCE, Session},
};

#[derive(Debug, thiserror::Error)]
pub enum Mishap {
    #[error(transparent)]
    Sandbox(#[from] Fault),
    /// Worth trying again.
    #[error("{0}")]
    Gateway(String),
    #[error("a stored file is missing or damaged")]
    Damaged,
    #[error("a file is larger than its limit")]
    TooLarge,
}

impl From<gateway::Error> for Mishap {
    fn from(error: gateway::Error) -> Self {
        Self::Gateway(error.to_string())
    }
}

/// Sends `request` followed by a stored file. The supervisor checks it against its hash, and has `wait` to answer.
pub async fn send(
    kit: &Kit,
    session: &mut Session,
    request: Request,
    shelf: Shelf,
    sha256: &str,
    wait: Duration,
) -> Result<Response, Mishap> {
    let mut pieces = loop {
        match kit.services.gateway.get_packed(shelf, sha256).await {
            Ok(pieces) => break pieces,
            Err(gateway::Error::Missing) => return Err(Mishap::Damaged),
            Err(error) => tracing::warn!(run = kit.run.id, %error, "waiting for the gateway"),
        }
        sleep(RETRY_PAUSE).await;
    };
    session.queue(Frame::Message(request))?;
    let stalled = |_| Mishap::Gateway("the gateway stalled".into());
    let unreadable = |error: io::Error| match error.kind() {
        io::ErrorKind::InvalidData => Mishap::Damaged,
        _ => Mishap::Gateway(error.to_string()),
    };
    while let Some(piece) = timeout(PATIENCE, pieces.try_next()).await.map_err(stalled)?.map_err(unreadable)? {
        session.send(Frame::Data(piece)).await?;
    }
    session.send(Frame::End).await?;
    match session.response(wait).await? {
        Response::Damaged => Err(Mishap::Damaged),
        response => Ok(response),
    }
}

/// Stores what the sandbox answers to `request`, up to `most` bytes. It may be silent for up to `wait` at a time.
pub async fn receive(
    kit: &Kit,
    session: &mut Session,
    request: Request,
    shelf: Shelf,
    most: u64,
    wait: Duration,
) -> Result<Stored, Mishap> {
    session.send(Frame::Message(request)).await?;
    let (sender, mut receiver) = mpsc::channel::<Option<Bytes>>(1);
    // Only an explicit `None` ends the body well, so neither a failure nor a cancellation can store half a file.
    let body = stream::poll_fn(move |context| {
        receiver.poll_recv(context).map(|piece| match piece {
            Some(data) => data.map(Ok),
            None => Some(Err(io::Error::from(io::ErrorKind::UnexpectedEof))),
        })
    });
    let pump = async {
        let mut size = 0;
        loop {
            let data = session.data(wait).await?;
            let is_end = data.is_none();
            size += data.as_ref().map_or(Ok(0), |piece| vetted_size(piece, shelf))? as u64;
            if size > most {
                return Err(Mishap::TooLarge);
            }
            sender.send(data).await.map_err(|_| Mishap::Gateway("the gateway stopped reading".into()))?;
            if is_end {
                return Ok(());
            }
        }
    };
    let store = async { Ok(kit.services.gateway.put_packed(shelf, Body::wrap_stream(body.fuse())).await?) };
    tokio::try_join!(pump, store).map(|((), stored)| stored)
}

/// The gateway unpacks every piece too, but its refusal would look like an outage, after which files are fetched again.
/// A checkpoint is tried only once.
fn vetted_size(piece: &[u8], shelf: Shelf) -> Result<usize, Fault> {
    let size = match shelf {
        Shelf::Files => piece::unpack(piece).map(|chunk| chunk.len()),
        Shelf::Checkpoints => piece::size(piece),
    };
    size.map_err(|_| Fault::Misbehaved)
}
