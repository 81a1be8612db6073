//! Files, stored packed, under the SHA-256 of their plain bytes. A blob is whole and durable before it has a name.

mod bucket;
mod packing;
mod parts;

use std::{
    io,
    path::PathBuf,
    pin::pin,
    sync::Arc,
    time::{Duration, SystemTime},
};

use anyhow::{Context, bail, ensure};
use bunseki_api::internal::{Shelf, Stored};
use bunseki_engine::File;
use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, stream::BoxStream};
use object_store::{
    GetResultPayload, ObjectStore, ObjectStoreExt, PutPayload, WriteMultipart, local::LocalFileSystem, path::Path,
};
use sha2::{Digest, Sha256};
use tokio_util::io::ReaderStream;
use url::Url;

use self::packing::Piece;
pub use bucket::Bucket;

const VOLUME_WRITE_BYTES: usize = 1 << 20;
/// The least that S3 takes as a part.
const BUCKET_WRITE_BYTES: usize = 5 << 20;
const READ_BYTES: usize = 512 << 10;
const WRITES_IN_FLIGHT: usize = 2;

#[derive(Debug, thiserror::Error)]
#[error("the file is larger than the limit of {} MiB", .0 >> 20)]
pub struct TooLarge(pub u64);

#[derive(Debug, Clone)]
pub struct Blobs {
    store: Arc<dyn ObjectStore>,
    /// The same place, without waiting for the disk.
    scratch: Arc<dyn ObjectStore>,
    /// A stream that ends within this many bytes takes a single write.
    write_bytes: usize,
    folder: Option<PathBuf>,
}

type Chunks = BoxStream<'static, io::Result<Bytes>>;

pub struct Contents {
    pub size: u64,
    pub chunks: Chunks,
}

/// Where a blob waits until its hash is known.
enum Staged {
    InMemory(Vec<Bytes>),
    Unnamed(Path),
}

impl Blobs {
    pub fn in_bucket(bucket: &Bucket) -> Self {
        Self { store: bucket.store(), scratch: bucket.store(), write_bytes: BUCKET_WRITE_BYTES, folder: None }
    }

    /// On a volume.
    pub fn open(url: &Url) -> anyhow::Result<Self> {
        let Ok(folder) = url.to_file_path() else {
            bail!("{url} is not a storage URL such as file:///FOLDER, s3://BUCKET or gs://BUCKET")
        };
        std::fs::create_dir_all(&folder).with_context(|| format!("creating {}", folder.display()))?;
        let volume = LocalFileSystem::new_with_prefix(&folder)?;
        Ok(Self {
            store: Arc::new(volume.clone().with_fsync(true)),
            scratch: Arc::new(volume.with_automatic_cleanup(true)),
            write_bytes: VOLUME_WRITE_BYTES,
            folder: Some(folder),
        })
    }

    pub async fn put_bytes(&self, shelf: Shelf, bytes: Bytes) -> anyhow::Result<Stored> {
        self.put(shelf, futures::stream::iter([Ok(bytes)]), u64::MAX).await
    }

    /// Fails with [`TooLarge`] past `most` bytes, and with the stream's own error if it breaks off.
    pub async fn put(
        &self,
        shelf: Shelf,
        chunks: impl Stream<Item = io::Result<Bytes>>,
        most: u64,
    ) -> anyhow::Result<Stored> {
        self.put_pieces(shelf, packing::from_plain(chunks), most).await
    }

    /// Takes a file as a sandbox has packed it.
    pub async fn put_packed(
        &self,
        shelf: Shelf,
        chunks: impl Stream<Item = io::Result<Bytes>>,
    ) -> anyhow::Result<Stored> {
        self.put_pieces(shelf, packing::from_packed(chunks), u64::MAX).await
    }

    async fn put_pieces(
        &self,
        shelf: Shelf,
        pieces: impl Stream<Item = io::Result<Piece>>,
        most: u64,
    ) -> anyhow::Result<Stored> {
        let (mut meter, mut hasher) = (Meter::new(most), Sha256::new());
        let packed = pieces.map(|piece| {
            let Piece { plain, packed } = piece?;
            hasher.update(meter.pass(Ok(plain))?);
            anyhow::Ok(packed)
        });
        let staged = self.stage(packed).await?;
        let stored = Stored { sha256: hex::encode(hasher.finalize()), size: meter.size };
        let named = path(shelf, &stored.sha256)?;
        match staged {
            Staged::InMemory(chunks) => drop(self.store.put(&named, PutPayload::from_iter(chunks)).await?),
            Staged::Unnamed(path) => self.store.rename(&path, &named).await?,
        }
        Ok(stored)
    }

    async fn stage(&self, chunks: impl Stream<Item = anyhow::Result<Bytes>>) -> anyhow::Result<Staged> {
        let (mut chunks, mut head) = (pin!(chunks), Vec::new());
        let mut size = 0;
        while size <= self.write_bytes {
            let Some(chunk) = chunks.try_next().await? else { return Ok(Staged::InMemory(head)) };
            size += chunk.len();
            head.push(chunk);
        }
        let unnamed = Path::from(format!("incoming/{:032x}", rand::random::<u128>()));
        write(&*self.store, &unnamed, self.write_bytes, head, chunks).await?;
        Ok(Staged::Unnamed(unnamed))
    }

