//! Which runs have a driver, and what each last reported.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use bunseki_engine::Signal;
use bunseki_store::{JobKey, Result, RunRow, Store, Topic, Wakeups};
use futures::{TryFutureExt, channel::mpsc};
use tokio::{
    sync::watch,
    time::{Instant, sleep},
};

use super::{Driver, Kit, Services, bench::Bench, inbox::Inbox};
use crate::{
    gateway::Gateway,
    job::Progress,
    lease::Term,
    persist::persist,
    pool::{Pool, Standing},
};

/// Changes gather for this long before status is written. A quicker job gets a single write, at its end.
const COALESCE: Duration = Duration::from_millis(200);
/// While changes never pause, they gather for longer each time. A write costs the API server more than several steps.
const LONGEST_COALESCE: Duration = Duration::from_secs(2);
const COALESCE_GROWTH: u32 = 4;
/// Keeps a run that cannot be driven from being taken over in a tight loop.
const FAILURE_PAUSE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Drivers {
    services: Services,
    inboxes: Wakeups,
    /// By run.
    driving: Arc<Mutex<HashMap<i64, Driving>>>,
    changed: mpsc::UnboundedSender<JobKey>,
}

#[derive(Clone)]
pub struct Driving {
    pub run: RunRow,
    pub progress: Option<Progress>,
}

impl Drivers {
    /// The stream names each job whose driver has something new to report, or has ended.
    pub fn new(term: Term, store: Store, gateway: Gateway, pool: Pool) -> (Self, mpsc::UnboundedReceiver<JobKey>) {
        let (changed, receiver) = mpsc::unbounded();
        let inboxes = store.wakeups(Topic::Inbox);
        let services = Services { term, store, gateway, pool, checkpoints: Default::default() };
        (Self { services, inboxes, driving: Arc::default(), changed }, receiver)
    }

    pub fn of_job(&self, job: &JobKey) -> Option<Driving> {
        self.driving().values().find(|driving| driving.run.job == *job).cloned()
    }

    /// Takes the run over from whoever drove it, unless that is a driver of ours.
    pub async fn resume(&self, run: &RunRow) -> Result<()> {
        self.services.term.check();
        if !self.driving().contains_key(&run.id)
            && let Some(run) = self.services.store.take_over(run).await?
        {
            self.start(run);
        }
        Ok(())
    }

    /// The signal is in the inbox before any driver is started, so a run that has none does nothing more.
    pub async fn cancel(&self, run: &RunRow, signal: Signal) -> Result<()> {
        self.services.term.check();
        if self.services.store.signal(run.id, &signal).await? {
            self.resume(run).await?;
        }
        Ok(())
    }

    /// `run` must carry an epoch that is ours.
    pub fn start(&self, run: RunRow) {
        self.driving().insert(run.id, Driving { run: run.clone(), progress: None });
        let drivers = self.clone();
        tokio::spawn(async move {
            let (progress, standing) = (watch::Sender::new(None), watch::Sender::new(None));
            let publish = drivers.publish(&run, progress.subscribe(), standing.subscribe());
            // In a task of its own, so that a panic ends this run's driver and nothing else.
            let driver = tokio::spawn(drivers.clone().drive(run.clone(), progress, standing));
            let result = tokio::select! {
                result = driver => result.map_err(anyhow::Error::from).and_then(|result| Ok(result?)),
                never = publish => never,
            };
            if let Err(error) = result {
                tracing::error!(run = run.id, %error, "driver stopped");
                sleep(FAILURE_PAUSE).await;
            }
            drivers.driving().remove(&run.id);
            let _ = drivers.changed.unbounded_send(run.job);
        });
    }

    async fn drive(
        self,
        run: RunRow,
        progress: watch::Sender<Option<Progress>>,
        standing: watch::Sender<Option<Standing>>,
    ) -> Result<()> {
        let store = self.services.store.clone();
        let inbox = Inbox::new(store.clone(), run.id, self.inboxes.subscribe(&run.job.uid));
        let folded =
            persist(|| store.fold(&run)).await?.ok_or(bunseki_store::Error::Unreadable { run: run.id, seq: 1 })?;
        let plan = &folded.state.run.plan;
        let (profile, sandbox) = (plan.profile.clone(), plan.sandbox.clone());
        let kit = Arc::new(Kit { services: self.services, run, profile, sandbox, standing });
        let bench = Bench::new(kit.clone(), &folded.state);
        Driver { kit, folded, inbox, bench, progress, next_report: Instant::now() }.drive().await
    }

    /// Never returns.
    async fn publish(
        &self,
        run: &RunRow,
        mut progress: watch::Receiver<Option<Progress>>,
        mut standing: watch::Receiver<Option<Standing>>,
    ) -> anyhow::Result<()> {
        let (mut told, mut pause) = (None, Duration::ZERO);
        loop {
            let written = Instant::now();
            let moved = standing.wait_for(|now| Standing::is_news(now.as_ref(), told.as_ref()));
            tokio::select! {
                Ok(()) = progress.changed() => {}
                Ok(()) = moved.map_ok(drop) => {}
                else => std::future::pending().await,
            }
            let is_streak = written.elapsed() < COALESCE;
            pause = if is_streak { (pause * COALESCE_GROWTH).clamp(COALESCE, LONGEST_COALESCE) } else { COALESCE };
            // Somebody who has to queue is told at once.
            let is_placed = async {
                standing.wait_for(Option::is_some).await.is_ok() && progress.wait_for(Option::is_some).await.is_ok()
            };
            tokio::select! {
                () = sleep(pause) => {}
                true = is_placed, if told.is_none() => pause = Duration::ZERO,
            }
            told.clone_from(&standing.borrow());
            let latest = progress.borrow_and_update().clone().map(|progress| progress.waiting(told.as_ref()));
            self.driving().entry(run.id).and_modify(|driving| driving.progress = latest);
            let _ = self.changed.unbounded_send(run.job.clone());
        }
    }

    fn driving(&self) -> MutexGuard<'_, HashMap<i64, Driving>> {
        self.driving.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
