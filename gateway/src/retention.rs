//! Deletes what has expired or been given up. Every replica does it, and any stage can be repeated.

use std::{
    pin::pin,
    sync::Arc,
    time::{Duration, SystemTime},
};

use axum::{Json, extract::State};
use bunseki_api::{
    audit::{Deletion, Target},
    internal::Shelf,
};
use bunseki_store::RunRow;
use futures::{StreamExt, TryStreamExt};
use http::StatusCode;
use jiff::Timestamp;

use crate::{
    blobs, chat,
    pass::CHAT_PREFIX,
    problem::{Problem, Result},
    public::{App, caller::Caller, uploads},
};

const SHELVES: [Shelf; 2] = [Shelf::Files, Shelf::Checkpoints];
/// For a file that was attached in the chat and never sent.
const UNSENT_LIFE: Duration = Duration::from_hours(24);
/// A step stores its files before it commits their names, so a blob this young may be about to be named again.
const YOUNG: Duration = Duration::from_mins(15);
const BLOBS_PER_QUERY: usize = 1000;
const DELETIONS_AT_ONCE: usize = 4;

/// Never returns.
pub async fn keep_up(app: &App) {
    tokio::join!(
        every(Duration::from_secs(10), || expire_conversations(app)),
        every(Duration::from_secs(10), || finish_deleted_chats(app)),
        every(Duration::from_secs(10), || collect_blobs(app)),
        every(Duration::from_mins(10), || expire_the_rest(app)),
        every(Duration::from_hours(24), || find_unnamed_blobs(app)),
    );
}

/// Never returns. A failure has been logged where it became a problem, and the next round tries again.
pub async fn every<F: Future<Output = Result<()>>>(pause: Duration, round: impl Fn() -> F) {
    loop {
        let _ = round().await;
        tokio::time::sleep(pause).await;
    }
}

async fn expire_conversations(app: &App) -> Result<()> {
    app.store.expire_chats(app.settings.retention()).await?;
    while app.store.expire_conversations(app.settings.retention()).await? > 0 {}
    Ok(())
}

async fn expire_the_rest(app: &App) -> Result<()> {
    app.store.expire_uploads(app.settings.retention(), CHAT_PREFIX, UNSENT_LIFE).await?;
    app.store.expire_triggered(app.settings.retention()).await?;
    uploads::sweep(app).await
}

/// Does at once what it can for a chat that has just been deleted. Deleting the jobs cancels their runs.
pub async fn purge_chat(app: &App, chat: &str) -> Result<()> {
    chat::delete_jobs(app, chat).await?;
    app.store.erase_deleted_chats(Some(chat)).await?;
    Ok(())
}

async fn finish_deleted_chats(app: &App) -> Result<()> {
    while app.store.erase_deleted_chats(None).await? > 0 {}
    let mut result = Ok(());
    for chat in app.store.settled_deleted_chats().await? {
        match chat::delete_jobs(app, &chat).await {
            Ok(()) => app.store.forget_chat(&chat).await?,
            failed => result = failed,
        }
    }
    result
}

/// `POST /deletions`. The chat has a route of its own, which also removes its jobs.
pub async fn delete(
    State(app): State<Arc<App>>,
    Caller(caller): Caller,
    Json(Deletion { namespace, target }): Json<Deletion>,
) -> Result<StatusCode> {
    if caller.name.starts_with(CHAT_PREFIX) {
        return Err(Problem::invalid("the chat's conversations are deleted under /conversations"));
    }
    let (conversations, what) = match &target {
        Target::Job(job) => (app.store.conversations_of_job(&namespace, &caller.name, job).await?, "job"),
        Target::Conversation(name) => {
            (Vec::from_iter(app.store.conversation_named(&namespace, &caller.name, name).await?), "conversation")
        }
    };
    if conversations.is_empty() {
        let message = format!("nothing is kept of such a {what} by {} in this namespace", caller.name);
        return Err(Problem::new(StatusCode::NOT_FOUND, "NotFound", message));
    }
    // An evaluation's conversation has a name that nobody can type, and goes with any of its jobs.
    let name = conversations.iter().find_map(|it| it.name.as_ref().filter(|name| !name.contains(char::is_control)));
    if let (Target::Job(_), Some(name)) = (&target, name) {
        let message = format!("the job is part of a conversation, which only goes whole: use --conversation {name}");
        return Err(Problem::new(StatusCode::CONFLICT, "InConversation", message));
    }
    if app.store.delete_conversations(&conversations, &caller.name).await? < conversations.len() {
        return Err(Problem::new(StatusCode::CONFLICT, "Busy", "a run is still going on; cancel it, or let it end"));
    }
    Ok(StatusCode::NO_CONTENT)
}

/// Refuses a run of which only the tombstone is left.
pub async fn check_kept(app: &App, run: &RunRow) -> Result<()> {
    if !run.finished || app.store.is_kept(run.id).await? {
        return Ok(());
    }
    let days = app.settings.retention_days;
    let message = format!(
        "this run's output and files are gone: they were deleted, or expired {days} days after their last use. \
         To run a manifest again, change its spec.runId"
    );
    Err(Problem::new(StatusCode::GONE, "Expired", message))
}

async fn collect_blobs(app: &App) -> Result<()> {
    let mut result = Ok(());
    for shelf in SHELVES {
        let unused = futures::stream::iter(app.store.unused_blobs(shelf.name()).await?);
        let mut deletions = unused.map(|sha256| collect(app, shelf, sha256)).buffer_unordered(DELETIONS_AT_ONCE);
        // One blob that cannot be deleted must not keep the others.
        while let Some(deleted) = deletions.next().await {
            result = result.and(deleted);
        }
    }
    result
}

async fn collect(app: &App, shelf: Shelf, sha256: String) -> Result<()> {
    match app.blobs.age(shelf, &sha256).await.map_err(Problem::of_storage)? {
        Some(age) if age < YOUNG => app.store.postpone_loose_blob(shelf.name(), &sha256, YOUNG - age).await?,
        _ => {
            app.blobs.delete(shelf, &sha256).await.map_err(Problem::of_storage)?;
            app.store.forget_loose_blob(shelf.name(), &sha256).await?;
        }
    }
    Ok(())
}

/// Finds what was stored and never named: a cancelled step's files, a refused job's inputs, or what is newer than a
/// restored dump.
async fn find_unnamed_blobs(app: &App) -> Result<()> {
    let expired_before = SystemTime::now() - app.settings.retention();
    for shelf in SHELVES {
        let mut pages = pin!(app.blobs.list(shelf).try_chunks(BLOBS_PER_QUERY));
        while let Some(page) = pages.try_next().await.map_err(|failed| Problem::of_storage(failed.1))? {
            let old = page.into_iter().filter(|(sha256, at)| *at < expired_before && blobs::is_sha256(sha256));
            let old = old.filter_map(|(sha256, at)| Some((sha256, Timestamp::try_from(at).ok()?)));
            app.store.loosen_unnamed(shelf.name(), old.collect()).await?;
        }
    }
    Ok(())
}
