//! Claims against real Postgres. The call is a search, to a server that answers when it is told to.

#[allow(dead_code, reason = "only the plan is needed here")]
#[path = "../../../../engine/tests/support/mod.rs"]
mod support;

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use axum::{Json, Router, extract::RawQuery};
use bunseki_engine::Product;
use bunseki_store::{Error, JobKey, SearchQuota, Start, Topic, Wakeups};
use futures::future::join_all;
use http::StatusCode;
use jiff::{ToSpan, tz::TimeZone};
use serde_json::{Value, from_value, json};
use tokio::{sync::watch, task::JoinHandle, time::timeout};

use super::*;
use crate::perform::{
    provider, search,
    settings::Keyed,
    testing::{PATIENCE, serve},
};

struct World {
    store: Store,
    wakeups: Wakeups,
    client: reqwest::Client,
    url: String,
    quota: SearchQuota,
    asked: Arc<AtomicUsize>,
    answering: watch::Sender<bool>,
}

impl World {
    async fn new(searches: u32) -> Self {
        let url = std::env::var("BUNSEKI_TEST_DATABASE_URL").expect("./dev test sets BUNSEKI_TEST_DATABASE_URL");
        let store = Store::new(&url).unwrap();
        store.migrate().await.unwrap();
        let (asked, answering) = (Arc::new(AtomicUsize::new(0)), watch::Sender::new(true));
        let (count, gate) = (asked.clone(), answering.clone());
        let answer = async move |RawQuery(query)| {
            count.fetch_add(1, Ordering::SeqCst);
            gate.subscribe().wait_for(|open| *open).await.unwrap();
            let fails = query.is_some_and(|query: String| query.contains("fail"));
            (if fails { StatusCode::BAD_GATEWAY } else { StatusCode::OK }, Json(json!({"results": []})))
        };
        // Tests share the database, so each counts on a day of its own.
        let quota = SearchQuota { day: Date::ZERO + rand::random_range(1..3_000_000).days(), searches };
        let (wakeups, url) = (store.wakeups(Topic::Journal), serve(Router::new().fallback(answer)).await);
        Self { store, wakeups, client: provider::client().unwrap(), url, quota, asked, answering }
    }

    /// A new run's first attempt.
    async fn attempt(&self, call: Call) -> Attempt {
        let plan = support::plan(&[("/conversation", Value::Null)]);
        let uid = rand::random::<u128>().to_string();
        let job = JobKey { uid, revision: 1, namespace: "n".into(), name: "j".into() };
        let Start::Started(run) = self.store.start_run(&job, &plan).await.unwrap() else { panic!("the run exists") };
        let timeout_ms = PATIENCE.as_millis() as u64;
        let intent = Intent { step: 1, attempt: 1, name: "s".into(), call, delay_ms: 0, timeout_ms, placement: None };
        Attempt::new(self.store.clone(), run, 1, intent)
    }

    async fn search(&self, query: &str) -> Attempt {
        self.attempt(Call::Search { query: query.into() }).await
    }

    /// The holder's task, and its answer.
    fn begin(&self, attempt: &Attempt) -> (JoinHandle<()>, oneshot::Receiver<Result<Option<Outcome>>>) {
        let query = if let Call::Search { query } = &attempt.intent.call { query } else { "any" };
        let settings = (from_value(json!({"provider": "SearXNG", "url": self.url})).unwrap(), TimeZone::UTC);
        let mut search = search::Prepared::new(&self.client, Keyed { settings, key: None }, query).unwrap();
        search.quota = self.quota;
        let (sender, receiver) = oneshot::channel();
        let wakeup = self.wakeups.subscribe(&attempt.run.job.uid);
        (tokio::spawn(attempt.clone().make(Prepared::Search(search.into()), wakeup, sender)), receiver)
    }

    async fn perform(&self, attempt: &Attempt) -> Result<Outcome> {
        match self.begin(attempt).1.await.unwrap()? {
            Some(outcome) => Ok(outcome),
            None => attempt.follow().await,
        }
    }

    /// Begins a call that the server does not answer yet.
    async fn begin_held(&self, attempt: &Attempt) -> (JoinHandle<()>, oneshot::Receiver<Result<Option<Outcome>>>) {
        self.answering.send_replace(false);
        let begun = self.begin(attempt);
        while self.asked() == 0 {
            assert!(!begun.0.is_finished());
            sleep(POLL / 10).await;
        }
        begun
    }

