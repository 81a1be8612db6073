//! The one Python of this pod, and everything that is asked of it.

use std::{fs::File, time::Duration};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bunseki_protocol::{
    Difference, Ending, Frame, Limit, Record, Report, Response, ResultFile, Settings, StepLimits, Task, piece,
};
use futures::SinkExt;
use serde_json::{Map, Value};
use tokio::{io::AsyncWriteExt, time::Instant};

use crate::{
    files::{Folders, WorkDir},
    monitor::{Heard, Monitor, Preview},
    output, processes,
    python::{self, Channel, Order, Reply, Warmth},
    session::Outgoing,
    upload::Upload,
};

/// For work that has no deadline but the operator's patience.
const LONG: Duration = Duration::from_secs(24 * 60 * 60);
/// With these and the cap on output, a report fits in a frame.
const MAX_RECORD_BYTES: usize = 256 << 10;
const MAX_ERROR_BYTES: usize = 32 << 10;
const MAX_FILE_LIST_BYTES: usize = 256 << 10;
const BYTES_PER_LISTED_FILE: usize = 40;
/// The kernel counts threads too, so its limit is only a backstop against a fork bomb that outruns the monitor.
const SPARE_THREADS: u64 = 256;

#[derive(Clone, Copy, PartialEq)]
enum Condition {
    Fresh,
    Used,
    /// Also the condition while anything is under way, so that work which is cut short leaves the pod unfit.
    Unfit,
}

pub struct Sandbox {
    pub warmth: Warmth,
    channel: Channel,
    monitor: Monitor,
    work: WorkDir,
    condition: Condition,
}

impl Sandbox {
    pub async fn start(folders: Folders) -> Result<Self> {
        let (mut channel, process) = python::start(&folders)?;
        let work = WorkDir::new(folders.work.clone())?;
        let mut monitor = Monitor::new(process, folders);
        let mut heard = monitor.listen();
        match monitor.watch(channel.message(), Instant::now() + LONG, &mut heard, &unseen).await {
            Ok(warmth) => Ok(Self { warmth, channel, monitor, work, condition: Condition::Fresh }),
            // No job has touched the pod yet, so this may go to its log.
            Err(ending) => bail!("{} while warming up:\n{}", explain(ending), heard.stderr.finish()),
        }
    }

    /// Marks the pod unfit, and returns the condition to put back once the work has gone well.
    fn begin(&mut self) -> Result<Condition> {
        ensure!(self.monitor.limits.is_some(), "the pod is not bound to a run");
        ensure!(self.condition != Condition::Unfit, "the pod is unfit for more work");
        Ok(std::mem::replace(&mut self.condition, Condition::Unfit))
    }

    pub async fn bind(&mut self, settings: Settings) -> Result<()> {
        let Settings { time_zone, limits } = settings;
        self.monitor.limits = Some(limits);
        let max_tasks = u64::from(limits.processes) + SPARE_THREADS;
        // One byte over, so that a file which the kernel cut short is seen to be over the limit.
        self.configure(Order::Bind { time_zone, max_tasks, max_file_bytes: limits.disk_bytes.saturating_add(1) }).await
    }

    pub async fn set_params(&mut self, params: Map<String, Value>) -> Result<()> {
        self.configure(Order::SetParams { params }).await
    }

    async fn configure(&mut self, order: Order) -> Result<()> {
        let before = self.begin()?;
        errand(&mut self.monitor, self.channel.ask(order)).await?;
        self.condition = before;
        Ok(())
    }

    pub async fn put_input(&mut self, name: &str, upload: &mut Upload<'_>) -> Result<()> {
        let before = self.begin()?;
        // Another thread writes each piece while this one reads and unpacks the next.
        let mut file = tokio::fs::File::from_std(self.work.create_input(name)?);
        let unwritten = "cannot write the input to the disk";
        while let Some(data) = upload.next().await? {
            file.write_all(&data).await.context(unwritten)?;
        }
        file.flush().await.context(unwritten)?;
        self.work.finish_input(name, file.into_std().await)?;
        self.monitor.input_bytes = self.work.input_bytes();
        self.condition = before;
        Ok(())
    }

    pub fn open_result(&self, name: &str) -> Result<File> {
        self.work.open_result(name)
    }

    pub async fn run(&mut self, task: Task, timeout: Duration, preview: Preview<'_>) -> Result<Report> {
        let before = self.begin()?;
        let deadline = Instant::now() + timeout.min(LONG);
        let mut heard = self.monitor.listen();
        let (outcome, after) = match task {
            Task::Python { cell, code, replaying } => {
                (self.step(cell, code, replaying, deadline, &mut heard, preview).await, Condition::Used)
            }
            Task::Describe { name, sheet, offset } => {
                let described = self.ask(Order::Describe { name, sheet, offset }, deadline, &mut heard, preview).await;
                (described.map(|reply| (reply, Vec::new())), before)
            }
        };
        let (ending, reply, files) = match outcome {
            Ok((mut reply, files)) => {
                self.condition = after;
                let raised = reply.error.take().map(|error| Ending::Raised { traceback: clip(&error) });
                (raised.unwrap_or(Ending::Completed), reply, files)
            }
            Err(ending) => {
                processes::kill_descendants();
                (ending, Reply::default(), Vec::new())
            }
        };
        Ok(Report {
            ending,
            stdout: heard.stdout.finish(),
            stderr: heard.stderr.finish(),
            summary: reply.summary.as_deref().map(clip),
            files,
            network_attempts: heard.network_attempts,
            record: reply.record,
            differences: reply.differences,
        })
    }

