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
    let (ranks, ranked) = ranks(array, ty, !matches!(statistic, Statistic::Quantile(_)));
    let mut has_values = Vec::with_capacity(frames.len());
    match statistic {
        Statistic::CountDistinct => {
            let change = |(counts, present): &mut (PoolVec<i32>, i64), rank: usize, by| {
                let was_present = counts[rank] > 0;
                counts[rank] += by;
                *present += i64::from(counts[rank] > 0) - i64::from(was_present);
            };
            walk(&ranks, frames, (PoolVec::filled(0, ranked.len()), 0), change, |state| state.1).into_array(None)
        }
        Statistic::Mode if ranked.is_empty() => null_array(ty, frames.len()),
        Statistic::Mode => {
            let rows = walk(&ranks, frames, Tournament::new(ranked.len()), Tournament::change, |counts| {
                has_values.push(counts.highest() > 0);
                counts.winner() as u32
            });
            flatten(&Column::Indexed { values: ranked, rows: rows.into_scalars(), nulls: nulls_of(has_values) })
        }
        Statistic::Quantile(fraction) => {
            let sorted = values::<f64>(&ranked);
            let results = walk(&ranks, frames, RankSet::new(sorted.len()), RankSet::change, |set| {
                has_values.push(set.len > 0);
                let place = fraction * f64::from(set.len - 1);
                let mut nth = |place: f64| if set.len > 0 { sorted[set.nth(place as i32)] } else { 0.0 };
                interpolate(nth(place), nth(place.ceil()), place.fract())
            });
            results.into_array(nulls_of(has_values))
        }
    }
}

/// The total of each frame. `None` if `change`, which is told whether a term leaves, cannot keep one exactly.
#[inline]
pub fn totals<S: bytemuck::Pod, T: Copy>(
    terms: &[T],
    frames: &[[u32; 2]],
    change: impl Fn(S, T, bool) -> Option<S>,
) -> Option<PoolVec<S>> {
    let (mut totals, mut total, mut current) = (PoolVec::scratch(frames.len()), S::zeroed(), [0, 0]);
    for (result, frame) in totals.iter_mut().zip(frames) {
        let [start, end] = frame.map(|position| position as usize);
        if start >= current[1] {
            (total, current) = (S::zeroed(), [start; 2]);
        }
        total = terms[current[0]..start].iter().try_fold(total, |total, &term| change(total, term, true))?;
        total = terms[current[1]..end].iter().try_fold(total, |total, &term| change(total, term, false))?;
        (*result, current) = (total, [start, end]);
    }
    Some(totals)
}

/// Each frame folded with `further`, for which `none` is the extreme of no values.
///
/// A frame is a queue of two stacks: values before `middle` hold the extreme from there to it, and those after share one.
#[inline]
pub fn extremes<T: bytemuck::Pod>(
    values: &[T],
    frames: &[[u32; 2]],
    none: T,
    further: impl Fn(T, T) -> T,
) -> PoolVec<T> {
    let (mut to_middle, mut middle, mut from_middle, mut reached) = (PoolVec::scratch(values.len()), 0, none, 0);
    PoolVec::from_exact(frames.iter().map(|frame| {
        let [start, end] = frame.map(|position| position as usize);
        if start >= middle {
            let mut extreme = none;
            for (suffix, &value) in to_middle[start..end].iter_mut().zip(&values[start..end]).rev() {
                extreme = further(value, extreme);
                *suffix = extreme;
            }
            (middle, from_middle, reached) = (end, none, end);
            return extreme;
        }
        from_middle = values[reached..end].iter().copied().fold(from_middle, &further);
        reached = end;
        further(to_middle[start], from_middle)
    }))
}

/// The frames as positions among the `kept` rows, which ascend.
pub fn frames_among(kept: &[u32], frames: &[[u32; 2]]) -> PoolVec<[u32; 2]> {
    let mut before = [0, 0];
    PoolVec::from_exact(frames.iter().map(|frame| {
        [0, 1].map(|side| {
            before[side] += kept[before[side]..].iter().take_while(|&&row| row < frame[side]).count();
            before[side] as u32
        })
    }))
}

fn nulls_of(has_values: Vec<bool>) -> Option<NullBuffer> {
    has_values.contains(&false).then(|| has_values.into())
}

/// For a null.
const NO_RANK: u32 = u32::MAX;

/// Each row's place among the sorted values, and those values. If it `is_dense`, equal ones are one.
fn ranks(array: &ArrayRef, ty: &ColumnType, is_dense: bool) -> (PoolVec<u32>, ArrayRef) {
    let order = SortColumn::ascending(0, Field::new("", ty.clone(), array.null_count() > 0));
    let keys = NormalizedKeys::new(&Chunk::from_arrays([array.clone()], array.len()), &[order]);
    let sorted = sorted_rows(&keys).unwrap_or_else(|| PoolVec::from_exact(0..array.len() as u32).into_scalars());
    let (mut ranks, mut firsts) = (PoolVec::filled(NO_RANK, array.len()), PoolVec::<u32>::with_capacity(array.len()));
    for &row in &sorted[..array.len() - array.null_count()] {
        if !is_dense || firsts.last().is_none_or(|&first| keys.compare(first as usize, &keys, row as usize).is_ne()) {
            firsts.push(row);
        }
        ranks[row as usize] = firsts.len() as u32 - 1;
    }
    (ranks, flatten(&Column::Flat(array.clone()).select(&firsts.into_scalars())))
}

