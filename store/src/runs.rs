use bunseki_engine::{AuditEntry, Event, Plan};
use sqlx::{FromRow, Row, postgres::PgRow, types::Json};

use crate::{
    Result, Store,
    audit::{self, insert_audit},
    files::{self, insert_files},
    journal::encode,
};

/// Which run of which job.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JobKey {
    pub uid: String,
    pub revision: i64,
    pub namespace: String,
    pub name: String,
}

impl FromRow<'_, PgRow> for JobKey {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            uid: row.try_get("job_uid")?,
            revision: row.try_get("revision")?,
            namespace: row.try_get("namespace")?,
            name: row.try_get("job")?,
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RunRow {
    pub id: i64,
    pub job: JobKey,
    pub requester: String,
    pub conversation: i64,
    /// Only a write that carries the run's current epoch is accepted.
    pub epoch: i64,
    pub finished: bool,
}

impl FromRow<'_, PgRow> for RunRow {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            job: JobKey::from_row(row)?,
            requester: row.try_get("requester")?,
            conversation: row.try_get("conversation_id")?,
            epoch: row.try_get("epoch")?,
            finished: row.try_get::<Option<&str>, _>("verdict")?.is_some(),
        })
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Start {
    Started(RunRow),
    /// The run exists already, or its conversation has an unfinished one.
    Taken,
}

impl Store {
    /// Creates the run with its first event and its audit row.
    pub async fn start_run(&self, job: &JobKey, plan: &Plan) -> Result<Start> {
        let statement = concat!(
            "WITH conversation AS (
                 INSERT INTO conversations (namespace, owner, name) VALUES ($3, $5, $6)
                 ON CONFLICT (namespace, owner, name) DO UPDATE SET last_used_at = now() RETURNING id
             ), run AS (
                 INSERT INTO runs (job_uid, revision, namespace, job, requester, conversation_id)
                 SELECT $1, $2, $3, $4, $5, id FROM conversation ON CONFLICT DO NOTHING RETURNING *
             ), entry AS (
                 INSERT INTO journal (run_id, seq, epoch, version, event) SELECT id, 1, epoch, $7, $8 FROM run
             ), audited AS (",
            insert_audit!("$9"),
            "run), named AS (",
            insert_files!("$10"),
            "), used AS (
                 UPDATE uploads SET used = true FROM run WHERE owner IN ($5, '') AND NOT used
                   AND sha256 = ANY(ARRAY(SELECT sha256 FROM jsonb_to_recordset($10) file (sha256 text)))
             )
             SELECT *, pg_notify('journal', job_uid) FROM run"
        );
        let event = Event::Requested(Box::new(plan.clone()));
        let query = sqlx::query_as(statement)
            .bind(&job.uid)
            .bind(job.revision)
            .bind(&job.namespace)
            .bind(&job.name)
            .bind(&plan.requester)
            .bind(&plan.conversation)
            .bind(Event::VERSION)
            .bind(encode(&event))
            .bind(audit::rows(Some(&AuditEntry::of_request(plan))))
            .bind(Json(files::named_by(&event)));
        Ok(self.fetch_hot(query).await?.pop().map_or(Start::Taken, Start::Started))
    }

    pub async fn run(&self, id: i64) -> Result<Option<RunRow>> {
        Ok(sqlx::query_as("SELECT * FROM runs WHERE id = $1").bind(id).fetch_optional(&self.pool).await?)
    }

    pub async fn run_of_job(&self, uid: &str, revision: i64) -> Result<Option<RunRow>> {
        let query = sqlx::query_as("SELECT * FROM runs WHERE job_uid = $1 AND revision = $2");
        Ok(self.fetch_hot(query.bind(uid).bind(revision)).await?.pop())
    }

    pub async fn unfinished_runs(&self) -> Result<Vec<RunRow>> {
        Ok(sqlx::query_as("SELECT * FROM runs WHERE verdict IS NULL ORDER BY id").fetch_all(&self.pool).await?)
    }

    /// Raises the run's epoch, which fences off whoever drove it before. `None` if that has happened since `run` was read.
    pub async fn take_over(&self, run: &RunRow) -> Result<Option<RunRow>> {
        let query = sqlx::query_as("UPDATE runs SET epoch = epoch + 1 WHERE id = $1 AND epoch = $2 RETURNING *");
        Ok(query.bind(run.id).bind(run.epoch).fetch_optional(&self.pool).await?)
    }
}
