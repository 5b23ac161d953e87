//! Statistics of a frame that slides over an array. Each value is added once and removed once, however long the frame.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;

use super::gather::flatten;
use super::math::interpolate;
use super::sort::{NormalizedKeys, SortColumn, sorted_rows};
use crate::data::{Chunk, Column, ColumnType, Field, PoolVec, null_array, values};

#[derive(Clone, Copy)]
pub enum Statistic {
    CountDistinct,
    Mode,
    /// Of `f64`s.
    Quantile(f64),
}

/// A result for each frame, whose starts and ends never descend. Nulls are skipped.
pub fn slide(statistic: Statistic, array: &ArrayRef, ty: &ColumnType, frames: &[[u32; 2]]) -> ArrayRef {
    let (ranks, distinct) = dense_ranks(array, ty);
    let mut has_values = Vec::with_capacity(frames.len());
    match statistic {
        Statistic::CountDistinct => {
            let add = |(counts, present): &mut (PoolVec<i32>, i64), rank: usize, change| {
                let was_present = counts[rank] > 0;
                counts[rank] += change;
                *present += i64::from(counts[rank] > 0) - i64::from(was_present);
            };
            walk(&ranks, frames, (PoolVec::filled(0, distinct.len()), 0), add, |state| state.1).into_array(None)
        }
        Statistic::Mode if distinct.is_empty() => null_array(ty, frames.len()),
        Statistic::Mode => {
            let add = |tree: &mut Tree, rank, change| tree.add(rank, change, i32::max);
            let rows = walk(&ranks, frames, Tree::new(distinct.len()), add, |tree| {
                has_values.push(tree.root() > 0);
                tree.find(|left| left < tree.root()) as u32
            });
            flatten(&Column::Indexed { values: distinct, rows: rows.into_scalars(), nulls: nulls_of(has_values) })
        }
        Statistic::Quantile(fraction) => {
            let add = |tree: &mut Tree, rank, change| tree.add(rank, change, |left, right| left + right);
            let distinct = values::<f64>(&distinct);
            let results = walk(&ranks, frames, Tree::new(distinct.len()), add, |tree| {
                let nth =
                    |mut skipped: i32| distinct[tree.find(|left| (left <= skipped).then(|| skipped -= left).is_some())];
                let place = fraction * f64::from(tree.root() - 1);
                has_values.push(tree.root() > 0);
                if tree.root() > 0 {
                    interpolate(nth(place as i32), nth(place.ceil() as i32), place.fract())
                } else {
                    0.0
                }
            });
            results.into_array(nulls_of(has_values))
        }
    }
}

fn nulls_of(has_values: Vec<bool>) -> Option<NullBuffer> {
    has_values.contains(&false).then(|| has_values.into())
}

/// For a null.
const NO_RANK: u32 = u32::MAX;

/// Each row's place among the different values, and those in order.
fn dense_ranks(array: &ArrayRef, ty: &ColumnType) -> (PoolVec<u32>, ArrayRef) {
    let order = SortColumn::ascending(0, Field::new("", ty.clone(), array.null_count() > 0));
    let keys = NormalizedKeys::new(&Chunk::from_arrays([array.clone()], array.len()), &[order]);
    let sorted = sorted_rows(&keys).unwrap_or_else(|| PoolVec::from_exact(0..array.len() as u32).into_scalars());
    let (mut ranks, mut firsts) = (PoolVec::filled(NO_RANK, array.len()), PoolVec::<u32>::new());
    for &row in &sorted[..array.len() - array.null_count()] {
        if firsts.last().is_none_or(|&first| keys.compare(first as usize, &keys, row as usize).is_ne()) {
            firsts.push(row);
        }
        ranks[row as usize] = firsts.len() as u32 - 1;
    }
    (ranks, flatten(&Column::Flat(array.clone()).select(&firsts.into_scalars())))
}

/// `add` gets the rank of each value that enters the frame with 1, and of each that leaves it with -1.
fn walk<S, T: bytemuck::Pod>(
    ranks: &[u32],
    frames: &[[u32; 2]],
    mut state: S,
    add: impl Fn(&mut S, usize, i32),
    mut read: impl FnMut(&S) -> T,
) -> PoolVec<T> {
    let mut current = [0, 0];
    PoolVec::from_exact(frames.iter().map(|&frame| {
        for (side, change) in [(1, 1), (0, -1)] {
            let passed = &ranks[current[side] as usize..frame[side] as usize];
            passed.iter().filter(|&&rank| rank != NO_RANK).for_each(|&rank| add(&mut state, rank as usize, change));
        }
        current = frame;
        read(&state)
    }))
}

/// A complete binary tree whose leaves count the values of each rank. The children of node `n` are `2n` and `2n + 1`.
struct Tree(PoolVec<i32>);

impl Tree {
    fn new(ranks: usize) -> Self {
        Self(PoolVec::filled(0, 2 * ranks.next_power_of_two()))
    }

    fn root(&self) -> i32 {
        self.0[1]
    }

    #[inline]
    fn add(&mut self, rank: usize, change: i32, combine: impl Fn(i32, i32) -> i32) {
        let mut node = self.0.len() / 2 + rank;
        self.0[node] += change;
        while node > 1 {
            self.0[node / 2] = combine(self.0[node], self.0[node ^ 1]);
            node /= 2;
        }
    }

    /// The rank that is reached by going right wherever `passes` says so of the left child.
    #[inline]
    fn find(&self, mut passes: impl FnMut(i32) -> bool) -> usize {
        let (mut node, leaves) = (1, self.0.len() / 2);
        while node < leaves {
            node = 2 * node + usize::from(passes(self.0[2 * node]));
        }
        node - leaves
    }
}
