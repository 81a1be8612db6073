//! The pod that a run works in: getting the next one ready, and letting the last one go.

use std::{collections::BTreeMap, sync::Arc};

use bunseki_engine::{Call, Code, Event, Failure, Intent, Outcome, Placement, Signal, State, Verdict};
use bunseki_protocol::{Frame, Request};
use bunseki_store::Result;
use tokio_util::task::AbortOnDropHandle;

use super::{
    Kit,
    execute::{attempt_id, execute},
    restore::{self, Restored},
};

pub struct Bench {
    kit: Arc<Kit>,
    slot: Slot,
    /// Pods that are writing their checkpoint before they go.
    retiring: Vec<AbortOnDropHandle<()>>,
}

enum Slot {
    Empty,
    Preparing(AbortOnDropHandle<Result<std::result::Result<Restored, Failure>>>),
    Ready(Box<Restored>),
    Failed(Failure),
}

impl Bench {
    /// Takes back the pod that the journal shows to be still in use.
    pub fn new(kit: Arc<Kit>, state: &State) -> Self {
        let last = state.run.steps.iter().rev().find(|step| step.intent.call.needs_sandbox());
        let in_use =
            last.filter(|step| step.outcome.as_ref().is_none_or(|it| it.stands() && !kit.sandbox.pod_per_step));
        let in_use = in_use.filter(|_| !state.run.waits_for_person());
        let claim = kit.services.pool.inherit(&kit.run, in_use.and_then(|step| step.intent.placement.as_ref()));
        // Inputs after the last cell may or may not have reached it, and can be put again.
        let position = match in_use {
            Some(step) if step.outcome.is_none() => state.workspace.changes().len(),
            _ => state.workspace.last_cell().map_or(0, |(position, _)| position),
        };
        let slot = claim.map_or(Slot::Empty, |claim| Slot::Ready(Box::new(Restored::at(claim, position))));
        Self { kit, slot, retiring: Vec::new() }
    }

    /// Waits in the queue, and returns the first pod's libraries.
    pub async fn admit(&mut self, state: &State) -> Result<BTreeMap<String, String>> {
        let claim = restore::claim(&self.kit, state.workspace.changes(), false).await?;
        let libraries = claim.inspected.libraries.clone();
        self.slot = Slot::Ready(Box::new(Restored::at(claim, 0)));
        Ok(libraries)
    }

    /// Waits for a pod that holds the workspace's state. `None` if none can be made to.
    pub async fn place(&mut self, state: &State) -> Result<Option<Placement>> {
        loop {
            self.prepare(state, true);
            match &mut self.slot {
                Slot::Preparing(task) => {
                    let prepared = task.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
                    self.slot = prepared?.map_or_else(Slot::Failed, |pod| Slot::Ready(Box::new(pod)));
                }
                Slot::Ready(pod) => return Ok(Some(pod.placement())),
                Slot::Failed(_) | Slot::Empty => return Ok(None),
            }
        }
    }

    /// The pod that holds the workspace's state, if there is one already.
    pub fn at_hand(&mut self, state: &State) -> Option<Placement> {
        let Slot::Ready(pod) = &mut self.slot else { return None };
        (pod.position == state.workspace.changes().len() && pod.claim.seems_fit()).then(|| pod.placement())
    }

    /// Whether [`Self::follow`] would touch nothing outside, so that it need not wait for the event's commit.
    pub fn keeps_still_after(&self, state: &State, event: &Event) -> bool {
        let (Event::Outcome(outcome), Some(step)) = (event, state.run.steps.last()) else { return false };
        !step.intent.call.needs_sandbox() || (outcome.stands() && !self.kit.sandbox.pod_per_step)
    }

    pub async fn execute(&mut self, state: &State, intent: &Intent) -> Outcome {
        match (&mut self.slot, &intent.placement) {
            (Slot::Ready(pod), Some(_)) => execute(&self.kit, &mut pod.claim, state, intent).await,
            (Slot::Failed(failure), None) => failure.clone().into(),
            (_, None) => Failure::from(Code::RestoreFailed).into(),
            (_, Some(_)) => Failure::undone(Code::SandboxWithdrawn).into(),
        }
    }

    /// Keeps up with an event. It must have been committed, unless the bench keeps still after it.
    pub fn follow(&mut self, state: &State, event: &Event) {
        let run = &state.run;
        match (event, run.steps.last()) {
            (Event::Outcome(outcome), Some(step)) if step.intent.call.needs_sandbox() => match &mut self.slot {
                Slot::Ready(pod) if outcome.stands() => {
                    // The workspace may already hold inputs for the next step, which the pod does not.
                    pod.stepped(pod.position + usize::from(matches!(step.intent.call, Call::Python { .. })));
                    let ack = Frame::Message(Request::Ack { attempt: attempt_id(&step.intent) });
                    let _ = pod.claim.session().and_then(|session| session.queue(ack));
                    if self.kit.sandbox.pod_per_step {
                        let has_future = run.may_need_sandbox() || run.plan.conversation.is_some();
                        self.release(state, has_future && matches!(step.intent.call, Call::Python { .. }));
                    }
                }
                _ => self.release(state, false),
            },
            // The signal cut into an exchange with the pod, and the stream is in the middle of it.
            (Event::Signalled { signal: Signal::Decide { .. }, .. }, Some(step)) if step.outcome.is_none() => {
                if let (Slot::Ready(pod), true) = (&mut self.slot, step.intent.call.needs_sandbox()) {
                    pod.claim.hang_up();
                }
            }
            (Event::Asked(_) | Event::ReviewAsked(_), _) => self.release(state, true),
            (Event::Finished(end), _) => {
                let has_future = run.plan.conversation.is_some();
                self.release(state, has_future && end.verdict != Verdict::Cancelled);
                if has_future && end.verdict != Verdict::Cancelled {
                    self.retiring.drain(..).for_each(|task| drop(task.detach()));
                } else if !has_future {
                    self.retiring.clear();
                    tokio::spawn(super::checkpoint::discard(self.kit.clone()));
                }
            }
            _ => {}
        }
        // While the model thinks, the next pod is claimed and restored.
        if matches!(event, Event::Intent(intent) if matches!(intent.call, Call::Model(_))) && run.may_need_sandbox() {
            self.prepare(state, false);
        }
    }

    /// Starts bringing a pod to the workspace's state, unless one is there or on its way.
    fn prepare(&mut self, state: &State, must_be_fit: bool) {
        let changes = state.workspace.changes();
        let is_seen_to = match &self.slot {
            Slot::Preparing(_) | Slot::Failed(_) => true,
            Slot::Ready(pod) if !must_be_fit => pod.position == changes.len(),
            Slot::Ready(_) | Slot::Empty => self.at_hand(state).is_some(),
        };
        if !is_seen_to {
            let task = restore::prepare(self.kit.clone(), self.take(), changes.to_vec());
            self.slot = Slot::Preparing(AbortOnDropHandle::new(tokio::spawn(task)));
        }
    }

    fn release(&mut self, state: &State, keep_state: bool) {
        self.retiring.retain(|task| !task.is_finished());
        if let Some(pod) = self.take().filter(|_| keep_state) {
            self.retiring.extend(super::checkpoint::take(&self.kit, pod, state.workspace.changes()));
        }
    }

    fn take(&mut self) -> Option<Restored> {
        match std::mem::replace(&mut self.slot, Slot::Empty) {
            Slot::Ready(pod) => Some(*pod),
            _ => None,
        }
    }
}
