//! The thread that runs this process's timely worker, and so keeps it in touch however busy the job's threads are.
//!
//! Its one dataflow has two lanes. The timestamp of the first is the round, and its frontier passes a round once all
//! that was sent in it has arrived everywhere. The second, for credit and signs of life, has no time.

use std::cell::RefCell;
use std::net::TcpStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::sync::{Arc, OnceLock};
use std::thread::{JoinHandle, Thread};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use timely::communication::allocator::ProcessBuilder;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::{Allocator, Hooks};
use timely::container::CapacityContainerBuilder;
use timely::dataflow::channels::pact::DistributorPact;
use timely::dataflow::operators::{Input, Operator};
use timely::dataflow::{InputHandle, Scope};
use timely::worker::{Config, Worker};

use super::Members;
use super::frames::{Connection, Frames};
use super::health::Health;
use super::packet::{ByAddress, Message, Packet, Step};
use crate::error::{Result, panic_text};

const PINGS_PER_TIMEOUT: u32 = 10;

pub enum Command {
    /// To a rank, in the current round if it is a step or a fragment.
    Send(usize, Message),
    EndRound,
    /// From the thread that reads a rank's socket.
    Lose(usize, String),
    Leave,
}

pub enum Event {
    /// The round, which counts only for a step or a fragment.
    Arrived(u64, Packet),
    /// So many rounds are complete.
    Completed(u64),
    /// [`Health`] has more to say.
    Lost,
}

pub struct Link {
    commands: Commands,
    pub events: Receiver<Event>,
    pub health: Arc<Mutex<Health>>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Clone)]
struct Commands(Sender<Command>, Arc<OnceLock<Thread>>);

impl Commands {
    fn give(&self, command: Command) {
        let _has_left = self.0.send(command);
        self.1.get().into_iter().for_each(Thread::unpark);
    }
}

impl Link {
    pub fn start(members: Arc<Members>, sockets: Vec<Option<TcpStream>>) -> Result<Self> {
        let ((commands, inbox), (outbox, events)) = (channel(), channel());
        let (commands, health) =
            (Commands(commands, Arc::default()), Arc::new(Mutex::new(Health::new(members.clone()))));
        let connect = |(rank, socket): (usize, Option<TcpStream>)| {
            let Some(socket) = socket else { return Ok(None) };
            socket.set_nodelay(true).and(socket.set_read_timeout(Some(members.timeout)))?;
            let commands = commands.clone();
            let report_loss = Box::new(move |reason| commands.give(Command::Lose(rank, reason)));
            Ok(Some(Arc::new(Connection {
                socket,
                ranks: [members.rank, rank],
                timeout: members.timeout,
                report_loss,
            })))
        };
        let started =
            sockets.into_iter().enumerate().map(connect).collect::<std::io::Result<_>>().and_then(|connections| {
                let post = Post {
                    members: members.clone(),
                    connections,
                    commands: inbox,
                    events: outbox,
                    health: health.clone(),
                };
                let own_thread = commands.1.clone();
                std::thread::Builder::new().name("arrowset-cluster".into()).spawn(move || {
                    own_thread.get_or_init(std::thread::current);
                    post.run();
                })
            });
        let thread = started.map_err(|cause| members.error(members.rank, format!("cannot start: {cause}")))?;
        Ok(Self { commands, events, health, thread: Some(thread) })
    }

    pub fn give(&self, command: Command) {
        self.commands.give(command);
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.give(Command::Leave);
        let _reported_as_a_loss = self.thread.take().map(JoinHandle::join);
    }
}

/// The thread's side of a link.
struct Post {
    members: Arc<Members>,
    connections: Vec<Option<Arc<Connection>>>,
    commands: Receiver<Command>,
    events: Sender<Event>,
    health: Arc<Mutex<Health>>,
}

type Lane = InputHandle<u64, CapacityContainerBuilder<Packet>>;
type Arrivals = Rc<RefCell<Vec<Event>>>;