    fn asked(&self) -> usize {
        self.asked.load(Ordering::SeqCst)
    }
}

fn found_nothing() -> Outcome {
    Product::Hits(Vec::new()).into()
}

#[tokio::test]
async fn duplicates_share_one_call_and_one_count() {
    let world = World::new(2).await;
    let attempt = world.search("rice").await;
    for outcome in join_all((0..8).map(|_| world.perform(&attempt))).await {
        assert_eq!(outcome.unwrap(), found_nothing());
    }
    assert_eq!(world.asked(), 1);
    assert_eq!(world.perform(&world.search("tea").await).await.unwrap(), found_nothing());
}

#[tokio::test]
async fn the_days_count_is_exact_under_concurrency_and_leaves_out_failures() {
    let world = World::new(5).await;
    let failed = world.perform(&world.search("fail").await).await.unwrap();
    assert_eq!(failed.code(), Some(Code::ProviderUnavailable));

    let attempts = join_all((0..30).map(|_| world.search("rice"))).await;
    let outcomes = join_all(attempts.iter().map(|attempt| world.perform(attempt))).await;
    let refused = outcomes.iter().filter(|outcome| outcome.as_ref().unwrap().code() == Some(Code::SearchLimit));
    assert_eq!((world.asked(), refused.count()), (1 + 5, 25));
}

#[tokio::test]
async fn a_quota_of_zero_allows_no_search() {
    let world = World::new(0).await;
    assert_eq!(world.perform(&world.search("rice").await).await.unwrap().code(), Some(Code::SearchLimit));
    assert_eq!(world.asked(), 0);
}

#[tokio::test]
async fn an_old_epoch_cannot_claim() {
    let world = World::new(9).await;
    let attempt = world.search("rice").await;
    world.store.take_over(&attempt.run).await.unwrap();
    assert!(matches!(world.perform(&attempt).await, Err(Error::Fenced)));
    assert_eq!(world.asked(), 0);
}

#[tokio::test]
async fn a_slow_call_outlives_its_caller_and_serves_the_next_leader() {
    let world = World::new(9).await;
    let mut attempt = world.search("rice").await;
    drop(world.begin_held(&attempt).await);
    attempt.run = world.store.take_over(&attempt.run).await.unwrap().unwrap();

    let answer_late = async {
        sleep(POLL * PATIENCE_IN_LOOKS + HEARTBEAT * 2).await;
        world.answering.send_replace(true);
    };
    let (outcome, ()) = tokio::join!(world.perform(&attempt), answer_late);
    assert_eq!((outcome.unwrap(), world.asked()), (found_nothing(), 1));
}

#[tokio::test]
async fn a_dead_holders_call_is_unknown_and_charged_its_reservation() {
    let world = World::new(9).await;
    let bound = json!({"input": 100, "cached_input": 0, "cache_write": 0, "output": 20});
    let call = json!({"model": "m", "purpose": "work", "max_output_tokens": 20, "bound": bound, "reservation": "1.5"});
    let attempt = world.attempt(Call::Model(from_value(call).unwrap())).await;
    world.begin_held(&attempt).await.0.abort();

    let outcome = world.perform(&attempt).await.unwrap();
    assert_eq!(outcome.code(), Some(Code::OutcomeUnknown));
    assert_eq!((outcome.cost.to_string(), outcome.usage.total(), world.asked()), ("1.5".into(), 120, 1));
    // A holder that was only frozen learns that it is too late, and changes nothing.
    assert!(!world.store.heartbeat(attempt.key).await.unwrap());
    attempt.settle(&found_nothing(), None).await;
    assert_eq!(attempt.follow().await.unwrap(), outcome);
}

#[tokio::test]
async fn a_cancellation_in_the_journal_drops_the_call() {
    let world = World::new(9).await;
    let attempt = world.search("rice").await;
    let (_, answer) = world.begin_held(&attempt).await;

    let cancel = Event::Signalled { id: 1, signal: Signal::Cancel { code: Code::Cancelled, by: None } };
    let mut folded = world.store.fold(&attempt.run).await.unwrap().unwrap();
    let batch = folded.stage(&cancel);
    world.store.commit(&attempt.run, &mut folded, &batch).await.unwrap();
    let outcome = timeout(PATIENCE / 2, answer).await.unwrap().unwrap().unwrap();
    assert_eq!(outcome.unwrap().code(), Some(Code::Cancelled));
}
