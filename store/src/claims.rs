//! Claims on outside calls, and the installation's daily count of searches.

use bunseki_engine::Outcome;
use jiff::civil::Date;
use jiff_sqlx::ToSqlx;
use rust_decimal::Decimal;

use crate::{Error, Result, Store, journal::encode};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ClaimKey {
    pub run: i64,
    pub step: u32,
    pub attempt: u32,
}

#[derive(Debug, Clone)]
pub struct Claim {
    pub key: ClaimKey,
    pub epoch: i64,
    /// The journal entry as of which the call was read.
    pub seq: i32,
    pub arguments_sha256: String,
    pub reservation: Decimal,
    /// Set if the call is a search, which is then counted.
    pub quota: Option<SearchQuota>,
}

#[derive(Debug, Clone, Copy)]
pub struct SearchQuota {
    pub day: Date,
    pub searches: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Claimed {
    Won,
    /// Won, but the day's searches are used up. Nothing was counted.
    OverQuota,
    /// Somebody has claimed the attempt before.
    Taken,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Progress {
    Held { heartbeats: i32 },
    Settled(Box<Outcome>),
}

impl Store {
    /// Fails with [`Error::Fenced`] unless the run is unfinished and at the claim's epoch.
    pub async fn claim(&self, claim: &Claim) -> Result<Claimed> {
        let statement = "WITH run AS (
                 SELECT id FROM runs WHERE id = $1 AND epoch = $4 AND verdict IS NULL FOR SHARE
             ), claim AS (
                 INSERT INTO claims (run_id, step, attempt, seq, arguments_sha256, reservation)
                 SELECT id, $2, $3, $5, $6, $7 FROM run ON CONFLICT DO NOTHING RETURNING 1
             ), counted AS (
                 INSERT INTO search_counts AS counts SELECT $8, 1 FROM claim WHERE $9 > 0
                 ON CONFLICT (day) DO UPDATE SET searches = counts.searches + 1 WHERE counts.searches < $9 RETURNING 1
             )
             SELECT EXISTS (SELECT FROM claim), EXISTS (SELECT FROM counted) FROM run";
        let query = for_claim(statement, claim.key)
            .bind(claim.epoch)
            .bind(claim.seq)
            .bind(&claim.arguments_sha256)
            .bind(claim.reservation)
            .bind(claim.quota.map(|quota| quota.day.to_sqlx()))
            .bind(claim.quota.map(|quota| i64::from(quota.searches)));
        Ok(match self.fetch_hot(query).await?.pop().ok_or(Error::Fenced)? {
            (false, _) => Claimed::Taken,
            (true, false) if claim.quota.is_some() => Claimed::OverQuota,
            (true, _) => Claimed::Won,
        })
    }

    /// Returns false if somebody has given the holder up and settled the claim.
    pub async fn heartbeat(&self, key: ClaimKey) -> Result<bool> {
        let statement = "UPDATE claims SET heartbeats = heartbeats + 1
                         WHERE (run_id, step, attempt) = ($1, $2, $3) AND outcome IS NULL RETURNING 1";
        let row: Option<(i32,)> = for_claim(statement, key).fetch_optional(&self.pool).await?;
        Ok(row.is_some())
    }

    /// Stores the outcome and takes a search off the count of `refund`, unless the claim is settled already.
    pub async fn settle_claim(&self, key: ClaimKey, outcome: &Outcome, refund: Option<Date>) -> Result<()> {
        let statement = "WITH settled AS (
                 UPDATE claims SET outcome = $4 WHERE (run_id, step, attempt) = ($1, $2, $3) AND outcome IS NULL RETURNING 1
             )
             UPDATE search_counts SET searches = searches - 1 FROM settled WHERE day = $5";
        let query = for_claim::<()>(statement, key).bind(encode(outcome)).bind(refund.map(Date::to_sqlx));
        self.fetch_hot(query).await.map(drop)
    }

    pub async fn claim_progress(&self, key: ClaimKey) -> Result<Progress> {
        let query = "SELECT seq, heartbeats, outcome FROM claims WHERE (run_id, step, attempt) = ($1, $2, $3)";
        let (seq, heartbeats, outcome): (_, _, Option<String>) = for_claim(query, key).fetch_one(&self.pool).await?;
        let Some(outcome) = outcome else { return Ok(Progress::Held { heartbeats }) };
        serde_json::from_str(&outcome).map(Progress::Settled).map_err(|_| Error::Unreadable { run: key.run, seq })
    }
}

fn for_claim<Row: for<'row> sqlx::FromRow<'row, sqlx::postgres::PgRow>>(
    sql: &'static str,
    key: ClaimKey,
) -> sqlx::query::QueryAs<'static, sqlx::Postgres, Row, sqlx::postgres::PgArguments> {
    sqlx::query_as(sql).bind(key.run).bind(key.step as i32).bind(key.attempt as i32)
}
