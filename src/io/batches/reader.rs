//! A table over a user's `RecordBatchReader`, which can be read once and whose length is not known.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchReader};
use arrow::datatypes::SchemaRef;
use parking_lot::Mutex;

use super::{BatchDecoder, Binding};
use crate::error::{Error, ErrorKind, Result, closure_panicked};
use crate::io::{ASSUMED_ROWS, Layout, OpenTable, Table};
use crate::runtime::{Job, Output, Pushed, Source};

/// A source says up front how many morsels it has. Those past the end are empty, and the last takes whatever is left.
const MORSELS: usize = 4096;
const NAME: &str = "`from_batch_reader`";

type Reader = Box<dyn RecordBatchReader + Send>;

pub struct ReaderTable {
    /// `None` once a job has taken it.
    reader: Arc<Mutex<Option<Reader>>>,
    schema: SchemaRef,
    layout: Arc<Layout>,
}

struct OpenReader {
    reader: Arc<Mutex<Option<Reader>>>,
    layout: Arc<Layout>,
    binding: Arc<Binding>,
}

struct ReaderScan {
    decoder: BatchDecoder,
    job: Job,
    feed: Mutex<Feed>,
}

/// A batch, or some rows of one, with the number of that batch and of its first row.
struct Slice {
    batch: RecordBatch,
    number: usize,
    first_row: usize,
}

/// Deals the reader's rows out to morsels, in their order.
struct Feed {
    /// `None` at its end.
    reader: Option<Reader>,
    batches_read: usize,
    rest: Option<Slice>,
    /// How many more rows the query may need.
    wanted: usize,
    morsel_rows: usize,
    morsel_bytes: usize,
    next_morsel: usize,
    /// The rows of morsels whose workers have been overtaken.
    waiting: HashMap<usize, Result<Vec<Slice>>>,
}

impl ReaderTable {
    pub fn new(reader: Reader, layout: Layout) -> Self {
        Self { schema: reader.schema(), reader: Arc::new(Mutex::new(Some(reader))), layout: Arc::new(layout) }
    }
}

impl Table for ReaderTable {
    fn describe(&self) -> String {
        "a reader of batches".to_owned()
    }

    fn open(&self, _job: &Job) -> Result<Arc<dyn OpenTable>> {
        let binding = Binding::for_scan(&self.layout, self.schema.fields()).map_err(|error| error.at(NAME))?;
        Ok(Arc::new(OpenReader { reader: self.reader.clone(), layout: self.layout.clone(), binding: binding.into() }))
    }

    fn can_repeat(&self) -> bool {
        false
    }

    fn is_in_memory(&self) -> bool {
        true
    }
}

impl OpenTable for OpenReader {
    fn estimated_rows(&self) -> u64 {
        ASSUMED_ROWS
    }

    fn scan(self: Arc<Self>, leaves: &[usize], job: &Job) -> Result<Arc<dyn Source>> {
        self.scan_first(leaves, usize::MAX, job)
    }

    fn scan_first(self: Arc<Self>, leaves: &[usize], limit: usize, job: &Job) -> Result<Arc<dyn Source>> {
        let decoder = BatchDecoder::new(&self.layout, &self.binding, leaves)?;
        let reader = self.reader.lock().take().ok_or_else(|| {
            Error::plan("an earlier job has read the batches, and a reader cannot start again")
                .with_help("add `.cache()` to the set before its first job, or make a new reader")
                .at(NAME)
        })?;
        let feed = Feed {
            reader: Some(reader),
            batches_read: 0,
            rest: None,
            wanted: limit,
            morsel_rows: job.sizes().morsel_rows,
            morsel_bytes: job.sizes().morsel_bytes,
            next_morsel: 0,
            waiting: HashMap::new(),
        };
        Ok(Arc::new(ReaderScan { decoder, job: job.clone(), feed: Mutex::new(feed) }))
    }
}

impl Source for ReaderScan {
    fn morsels(&self) -> usize {
        MORSELS
    }

    fn read(&self, morsel: usize, output: Output) -> Pushed {
        let mut slices = self.feed.lock().take(morsel)?;
        while !slices.is_empty() {
            for Slice { batch, number, first_row } in slices {
                let start = if first_row > 0 { format!(" after its first {first_row} rows") } else { String::new() };
                self.decoder.push(&self.job, &batch, &|| format!("{NAME}, batch {number}{start}").into(), output)?;
            }
            slices = if morsel == MORSELS - 1 { self.feed.lock().next_slices()? } else { Vec::new() };
        }
        Ok(())
    }
}

impl Feed {
    fn take(&mut self, morsel: usize) -> Result<Vec<Slice>> {
        while self.next_morsel <= morsel {
            let slices = self.next_slices();
            self.waiting.insert(self.next_morsel, slices);
            self.next_morsel += 1;
        }
        self.waiting.remove(&morsel).unwrap_or_else(|| Err(Error::internal("a reader's morsel was read twice")))
    }

    /// About a morsel's worth, or none at the end.
    fn next_slices(&mut self) -> Result<Vec<Slice>> {
        let (mut slices, mut rows, mut bytes) = (Vec::new(), 0, 0);
        while rows < self.morsel_rows
            && bytes < self.morsel_bytes
            && self.wanted > 0
            && let Some(Slice { batch, number, first_row }) = self.next_slice()?
        {
            let (len, all) = (batch.num_rows().min(self.morsel_rows), batch.num_rows());
            self.rest =
                (len < all).then(|| Slice { batch: batch.slice(len, all - len), number, first_row: first_row + len });
            (rows, bytes) = (rows + len, bytes + batch.get_array_memory_size());
            self.wanted = self.wanted.saturating_sub(len);
            slices.push(Slice { batch: batch.slice(0, len), number, first_row });
        }
        Ok(slices)
    }

    fn next_slice(&mut self) -> Result<Option<Slice>> {
        if self.rest.is_some() {
            return Ok(self.rest.take());
        }
        // A reader that has ended, failed or panicked is not asked again.
        let (Some(mut reader), number) = (self.reader.take(), self.batches_read) else { return Ok(None) };
        let place = || format!("{NAME}, batch {number}");
        let next =
            catch_unwind(AssertUnwindSafe(|| reader.next())).map_err(|panic| closure_panicked(&place(), &*panic))?;
        let failed =
            |cause| Error::new(ErrorKind::Io, format!("the reader failed: {cause}")).with_source(cause).at(place());
        let Some(batch) = next.transpose().map_err(failed)? else { return Ok(None) };
        (self.reader, self.batches_read) = (Some(reader), number + 1);
        Ok(Some(Slice { batch, number, first_row: 0 }))
    }
}
