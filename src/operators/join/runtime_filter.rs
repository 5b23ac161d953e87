//! Drops rows that a join further up will find no partner for, close to where they are read.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow::array::{Array, ArrayRef};

use crate::data::{Chunk, Column, ColumnType};
use crate::error::Result;
use crate::expr::{CompareOp, Expr, LONGEST_SKIPPING_LIST, Scalar};
use crate::kernels::bits::{count_set, set_rows};
use crate::kernels::gather::without_nulls;
use crate::kernels::join::KeyFilter;
use crate::kernels::word::{bounds, words};
use crate::runtime::exchange::{ShuffleBlock, rows_in};
use crate::runtime::{Job, Operator, Output, Pushed};

/// A filter that passes more than this share of a chunk does not pay, and rests for some chunks.
const MOST_PASSED: f64 = 0.6;
const RESTED_CHUNKS: usize = 31;
/// Values are listed if a page of others would fit between each two.
const SPARSE: u64 = 1 << 12;

/// The values of one key on one side of a join.
pub struct RuntimeFilter {
    filter: Option<KeyFilter>,
    /// The least and the greatest, where they are known.
    range: Option<[Scalar; 2]>,
    /// All the values, if they are few and far apart.
    listed: Option<Vec<Scalar>>,
    is_empty: bool,
    /// Those that it was made of.
    rows: usize,
}

impl RuntimeFilter {
    /// It pays only where it sees this many rows for each of its own.
    pub const ROWS_PER_KEY: f64 = 3.0;

    /// Of one column of a join's side. `None` if it would not pay even for `most_rows`, or the memory is lacking.
    pub fn build(
        job: &Job,
        side: &[ShuffleBlock],
        key: usize,
        ty: &ColumnType,
        most_rows: f64,
    ) -> Result<Option<Self>> {
        let bytes_of = |block: &ShuffleBlock| match ty {
            ColumnType::String | ColumnType::List(_) => block.rows.bytes(),
            _ => block.rows.len() * ty.width(),
        };
        if most_rows < Self::ROWS_PER_KEY * rows_in(side) as f64
            || !job.can_build_table(side.iter().map(bytes_of).sum())
        {
            return Ok(None);
        }
        Self::of_column(job, side, key, ty).map(Some)
    }

    pub fn of_column(job: &Job, side: &[ShuffleBlock], key: usize, ty: &ColumnType) -> Result<Self> {
        let keys = job.map(side.iter().collect(), |block| {
            job.make_room(0).and_then(|()| Ok(block.rows.load_column(key)?.column(0)))
        })?;
        Self::new(job, keys, ty)
    }

    pub fn pays_for(&self, rows: f64) -> bool {
        rows >= Self::ROWS_PER_KEY * self.rows as f64
    }

    fn new(job: &Job, keys: Vec<Column>, ty: &ColumnType) -> Result<Self> {
        let rows = keys.iter().map(Column::len).sum();
        let has_words = ty.width() <= 8 && !ty.is_float();
        let mut parts = job.map(keys, |key| {
            let (key, _) = without_nulls(&key);
            Ok((if has_words { bounds(&words(&key)) } else { (0, 0) }, key))
        })?;
        parts.retain(|(_, key)| !key.is_empty());
        let least = parts.iter().min_by_key(|(bounds, _)| bounds.0).map(|(bounds, key)| (bounds.0, key));
        let greatest = parts.iter().max_by_key(|(bounds, _)| bounds.1).map(|(bounds, key)| (bounds.1, key));
        let ends = least.zip(greatest).filter(|_| has_words);
        let keys: Vec<_> = parts.iter().map(|(_, key)| key.clone()).collect();
        let is_sparse = ends.is_some_and(|(least, greatest)| greatest.0 - least.0 > SPARSE * rows as u64);
        let value = |key: &ArrayRef, row| Scalar::first_of(&key.slice(row, 1), ty);
        let values = keys.iter().flat_map(|key| (0..key.len()).map(|row| value(key, row)));
        Ok(Self {
            listed: (is_sparse && rows <= LONGEST_SKIPPING_LIST).then(|| values.collect()),
            filter: KeyFilter::build(&keys, ends.map(|(least, greatest)| (least.0, greatest.0)), job)?,
            range: ends.map(|ends| <[_; 2]>::from(ends).map(|(word, key)| value_with(word, key, ty))),
            is_empty: keys.is_empty(),
            rows,
        })
    }

    /// Conditions that every value which passes meets, for a scan to skip by.
    pub fn conditions(&self, column: &Expr) -> Vec<Expr> {
        let ends = self.range.iter().flatten().zip([CompareOp::GreaterOrEqual, CompareOp::LessOrEqual]);
        let ends = ends.map(|(end, op)| Expr::compare(op, column.clone(), Expr::literal(end.clone(), column.ty())));
        let listed = self.listed.clone().map(|values| column.is_in(values));
        ends.chain(listed).chain(self.is_empty.then(|| Expr::boolean(false))).collect()
    }

    pub fn operator(self: Arc<Self>, column: usize) -> Arc<dyn Operator> {
        Arc::new(ApplyFilter { keys: self, column, resting: 0.into() })
    }
}

fn value_with(word: u64, key: &ArrayRef, ty: &ColumnType) -> Scalar {
    let row = words(key).iter().position(|&own| own == word).expect("a bound is among its words");
    Scalar::first_of(&key.slice(row, 1), ty)
}

struct ApplyFilter {
    keys: Arc<RuntimeFilter>,
    column: usize,
    /// The chunks to let through untested.
    resting: AtomicUsize,
}

impl Operator for ApplyFilter {
    fn push(&self, chunk: Chunk, output: Output) -> Pushed {
        let is_resting = self.resting.fetch_update(Relaxed, Relaxed, |chunks| chunks.checked_sub(1)).is_ok();
        let Some(filter) = self.keys.filter.as_ref().filter(|_| !is_resting) else { return output(chunk) };
        let passed = filter.test(&chunk.column(self.column));
        if count_set(&passed) as f64 > MOST_PASSED * chunk.len() as f64 {
            self.resting.store(RESTED_CHUNKS, Relaxed);
            return output(chunk);
        }
        output(chunk.select(set_rows(&passed)))
    }
}
