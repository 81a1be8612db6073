//! Between a file's bytes and the pieces in which it is stored.

use std::io;

use bunseki_protocol::piece::{self, MAX_CHUNK, Splitter};
use bytes::{Bytes, BytesMut};
use futures::{Stream, TryStreamExt};
use tokio::task::spawn_blocking;
use tokio_util::{
    codec::{Decoder, FramedRead},
    io::StreamReader,
};

/// A piece takes milliseconds, which is too long for a thread that also serves steps.
const PIECES_AT_ONCE: usize = 2;

pub struct Piece {
    pub plain: Bytes,
    pub packed: Bytes,
}

pub fn from_plain(chunks: impl Stream<Item = io::Result<Bytes>>) -> impl Stream<Item = io::Result<Piece>> {
    // Pieces are held until they fill a write. The copy sheds the room that packing left unused.
    convert(chunks, WholeChunks, |plain| Ok(Piece { packed: Bytes::copy_from_slice(&piece::pack(&plain)), plain }))
}

pub fn from_packed(chunks: impl Stream<Item = io::Result<Bytes>>) -> impl Stream<Item = io::Result<Piece>> {
    convert(chunks, Splitter, |packed| Ok(Piece { plain: piece::unpack(&packed)?, packed }))
}

fn convert(
    chunks: impl Stream<Item = io::Result<Bytes>>,
    cutter: impl Decoder<Item = Bytes, Error = io::Error>,
    complete: fn(Bytes) -> io::Result<Piece>,
) -> impl Stream<Item = io::Result<Piece>> {
    let halves = FramedRead::new(StreamReader::new(chunks), cutter);
    halves.map_ok(move |half| async move { spawn_blocking(move || complete(half)).await? }).try_buffered(PIECES_AT_ONCE)
}

/// Cuts at every [`MAX_CHUNK`], since short pieces pack badly.
struct WholeChunks;

impl Decoder for WholeChunks {
    type Item = Bytes;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Bytes>> {
        Ok((buffer.len() >= MAX_CHUNK).then(|| buffer.split_to(MAX_CHUNK).freeze()))
    }

    fn decode_eof(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Bytes>> {
        Ok((!buffer.is_empty()).then(|| buffer.split_to(MAX_CHUNK.min(buffer.len())).freeze()))
    }
}
