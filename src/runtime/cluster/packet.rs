//! What ranks say to each other, and how timely routes and encodes it.
//!
//! ```text
//! | sender | tag | a number | bytes |
//! ```

use std::io::Write;

use bytes::Bytes;
use timely::Accountable;
use timely::communication::Push;
use timely::dataflow::channels::pushers::exchange::Distributor;
use timely::dataflow::channels::{ContainerBytes, Message as Envelope, Stamp};

use crate::error::{Error, ErrorKind};

/// Rows travel in pieces of at most this size, so that frames have a limit however long a row is.
pub const FRAGMENT_BYTES: usize = 1 << 19;
const HEAD_BYTES: usize = 24;

#[derive(Clone, Default)]
pub enum Message {
    /// In a round: what the sender is doing. A later one replaces it.
    Step(Step),
    /// In a round: a piece of some encoded parcels.
    Fragment {
        bytes: Bytes,
        is_last: bool,
    },
    /// So many bytes of fragments have been consumed.
    Credit(usize),
    /// The sender has completed so many rounds, and asks for a [`Heard`](Self::Heard).
    Settle(u64),
    Heard,
    /// The sender has lost its connection to a rank, for this reason.
    Lost(usize, String),
    Ping,
    /// What timely takes for an empty container.
    #[default]
    Nothing,
}

#[derive(Clone)]
pub enum Step {
    Exchange,
    Gather(u64),
    Finish,
    Fail(Error),
    /// Ends the job because of another rank's failure, or of one that all ranks have found.
    GiveWay,
}

#[derive(Clone, Default)]
pub struct Packet {
    pub from: usize,
    /// Known only to the sender.
    pub to: usize,
    pub message: Message,
}

impl Packet {
    fn parts(&self) -> (u64, u64, Bytes) {
        let text = |text: String| Bytes::from(text[..text.floor_char_boundary(FRAGMENT_BYTES)].to_owned());
        match &self.message {
            Message::Step(Step::Exchange) => (0, 0, Bytes::new()),
            Message::Step(Step::Gather(value)) => (1, *value, Bytes::new()),
            Message::Step(Step::Finish) => (2, 0, Bytes::new()),
            Message::Step(Step::Fail(error)) => (3, error.kind() as u64, text(error.to_string())),
            Message::Step(Step::GiveWay) => (4, 0, Bytes::new()),
            Message::Fragment { bytes, is_last } => (5, u64::from(*is_last), bytes.clone()),
            Message::Credit(bytes) => (6, *bytes as u64, Bytes::new()),
            Message::Settle(rounds) => (7, *rounds, Bytes::new()),
            Message::Heard => (8, 0, Bytes::new()),
            Message::Lost(rank, reason) => (9, *rank as u64, text(reason.clone())),
            Message::Ping | Message::Nothing => (10, 0, Bytes::new()),
        }
    }
}

impl ContainerBytes for Packet {
    fn from_bytes(frame: timely::bytes::arc::Bytes) -> Self {
        struct Frame(timely::bytes::arc::Bytes);
        impl AsRef<[u8]> for Frame {
            fn as_ref(&self) -> &[u8] {
                &self.0
            }
        }
        let mut bytes = Bytes::from_owner(Frame(frame));
        let head = bytes.split_to(HEAD_BYTES);
        let [from, tag, number] = [0, 1, 2].map(|word| u64::from_le_bytes(head.as_chunks().0[word]));
        let text = || String::from_utf8_lossy(&bytes).into_owned();
        let message = match tag {
            0 => Message::Step(Step::Exchange),
            1 => Message::Step(Step::Gather(number)),
            2 => Message::Step(Step::Finish),
            3 => Message::Step(Step::Fail(Error::new(kind_of(number), text()))),
            4 => Message::Step(Step::GiveWay),
            5 => Message::Fragment { bytes, is_last: number == 1 },
            6 => Message::Credit(number as usize),
            7 => Message::Settle(number),
            8 => Message::Heard,
            9 => Message::Lost(number as usize, text()),
            _ => Message::Ping,
        };
        Self { from: from as usize, to: 0, message }
    }

    fn length_in_bytes(&self) -> usize {
        HEAD_BYTES + self.parts().2.len()
    }

    fn into_bytes<W: Write>(&self, writer: &mut W) {
        let (tag, number, bytes) = self.parts();
        let head = [self.from as u64, tag, number].map(u64::to_le_bytes);
        writer.write_all(head.as_flattened()).and_then(|()| writer.write_all(&bytes)).expect("timely has made room");
    }
}

/// Every rank runs one version, so a kind's number means the same to all.
fn kind_of(number: u64) -> ErrorKind {
    use ErrorKind::*;
    let kinds = [Plan, Io, Schema, Data, Arithmetic, Closure, Limit, Cancelled, TimedOut, Cluster];
    kinds.into_iter().find(|&kind| kind as u64 == number).unwrap_or(Internal)
}

impl Accountable for Packet {
    fn record_count(&self) -> i64 {
        i64::from(!matches!(self.message, Message::Nothing))
    }
}

/// Sends each packet to the rank that it names.
pub struct ByAddress;

impl Distributor<Packet> for ByAddress {
    fn partition<T: Clone, P: Push<Envelope<T, Packet>>>(
        &mut self,
        packet: &mut Packet,
        stamp: &Stamp<T>,
        ranks: &mut [P],
    ) {
        let to = packet.to;
        Envelope::push_at(packet, stamp.clone(), &mut ranks[to]);
    }

    fn flush<T: Clone, P: Push<Envelope<T, Packet>>>(&mut self, _: &Stamp<T>, _: &mut [P]) {}
}