impl Post {
    fn run(self) {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.connect_and_serve()));
        let reason = match outcome {
            Ok(Ok(())) => return,
            Ok(Err(cause)) => cause.to_string(),
            Err(panic) => panic_text(&*panic).to_owned(),
        };
        self.health.lock().note_loss(self.members.rank, reason);
    }

    fn connect_and_serve(&self) -> std::io::Result<()> {
        struct Closing<'a>(&'a [Option<Arc<Connection>>]);
        impl Drop for Closing<'_> {
            fn drop(&mut self) {
                self.0.iter().flatten().for_each(|connection| connection.close());
            }
        }
        let hooks = Hooks::default();
        let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
        let sockets = self.connections.iter().map(|connection| connection.clone().map(Frames::new)).collect();
        let (mut builders, socket_threads) =
            initialize_networking_from_sockets(local, sockets, self.members.rank, 1, hooks)?;
        // After a panic of the worker they panic too, and joining them would abort the process.
        let socket_threads = std::mem::ManuallyDrop::new(socket_threads);
        {
            let _closing = Closing(&self.connections);
            // A worker without a clock never parks.
            let clock = Some(Instant::now());
            self.serve(&mut Worker::new(Config::default(), Allocator::Tcp(builders.remove(0).build()), clock));
        }
        drop(std::mem::ManuallyDrop::into_inner(socket_threads));
        Ok(())
    }

    fn serve(&self, worker: &mut Worker) {
        let arrivals = Arrivals::default();
        let [mut rounds, mut control] = worker.dataflow(|scope| [(); 2].map(|()| lane(scope, arrivals.clone())));
        let (own, ping_interval) =
            (self.members.rank, (self.members.timeout / PINGS_PER_TIMEOUT).min(Duration::from_secs(1)));
        let send =
            |lane: &mut Lane, to: usize, message: Message| lane.send_batch(&mut Packet { from: own, to, message });
        let others = || (0..self.members.hosts.len()).filter(move |&rank| rank != own);
        let mut pinged = Instant::now();
        loop {
            let mut losses = Vec::new();
            loop {
                match self.commands.try_recv() {
                    Ok(Command::Send(to, message @ (Message::Step(_) | Message::Fragment { .. }))) => {
                        send(&mut rounds, to, message)
                    }
                    Ok(Command::Send(to, message)) => send(&mut control, to, message),
                    Ok(Command::EndRound) => rounds.advance_to(rounds.time() + 1),
                    Ok(Command::Lose(rank, reason)) => losses.push((rank, reason)),
                    Ok(Command::Leave) | Err(TryRecvError::Disconnected) => return,
                    Err(TryRecvError::Empty) => break,
                }
            }
            if pinged.elapsed() >= ping_interval {
                others().for_each(|rank| send(&mut control, rank, Message::Ping));
                pinged = Instant::now();
            }
            // A rank's last words count before its loss does.
            worker.step_or_park(Some(if losses.is_empty() { ping_interval } else { Duration::ZERO }));
            for event in arrivals.take() {
                if let Some(rank) = self.pass_on(event) {
                    send(&mut control, rank, Message::Heard);
                }
            }
            for (lost, reason) in losses {
                // Otherwise they might blame this rank, if it leaves before they notice.
                others().for_each(|rank| send(&mut control, rank, Message::Lost(lost, reason.clone())));
                self.lose(lost, reason);
            }
        }
    }

    /// Returns the rank that waits to be heard, if there is one.
    fn pass_on(&self, event: Event) -> Option<usize> {
        if let Event::Arrived(round, Packet { from, message, .. }) = &event {
            match message {
                Message::Ping => return None,
                Message::Settle(rounds) => {
                    self.health.lock().note_settled(*from, *rounds);
                    return Some(*from);
                }
                Message::Lost(rank, reason) if *rank != self.members.rank => self.lose(*rank, reason.clone()),
                Message::Step(Step::Fail(_)) => self.health.lock().note_failure(*round),
                _ => {}
            }
        }
        let _nobody_waits = self.events.send(event);
        None
    }

    fn lose(&self, rank: usize, reason: String) {
        self.health.lock().note_loss(rank, reason);
        let _nobody_waits = self.events.send(Event::Lost);
    }
}

fn lane(scope: Scope<u64>, arrivals: Arrivals) -> Lane {
    let (lane, packets) = scope.new_input::<Packet>();
    let mut completed = 0;
    packets.sink(DistributorPact(|_| ByAddress), "lane", move |(input, frontier)| {
        let mut arrivals = arrivals.borrow_mut();
        input.for_each(|round, packet| {
            arrivals.push(Event::Arrived(*round.stamp().expect_singleton(), std::mem::take(packet)))
        });
        if let Some(&open) = frontier.frontier().first().filter(|&&open| open > completed) {
            completed = open;
            arrivals.push(Event::Completed(completed));
        }
    });
    lane
}
