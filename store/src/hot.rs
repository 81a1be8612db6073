//! Keeps the connections that steps have just used. The pool would ping each one after every statement, and then hand
//! out the one that has rested longest, whose caches are cold and which may not have the statement prepared.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use sqlx::{
    FromRow, Postgres,
    pool::PoolConnection,
    postgres::{PgArguments, PgRow},
    query::QueryAs,
};

use crate::{Result, Store, TRUSTED_IDLE};

/// One for the next statement, and one for a claim that is being settled meanwhile.
const MAX_KEPT: usize = 2;

type Kept = Vec<(Instant, PoolConnection<Postgres>)>;

#[derive(Debug, Clone, Default)]
pub struct Hot(Arc<Mutex<Kept>>);

impl Hot {
    fn take(&self) -> Option<PoolConnection<Postgres>> {
        let mut kept = self.kept();
        kept.retain(|(since, _)| since.elapsed() < TRUSTED_IDLE);
        kept.pop().map(|(_, connection)| connection)
    }

    fn keep(&self, connection: PoolConnection<Postgres>) {
        let mut kept = self.kept();
        if kept.len() < MAX_KEPT {
            kept.push((Instant::now(), connection));
        }
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store {
    /// For statements that a step waits for. After an error or a cancellation the connection goes back to the pool,
    /// which checks it.
    pub(crate) async fn fetch_hot<Row>(&self, query: QueryAs<'_, Postgres, Row, PgArguments>) -> Result<Vec<Row>>
    where
        Row: for<'row> FromRow<'row, PgRow> + Send + Unpin,
    {
        let mut connection = match self.hot.take() {
            Some(connection) => connection,
            None => self.pool.acquire().await?,
        };
        let rows = query.fetch_all(&mut *connection).await?;
        self.hot.keep(connection);
        Ok(rows)
    }
}
