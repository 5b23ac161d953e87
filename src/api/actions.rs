//! The actions that run a data set and bring its rows back to the program.

use std::io::Write;

use arrow::array::RecordBatch;

use super::sources::layout_of;
use super::{DataSet, Environment};
use crate::data::{Chunk, Shape, values};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::{Aggregate, AggregateFunction};
use crate::io::{BatchEncoder, RowPrinter};
use crate::kernels::gather::flatten;
use crate::plan::Plan;
use crate::runtime::Job;
use crate::runtime::exchange::{broadcast, collect};
use crate::typed::{self, Record, shape_of};

impl<T: Record> DataSet<T> {
    /// Runs the job and returns its rows.
    pub fn collect(&self) -> Result<Vec<T>> {
        with_result(&self.env, self.plan()?, |job, chunks| {
            let mut all = Vec::with_capacity(chunks.iter().map(Chunk::len).sum());
            let parts = job.map(chunks, |chunk| {
                let mut rows = Vec::new();
                typed::append_rows(&chunk, &mut rows).map(|()| rows)
            })?;
            all.extend(parts.into_iter().flatten());
            Ok(all)
        })
    }

    /// Runs the job and returns its rows as Arrow batches, with the columns that a Parquet file of them would have.
    ///
    /// There is always at least one batch, so that an empty result has a schema too.
    pub fn collect_batches(&self) -> Result<Vec<RecordBatch>> {
        let encoder = BatchEncoder::new(&layout_of::<T>())?;
        with_result(&self.env, self.plan()?, |job, chunks| match chunks.is_empty() {
            true => Ok(vec![RecordBatch::new_empty(encoder.schema())]),
            false => job.map(chunks, |chunk| encoder.encode(&chunk)),
        })
    }

    /// Runs the job and returns the number of its rows. No column is read that the rows do not depend on.
    pub fn count(&self) -> Result<u64> {
        let count = Aggregate { function: AggregateFunction::Count, argument: None };
        with_result(&self.env, &self.plan()?.aggregate(Vec::new(), vec![count], 1), |_, chunks| {
            Ok(chunks.first().map_or(0, |chunk| values::<i64>(&flatten(&chunk.column(0)))[0] as u64))
        })
    }

    /// Runs the job and prints a line per row to standard output, such as `(1,a)` or `Student(16,Ada)`.
    pub fn print(&self) -> Result<()> {
        print(&self.env, self.plan()?, &shape_of::<T>(), "", &mut std::io::stdout())
    }

    /// The optimized logical plan and the physical plan, as text for people. Inputs are opened, but the job is not run.
    pub fn explain(&self) -> Result<String> {
        self.env.engine()?.explain(self.plan()?)
    }
}

/// Runs `plan` and hands all its rows, in order, to `finish` on every rank.
fn with_result<R>(env: &Environment, plan: &Plan, finish: impl FnOnce(&Job, Vec<Chunk>) -> Result<R>) -> Result<R> {
    let engine = env.engine()?;
    engine.drive(|job| {
        let own = engine
            .execute(job, std::slice::from_ref(plan), |execution| collect(job, &execution.output(0)?, "the result"))?;
        finish(job, broadcast(job, own)?.into_iter().map(|parcel| parcel.chunk).collect())
    })
}

fn print(env: &Environment, plan: &Plan, shape: &Shape, prefix: &str, out: &mut dyn Write) -> Result<()> {
    let printer = RowPrinter::new(shape);
    with_result(env, plan, |job, chunks| {
        let mut lines = Vec::new();
        for chunk in chunks.iter().filter(|_| job.transport().rank() == 0) {
            lines.clear();
            printer.print(chunk, prefix, &mut lines);
            out.write_all(&lines)
                .map_err(|cause| Error::new(ErrorKind::Io, format!("cannot print: {cause}")).with_source(cause))?;
        }
        Ok(())
    })
}
