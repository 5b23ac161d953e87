//! The first rows of a stream, found without reading all of it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::data::Chunk;
use crate::error::Result;
use crate::kernels::gather::retain;
use crate::runtime::exchange::{MaterializedRows, ShuffleBlock};
use crate::runtime::{Halt, Job, Pushed, Sink, Source, Stream};

/// With `reads_all`, the rest of the stream still runs, and its rows are dropped.
pub fn first_rows(job: &Job, input: &Stream, limit: usize, reads_all: bool) -> Result<MaterializedRows> {
    let workers = job.run(input, &Limit { job, limit, reads_all, taken: 0.into() })?;
    let (mut blocks, mut wanted) = (Vec::new(), limit);
    let mut taken = Vec::from_iter(workers.into_iter().flat_map(|worker| worker.blocks));
    taken.sort_by_key(|block| block.morsel);
    for mut block in taken {
        if wanted == 0 {
            break;
        }
        if block.rows.len() > wanted {
            block.rows = block.rows.load()?.slice(0, wanted).into();
        }
        wanted -= block.rows.len();
        blocks.push(block);
    }
    Ok(MaterializedRows::by_morsel(blocks, vec![input.morsels()]))
}

/// Morsels are taken in order, so once those taken hold enough rows, no later one matters.
struct Limit<'a> {
    job: &'a Job,
    limit: usize,
    reads_all: bool,
    taken: AtomicUsize,
}

#[derive(Default)]
struct Taken {
    blocks: Vec<ShuffleBlock>,
    rows: usize,
    /// Those of them that the other workers know of.
    counted: usize,
}

impl Sink for Limit<'_> {
    type Local = Taken;

    fn start(&self) -> Taken {
        Taken::default()
    }

    fn push(&self, taken: &mut Taken, morsel: usize, chunk: Chunk) -> Pushed {
        let chunk = retain(&chunk.slice(0, chunk.len().min(self.limit - taken.rows)));
        taken.rows += chunk.len();
        if !chunk.is_empty() {
            taken.blocks.push(ShuffleBlock { bucket: 0, morsel, rows: self.job.keep(chunk)? });
        }
        // Only this worker's own rows are sure to come before the rest of its morsel.
        if taken.rows == self.limit && !self.reads_all { Err(Halt::Enough) } else { Ok(()) }
    }

    fn end_morsel(&self, taken: &mut Taken, _: usize) -> Result<()> {
        self.taken.fetch_add(taken.rows - std::mem::replace(&mut taken.counted, taken.rows), Relaxed);
        Ok(())
    }

    fn is_satisfied(&self) -> bool {
        self.taken.load(Relaxed) >= self.limit && !self.reads_all
    }
}
