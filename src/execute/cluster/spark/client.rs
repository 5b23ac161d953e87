//! The driver's requests to the JVM that holds the `SparkContext`.

use std::io::BufReader;
use std::ops::Range;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use parking_lot::Mutex;

use super::frame::{self, Frame};
use crate::error::{Error, Result};
use crate::execute::cluster::dataset::DatasetId;
use crate::execute::cluster::{Capacity, Cluster, Fetch, Receiver, Stage};
use crate::runtime::Stop;

/// Keeps a stage's name readable in Spark's UI.
const LONGEST_NAME: usize = 300;

pub struct Spark {
    connection: Mutex<Connection>,
    /// The slots when it started, which every process takes for the default parallelism.
    pub first_slots: usize,
}

struct Connection {
    socket: BufReader<UnixStream>,
    log: PathBuf,
}

impl Spark {
    /// Waits until the application has its executors.
    pub fn new(socket: UnixStream, log: PathBuf) -> Result<Self> {
        let mut connection = Connection { socket: BufReader::new(socket), log };
        Ok(Self { first_slots: connection.next()?.numbers[0], connection: connection.into() })
    }
}

impl Connection {
    fn send(&self, tag: u8, numbers: &[u64], bytes: &[u8]) -> Result<()> {
        frame::write(self.socket.get_ref(), tag, numbers, bytes).map_err(|cause| self.lost(&cause))
    }

    fn next(&mut self) -> Result<Frame> {
        match frame::read(&mut self.socket).map_err(|cause| self.lost(&cause))? {
            Frame { tag: frame::FAILED, bytes, .. } => Err(Error::cluster(String::from_utf8_lossy(&bytes))
                .with_help(format!("Spark's log is in {}", self.log.display()))),
            frame => Ok(frame),
        }
    }

    fn lost(&self, cause: &std::io::Error) -> Error {
        super::submit::failed(&format!("Spark's driver has ended ({cause})"), &self.log)
    }
}

impl Fetch for Spark {
    fn fetch(&self, dataset: DatasetId, partitions: Range<usize>, receive: Receiver) -> Result<()> {
        let mut connection = self.connection.lock();
        connection.send(frame::FETCH, &[dataset, partitions.start as u64, partitions.end as u64], &[])?;
        let next = || loop {
            match connection.next()? {
                Frame { tag: frame::POLL, .. } => {
                    connection.send(frame::POLL, &[(!Stop::current().is_set()).into()], &[])?
                }
                frame => return Ok(frame),
            }
        };
        frame::receive_messages(next, receive)
    }
}

impl Cluster for Spark {
    fn capacity(&self) -> Result<Capacity> {
        let mut connection = self.connection.lock();
        let numbers = connection.send(frame::CAPACITY, &[], &[]).and_then(|()| connection.next())?.numbers;
        Ok(Capacity { slots: numbers[0], workers: numbers[1] })
    }

    fn upload(&self, dataset: DatasetId, partition: usize, message: Vec<u8>) -> Result<()> {
        self.connection.lock().send(frame::UPLOAD, &[dataset, partition as u64], &message)
    }

    fn run(&self, stage: Stage, follow: &mut dyn FnMut(Vec<(usize, Vec<u8>)>) -> bool) -> Result<()> {
        let name = &stage.name.as_bytes()[..stage.name.floor_char_boundary(LONGEST_NAME)];
        let sizes = [stage.output, stage.tasks as u64, stage.partitions as u64, name.len() as u64];
        let (mut connection, mut reports) = (self.connection.lock(), Vec::new());
        connection.send(frame::STAGE, &[&sizes[..], &stage.inputs].concat(), &[name, &stage.task].concat())?;
        loop {
            match connection.next()? {
                Frame { tag: frame::REPORT, numbers, bytes } => reports.push((numbers[0], bytes)),
                Frame { tag: frame::POLL, .. } => {
                    connection.send(frame::POLL, &[follow(std::mem::take(&mut reports)).into()], &[])?;
                }
                _ => {
                    follow(reports);
                    return Ok(());
                }
            }
        }
    }

    fn release(&self, datasets: &[DatasetId]) -> Result<()> {
        self.connection.lock().send(frame::RELEASE, datasets, &[])
    }
}
