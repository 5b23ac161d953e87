//! The actions that run a data set and bring its rows back to the program.

use std::sync::Arc;

use arrow::array::RecordBatch;

use super::{DataSet, Environment, JobResult};
use crate::data::{Chunk, values};
use crate::error::Result;
use crate::execute::Detail;
use crate::execute::sinks::{Collect, RESULT};
use crate::expr::Aggregate;
use crate::io::BatchEncoder;
use crate::kernels::gather::flatten;
use crate::operators::WidenDecimals;
use crate::plan::Plan;
use crate::runtime::{Job, Operator};
use crate::typed::{self, Record};

impl<T: Record> DataSet<T> {
    /// Runs the job and returns its rows.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// assert_eq!(env.from_elements(["a", "b"]).collect()?, ["a", "b"]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn collect(&self) -> Result<Vec<T>> {
        Ok(self.collect_in(Detail::Nothing)?.0)
    }

    /// As [`collect`](Self::collect), and also returns the job's accumulators, metrics and loops.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let (rows, job) = env.from_elements([1]).iterate(3, |set| set.select(|n| n * 2)).collect_with_result()?;
    /// assert_eq!((rows, job.iterations()[0].rounds), (vec![8], 3));
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn collect_with_result(&self) -> Result<(Vec<T>, JobResult)> {
        self.collect_in(Detail::Metrics)
    }

    fn collect_in(&self, detail: Detail) -> Result<(Vec<T>, JobResult)> {
        run_and_gather(&self.env, self.plan()?, detail, None, |job, chunks| {
            let rows: usize = chunks.iter().map(Chunk::len).sum();
            job.check_memory(RESULT, 0, rows.saturating_mul(size_of::<T>()))?;
            let mut all = Vec::with_capacity(rows);
            all.extend(job.map(chunks, |chunk| typed::rows_of(&[chunk], &self.rows))?.into_iter().flatten());
            Ok(all)
        })
    }

    /// Runs the job and returns its rows as Arrow batches, with the columns that a Parquet file of them would have.
    ///
    /// There is always at least one batch, so that an empty result has a schema too.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let batches = env.from_elements([(1, "a"), (2, "b")]).collect_batches()?;
    /// assert_eq!((batches[0].num_rows(), batches[0].num_columns()), (2, 2));
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn collect_batches(&self) -> Result<Vec<RecordBatch>> {
        let (plan, encoder) = (self.plan()?, BatchEncoder::new(&self.layout())?);
        let decimals = Arc::new(WidenDecimals(plan.fields.clone()));
        let (batches, _) =
            run_and_gather(&self.env, plan, Detail::Nothing, Some(decimals), |job, chunks| match chunks.is_empty() {
                true => Ok(vec![RecordBatch::new_empty(encoder.schema())]),
                false => job.map(chunks, |chunk| encoder.encode(&chunk)),
            })?;
        Ok(batches)
    }

    /// Runs the job and returns the number of its rows. No column is read that the rows do not depend on.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// assert_eq!(env.generate_sequence(1, 1000).count()?, 1000);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn count(&self) -> Result<u64> {
        let count = Aggregate::count_of_rows();
        let (count, _) = run_and_gather(
            &self.env,
            &self.plan()?.aggregate(Vec::new(), vec![count], 1),
            Detail::Nothing,
            None,
            |_, chunks| Ok(chunks.first().map_or(0, |chunk| values::<i64>(&flatten(&chunk.column(0)))[0] as u64)),
        )?;
        Ok(count)
    }
}

/// Runs `plan` and hands all its rows, in order, to `convert`.
pub(super) fn run_and_gather<R: Send>(
    env: &Environment,
    plan: &Plan,
    detail: Detail,
    last_step: Option<Arc<dyn Operator>>,
    convert: impl Fn(&Job, Vec<Chunk>) -> Result<R> + Sync,
) -> Result<(R, JobResult)> {
    let sink = Collect::new(last_step, convert);
    let report = env.engine()?.run(std::slice::from_ref(plan), &[&sink], detail)?;
    Ok((sink.into_result()?, JobResult::new(report)))
}
