//! The plans of jobs that run recorded work again. No refusal quotes a recording, since it goes into status.

use std::collections::BTreeMap;

use bunseki_api::replay::{Case, RecordedCall, Recording};
use bunseki_crds::job::{self, RunRef};
use bunseki_engine::{
    Call, Code, Evaluation, Exchange, Failure, File, Hit, Plan, Precedent, Product, Returned, Role, ToolUse, Work,
};
use bunseki_service::Stamp;

use super::{Obstacle, Services};
use crate::conditions::Cause;

const MAX_NAME_BYTES: usize = 255;

pub async fn reproduction(plan: Plan, of: &RunRef, stamp: &Stamp, services: &Services) -> Result<Plan, Obstacle> {
    let refuse = |reason, message: &str| Obstacle::Refuse(Cause::new(reason, format!("spec.reproduce: {message}")));
    let (store, requester) = (&services.store, &stamp.requester);
    let run = store.run_of_job(&of.uid, of.revision).await?.filter(|run| run.job.namespace == stamp.namespace);
    let run = run.ok_or_else(|| refuse("RunNotFound", "no job of this namespace has had such a run."))?;
    // A follow-up starts from the files and variables of the runs before it.
    for part in store.runs_up_to(&run).await?.iter().rev() {
        if !requester.may_read_run(&services.client, &part.requester, &stamp.namespace, &part.job.name).await? {
            let message = format!("{} may not read the results of {}.", requester.name, part.job.name);
            return Err(refuse("RunForbidden", &message));
        }
    }
    if !run.finished {
        return Err(refuse("RunUnfinished", "the run has not ended yet."));
    }
    let original = store.fold(&run).await?.ok_or_else(|| refuse("RunExpired", "the run is past its retention."))?;
    plan.reproducing(&run.job.name, &original.state)
        .ok_or_else(|| refuse("NothingToReproduce", "the run has no code step that came to its end."))
}

pub async fn evaluation(
    mut plan: Plan,
    spec: &job::Evaluation,
    stamp: &Stamp,
    services: &Services,
) -> Result<Plan, Obstacle> {
    let recording = match &spec.recording {
        Some(sha256) => read(sha256, stamp, services).await?,
        None => Recording::default(),
    };
    let mut files = BTreeMap::new();
    for (path, sha256) in recording.uploads {
        let (name, size) = (file_name(&path)?, upload_size(&sha256, stamp, services).await?);
        files.insert(path, File { name, sha256, size });
    }
    let exchanges = recording.calls.into_iter().enumerate().map(|(index, call)| {
        exchange(call, &files)
            .ok_or_else(|| invalid(format!("calls[{index}] is not one whole search, fetch or tool call")))
    });
    let exchanges = exchanges.collect::<Result<_, _>>()?;
    let precedents = recording.decisions.into_iter().map(|it| Precedent {
        tool: it.tool,
        proposed: it.proposed,
        approved: it.approved,
        reason: it.reason,
    });
    if let (Work::Prompt(agent), Some(today)) = (&mut plan.work, recording.today) {
        agent.today = today;
    }
    plan.trigger = recording.trigger;
    let judged_as = recording.requester.map(|requester| (requester.name, requester.groups));
    Ok(plan.evaluating(Evaluation { judged_as, exchanges, precedents: precedents.collect() }))
}

async fn read(sha256: &str, stamp: &Stamp, services: &Services) -> Result<Recording, Obstacle> {
    if upload_size(sha256, stamp, services).await? > Case::MAX_BYTES {
        return Err(invalid(format!("it is larger than {} MiB", Case::MAX_BYTES >> 20)));
    }
    serde_json::from_slice(&services.gateway.get_file(sha256).await?)
        .map_err(|error| invalid(format!("it cannot be read at line {}, column {}", error.line(), error.column())))
}

/// Knowing a file's hash gives no right to it.
async fn upload_size(sha256: &str, stamp: &Stamp, services: &Services) -> Result<u64, Obstacle> {
    let (owner, is_hash) = (&stamp.requester.name, sha256.bytes().all(|letter| letter.is_ascii_hexdigit()));
    let size = if is_hash { services.store.upload_size(owner, sha256).await? } else { None };
    let message = format!("spec.evaluation.recording names a file that {owner} has not uploaded.");
    size.ok_or_else(|| Obstacle::Refuse(Cause::new("UploadNotFound", message)))
}

fn file_name(path: &str) -> Result<String, Obstacle> {
    let name = path.rsplit('/').next().filter(|name| !["", ".", ".."].contains(name));
    let name = name.filter(|name| name.len() <= MAX_NAME_BYTES && !name.contains(char::is_control));
    name.map(Into::into).ok_or_else(|| invalid("one of its files has no plain name".into()))
}

fn exchange(recorded: RecordedCall, files: &BTreeMap<String, File>) -> Option<Exchange> {
    let RecordedCall { search, fetch, tool, arguments, hits, text, file, error } = recorded;
    let file = match file {
        Some(path) => Some(files.get(&path)?.clone()),
        None => None,
    };
    let (call, product, code) = match (search, fetch, tool) {
        (Some(query), None, None) => {
            let hits = hits.into_iter();
            let hits =
                hits.map(|it| Hit { title: it.title, url: it.url, snippet: it.snippet, published: it.published });
            (Call::Search { query }, Some(Product::Hits(hits.collect())), Code::ProviderRejected)
        }
        (None, Some(url), None) => {
            (Call::Fetch { url, stem: String::new() }, file.map(Product::Page), Code::FetchFailed)
        }
        (None, None, Some(tool)) => {
            let call = Call::Tool(ToolUse { tool, arguments: arguments?, role: Role::Lookup });
            (call, Some(Product::Returned(Returned { text, file })), Code::ToolFailed)
        }
        _ => return None,
    };
    let outcome = match error {
        Some(message) => Failure::new(code, message).into(),
        None => product?.into(),
    };
    Some(Exchange { call, outcome })
}

fn invalid(cause: String) -> Obstacle {
    Obstacle::Refuse(Cause::new("InvalidRecording", format!("spec.evaluation.recording: {cause}.")))
}
