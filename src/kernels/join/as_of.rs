//! Finds for each row the one row of its key whose value is nearest.

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;

use super::sorted::{Operands, Run, SortedRows};
use super::{JoinTable, Pairs};
use crate::data::{Column, ColumnType, Native, PoolVec, Rows, values};
use crate::kernels::cast::to_wide_integers;
use crate::kernels::gather::flatten;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Direction {
    /// The greatest value that is not above the probe row's. Of equal ones, the last.
    #[default]
    Backward,
    /// The least value that is not below it. Of equal ones, the first.
    Forward,
    /// The nearer of those two, or else the greater. Of equal ones, the last.
    Nearest,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AsOfRule {
    pub direction: Direction,
    /// Whether an equal value is passed over.
    pub is_strict: bool,
    /// The greatest distance of a match: an integer as its column holds it, or the bits of an `f64`.
    pub tolerance: Option<u128>,
}

pub struct AsOfIndex {
    sorted: SortedRows,
    values: ArrayRef,
    rule: AsOfRule,
}

impl AsOfIndex {
    pub fn new(table: &JoinTable, build: &Operands, ty: &ColumnType, rule: AsOfRule) -> Self {
        Self { sorted: SortedRows::new(table, build, Some((ty, false))), values: build.values[0].clone(), rule }
    }

    /// At most one pair for each probe row.
    pub fn probe(&self, table: &JoinTable, probe: &Operands) -> Pairs {
        let (AsOfRule { direction, is_strict, tolerance }, sorted) = (self.rule, &self.sorted);
        let runs = sorted.runs_of(table, probe);
        let before = || sorted.ends_before(&runs, probe, is_strict).iter().map(|end| end.wrapping_sub(1)).collect();
        let positions: PoolVec<u32> = match direction {
            Direction::Backward => before(),
            Direction::Forward => sorted.ends_before(&runs, probe, !is_strict),
            Direction::Nearest => self.nearer(&runs, probe, before(), sorted.ends_before(&runs, probe, false)),
        };
        let pairs = self.pairs(&runs, &positions);
        let Some(tolerance) = tolerance else { return pairs };
        let distances = self.distances(probe, &pairs);
        pairs.select(
            &(0..).zip(&*distances).filter(|(_, own)| **own <= tolerance).map(|(pair, _)| pair).collect::<PoolVec<_>>(),
        )
    }

    /// `after` is the first position with a greater value than the probe row's.
    fn nearer(&self, runs: &[Run], probe: &Operands, mut before: PoolVec<u32>, after: PoolVec<u32>) -> PoolVec<u32> {
        let words = after.iter().map(|&position| self.sorted.words.get(position as usize).copied().unwrap_or(0));
        let ends_of_equals = self.sorted.ends_at(runs, &PoolVec::from_exact(words));
        let (earlier, later) = (self.pairs(runs, &before), self.pairs(runs, &after));
        let mut to_earlier = PoolVec::filled(u128::MAX, runs.len());
        for (&row, &distance) in earlier.probe.iter().zip(&*self.distances(probe, &earlier)) {
            to_earlier[row as usize] = distance;
        }
        for (&row, &distance) in later.probe.iter().zip(&*self.distances(probe, &later)) {
            if distance <= to_earlier[row as usize] {
                before[row as usize] = ends_of_equals[row as usize] - 1;
            }
        }
        before
    }

    /// Those of the probe rows whose position is in their run.
    fn pairs(&self, runs: &[Run], positions: &[u32]) -> Pairs {
        let (mut probe, mut build, mut len) = (PoolVec::scratch(runs.len()), PoolVec::scratch(runs.len()), 0);
        for (row, (&[start, end], &position)) in runs.iter().zip(positions).enumerate() {
            (probe[len], build[len]) = (row as u32, self.sorted.rows.get(position as usize).copied().unwrap_or(0));
            len += usize::from((start..end).contains(&position));
        }
        probe.truncate(len);
        build.truncate(len);
        Pairs { probe: probe.into_scalars(), build: build.into_scalars() }
    }

    /// In the form of a tolerance, in which they compare as integers.
    fn distances(&self, probe: &Operands, pairs: &Pairs) -> PoolVec<u128> {
        fn each<T: Native>([a, b]: [ArrayRef; 2], distance: impl Fn(T, T) -> u128) -> PoolVec<u128> {
            PoolVec::from_exact(values::<T>(&a).iter().zip(values::<T>(&b)).map(|(&a, &b)| distance(a, b)))
        }
        // Two infinities would be NaN apart.
        let of_floats = |a: f64, b: f64| if a == b { 0 } else { (a - b).abs().to_bits().into() };
        let pick = |array: &ArrayRef, rows: &Rows| flatten(&Column::Flat(array.clone()).select(rows));
        let sides = [pick(&probe.values[0], &pairs.probe), pick(&self.values, &pairs.build)];
        match sides.each_ref().map(|side| side.data_type()) {
            [DataType::Float64, _] => each(sides, of_floats),
            [DataType::Float32, _] => each(sides, |a: f32, b: f32| of_floats(a.into(), b.into())),
            _ => each(sides.each_ref().map(to_wide_integers), i128::abs_diff),
        }
    }
}
