//! Keeps the state of recently active runs, so that a call reads only the journal entries that are new.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use bunseki_store::{Folded, Result, RunRow, Store};
use hashlink::LruCache;

const MAX_RUNS: usize = 100;
const MAX_IDLE: Duration = Duration::from_secs(60);

type Kept = LruCache<i64, KeptRun>;

struct KeptRun {
    run: RunRow,
    since: Instant,
    folded: Folded,
}

pub struct Runs {
    store: Store,
    kept: Mutex<Kept>,
}

impl Runs {
    pub fn new(store: Store) -> Arc<Self> {
        let runs = Arc::new(Self { store, kept: Mutex::new(LruCache::new(MAX_RUNS)) });
        let swept = Arc::downgrade(&runs);
        tokio::spawn(async move {
            while swept.upgrade().map(|runs| runs.forget_idle()).is_some() {
                tokio::time::sleep(MAX_IDLE / 4).await;
            }
        });
        runs
    }

    /// The run as of now. It is taken out rather than shared, so a second request meanwhile folds its own.
    pub async fn take(&self, id: i64) -> Result<Option<(RunRow, Folded)>> {
        let kept = self.kept().remove(&id);
        if let Some(KeptRun { run, mut folded, .. }) = kept {
            // There is none after a take-over, or if the number has come round again in a restored database.
            let news = self.store.news_of(&run, folded.seq).await?;
            if !news.is_empty() {
                news.iter().for_each(|entry| folded.apply(entry));
                return Ok(Some((run, folded)));
            }
        }
        let Some(run) = self.store.run(id).await? else { return Ok(None) };
        Ok(self.store.fold(&run).await?.map(|folded| (run, folded)))
    }

    pub fn keep(&self, run: &RunRow, folded: Folded) {
        self.kept().insert(run.id, KeptRun { run: run.clone(), since: Instant::now(), folded });
    }

    fn forget_idle(&self) {
        self.kept().retain(|_, kept| kept.since.elapsed() < MAX_IDLE);
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
