use bunseki_engine::{Event, Signal};

use crate::{Error, Result, Store, journal::encode};

impl Store {
    /// Leaves a signal for the run's driver. Sending it again changes nothing. False if the run has finished.
    pub async fn signal(&self, run: i64, signal: &Signal) -> Result<bool> {
        // The lock makes a run's signals commit in the order of their ids, so the driver skips none.
        let statement = "WITH run AS (SELECT * FROM runs WHERE id = $1 AND verdict IS NULL FOR NO KEY UPDATE),
                              sent AS (INSERT INTO inbox (run_id, signal) SELECT id, $2 FROM run ON CONFLICT DO NOTHING)
                         SELECT pg_notify('inbox', job_uid) FROM run";
        Ok(sqlx::query(statement).bind(run).bind(encode(signal)).fetch_optional(&self.pool).await?.is_some())
    }

    /// The first signal after `id`, as the event that folds it in.
    pub async fn signal_after(&self, run: i64, id: i64) -> Result<Option<Event>> {
        let query = sqlx::query_as("SELECT id, signal FROM inbox WHERE run_id = $1 AND id > $2 ORDER BY id LIMIT 1");
        let row: Option<(i64, String)> = self.fetch_hot(query.bind(run).bind(id)).await?.pop();
        let Some((id, signal)) = row else { return Ok(None) };
        let signal = serde_json::from_str(&signal).map_err(|_| Error::Unreadable { run, seq: 0 })?;
        Ok(Some(Event::Signalled { id, signal }))
    }
}
