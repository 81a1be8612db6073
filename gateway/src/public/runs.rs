//! A run's events and result files, for those who may see them.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Path, State},
};
use bunseki_api::events::{Cursor, RunEvent};
use bunseki_engine::{AuditEntry, AuditFile, File};
use bunseki_service::Identity;
use bunseki_store::RunRow;

use super::{
    App,
    caller::Caller,
    feed::Feed,
    replies::{Download, Events, Resume},
};
use crate::{
    pass::CHAT_PREFIX,
    problem::{Problem, Result},
    retention,
};

pub async fn so_far(
    State(app): State<Arc<App>>,
    Caller(caller): Caller,
    Path((job, revision)): Path<(String, i64)>,
) -> Result<Json<Vec<RunEvent>>> {
    let run = readable_run(&app, &caller, &job, revision).await?.ok_or_else(|| Problem::not_found("run"))?;
    let events = Feed::new(run.id, &job, revision, Cursor::default()).read(&app.store).await?;
    Ok(Json(events.into_iter().map(|(_, event)| event).collect()))
}

pub async fn events(
    State(app): State<Arc<App>>,
    Caller(caller): Caller,
    Path((job, revision)): Path<(String, i64)>,
    Resume(had): Resume,
) -> Result<Events<RunEvent>> {
    let mut wakeup = app.wakeups.subscribe(&job);
    let mut run = readable_run(&app, &caller, &job, revision).await?;
    Ok(Events::new(&app.clone(), async move |sink| {
        let mut feed = loop {
            if let Some(run) = &run {
                break Feed::new(run.id, &job, revision, had);
            }
            wakeup.changed().await;
            run = readable_run(&app, &caller, &job, revision).await?;
        };
        loop {
            for (cursor, event) in feed.read(&app.store).await? {
                sink.send(Some(cursor), &event).await;
            }
            if feed.end().is_some() {
                return Ok(());
            }
            wakeup.changed().await;
        }
    }))
}

pub async fn download(
    State(app): State<Arc<App>>,
    Caller(caller): Caller,
    Path((job, revision, entry, index)): Path<(String, i64, i32, usize)>,
) -> Result<Download> {
    let run = readable_run(&app, &caller, &job, revision).await?.ok_or_else(|| Problem::not_found("run"))?;
    let product = app.store.outcome_at(run.id, entry).await?.and_then(|outcome| outcome.product);
    let file =
        product.as_ref().and_then(|product| product.files().get(index)).ok_or_else(|| Problem::not_found("file"))?;
    let contents = app.blobs.get(file).await.map_err(Problem::of_storage)?;
    let entry = AuditEntry { files: vec![AuditFile::result(file)], ..AuditEntry::succeeded(&caller.name, "download") };
    app.store.audit(Some(run.id), &entry).await?;
    Ok(Download::new(&file.name, harmless_type(file), contents))
}

/// Browsers run HTML and SVG, and the API server's proxy rewrites HTML.
fn harmless_type(file: &File) -> &'static str {
    if file.is_picture() { file.media_type() } else { "application/octet-stream" }
}

async fn readable_run(app: &App, caller: &Identity, job: &str, revision: i64) -> Result<Option<RunRow>> {
    let Some(run) = app.store.run_of_job(job, revision).await? else { return Ok(None) };
    check_reader(app, caller, &run).await?;
    retention::check_kept(app, &run).await?;
    Ok(Some(run))
}

async fn check_reader(app: &App, caller: &Identity, run: &RunRow) -> Result<()> {
    let job = &run.job;
    if caller.may_read_run(&app.cluster, &run.requester, &job.namespace, &job.name).await?
        || app.store.shared_ending(&caller.groups, &job.uid, job.revision).await?.is_some()
    {
        return Ok(());
    }
    if run.requester.starts_with(CHAT_PREFIX) || caller.name.starts_with(CHAT_PREFIX) {
        return Err(Problem::forbidden("this run belongs to somebody else"));
    }
    Err(Problem::forbidden(format!(
        "{} did not request this run, and may not get analysisjobs/results in its namespace",
        caller.name
    )))
}
