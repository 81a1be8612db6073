//! The one way that a conversation's files and variables get into a pod: the newest checkpoint, then replay.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use bunseki_api::internal::Shelf;
use bunseki_engine::{Cell, Change, Code, Failure, File, Placement};
use bunseki_protocol::{Difference, Request, Response};
use bunseki_store::Result;

use super::{
    Kit, checkpoint,
    transfer::{self, Mishap},
    vet,
};
use crate::{
    persist::persist,
    pool::{Claim, Want},
    session::{Fault, PATIENCE},
};

/// A step whose replay fails this often is left out, and named. Otherwise one bad step would end its conversation.
const REPLAY_TRIES: u32 = 2;
/// For anything else that goes wrong in the pod.
const OTHER_TRIES: u32 = 3;
const MAX_INTERRUPTIONS: u32 = 10;
/// A replay may be slower than the first run, on a busier node.
const REPLAY_SLACK: u64 = 3;
const LOAD_TIMEOUT: Duration = Duration::from_mins(10);

/// A pod that holds the first `position` changes of the workspace.
pub struct Restored {
    pub claim: Claim,
    pub position: usize,
    /// The position of the checkpoint that it started from.
    pub base: usize,
    differences: BTreeSet<Difference>,
    recorded_images: BTreeSet<String>,
}

impl Restored {
    pub fn at(claim: Claim, position: usize) -> Self {
        Self { claim, position, base: 0, differences: BTreeSet::new(), recorded_images: BTreeSet::new() }
    }

    pub fn placement(&self) -> Placement {
        Placement {
            pod: self.claim.pod.clone(),
            image: self.claim.inspected.image.clone(),
            isolation: self.claim.inspected.isolation.clone(),
            differences: vet::differences(&self.differences),
            recorded_images: self.recorded_images.iter().cloned().collect(),
        }
    }

    /// Notes that a step has run here, and has reported what the restore found.
    pub fn stepped(&mut self, position: usize) {
        self.position = position;
        self.differences.clear();
        self.recorded_images.clear();
    }

    /// A checkpoint of this pod would hide differences that nobody has been told of.
    pub fn has_unreported_differences(&self) -> bool {
        !self.differences.is_empty()
    }
}

/// What a restore was doing when it failed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Checkpoint,
    Cell(u32),
    Other,
    Interrupted,
}

pub async fn claim(kit: &Kit, changes: &[Change], continuing: bool) -> Result<Claim> {
    let want = Want {
        profile: kit.profile.clone(),
        user: kit.run.requester.clone(),
        image: changes.iter().rev().find_map(Change::cell).map(|cell| cell.image.clone()),
        continuing,
    };
    kit.services.pool.claim(&kit.run, want, &kit.sandbox.settings, &kit.standing).await
}

/// Brings `pod`, or a new one, up to `changes`.
pub async fn prepare(
    kit: Arc<Kit>,
    mut pod: Option<Restored>,
    changes: Vec<Change>,
) -> Result<std::result::Result<Restored, Failure>> {
    if let Some(held) = &mut pod
        && !held.claim.seems_fit()
        && held.claim.reattach(&kit.run).await.is_err()
    {
        pod = None;
    }
    let mut failures = BTreeMap::<Phase, u32>::new();
    loop {
        let mut restored = match pod.take() {
            Some(pod) => pod,
            None => Restored::at(claim(&kit, &changes, true).await?, 0),
        };
        let withdrawn = restored.claim.withdrawn.clone();
        let mut restore = Restore { kit: &kit, pod: &mut restored, failures: &failures, phase: Phase::Other };
        let result = withdrawn.run_until_cancelled(restore.apply(&changes)).await;
        let phase = restore.phase;
        let mishap = match result {
            Some(Ok(())) => return Ok(Ok(restored)),
            None | Some(Err(Mishap::Gateway(_))) => continue,
            Some(Err(mishap)) => mishap,
        };
        tracing::warn!(run = kit.run.id, pod = restored.claim.pod, %mishap, "restore failed");
        // A stream that dropped under a healthy pod, or a pod that was taken away, is no fault of what was restored.
        let was_interrupted = matches!(mishap, Mishap::Sandbox(Fault::Broken))
            && matches!(restored.claim.reattach(&kit.run).await, Ok(()) | Err(Code::SandboxWithdrawn));
        let phase = if was_interrupted { Phase::Interrupted } else { phase };
        let count = *failures.entry(phase).and_modify(|count| *count += 1).or_insert(1);
        let is_hopeless = match phase {
            Phase::Checkpoint | Phase::Cell(_) => false,
            Phase::Other => count >= OTHER_TRIES || matches!(mishap, Mishap::Damaged),
            Phase::Interrupted => count >= MAX_INTERRUPTIONS,
        };
        if is_hopeless {
            let message = format!("{} Cause: {mishap}.", Code::RestoreFailed.explanation());
            return Ok(Err(Failure::new(Code::RestoreFailed, message)));
        }
    }
}

