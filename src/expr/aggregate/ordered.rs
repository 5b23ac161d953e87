//! Aggregates that put the bundles of each group in order: to pick the first, or to list them all.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;

use super::{Accumulator, Definition, Nulls};
use crate::data::{Chunk, ColumnType, Field, PoolVec, Shape, null_array, values};
use crate::error::Result;
use crate::expr::{Expr, Scalar};
use crate::kernels::combine::concat_chunks;
use crate::kernels::gather::{flatten, gather_values, retain};
use crate::kernels::hash::hash_of;
use crate::kernels::list::{ListParts, list_array};
use crate::kernels::sort::{NormalizedKeys, SortColumn, sort_chunk};
use crate::kernels::workers::ThisThread;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Direction {
    pub descending: bool,
    pub nulls_first: bool,
}

/// The bundle that sorts first. Its leading parts have these directions, and the others ascend.
#[derive(Debug, PartialEq)]
pub struct Pick {
    pub name: &'static str,
    pub order: Vec<Direction>,
}

impl Definition for Pick {
    fn name(&self) -> &'static str {
        self.name
    }

    fn digest(&self) -> u64 {
        hash_of(&self.order)
    }

    fn result_type(&self, argument: &ColumnType) -> ColumnType {
        argument.clone()
    }

    fn accumulator(&self, input: &Expr) -> Box<dyn Accumulator> {
        Box::new(Candidates::new(input.ty().item(), &self.order))
    }

    fn nulls(&self) -> Nulls {
        Nulls::MarkedWithoutValues
    }
}

/// A list of the bundles, in the order of their leading parts and without those.
#[derive(Debug, PartialEq)]
pub struct Collect {
    pub item: Shape,
    pub order: Vec<Direction>,
}

impl Definition for Collect {
    fn name(&self) -> &'static str {
        "collect"
    }

    fn digest(&self) -> u64 {
        hash_of(&self.order)
    }

    fn result_type(&self, _: &ColumnType) -> ColumnType {
        ColumnType::list_of(self.item.clone())
    }

    fn accumulator(&self, input: &Expr) -> Box<dyn Accumulator> {
        Box::new(Lists::new(input.ty().item(), &self.order, &self.item))
    }

    fn partial_columns(&self, _: &ColumnType) -> Option<usize> {
        None
    }

    fn of_no_values(&self, result: &ColumnType) -> Expr {
        let leaves = self.item.leaves().iter().map(|leaf| null_array(&leaf.ty, 0)).collect();
        Expr::literal(
            Scalar::first_of(&list_array(&self.item, PoolVec::filled(0, 2).into_scalars(), leaves, None), result),
            result,
        )
    }
}

/// Rows that hold a group's number and then the parts of a bundle.
struct Bundles {
    chunks: Vec<Chunk>,
    len: usize,
    fields: Vec<Field>,
    order: Vec<SortColumn>,
}

impl Bundles {
    fn new(bundle: &Shape, directions: impl Iterator<Item = Direction>) -> Self {
        let fields = [vec![Field::new("group", ColumnType::UInt32, false)], bundle.leaves()].concat();
        let key = |((column, field), Direction { descending, nulls_first }): ((usize, &Field), Direction)| SortColumn {
            descending,
            nulls_first,
            ..SortColumn::ascending(column, field.clone())
        };
        let order = fields.iter().enumerate().zip([Direction::default()].into_iter().chain(directions)).map(key);
        Self { chunks: Vec::new(), len: 0, order: order.collect(), fields }
    }

    fn push(&mut self, rows: &Chunk) {
        if !rows.is_empty() {
            self.len += rows.len();
            self.chunks.push(retain(rows));
        }
    }

    fn take_sorted(&mut self) -> Result<Chunk> {
        self.len = 0;
        Ok(sort_chunk(concat_chunks(&std::mem::take(&mut self.chunks), &self.fields, &ThisThread)?, &self.order))
    }
}

fn numbered(groups: &[u32], parts: Vec<ArrayRef>) -> Chunk {
    Chunk::from_arrays(
        [PoolVec::from_exact(groups.iter().copied()).into_array(None)].into_iter().chain(parts),
        groups.len(),
    )
}

