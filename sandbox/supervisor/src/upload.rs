//! The stored file that follows a request.

use anyhow::{Result, bail, ensure};
use bunseki_protocol::{
    Frame, Request,
    piece::{self, Damaged},
};
use bytes::Bytes;
use sha2::{Digest, Sha256};
use tokio::sync::mpsc;

pub struct Upload<'a> {
    frames: &'a mut mpsc::Receiver<Frame<Request>>,
    /// The hash that the file must have, until its end has come.
    expected: Option<String>,
    hasher: Sha256,
}

impl<'a> Upload<'a> {
    /// It is empty after a request that has no file.
    pub fn after(request: &Request, frames: &'a mut mpsc::Receiver<Frame<Request>>) -> Self {
        let expected = match request {
            Request::PutInput { sha256, .. } | Request::LoadCheckpoint { sha256 } => Some(sha256.clone()),
            _ => None,
        };
        Self { frames, expected, hasher: Sha256::new() }
    }

    /// Only a file that matches its hash comes to its end. Any other fails with [`Damaged`].
    pub async fn next(&mut self) -> Result<Option<Bytes>> {
        let Some(expected) = self.expected.clone() else { return Ok(None) };
        let Some(piece) = self.next_piece().await? else {
            ensure!(hex::encode(self.hasher.finalize_reset()) == expected, Damaged);
            return Ok(None);
        };
        let chunk = piece::unpack(&piece)?;
        self.hasher.update(&chunk);
        Ok(Some(chunk))
    }

    pub async fn skip_rest(mut self) -> Result<()> {
        while self.expected.is_some() {
            self.next_piece().await?;
        }
        Ok(())
    }

    async fn next_piece(&mut self) -> Result<Option<Bytes>> {
        match self.frames.recv().await {
            Some(Frame::Data(piece)) => Ok(Some(piece)),
            Some(Frame::End) => {
                self.expected = None;
                Ok(None)
            }
            _ => bail!("the data was cut short"),
        }
    }
}
