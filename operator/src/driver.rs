//! One task for each unfinished run. It folds the journal, performs what the engine asks for, and appends the result.
//! Resuming is the same code as running.

mod bench;
mod checkpoint;
mod execute;
mod inbox;
mod registry;
mod restore;
mod review;
mod transfer;
mod vet;

use std::{sync::Arc, time::Duration};

use bunseki_api::internal::Perform;
use bunseki_engine::{Action, Event, Intent, Outcome, SandboxPlan, State};
use bunseki_store::{Batch, Error, Folded, Result, RunRow, Store};
use tokio::{
    sync::watch,
    time::{Instant, sleep, sleep_until},
};

pub use self::registry::Drivers;
use self::{bench::Bench, checkpoint::Checkpoints, inbox::Inbox};
use crate::{
    gateway::{self, Gateway},
    job::Progress,
    lease::Term,
    persist::{RETRY_PAUSE, answered},
    pool::{Pool, Standing},
    telemetry,
};

/// The gateway keeps the call's own deadline. This is for a gateway that has hung.
const GATEWAY_GRACE: Duration = Duration::from_secs(30);
/// Status is written less often than this, so quick steps need not each work it out.
const REPORT_PAUSE: Duration = Duration::from_millis(50);

/// What all drivers share.
#[derive(Clone)]
struct Services {
    term: Term,
    store: Store,
    gateway: Gateway,
    pool: Pool,
    checkpoints: Checkpoints,
}

/// What a driver shares with the tasks that prepare and retire its pods.
struct Kit {
    services: Services,
    run: RunRow,
    profile: String,
    sandbox: SandboxPlan,
    standing: watch::Sender<Option<Standing>>,
}

struct Driver {
    kit: Arc<Kit>,
    folded: Folded,
    inbox: Inbox,
    bench: Bench,
    progress: watch::Sender<Option<Progress>>,
    next_report: Instant,
}

impl Driver {
    /// Returns when the run has ended, or has taken on a plan that needs another kit.
    async fn drive(&mut self) -> Result<()> {
        while let Some(event) = self.next_event().await? {
            let mut batch = self.folded.stage(&event);
            // An outcome shares its commit with whatever follows from it at once, which halves a step's waits for the disk.
            let last = if self.bench.keeps_still_after(&self.folded.state, &event) {
                self.follow(&event);
                self.event_at_hand().inspect(|next| self.folded.stage_next(next, &mut batch))
            } else {
                Some(event)
            };
            self.commit(&batch).await?;
            match last {
                Some(Event::Classified { .. }) => break,
                Some(event) => self.follow(&event),
                None => {}
            }
        }
        Ok(())
    }

    async fn next_event(&mut self) -> Result<Option<Event>> {
        let state = &self.folded.state;
        let action = match (self.inbox.take(state.run.last_signal).await?, state.next()) {
            (_, Action::Done) => return Ok(None),
            (Some(event), _) | (None, Action::Record(event)) => return Ok(Some(event)),
            (None, action) => action,
        };
        let report = async {
            sleep_until(self.next_report).await;
            self.next_report = Instant::now() + REPORT_PAUSE;
            self.progress.send_replace(Some(Progress::of(&self.folded)));
            std::future::pending().await
        };
        // Every action can be dropped midway and asked for again.
        tokio::select! {
            biased;
            signal = self.inbox.arrival(state.run.last_signal) => signal.map(Some),
            event = act(&self.kit, &mut self.bench, state, action) => event.map(Some),
            never = report => never,
        }
    }

    /// The next event, if it takes no waiting and no act.
    fn event_at_hand(&mut self) -> Option<Event> {
        let state = &self.folded.state;
        match state.next() {
            _ if !self.inbox.is_read() => None,
            Action::Record(event) => Some(event),
            Action::Place(intent) => Some(Intent { placement: Some(self.bench.at_hand(state)?), ..intent }.into()),
            _ => None,
        }
    }

    fn follow(&mut self, event: &Event) {
        self.bench.follow(&self.folded.state, event);
        telemetry::observe(&self.kit.run, &self.folded, event);
    }

    async fn commit(&mut self, batch: &Batch) -> Result<()> {
        let Kit { services, run, .. } = &*self.kit;
        loop {
            services.term.check();
            if let Some(result) = answered(services.store.commit(run, &mut self.folded, batch).await).await {
                return result;
            }
        }
    }
}

async fn act(kit: &Kit, bench: &mut Bench, state: &State, action: Action<'_>) -> Result<Event> {
    Ok(match action {
        Action::Admit => Event::Admitted { libraries: bench.admit(state).await? },
        Action::Place(intent) => Intent { placement: bench.place(state).await?, ..intent }.into(),
        Action::Perform(intent) if intent.call.needs_sandbox() => bench.execute(state, intent).await.into(),
        Action::Perform(intent) => ask_gateway(kit, intent).await?.into(),
        Action::Record(event) => event,
        Action::Wait if let Some(review) = &state.run.review => review::wait(kit, &state.run, review).await?,
        Action::Wait | Action::Done => std::future::pending().await,
    })
}

/// The gateway's claim makes it safe to ask again, so an outage is waited out, and not counted as working time.
async fn ask_gateway(kit: &Kit, intent: &Intent) -> Result<Outcome> {
    // Even a sleep of no time lasts until the timer's next tick, a millisecond away.
    if intent.delay_ms > 0 {
        sleep(Duration::from_millis(intent.delay_ms)).await;
    }
    let request = Perform { run: kit.run.id, epoch: kit.run.epoch, step: intent.step, attempt: intent.attempt };
    loop {
        let began = Instant::now();
        match kit.services.gateway.perform(request, Duration::from_millis(intent.timeout_ms) + GATEWAY_GRACE).await {
            Ok(outcome) => {
                return Ok(Outcome { elapsed_ms: intent.delay_ms + milliseconds(began.elapsed()), ..outcome });
            }
            Err(gateway::Error::Stale) => return Err(Error::Fenced),
            Err(error) => tracing::warn!(run = kit.run.id, %error, "waiting for the gateway"),
        }
        sleep(RETRY_PAUSE).await;
    }
}

/// Rounded up, so that a call which ran to its deadline has used all of its time.
fn milliseconds(elapsed: Duration) -> u64 {
    elapsed.as_micros().div_ceil(1000) as u64
}
