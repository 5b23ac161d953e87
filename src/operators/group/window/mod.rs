//! Window functions. The rows of each group meet and are put in order, and then each call adds a column to a bucket.

mod large;

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;

use super::{Aggregation, Combiner, GroupBuckets, GroupInput, GroupedRows, in_groups};
use crate::data::{Chunk, Column, ColumnType, Native, PoolVec, unscaled, values};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::{Aggregate, Expr, WindowCall, WindowFunction, evaluate};
use crate::kernels::bits::test_each;
use crate::kernels::combine::concat_chunks;
use crate::kernels::decimal_width::{narrow, widen};
use crate::kernels::gather::flatten;
use crate::kernels::sort::{NormalizedKeys, SortColumn};
use crate::kernels::workers::ThisThread;
use crate::operators::FromFn;
use crate::runtime::{Job, Source};

/// Each row, followed by a column for each call.
pub fn window(job: &Job, buckets: GroupBuckets, input: &GroupInput, calls: &[WindowCall]) -> Arc<dyn Source> {
    let (job, inputs, calls) = (job.clone(), [input.clone()], calls.to_vec());
    FromFn::source(buckets.len(), move |bucket, output| {
        let rows = buckets.take(&job, bucket)?.remove(0);
        if rows.is_empty() {
            return Ok(());
        }
        in_groups(&job, vec![rows], &inputs, &mut |mut groups| {
            let groups = groups.sides.remove(0);
            if let GroupedRows::Streamed(rows) = &groups
                && rows.weight() > job.sizes().task_bytes
                && !job.can_pin(3 * rows.weight())
            {
                let add = |rows, (call, width)| large::with_call(&job, rows, width, call);
                return calls.iter().zip(inputs[0].payload..).try_fold(rows.clone(), add)?.push_to(output);
            }
            let fields = &inputs[0].fields[..inputs[0].payload];
            let mut rows = concat_chunks(&groups.batches().load()?, fields, &ThisThread)?;
            let runs = Runs { sizes: groups.sizes().into_owned(), len: rows.len() };
            for call in &calls {
                rows = Chunk::new(rows.columns().chain([runs.call(call, &rows)?]).collect(), rows.len());
            }
            output(rows)
        })
    })
}

/// Groups whose rows follow one another.
struct Runs {
    sizes: Vec<usize>,
    len: usize,
}

impl Runs {
    fn one(len: usize) -> Self {
        Self { sizes: vec![len], len }
    }

    fn call(&self, call: &WindowCall, rows: &Chunk) -> Result<Column> {
        if let Some(aggregate) = call.as_aggregate() {
            return self.aggregate(aggregate, rows);
        }
        let arguments = evaluate(&call.arguments, rows)?;
        Ok(match call.function {
            WindowFunction::Lag(by) => {
                self.copy(&arguments[0], |row, run| row.checked_sub(by).filter(|&row| row >= run.start))
            }
            WindowFunction::Lead(by) => {
                self.copy(&arguments[0], |row, run| row.checked_add(by).filter(|&row| row < run.end))
            }
            WindowFunction::First => self.copy(&arguments[0], |_, run| Some(run.start)),
            WindowFunction::Last => self.copy(&arguments[0], |_, run| Some(run.end - 1)),
            WindowFunction::RunningSum => self.running_sum(call, &flatten(&arguments[0]))?.into(),
            WindowFunction::Rank | WindowFunction::DenseRank => self.ranks(call, arguments).into(),
            _ => self.for_each_row(|row, run| (row - run.start + 1) as i64).into_array(None).into(),
        })
    }

    /// Visits the rows in order, each with the rows of its group.
    fn for_each_row<T: bytemuck::Pod>(&self, mut value: impl FnMut(usize, &Range<usize>) -> T) -> PoolVec<T> {
        let (mut results, mut run) = (PoolVec::scratch(self.len), 0..0);
        for size in &self.sizes {
            run = run.end..run.end + size;
            results[run.clone()].iter_mut().zip(run.clone()).for_each(|(result, row)| *result = value(row, &run));
        }
        results
    }

