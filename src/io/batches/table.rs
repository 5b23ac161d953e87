//! A table over a user's Arrow batches. Morsels are equal ranges of rows, however those are cut into batches.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::Fields;
use hashbrown::HashMap;

use super::{BatchDecoder, Binding, Dictionaries, columns_of};
use crate::data::Shape;
use crate::error::Result;
use crate::io::inference::{row_of, union_of};
use crate::io::{Layout, OpenTable, Table};
use crate::runtime::{Job, Output, Pushed, Source};

pub struct BatchTable {
    batches: Arc<[RecordBatch]>,
    layout: Arc<Layout>,
}

struct OpenBatches {
    batches: Arc<[RecordBatch]>,
    layout: Arc<Layout>,
    /// One per distinct schema.
    bindings: Vec<Arc<Binding>>,
    /// One per batch.
    places: Vec<BatchRange>,
    rows: usize,
}

struct BatchRange {
    /// The batch's rows among those of the table.
    rows: Range<usize>,
    binding: usize,
}

struct BatchScan {
    table: Arc<OpenBatches>,
    /// One per binding.
    decoders: Vec<BatchDecoder>,
    dictionaries: Dictionaries,
    batch_rows: usize,
    morsel_rows: usize,
}

impl BatchTable {
    pub fn new(batches: Vec<RecordBatch>, layout: Layout) -> Self {
        Self { batches: batches.into(), layout: Arc::new(layout) }
    }
}

/// The row that holds the columns of all the batches.
pub fn infer_batches(batches: &[RecordBatch]) -> Result<Shape> {
    let columns = batches.iter().map(|batch| {
        let mut columns = columns_of(batch.schema_ref().fields());
        for ((_, member), array) in columns.iter_mut().zip(batch.columns()) {
            member.iter_mut().for_each(|member| member.storage.is_complete = array.logical_null_count() == 0);
        }
        columns
    });
    row_of(union_of(columns)?).map_err(|error| error.at("the batches"))
}

pub fn infer_fields(fields: &Fields) -> Result<Shape> {
    row_of(union_of([columns_of(fields)])?).map_err(|error| error.at("the schema"))
}

impl Table for BatchTable {
    fn is_in_memory(&self) -> bool {
        true
    }

    fn describe(&self) -> String {
        format!("{} rows in memory", self.batches.iter().map(RecordBatch::num_rows).sum::<usize>())
    }

    fn open(&self, _job: &Job) -> Result<Arc<dyn OpenTable>> {
        let (mut bindings, mut places, mut rows) = (Vec::new(), Vec::with_capacity(self.batches.len()), 0);
        let mut known = HashMap::<&Fields, usize>::new();
        let mut previous: Option<(&Fields, usize)> = None;
        for (index, batch) in self.batches.iter().enumerate() {
            let fields = batch.schema_ref().fields();
            let binding = match previous {
                Some((same, binding)) if std::ptr::eq(&fields[..], &same[..]) => binding,
                _ => *known.entry(fields).or_insert(bindings.len()),
            };
            if binding == bindings.len() {
                let new =
                    Binding::for_scan(&self.layout, fields).map_err(|error| error.at(format!("batch {index}")))?;
                bindings.push(Arc::new(new));
            }
            previous = Some((fields, binding));
            places.push(BatchRange { rows: rows..rows + batch.num_rows(), binding });
            rows += batch.num_rows();
        }
        Ok(Arc::new(OpenBatches { batches: self.batches.clone(), layout: self.layout.clone(), bindings, places, rows }))
    }
}

impl OpenTable for OpenBatches {
    fn estimated_rows(&self) -> u64 {
        self.rows as u64
    }

    fn can_be_sampled(&self) -> bool {
        true
    }

    fn scan(self: Arc<Self>, leaves: &[usize], job: &Job) -> Result<Arc<dyn Source>> {
        let decoder = |binding| BatchDecoder::new(&self.layout, binding, leaves);
        let (decoders, dictionaries) =
            (self.bindings.iter().map(decoder).collect::<Result<_>>()?, Dictionaries::default());
        let batch_rows = job.sizes().batch_rows;
        let morsel_rows = job.sizes().task_rows_among(self.rows);
        Ok(Arc::new(BatchScan { table: self, decoders, dictionaries, batch_rows, morsel_rows }))
    }
}

impl Source for BatchScan {
    fn morsels(&self) -> usize {
        self.table.rows.div_ceil(self.morsel_rows)
    }

    fn read(&self, morsel: usize, output: Output) -> Pushed {
        let places = &self.table.places;
        let mut row = morsel * self.morsel_rows;
        let end = self.table.rows.min(row + self.morsel_rows);
        while row < end {
            let batch = places.partition_point(|place| place.rows.end <= row);
            let len = self.batch_rows.min(end.min(places[batch].rows.end) - row);
            let (decoder, start) = (&self.decoders[places[batch].binding], row - places[batch].rows.start);
            let place = || format!("batch {batch}").into();
            output(decoder.decode(&self.table.batches[batch], start..start + len, &self.dictionaries, &place)?)?;
            row += len;
        }
        Ok(())
    }
}
