//! Watches Python while it works: collects its output, and stops it at a limit.

use std::{future::Future, time::Duration};

use anyhow::Result;
use bunseki_protocol::{Ending, Limit, StepLimits, Stream};
use tokio::{
    io::AsyncReadExt,
    net::unix::pipe,
    time::{Instant, sleep_until, timeout},
};

use crate::{
    confine::{OWN_PROCESSES, SIGNALLED},
    files::Folders,
    output::Capture,
    processes,
    python::Process,
};

/// The most often that use is measured and output previewed. A step that ends sooner pays for neither.
const TICK: Duration = Duration::from_millis(25);
/// In gVisor, measuring at every tick takes almost half a core. So it waits while memory could not reach its limit.
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
const FASTEST_GROWTH_BYTES_A_SECOND: f64 = (8u64 << 30) as f64;
/// Walking the disk may take this fraction of the time.
const DISK_WALK_SHARE: u32 = 50;
/// JSON can make six bytes of one, and both streams must fit in a frame.
const MAX_OUTPUT_BYTES: usize = 192 << 10;
const PIPE_BYTES: usize = 64 << 10;
const MAX_FINAL_READS: usize = 32;
const EXIT_WAIT: Duration = Duration::from_secs(2);

pub type Preview<'a> = &'a (dyn Fn(Stream, String) + Sync);

pub struct Heard {
    pub stdout: Capture,
    pub stderr: Capture,
    pub network_attempts: u32,
}

pub struct Monitor {
    process: Process,
    folders: Folders,
    /// None until the pod is bound.
    pub limits: Option<StepLimits>,
    /// On the disk, but not the code's doing.
    pub input_bytes: u64,
    /// As last measured.
    memory_bytes: u64,
    buffers: [Vec<u8>; 3],
}

impl Monitor {
    pub fn new(process: Process, folders: Folders) -> Self {
        let buffers = [(); 3].map(|()| vec![0; PIPE_BYTES]);
        Self { process, folders, limits: None, input_bytes: 0, memory_bytes: 0, buffers }
    }

    pub fn listen(&self) -> Heard {
        let limit = self.limits.map_or(MAX_OUTPUT_BYTES, |limits| MAX_OUTPUT_BYTES.min(limits.output_bytes as usize));
        Heard { stdout: Capture::new(limit), stderr: Capture::new(limit), network_attempts: 0 }
    }

    /// Waits for `work`, an exchange with Python, unless Python dies or passes a limit first.
    pub async fn watch<T>(
        &mut self,
        work: impl Future<Output = Result<T>>,
        deadline: Instant,
        heard: &mut Heard,
        preview: Preview<'_>,
    ) -> Result<T, Ending> {
        let mut work = std::pin::pin!(work);
        let mut exit = self.process.exit.clone();
        let started = Instant::now();
        let (mut measuring, mut disk_walk, mut previewing) = (started + self.pause(), started + TICK, started + TICK);
        let outcome = loop {
            let [stdout, stderr, network] = &mut self.buffers;
            tokio::select! {
                outcome = &mut work => break outcome.map_err(|_| None),
                _ = exit.changed() => break Err(None),
                Ok(count) = self.process.stdout.read(stdout) => heard.stdout.push(&stdout[..count]),
                Ok(count) = self.process.stderr.read(stderr) => heard.stderr.push(&stderr[..count]),
                Ok(count) = self.process.network.read(network) => heard.count_attempts(count),
                () = sleep_until(previewing), if heard.stdout.has_preview() || heard.stderr.has_preview() => {
                    previewing = Instant::now() + TICK;
                    heard.stdout.preview().into_iter().for_each(|text| preview(Stream::Stdout, text));
                    heard.stderr.preview().into_iter().for_each(|text| preview(Stream::Stderr, text));
                }
                () = sleep_until(measuring.min(deadline)) => {
                    let now = Instant::now();
                    let exceeded = if now >= deadline { Some(Limit::Time) } else { self.exceeded(now >= disk_walk) };
                    if exceeded.is_some() {
                        break Err(exceeded);
                    }
                    if now >= disk_walk {
                        disk_walk = now + now.elapsed() * DISK_WALK_SHARE;
                    }
                    measuring = Instant::now() + self.pause();
                }
            }
        };
        let outcome = match outcome {
            Ok(value) => (started.elapsed() >= TICK)
                .then(|| self.exceeded(true))
                .flatten()
                .map_or(Ok(value), |limit| Err(Ending::Stopped { limit })),
            Err(Some(limit)) => Err(Ending::Stopped { limit }),
            Err(None) => {
                let _ = timeout(EXIT_WAIT, exit.wait_for(Option::is_some)).await;
                Err(Ending::Broke { cause: cause_of_death(*exit.borrow()) })
            }
        };
        let buffer = &mut self.buffers[0];
        drain(&self.process.stdout, buffer, |bytes| heard.stdout.push(bytes));
        drain(&self.process.stderr, buffer, |bytes| heard.stderr.push(bytes));
        drain(&self.process.network, buffer, |bytes| heard.count_attempts(bytes.len()));
        outcome
    }

    fn pause(&self) -> Duration {
        self.limits
            .map_or(LONGEST_PAUSE, |limits| pause_with_room(limits.memory_bytes.saturating_sub(self.memory_bytes)))
    }

    fn exceeded(&mut self, walk_disk: bool) -> Option<Limit> {
        let limits = self.limits?;
        let running = processes::descendants();
        self.memory_bytes = processes::resident_bytes(&running);
        if running.len() > limits.processes as usize + OWN_PROCESSES {
            Some(Limit::Processes)
        } else if processes::use_more_memory_than(self.memory_bytes, limits.memory_bytes) {
            Some(Limit::Memory)
        } else if walk_disk {
            let used = self.folders.bytes_used().saturating_add(processes::deleted_file_bytes(&running));
            (used.saturating_sub(self.input_bytes) > limits.disk_bytes).then_some(Limit::Disk)
        } else {
            None
        }
    }
}

impl Heard {
    fn count_attempts(&mut self, count: usize) {
        self.network_attempts = self.network_attempts.saturating_add(count as u32);
    }
}

fn pause_with_room(bytes: u64) -> Duration {
    Duration::from_secs_f64(bytes as f64 / FASTEST_GROWTH_BYTES_A_SECOND).clamp(TICK, LONGEST_PAUSE)
}

/// Asks the kernel, since the runtime may not have heard of the last write yet. A leftover process may write for ever.
fn drain(pipe: &pipe::Receiver, buffer: &mut [u8], mut keep: impl FnMut(&[u8])) {
    for _ in 0..MAX_FINAL_READS {
        let Ok(count) = rustix::io::read(pipe, &mut *buffer) else { return };
        keep(&buffer[..count]);
    }
}

fn cause_of_death(status: Option<i32>) -> String {
    let Some(status) = status else { return "the code disturbed Python's channel to the sandbox".into() };
    match status - SIGNALLED {
        libc::SIGSEGV => "Python crashed with a segmentation fault".into(),
        libc::SIGABRT => "Python aborted".into(),
        signal @ 1..=64 => format!("Python was killed by signal {signal}"),
        _ => format!("Python's process ended with status {status}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn use_is_measured_more_often_as_memory_nears_its_limit() {
        let pauses = [u64::MAX, 4 << 30, 1 << 30, 100 << 20, 0].map(|room| pause_with_room(room).as_millis());
        assert_eq!(pauses, [250, 250, 125, 25, 25]);
    }
}
