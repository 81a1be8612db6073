//! Postgres: the journal, the audit trail and conversations. This crate stores what it is given and decides nothing.
//!
//! Every write is one statement, so a frozen process can hold no lock.

mod anchor;
mod audit;
mod audit_search;
mod chat_requests;
mod chat_sessions;
mod chats;
mod checkpoints;
mod claims;
mod conversations;
mod deltas;
mod endings;
mod false_starts;
mod files;
mod firings;
mod hot;
mod inbox;
mod journal;
mod loose_blobs;
mod measures;
mod migrations;
mod notices;
mod partial_uploads;
mod pods;
mod recipes;
pub mod replay;
mod results;
mod retention;
mod reviews;
mod runs;
mod seals;
mod set_up;
mod uploads;
mod verify;
mod wakeups;

use std::time::Duration;

use sqlx::{Connection, Executor, PgPool, postgres::PgPoolOptions};

pub use anchor::{Anchor, Break};
pub use audit_search::AuditFilter;
pub use chat_requests::{ChatLoad, ChatRequest, NewChatRequest, Sending};
pub use chats::Chat;
pub use checkpoints::Checkpoint;
pub use claims::{Claim, ClaimKey, Claimed, Progress, SearchQuota};
pub use conversations::Conversation;
pub use deltas::{Delta, DeltaWriter};
pub use endings::Ending;
pub use false_starts::FalseStart;
pub use firings::{Fired, Firing, Occasion};
pub use journal::{Batch, Entry, Folded};
pub use measures::Backlog;
pub use notices::Notice;
pub use partial_uploads::PartialUpload;
pub use recipes::SavedRecipe;
pub use reviews::ReviewRow;
pub use runs::{JobKey, RunRow, Start};
pub use seals::Head;
pub use set_up::SetUp;
pub use verify::{Finding, Verified};
pub use wakeups::{Topic, Wakeup, Wakeups};

const MAX_CONNECTIONS: u32 = 16;
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection that answered this recently is used without a ping, which saves each step a round trip.
const TRUSTED_IDLE: Duration = Duration::from_millis(250);
/// A prepared statement keeps its plan until the next ANALYZE. One planned for a nearly empty table would go on scanning
/// the table as it fills. Ruling scans out inflates the cost of those that remain, which must not start the compiler.
const PLANNER_SETTINGS: &str = "SET enable_seqscan = off; SET jit = off";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Worth trying again.
    #[error("Postgres: {0}")]
    Database(#[from] sqlx::Error),
    #[error("migrating Postgres: {0}")]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error("setting up the services' role in Postgres: {0}")]
    Role(String),
    #[error("the run has been taken over")]
    Fenced,
    #[error("entry {seq} of run {run} cannot be read by this version")]
    Unreadable { run: i64, seq: i32 },
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone)]
pub struct Store {
    pool: PgPool,
    hot: hot::Hot,
}

impl Store {
    /// Connects on first use, so that a service can start before Postgres does.
    pub fn new(url: &str) -> Result<Self> {
        let options = PgPoolOptions::new().max_connections(MAX_CONNECTIONS).acquire_timeout(ACQUIRE_TIMEOUT);
        let options = options.test_before_acquire(false).before_acquire(|connection, about| {
            Box::pin(async move { Ok(about.idle_for < TRUSTED_IDLE || connection.ping().await.is_ok()) })
        });
        let options = options.after_connect(|connection, _| {
            Box::pin(async move { connection.execute(PLANNER_SETTINGS).await.map(drop) })
        });
        Ok(Self { pool: options.connect_lazy(url)?, hot: Default::default() })
    }

    pub async fn ping(&self) -> Result<()> {
        sqlx::query("SELECT").execute(&self.pool).await?;
        Ok(())
    }
}

/// Postgres cannot hold NUL in text.
fn without_nul(text: &str) -> String {
    text.replace('\0', "\u{2400}")
}
