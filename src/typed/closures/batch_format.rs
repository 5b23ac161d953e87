//! The trait for a program's own source of Arrow batches, and how the engine calls it.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;

use super::formats::morsels_of;
use crate::error::{BoxError, Result};
use crate::io::{ASSUMED_ROWS, BatchDecoder, Binding, Layout, OpenTable, Table};
use crate::operators::FromFn;
use crate::runtime::{Job, Source};
use crate::typed::guard::guard_closure;

pub const NAME: &str = "`create_batch_input`";

/// A source of Arrow batches, for [`Environment::create_batch_input`](crate::Environment::create_batch_input).
///
/// It is an [`InputFormat`](crate::InputFormat) that is told what the query needs, so that it can fetch less.
///
/// ```
/// # use arrowset::prelude::*;
/// use arrowset::arrow::array::{RecordBatch, record_batch};
/// use arrowset::arrow::datatypes::SchemaRef;
/// use arrowset::{BatchInputFormat, BoxError, ScanRequest};
///
/// struct Shelf(RecordBatch);
///
/// impl BatchInputFormat for Shelf {
///     type Split = ();
///
///     fn schema(&self) -> Result<SchemaRef, BoxError> {
///         Ok(self.0.schema())
///     }
///
///     fn splits(&self, _parallelism: usize) -> Result<Vec<()>, BoxError> {
///         Ok(vec![()])
///     }
///
///     fn read(&self, _: &(), request: &ScanRequest) -> Result<impl Iterator<Item = Result<RecordBatch, BoxError>>, BoxError> {
///         assert_eq!((request.columns(), request.limit()), (&[1][..], Some(1)));
///         Ok(std::iter::once(Ok(self.0.project(request.columns())?)))
///     }
/// }
///
/// # use arrowset::arrow::datatypes as arrow_schema;
/// let shelf = Shelf(record_batch!(("title", Utf8, ["Emma", "Kim"]), ("pages", Int32, [474, 368]))?);
/// let books = Environment::new().create_batch_input::<(String, i32)>(shelf);
/// assert_eq!(books.select(|(_, pages)| pages).first(1).collect()?, [474]);
/// # Ok::<(), BoxError>(())
/// ```
pub trait BatchInputFormat: Send + Sync + 'static {
    /// A part that one thread reads.
    type Split: Send + Sync + 'static;

    /// All the columns of the source.
    fn schema(&self) -> Result<SchemaRef, BoxError>;

    /// Cuts the source into parts, ideally at least `parallelism`.
    fn splits(&self, parallelism: usize) -> Result<Vec<Self::Split>, BoxError>;

    /// The batches of one part. Each has either the columns of the request or all those of the schema, in that order.
    fn read(
        &self,
        split: &Self::Split,
        request: &ScanRequest,
    ) -> Result<impl Iterator<Item = Result<RecordBatch, BoxError>>, BoxError>;

    /// What tells a part from the others, in every process. On a cluster, one task reads all parts unless each has a name.
    fn split_name(&self, _split: &Self::Split) -> Option<String> {
        None
    }

    /// About how many rows there are, which helps to plan joins. By default it is not known.
    fn estimated_rows(&self) -> Option<u64> {
        None
    }
}

/// What a query needs of a [`BatchInputFormat`]. A source may give more.
#[derive(Clone, Debug)]
pub struct ScanRequest {
    columns: Vec<usize>,
    limit: Option<usize>,
}

impl ScanRequest {
    /// Positions in the schema, in rising order. A count needs none, but still the number of rows in each batch.
    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// No row of a split after so many is needed.
    pub fn limit(&self) -> Option<usize> {
        self.limit
    }
}

pub struct BatchInputTable<F> {
    pub format: Arc<F>,
    pub layout: Arc<Layout>,
    pub parallelism: usize,
}

struct Splits<F: BatchInputFormat> {
    format: Arc<F>,
    layout: Arc<Layout>,
    binding: Arc<Binding>,
    /// Those of each morsel.
    splits: Vec<Vec<F::Split>>,
    estimated_rows: u64,
}

impl<F: BatchInputFormat> Table for BatchInputTable<F> {
    fn describe(&self) -> String {
        std::any::type_name::<F>().to_owned()
    }

    fn open(&self, job: &Job) -> Result<Arc<dyn OpenTable>> {
        let (format, layout) = (self.format.clone(), self.layout.clone());
        let (schema, splits, estimated_rows) = guard_closure(NAME, || {
            Ok((format.schema()?, format.splits(self.parallelism)?, format.estimated_rows().unwrap_or(ASSUMED_ROWS)))
        })?;
        let binding = Arc::new(Binding::for_scan(&layout, schema.fields()).map_err(|error| error.at(NAME))?);
        let splits = morsels_of(job, (NAME, &self.describe()), splits, |split| format.split_name(split))?;
        Ok(Arc::new(Splits { format, layout, binding, splits, estimated_rows }))
    }

    fn can_repeat(&self) -> bool {
        false
    }
}

impl<F: BatchInputFormat> Splits<F> {
    fn source(self: Arc<Self>, leaves: &[usize], limit: Option<usize>, job: &Job) -> Result<Arc<dyn Source>> {
        let decoder = BatchDecoder::new(&self.layout, &self.binding, leaves)?;
        let (request, job) = (ScanRequest { columns: decoder.projection().to_vec(), limit }, job.clone());
        Ok(FromFn::source(self.splits.len(), move |morsel, output| {
            for split in &self.splits[morsel] {
                let mut batches = guard_closure(NAME, || self.format.read(split, &request))?;
                while let Some(batch) = guard_closure(NAME, || batches.next().transpose())? {
                    job.check_stop()?;
                    decoder.push(&job, &batch, &|| NAME.into(), output)?;
                }
            }
            Ok(())
        }))
    }
}

impl<F: BatchInputFormat> OpenTable for Splits<F> {
    fn estimated_rows(&self) -> u64 {
        self.estimated_rows
    }

    fn scan(self: Arc<Self>, leaves: &[usize], job: &Job) -> Result<Arc<dyn Source>> {
        self.source(leaves, None, job)
    }

    fn scan_first(self: Arc<Self>, leaves: &[usize], limit: usize, job: &Job) -> Result<Arc<dyn Source>> {
        self.source(leaves, Some(limit), job)
    }
}
