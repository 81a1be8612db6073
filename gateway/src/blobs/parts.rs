//! The parts of an upload, kept as they came until they are joined.

use std::io;

use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt};
use object_store::path::Path;

use super::{Blobs, Contents, Meter, remove, write};

impl Blobs {
    pub async fn put_part(
        &self,
        upload: &str,
        number: u64,
        chunks: impl Stream<Item = io::Result<Bytes>>,
        most: u64,
    ) -> anyhow::Result<()> {
        let (path, mut meter) = (part_path(upload, number), Meter::new(most));
        write(&*self.scratch, &path, self.write_bytes, Vec::new(), chunks.map(|chunk| meter.pass(chunk))).await
    }

    pub async fn get_part(&self, upload: &str, number: u64) -> anyhow::Result<Contents> {
        self.read(&part_path(upload, number)).await
    }

    pub async fn delete_parts(&self, upload: &str) -> anyhow::Result<()> {
        let parts: Vec<_> = self.scratch.list(Some(&Path::from_iter(["parts", upload]))).try_collect().await?;
        for part in parts {
            remove(&*self.scratch, &part.location).await?;
        }
        Ok(())
    }
}

pub(super) fn part_path(upload: &str, number: u64) -> Path {
    Path::from_iter(["parts", upload, &number.to_string()])
}