/// A list per group, of the sorted rows' columns from `first_leaf` on.
fn lists_of(sorted: &Chunk, groups: usize, item: &Shape, first_leaf: usize, is_empty_null: bool) -> ArrayRef {
    let mut offsets = PoolVec::filled(0_i64, groups + 1);
    values::<u32>(&flatten(&sorted.column(0))).iter().for_each(|&group| offsets[group as usize + 1] += 1);
    let nulls = is_empty_null.then(|| offsets[1..].iter().map(|&len| len > 0).collect::<NullBuffer>());
    (0..groups).for_each(|group| offsets[group + 1] += offsets[group]);
    let leaves = (first_leaf..sorted.width()).map(|leaf| flatten(&sorted.column(leaf))).collect();
    list_array(item, offsets.into_scalars(), leaves, nulls)
}

/// One word of the first key rules most rows out. The few candidates that it leaves are sorted now and then.
struct Candidates {
    bundle: Shape,
    least_words: PoolVec<u64>,
    candidates: Bundles,
}

impl Candidates {
    fn new(bundle: &Shape, order: &[Direction]) -> Self {
        let directions = order.iter().copied().chain(std::iter::repeat(Direction::default()));
        Self { bundle: bundle.clone(), least_words: PoolVec::new(), candidates: Bundles::new(bundle, directions) }
    }

    fn take_winners(&mut self) -> Result<Chunk> {
        let sorted = self.candidates.take_sorted()?;
        let groups = flatten(&sorted.column(0));
        let groups = values::<u32>(&groups);
        let firsts = (0..groups.len()).filter(|&row| row == 0 || groups[row - 1] != groups[row]);
        Ok(sorted.select(firsts.map(|row| row as u32).collect::<PoolVec<_>>().into_scalars()))
    }
}

impl Accumulator for Candidates {
    fn grow(&mut self, groups: usize) {
        self.least_words.resize(groups, u64::MAX);
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        let chunk = numbered(groups, ListParts::of(&input[0]).leaves);
        let words = NormalizedKeys::leading(&chunk, &self.candidates.order[1]);
        let least = &mut *self.least_words;
        groups.iter().zip(&*words).for_each(|(&group, &word)| least[group as usize] = word.min(least[group as usize]));
        let rows = (0..groups.len()).filter(|&row| words[row] == least[groups[row] as usize]);
        let rows: PoolVec<_> = rows.map(|row| row as u32).collect();
        self.candidates.push(&chunk.select(rows.into_scalars()));
        if self.candidates.len > 4 * least.len() + groups.len() {
            let winners = self.take_winners()?;
            self.candidates.push(&winners);
        }
        Ok(())
    }

    fn merge(&mut self, groups: &[u32], partial: &[ArrayRef]) -> Result<()> {
        // A null has no item, so the leaves hold just the other rows.
        let Some(nulls) = partial[0].nulls() else { return self.update(groups, partial) };
        self.update(&gather_values(groups, &nulls.inner().set_indices_u32().collect::<PoolVec<_>>()), partial)
    }

    fn finish(mut self: Box<Self>) -> Result<ArrayRef> {
        Ok(lists_of(&self.take_winners()?, self.least_words.len(), &self.bundle, 1, true))
    }
}

/// Keeps every row, so it has no partial form and runs only in the buckets.
struct Lists {
    item: Shape,
    groups: usize,
    rows: Bundles,
}

impl Lists {
    fn new(bundle: &Shape, order: &[Direction], item: &Shape) -> Self {
        Self { item: item.clone(), groups: 0, rows: Bundles::new(bundle, order.iter().copied()) }
    }
}

impl Accumulator for Lists {
    fn grow(&mut self, groups: usize) {
        self.groups = groups;
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        self.rows.push(&numbered(groups, ListParts::of(&input[0]).leaves));
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<ArrayRef> {
        Ok(lists_of(&self.rows.take_sorted()?, self.groups, &self.item, self.rows.order.len(), false))
    }
}
