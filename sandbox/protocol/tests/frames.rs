//! The operator parses these frames from a pod that it does not trust.

use bunseki_protocol::{Codec, Frame, FrameError, Response, Stream, piece::MAX_CHUNK};
use bytes::{BufMut, BytesMut};
use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};
use tokio_util::codec::{Decoder, Encoder};

const LARGEST_PIECE: usize = MAX_CHUNK + MAX_CHUNK / 256;
const LARGEST_FRAME: usize = (4 << 20) + 5;

fn frames() -> impl Strategy<Value = Vec<Frame<Response>>> {
    let frame = prop_oneof![
        any::<String>().prop_map(|text| Frame::Message(Response::Output { stream: Stream::Stdout, text })),
        Just(Frame::Message(Response::Done)),
        vec(any::<u8>(), 0..300).prop_map(|data| Frame::Data(data.into())),
        Just(Frame::End),
    ];
    vec(frame, 1..8)
}

fn encode(frames: &[Frame<Response>]) -> Vec<u8> {
    let mut buffer = BytesMut::new();
    for frame in frames {
        Codec::<Response>::default().encode(frame.clone(), &mut buffer).unwrap();
    }
    buffer.to_vec()
}

fn forge(kind: u8, payload: &[u8]) -> Vec<u8> {
    let mut frame = vec![kind];
    frame.put_u32(payload.len() as u32);
    frame.put_slice(payload);
    frame
}

/// Feeds the decoder `piece` bytes at a time, and holds it to its bounds whatever they are.
fn decode(bytes: &[u8], piece: usize) -> Result<Vec<Frame<Response>>, FrameError> {
    let (mut codec, mut buffer, mut frames) = (Codec::default(), BytesMut::new(), Vec::new());
    for piece in bytes.chunks(piece) {
        buffer.put_slice(piece);
        while let Some(frame) = codec.decode(&mut buffer)? {
            assert!(!matches!(&frame, Frame::Data(data) if data.len() > LARGEST_PIECE));
            frames.push(frame);
        }
        assert!(buffer.capacity() <= 2 * LARGEST_FRAME);
    }
    codec.decode_eof(&mut buffer)?;
    Ok(frames)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn frames_survive_any_split(frames in frames(), piece in 1..64usize) {
        prop_assert_eq!(decode(&encode(&frames), piece).unwrap(), frames);
    }

    #[test]
    fn a_cut_stream_gives_its_first_frames_or_an_error(frames in frames(), cut: Index) {
        let bytes = encode(&frames);
        let kept = &bytes[..cut.index(bytes.len())];
        if let Ok(decoded) = decode(kept, 16) {
            prop_assert!(frames.starts_with(&decoded));
            prop_assert_eq!(encode(&decoded), kept);
        }
    }

    #[test]
    fn damage_is_read_alike_however_it_is_split(frames in frames(), damage in vec(any::<(Index, u8)>(), 1..4)) {
        let mut bytes = encode(&frames);
        for (place, byte) in damage {
            *place.get_mut(&mut bytes) = byte;
        }
        prop_assert_eq!(decode(&bytes, 1).ok(), decode(&bytes, bytes.len()).ok());
    }

    #[test]
    fn noise_is_no_message(noise in vec(any::<u8>(), 8..200)) {
        prop_assert!(matches!(decode(&forge(b'M', &noise), 64), Err(FrameError::Malformed)));
    }

    #[test]
    fn an_oversized_frame_is_refused_by_its_header(kind: u8, length in LARGEST_FRAME as u32..) {
        let header = [&[kind][..], &length.to_be_bytes()].concat();
        prop_assert!(matches!(decode(&header, 5), Err(FrameError::TooLarge(_) | FrameError::UnknownKind(_))));
    }
}

#[test]
fn deep_nesting_does_not_exhaust_the_stack() {
    let nested = format!(r#"{{"output":{{"unknown":{}"#, "[".repeat(1 << 20));
    assert!(matches!(decode(&forge(b'M', nested.as_bytes()), 1 << 16), Err(FrameError::Malformed)));
}

#[test]
fn the_largest_piece_passes_and_one_byte_more_does_not() {
    let largest = [Frame::Data(vec![7; LARGEST_PIECE].into())];
    assert_eq!(decode(&encode(&largest), 64).unwrap(), largest);
    let larger = Frame::<Response>::Data(vec![7; LARGEST_PIECE + 1].into());
    assert!(Codec::<Response>::default().encode(larger, &mut BytesMut::new()).is_err());
}
