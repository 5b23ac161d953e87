//! A worker's connections to its executor: one for each task, and a spare one on which the next task comes.

use std::io::BufReader;
use std::net::Shutdown;
use std::ops::Range;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread;

use parking_lot::Mutex;

use super::frame::{self, Frame};
use crate::error::{Error, Result};
use crate::execute::cluster::dataset::DatasetId;
use crate::execute::cluster::protocol::{Task, TaskReport};
use crate::execute::cluster::replay::Replay;
use crate::execute::cluster::{Fetch, Receiver, TaskChannel, WORKER_VARIABLE, task};
use crate::runtime::{Signal, Stop, wire};

/// The frames that are read ahead of the task.
const WAITING_FRAMES: usize = 2;

/// `address` is the cluster's slots, a colon and the executor's socket. Returns those slots too.
pub fn serve(address: &str) -> Result<(Arc<Replay>, usize)> {
    let parsed = address.split_once(':').and_then(|(slots, socket)| Some((slots.parse().ok()?, PathBuf::from(socket))));
    let (slots, socket) = parsed
        .ok_or_else(|| Error::cluster(format!("{WORKER_VARIABLE} is set, but not by Spark")).with_help("unset it"))?;
    let replay = Arc::<Replay>::default();
    let shared = replay.clone();
    spawn("arrowset-worker", move || take_tasks(&socket, &shared)).map(|()| (replay, slots))
}

/// The process ends with its executor, wherever its `main` is.
fn take_tasks(socket: &Path, replay: &Arc<Replay>) {
    while let Ok(mut connection) = UnixStream::connect(socket) {
        if let Ok(Frame { tag: frame::TASK, numbers, bytes }) = frame::read(&mut connection) {
            let replay = replay.clone();
            // If this fails the connection closes, and Spark tries the task again.
            let _ = spawn("arrowset-task", move || drop(run_task(connection, &replay, numbers[0], &bytes)));
        }
    }
    let _ = std::fs::remove_file(socket).map(|()| socket.parent().map(std::fs::remove_dir));
    std::process::exit(0);
}

fn run_task(socket: UnixStream, replay: &Replay, index: usize, task: &[u8]) -> Result<()> {
    let ((sender, frames), signal) = (mpsc::sync_channel(WAITING_FRAMES), Signal::default());
    let (_cancellable, mut incoming) =
        (Stop::default().or(&signal).enter(), BufReader::new(socket.try_clone().map_err(lost)?));
    // Spark cancels a task by closing its connection, which must be noticed while the task computes.
    spawn("arrowset-frames", move || {
        while frame::read(&mut incoming).is_ok_and(|frame| sender.send(frame).is_ok()) {}
        signal.cancel();
    })?;
    let (channel, task) = (Arc::new(Channel { socket, frames: frames.into() }), wire::decode::<Task>(task)?);
    let report = match replay.action(&task.log, &*channel) {
        Ok(action) => task::run(&action, &task, index, &(channel.clone() as _)),
        Err(error) => TaskReport { partitions: Vec::new(), outcome: Err(error.into()) },
    };
    frame::write(&channel.socket, frame::REPORT, &[], &wire::encode(&report)?).map_err(lost)
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    let thread = thread::Builder::new().name(name.into()).stack_size(8 << 20).spawn(work);
    thread.map(drop).map_err(|cause| Error::cluster(format!("a worker cannot start a thread: {cause}")))
}

fn lost(cause: impl std::fmt::Display) -> Error {
    Error::cluster(format!("a task cannot reach its executor: {cause}"))
}

struct Channel {
    socket: UnixStream,
    frames: Mutex<mpsc::Receiver<Frame>>,
}

impl Fetch for Channel {
    fn fetch(&self, dataset: DatasetId, partitions: Range<usize>, receive: Receiver) -> Result<()> {
        let (frames, request) = (self.frames.lock(), [dataset, partitions.start as u64, partitions.end as u64]);
        frame::write(&self.socket, frame::FETCH, &request, &[]).map_err(lost)?;
        frame::receive_messages(|| frames.recv().map_err(lost), receive)
    }
}

impl TaskChannel for Channel {
    fn push(&self, partition: usize, message: Vec<u8>) -> Result<()> {
        frame::write(&self.socket, frame::MESSAGE, &[partition as u64], &message).map_err(lost)
    }
}

/// The thread that reads has a handle too.
impl Drop for Channel {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}
