//! Recorded runs as cases, and evaluations held against them.

mod compare;
mod corrections;
mod export;
mod past;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use axum::{
    Json,
    extract::{Path, Query, State},
};
use bunseki_api::{
    events::{Cursor, RunEvent},
    replay::{Case, Comparison, Export, Yardstick},
};
use bunseki_engine::{AuditEntry, AuditFile};
use bunseki_service::Identity;
use bunseki_store::RunRow;
use http::StatusCode;
use schemars::JsonSchema;
use serde::Deserialize;

use self::{export::Exporter, past::Past};
use crate::{
    problem::{Problem, Result},
    public::{App, api::Api, caller::Caller, feed::Feed, replies::Download},
    retention,
};

pub fn routes(api: Api) -> Api {
    api.route("GET /runs/{job}/{revision}/case", "A run and those before it as a case; audited", case)
        .route("GET /runs/{job}/{revision}/inputs/{index}", "Download an input; audited", input)
        .route("POST /runs/{job}/{revision}/comparison", "Hold a run against a case; changes nothing", comparison)
        .route("GET /corrections", "Reviewers' decisions by tool and rule", corrections::list)
}

#[derive(Deserialize, JsonSchema)]
struct Expecting {
    /// Expect what reviewers let through, and not what the model proposed.
    #[serde(default)]
    reviewed: bool,
}

async fn case(
    State(app): State<Arc<App>>,
    Caller(caller): Caller,
    Path((job, revision)): Path<(String, i64)>,
    Query(Expecting { reviewed }): Query<Expecting>,
) -> Result<Json<Export>> {
    let run = readable_run(&app, &caller, &job, revision).await?;
    let runs = app.store.runs_up_to(&run).await?;
    if runs.len() > Case::MAX_REQUESTS {
        return Err(unfit(format!("its conversation has more than {} requests", Case::MAX_REQUESTS)));
    }
    for earlier in runs.iter().filter(|earlier| earlier.id != run.id) {
        check_readable(&app, &caller, earlier).await?;
    }
    let mut exporter = Exporter::new(reviewed);
    for past in Past::read(&app.store, runs).await? {
        // Results come from the requester's view of them, which masks what they must not see.
        let row = &past.row;
        let events = Feed::new(row.id, &row.job.uid, row.job.revision, Cursor::default()).read(&app.store).await?;
        let steps = events.into_iter().filter_map(|(_, event)| match event {
            RunEvent::Step(step) => Some((step.number, *step)),
            _ => None,
        });
        exporter.add(&past, &steps.collect(), row.id == run.id).map_err(unfit)?;
    }
    let (export, files) = exporter.finish();
    app.store.audit(Some(run.id), &AuditEntry { files, ..AuditEntry::succeeded(&caller.name, "export") }).await?;
    Ok(Json(export))
}

async fn input(
    State(app): State<Arc<App>>,
    Caller(caller): Caller,
    Path((job, revision, index)): Path<(String, i64, usize)>,
) -> Result<Download> {
    let run = readable_run(&app, &caller, &job, revision).await?;
    let plan = app.store.plan_of(run.id).await?;
    let file = plan.as_ref().and_then(|plan| plan.inputs.get(index)).ok_or_else(|| Problem::not_found("file"))?;
    let contents = app.blobs.get(file).await.map_err(Problem::of_storage)?;
    let entry = AuditEntry { files: vec![AuditFile::input(file)], ..AuditEntry::succeeded(&caller.name, "download") };
    app.store.audit(Some(run.id), &entry).await?;
    Ok(Download::new(&file.name, "application/octet-stream", contents))
}

async fn comparison(
    State(app): State<Arc<App>>,
    Caller(caller): Caller,
    Path((job, revision)): Path<(String, i64)>,
    Json(yardstick): Json<Yardstick>,
) -> Result<Json<Comparison>> {
    let run = readable_run(&app, &caller, &job, revision).await?;
    let past = Past::read(&app.store, app.store.runs_up_to(&run).await?).await?.pop();
    let past = past.ok_or_else(|| Problem::not_found("run"))?;
    // Reading figures is a second's work at worst, which must not hold up other requests.
    let comparing = tokio::task::spawn_blocking(move || compare::compare(&past, &yardstick));
    let compared = comparing.await.map_err(|error| Problem::unavailable("the comparison", error))?;
    compared.map(Json).map_err(Problem::invalid)
}

/// A job's `readers` see its results. Its inputs and its request are for the requester and for a role.
async fn readable_run(app: &App, caller: &Identity, job: &str, revision: i64) -> Result<RunRow> {
    let run = app.store.run_of_job(job, revision).await?.ok_or_else(|| Problem::not_found("run"))?;
    check_readable(app, caller, &run).await?;
    retention::check_kept(app, &run).await?;
    Ok(run)
}

async fn check_readable(app: &App, caller: &Identity, run: &RunRow) -> Result<()> {
    if caller.may_read_run(&app.cluster, &run.requester, &run.job.namespace, &run.job.name).await? {
        return Ok(());
    }
    Err(Problem::forbidden(if run.requester.starts_with(Identity::CHAT_PREFIX) {
        "this run came from somebody's chat, and no role opens it".into()
    } else {
        format!("{} did not request {}, and may not get its analysisjobs/results", caller.name, run.job.name)
    }))
}

fn unfit(cause: String) -> Problem {
    Problem::new(StatusCode::UNPROCESSABLE_ENTITY, "NotExportable", format!("the run cannot be a case: {cause}"))
}
