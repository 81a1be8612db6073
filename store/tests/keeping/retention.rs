use std::time::Duration;

use bunseki_engine::{AuditEntry, Code, Event, Execution, File, Product, Request, Signal};
use bunseki_store::{Checkpoint, Firing, JobKey, Occasion, RunRow, Start};
use jiff::Timestamp;
use serde_json::json;

use crate::{
    database::Database,
    support::{Journal, plan},
};

const MONTH: Duration = Duration::from_hours(30 * 24);
const SECRET: &str = "secret figures";

fn file(sha256: &str) -> File {
    File { name: format!("{sha256}.csv"), sha256: sha256.into(), size: 1 }
}

fn key(job: &str) -> JobKey {
    JobKey { uid: job.into(), revision: 1, namespace: "team".into(), name: job.into() }
}

/// A run of one step, which reads the file `input` and makes one named after the job.
fn events(job: &str, conversation: Option<&str>) -> Vec<Event> {
    let work = json!({"steps": [{"name": "only", "code": "1", "continue_on_error": false}]});
    let plan = plan(&[("/work", work), ("/conversation", json!(conversation)), ("/inputs", json!([file("input")]))]);
    let execution = Execution { stdout: SECRET.into(), files: vec![file(job)], ..Execution::default() };
    Journal::new(plan).play([Product::Execution(execution).into()]).events.clone()
}

async fn start(database: &Database, job: &str, conversation: Option<&str>) -> Option<RunRow> {
    let Event::Requested(plan) = &events(job, conversation)[0] else { unreachable!() };
    match database.store.start_run(&key(job), plan).await.unwrap() {
        Start::Started(run) => Some(run),
        Start::Taken => None,
    }
}

async fn finish(database: &Database, run: &RunRow) {
    let mut folded = database.store.fold(run).await.unwrap().unwrap();
    for event in &events(&run.job.name, None)[1..] {
        let batch = folded.stage(event);
        database.store.commit(run, &mut folded, &batch).await.unwrap();
    }
}

async fn run(database: &Database, job: &str, conversation: Option<&str>) -> RunRow {
    let run = start(database, job, conversation).await.unwrap();
    finish(database, &run).await;
    run
}

async fn delete(database: &Database, job: &str) -> usize {
    let conversations = database.store.conversations_of_job("team", "ana", job).await.unwrap();
    database.store.delete_conversations(&conversations, "ana").await.unwrap()
}

async fn unused(database: &Database, shelf: &str) -> Vec<String> {
    database.as_owner("UPDATE loose_blobs SET due_at = now()").await;
    let mut hashes = database.store.unused_blobs(shelf).await.unwrap();
    hashes.sort();
    hashes
}

/// The tables in which some row holds `text`.
async fn holding(database: &Database, text: &str) -> Vec<String> {
    let query = format!(
        "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'
           AND strpos(query_to_xml(format('TABLE %I', tablename), false, false, '')::text, '{text}') > 0 ORDER BY 1"
    );
    database.texts(&query).await
}

#[tokio::test]
async fn deleting_leaves_only_a_tombstone_and_audit_rows() {
    let database = Database::new("deleted").await;
    let store = &database.store;
    let (occasion, entry) =
        (Occasion { namespace: "team", trigger: "desk", key: "1" }, AuditEntry::succeeded("ana", ""));
    let firing = Firing { id: "1".into(), job: "job".into(), manifest: None };
    let request = Request { text: SECRET.into(), files: vec![file("input"), file("input")] };
    store.record_firing(occasion, &firing, Some(&request), &entry).await.unwrap();
    store.bind_firing("1", "desk", &key("job")).await.unwrap();
    let run = start(&database, "job", None).await.unwrap();
    store.signal(run.id, &Signal::Cancel { code: Code::Cancelled, by: Some(SECRET.into()) }).await.unwrap();
    let checkpoint = Checkpoint { position: 1, image: SECRET.into(), sha256: "state".into() };
    store.save_checkpoint(run.conversation, &checkpoint).await.unwrap();
    assert_eq!(delete(&database, "job").await, 0);

    finish(&database, &run).await;
    database
        .as_owner(&format!(
            "INSERT INTO claims (run_id, step, attempt, seq, arguments_sha256, reservation, outcome) VALUES (1, 1, 1, 1, '', 0, '{SECRET}');
             INSERT INTO deltas (run_id, step, attempt, text) VALUES (1, 1, 1, '{SECRET}');
             INSERT INTO reviews VALUES (1, 1, 1, '{{}}', now(), '{SECRET}');
             INSERT INTO endings VALUES ('job', 1, 'team', 'job', NULL, '{{}}', '', '', '{SECRET}')"
        ))
        .await;
    let everywhere = ["checkpoints", "claims", "deltas", "endings", "firings", "inbox", "journal", "reviews"];
    assert_eq!(holding(&database, SECRET).await, everywhere);
    assert!(store.conversations_of_job("team", "bo", "job").await.unwrap().is_empty());

    assert_eq!(delete(&database, "job").await, 1);
    assert!(holding(&database, SECRET).await.is_empty());
    assert_eq!(unused(&database, "files").await, ["input", "job"]);
    assert_eq!(unused(&database, "checkpoints").await, ["state"]);
    let row = "SELECT concat_ws(' ', actor, job, jsonb_array_length(files)) FROM audit WHERE action = 'delete'";
    assert_eq!(database.texts(row).await, ["ana job 2"]);
    assert!(!store.is_kept(run.id).await.unwrap());
    assert_eq!(start(&database, "job", None).await, None);
}

