//! Framing: one kind byte, a big-endian `u32` length, and the payload.

use std::{io, marker::PhantomData};

use bytes::{Buf, BufMut, Bytes, BytesMut};
use serde::{Serialize, de::DeserializeOwned};
use tokio_util::codec::{Decoder, Encoder};

use crate::piece::MAX_CHUNK;

const MAX_MESSAGE: usize = 4 << 20;
const HEADER: usize = 5;

const MESSAGE: u8 = b'M';
const DATA: u8 = b'D';
const END: u8 = b'E';

#[derive(Debug, Clone, PartialEq)]
pub enum Frame<M> {
    Message(M),
    /// On an exec stream, one packed [piece](crate::piece).
    Data(Bytes),
    End,
}

/// No variant quotes the peer's bytes, so these are safe to log.
#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    #[error("frame of unknown kind {0}")]
    UnknownKind(u8),
    #[error("frame of {0} bytes is too large")]
    TooLarge(usize),
    #[error("malformed frame")]
    Malformed,
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Decodes frames whose messages are `Incoming`, and encodes frames of any message type.
#[derive(Debug)]
pub struct Codec<Incoming>(PhantomData<fn() -> Incoming>);

impl<Incoming> Default for Codec<Incoming> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

fn check_length(kind: u8, length: usize) -> Result<(), FrameError> {
    let most = match kind {
        MESSAGE => MAX_MESSAGE,
        DATA => zstd::zstd_safe::compress_bound(MAX_CHUNK),
        END => 0,
        _ => return Err(FrameError::UnknownKind(kind)),
    };
    if length > most { Err(FrameError::TooLarge(length)) } else { Ok(()) }
}

impl<Incoming: DeserializeOwned> Decoder for Codec<Incoming> {
    type Item = Frame<Incoming>;
    type Error = FrameError;

    fn decode(&mut self, buffer: &mut BytesMut) -> Result<Option<Self::Item>, FrameError> {
        let Some(mut header) = buffer.get(..HEADER) else { return Ok(None) };
        let (kind, length) = (header.get_u8(), header.get_u32() as usize);
        check_length(kind, length)?;
        if buffer.len() < HEADER + length {
            buffer.reserve(HEADER + length - buffer.len());
            return Ok(None);
        }
        buffer.advance(HEADER);
        let payload = buffer.split_to(length);
        let frame = match kind {
            MESSAGE => serde_json::from_slice(&payload).ok().map(Frame::Message),
            DATA => Some(Frame::Data(payload.freeze())),
            _ => Some(Frame::End),
        };
        frame.map(Some).ok_or(FrameError::Malformed)
    }
}

impl<Incoming, Outgoing: Serialize> Encoder<Frame<Outgoing>> for Codec<Incoming> {
    type Error = FrameError;

    fn encode(&mut self, frame: Frame<Outgoing>, buffer: &mut BytesMut) -> Result<(), FrameError> {
        let (kind, payload) = match frame {
            Frame::Message(message) => {
                (MESSAGE, serde_json::to_vec(&message).map_err(|_| FrameError::Malformed)?.into())
            }
            Frame::Data(data) => (DATA, data),
            Frame::End => (END, Bytes::new()),
        };
        check_length(kind, payload.len())?;
        buffer.put_u8(kind);
        buffer.put_u32(payload.len() as u32);
        buffer.put_slice(&payload);
        Ok(())
    }
}
