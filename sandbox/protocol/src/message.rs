use std::{collections::BTreeMap, net::SocketAddr};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Difference, Record, Report};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Answered by `Welcome` once Python is warm, at once if it is running a step, and displaces any earlier stream.
    /// The first `key` is remembered and required ever after, which keeps step code off the channel.
    /// An `epoch` below the highest seen is `Refused`.
    Hello { version: u32, key: String, epoch: u64 },
    /// Answered by `Inspected`. Connects to `canary` and to nothing else.
    Inspect { canary: SocketAddr },
    /// Gives the pod to a run. Answered by `Done`.
    Bind { epoch: u64, settings: Settings },
    /// Followed by data frames and an end frame. Replaces any file of that name. Answered by `Done` or `Damaged`.
    PutInput { name: String, sha256: String },
    /// Replaces the dict `params`. Answered by `Done`.
    SetParams(Map<String, Value>),
    /// Answered by any number of `Output`s, then `Finished`. An `attempt` that was seen before is joined, not run again.
    Run { attempt: String, task: Task, timeout_ms: u64 },
    /// Asks for a file of the held report. Answered by data frames and an end frame.
    Fetch { name: String },
    /// The report is journalled and may be forgotten. Not answered.
    Ack { attempt: String },
    /// Runs a finished step again for its state alone, with no output and no result files. Answered by `Replayed`.
    Replay { cell: u32, code: String, record: Record, timeout_ms: u64 },
    /// Asks for the whole state but the inputs. Answered by data frames and an end frame; a `Refused` in place of the
    /// end frame voids them. The pod runs nothing afterwards.
    Checkpoint,
    /// Followed by data frames and an end frame, in a pod that has its inputs and has run nothing. Answered by
    /// `Replayed`, or by `Refused`, after which the pod is discarded.
    LoadCheckpoint { sha256: String },
    /// Kills every process of the sandbox, even in the middle of a `Run`. Not answered.
    Halt,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Response {
    /// `libraries` maps the libraries that the model should know of to their versions.
    Welcome {
        version: u32,
        libraries: BTreeMap<String, String>,
    },
    Inspected(Inspection),
    Done,
    Output {
        stream: Stream,
        text: String,
    },
    Finished(Report),
    Replayed {
        differences: Vec<Difference>,
    },
    /// An input did not unpack to what has the hash. The pod runs nothing afterwards.
    Damaged,
    /// May stand in for any answer.
    Refused {
        reason: String,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// `cell` counts a conversation's code steps from 1, and names their tracebacks and figures. With `replaying`, the
    /// code gets that record's seed and clock readings.
    Python { cell: u32, code: String, replaying: Option<Record> },
    /// Describes a file for the model, leaving variables and files as they were.
    Describe { name: String, sheet: Option<String>, offset: Option<u64> },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    /// An IANA name.
    pub time_zone: String,
    pub limits: StepLimits,
}

/// What one step may use. The pod's own limits and the operator stand behind these.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepLimits {
    pub memory_bytes: u64,
    /// Everything that code has written, inputs not counted.
    pub disk_bytes: u64,
    pub processes: u32,
    /// Kept of each stream: its head and its tail.
    pub output_bytes: u32,
    pub result_files: u32,
    /// Of a step's result files together.
    pub result_bytes: u64,
}

/// What the supervisor sees of its surroundings. It is believed only before any step has run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inspection {
    pub gvisor: bool,
    /// Paths and variable names, never values.
    pub credentials: Vec<String>,
    pub has_resolver: bool,
    /// Whether Python's attempt to open an IP socket was denied.
    pub sockets_denied: bool,
    pub canary: Reach,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// There is no interface but loopback, so nothing was tried.
    NoInterface,
    Blocked,
    Reached,
}
