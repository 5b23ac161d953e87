//! Makes chunks of Arrow batches, wherever those come from.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::Fields;
use parking_lot::Mutex;

use super::infer::type_name;
use super::{Binding, Dictionaries, missing_value};
use crate::data::{Chunk, Column};
use crate::error::{Error, ErrorKind, Place, Result};
use crate::io::Layout;
use crate::kernels::gather::copy_into_pool;
use crate::kernels::size::{batch_rows_of, bytes_of};
use crate::runtime::{Job, Output, Pushed};

/// Reads some leaves of a record from the batches of one schema.
pub struct BatchDecoder {
    layout: Arc<Layout>,
    binding: Arc<Binding>,
    leaves: Vec<usize>,
    columns: Vec<usize>,
    /// The fields that hold the leaves, in rising order.
    projection: Vec<usize>,
}

impl BatchDecoder {
    pub fn new(layout: &Arc<Layout>, binding: &Arc<Binding>, leaves: &[usize]) -> Result<Self> {
        let wanted = layout.columns_for(leaves);
        binding.check(&wanted)?;
        let columns = Vec::from_iter(binding.present(&wanted));
        let mut projection = Vec::from_iter(columns.iter().map(|&column| binding[column].path[0]));
        projection.sort_unstable();
        projection.dedup();
        Ok(Self { layout: layout.clone(), binding: binding.clone(), leaves: leaves.to_vec(), columns, projection })
    }

    pub fn projection(&self) -> &[usize] {
        &self.projection
    }

    /// Pushes a batch, which may be large, a chunk at a time.
    ///
    /// The chunks are copies. A batch is often one allocation, which a single waiting column would keep whole and uncounted.
    pub fn push(&self, job: &Job, batch: &RecordBatch, place: &dyn Fn() -> Place, output: Output) -> Pushed {
        let (dictionaries, len) = (Dictionaries::default(), batch.num_rows());
        for &position in self.projection.iter().filter(|_| len > 0) {
            let name = self.binding.fields[position].name();
            self.check(batch, position).map_err(|error| error.at(place().and_column(name)))?;
        }
        let step = job.sizes().batch_rows;
        for row in (0..len).step_by(step) {
            let chunk = self.decode(batch, row..len.min(row + step), &dictionaries, place)?;
            let own = |column| if let Column::Flat(_) = column { copy_into_pool(&column) } else { column };
            for part in chunk.batches(batch_rows_of(bytes_of(&chunk) / chunk.len(), step)) {
                output(Chunk::new(part.columns().map(own).collect(), part.len()))?;
            }
        }
        Ok(())
    }

    /// The batch has all the fields, or those of the [`projection`](Self::projection) alone.
    pub fn decode(
        &self,
        batch: &RecordBatch,
        rows: Range<usize>,
        dictionaries: &Dictionaries,
        place: &dyn Fn() -> Place,
    ) -> Result<Chunk> {
        let mut slots = vec![None; self.layout.leaf_count];
        for column in self.columns.iter().map(|&position| &self.binding[position]) {
            let whole = batch.column(self.index_of(column.path[0], batch));
            let array = if rows.len() == whole.len() { whole } else { &whole.slice(rows.start, rows.len()) };
            column.read(array, dictionaries, &mut slots).map_err(|error| error.at(place().and_column(&column.name)))?;
        }
        self.layout.assemble(&self.leaves, slots, rows.len()).map_err(|missing| {
            let place = place().and(format_args!("row {}", rows.start + missing.row));
            missing_value(&self.layout.columns[missing.column]).at(place.and_column(&self.binding[missing.column].name))
        })
    }

    /// Where the batch has the field at `position` in the schema.
    fn index_of(&self, position: usize, batch: &RecordBatch) -> usize {
        let is_whole = batch.num_columns() == self.binding.fields.len();
        if is_whole { position } else { self.projection.partition_point(|&own| own < position) }
    }

    /// Nothing makes a program's reader keep to the schema that it declares.
    fn check(&self, batch: &RecordBatch, position: usize) -> Result<()> {
        let field = &self.binding.fields[position];
        let found = match batch.schema_ref().fields().get(self.index_of(position, batch)) {
            Some(own) if own.name() != field.name() => format!("`{}` in its place", own.name()),
            Some(own) if own.data_type() == field.data_type() => return Ok(()),
            Some(own) if type_name(own.data_type()) == type_name(field.data_type()) => "another Arrow type".to_owned(),
            Some(own) => type_name(own.data_type()),
            None => "no such column".to_owned(),
        };
        let message = format!("expected the {} of the source's schema, found {found}", type_name(field.data_type()));
        Err(Error::new(ErrorKind::Schema, message)
            .with_help("give each batch the schema's columns, in its order and types"))
    }
}

/// Reads whole records from the batches that a closure returns, which declare no schema up front.
pub struct ResultDecoder {
    layout: Arc<Layout>,
    /// That of the last batch.
    decoder: Mutex<Option<Arc<BatchDecoder>>>,
}

impl ResultDecoder {
    pub fn new(layout: Layout) -> Self {
        Self { layout: Arc::new(layout), decoder: Mutex::default() }
    }

    pub fn decode(&self, batch: &RecordBatch) -> Result<Chunk> {
        let decoder = self.decoder_for(batch.schema_ref().fields())?;
        decoder.decode(batch, 0..batch.num_rows(), &Dictionaries::default(), &Place::default)
    }

    fn decoder_for(&self, fields: &Fields) -> Result<Arc<BatchDecoder>> {
        let mut last = self.decoder.lock();
        if let Some(decoder) = last.as_ref().filter(|decoder| decoder.binding.fields == *fields) {
            return Ok(decoder.clone());
        }
        let (binding, leaves) = (Binding::new(&self.layout, fields)?, Vec::from_iter(0..self.layout.leaf_count));
        Ok(last.insert(BatchDecoder::new(&self.layout, &binding.into(), &leaves)?.into()).clone())
    }
}