#[tokio::test]
async fn a_file_stays_while_anything_needs_it_whatever_becomes_of_the_audit_trail() {
    let database = Database::new("shared").await;
    for job in ["first", "second", "third"] {
        database.store.record_upload("ana", &file("input")).await.unwrap();
        run(&database, job, None).await;
    }
    database.as_owner("TRUNCATE audit").await;
    delete(&database, "third").await;
    assert_eq!(unused(&database, "files").await, ["third"]);
    assert!(database.store.upload_size("ana", "input").await.unwrap().is_some());
    delete(&database, "second").await;

    // It has been uploaded again, for a job that is yet to start.
    database.store.record_upload("ana", &file("input")).await.unwrap();
    delete(&database, "first").await;
    assert_eq!(unused(&database, "files").await, ["first", "second", "third"]);
    run(&database, "fourth", None).await;
    delete(&database, "fourth").await;
    assert!(unused(&database, "files").await.contains(&"input".into()));
}

#[tokio::test]
async fn only_a_conversation_in_which_nothing_has_happened_expires() {
    let database = Database::new("expired").await;
    let idle = run(&database, "idle", Some("idle")).await;
    let continued = run(&database, "continued", Some("continued")).await;
    let waiting = start(&database, "waiting", None).await.unwrap();
    let reviewed_late = start(&database, "late", None).await.unwrap();
    let age = "UPDATE conversations SET last_used_at = now() - interval '31 days'; UPDATE journal SET at = at - interval '31 days'";
    database.as_owner(age).await;
    finish(&database, &reviewed_late).await;
    let seen = database.store.conversation_named("team", "ana", "continued").await.unwrap().unwrap();
    run(&database, "follow-up", Some("continued")).await;
    assert_eq!(database.store.delete_conversations(&[seen], "ana").await.unwrap(), 0);

    assert_eq!(database.store.expire_conversations(MONTH).await.unwrap(), 1);
    for (run, is_kept) in [(idle, false), (continued, true), (waiting, true), (reviewed_late, true)] {
        assert_eq!(database.store.is_kept(run.id).await.unwrap(), is_kept, "{}", run.job.name);
    }
    let row = "SELECT concat_ws(' ', actor, subject) FROM audit WHERE action = 'expire'";
    assert_eq!(database.texts(row).await, ["system:bunseki idle"]);
}

#[tokio::test]
async fn a_chat_goes_in_stages_that_wait_for_its_run() {
    let database = Database::new("chat").await;
    let store = &database.store;
    let chats = format!(
        "INSERT INTO chats VALUES ('old', 'ana', '{SECRET}', now() - interval '31 days'), ('new', 'ana', '{SECRET}', now())"
    );
    database.as_owner(&chats).await;
    run(&database, "old", Some("old")).await;
    let going_on = start(&database, "new", Some("new")).await.unwrap();
    store.expire_chats(MONTH).await.unwrap();
    assert!(!store.delete_chat("bo", "new").await.unwrap());
    assert!(store.delete_chat("ana", "new").await.unwrap());
    assert_eq!(store.settled_deleted_chats().await.unwrap(), ["old"]);

    assert_eq!(store.erase_deleted_chats(None).await.unwrap(), 1);
    for chat in ["old", "new"] {
        store.forget_chat(chat).await.unwrap();
    }
    assert_eq!(database.texts("SELECT id FROM chats").await, ["new"]);
    finish(&database, &going_on).await;
    assert_eq!(store.erase_deleted_chats(None).await.unwrap(), 1);
    assert!(holding(&database, SECRET).await.is_empty());
    let rows =
        "SELECT concat_ws(' ', actor, action, subject) FROM audit WHERE action IN ('expire', 'delete') ORDER BY id";
    assert_eq!(database.texts(rows).await, ["system:bunseki expire old", "ana delete new"]);
}

#[tokio::test]
async fn what_nothing_names_is_found_unless_it_is_older_than_the_database() {
    let database = Database::new("unnamed").await;
    run(&database, "result", None).await;
    for (owner, sha256) in [("ana", "kept"), ("chat:bo", "unsent")] {
        database.store.record_upload(owner, &file(sha256)).await.unwrap();
    }
    database.as_owner("UPDATE uploads SET uploaded_at = now() - interval '2 days'").await;
    database.store.expire_uploads(MONTH, "chat:", Duration::from_hours(24)).await.unwrap();

    let now = Timestamp::now();
    let found = [("result", now), ("kept", now), ("stray", now), ("inherited", now - MONTH)];
    database.store.loosen_unnamed("files", found.map(|(sha256, at)| (sha256.into(), at)).into()).await.unwrap();
    assert_eq!(unused(&database, "files").await, ["stray", "unsent"]);
}

#[tokio::test]
async fn a_job_without_a_run_has_one_row() {
    let database = Database::new("unstarted").await;
    run(&database, "ran", None).await;
    for job in ["ran", "refused", "refused"] {
        database.store.audit_unstarted(&key(job), "ana", "ProfileForbidden").await.unwrap();
    }
    let rows = database.texts("SELECT job || ' ' || outcome FROM audit WHERE action = 'request' ORDER BY id").await;
    assert_eq!(rows, ["ran Succeeded", "refused ProfileForbidden"]);
}
