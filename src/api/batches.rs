//! The calls that exchange Arrow batches with a program.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow::error::ArrowError;

use super::{DataSet, Environment};
use crate::error::{BoxError, Result};
use crate::io::{BatchEncoder, BatchTable, ReaderTable, infer_batches, infer_fields};
use crate::typed::closures::{self, BATCH_INPUT, BatchInputTable};
use crate::typed::guard::guard_closure;
use crate::typed::{BatchInputFormat, Record, closed_shape};

impl Environment {
    /// A set over Arrow batches, in one partition. Columns whose type already fits are not copied.
    ///
    /// A struct takes columns by name, and a tuple by position. A [`Row`](crate::Row) takes them all.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// use std::sync::Arc;
    ///
    /// use arrowset::arrow::array::{ArrayRef, Int64Array, RecordBatch};
    ///
    /// let batch = RecordBatch::try_from_iter([("n", Arc::new(Int64Array::from(vec![1, 2])) as ArrayRef)]).unwrap();
    /// assert_eq!(env.from_batches::<i64>([batch]).collect()?, [1, 2]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn from_batches<T: Record>(&self, batches: impl IntoIterator<Item = RecordBatch>) -> DataSet<T> {
        let batches: Vec<_> = batches.into_iter().collect();
        let shape = self.shape_to_read::<T>(&|_| infer_batches(&batches));
        self.scan(shape, 1, |layout| BatchTable::new(batches, layout))
    }

    /// A set over a reader of batches, such as an ADBC result or a C stream, in one partition.
    ///
    /// Batches are taken as the job needs them, so they need not fit in memory. Only one job can read them, unless the set is
    /// [cached](DataSet::cache). [`to_batch_reader`](DataSet::to_batch_reader) has an example.
    #[track_caller]
    pub fn from_batch_reader<T: Record>(&self, reader: impl RecordBatchReader + Send + 'static) -> DataSet<T> {
        let schema = reader.schema();
        let shape = self.shape_to_read::<T>(&|_| infer_fields(schema.fields()));
        self.scan(shape, 1, |layout| ReaderTable::new(Box::new(reader), layout))
    }

    /// The rows of a program's own source of batches. [`BatchInputFormat`] has an example.
    #[track_caller]
    pub fn create_batch_input<T: Record>(&self, format: impl BatchInputFormat) -> DataSet<T> {
        let (format, parallelism) = (Arc::new(format), self.parallelism());
        let shape =
            self.shape_to_read::<T>(&|_| infer_fields(guard_closure(BATCH_INPUT, || format.schema())?.fields()));
        self.scan(shape, parallelism, |layout| BatchInputTable { format, layout: Arc::new(layout), parallelism })
    }
}

impl<T: Record> DataSet<T> {
    /// [`stream_batches`](Self::stream_batches) as Arrow's reader, which the C stream interface and ADBC take.
    ///
    /// If the job fails, its last item is an `ExternalError` that holds the [`Error`](crate::Error).
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// use arrowset::arrow::ffi_stream::{RecordBatchStreamReader, FFI_ArrowArrayStream};
    ///
    /// let env = Environment::new();
    /// let c_stream = FFI_ArrowArrayStream::new(env.generate_sequence(1, 3).to_batch_reader()?);
    /// let numbers = env.from_batch_reader::<i64>(RecordBatchStreamReader::try_new(c_stream)?);
    /// assert_eq!(numbers.collect()?, [1, 2, 3]);
    /// # Ok::<(), arrowset::BoxError>(())
    /// ```
    pub fn to_batch_reader(&self) -> Result<Box<dyn RecordBatchReader + Send>> {
        let schema = self.plan().and_then(|_| BatchEncoder::new(&self.layout()))?.schema();
        let batches = self.stream_batches().map(|batch| batch.map_err(|error| ArrowError::ExternalError(error.into())));
        Ok(Box::new(RecordBatchIterator::new(batches, schema)))
    }

    /// Runs ordinary Rust on Arrow batches of these rows, in parallel and in order. A result may have any number of rows.
    ///
    /// The batches are those of [`collect_batches`](Self::collect_batches), and may be cut anywhere. `U` takes its columns from
    /// each result as in [`from_batches`](Environment::from_batches).
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// use arrowset::arrow::array::AsArray;
    /// use arrowset::arrow::compute::filter_record_batch;
    ///
    /// let pets = Environment::new().from_elements([("cat", true), ("eel", false)]);
    /// let furry = pets.map_batches::<String>(|batch| Ok(filter_record_batch(&batch, batch.column(1).as_boolean())?));
    /// assert_eq!(furry.collect()?, ["cat"]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn map_batches<U: Record>(
        &self,
        function: impl Fn(RecordBatch) -> Result<RecordBatch, BoxError> + Send + Sync + 'static,
    ) -> DataSet<U> {
        let made = self.plan().and_then(|_| closed_shape::<U>().map_err(|error| error.at("`map_batches`")));
        match made.and_then(|made| closures::map_batches(&self.shape(), &made, Box::new(function))) {
            Ok(closure) => self.rich().over_rows("map_batches", closure),
            Err(error) => DataSet::new(&self.env, Err(error)),
        }
    }
}
