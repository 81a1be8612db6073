//! Stored files and checkpoints that may no longer be needed. Equal contents are stored once, so each is checked first.

use std::time::Duration;

use jiff::Timestamp;

use crate::{Result, Store};

/// Whether anything needs the blob `loose`.
macro_rules! is_named {
    () => {
        "(EXISTS (SELECT FROM conversation_files WHERE sha256 = loose.sha256)
          OR EXISTS (SELECT FROM uploads WHERE sha256 = loose.sha256)
          OR EXISTS (SELECT FROM checkpoints WHERE sha256 = loose.sha256))"
    };
}

impl Store {
    /// The loose blobs on `shelf` that are due and that nothing names. Those still named stop being loose.
    pub async fn unused_blobs(&self, shelf: &str) -> Result<Vec<String>> {
        let statement = concat!(
            "WITH kept AS (DELETE FROM loose_blobs loose WHERE shelf = $1 AND due_at < now() AND ",
            is_named!(),
            ") SELECT sha256 FROM loose_blobs loose WHERE shelf = $1 AND due_at < now() AND NOT ",
            is_named!()
        );
        Ok(sqlx::query_scalar(statement).bind(shelf).fetch_all(&self.pool).await?)
    }

    /// Of blobs found in storage, each with the time it was stored, loosens those that nothing names. It leaves alone
    /// any that are older than this database, so that pointing Bunseki at an empty one costs no file.
    pub async fn loosen_unnamed(&self, shelf: &str, found: Vec<(String, Timestamp)>) -> Result<()> {
        let statement = concat!(
            "INSERT INTO loose_blobs
             SELECT $1, sha256, now() FROM unnest($2::text[], $3::timestamptz[]) loose (sha256, stored_at)
             WHERE stored_at > (SELECT created_at FROM installation) AND NOT ",
            is_named!(),
            " ON CONFLICT DO NOTHING"
        );
        let (hashes, times): (Vec<_>, Vec<_>) =
            found.into_iter().map(|(sha256, at)| (sha256, jiff_sqlx::Timestamp::from(at))).unzip();
        sqlx::query(statement).bind(shelf).bind(hashes).bind(times).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn postpone_loose_blob(&self, shelf: &str, sha256: &str, by: Duration) -> Result<()> {
        // An interval cannot hold nanoseconds.
        let by = Duration::from_secs_f64(by.as_secs_f64().ceil());
        let query = sqlx::query("UPDATE loose_blobs SET due_at = now() + $3 WHERE shelf = $1 AND sha256 = $2");
        query.bind(shelf).bind(sha256).bind(by).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn forget_loose_blob(&self, shelf: &str, sha256: &str) -> Result<()> {
        let query = sqlx::query("DELETE FROM loose_blobs WHERE shelf = $1 AND sha256 = $2");
        query.bind(shelf).bind(sha256).execute(&self.pool).await?;
        Ok(())
    }
}
