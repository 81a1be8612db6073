//! The supervisor's descendants, as `/proc` shows them. It adopts orphans, so no process of a step escapes the list.

use std::{collections::HashMap, fs, os::unix::fs::MetadataExt, thread, time::Duration};

use rustix::process::{Pid, Signal, getpid, kill_process};

const KILL_ROUNDS: usize = 200;

pub struct Descendant {
    pid: Pid,
    resident_pages: u64,
    alive: bool,
}

/// Returns a process with its parent's id.
fn parse_stat(stat: &str) -> Option<(i32, Descendant)> {
    // The name between the brackets is the process's own choice, brackets and spaces included.
    let pid = Pid::from_raw(stat.split_once(' ')?.0.parse().ok()?)?;
    let fields: Vec<&str> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    let process = Descendant { pid, resident_pages: fields.get(21)?.parse().ok()?, alive: fields[0] != "Z" };
    Some((fields[1].parse().ok()?, process))
}

pub fn descendants() -> Vec<Descendant> {
    let mut children: HashMap<i32, Vec<Descendant>> = HashMap::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().iter().all(u8::is_ascii_digit)
            && let Ok(stat) = fs::read(entry.path().join("stat"))
            && let Some((parent, process)) = parse_stat(&String::from_utf8_lossy(&stat))
        {
            children.entry(parent).or_default().push(process);
        }
    }
    let mut found = Vec::new();
    let mut parents = vec![getpid()];
    while let Some(parent) = parents.pop() {
        for child in children.remove(&parent.as_raw_pid()).unwrap_or_default() {
            parents.push(child.pid);
            found.push(child);
        }
    }
    found
}

/// Goes round again until nothing is left, since a process may fork between being listed and being killed.
pub fn kill_descendants() {
    for _ in 0..KILL_ROUNDS {
        let found = descendants();
        for process in &found {
            let _ = kill_process(process.pid, Signal::KILL);
        }
        if !found.iter().any(|process| process.alive) {
            return;
        }
        thread::sleep(Duration::from_millis(5));
    }
}

pub fn resident_bytes(processes: &[Descendant]) -> u64 {
    processes.iter().map(|process| process.resident_pages).sum::<u64>() * rustix::param::page_size() as u64
}

/// Resident sets count the pages that forked workers share once for each. The kernel's figure counts them once, and in
/// gVisor it covers just this sandbox. Neither is too low, so the smaller one decides.
pub fn use_more_memory_than(resident: u64, limit: u64) -> bool {
    resident > limit && anonymous_memory().is_none_or(|bytes| bytes > limit)
}

fn anonymous_memory() -> Option<u64> {
    let meminfo = fs::read_to_string("/proc/meminfo").ok()?;
    let kibibytes = meminfo.lines().find_map(|line| line.strip_prefix("AnonPages:"))?.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}

/// The size of files that are deleted but still open, which no walk of a folder finds.
pub fn deleted_file_bytes(processes: &[Descendant]) -> u64 {
    let descriptors =
        processes.iter().flat_map(|process| fs::read_dir(format!("/proc/{}/fd", process.pid.as_raw_pid())));
    let sizes: HashMap<_, _> = descriptors
        .flatten()
        .flatten()
        .filter_map(|descriptor| fs::metadata(descriptor.path()).ok())
        .filter(|file| file.is_file() && file.nlink() == 0)
        .map(|file| ((file.dev(), file.ino()), file.len()))
        .collect();
    sizes.into_values().fold(0, u64::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_cannot_hide_behind_its_name() {
        let stat = "42 (x) Z 9 (y) S 7 42 42 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 100 4096 321 0";
        let (parent, process) = parse_stat(stat).unwrap();
        assert_eq!((parent, process.pid.as_raw_pid(), process.resident_pages, process.alive), (7, 42, 321, true));
    }
}
