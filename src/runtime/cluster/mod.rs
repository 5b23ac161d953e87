//! The transport between processes. timely carries the bytes and proves when a round is complete.
//!
//! Each call of [`Transport`] is one *round*, and one timestamp of one dataflow. In a round every rank tells all the
//! others which [`Step`] it is taking, and perhaps sends rows. So all learn in the same round that one has failed or
//! has taken another step, and return the same error.
//!
//! | File | Job |
//! |---|---|
//! | [`members`] | who belongs to the cluster |
//! | [`connect`], [`greeting`] | a socket to each other rank, which has proved the secret |
//! | [`frames`] | those sockets as timely sees them: they end, but never fail |
//! | [`link`], [`packet`] | the thread that runs the dataflow, and what it carries |
//! | [`health`] | which ranks are lost, and stopping the job for that |
//! | [`round`] | one round, with its flow control |

mod connect;
mod frames;
mod greeting;
mod health;
mod link;
mod members;
mod packet;
mod round;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use parking_lot::Mutex;

pub use members::Members;
use packet::Step;
use round::{Outbox, Rounds, WINDOW_BYTES};

use super::exchange::{Parcel, Transport, wire};
use super::{Job, Signal};
use crate::error::{Error, Result};

pub struct Cluster {
    rank: usize,
    peers: usize,
    rounds: Mutex<Rounds>,
    is_busy: AtomicBool,
}

impl Cluster {
    /// Returns once all ranks are connected.
    pub fn join(members: Members) -> Result<Self> {
        let (rank, peers, members) = (members.rank, members.hosts.len(), Arc::new(members));
        let sockets = connect::to_all(&members)?;
        Ok(Self { rank, peers, rounds: Rounds::start(members, sockets)?.into(), is_busy: false.into() })
    }

    /// `own` are the parcels that stay here.
    fn send(&self, job: &Job, outboxes: Vec<Outbox>, own: Vec<Parcel>) -> Result<Vec<Parcel>> {
        // Unacknowledged bytes wait in timely's buffers, on one side or the other.
        let in_flight = 2 * WINDOW_BYTES * (self.peers - 1);
        job.check_memory("an exchange between processes", in_flight)?;
        let _reserved = job.memory().reserve(in_flight, 0);
        let mut received = vec![Vec::new(); self.peers];
        received[self.rank] = own;
        self.rounds.lock().run(Step::Exchange, outboxes, &mut |from, message| {
            wire::decode(job, message).map(|parcels| received[from].extend(parcels))
        })?;
        Ok(received.into_iter().flatten().collect())
    }
}

impl Transport for Cluster {
    fn rank(&self) -> usize {
        self.rank
    }

    fn peers(&self) -> usize {
        self.peers
    }

    fn begin(&self) -> Result<Option<Signal>> {
        if self.is_busy.swap(true, SeqCst) {
            return Err(Error::plan("a job was started on a cluster while another is running there")
                .with_help("run actions one after the other, from one thread and not from a closure"));
        }
        Ok(Some(self.rounds.lock().watch_job()))
    }

    fn exchange(&self, job: &Job, mut outgoing: Vec<Vec<Parcel>>) -> Result<Vec<Parcel>> {
        let own = std::mem::take(&mut outgoing[self.rank]);
        self.send(
            job,
            outgoing.into_iter().enumerate().map(|(to, parcels)| Outbox::new(vec![to], parcels)).collect(),
            own,
        )
    }

    fn broadcast(&self, job: &Job, parcels: Vec<Parcel>) -> Result<Vec<Parcel>> {
        let others = (0..self.peers).filter(|&rank| rank != self.rank).collect();
        self.send(job, vec![Outbox::new(others, parcels.clone())], parcels)
    }

    fn all_gather(&self, value: u64) -> Result<Vec<u64>> {
        let steps = self.rounds.lock().run(Step::Gather(value), Vec::new(), &mut |_, _| Ok(()))?;
        Ok(steps.iter().filter_map(|step| if let Step::Gather(value) = step { Some(*value) } else { None }).collect())
    }

    fn conclude(&self, failure: Option<&Error>) -> Result<()> {
        let outcome = self.rounds.lock().conclude(failure);
        self.is_busy.store(false, SeqCst);
        outcome
    }

    fn sent_bytes(&self) -> u64 {
        self.rounds.lock().sent_bytes
    }
}
