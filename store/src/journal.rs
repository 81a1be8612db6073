use bunseki_engine::{AuditEntry, Event, File, State};
use futures::TryStreamExt;
use jiff::Timestamp;
use sqlx::types::Json;

use crate::{
    Error, Result, RunRow, Store,
    audit::{self, insert_audit},
    files::{self, insert_files},
};

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    /// From 1 in each run.
    pub seq: i32,
    pub at: Timestamp,
    pub event: Event,
}

/// A run's state as of one entry of its journal.
#[derive(Debug, Clone)]
pub struct Folded {
    pub state: State,
    pub seq: i32,
    pub started_at: Timestamp,
    pub changed_at: Timestamp,
}

impl Folded {
    pub fn apply(&mut self, entry: &Entry) {
        self.state.apply(&entry.event);
        (self.seq, self.changed_at) = (entry.seq, entry.at);
        if entry.seq == 1 {
            self.started_at = entry.at;
        }
    }

    /// Applies `event` ahead of its commit. Nothing may be done on the strength of it until the batch is committed.
    pub fn stage(&mut self, event: &Event) -> Batch {
        let mut batch = Batch::default();
        self.stage_next(event, &mut batch);
        batch
    }

    /// The same, for an event that is to share the commit of those before it.
    pub fn stage_next(&mut self, event: &Event, batch: &mut Batch) {
        batch.events.push(encode(event));
        batch.audit.extend(self.state.audit(event));
        batch.files.extend(files::named_by(event).into_iter().cloned());
        batch.reviewers = self.state.reviewers_for(event);
        match event {
            Event::Finished(end) => batch.verdict = Some(format!("{:?}", end.verdict)),
            Event::ReviewAsked(review) => batch.reviewed_step = Some(review.step.cast_signed()),
            _ => {}
        }
        self.seq += 1;
        self.state.apply(event);
    }
}

/// Events that share a commit. Only the last may end the run or ask for a review.
#[derive(Debug, Default)]
pub struct Batch {
    events: Vec<String>,
    audit: Vec<AuditEntry>,
    files: Vec<File>,
    verdict: Option<String>,
    reviewed_step: Option<i32>,
    reviewers: Option<Vec<String>>,
}

type EntryRow = (i64, i32, i16, jiff_sqlx::Timestamp, String);

pub(crate) fn encode(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("journal types have only string keys")
}

fn decode((run, seq, version, at, event): EntryRow) -> Result<Entry> {
    // Serde's own error could quote the event.
    let event = serde_json::from_str(&event).ok().filter(|_| version == Event::VERSION);
    Ok(Entry { seq, at: at.to_jiff(), event: event.ok_or(Error::Unreadable { run, seq })? })
}

/// Inserts the events in `$5` after entry `$3`, with the audit rows in `$6`. `$closing` adds to it, and can use `entry`.
macro_rules! commit_statement {
    ($($closing:expr),*) => {
        concat!(
            "WITH run AS (
                 SELECT * FROM runs WHERE id = $1 AND epoch = $2 FOR SHARE
             ), entries AS (
                 INSERT INTO journal (run_id, seq, epoch, version, event)
                 SELECT id, $3 + number, epoch, $4, event FROM run, unnest($5::text[]) WITH ORDINALITY e (event, number)
                 ON CONFLICT DO NOTHING RETURNING seq, at
             ), entry AS (
                 SELECT * FROM entries WHERE seq = $3 + cardinality($5)
             ), audited AS (",
            insert_audit!("$6"),
            "run, entry)",
            $($closing,)*
            "SELECT coalesce(
                 (SELECT at FROM entry),
                 (SELECT at FROM journal WHERE (run_id, seq, event) = ($1, $3 + cardinality($5), $5[cardinality($5)]))
             ), pg_notify('journal', job_uid)::text FROM run"
        )
    };
}

