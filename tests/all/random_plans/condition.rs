//! Random expressions over a few rows side by side, each as columns and as plain Rust.

use std::cmp::Ordering;

use arrowset::prelude::*;

use super::row::{COLUMNS, Column, Key, Row, with_column};
use crate::harness::Random;

/// The program as written divides by zero.
pub struct Fails;

/// An `Option<i32>`. A `usize` is the side whose row is read.
#[derive(Clone, Debug)]
pub enum Number {
    Id(usize),
    A(usize),
    B(usize),
    Literal(i32),
    Sum(Box<(Number, Number)>),
    SixtyOver(Box<Number>),
    OrZero(Box<Number>),
    /// Through a row closure.
    Halved(Box<Number>),
    When(Box<(Condition, Number, Number)>),
}

#[derive(Clone, Debug)]
pub enum Condition {
    Compare(Ordering, Number, Number),
    /// One column, on two sides.
    CompareColumn(Ordering, Column, [usize; 2]),
    IsNone(Column, usize),
    IsIn(Number, Vec<i32>),
    StartsWith(usize, &'static str),
    DoubleIsNot(usize, f64),
    Not(Box<Condition>),
    And(Box<(Condition, Condition)>),
    Or(Box<(Condition, Condition)>),
}

impl Number {
    pub fn random(random: &mut Random, sides: usize, depth: usize) -> Self {
        let side = random.0.usize(..sides);
        let inner = |random: &mut Random| Self::random(random, sides, depth - 1);
        match random.0.u8(..if depth == 0 { 5 } else { 11 }) {
            0 => Self::Id(side),
            1 | 2 => Self::A(side),
            3 => Self::B(side),
            4 => Self::Literal(random.0.i32(0..5)),
            5 => Self::Sum(Box::new((inner(random), inner(random)))),
            6 | 7 => Self::SixtyOver(Box::new(inner(random))),
            8 => Self::OrZero(Box::new(inner(random))),
            9 => Self::Halved(Box::new(inner(random))),
            _ => Self::When(Box::new((Condition::random(random, sides, depth - 1), inner(random), inner(random)))),
        }
    }

    pub fn column(&self, rows: &[Cols<Row>]) -> Col<Option<i32>> {
        match self {
            Self::Id(side) => rows[*side].id.try_cast::<i32>(),
            Self::A(side) => rows[*side].a,
            Self::B(side) => rows[*side].b,
            Self::Literal(value) => lit(Some(*value)),
            Self::Sum(terms) => terms.0.column(rows) + terms.1.column(rows),
            Self::SixtyOver(divisor) => lit(60) / divisor.column(rows),
            Self::OrZero(value) => value.column(rows).unwrap_or(0).some(),
            Self::Halved(value) => value.column(rows).apply(|value| value.map(|value| value / 2)),
            Self::When(parts) => when(parts.0.column(rows), parts.1.column(rows)).otherwise(parts.2.column(rows)),
        }
    }

    pub fn value(&self, rows: &[&Row]) -> Result<Option<i32>, Fails> {
        Ok(match self {
            Self::Id(side) => Some(rows[*side].id as i32),
            Self::A(side) => rows[*side].a,
            Self::B(side) => rows[*side].b,
            Self::Literal(value) => Some(*value),
            Self::Sum(terms) => terms.0.value(rows)?.zip(terms.1.value(rows)?).map(|(a, b)| a + b),
            Self::SixtyOver(divisor) => divisor.value(rows)?.map(|n| 60_i32.checked_div(n).ok_or(Fails)).transpose()?,
            Self::OrZero(value) => value.value(rows)?.or(Some(0)),
            Self::Halved(value) => value.value(rows)?.map(|value| value / 2),
            Self::When(parts) => if parts.0.holds(rows)? { &parts.1 } else { &parts.2 }.value(rows)?,
        })
    }
}

impl Condition {
    pub fn random(random: &mut Random, sides: usize, depth: usize) -> Self {
        let [side, other] = [(); 2].map(|()| random.0.usize(..sides));
        let ordering = random.one_of(&[Ordering::Less, Ordering::Equal, Ordering::Greater]);
        let number = |random: &mut Random| Number::random(random, sides, depth.min(1));
        let inner = |random: &mut Random| Self::random(random, sides, depth - 1);
        match random.0.u8(..if depth == 0 { 8 } else { 17 }) {
            0 | 1 => Self::Compare(ordering, number(random), Number::Literal(random.0.i32(0..4))),
            2 => Self::Compare(ordering, number(random), number(random)),
            3 => Self::CompareColumn(ordering, random.one_of(COLUMNS), [side, (side + 1 + other / 2) % sides]),
            4 => Self::IsNone(random.one_of(COLUMNS), side),
            5 => Self::IsIn(number(random), random.rows(3, |random, _| random.0.i32(0..5))),
            6 => Self::StartsWith(side, random.one_of(&["a", "abcdefghijklm"])),
            7 => Self::DoubleIsNot(side, random.float()),
            8..=10 => Self::Not(Box::new(inner(random))),
            11 | 12 => inner(random).and(inner(random)),
            13 | 14 => Self::Or(Box::new((inner(random), inner(random)))),
            15 => {
                let common = inner(random);
                Self::Or(Box::new((common.clone().and(inner(random)), inner(random).and(common))))
            }
            _ => {
                let divisor = number(random);
                let is_zero = Self::Compare(Ordering::Equal, divisor.clone(), Number::Literal(0));
                let quotient = Number::SixtyOver(Box::new(divisor));
                Self::Not(Box::new(is_zero)).and(Self::Compare(Ordering::Greater, quotient, Number::Literal(15)))
            }
        }
    }

