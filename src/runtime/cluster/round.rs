//! One round, on the job's own thread, which encodes, sends, receives and decodes in turns.
//!
//! A rank may have [`WINDOW_BYTES`] on their way to each other rank, which gives credit only for what it has consumed.
//! So a rank that is slow, or still at work on its last stage, holds up its senders and is not flooded.

use std::collections::VecDeque;
use std::mem::{discriminant, take};
use std::net::TcpStream;
use std::sync::Arc;

use arrow::buffer::Buffer;
use bytes::Bytes;

use super::Members;
use super::link::{Command, Event, Link};
use super::packet::{FRAGMENT_BYTES, Message, Packet, Step};
use crate::data::PoolVec;
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::Signal;
use crate::runtime::exchange::{Parcel, astray, wire};

pub const WINDOW_BYTES: usize = 4 * FRAGMENT_BYTES;

pub struct Rounds {
    members: Arc<Members>,
    link: Link,
    /// What has arrived for a round that has not begun here.
    early: VecDeque<Event>,
    /// For each rank.
    uncredited_bytes: Vec<usize>,
    /// Set when a round has told this rank, and so all ranks, that the job failed.
    agreed_failure: Option<Error>,
    pub sent_bytes: u64,
}

/// Parcels for some ranks. They are encoded only as there is room to send them.
pub struct Outbox {
    ranks: Vec<usize>,
    parcels: VecDeque<Parcel>,
    encoded: Bytes,
}

type Receive<'a> = &'a mut dyn FnMut(usize, Buffer) -> Result<()>;

impl Rounds {
    pub fn start(members: Arc<Members>, sockets: Vec<Option<TcpStream>>) -> Result<Self> {
        let (uncredited_bytes, link) = (vec![0; sockets.len()], Link::start(members.clone(), sockets)?);
        Ok(Self { members, link, early: VecDeque::new(), uncredited_bytes, agreed_failure: None, sent_bytes: 0 })
    }

    pub fn watch_job(&self) -> Signal {
        self.link.health.lock().watch_job()
    }

    /// Returns every rank's step. `receive` gets each whole message with its sender.
    pub fn run(&mut self, step: Step, mut outboxes: Vec<Outbox>, receive: Receive) -> Result<Vec<Step>> {
        let round = self.link.health.lock().round();
        self.link.health.lock().check()?;
        let mut inboxes: Vec<_> = self.ranks().map(|_| (Step::GiveWay, PoolVec::new())).collect();
        let (mut backlog, mut is_sending, mut received) = (take(&mut self.early), true, Ok(()));
        self.tell_all(&Message::Step(step.clone()));
        loop {
            let mut has_sent = false;
            if is_sending {
                has_sent = self.send_some(&mut outboxes).unwrap_or_else(|error| {
                    // The others must not take what they got for all of it.
                    self.tell_all(&Message::Step(Step::Fail(error)));
                    outboxes.clear();
                    false
                });
                is_sending = !outboxes.is_empty();
                if !is_sending {
                    self.link.give(Command::EndRound);
                }
            }
            let waiting = backlog.pop_front().or_else(|| self.link.events.try_recv().ok());
            let Some(event) = waiting.or_else(|| (!has_sent).then(|| self.next_event())) else { continue };
            match event {
                Event::Arrived(later, Packet { message: Message::Step(_) | Message::Fragment { .. }, .. })
                    if later > round =>
                {
                    self.early.push_back(event);
                }
                Event::Arrived(_, Packet { from, message: Message::Step(theirs), .. }) => {
                    if discriminant(&theirs) != discriminant(&step) {
                        outboxes.clear();
                    }
                    inboxes[from].0 = theirs;
                }
                Event::Arrived(_, Packet { from, message: Message::Fragment { bytes, is_last }, .. }) => {
                    if matches!(step, Step::Exchange) && received.is_ok() {
                        inboxes[from].1.extend_from_slice(&bytes);
                        if is_last {
                            received = receive(from, std::mem::take(&mut inboxes[from].1).into_buffer());
                        }
                    }
                    self.link.give(Command::Send(from, Message::Credit(bytes.len())));
                }
                Event::Completed(rounds) if rounds > round => break,
                other => self.take_credit(&other),
            }
            self.link.health.lock().check()?;
        }
        self.link.health.lock().end_round();
        let steps: Vec<_> = inboxes.into_iter().map(|(step, _)| step).collect();
        self.agreed_failure = failure_in(&steps);
        self.agreed_failure.clone().map_or(received, Err).map(|()| steps)
    }

