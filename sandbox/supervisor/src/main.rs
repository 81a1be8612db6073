//! The main process of a sandbox pod. It keeps one Python, holds it to its limits, and outlives the operator's streams.

mod attempts;
mod confine;
mod door;
mod files;
mod inspect;
mod monitor;
mod output;
mod processes;
mod python;
mod sandbox;
mod seccomp;
mod session;
mod upload;

use std::{path::PathBuf, process};

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use rustix::process::{DumpableBehavior, getpid, set_child_subreaper, set_dumpable_behavior};
use tokio::signal::unix::{SignalKind, signal};

use crate::{door::Door, files::Folders, sandbox::Sandbox};

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    /// The abstract Unix socket on which `attach` finds `serve`.
    #[arg(long, global = true, default_value = "bunseki-sandbox")]
    socket: String,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start Python and serve the operator until it halts the pod.
    Serve {
        #[arg(long, default_value = "/work")]
        work_dir: PathBuf,
        #[arg(long, default_value = "/tmp")]
        temp_dir: PathBuf,
    },
    /// Hand standard input and output to the supervisor, and wait until it is done with them.
    Attach,
    #[command(hide = true)]
    Isolate { program: Vec<String> },
    #[command(hide = true)]
    Confine { program: Vec<String> },
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if matches!(arguments.command, Command::Serve { .. } | Command::Attach) {
        // Step code has the same uid. This keeps it out of our memory.
        set_dumpable_behavior(DumpableBehavior::NotDumpable).context("cannot become non-dumpable")?;
    }
    match arguments.command {
        Command::Serve { work_dir, temp_dir } => serve(&arguments.socket, Folders { work: work_dir, temp: temp_dir }),
        Command::Attach => door::attach(&arguments.socket),
        Command::Isolate { program } => confine::isolate(&program),
        Command::Confine { program } => confine::confine(&program),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn serve(socket: &str, folders: Folders) -> Result<()> {
    set_child_subreaper(Some(getpid())).context("cannot adopt orphans")?;
    let mut terminate = signal(SignalKind::terminate())?;
    let serving = async {
        // Streams that arrive while Python warms up wait in the socket's backlog.
        let door = Door::open(socket)?;
        door.serve(Sandbox::start(folders).await?).await
    };
    tokio::select! {
        failure = serving => failure,
        _ = terminate.recv() => halt(),
    }
}

fn halt() -> ! {
    processes::kill_descendants();
    process::exit(0)
}