    /// The value of another row, or null where there is none.
    fn copy(&self, column: &Column, other: impl Fn(usize, &Range<usize>) -> Option<usize>) -> Column {
        let mut rows = self.for_each_row(|row, run| other(row, run).map_or(u32::MAX, |row| row as u32));
        let nulls = NullBuffer::new(test_each(&rows, |&row| row != u32::MAX));
        rows.iter_mut().for_each(|row| *row = if *row == u32::MAX { 0 } else { *row });
        let nulls = (nulls.null_count() > 0).then_some(nulls);
        Column::Indexed { values: flatten(column), rows: rows.into_scalars(), nulls }
    }

    fn ranks(&self, call: &WindowCall, keys: Vec<Column>) -> ArrayRef {
        let order = call.arguments.iter().map(Expr::field).enumerate();
        let order: Vec<_> = order.map(|(column, field)| SortColumn::ascending(column, field)).collect();
        let keys = NormalizedKeys::new(&Chunk::new(keys, self.len), &order);
        let (is_dense, mut rank) = (call.function == WindowFunction::DenseRank, 0);
        let ranks = self.for_each_row(|row, run| {
            if row == run.start || keys.compare(row - 1, &keys, row).is_ne() {
                rank = if is_dense && row > run.start { rank + 1 } else { (row - run.start + 1) as i64 };
            }
            rank
        });
        ranks.into_array(None)
    }

    fn running_sum(&self, call: &WindowCall, terms: &ArrayRef) -> Result<ArrayRef> {
        let ty = call.arguments[0].ty();
        let sums = match ty {
            ColumnType::Int64 => self.scan(terms, i64::checked_add),
            ColumnType::UInt64 => self.scan(terms, u64::checked_add),
            ColumnType::Float64 => self.scan(terms, |a: f64, b| Some(a + b)),
            _ => self.scan(&widen(terms), unscaled::add).map(narrow),
        };
        sums.ok_or_else(|| {
            Error::new(ErrorKind::Arithmetic, format!("overflow in `{call}`: the sum does not fit {ty}"))
                .with_help("cast the column to a wider type first, such as `Decimal<0>` or `f64`")
        })
    }

    /// Skips nulls, and is null until a group's first value.
    fn scan<T: Native>(&self, array: &ArrayRef, add: impl Fn(T, T) -> Option<T>) -> Option<ArrayRef> {
        let (terms, nulls) = (values::<T>(array), array.nulls());
        let (mut total, mut fits) = (T::default(), true);
        let totals = self.for_each_row(|row, run| {
            let before = if row == run.start { T::default() } else { total };
            let sum =
                if nulls.is_none_or(|nulls| nulls.is_valid(row)) { add(before, terms[row]) } else { Some(before) };
            fits &= sum.is_some();
            total = sum.unwrap_or_default();
            total
        });
        let has_begun = nulls.map(|nulls| {
            let mut has_begun = false;
            let flags = self.for_each_row(|row, run| {
                has_begun = (has_begun && row > run.start) || nulls.is_valid(row);
                u8::from(has_begun)
            });
            NullBuffer::new(test_each(&flags, |&flag| flag != 0))
        });
        fits.then(|| totals.into_array(has_begun))
    }

    fn aggregate(&self, aggregate: Aggregate, rows: &Chunk) -> Result<Column> {
        let mut groups = PoolVec::with_capacity(self.len);
        (0..).zip(&self.sizes).for_each(|(group, size)| groups.resize(groups.len() + size, group));
        let aggregation = Aggregation::new(&[], &[aggregate]);
        let mut states = aggregation.states();
        states.grow(self.sizes.len());
        states.update(&groups, &Chunk::new(evaluate(aggregation.inputs(), rows)?, self.len))?;
        Ok(Column::Flat(states.finish()?.remove(0)).select(&groups.into_scalars()))
    }
}