    pub async fn get(&self, file: &File) -> anyhow::Result<Contents> {
        Ok(Contents { size: file.size, chunks: self.get_plain(Shelf::Files, &file.sha256).await? })
    }

    pub async fn get_bytes(&self, shelf: Shelf, sha256: &str) -> anyhow::Result<Bytes> {
        let chunks: Vec<_> = self.get_plain(shelf, sha256).await?.try_collect().await?;
        Ok(chunks.concat().into())
    }

    pub async fn get_packed(&self, shelf: Shelf, sha256: &str) -> anyhow::Result<Contents> {
        self.read(&path(shelf, sha256)?).await
    }

    async fn get_plain(&self, shelf: Shelf, sha256: &str) -> anyhow::Result<Chunks> {
        Ok(packing::from_packed(self.get_packed(shelf, sha256).await?.chunks).map_ok(|piece| piece.plain).boxed())
    }

    pub async fn delete(&self, shelf: Shelf, sha256: &str) -> anyhow::Result<()> {
        remove(&*self.store, &path(shelf, sha256)?).await
    }

    /// Every blob's hash, and when it was stored.
    pub fn list(&self, shelf: Shelf) -> impl Stream<Item = anyhow::Result<(String, SystemTime)>> + use<> {
        let found = self.store.list(Some(&Path::from(shelf.name())));
        found.map_ok(|it| (it.location.filename().unwrap_or_default().to_owned(), it.last_modified.into())).err_into()
    }

    /// How long ago the blob was last stored, if it exists.
    pub async fn age(&self, shelf: Shelf, sha256: &str) -> anyhow::Result<Option<Duration>> {
        match self.store.head(&path(shelf, sha256)?).await {
            Ok(found) => Ok(Some(SystemTime::from(found.last_modified).elapsed().unwrap_or_default())),
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// Removes what a killed gateway was writing to the volume, which the library does not list. A bucket's lifecycle
    /// rule does the same there.
    pub async fn remove_leftovers(&self, older_than: Duration) -> anyhow::Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        for place in ["incoming", "parts"] {
            let Ok(mut entries) = tokio::fs::read_dir(folder.join(place)).await else { continue };
            while let Some(entry) = entries.next_entry().await? {
                match entry.metadata().await? {
                    recent if recent.modified()?.elapsed().unwrap_or_default() < older_than => {}
                    old if old.is_dir() => tokio::fs::remove_dir_all(entry.path()).await?,
                    _ => tokio::fs::remove_file(entry.path()).await?,
                }
            }
        }
        Ok(())
    }

    async fn read(&self, path: &Path) -> anyhow::Result<Contents> {
        let found = self.store.get(path).await?;
        let chunks = match found.payload {
            // The library's own stream takes a trip to another thread for every 8 KiB.
            GetResultPayload::File(file, _) => {
                let capacity = READ_BYTES.min(found.meta.size as usize + 1);
                ReaderStream::with_capacity(tokio::fs::File::from_std(file), capacity).boxed()
            }
            GetResultPayload::Stream(chunks) => chunks.map_err(io::Error::from).boxed(),
        };
        Ok(Contents { size: found.meta.size, chunks })
    }
}

/// Streams a blob into another store.
pub async fn copy_to(contents: Contents, store: &dyn ObjectStore, path: &Path) -> anyhow::Result<()> {
    write(store, path, BUCKET_WRITE_BYTES, Vec::new(), contents.chunks.err_into()).await
}

pub fn is_missing(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(object_store::Error::NotFound { .. }))
}

pub fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn path(shelf: Shelf, sha256: &str) -> anyhow::Result<Path> {
    ensure!(is_sha256(sha256), "a blob is named by its SHA-256");
    Ok(Path::from_iter([shelf.name(), sha256]))
}

async fn remove(store: &dyn ObjectStore, path: &Path) -> anyhow::Result<()> {
    match store.delete(path).await {
        Ok(()) | Err(object_store::Error::NotFound { .. }) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

async fn write(
    store: &dyn ObjectStore,
    path: &Path,
    write_bytes: usize,
    head: Vec<Bytes>,
    rest: impl Stream<Item = anyhow::Result<Bytes>>,
) -> anyhow::Result<()> {
    let mut rest = pin!(rest);
    let mut writer = WriteMultipart::new_with_chunk_size(store.put_multipart(path).await?, write_bytes);
    head.into_iter().for_each(|chunk| writer.put(chunk));
    let copy = async {
        while let Some(chunk) = rest.try_next().await? {
            writer.wait_for_capacity(WRITES_IN_FLIGHT).await?;
            writer.put(chunk);
        }
        anyhow::Ok(())
    };
    if let Err(error) = copy.await {
        let _ = writer.abort().await;
        return Err(error);
    }
    writer.finish().await?;
    Ok(())
}

/// Counts what passes, up to a limit.
struct Meter {
    size: u64,
    most: u64,
}

impl Meter {
    fn new(most: u64) -> Self {
        Self { size: 0, most }
    }

    fn pass(&mut self, chunk: io::Result<Bytes>) -> anyhow::Result<Bytes> {
        let chunk = chunk?;
        self.size += chunk.len() as u64;
        ensure!(self.size <= self.most, TooLarge(self.most));
        Ok(chunk)
    }
}

#[cfg(test)]
mod tests;
