//! The number of different values in each group.

use arrow::array::ArrayRef;

use super::{Accumulator, Definition};
use crate::data::{Column, ColumnType, Field, PoolVec};
use crate::error::Result;
use crate::expr::{Expr, Scalar};
use crate::kernels::group::GroupTable;
use crate::kernels::sliding::Statistic;
use crate::runtime::exchange::BucketKeys;
use crate::runtime::{Halt, Job, SpillableBatches};

#[derive(Debug, PartialEq)]
pub struct CountDistinct;

impl Definition for CountDistinct {
    fn name(&self) -> &'static str {
        "count_distinct"
    }

    fn result_type(&self, _: &ColumnType) -> ColumnType {
        ColumnType::Int64
    }

    fn accumulator(&self, input: &Expr) -> Box<dyn Accumulator> {
        Box::new(Pairs::new(input.ty()))
    }

    fn partial_columns(&self, _: &ColumnType) -> Option<usize> {
        None
    }

    fn of_no_values(&self, result: &ColumnType) -> Expr {
        Expr::literal(Scalar::Exact(0), result)
    }

    fn statistic(&self) -> Option<Statistic> {
        Some(Statistic::CountDistinct)
    }
}

/// Keeps every different value, so it has no partial form and runs only in the buckets.
struct Pairs {
    /// Of a group and a value.
    pairs: GroupTable,
    counts: PoolVec<i64>,
    value: Field,
}

impl Pairs {
    fn new(ty: &ColumnType) -> Self {
        let fields = [Field::new("group", ColumnType::UInt32, false), Field::new("value", ty.clone(), false)];
        Self { pairs: GroupTable::for_bucket(&fields), counts: PoolVec::new(), value: fields[1].clone() }
    }
}

impl Accumulator for Pairs {
    fn grow(&mut self, groups: usize) {
        self.counts.resize(groups, 0);
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        let keys = [PoolVec::from_exact(groups.iter().copied()).into_array(None), input[0].clone()].map(Column::Flat);
        // Pairs are numbered as they appear, so the next new one always has the next number.
        let mut next = self.pairs.len();
        for (&pair, &group) in self.pairs.assign(&keys, groups.len()).iter().zip(groups) {
            let is_new = pair as usize == next;
            next += usize::from(is_new);
            self.counts[group as usize] += i64::from(is_new);
        }
        Ok(())
    }

    fn update_large_group(&mut self, job: &Job, values: SpillableBatches) -> Result<()> {
        for_each_share(job, values, &self.value, &mut |share| {
            let mut seen = GroupTable::for_bucket(std::slice::from_ref(&self.value));
            for chunk in share.into_chunks() {
                let chunk = chunk?;
                seen.assign(&[chunk.column(0)], chunk.len());
            }
            self.counts[0] += seen.len() as i64;
            Ok(())
        })
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef> {
        Ok(self.counts.into_array(None))
    }
}

/// Cuts `values` into shares that have no value in common, and whose different values fit in memory.
pub(super) fn for_each_share(
    job: &Job,
    values: SpillableBatches,
    field: &Field,
    visit: &mut dyn FnMut(SpillableBatches) -> Result<()>,
) -> Result<()> {
    let by_value = BucketKeys::new([field.clone()], vec![vec![0]], 1);
    by_value.in_parts(job, vec![values], &mut |mut part| Ok(visit(part.inputs.remove(0))?)).or_else(Halt::into_result)
}
