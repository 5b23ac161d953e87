//! What this rank knows of the others' fate. It stops the running job as soon as that is doomed.

use std::sync::Arc;

use super::Members;
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::Signal;

pub struct Health {
    members: Arc<Members>,
    /// The round that this rank is in, or will be in next.
    round: u64,
    /// In the order in which they were noticed, since one loss makes other ranks leave.
    losses: Vec<(usize, String)>,
    /// How many rounds each rank has completed for certain. Nobody misses it in those.
    settled: Vec<u64>,
    /// The last round in which some rank failed.
    failed_round: Option<u64>,
    job: Signal,
}

impl Health {
    pub fn new(members: Arc<Members>) -> Self {
        let settled = vec![0; members.hosts.len()];
        Self { members, round: 0, losses: Vec::new(), settled, failed_round: None, job: Signal::default() }
    }

    pub fn round(&self) -> u64 {
        self.round
    }

    pub fn is_lost(&self, rank: usize) -> bool {
        self.losses.iter().any(|(lost, _)| *lost == rank)
    }

    /// Fails if the round can never be completed.
    pub fn check(&self) -> Result<()> {
        let Some((rank, reason)) = self.losses.iter().find(|(rank, _)| self.settled[*rank] <= self.round) else {
            return Ok(());
        };
        Err(self.members.error(*rank, format!("the connection is lost: {reason}")).with_help(
            "see that process's own output; a cluster cannot go on without one of its processes, so start them all again",
        ))
    }

    pub fn watch_job(&mut self) -> Signal {
        self.job = Signal::default();
        self.stop_if_doomed();
        self.job.clone()
    }

    pub fn end_round(&mut self) {
        self.round += 1;
        self.stop_if_doomed();
    }

    pub fn note_settled(&mut self, rank: usize, rounds: u64) {
        self.settled[rank] = rounds;
    }

    pub fn note_failure(&mut self, round: u64) {
        self.failed_round = self.failed_round.max(Some(round));
        self.stop_if_doomed();
    }

    pub fn note_loss(&mut self, rank: usize, reason: String) {
        if rank < self.settled.len() && !self.is_lost(rank) {
            self.losses.push((rank, reason));
            self.stop_if_doomed();
        }
    }

    /// The job's last round then finds the true error.
    fn stop_if_doomed(&self) {
        if self.check().is_err() || self.failed_round == Some(self.round) {
            self.job.stop_with(Error::new(ErrorKind::Cluster, "the job has failed on another rank"));
        }
    }
}
