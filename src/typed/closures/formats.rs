//! The traits for a program's own sources and sinks, and how the engine calls them.

use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use crate::data::RowShapes;
use crate::error::{BoxError, Error, Result};
use crate::io::{ASSUMED_ROWS, FileFormat, OpenTable, Table, io_error, write_bytes_in_order};
use crate::kernels::hash::hash_of;
use crate::operators::FromFn;
use crate::runtime::{Job, Source, Stream};
use crate::typed::guard::guard_closure;
use crate::typed::rows::rows_of;
use crate::typed::{Collector, Partition, Record};

/// A source of a program's own, for [`Environment::create_input`](crate::Environment::create_input).
///
/// Its splits are read in parallel, each once per job, and its rows are in the order of the splits.
///
/// ```
/// # use arrowset::prelude::*;
/// use arrowset::{BoxError, InputFormat};
///
/// struct Tables;
///
/// impl InputFormat for Tables {
///     type Record = (i32, i32);
///     type Split = i32;
///
///     fn splits(&self, _parallelism: usize) -> Result<Vec<i32>, BoxError> {
///         Ok(vec![7, 9])
///     }
///
///     fn read(&self, table: &i32, out: &mut Collector<(i32, i32)>) -> Result<(), BoxError> {
///         (1..=2).for_each(|times| out.collect((*table, times * table)));
///         Ok(())
///     }
/// }
///
/// assert_eq!(Environment::new().create_input(Tables).collect()?, [(7, 7), (7, 14), (9, 9), (9, 18)]);
/// # Ok::<(), arrowset::Error>(())
/// ```
pub trait InputFormat: Send + Sync + 'static {
    /// The type of its rows.
    type Record: Record;

    /// A part that one thread reads.
    type Split: Send + Sync + 'static;

    /// Cuts the source into parts, ideally at least `parallelism`.
    fn splits(&self, parallelism: usize) -> Result<Vec<Self::Split>, BoxError>;

    /// Emits the rows of one part.
    fn read(&self, split: &Self::Split, out: &mut Collector<Self::Record>) -> Result<(), BoxError>;

    /// What tells a part from the others, in every process. On a cluster, one task reads all parts unless each has a name.
    fn split_name(&self, _split: &Self::Split) -> Option<String> {
        None
    }

    /// About how many rows there are, which helps to plan joins. By default it is not known.
    fn estimated_rows(&self) -> Option<u64> {
        None
    }
}

/// A destination of a program's own, such as a database, for [`DataSet::output`](crate::DataSet::output).
///
/// Each partition gets a writer, even an empty one. If the job fails, writers are dropped without being closed.
pub trait OutputFormat<T>: Send + Sync + 'static {
    /// What one partition writes to, on one thread.
    type Writer: 'static;

    /// Starts a partition.
    fn open(&self, partition: Partition) -> Result<Self::Writer, BoxError>;

    /// Takes the partition's next row.
    fn write(&self, writer: &mut Self::Writer, row: T) -> Result<(), BoxError>;

    /// Ends a partition after its last row.
    fn close(&self, writer: Self::Writer) -> Result<(), BoxError>;
}

/// A file format of a program's own, for [`DataSet::write`](crate::DataSet::write).
///
/// Rows are encoded in parallel and reach the file in order. Like any other, the file appears whole or not at all.
pub trait FileOutputFormat<T>: Send + Sync + 'static {
    /// Appends the bytes of a row.
    fn write_row(&self, row: T, out: &mut Vec<u8>) -> Result<(), BoxError>;

    /// The bytes before the first row of each file. By default none.
    fn header(&self) -> Result<Vec<u8>, BoxError> {
        Ok(Vec::new())
    }

    /// The bytes after the last row of each file. By default none.
    fn footer(&self) -> Result<Vec<u8>, BoxError> {
        Ok(Vec::new())
    }
}

const INPUT: &str = "`create_input`";

pub struct InputTable<F> {
    pub format: Arc<F>,
    pub parallelism: usize,
}