    pub fn and(self, other: Self) -> Self {
        Self::And(Box::new((self, other)))
    }

    pub fn column(&self, rows: &[Cols<Row>]) -> Col<Option<bool>> {
        macro_rules! compare {
            ($ordering:expr, $left:expr, $right:expr) => {
                match $ordering {
                    Ordering::Less => $left.lt($right).some(),
                    Ordering::Equal => $left.eq($right).some(),
                    Ordering::Greater => $left.gt($right).some(),
                }
            };
        }
        let mut rows = rows.to_vec();
        match self {
            Self::Compare(ordering, left, right) => compare!(ordering, left.column(&rows), right.column(&rows)),
            Self::CompareColumn(ordering, column, sides) => with_column!(column, field => {
                let [left, right] = sides.map(|side| *field(&mut rows[side]));
                compare!(ordering, left, right)
            }),
            Self::IsNone(column, side) => {
                with_column!(column, field => field(&mut rows[*side]).some().is_none().some())
            }
            Self::IsIn(number, values) => number.column(&rows).is_in(values),
            Self::StartsWith(side, prefix) => rows[*side].text.starts_with(*prefix),
            Self::DoubleIsNot(side, value) => rows[*side].double.ne(*value),
            Self::Not(inner) => !inner.column(&rows),
            Self::And(both) => both.0.column(&rows) & both.1.column(&rows),
            Self::Or(either) => either.0.column(&rows) | either.1.column(&rows),
        }
    }

    pub fn holds(&self, rows: &[&Row]) -> Result<bool, Fails> {
        Ok(self.value(rows)? == Some(true))
    }

    fn value(&self, rows: &[&Row]) -> Result<Option<bool>, Fails> {
        let connect = |(left, right): &(Self, Self), decisive: bool| match left.value(rows)? {
            Some(value) if value == decisive => Ok(Some(decisive)),
            Some(_) => right.value(rows),
            None => Ok(right.value(rows)?.filter(|&value| value == decisive)),
        };
        Ok(match self {
            Self::Compare(ordering, left, right) => {
                left.value(rows)?.zip(right.value(rows)?).map(|(left, right)| left.cmp(&right) == *ordering)
            }
            Self::CompareColumn(ordering, column, sides) => match sides.map(|side| rows[side].key(*column)) {
                [Key::None, _] | [_, Key::None] => None,
                [Key::NaN, _] | [_, Key::NaN] => Some(false),
                [left, right] => Some(left.cmp(&right) == *ordering),
            },
            Self::IsNone(column, side) => Some(rows[*side].key(*column) == Key::None),
            Self::IsIn(number, values) => number.value(rows)?.map(|number| values.contains(&number)),
            Self::StartsWith(side, prefix) => rows[*side].text.as_ref().map(|text| text.starts_with(prefix)),
            Self::DoubleIsNot(side, value) => rows[*side].double.map(|double| double != *value),
            Self::Not(inner) => inner.value(rows)?.map(|value| !value),
            Self::And(both) => connect(both, false)?,
            Self::Or(either) => connect(either, true)?,
        })
    }
}
