//! Starting Python, and the messages that pass between it and the supervisor. `bunseki/server.py` is the other end.

use std::{
    collections::BTreeMap,
    env,
    io::{self, PipeWriter},
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::{net, process::CommandExt},
    },
    process::{Command, Stdio},
    thread,
};

use anyhow::{Context, Result, bail};
use bunseki_protocol::{Codec, Difference, Frame, Record, piece::MAX_CHUNK};
use futures::{SinkExt, StreamExt};
use rustix::{
    io::{FdFlags, fcntl_setfd},
    net::sockopt::set_socket_send_buffer_size,
    process::Pid,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use tokio::{
    net::{UnixStream, unix::pipe},
    sync::watch,
};
use tokio_util::codec::Framed;

use crate::{confine, files::Folders};

/// Everything else in the pod's environment is withheld: it differs between pods, and names the cluster.
const INHERITED: [&str; 3] = ["PATH", "PYTHONPATH", "MPLCONFIGDIR"];
const FIXED: [(&str, &str); 9] = [
    ("PYTHONHASHSEED", "0"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("PYTHONUTF8", "1"),
    ("LANG", "C.UTF-8"),
    ("MPLBACKEND", "agg"),
    ("NO_COLOR", "1"),
    ("TERM", "dumb"),
    // Growing the heap is slow in gVisor, so it grows 16 MiB at a time. That stops glibc from raising the two thresholds
    // by itself, so they start at its ceilings.
    (
        "GLIBC_TUNABLES",
        "glibc.malloc.top_pad=0x1000000:glibc.malloc.mmap_threshold=0x2000000:glibc.malloc.trim_threshold=0x4000000",
    ),
    // An idle thread spins for 2 to this power cycles. By default that takes a tenth of the warm-up's CPU.
    ("OPENBLAS_THREAD_TIMEOUT", "20"),
];
/// Libraries size their pools by the node's cores, of which a pod gets few.
const THREAD_POOLS: [&str; 3] = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"];
const MAX_POOL_THREADS: usize = 4;
/// Room for whole pieces of a checkpoint, so that each takes one write and not a dozen wake-ups.
const CHANNEL_BYTES: usize = 4 * MAX_CHUNK;

#[derive(Serialize)]
#[serde(tag = "order", rename_all = "snake_case")]
pub enum Order {
    Bind {
        time_zone: String,
        max_tasks: u64,
        max_file_bytes: u64,
    },
    SetParams {
        params: Map<String, Value>,
    },
    Run {
        cell: u32,
        code: String,
        replaying: Option<Record>,
    },
    /// Adds the files that the last `Run` changed to its record, and compares that with the one replayed.
    Seal {
        files: Vec<String>,
    },
    Describe {
        name: String,
        sheet: Option<String>,
        offset: Option<u64>,
    },
    Checkpoint {
        inputs: Vec<String>,
    },
    LoadCheckpoint,
}

#[derive(Deserialize)]
pub struct Warmth {
    pub libraries: BTreeMap<String, String>,
    pub sockets_denied: bool,
}

/// Python's answer to any order.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Reply {
    /// The traceback of a step, or why another order failed.
    pub error: Option<String>,
    pub out_of_memory: bool,
    pub summary: Option<String>,
    pub record: Record,
    pub differences: Vec<Difference>,
}

pub struct Channel(Framed<UnixStream, Codec<Value>>);

impl Channel {
    pub async fn send(&mut self, frame: Frame<Order>) -> Result<()> {
        Ok(self.0.send(frame).await?)
    }

    pub async fn receive<Message: DeserializeOwned>(&mut self) -> Result<Frame<Message>> {
        Ok(match self.0.next().await.context("Python closed its channel")?? {
            Frame::Message(message) => Frame::Message(serde_json::from_value(message)?),
            Frame::Data(data) => Frame::Data(data),
            Frame::End => Frame::End,
        })
    }

    pub async fn message<Message: DeserializeOwned>(&mut self) -> Result<Message> {
        let Frame::Message(message) = self.receive().await? else { bail!("Python sent data out of turn") };
        Ok(message)
    }

    pub async fn ask(&mut self, order: Order) -> Result<Reply> {
        self.send(Frame::Message(order)).await?;
        self.message().await
    }
}

/// Python as seen from outside.
pub struct Process {
    pub exit: watch::Receiver<Option<i32>>,
    pub stdout: pipe::Receiver,
    pub stderr: pipe::Receiver,
    /// Carries one byte for each attempt to use the network.
    pub network: pipe::Receiver,
    /// Held so that the pipes never reach their end, whatever step code closes.
    _writers: [PipeWriter; 3],
}

pub fn start(folders: &Folders) -> Result<(Channel, Process)> {
    let (ours, theirs) = net::UnixStream::pair()?;
    for end in [&ours, &theirs] {
        set_socket_send_buffer_size(end, CHANNEL_BYTES)?;
    }
    let ((stdout, stdout_writer), (stderr, stderr_writer)) = (io::pipe()?, io::pipe()?);
    let (network, network_writer) = io::pipe()?;
    fcntl_setfd(&theirs, FdFlags::empty())?;
    fcntl_setfd(&network_writer, FdFlags::empty())?;

    let threads = thread::available_parallelism()?.get().min(MAX_POOL_THREADS).to_string();
    let mut command = Command::new(env::current_exe()?);
    command
        .args(["isolate", "--", "python", "-P", "-m", "bunseki"])
        .args([theirs.as_raw_fd().to_string(), network_writer.as_raw_fd().to_string()])
        .current_dir(&folders.work)
        .env_clear()
        .envs(INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?))))
        .envs(FIXED)
        .envs(THREAD_POOLS.map(|name| (name, &threads)))
        .envs(["HOME", "TMPDIR"].map(|name| (name, &folders.temp)))
        .stdin(Stdio::null())
        .stdout(stdout_writer.try_clone()?)
        .stderr(stderr_writer.try_clone()?)
        .process_group(0);
    let child = Pid::from_child(&command.spawn().context("cannot start Python")?);
    let (exited, exit) = watch::channel(None);
    thread::spawn(move || exited.send(confine::reap_until(child).ok()));

    ours.set_nonblocking(true)?;
    let channel = Channel(Framed::new(UnixStream::from_std(ours)?, Codec::default()));
    let receiver = |reader| pipe::Receiver::from_owned_fd(OwnedFd::from(reader));
    let process = Process {
        exit,
        stdout: receiver(stdout)?,
        stderr: receiver(stderr)?,
        network: receiver(network)?,
        _writers: [stdout_writer, stderr_writer, network_writer],
    };
    Ok((channel, process))
}
