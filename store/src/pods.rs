use std::collections::HashMap;

use crate::{Error, Result, RunRow, Store};

impl Store {
    /// False if another run has the pod.
    pub async fn claim_pod(&self, run: &RunRow, pod: &str) -> Result<bool> {
        let statement = "INSERT INTO pod_claims (pod, run_id) SELECT $3, id FROM runs WHERE id = $1 AND epoch = $2
                         ON CONFLICT (pod) DO UPDATE SET pod = excluded.pod RETURNING run_id";
        let query = sqlx::query_as(statement).bind(run.id).bind(run.epoch).bind(pod);
        let (holder,): (i64,) = self.fetch_hot(query).await?.pop().ok_or(Error::Fenced)?;
        Ok(holder == run.id)
    }

    /// Every claimed pod, with its run if that is unfinished.
    pub async fn claimed_pods(&self) -> Result<HashMap<String, Option<i64>>> {
        let query = "SELECT pod, id FROM pod_claims LEFT JOIN runs ON id = run_id AND verdict IS NULL";
        Ok(sqlx::query_as(query).fetch_all(&self.pool).await?.into_iter().collect())
    }

    /// Only for a pod that no longer exists.
    pub async fn forget_pod(&self, pod: &str) -> Result<()> {
        sqlx::query("DELETE FROM pod_claims WHERE pod = $1").bind(pod).execute(&self.pool).await?;
        Ok(())
    }
}