    pub fn conclude(&mut self, failure: Option<&Error>) -> Result<()> {
        let step = match failure {
            None => Step::Finish,
            Some(echo) if echo.kind() == ErrorKind::Cluster => Step::GiveWay,
            Some(error) => Step::Fail(error.clone()),
        };
        let outcome = self.agreed_failure.take().map_or_else(|| self.run(step, Vec::new(), &mut |_, _| Ok(())), Err);
        self.agreed_failure = None;
        self.settle();
        outcome.map(drop)
    }

    /// Waits until the others have all that this rank has sent, so that its process may end at any moment.
    fn settle(&mut self) {
        let rounds = self.link.health.lock().round();
        let mut unheard: Vec<_> = self.ranks().filter(|&rank| rank != self.members.rank).collect();
        unheard.iter().for_each(|&rank| self.link.give(Command::Send(rank, Message::Settle(rounds))));
        loop {
            let health = self.link.health.lock();
            unheard.retain(|&rank| !health.is_lost(rank) && !health.is_lost(self.members.rank));
            drop(health);
            if unheard.is_empty() {
                return;
            }
            match self.next_event() {
                Event::Arrived(_, Packet { from, message: Message::Heard, .. }) => unheard.retain(|&rank| rank != from),
                event @ Event::Arrived(_, Packet { message: Message::Step(_) | Message::Fragment { .. }, .. }) => {
                    self.early.push_back(event);
                }
                other => self.take_credit(&other),
            }
        }
    }

    /// Sends a fragment from each outbox that has credit, and drops those that are empty. Returns whether any had.
    fn send_some(&mut self, outboxes: &mut Vec<Outbox>) -> Result<bool> {
        let mut has_sent = false;
        for Outbox { ranks, parcels, encoded } in outboxes.iter_mut() {
            if ranks.iter().any(|&rank| self.uncredited_bytes[rank] + FRAGMENT_BYTES > WINDOW_BYTES) {
                continue;
            }
            if encoded.is_empty() && !parcels.is_empty() {
                *encoded = wire::encode_some(parcels, FRAGMENT_BYTES)?.into();
            }
            let bytes = encoded.split_to(encoded.len().min(FRAGMENT_BYTES));
            for &rank in ranks.iter().filter(|_| !bytes.is_empty()) {
                self.uncredited_bytes[rank] += bytes.len();
                self.sent_bytes += bytes.len() as u64;
                self.link
                    .give(Command::Send(rank, Message::Fragment { bytes: bytes.clone(), is_last: encoded.is_empty() }));
                has_sent = true;
            }
        }
        outboxes.retain(|outbox| !outbox.encoded.is_empty() || !outbox.parcels.is_empty());
        Ok(has_sent)
    }

    fn take_credit(&mut self, event: &Event) {
        if let Event::Arrived(_, Packet { from, message: Message::Credit(bytes), .. }) = event {
            self.uncredited_bytes[*from] = self.uncredited_bytes[*from].saturating_sub(*bytes);
        }
    }

    /// If the link's thread has ended, it has noted this rank as lost.
    fn next_event(&self) -> Event {
        self.link.events.recv().unwrap_or(Event::Lost)
    }

    fn tell_all(&self, message: &Message) {
        self.ranks().for_each(|rank| self.link.give(Command::Send(rank, message.clone())));
    }

    fn ranks(&self) -> std::ops::Range<usize> {
        0..self.members.hosts.len()
    }
}

impl Outbox {
    pub fn new(ranks: Vec<usize>, parcels: Vec<Parcel>) -> Self {
        Self { ranks, parcels: parcels.into(), encoded: Bytes::new() }
    }
}

/// The same on every rank, since all have the same steps.
fn failure_in(steps: &[Step]) -> Option<Error> {
    let own_failure = steps.iter().enumerate().find_map(|(rank, step)| match step {
        Step::Fail(error) => Some(error.clone().at(format!("rank {rank}"))),
        _ => None,
    });
    let is_astray = |step: &Step| discriminant(step) != discriminant(&steps[0]);
    own_failure.or_else(|| steps.iter().position(is_astray).map(astray))
}