    pub async fn replay(
        &mut self,
        cell: u32,
        code: String,
        record: Record,
        timeout: Duration,
    ) -> Result<Vec<Difference>> {
        self.begin()?;
        let deadline = Instant::now() + timeout.min(LONG);
        let mut heard = self.monitor.listen();
        let (reply, _) = self.step(cell, code, Some(record), deadline, &mut heard, &unseen).await.map_err(give_up)?;
        self.condition = Condition::Used;
        Ok(reply.differences)
    }

    async fn step(
        &mut self,
        cell: u32,
        code: String,
        replaying: Option<Record>,
        deadline: Instant,
        heard: &mut Heard,
        preview: Preview<'_>,
    ) -> Result<(Reply, Vec<ResultFile>), Ending> {
        let is_replay = replaying.is_some();
        let mut reply = self.ask(Order::Run { cell, code, replaying }, deadline, heard, preview).await?;
        let changes = self.work.scan();
        if let Some(name) = changes.altered_input {
            let cause = format!("the code altered or removed the input {name}, which is read-only; use another name");
            return Err(Ending::Broke { cause });
        }
        if let Some(limit) = self.monitor.limits.and_then(|limits| exceeded_by(&changes.files, limits)) {
            return Err(Ending::Stopped { limit });
        }
        if changes.misnamed > 0 {
            let note = format!("{} file(s) were not returned: their names are not plain text.\n", changes.misnamed);
            heard.stderr.push(note.as_bytes());
        }
        if is_replay || !changes.files.is_empty() {
            let files = changes.files.iter().map(|file| file.name.clone()).collect();
            reply = Reply { error: reply.error, ..self.ask(Order::Seal { files }, deadline, heard, preview).await? };
        }
        Ok((reply, changes.files))
    }

    async fn ask(
        &mut self,
        order: Order,
        deadline: Instant,
        heard: &mut Heard,
        preview: Preview<'_>,
    ) -> Result<Reply, Ending> {
        let reply = self.monitor.watch(self.channel.ask(order), deadline, heard, preview).await?;
        if reply.out_of_memory {
            Err(Ending::Stopped { limit: Limit::Memory })
        } else if reply.record.0.len() > MAX_RECORD_BYTES || reply.record.0.contains(char::is_control) {
            Err(Ending::Broke { cause: "the step could not be recorded for replay".into() })
        } else {
            Ok(reply)
        }
    }

    pub async fn checkpoint(&mut self, outgoing: &mut Outgoing) -> Result<()> {
        self.begin()?;
        let (channel, inputs) = (&mut self.channel, self.work.input_names());
        let streaming = async {
            channel.send(Frame::Message(Order::Checkpoint { inputs })).await?;
            loop {
                match channel.receive().await? {
                    Frame::Data(data) => outgoing.feed(Frame::<Response>::Data(piece::pack(&data))).await?,
                    Frame::Message(reply) => return Ok(reply),
                    Frame::End => {}
                }
            }
        };
        errand(&mut self.monitor, streaming).await.map(drop)
    }

    pub async fn load_checkpoint(&mut self, upload: &mut Upload<'_>) -> Result<Vec<Difference>> {
        ensure!(self.begin()? == Condition::Fresh, "a checkpoint needs a pod that has run nothing");
        let channel = &mut self.channel;
        let streaming = async {
            channel.send(Frame::Message(Order::LoadCheckpoint)).await?;
            while let Some(data) = upload.next().await? {
                channel.send(Frame::Data(data)).await?;
            }
            channel.send(Frame::End).await?;
            channel.message().await
        };
        let reply = errand(&mut self.monitor, streaming).await?;
        ensure!(self.work.scan().altered_input.is_none(), "loading the checkpoint altered an input");
        self.condition = Condition::Used;
        Ok(reply.differences)
    }
}

/// An exchange that is no step: its output goes nowhere, and any failure is a refusal.
async fn errand(monitor: &mut Monitor, exchange: impl Future<Output = Result<Reply>>) -> Result<Reply> {
    let mut heard = monitor.listen();
    let reply = monitor.watch(exchange, Instant::now() + LONG, &mut heard, &unseen).await.map_err(give_up)?;
    match &reply.error {
        Some(error) => bail!("{}", clip(error)),
        None => Ok(reply),
    }
}

fn unseen(_: bunseki_protocol::Stream, _: String) {}

fn exceeded_by(files: &[ResultFile], limits: StepLimits) -> Option<Limit> {
    let bytes = files.iter().map(|file| file.size).fold(0, u64::saturating_add);
    let list_bytes: usize = files.iter().map(|file| file.name.len() + BYTES_PER_LISTED_FILE).sum();
    if bytes > limits.disk_bytes {
        Some(Limit::Disk)
    } else if files.len() > limits.result_files as usize || list_bytes > MAX_FILE_LIST_BYTES {
        Some(Limit::ResultFiles)
    } else {
        (bytes > limits.result_bytes).then_some(Limit::ResultBytes)
    }
}

fn clip(text: &str) -> String {
    output::text(&text.as_bytes()[..text.floor_char_boundary(MAX_ERROR_BYTES)])
}

fn give_up(ending: Ending) -> anyhow::Error {
    processes::kill_descendants();
    anyhow!(explain(ending))
}

fn explain(ending: Ending) -> String {
    match ending {
        Ending::Stopped { limit } => format!("Python passed its limit of {}", format!("{limit:?}").to_lowercase()),
        Ending::Broke { cause } | Ending::Raised { traceback: cause } => cause,
        Ending::Completed => "Python finished".into(),
    }
}
