//! Leader election on a Lease. A standby polls it, so that it takes over within a second of a resignation; the
//! ready-made electors sleep until the Lease would have expired.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use jiff::Timestamp;
use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{
    Api, Client,
    api::{ObjectMeta, PostParams},
};
use tokio::time::{Instant, sleep, sleep_until, timeout};

const NAME: &str = "bunseki-operator";
/// A standby takes a Lease that has not changed for this long, by its own clock.
const DURATION: Duration = Duration::from_secs(15);
/// The leader gives up this long after it last set out to renew, well before that.
const TENURE: Duration = Duration::from_secs(12);
/// From the start of one renewal to that of the next, so that a slow one uses up no more of the tenure than it must.
const RENEW_EVERY: Duration = Duration::from_secs(2);
/// Long enough for a busy API server, and short enough for a second try within the tenure.
const WRITE_TIMEOUT: Duration = Duration::from_secs(6);
const POLL_EVERY: Duration = Duration::from_millis(500);

/// The time for which this process is certainly the only leader.
#[derive(Clone)]
pub struct Term {
    began: Instant,
    renewed_after_ms: Arc<AtomicU64>,
}

impl Term {
    /// Ends the process if the term is over, as when it wakes from being frozen. Call it before anything that the
    /// epoch does not fence.
    pub fn check(&self) {
        if self.began.elapsed() > Duration::from_millis(self.renewed_after_ms.load(Ordering::Relaxed)) + TENURE {
            depose();
        }
    }
}

fn depose() -> ! {
    tracing::error!("the Lease is lost");
    std::process::exit(1)
}

pub struct Election {
    leases: Api<Lease>,
    identity: String,
}

fn holder(lease: &Lease) -> Option<&str> {
    lease.spec.as_ref()?.holder_identity.as_deref()
}

impl Election {
    pub fn new(client: Client, namespace: &str, identity: &str) -> Self {
        Self { leases: Api::namespaced(client, namespace), identity: identity.into() }
    }

    pub async fn win(&self) -> Term {
        let mut seen = (None, Instant::now());
        loop {
            let began = Instant::now();
            let vacant = |lease: &Lease| {
                if seen.0 != lease.metadata.resource_version {
                    seen = (lease.metadata.resource_version.clone(), Instant::now());
                }
                holder(lease).is_none() || seen.1.elapsed() > DURATION
            };
            if self.hold(vacant).await == Some(true) {
                return Term { began, renewed_after_ms: Arc::default() };
            }
            sleep(POLL_EVERY).await;
        }
    }

    /// Never returns.
    pub async fn keep(&self, term: &Term) -> anyhow::Result<()> {
        loop {
            term.check();
            let renewed_after = term.began.elapsed();
            match self.hold(|_| false).await {
                Some(true) => {
                    term.check();
                    term.renewed_after_ms.store(renewed_after.as_millis() as u64, Ordering::Relaxed);
                    sleep_until(term.began + renewed_after + RENEW_EVERY).await;
                }
                Some(false) => depose(),
                None => sleep(POLL_EVERY).await,
            }
        }
    }

    pub async fn resign(&self) -> kube::Result<()> {
        let lease = self.leases.get(NAME).await?;
        if holder(&lease) == Some(&self.identity) {
            self.leases.replace(NAME, &PostParams::default(), &Lease { spec: None, ..lease }).await?;
        }
        Ok(())
    }

    /// Writes our name if the Lease is ours, missing or `vacant`. `None` if that could not be found out.
    async fn hold(&self, vacant: impl FnOnce(&Lease) -> bool) -> Option<bool> {
        let spec = Some(LeaseSpec {
            holder_identity: Some(self.identity.clone()),
            lease_duration_seconds: Some(DURATION.as_secs() as i32),
            renew_time: Some(MicroTime(Timestamp::now())),
            ..LeaseSpec::default()
        });
        let write = async {
            match self.leases.get_opt(NAME).await? {
                Some(lease) if holder(&lease) != Some(&self.identity) && !vacant(&lease) => return Ok(false),
                // The resource version makes this fail if another replica wrote first.
                Some(lease) => self.leases.replace(NAME, &PostParams::default(), &Lease { spec, ..lease }).await?,
                None => {
                    let metadata = ObjectMeta { name: Some(NAME.into()), ..ObjectMeta::default() };
                    self.leases.create(&PostParams::default(), &Lease { metadata, spec }).await?
                }
            };
            Ok::<_, kube::Error>(true)
        };
        timeout(WRITE_TIMEOUT, write).await.ok()?.inspect_err(|error| tracing::warn!(%error, "Lease")).ok()
    }
}