struct Restore<'a> {
    kit: &'a Kit,
    pod: &'a mut Restored,
    failures: &'a BTreeMap<Phase, u32>,
    phase: Phase,
}

impl Restore<'_> {
    async fn apply(&mut self, changes: &[Change]) -> std::result::Result<(), Mishap> {
        if self.pod.position == 0 && changes.iter().any(|change| change.cell().is_some()) {
            self.load_checkpoint(changes).await?;
        }
        for change in &changes[self.pod.position..] {
            self.phase = Phase::Other;
            match change {
                Change::Input(file) => self.put_input(file).await?,
                Change::Params(params) => {
                    expect_done(self.pod.claim.session()?.call(Request::SetParams(params.clone()), PATIENCE).await?)?;
                }
                Change::Cell(cell) => self.replay(cell).await?,
            }
            self.pod.position += 1;
        }
        Ok(())
    }

    async fn load_checkpoint(&mut self, changes: &[Change]) -> std::result::Result<(), Mishap> {
        let (store, conversation) = (&self.kit.services.store, self.kit.run.conversation);
        checkpoint::wait_for_pending(self.kit).await;
        let Ok(Some(checkpoint)) = persist(|| store.newest_checkpoint(conversation)).await else { return Ok(()) };
        if self.failures.contains_key(&Phase::Checkpoint) {
            checkpoint::forget(self.kit, &checkpoint).await;
            return Ok(());
        }
        let usable = changes.get(..checkpoint.position).filter(|_| checkpoint.image == self.pod.claim.inspected.image);
        let Some(covered) = usable else { return Ok(()) };
        let inputs = covered.iter().filter_map(|change| match change {
            Change::Input(file) => Some((&file.name, file)),
            Change::Params(_) | Change::Cell(_) => None,
        });
        for file in inputs.collect::<BTreeMap<_, _>>().into_values() {
            self.put_input(file).await?;
        }
        self.phase = Phase::Checkpoint;
        let session = self.pod.claim.session()?;
        let request = Request::LoadCheckpoint { sha256: checkpoint.sha256.clone() };
        let response =
            transfer::send(self.kit, session, request, Shelf::Checkpoints, &checkpoint.sha256, LOAD_TIMEOUT).await?;
        self.note_differences(response)?;
        (self.pod.position, self.pod.base) = (checkpoint.position, checkpoint.position);
        Ok(())
    }

    async fn put_input(&mut self, file: &File) -> std::result::Result<(), Mishap> {
        let session = self.pod.claim.session()?;
        let request = Request::PutInput { name: file.name.clone(), sha256: file.sha256.clone() };
        Ok(expect_done(transfer::send(self.kit, session, request, Shelf::Files, &file.sha256, PATIENCE).await?)?)
    }

    async fn replay(&mut self, cell: &Cell) -> std::result::Result<(), Mishap> {
        self.phase = Phase::Cell(cell.number);
        if self.failures.get(&self.phase).is_some_and(|count| *count >= REPLAY_TRIES) {
            let name = format!("all that code step {} made, since it could not be run again", cell.number);
            self.pod.differences.insert(Difference::Changed(name));
            return Ok(());
        }
        if cell.image != self.pod.claim.inspected.image {
            self.pod.recorded_images.insert(cell.image.clone());
        }
        let timeout_ms = cell.elapsed_ms.max(self.kit.sandbox.timeout_ms) * REPLAY_SLACK;
        let request =
            Request::Replay { cell: cell.number, code: cell.code.clone(), record: cell.record.clone(), timeout_ms };
        let response = self.pod.claim.session()?.call(request, Duration::from_millis(timeout_ms) + PATIENCE).await?;
        Ok(self.note_differences(response)?)
    }

    fn note_differences(&mut self, response: Response) -> std::result::Result<(), Fault> {
        let Response::Replayed { differences } = response else { return Err(Fault::Misbehaved) };
        self.pod.differences.extend(vet::differences(&differences));
        Ok(())
    }
}

fn expect_done(response: Response) -> std::result::Result<(), Fault> {
    if response == Response::Done { Ok(()) } else { Err(Fault::Misbehaved) }
}
