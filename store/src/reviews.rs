//! The reviewers' inbox. [`Store::commit`] fills it.

use bunseki_engine::{Event, Signal};
use jiff::Timestamp;
use sqlx::{FromRow, Row, postgres::PgRow};

use crate::{Result, RunRow, Store, journal::encode};

#[derive(Debug, Clone)]
pub struct ReviewRow {
    pub run: RunRow,
    pub seq: i32,
    /// The proposal's. `None` for a run that has ended.
    pub step: Option<u32>,
    pub since: Timestamp,
    /// `ReviewAsked` or `Finished`.
    pub event: Event,
}

impl FromRow<'_, PgRow> for ReviewRow {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            run: RunRow::from_row(row)?,
            seq: row.try_get("seq")?,
            step: row.try_get::<Option<i32>, _>("step")?.map(i32::cast_unsigned),
            since: row.try_get::<jiff_sqlx::Timestamp, _>("since")?.to_jiff(),
            // Serde's own error could quote the event.
            event: serde_json::from_str(row.try_get("event")?)
                .map_err(|_| sqlx::Error::Decode("an event is of another version".into()))?,
        })
    }
}

impl Store {
    /// What waits for any of `groups`: proposals first, and the oldest first.
    pub async fn open_reviews(&self, groups: &[String], most: i64) -> Result<Vec<ReviewRow>> {
        let query = "SELECT runs.*, seq, step, at AS since, event
                     FROM reviews JOIN journal USING (run_id, seq) JOIN runs ON id = run_id
                     WHERE closed_by IS NULL AND groups && $1 AND (step IS NULL OR verdict IS NULL)
                     ORDER BY step IS NULL, since LIMIT $2";
        Ok(sqlx::query_as(query).bind(groups).bind(most).fetch_all(&self.pool).await?)
    }

    /// The latest time that any of `groups` was asked about this step, or this run's ending, answered or not.
    pub async fn review(&self, groups: &[String], run: i64, step: Option<u32>) -> Result<Option<ReviewRow>> {
        let query = "SELECT runs.*, seq, step, at AS since, event
                     FROM reviews JOIN journal USING (run_id, seq) JOIN runs ON id = run_id
                     WHERE groups && $1 AND run_id = $2 AND step IS NOT DISTINCT FROM $3 ORDER BY seq DESC LIMIT 1";
        let query = sqlx::query_as(query).bind(groups).bind(run).bind(step.map(u32::cast_signed));
        Ok(query.fetch_optional(&self.pool).await?)
    }

    /// Closes the review that entry `seq` asked for and signals the run, unless another signal has closed it.
    /// Returns whether this signal is the one, so that it can be sent again.
    pub async fn close_review(&self, run: i64, seq: i32, signal: &Signal) -> Result<bool> {
        let statement = "WITH run AS (
                 SELECT * FROM runs WHERE id = $1 AND verdict IS NULL FOR NO KEY UPDATE
             ), closed AS (
                 UPDATE reviews SET closed_by = $3 FROM run WHERE run_id = run.id AND seq = $2 AND closed_by IS NULL
                 RETURNING job_uid
             ), sent AS (
                 INSERT INTO inbox (run_id, signal) SELECT $1, $3 FROM closed
             )
             SELECT pg_notify('inbox', job_uid)::text FROM closed
             UNION ALL SELECT '' FROM reviews WHERE (run_id, seq, closed_by) = ($1, $2, $3)";
        let query = sqlx::query(statement).bind(run).bind(seq).bind(encode(signal));
        Ok(query.fetch_optional(&self.pool).await?.is_some())
    }

    /// Takes an ended run out of the inbox. Returns whether `by` is the one who did.
    pub async fn take_over_ending(&self, review: &ReviewRow, by: &str) -> Result<bool> {
        let statement = "UPDATE reviews SET closed_by = $3
                         WHERE (run_id, seq) = ($1, $2) AND step IS NULL AND coalesce(closed_by, $3) = $3";
        let query = sqlx::query(statement).bind(review.run.id).bind(review.seq).bind(by);
        Ok(query.execute(&self.pool).await?.rows_affected() > 0)
    }

    /// The entry that last asked reviewers about the run, and how many milliseconds ago by the database's clock.
    pub async fn review_age(&self, run: i64) -> Result<(i32, i64)> {
        let query = "SELECT seq, (extract(epoch FROM clock_timestamp() - created_at) * 1000)::bigint FROM reviews
                     WHERE run_id = $1 ORDER BY seq DESC LIMIT 1";
        Ok(sqlx::query_as(query).bind(run).fetch_one(&self.pool).await?)
    }
}
