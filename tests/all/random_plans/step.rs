//! The steps of a plan, and how random ones are made. A `usize` input is the number of an earlier step.

use std::cmp::Ordering;

use super::condition::{Condition, Number};
use super::row::{COLUMNS, Column, Row};
use crate::harness::Random;

#[derive(Clone, Debug)]
pub enum Step {
    Source(Source),
    Filter(usize, Condition),
    /// Replaces `a`, and blanks all columns but those listed.
    Select(usize, Number, Vec<Column>),
    Join([usize; 2], Join),
    /// Two crosses, then one filter that holds the equalities.
    CrossThree([usize; 3], Condition, [Vec<Column>; 2]),
    Group(usize, Grouping),
    /// `id` counts the rows, and `a` is the largest.
    Summarize(usize),
    /// Per key, `id` is the rank by `b`, and `a` the largest.
    Window(usize, Column),
    Distinct(usize),
    Union([usize; 2]),
    /// By columns, each perhaps descending and perhaps with `None` first.
    Sort(usize, Vec<(Column, bool, bool)>),
    First(usize, usize),
}

#[derive(Clone, Debug)]
pub struct Source {
    pub kind: SourceKind,
    pub rows: usize,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SourceKind {
    Collection,
    SlicedBatches,
    Parquet,
}

#[derive(Clone, Debug)]
pub struct Join {
    pub kind: JoinKind,
    pub matching: Matching,
    /// On the pairs, so not for a semi or anti join.
    pub filter: Option<Condition>,
    /// The result's other columns are the left's.
    pub from_right: Vec<Column>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
}

#[derive(Clone, Debug)]
pub enum Matching {
    Key { column: Column, nulls_equal: bool },
    On(Condition),
}

/// The result has the keys, the largest value of each of `greatest`, and a measure in `id`, unless that is a key.
#[derive(Clone, Debug)]
pub struct Grouping {
    pub key: Column,
    pub also_by_a: bool,
    pub greatest: Vec<Column>,
    pub measure: Measure,
}

#[derive(Clone, Debug)]
pub enum Measure {
    Count,
    SumOfB,
    CountWhere(Condition),
    CountDistinct(Column),
}

impl Source {
    pub fn random(random: &mut Random) -> Self {
        use SourceKind::{Collection, Parquet, SlicedBatches};
        let rows = if random.0.u8(..25) == 0 { 0 } else { random.one_of(&[1, 4, 8, 15, 30, 60, 150]) };
        Self { kind: random.one_of(&[Collection, Collection, SlicedBatches, Parquet]), rows, seed: random.0.u64(..) }
    }

    /// The ids are unique, repeat a few values, or have one that most rows share.
    pub fn rows(&self) -> Vec<Row> {
        let mut random = Random::seeded(self.seed);
        let (spread, is_full) = (random.0.u8(..3), random.0.u8(..4) == 0);
        random.rows(self.rows, |random, number| {
            let id = match spread {
                0 => number,
                1 => random.0.i32(0..8),
                _ => random.one_of(&[2, 2, number]),
            };
            Row::random(random, id.into(), is_full)
        })
    }
}

impl Step {
    pub fn random_join(random: &mut Random, inputs: [usize; 2]) -> Self {
        use JoinKind::{Anti, Full, Inner, Left, Right, Semi};
        let kind = random.one_of(&[Inner, Inner, Inner, Inner, Inner, Left, Left, Right, Full, Semi, Anti]);
        let matching = match random.0.u8(..12) {
            0..=4 => Matching::Key { column: key(random), nulls_equal: random.0.u8(..4) == 0 },
            5 | 6 => Matching::On(equality(random, [0, 1])),
            7 => Matching::On(equality(random, [0, 1]).and(equality(random, [1, 0]))),
            8..=10 => Matching::On(equality(random, [0, 1]).and(Condition::random(random, 2, 1))),
            _ => Matching::On(Condition::random(random, 2, 0)),
        };
        let filter = (!matches!(kind, Semi | Anti) && random.0.u8(..3) == 0).then(|| Condition::random(random, 2, 2));
        Self::Join(inputs, Join { kind, matching, filter, from_right: some_columns(random) })
    }

    pub fn random_crosses(random: &mut Random, inputs: [usize; 3]) -> Self {
        let sides = random.one_of(&[[0, 1], [1, 2]]);
        let condition = equality(random, [0, 2]).and(equality(random, sides)).and(Condition::random(random, 3, 2));
        Self::CrossThree(inputs, condition, [some_columns(random), some_columns(random)])
    }

    pub fn random_filter(random: &mut Random, input: usize) -> Self {
        Self::Filter(input, Condition::random(random, 1, 2))
    }

    pub fn random_unary(random: &mut Random, input: usize, is_ordered: bool) -> Self {
        match random.0.u8(..if is_ordered { 18 } else { 14 }) {
            0..=2 => Self::random_filter(random, input),
            3 => Self::Select(input, Number::random(random, 1, 2), COLUMNS.to_vec()),
            4 => Self::Select(input, Number::A(0), [some_columns(random), vec![Column::Id]].concat()),
            5..=7 => Self::Group(input, Grouping::random(random)),
            8 => Self::Distinct(input),
            9 => Self::Summarize(input),
            10 => Self::Window(input, key(random)),
            11..=13 => {
                let mut order = random.rows(2, |random, _| (key(random), random.0.bool(), random.0.bool()));
                if !is_ordered {
                    order.extend(COLUMNS.iter().map(|&column| (column, false, false)));
                }
                Self::Sort(input, order)
            }
            _ => Self::First(input, random.one_of(&[0, 1, 3, 3, 10, 10, 40])),
        }
    }
}

impl Grouping {
    fn random(random: &mut Random) -> Self {
        let measure = match random.0.u8(..6) {
            0 | 1 => Measure::Count,
            2 | 3 => Measure::SumOfB,
            4 => Measure::CountWhere(Condition::random(random, 1, 1)),
            _ => Measure::CountDistinct(key(random)),
        };
        let count = random.0.usize(..3);
        let greatest = random.rows(count, |random, _| key(random));
        Self { key: key(random), also_by_a: random.0.u8(..4) == 0, greatest, measure }
    }

    pub fn keys(&self) -> Vec<Column> {
        [self.key].into_iter().chain(self.also_by_a.then_some(Column::A)).collect()
    }
}

/// Most often one of the columns that conditions read too.
fn key(random: &mut Random) -> Column {
    let columns = if random.0.u8(..3) == 0 { COLUMNS } else { &[Column::Id, Column::A, Column::B] };
    random.one_of(columns)
}

fn equality(random: &mut Random, sides: [usize; 2]) -> Condition {
    match random.0.u8(..4) {
        0 => Condition::Compare(Ordering::Equal, Number::A(sides[0]), Number::B(sides[1])),
        _ => Condition::CompareColumn(Ordering::Equal, key(random), sides),
    }
}

fn some_columns(random: &mut Random) -> Vec<Column> {
    COLUMNS.iter().copied().filter(|_| random.0.bool()).collect()
}
