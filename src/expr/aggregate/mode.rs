//! The most common value of each group, and of several the smallest.

use arrow::array::ArrayRef;

use super::count_distinct::for_each_share;
use super::ordered::{Direction, Pick};
use super::{Accumulator, Aggregate, Definition, Nulls};
use crate::data::{Column, ColumnType, Field, PoolVec, values};
use crate::error::Result;
use crate::expr::{Expr, bundle_array};
use crate::kernels::group::GroupTable;
use crate::kernels::items::items_at;
use crate::kernels::sliding::Statistic;
use crate::runtime::{Job, SpillableBatches};

#[derive(Debug, PartialEq)]
pub struct Mode;

impl Mode {
    /// Over the different values and how often each comes, a bundle of the greatest count and the mode.
    pub fn of_counted(value: &Expr, count: &Expr) -> Aggregate {
        let pick = Pick { name: "mode", order: vec![Direction { descending: true, nulls_first: false }] };
        let pair = Expr::bundle(vec![count.clone(), value.clone()]);
        let pair = if value.nullable() { pair.only_where(&value.is_null().not()) } else { pair };
        Aggregate { function: pick.into(), argument: Some(pair) }
    }
}

impl Definition for Mode {
    fn name(&self) -> &'static str {
        "mode"
    }

    fn result_type(&self, argument: &ColumnType) -> ColumnType {
        argument.clone()
    }

    fn accumulator(&self, input: &Expr) -> Box<dyn Accumulator> {
        let fields = [Field::new("group", ColumnType::UInt32, false), Field::new("value", input.ty().clone(), false)];
        let count = Expr::column(0, &Field::new("count", ColumnType::Int64, false));
        let Aggregate { function, argument } = Self::of_counted(&Expr::column(1, &fields[1]), &count);
        let pair = argument.expect("it picks among pairs");
        let (pairs, winners) = (GroupTable::for_bucket(&fields), function.accumulator(&pair));
        Box::new(Tally { pairs, counts: PoolVec::new(), winners, pair: pair.ty().clone(), fields })
    }

    fn partial_columns(&self, _: &ColumnType) -> Option<usize> {
        None
    }

    fn nulls(&self) -> Nulls {
        Nulls::MarkedWithoutValues
    }

    fn statistic(&self) -> Option<Statistic> {
        Some(Statistic::Mode)
    }
}

/// Keeps every different value, so it has no partial form and runs only in the buckets.
struct Tally {
    /// Of a group and a value.
    pairs: GroupTable,
    fields: [Field; 2],
    counts: PoolVec<i64>,
    winners: Box<dyn Accumulator>,
    /// A bundle of a count and a value.
    pair: ColumnType,
}

impl Tally {
    /// For when the values so far will not come again.
    fn settle(&mut self) -> Result<()> {
        let len = self.pairs.len();
        let pairs = std::mem::replace(&mut self.pairs, GroupTable::for_bucket(&self.fields));
        if len == 0 {
            return Ok(());
        }
        let (keys, counts) = (pairs.into_keys(), std::mem::take(&mut self.counts).into_array(None));
        self.winners.update(values(&keys[0]), &[bundle_array(&self.pair, vec![counts, keys[1].clone()], len)])
    }
}

impl Accumulator for Tally {
    fn grow(&mut self, groups: usize) {
        self.winners.grow(groups);
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        let keys = [PoolVec::from_exact(groups.iter().copied()).into_array(None), input[0].clone()].map(Column::Flat);
        let pairs = self.pairs.assign(&keys, groups.len());
        self.counts.resize(self.pairs.len(), 0);
        pairs.iter().for_each(|&pair| self.counts[pair as usize] += 1);
        Ok(())
    }

    fn update_large_group(&mut self, job: &Job, values: SpillableBatches) -> Result<()> {
        for_each_share(job, values, &self.fields[1].clone(), &mut |share| {
            self.update_one_group(share)?;
            self.settle()
        })
    }

    fn finish(mut self: Box<Self>) -> Result<ArrayRef> {
        self.settle()?;
        Ok(items_at(&self.winners.finish()?, 0, 1, &self.fields[1].ty))
    }
}
