//! A file as it is stored and as it travels: zstd frames, each of which unpacks alone to at most [`MAX_CHUNK`] bytes.
//!
//! An exec stream moves some tens of MB a second, so a file is packed once, when it is stored, and not for every pod.

use std::io;

use bytes::{Bytes, BytesMut};
use tokio_util::codec::Decoder;
use zstd::zstd_safe::{compress_bound, find_frame_compressed_size, get_frame_content_size};

/// The most that one piece holds, unpacked.
pub const MAX_CHUNK: usize = 1 << 20;
const COMPRESSION_LEVEL: i32 = 1;

#[derive(Debug, thiserror::Error)]
#[error("the data is damaged")]
pub struct Damaged;

impl From<Damaged> for io::Error {
    fn from(damaged: Damaged) -> Self {
        Self::new(io::ErrorKind::InvalidData, damaged)
    }
}

pub fn pack(chunk: &[u8]) -> Bytes {
    zstd::bulk::compress(chunk, COMPRESSION_LEVEL).expect("any bytes can be compressed").into()
}

/// What `piece` says that it holds. Padding is refused, so the size also bounds what storing it takes.
pub fn size(piece: &[u8]) -> Result<usize, Damaged> {
    let size = get_frame_content_size(piece).ok().flatten().filter(|size| (1..=MAX_CHUNK as u64).contains(size));
    let size = size.ok_or(Damaged)? as usize;
    let is_one_frame = find_frame_compressed_size(piece) == Ok(piece.len());
    (is_one_frame && piece.len() <= compress_bound(size)).then_some(size).ok_or(Damaged)
}

pub fn unpack(piece: &[u8]) -> Result<Bytes, Damaged> {
    zstd::bulk::decompress(piece, size(piece)?).map(Bytes::from).map_err(|_| Damaged)
}

/// Cuts a packed file into its pieces.
pub struct Splitter;

impl Decoder for Splitter {
    type Item = Bytes;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Bytes>> {
        let most = compress_bound(MAX_CHUNK);
        match find_frame_compressed_size(&buffer[..most.min(buffer.len())]) {
            Ok(length) => Ok(Some(buffer.split_to(length).freeze())),
            Err(_) if buffer.len() < most => Ok(None),
            Err(_) => Err(Damaged.into()),
        }
    }

    fn decode_eof(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Bytes>> {
        match self.decode(buffer)? {
            None if !buffer.is_empty() => Err(Damaged.into()),
            piece => Ok(piece),
        }
    }
}