impl Store {
    /// Commits the events with their audit rows, all or none. After a database error, call it again with the same
    /// batch: it is written once, even if the first commit did go through.
    pub async fn commit(&self, run: &RunRow, folded: &mut Folded, batch: &Batch) -> Result<()> {
        let is_plain = batch.verdict.is_none() && batch.reviewers.is_none() && batch.files.is_empty();
        let statement = if is_plain {
            commit_statement!()
        } else {
            commit_statement!(
                ", finished AS (
                     UPDATE runs SET verdict = $7 FROM entry WHERE id = $1 AND $7 IS NOT NULL
                 ), reviewed AS (
                     INSERT INTO reviews SELECT $1, seq, $8, $9, at FROM entry WHERE $9::text[] IS NOT NULL
                 ), forgotten AS (
                     DELETE FROM deltas USING entry WHERE $7 IS NOT NULL AND run_id = $1
                 ), named AS (",
                insert_files!("$10"),
                ")"
            )
        };
        let mut query = sqlx::query_as(statement)
            .bind(run.id)
            .bind(run.epoch)
            .bind(folded.seq - batch.events.len() as i32)
            .bind(Event::VERSION)
            .bind(&batch.events)
            .bind(audit::rows(&batch.audit));
        if !is_plain {
            query =
                query.bind(&batch.verdict).bind(batch.reviewed_step).bind(&batch.reviewers).bind(Json(&batch.files));
        }
        let row: Option<(Option<jiff_sqlx::Timestamp>,)> = self.fetch_hot(query).await?.pop();
        folded.changed_at = row.and_then(|(at,)| at).ok_or(Error::Fenced)?.to_jiff();
        Ok(())
    }

    pub async fn entries_after(&self, run: i64, seq: i32) -> Result<Vec<Entry>> {
        let query = "SELECT run_id, seq, version, at, event FROM journal WHERE run_id = $1 AND seq > $2 ORDER BY seq";
        let rows = sqlx::query_as(query).bind(run).bind(seq).fetch_all(&self.pool).await?;
        rows.into_iter().map(decode).collect()
    }

    /// The entries after `seq`, provided that `run` still describes its row: the same job, at the same epoch.
    pub async fn news_of(&self, run: &RunRow, seq: i32) -> Result<Vec<Entry>> {
        let query = "SELECT run_id, seq, version, at, event FROM journal WHERE run_id = $1 AND seq > $2
                       AND EXISTS (SELECT FROM runs WHERE (id, job_uid, epoch) = ($1, $3, $4)) ORDER BY seq";
        let query = sqlx::query_as(query).bind(run.id).bind(seq).bind(&run.job.uid).bind(run.epoch);
        self.fetch_hot(query).await?.into_iter().map(decode).collect()
    }

    /// Folds the conversation's earlier runs, then this one up to entry `seq`. `None` if the run has no journal.
    pub async fn fold_until(&self, run: &RunRow, seq: i32) -> Result<Option<Folded>> {
        let query = "SELECT run_id, seq, version, at, event FROM journal JOIN runs ON id = run_id
                     WHERE conversation_id = $1 AND (id, seq) <= ($2, $3) ORDER BY id, seq";
        let mut rows = sqlx::query_as(query).bind(run.conversation).bind(run.id).bind(seq).fetch(&self.pool);
        let (mut folded, mut last_run) = (None::<Folded>, None);
        while let Some::<EntryRow>(row) = rows.try_next().await? {
            last_run = Some(row.0);
            let entry = decode(row)?;
            if let Some(folded) = &mut folded {
                folded.apply(&entry);
            } else {
                let state = State::fold([&entry.event]).ok_or(Error::Unreadable { run: run.id, seq: entry.seq })?;
                folded = Some(Folded { state, seq: entry.seq, started_at: entry.at, changed_at: entry.at });
            }
        }
        Ok(folded.filter(|_| last_run == Some(run.id)))
    }

    pub async fn fold(&self, run: &RunRow) -> Result<Option<Folded>> {
        self.fold_until(run, i32::MAX).await
    }
}
