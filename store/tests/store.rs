//! Against a real Postgres, which the tests share.

#[allow(dead_code)]
#[path = "../../engine/tests/support/mod.rs"]
mod support;

use std::time::Duration;

use bunseki_engine::{Code, Event, Signal};
use bunseki_store::{Error, JobKey, RunRow, Start, Store, Topic};
use futures::future::join_all;
use jiff::Timestamp;
use serde_json::json;
use support::{Journal, plan, printed};

fn url() -> String {
    std::env::var("BUNSEKI_TEST_DATABASE_URL").expect("./dev test sets BUNSEKI_TEST_DATABASE_URL")
}

/// One test's corner of the database.
struct Corner {
    store: Store,
    namespace: String,
    /// A whole run of one step, whose code and output hold a NUL.
    events: Vec<Event>,
}

impl Corner {
    async fn new(name: &str) -> Self {
        let store = Store::new(&url()).unwrap();
        store.migrate().await.unwrap();
        let work = json!({"steps": [{"name": "only", "code": "'\0'", "continue_on_error": false}]});
        let events = Journal::new(plan(&[("/work", work)])).play([printed("a\0b")]).events.clone();
        Self { store, namespace: format!("{name}-{}", Timestamp::now().as_nanosecond()), events }
    }

    async fn start(&self, name: &str) -> Option<RunRow> {
        let Event::Requested(plan) = &self.events[0] else { unreachable!() };
        let namespace = self.namespace.clone();
        let job = JobKey { uid: format!("{namespace}/{name}"), revision: 1, namespace, name: name.into() };
        match self.store.start_run(&job, plan).await.unwrap() {
            Start::Started(run) => Some(run),
            Start::Taken => None,
        }
    }

    /// Commits two events at a time, and twice, as a driver does that never heard of its commit.
    async fn finish(&self, run: &RunRow) {
        let mut folded = self.store.fold(run).await.unwrap().unwrap();
        for events in self.events[1..].chunks(2) {
            let mut batch = bunseki_store::Batch::default();
            events.iter().for_each(|event| folded.stage_next(event, &mut batch));
            self.store.commit(run, &mut folded, &batch).await.unwrap();
            self.store.commit(run, &mut folded, &batch).await.unwrap();
        }
    }
}

#[tokio::test]
async fn an_event_and_its_audit_row_are_written_once() {
    let corner = Corner::new("once").await;
    let run = corner.start("job").await.unwrap();
    corner.finish(&run).await;

    let entries = corner.store.entries_after(run.id, 0).await.unwrap();
    assert_eq!(entries.into_iter().map(|entry| entry.event).collect::<Vec<_>>(), corner.events);
    let query =
        sqlx::query_scalar("SELECT concat_ws(' ', actor, action, subject) FROM audit WHERE run_id = $1 ORDER BY id");
    let rows: Vec<String> = query.bind(run.id).fetch_all(&sqlx::PgPool::connect(&url()).await.unwrap()).await.unwrap();
    assert_eq!(rows, ["ana request", "ana python '␀'", "ana finish"]);
}

#[tokio::test]
async fn an_older_epoch_can_neither_write_nor_claim() {
    let corner = Corner::new("fence").await;
    let (store, old) = (&corner.store, corner.start("job").await.unwrap());
    let mut folded = store.fold(&old).await.unwrap().unwrap();
    let new = store.take_over(&old).await.unwrap().unwrap();

    let batch = folded.stage(&corner.events[1]);
    assert!(matches!(store.commit(&old, &mut folded, &batch).await, Err(Error::Fenced)));
    assert!(matches!(store.claim_pod(&old, &corner.namespace).await, Err(Error::Fenced)));
    assert_eq!(store.take_over(&old).await.unwrap(), None);
    store.commit(&new, &mut folded, &batch).await.unwrap();
    assert_eq!(store.news_of(&new, 1).await.unwrap().len(), 1);
    assert_eq!(store.news_of(&old, 1).await.unwrap(), []);
}

#[tokio::test]
async fn a_conversation_has_one_open_run_and_a_job_runs_once() {
    let corner = Corner::new("order").await;
    let first = corner.start("first").await.unwrap();
    assert_eq!(corner.start("second").await, None);
    corner.finish(&first).await;
    assert_eq!(corner.start("first").await, None);

    let second = corner.start("second").await.unwrap();
    let folded = corner.store.fold(&second).await.unwrap().unwrap();
    assert_eq!((folded.seq, folded.state.workspace.next_cell()), (1, 2));
}

#[tokio::test]
async fn of_many_runs_that_claim_a_pod_one_gets_it() {
    let corners = join_all((0..8).map(async |index| Corner::new(&format!("pod-{index}")).await)).await;
    let runs = join_all(corners.iter().map(async |corner| corner.start("job").await.unwrap())).await;
    let (store, pod) = (&corners[0].store, &corners[0].namespace);
    let claims = join_all(runs.iter().map(async |run| store.claim_pod(run, pod).await.unwrap())).await;
    assert_eq!(claims.iter().filter(|won| **won).count(), 1);
}

#[tokio::test]
async fn a_signal_wakes_the_driver_and_is_kept_once() {
    let corner = Corner::new("inbox").await;
    let (store, run) = (&corner.store, corner.start("job").await.unwrap());
    let mut wakeup = store.wakeups(Topic::Inbox).subscribe(&run.job.uid);
    let signal = Signal::Cancel { code: Code::Cancelled, by: Some("ana".into()) };
    for _ in 0..2 {
        assert!(store.signal(run.id, &signal).await.unwrap());
        tokio::time::timeout(Duration::from_secs(30), wakeup.changed()).await.unwrap();
    }
    let Some(Event::Signalled { id, signal: received }) = store.signal_after(run.id, 0).await.unwrap() else {
        panic!()
    };
    assert_eq!((received, store.signal_after(run.id, id).await.unwrap()), (signal.clone(), None));
    corner.finish(&run).await;
    assert!(!store.signal(run.id, &signal).await.unwrap());
}