struct Splits<F: InputFormat> {
    format: Arc<F>,
    /// Those of each morsel.
    splits: Vec<Vec<F::Split>>,
    estimated_rows: u64,
}

impl<F: InputFormat> Table for InputTable<F> {
    fn describe(&self) -> String {
        std::any::type_name::<F>().to_owned()
    }

    fn open(&self, job: &Job) -> Result<Arc<dyn OpenTable>> {
        let format = &self.format;
        let (splits, estimated_rows) = guard_closure(INPUT, || {
            Ok((format.splits(self.parallelism)?, format.estimated_rows().unwrap_or(ASSUMED_ROWS)))
        })?;
        let splits = morsels_of(job, (INPUT, &self.describe()), splits, |split| format.split_name(split))?;
        Ok(Arc::new(Splits { format: format.clone(), splits, estimated_rows }))
    }

    fn can_repeat(&self) -> bool {
        false
    }
}

/// The splits of each morsel.
///
/// Splits cannot be sent, and each process of a cluster may list them in another order. Only names let tasks share them out.
pub(super) fn morsels_of<S>(
    job: &Job,
    (operator, format): (&str, &str),
    splits: Vec<S>,
    name_of: impl Fn(&S) -> Option<String>,
) -> Result<Vec<Vec<S>>> {
    if !job.plans_for_cluster() {
        return Ok(splits.into_iter().map(|split| vec![split]).collect());
    }
    let count = splits.len();
    let names = guard_closure(operator, || Ok(Option::<Vec<_>>::from_iter(splits.iter().map(name_of))))?;
    let sorted = BTreeSet::from_iter(names.iter().flatten());
    let key = || format!("these {count} splits of {format} ({:x})", hash_of(&sorted));
    let (Some(own), Some(order)) = (&names, job.as_on_driver(key, || Ok(names.clone()))?) else {
        return Ok(vec![splits]);
    };
    if sorted.len() < count {
        return Err(Error::plan(format!("two splits of {format} have the same name"))
            .with_help("let `split_name` tell each from the others"));
    }
    let mut by_name: HashMap<_, _> = own.iter().zip(splits).collect();
    Ok(order.iter().map(|name| Vec::from_iter(by_name.remove(name))).collect())
}

impl<F: InputFormat> OpenTable for Splits<F> {
    fn estimated_rows(&self) -> u64 {
        self.estimated_rows
    }

    fn scan(self: Arc<Self>, leaves: &[usize], _: &Job) -> Result<Arc<dyn Source>> {
        let leaves = leaves.to_vec();
        Ok(FromFn::source(self.splits.len(), move |morsel, output| {
            let splits = &self.splits[morsel];
            let read =
                &mut |out: &mut Collector<F::Record>| splits.iter().try_for_each(|split| self.format.read(split, out));
            Collector::lend(INPUT, &mut |chunk| output(chunk.project(&leaves)), read)
        }))
    }
}

pub struct RowsFormat<T, F>(pub Arc<F>, pub RowShapes, pub PhantomData<T>);

impl<T: Record, F: FileOutputFormat<T>> FileFormat for RowsFormat<T, F> {
    fn write(&self, job: &Job, stream: &Stream, file: &mut (dyn Write + Send), path: &Path) -> Result<()> {
        const NAME: &str = "`write`";
        let header = guard_closure(NAME, || self.0.header())?;
        file.write_all(&header).map_err(|cause| io_error("write", path, cause))?;
        write_bytes_in_order(job, stream, file, path, |chunk, draft| {
            let (rows, mut bytes) = (rows_of(std::slice::from_ref(chunk), &self.1)?, Vec::new());
            guard_closure(NAME, || rows.into_iter().try_for_each(|row| self.0.write_row(row, &mut bytes)))?;
            draft.append_bytes(&bytes);
            Ok(())
        })?;
        let footer = guard_closure(NAME, || self.0.footer())?;
        file.write_all(&footer).map_err(|cause| io_error("write", path, cause))
    }
}
