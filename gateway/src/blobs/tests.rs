use futures::stream;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::*;

fn volume() -> (tempfile::TempDir, Blobs) {
    let folder = tempfile::tempdir().unwrap();
    let blobs = Blobs::open(&Url::from_file_path(folder.path()).unwrap()).unwrap();
    (folder, blobs)
}

/// They pack to about half.
fn chunks(count: usize) -> impl Iterator<Item = io::Result<Bytes>> {
    (0..count).map(|number| {
        Ok(StdRng::seed_from_u64(number as u64).random_iter().map(|byte: u8| byte % 16).take(300_000).collect())
    })
}

#[tokio::test]
async fn a_stream_of_any_length_comes_back_under_its_hash() {
    let (_folder, blobs) = volume();
    for count in [0, 1, 4, 20] {
        let whole = chunks(count).map(Result::unwrap).collect::<Vec<_>>().concat();
        let stored = blobs.put(Shelf::Files, stream::iter(chunks(count)), whole.len() as u64).await.unwrap();
        assert_eq!(stored, Stored { sha256: hex::encode(Sha256::digest(&whole)), size: whole.len() as u64 });
        assert!(blobs.get_bytes(Shelf::Files, &stored.sha256).await.unwrap() == whole);

        let packed = blobs.get_packed(Shelf::Files, &stored.sha256).await.unwrap();
        assert!(packed.size <= stored.size * 2 / 3);
        assert_eq!(blobs.put_packed(Shelf::Checkpoints, packed.chunks).await.unwrap(), stored);
        assert!(blobs.get_bytes(Shelf::Checkpoints, &stored.sha256).await.unwrap() == whole);
    }
}

#[tokio::test]
async fn a_stream_that_breaks_off_runs_over_or_is_damaged_leaves_nothing() {
    let (folder, blobs) = volume();
    let broken = stream::iter(chunks(20).chain([Err(io::Error::other("cut"))]));
    assert_eq!(blobs.put(Shelf::Files, broken, u64::MAX).await.unwrap_err().to_string(), "cut");
    assert!(blobs.put(Shelf::Files, stream::iter(chunks(20)), 5 << 20).await.unwrap_err().is::<TooLarge>());
    assert!(blobs.put_packed(Shelf::Files, stream::iter(chunks(1))).await.is_err());
    let mut shelves = std::fs::read_dir(folder.path()).unwrap();
    assert!(shelves.all(|shelf| std::fs::read_dir(shelf.unwrap().path()).unwrap().count() == 0));
}

#[tokio::test]
async fn only_a_hash_names_a_blob() {
    let (_folder, blobs) = volume();
    assert!(!is_missing(&blobs.get_bytes(Shelf::Files, "../checkpoints").await.unwrap_err()));
    assert!(is_missing(&blobs.get_bytes(Shelf::Files, &"0".repeat(64)).await.unwrap_err()));
}

#[tokio::test]
async fn a_piece_that_packs_well_holds_little_memory() {
    let zeros = stream::iter([Ok(vec![0; 1 << 20].into())]);
    let piece = pin!(packing::from_plain(zeros)).try_next().await.unwrap().unwrap();
    assert!(piece.packed.try_into_mut().unwrap().capacity() < 1000);
}
