//! One admitted stream: its requests, answered in order.

use std::{
    collections::BTreeMap,
    io::Read,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use bunseki_protocol::{
    Codec, Frame, FrameError, Request, Response, Task, VERSION,
    piece::{self, Damaged, MAX_CHUNK},
};
use futures::{SinkExt, StreamExt};
use tokio::{
    io::AsyncReadExt,
    net::{UnixStream, unix::pipe},
    sync::{Mutex, mpsc},
};
use tokio_util::codec::{FramedRead, FramedWrite};

use crate::{attempts::Attempts, inspect, sandbox::Sandbox, upload::Upload};

/// Frames read ahead of the request in hand, among which a `Halt` is noticed.
const READ_AHEAD: usize = 8;

pub type Outgoing = FramedWrite<pipe::Sender, Codec<Request>>;

pub struct Connection {
    pub incoming: FramedRead<pipe::Receiver, Codec<Request>>,
    pub outgoing: Outgoing,
    /// `attach` exits when this closes, and the session ends when `attach` does.
    pub attachment: UnixStream,
}

/// What outlives a stream.
pub struct Shared {
    libraries: BTreeMap<String, String>,
    sockets_denied: bool,
    epoch: AtomicU64,
    sandbox: Arc<Mutex<Sandbox>>,
    attempts: Mutex<Attempts>,
}

impl Shared {
    pub fn new(sandbox: Sandbox) -> Self {
        Self {
            libraries: sandbox.warmth.libraries.clone(),
            sockets_denied: sandbox.warmth.sockets_denied,
            epoch: AtomicU64::new(0),
            sandbox: Arc::new(Mutex::new(sandbox)),
            attempts: Mutex::default(),
        }
    }

    pub fn raise_epoch(&self, epoch: u64) -> Result<()> {
        let highest = self.epoch.fetch_max(epoch, Ordering::Relaxed);
        ensure!(epoch >= highest, "epoch {epoch} is older than {highest}");
        Ok(())
    }
}

struct Session {
    shared: Arc<Shared>,
    outgoing: Outgoing,
}

pub async fn serve(connection: Connection, shared: Arc<Shared>) {
    let Connection { mut incoming, outgoing, mut attachment } = connection;
    let (queue, frames) = mpsc::channel(READ_AHEAD);
    let reading = async move {
        while let Some(Ok(frame)) = incoming.next().await {
            if frame == Frame::Message(Request::Halt) {
                crate::halt();
            }
            let _ = queue.send(frame).await;
        }
        drop(queue);
        std::future::pending().await
    };
    let mut session = Session { shared, outgoing };
    // A stream's failure is the operator's to notice, and its cause might quote a job.
    tokio::select! {
        biased;
        () = reading => {}
        _ = session.answer_all(frames) => {}
        _ = attachment.read_u8() => {}
    }
}

impl Session {
    async fn answer_all(&mut self, mut frames: mpsc::Receiver<Frame<Request>>) -> Result<()> {
        self.say(Response::Welcome { version: VERSION, libraries: self.shared.libraries.clone() }).await?;
        while let Some(Frame::Message(request)) = frames.recv().await {
            let mut upload = Upload::after(&request, &mut frames);
            let answer = self.answer(request, &mut upload).await;
            upload.skip_rest().await?;
            match answer {
                Ok(Some(last)) => self.outgoing.send(last).await?,
                Ok(None) => {}
                Err(refusal) if refusal.is::<Damaged>() => self.say(Response::Damaged).await?,
                Err(refusal) => self.say(Response::Refused { reason: format!("{refusal:#}") }).await?,
            }
        }
        Ok(())
    }

    async fn say(&mut self, response: Response) -> Result<(), FrameError> {
        self.outgoing.send(Frame::Message(response)).await
    }

    /// Returns the frame that closes the answer.
    async fn answer(&mut self, request: Request, upload: &mut Upload<'_>) -> Result<Option<Frame<Response>>> {
        let shared = self.shared.clone();
        let response = match request {
            Request::Hello { .. } | Request::Halt => bail!("this stream has said hello already"),
            Request::Inspect { canary } => Response::Inspected(inspect::inspect(canary, shared.sockets_denied).await),
            Request::Bind { epoch, settings } => {
                shared.raise_epoch(epoch)?;
                shared.sandbox.lock().await.bind(settings).await?;
                Response::Done
            }
            Request::PutInput { name, .. } => {
                shared.sandbox.lock().await.put_input(&name, upload).await?;
                Response::Done
            }
            Request::SetParams(params) => {
                shared.sandbox.lock().await.set_params(params).await?;
                Response::Done
            }
            Request::Run { attempt, task, timeout_ms } => {
                self.run(attempt, task, Duration::from_millis(timeout_ms)).await?
            }
            Request::Fetch { name } => {
                self.fetch(&name).await?;
                return Ok(Some(Frame::End));
            }
            Request::Ack { attempt } => {
                shared.attempts.lock().await.forget(&attempt);
                return Ok(None);
            }
            Request::Replay { cell, code, record, timeout_ms } => {
                let timeout = Duration::from_millis(timeout_ms);
                Response::Replayed {
                    differences: shared.sandbox.lock().await.replay(cell, code, record, timeout).await?,
                }
            }
            Request::Checkpoint => {
                shared.sandbox.lock().await.checkpoint(&mut self.outgoing).await?;
                return Ok(Some(Frame::End));
            }
            Request::LoadCheckpoint { .. } => {
                Response::Replayed { differences: shared.sandbox.lock().await.load_checkpoint(upload).await? }
            }
        };
        Ok(Some(Frame::Message(response)))
    }

    async fn run(&mut self, attempt: String, task: Task, timeout: Duration) -> Result<Response> {
        let mut following =
            self.shared.attempts.lock().await.start_or_join(attempt, task, timeout, &self.shared.sandbox)?;
        loop {
            match following.next().await {
                output @ Response::Output { .. } => self.say(output).await?,
                last => return Ok(last),
            }
        }
    }

    async fn fetch(&mut self, name: &str) -> Result<()> {
        let size = self.shared.attempts.lock().await.result_size(name).context("no such file in the held report")?;
        let mut file = self.shared.sandbox.lock().await.open_result(name)?;
        // Exactly the reported size, whatever a leftover process does to the file meanwhile.
        for start in (0..size).step_by(MAX_CHUNK) {
            let mut chunk = vec![0; (size - start).min(MAX_CHUNK as u64) as usize];
            file.read_exact(&mut chunk).context("the file shrank after its step")?;
            self.outgoing.feed(Frame::<Response>::Data(piece::pack(&chunk))).await?;
        }
        Ok(())
    }
}
