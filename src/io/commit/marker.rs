//! The objects by which a job tells others in a store what it is doing, and that let them clean up after it.
//!
//! All is in the name, since readers pass over an empty object: `_arrowset-KIND-TOKEN-MACHINE-PROCESS`.

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::names::MARKER;
use crate::kernels::hash::hash_of;

/// The kind of a file that is still being written. The others stand only while a job publishes.
pub const DRAFT: &str = "draft";
/// How long after its last sign of life a job on another machine is taken for dead.
const LONGEST_PUBLISHING: Duration = Duration::from_hours(1);
const LONGEST_JOB: Duration = Duration::from_hours(7 * 24);

/// The tokens of this process's jobs.
static LIVE: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
/// The same for just those processes that can see each other. 0 where that cannot be told.
static MACHINE: LazyLock<u64> = LazyLock::new(|| {
    let parts = std::fs::read("/proc/sys/kernel/random/boot_id").ok().zip(std::fs::read_link("/proc/self/ns/pid").ok());
    parts.map_or(0, hash_of)
});

/// A job, for as long as it may still publish.
pub struct Owner {
    pub token: String,
}

pub struct Marker<'a> {
    pub kind: &'a str,
    pub token: &'a str,
    machine: u64,
    process: u32,
}

impl Owner {
    pub fn new(token: &str) -> Self {
        LIVE.lock().insert(token.to_owned());
        Self { token: token.to_owned() }
    }

    pub fn marker(&self, kind: &str) -> String {
        format!("{MARKER}{kind}{}", self.signature())
    }

    /// What follows the kind in each of its markers.
    pub fn signature(&self) -> String {
        format!("-{}-{:x}-{}", self.token, *MACHINE, std::process::id())
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        LIVE.lock().remove(&self.token);
    }
}

impl<'a> Marker<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let [kind, token, machine, process] = Vec::from_iter(name.strip_prefix(MARKER)?.split('-'))[..] else {
            return None;
        };
        Some(Self { kind, token, machine: u64::from_str_radix(machine, 16).ok()?, process: process.parse().ok()? })
    }

    pub fn is_dead(&self, written: Option<SystemTime>) -> bool {
        match (self.machine == *MACHINE, self.process == std::process::id()) {
            (true, true) => !LIVE.lock().contains(self.token),
            (true, false) if self.machine != 0 => has_ended(self.process),
            _ => {
                let longest = if self.kind.starts_with(DRAFT) { LONGEST_JOB } else { LONGEST_PUBLISHING };
                written.and_then(|time| time.elapsed().ok()).is_some_and(|age| age > longest)
            }
        }
    }
}

fn has_ended(process: u32) -> bool {
    #[cfg(target_os = "linux")]
    return rustix::process::Pid::from_raw(process.cast_signed())
        .is_some_and(|process| rustix::process::test_kill_process(process) == Err(rustix::io::Errno::SRCH));
    #[cfg(not(target_os = "linux"))]
    false
}
