//! Pieces come from storage, and from a pod that is not trusted.

use bunseki_protocol::piece::{MAX_CHUNK, Splitter, pack, size, unpack};
use bytes::{BufMut, Bytes, BytesMut};
use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};
use tokio_util::codec::Decoder;

fn chunks() -> impl Strategy<Value = Vec<Vec<u8>>> {
    vec(prop_oneof![vec(any::<u8>(), 1..300), vec(0..2u8, 1..3000)], 1..6)
}

fn packed(chunks: &[Vec<u8>]) -> Vec<u8> {
    chunks.iter().flat_map(|chunk| pack(chunk)).collect()
}

fn read(file: &[u8], step: usize) -> std::io::Result<Vec<Bytes>> {
    let (mut buffer, mut chunks) = (BytesMut::new(), Vec::new());
    for arrived in file.chunks(step) {
        buffer.put_slice(arrived);
        while let Some(piece) = Splitter.decode(&mut buffer)? {
            chunks.push(unpack(&piece)?);
        }
    }
    Splitter.decode_eof(&mut buffer)?;
    Ok(chunks)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_file_survives_any_split_and_is_plain_zstd(chunks in chunks(), step in 1..64usize) {
        let file = packed(&chunks);
        prop_assert_eq!(zstd::decode_all(&file[..]).unwrap(), chunks.concat());
        prop_assert_eq!(read(&file, step).unwrap(), chunks);
    }

    #[test]
    fn a_file_cut_within_a_piece_is_damaged(chunks in chunks(), cut: Index) {
        let (file, last) = (packed(&chunks), pack(chunks.last().unwrap()));
        prop_assert!(read(&file[..file.len() - 1 - cut.index(last.len() - 1)], 16).is_err());
    }

    #[test]
    fn a_damaged_piece_gives_what_it_declares_or_nothing(chunks in chunks(), damage in vec(any::<(Index, u8)>(), 1..4)) {
        let mut piece = pack(&chunks[0]).to_vec();
        for (place, byte) in damage {
            *place.get_mut(&mut piece) = byte;
        }
        if let Ok(chunk) = unpack(&piece) {
            prop_assert_eq!(chunk.len(), size(&piece).unwrap());
        }
    }
}

#[test]
fn a_bomb_an_empty_piece_and_a_second_frame_are_refused() {
    assert_eq!(unpack(&pack(&vec![0; MAX_CHUNK])).unwrap().len(), MAX_CHUNK);
    let two = [pack(b"one"), pack(b"two")].concat();
    for piece in [&pack(&vec![0; MAX_CHUNK + 1])[..], &pack(b""), &two] {
        assert!(size(piece).is_err() && unpack(piece).is_err());
    }
}

#[test]
fn noise_is_refused_before_it_fills_the_memory() {
    assert!(Splitter.decode(&mut BytesMut::zeroed(2 * MAX_CHUNK)).is_err());
}
