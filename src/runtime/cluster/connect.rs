//! Connects each pair of ranks once: the higher calls the lower. A rank listens only until its callers have come.

use std::io;
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use super::{Members, greeting};
use crate::error::{Error, Result};

/// How long a connection may stay silent before it has proved itself.
const GREETING_TIME: Duration = Duration::from_secs(5);
/// Further strangers are turned away at once. A rank among them calls again.
const MOST_OPEN_GREETINGS: usize = 256;
const HELP: &str =
    "start every rank with the same ARROWSET_HOSTS and ARROWSET_SECRET, or raise ARROWSET_CLUSTER_TIMEOUT";

/// A socket for each rank but this one.
pub fn to_all(members: &Arc<Members>) -> Result<Vec<Option<TcpStream>>> {
    members.check()?;
    let (started, own) = (Instant::now(), members.rank);
    let listen = || {
        let listener = TcpListener::bind(&*members.addresses(own)?);
        listener.and_then(|listener| listener.set_nonblocking(true).map(|()| listener)).map_err(|cause| {
            members
                .error(own, format!("cannot listen: {cause}"))
                .with_help("give this rank a free port on its own machine")
        })
    };
    let listener = (own + 1 < members.hosts.len()).then(listen).transpose()?;
    std::thread::scope(|scope| {
        let calls: Vec<_> = (0..own).map(|rank| scope.spawn(move || call(members, rank, started))).collect();
        let higher = listener.map_or(Ok(Vec::new()), |listener| accept(members, &listener, started));
        let lower = calls.into_iter().map(|call| call.join().map_err(|_| Error::internal("connecting panicked"))?);
        let lower = lower.collect::<Result<Vec<_>>>()?;
        Ok(lower.into_iter().map(Some).chain([None]).chain(higher?.into_iter().map(Some)).collect())
    })
}

fn call(members: &Members, rank: usize, started: Instant) -> Result<TcpStream> {
    let attempt = |address| {
        let mut socket = TcpStream::connect_timeout(&address, GREETING_TIME.min(members.timeout))?;
        socket.set_read_timeout(Some(GREETING_TIME.min(members.timeout)))?;
        greeting::call(&mut socket, members, rank).map(|()| socket)
    };
    let mut obstacle = String::new();
    let mut was_refused = false;
    while started.elapsed() < members.timeout {
        let addresses = members.addresses(rank).inspect_err(|error| obstacle = error.to_string());
        for outcome in addresses.into_iter().flatten().map(attempt) {
            match outcome {
                Ok(socket) => return Ok(socket),
                // A refusal says more than the silence after that rank has given up.
                Err(_) if was_refused => {}
                Err(cause) => (obstacle, was_refused) = (cause.to_string(), is_refusal(&cause)),
            }
        }
        pause(started);
    }
    Err(members.error(rank, format!("could not be joined within {:?}: {obstacle}", members.timeout)).with_help(HELP))
}

/// The sockets of the higher ranks, in order.
fn accept(members: &Arc<Members>, listener: &TcpListener, started: Instant) -> Result<Vec<TcpStream>> {
    let first = members.rank + 1;
    let mut sockets: Vec<_> = (first..members.hosts.len()).map(|_| None).collect();
    let ((sender, greeted), mut open, mut has_refused) = (channel(), 0, false);
    while let Some(missing) = sockets.iter().position(Option::is_none) {
        if started.elapsed() >= members.timeout {
            let refusal =
                if has_refused { "; a caller with another secret, list of hosts or version was refused" } else { "" };
            let problem = format!("did not join within {:?}{refusal}", members.timeout);
            return Err(members.error(first + missing, problem).with_help(HELP));
        }
        match listener.accept() {
            // A thread each, so that a silent stranger holds nobody up.
            Ok((socket, _)) if open < MOST_OPEN_GREETINGS => {
                let (members, sender) = (members.clone(), sender.clone());
                let greet = move || drop(sender.send(answer(socket, &members)));
                open += usize::from(std::thread::Builder::new().spawn(greet).is_ok());
            }
            Ok(_) => {}
            Err(_) => pause(started),
        }
        for outcome in greeted.try_iter() {
            open -= 1;
            match outcome {
                Ok((rank, socket)) if (first..members.hosts.len()).contains(&rank) => {
                    sockets[rank - first] = Some(socket)
                }
                Ok(_) => {}
                Err(cause) => has_refused |= is_refusal(&cause),
            }
        }
    }
    Ok(sockets.into_iter().flatten().collect())
}

fn answer(mut socket: TcpStream, members: &Members) -> io::Result<(usize, TcpStream)> {
    socket.set_nonblocking(false)?;
    socket.set_read_timeout(Some(GREETING_TIME))?;
    Ok((greeting::answer(&mut socket, members)?, socket))
}

fn is_refusal(cause: &io::Error) -> bool {
    cause.kind() == io::ErrorKind::PermissionDenied
}

/// Short at first, since processes that are started together are ready together.
fn pause(started: Instant) {
    std::thread::sleep((started.elapsed() / 8).clamp(Duration::from_micros(200), Duration::from_millis(50)));
}
