//! Ranks that are threads of one process but share no rows, to test that every operator respects the exchanges.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use arrow::buffer::Buffer;
use parking_lot::Mutex;

use super::{Parcel, Transport, astray, wire};
use crate::error::{Error, Result};
use crate::runtime::Job;

/// One of several connected ranks. Each call is a round in which every rank sends one message to every rank.
pub struct InProcessRank {
    rank: usize,
    outboxes: Vec<Sender<Message>>,
    inboxes: Mutex<Vec<Receiver<Message>>>,
    /// Set when a round has told this rank, and so all ranks, that the job failed.
    agreed_failure: Mutex<Option<Error>>,
}

#[derive(Clone)]
enum Message {
    Parcels(Vec<Buffer>),
    Value(u64),
    Finished,
    Failed(Error),
}

impl InProcessRank {
    pub fn connect(peers: usize) -> Vec<Arc<dyn Transport>> {
        let mut inboxes: Vec<Vec<_>> = (0..peers).map(|_| Vec::new()).collect();
        let mut outboxes = Vec::new();
        for _sender in 0..peers {
            let (senders, receivers): (Vec<_>, Vec<_>) = (0..peers).map(|_| channel()).unzip();
            inboxes.iter_mut().zip(receivers).for_each(|(inbox, receiver)| inbox.push(receiver));
            outboxes.push(senders);
        }
        let ranks = outboxes.into_iter().zip(inboxes).enumerate();
        ranks
            .map(|(rank, (outboxes, inboxes))| {
                Arc::new(Self { rank, outboxes, inboxes: inboxes.into(), agreed_failure: None.into() }) as _
            })
            .collect()
    }

    fn round(&self, outgoing: impl IntoIterator<Item = Message>) -> Result<Vec<Message>> {
        for (outbox, message) in self.outboxes.iter().zip(outgoing) {
            let _seen_when_receiving = outbox.send(message);
        }
        let gone = || Message::Failed(Error::internal("a rank has gone"));
        let incoming: Vec<_> =
            self.inboxes.lock().iter().map(|inbox| inbox.recv().unwrap_or_else(|_| gone())).collect();
        let failure = incoming
            .iter()
            .find_map(|message| if let Message::Failed(error) = message { Some(error.clone()) } else { None });
        let kind = std::mem::discriminant(&incoming[0]);
        match failure
            .or_else(|| incoming.iter().position(|message| std::mem::discriminant(message) != kind).map(astray))
        {
            Some(error) => Err(self.agreed_failure.lock().insert(error).clone()),
            None => Ok(incoming),
        }
    }
}

impl Transport for InProcessRank {
    fn rank(&self) -> usize {
        self.rank
    }

    fn peers(&self) -> usize {
        self.outboxes.len()
    }

    fn exchange(&self, job: &Job, outgoing: Vec<Vec<Parcel>>) -> Result<Vec<Parcel>> {
        /// So small that some messages have several parcels and some exchanges several messages.
        const MESSAGE_BYTES: usize = 200;
        let encode = |parcels: Vec<Parcel>| {
            let mut parcels = VecDeque::from(parcels);
            let messages =
                std::iter::from_fn(|| (!parcels.is_empty()).then(|| wire::encode_some(&mut parcels, MESSAGE_BYTES)));
            messages.map(|message| message.map(Buffer::from)).collect::<Result<_>>().map(Message::Parcels)
        };
        let mut received = Vec::new();
        for message in self.round(outgoing.into_iter().map(encode).collect::<Result<Vec<_>>>()?)? {
            let Message::Parcels(encoded) = message else { continue };
            encoded
                .into_iter()
                .try_for_each(|bytes| wire::decode(job, bytes).map(|parcels| received.extend(parcels)))?;
        }
        Ok(received)
    }

    fn all_gather(&self, value: u64) -> Result<Vec<u64>> {
        let incoming = self.round(std::iter::repeat(Message::Value(value)))?;
        Ok(incoming
            .iter()
            .filter_map(|message| if let Message::Value(value) = message { Some(*value) } else { None })
            .collect())
    }

    fn conclude(&self, failure: Option<&Error>) -> Result<()> {
        if self.agreed_failure.lock().is_none() {
            let _kept_as_agreed_failure =
                self.round(std::iter::repeat(failure.cloned().map_or(Message::Finished, Message::Failed)));
        }
        self.agreed_failure.lock().take().map_or(Ok(()), Err)
    }
}
