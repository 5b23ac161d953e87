//! Sends a file to an object store in parts while it is being written. It appears when the upload is completed.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use object_store::MultipartUpload;
use parking_lot::{Condvar, Mutex};
use tokio::task::JoinHandle;

use super::Upload;
use super::remote::{runtime, wait};
use crate::data::BufferPool;

/// S3 takes at most 10,000 parts, all but the last of at least 5 MiB. Ours grow, so that 5 TiB fit.
const FIRST_PART_BYTES: usize = 5 << 20;
const PARTS_PER_DOUBLING: usize = 1000;
const MOST_IN_FLIGHT: usize = 8;
/// A request may time out after 30 seconds, so parts must not share a slow line.
const QUICK_PART: Duration = Duration::from_secs(3);

/// Limits the parts that all files have under way, to as many as the line has shown that it takes.
#[derive(Default)]
pub struct Throttle {
    /// How many are under way, and how many may be beyond the first.
    state: Mutex<(usize, usize)>,
    freed: Condvar,
}

struct Slot {
    throttle: Arc<Throttle>,
    bytes: usize,
    start: Instant,
}

pub struct Multipart {
    /// Until it is completed.
    upload: Option<Box<dyn MultipartUpload>>,
    throttle: Arc<Throttle>,
    part: Vec<u8>,
    parts: usize,
    len: u64,
    sending: Vec<JoinHandle<object_store::Result<()>>>,
}

impl Throttle {
    fn enter(self: &Arc<Self>, bytes: usize) -> Slot {
        let mut state = self.state.lock();
        let further_that_fit = (BufferPool::cache_bytes() / bytes.max(1)).saturating_sub(1);
        self.freed.wait_while(&mut state, |(in_flight, further)| *in_flight > further_that_fit.min(*further));
        state.0 += 1;
        Slot { throttle: self.clone(), bytes, start: Instant::now() }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let (in_flight, further) = &mut *self.throttle.state.lock();
        *in_flight -= 1;
        // A small part says little of the line, unless it is slow.
        let is_quick =
            self.start.elapsed() < QUICK_PART.mul_f64((self.bytes as f64 / FIRST_PART_BYTES as f64).clamp(0.1, 1.0));
        *further = if is_quick { (*further + 1).min(MOST_IN_FLIGHT - 1) } else { further.saturating_sub(1) };
        self.throttle.freed.notify_all();
    }
}

impl Multipart {
    pub fn new(upload: Box<dyn MultipartUpload>, throttle: Arc<Throttle>) -> Self {
        Self { upload: Some(upload), throttle, part: Vec::new(), parts: 0, len: 0, sending: Vec::new() }
    }

    fn send_part(&mut self) -> io::Result<()> {
        let (slot, runtime) = (self.throttle.enter(self.part.len()), runtime()?);
        let _entered = runtime.enter();
        let sent = self.upload.as_mut().expect("it is open").put_part(std::mem::take(&mut self.part).into());
        self.parts += 1;
        self.sending.push(runtime.spawn(async move {
            let _slot = slot;
            sent.await
        }));
        let finished = self.sending.extract_if(.., |part| part.is_finished()).collect();
        all_sent(finished)
    }
}

fn all_sent(parts: Vec<JoinHandle<object_store::Result<()>>>) -> io::Result<()> {
    wait(async { futures_util::future::join_all(parts).await.into_iter().try_for_each(|sent| Ok(sent??)) })
}

impl Write for Multipart {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let part_bytes = FIRST_PART_BYTES << (self.parts / PARTS_PER_DOUBLING);
        let count = bytes.len().min(part_bytes - self.part.len());
        self.part.extend_from_slice(&bytes[..count]);
        self.len += count as u64;
        if self.part.len() == part_bytes {
            self.send_part()?;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Upload for Multipart {
    fn finish(&mut self) -> io::Result<u64> {
        if !self.part.is_empty() || self.parts == 0 {
            self.send_part()?;
        }
        all_sent(std::mem::take(&mut self.sending)).map(|()| self.len)
    }

    fn publish(mut self: Box<Self>, _: Option<&str>) -> io::Result<()> {
        let mut upload = self.upload.take().expect("it is open");
        wait(async move {
            let completed = upload.complete().await;
            if completed.is_err() {
                let _ = upload.abort().await;
            }
            Ok(completed.map(drop)?)
        })
    }
}

impl Drop for Multipart {
    fn drop(&mut self) {
        self.sending.iter().for_each(JoinHandle::abort);
        if let Some(mut upload) = self.upload.take() {
            let _ = wait(async move { Ok(upload.abort().await?) });
        }
    }
}
