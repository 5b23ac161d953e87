//! The actions that run a data set and bring its rows back to the program.

use arrow::array::RecordBatch;

use super::{DataSet, Environment, JobResult};
use crate::data::{Chunk, values};
use crate::error::Result;
use crate::expr::{Aggregate, AggregateFunction};
use crate::io::BatchEncoder;
use crate::kernels::gather::flatten;
use crate::plan::Plan;
use crate::runtime::Job;
use crate::runtime::exchange::collect_everywhere;
use crate::typed::{self, Record};

const RESULT: &str = "the result of `collect`";

impl<T: Record> DataSet<T> {
    /// Runs the job and returns its rows.
    pub fn collect(&self) -> Result<Vec<T>> {
        Ok(self.collect_with_result()?.0)
    }

    /// As [`collect`](Self::collect), and also returns the job's accumulators and how its loops ended.
    pub fn collect_with_result(&self) -> Result<(Vec<T>, JobResult)> {
        with_rows(&self.env, self.plan()?, |job, chunks| {
            let rows: usize = chunks.iter().map(Chunk::len).sum();
            job.check_memory(RESULT, rows.saturating_mul(size_of::<T>()))?;
            let mut all = Vec::with_capacity(rows);
            all.extend(job.map(chunks, |chunk| typed::rows_of(&[chunk], &self.rows))?.into_iter().flatten());
            Ok(all)
        })
    }

    /// Runs the job and returns its rows as Arrow batches, with the columns that a Parquet file of them would have.
    ///
    /// There is always at least one batch, so that an empty result has a schema too.
    pub fn collect_batches(&self) -> Result<Vec<RecordBatch>> {
        let encoder = BatchEncoder::new(&self.layout())?;
        let (batches, _) = with_rows(&self.env, self.plan()?, |job, chunks| match chunks.is_empty() {
            true => Ok(vec![RecordBatch::new_empty(encoder.schema())]),
            false => job.map(chunks, |chunk| encoder.encode(&chunk)),
        })?;
        Ok(batches)
    }

    /// Runs the job and returns the number of its rows. No column is read that the rows do not depend on.
    pub fn count(&self) -> Result<u64> {
        let count = Aggregate { function: AggregateFunction::Count, argument: None };
        let (count, _) = with_rows(&self.env, &self.plan()?.aggregate(Vec::new(), vec![count], 1), |_, chunks| {
            Ok(chunks.first().map_or(0, |chunk| values::<i64>(&flatten(&chunk.column(0)))[0] as u64))
        })?;
        Ok(count)
    }

    /// The optimized logical plan and the physical plan, as text for people. Inputs are opened, but the job is not run.
    pub fn explain(&self) -> Result<String> {
        self.env.engine()?.explain(self.plan()?)
    }
}

/// Runs `plan` and hands all its rows, in order, to `finish` on every rank.
fn with_rows<R>(
    env: &Environment,
    plan: &Plan,
    finish: impl FnOnce(&Job, Vec<Chunk>) -> Result<R>,
) -> Result<(R, JobResult)> {
    let engine = env.engine()?;
    engine.run(|job| {
        let (chunks, report) = engine.execute(job, std::slice::from_ref(plan), |execution| {
            collect_everywhere(job, &execution.output(0)?, RESULT)
        })?;
        Ok((finish(job, chunks)?, report))
    })
}
