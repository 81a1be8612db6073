//! Reading the audit trail, a page at a time.

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use serde::de::DeserializeOwned;
use serde_json::json;
use sqlx::{QueryBuilder, types::Json};

use crate::{Result, Store, without_nul};

const PAGE_ROWS: i64 = 2000;
/// A page ends with the row that takes its code and files past this.
const PAGE_BYTES: i64 = 4 << 20;

/// Every condition that is given must hold.
#[derive(Debug, Clone, Default)]
pub struct AuditFilter {
    pub namespace: Option<String>,
    pub actor: Option<String>,
    pub job: Option<String>,
    /// A name or a SHA-256.
    pub file: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// The time and id of the last row of the page before.
    pub after: Option<(Timestamp, i64)>,
}

impl Store {
    /// Oldest first, each row as a JSON object. Only an empty page is the last.
    pub async fn audit_page<T: DeserializeOwned + Send + Unpin + 'static>(
        &self,
        filter: &AuditFilter,
    ) -> Result<Vec<T>> {
        let mut query = QueryBuilder::new(
            r#"SELECT to_json(page) FROM (
                   SELECT id, at, namespace, job, run_id AS run, actor, action, step, attempt, subject, rule, reviewer,
                          files, pod, image, isolation, network_attempts AS "networkAttempts", cost::text, outcome,
                          sum(coalesce(octet_length(subject), 0) + pg_column_size(files))
                              OVER (ORDER BY at, id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
                   FROM (SELECT * FROM audit WHERE true"#,
        );
        for (column, value) in [("namespace", &filter.namespace), ("actor", &filter.actor), ("job", &filter.job)] {
            if let Some(value) = value {
                query.push(format_args!(" AND {column} = ")).push_bind(without_nul(value));
            }
        }
        if let Some(file) = filter.file.as_deref().map(without_nul) {
            query.push(" AND (files @> ").push_bind(json!([{"name": file}]));
            query.push(" OR files @> ").push_bind(json!([{"sha256": file.to_ascii_lowercase()}])).push(")");
        }
        for (comparison, time) in [(">=", filter.since), ("<", filter.until)] {
            if let Some(time) = time {
                query.push(format_args!(" AND at {comparison} ")).push_bind(time.to_sqlx());
            }
        }
        if let Some((at, id)) = filter.after {
            query.push(" AND (at, id) > (").push_bind(at.to_sqlx()).push(", ").push_bind(id).push(")");
        }
        query.push(format_args!(" ORDER BY at, id LIMIT {PAGE_ROWS}) found) page"));
        query.push(format_args!(" WHERE coalesce(bytes_before, 0) < {PAGE_BYTES} ORDER BY at, id"));
        // Not kept as a prepared statement, since the best index depends on the values.
        let rows: Vec<Json<T>> = query.build_query_scalar().persistent(false).fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|Json(row)| row).collect())
    }
}