/// `change` gets the rank of each value that enters the frame with 1, and of each that leaves it with -1.
fn walk<S, T: bytemuck::Pod>(
    ranks: &[u32],
    frames: &[[u32; 2]],
    mut state: S,
    change: impl Fn(&mut S, usize, i32),
    mut read: impl FnMut(&mut S) -> T,
) -> PoolVec<T> {
    let mut current = [0, 0];
    PoolVec::from_exact(frames.iter().map(|&frame| {
        for (side, by) in [(1, 1), (0, -1)] {
            let passed = &ranks[current[side] as usize..frame[side] as usize];
            passed.iter().filter(|&&rank| rank != NO_RANK).for_each(|&rank| change(&mut state, rank as usize, by));
        }
        current = frame;
        read(&mut state)
    }))
}

/// A binary tree whose leaves count the values of each rank. Node `n` has the higher of `2n` and `2n + 1`.
struct Tournament(PoolVec<i32>);

impl Tournament {
    fn new(ranks: usize) -> Self {
        Self(PoolVec::filled(0, 2 * ranks.next_power_of_two()))
    }

    fn highest(&self) -> i32 {
        self.0[1]
    }

    #[inline]
    fn change(&mut self, rank: usize, by: i32) {
        let mut node = self.0.len() / 2 + rank;
        self.0[node] += by;
        while node > 1 && self.0[node / 2] != self.0[node].max(self.0[node ^ 1]) {
            self.0[node / 2] = self.0[node].max(self.0[node ^ 1]);
            node /= 2;
        }
    }

    /// The lowest rank with the highest count.
    fn winner(&self) -> usize {
        let (mut node, leaves) = (1, self.0.len() / 2);
        while node < leaves {
            node = 2 * node + usize::from(self.0[2 * node] < self.highest());
        }
        node - leaves
    }
}

/// A set of ranks with a cursor. A quantile moves by at most one member for each change, so the cursor is never far from it.
struct RankSet {
    /// A bit for each rank, then one for each word of those that is not zero, and so on.
    levels: Vec<PoolVec<u64>>,
    len: i32,
    cursor: usize,
    below_cursor: i32,
}

impl RankSet {
    fn new(ranks: usize) -> Self {
        let words = std::iter::successors(Some(ranks / 64 + 1), |&words| (words > 1).then_some(words / 64 + 1));
        Self { levels: words.map(|words| PoolVec::filled(0, words)).collect(), len: 0, cursor: 0, below_cursor: 0 }
    }

    #[inline]
    fn change(&mut self, mut bit: usize, by: i32) {
        self.len += by;
        self.below_cursor += if bit < self.cursor { by } else { 0 };
        for level in &mut self.levels {
            let before = level[bit / 64];
            level[bit / 64] ^= 1 << (bit % 64);
            if before != 0 && level[bit / 64] != 0 {
                break;
            }
            bit /= 64;
        }
    }

    /// The member with so many below it.
    fn nth(&mut self, below: i32) -> usize {
        while self.below_cursor > below {
            self.cursor = self.nearest::<false>(0, self.cursor);
            self.below_cursor -= 1;
        }
        self.cursor = self.nearest::<true>(0, self.cursor);
        while self.below_cursor < below {
            self.cursor = self.nearest::<true>(0, self.cursor + 1);
            self.below_cursor += 1;
        }
        self.cursor
    }

    /// The first set bit from `bit` on, or the last one before it. There is one.
    fn nearest<const IS_UPWARDS: bool>(&self, level: usize, bit: usize) -> usize {
        let (words, from_bit) = (&self.levels[level], u64::MAX << (bit % 64));
        let (mut at, mut word) = (bit / 64, words[bit / 64] & if IS_UPWARDS { from_bit } else { !from_bit });
        if word == 0 {
            at = self.nearest::<IS_UPWARDS>(level + 1, at + usize::from(IS_UPWARDS));
            word = words[at];
        }
        64 * at + if IS_UPWARDS { word.trailing_zeros() } else { word.ilog2() } as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_of_short_and_long_frames() {
        let mut random = fastrand::Rng::with_seed(1);
        let numbers = PoolVec::from_exact((0..9000).map(|_| f64::from(random.u16(..)))).into_array(None);
        for (len, step) in [(1, 1), (3, 1), (201, 7), (4999, 301)] {
            let frames = Vec::from_iter((0..9000 - len).step_by(step).map(|start| [start, start + len]));
            let medians = slide(Statistic::Quantile(0.5), &numbers, &ColumnType::Float64, &frames);
            for (&[start, end], &median) in frames.iter().zip(values::<f64>(&medians)) {
                let mut own = values::<f64>(&numbers)[start as usize..end as usize].to_vec();
                assert_eq!(*own.select_nth_unstable_by(len as usize / 2, f64::total_cmp).1, median);
            }
        }
    }
}
