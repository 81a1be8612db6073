//! Reconciles Bunseki's resources, keeps the sandbox pool, and carries out the engine's actions.

mod canary;
mod conditions;
mod driver;
mod gateway;
mod governance;
mod job;
mod leader;
mod lease;
mod persist;
mod pool;
mod profile;
mod session;
mod setup;
mod telemetry;
mod trigger;
mod watched;

use std::path::PathBuf;

use bunseki_service::CommonArgs;
use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(version, about, subcommand_negates_reqs = true, args_conflicts_with_subcommands = true)]
struct Command {
    #[command(subcommand)]
    role: Option<Role>,
    #[command(flatten)]
    common: Option<CommonArgs>,
    #[command(flatten)]
    args: Option<Args>,
}

#[derive(Subcommand)]
enum Role {
    /// Be the pod that sandboxes must fail to reach.
    Canary,
    /// Do a part of an install or upgrade.
    #[command(subcommand)]
    Setup(Box<setup::Part>),
}

#[derive(clap::Args)]
struct Args {
    /// The namespace of the sandbox pods.
    #[arg(long, env = "BUNSEKI_SANDBOX_NAMESPACE")]
    sandbox_namespace: String,
    /// The gateway's internal listener.
    #[arg(long, env = "BUNSEKI_GATEWAY_URL")]
    gateway_url: String,
    /// The certificate that signed the gateway's.
    #[arg(long, env = "BUNSEKI_GATEWAY_CA")]
    gateway_ca: PathBuf,
    /// A service-account token whose audience is the gateway.
    #[arg(long, env = "BUNSEKI_GATEWAY_TOKEN")]
    gateway_token: PathBuf,
    /// The canary's headless Service, as host:port.
    #[arg(long, env = "BUNSEKI_CANARY")]
    canary: String,
    /// This replica's name in the Lease.
    #[arg(long, env = "BUNSEKI_POD_NAME")]
    pod_name: String,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let command = Command::parse();
    bunseki_service::init_logging();
    bunseki_service::keep_returning_free_memory();
    match (command.role, command.common, command.args) {
        (Some(Role::Canary), ..) => canary::serve().await,
        (Some(Role::Setup(part)), ..) => setup::run(*part).await,
        (None, Some(common), Some(args)) => leader::run(common, args).await,
        _ => anyhow::bail!("settings are missing: see --help"),
    }
}
