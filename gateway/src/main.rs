//! The gateway: the chat and its API, the admission webhook, and the operator's only way out.

mod admission;
mod audit;
mod blobs;
mod body;
mod chat;
mod doctor;
mod internal;
mod listeners;
mod pass;
mod perform;
mod problem;
mod public;
mod replay;
mod retention;
mod settings;
mod trigger;
mod vitals;

use std::sync::Arc;

use anyhow::Context;
use axum_server::tls_rustls::RustlsConfig;
use bunseki_service::{
    init_logging, keep_returning_free_memory, kube_client, monitoring, open_store, shutdown_signal, trace,
};
use bunseki_store::{Store, Topic};
use clap::Parser;

use crate::{
    admission::Admission,
    blobs::{Blobs, Bucket},
    listeners::serve,
    perform::Performer,
    public::App,
    settings::Settings,
    vitals::Vitals,
};

const PUBLIC_PORT: u16 = 8080;
const INTERNAL_PORT: u16 = 8081;
const ADMISSION_PORT: u16 = 8443;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let settings = Settings::parse();
    init_logging();
    keep_returning_free_memory();
    let (common, shutdown) = (&settings.common, shutdown_signal()?);
    let cluster = kube_client(|| ()).await.context("connecting to Kubernetes")?;
    let tls = RustlsConfig::from_pem_file(settings.tls_dir.join("tls.crt"), settings.tls_dir.join("tls.key"));
    let tls = tls.await.with_context(|| format!("reading the certificate in {}", settings.tls_dir.display()))?;
    let bucket = Bucket::open(&settings.storage_url, settings.storage_public_endpoint.as_deref())?;
    let blobs = bucket.as_ref().map_or_else(|| Blobs::open(&settings.storage_url), |it| Ok(Blobs::in_bucket(it)))?;
    let store = Store::new(&common.database_url)?;
    let wakeups = store.wakeups(Topic::Journal);

    let performer =
        Performer::new(store.clone(), wakeups.clone(), cluster.clone(), common.namespace.clone(), blobs.clone())?;
    let admission = Admission::new(common.signing_key.clone(), &common.namespace, &settings.service).router();
    let app = Arc::new(App {
        settings,
        store,
        wakeups,
        blobs,
        bucket,
        cluster,
        standings: Default::default(),
        shutdown: shutdown.clone(),
    });

    let vitals = Arc::new(Vitals::new(app.clone(), performer.clone()));
    monitoring::start(vitals.clone()).await?;
    trace::start("bunseki-gateway")?;

    let upkeep = async {
        open_store(&app.settings.common.database_url).await?;
        vitals.has_opened_store();
        tokio::join!(
            chat::keep_up(&app),
            retention::keep_up(&app),
            audit::keep_up(&app),
            performer.deliver_notices(&app.settings.public_url)
        );
        anyhow::Ok(())
    };
    let drained = async {
        shutdown.cancelled().await;
        let _ = tokio::time::timeout(listeners::GRACE, performer.drain()).await;
        Ok(())
    };
    tokio::try_join!(
        serve(PUBLIC_PORT, None, public::router(app.clone()).merge(trigger::hooks(app.clone())), &shutdown),
        serve(INTERNAL_PORT, Some(tls.clone()), internal::router(performer.clone(), app.clone()), &shutdown),
        serve(ADMISSION_PORT, Some(tls), admission, &shutdown),
        async { shutdown.run_until_cancelled(upkeep).await.unwrap_or(Ok(())) },
        drained,
    )?;
    trace::flush().await;
    Ok(())
}
