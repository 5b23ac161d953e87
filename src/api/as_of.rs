//! As-of joins: each row meets the one row of the other set whose time, or other value, is nearest.

use super::join::JoinSpec;
use super::{DataSet, JoinBuilder, KeyedJoinBuilder};
use crate::data::ColumnType::{self, Date, Decimal, Duration, Float64};
use crate::data::time::NANOS_PER_DAY;
use crate::error::{Error, Result};
use crate::expr::{Expr, Scalar, common_key_type};
use crate::kernels::join::Direction;
use crate::operators::join::JoinKind;
use crate::plan::AsOf;
use crate::typed::{self, Cols, Columns, JoinsWith, Literal, Record, Row, SingleColumn, opaque_debug};

/// An as-of join of `L` with `R` that will yield `O`. It takes any options, and then needs to be told its keys.
#[must_use = "an as-of join needs `where_` and `equal_to`, `on_fields` or `without_keys`"]
pub struct AsOfJoinBuilder<L, R, O>(JoinBuilder<L, R, O>);

impl<L: Record, R: Record, O> JoinBuilder<L, R, O> {
    /// Pairs each row with only one row of the second input: that with the greatest value that is not above its own.
    ///
    /// It follows [`join`](DataSet::join) or [`left_outer_join`](DataSet::left_outer_join). The values are numbers,
    /// dates, times or durations, and the inputs need not be sorted. `None` and NaN match nothing. Of several rows with
    /// one value, the last in the order of the second input is taken.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let env = Environment::new();
    /// let trades = env.from_elements([("tea", 10), ("tea", 2)]);
    /// let quotes = env.from_elements([("tea", 7, 4.5), ("tea", 11, 4.75), ("tea", 3, 4.25)]);
    /// let priced = trades.left_outer_join(&quotes).as_of(|t| t.1, |q| q.1).where_(|t| t.0).equal_to(|q| q.0);
    /// assert_eq!(priced.select(|(t, q)| (t.1, q.2)).sort_by(|row| row.0).collect()?, [(2, None), (10, Some(4.5))]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn as_of<A: SingleColumn + JoinsWith<B>, B: SingleColumn>(
        self,
        first: impl FnOnce(Cols<L>) -> A,
        second: impl FnOnce(Cols<R>) -> B,
    ) -> AsOfJoinBuilder<L, R, O> {
        AsOfJoinBuilder(self.edit(|spec| {
            let left = typed::trace::<L, A>(&spec.shapes[0], first)?.remove(0);
            let right = typed::trace::<R, B>(&spec.shapes[1], second)?.remove(0);
            set_as_of(spec, [left, right])
        }))
    }
}

impl<L: Record, R: Record, O> AsOfJoinBuilder<L, R, O> {
    /// Takes the least value that is not below the row's own. Of several rows with that value, it takes the first.
    pub fn forward(self) -> Self {
        self.set(|as_of| as_of.direction = Direction::Forward)
    }

    /// Takes the nearest value on either side, and of two that are equally far the greater.
    pub fn nearest(self) -> Self {
        self.set(|as_of| as_of.direction = Direction::Nearest)
    }

    /// Passes over the rows whose value equals the row's own.
    pub fn strict(self) -> Self {
        self.set(|as_of| as_of.is_strict = true)
    }

    /// Takes no value that is further away than `tolerance`, which is a number for numbers and otherwise a `TimeDelta`.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let env = Environment::new();
    /// let (wanted, found) = (env.from_elements([10, 20]), env.from_elements([7, 12, 30]));
    /// let near = wanted.join(&found).as_of(|w| w, |f| f).nearest().within(5).without_keys();
    /// assert_eq!(near.collect()?, [(10, 12)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn within(self, tolerance: impl Literal) -> Self {
        Self(self.0.edit(|spec| {
            let tolerance = typed::literals(tolerance)?.remove(0);
            spec.op.as_of.iter_mut().try_for_each(|as_of| {
                in_unit_of(&tolerance, &as_of.values[0]).map(|distance| as_of.tolerance = Some(distance))
            })
        }))
    }

    /// The key of the first input. The nearest row is looked for among those with an equal key.
    pub fn where_<K: Columns>(self, key: impl FnOnce(Cols<L>) -> K) -> KeyedJoinBuilder<L, R, O, K> {
        self.0.where_(key)
    }

    /// Takes the keys by name and gives a flat row, as [`JoinBuilder::on_fields`] does.
    #[track_caller]
    pub fn on_fields(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> DataSet<Row> {
        self.0.on_fields(names)
    }

    /// Looks for the nearest row in the whole second input.
    #[track_caller]
    pub fn without_keys(self) -> DataSet<O> {
        self.0.finish()
    }

    fn set(self, change: impl FnMut(&mut AsOf)) -> Self {
        Self(self.0.edit(|spec| {
            spec.op.as_of.iter_mut().for_each(change);
            Ok(())
        }))
    }
}

fn set_as_of(JoinSpec { op, .. }: &mut JoinSpec, values: [Expr; 2]) -> Result<()> {
    if !matches!(op.kind, JoinKind::Inner | JoinKind::LeftOuter) {
        return Err(Error::plan(format!("the {} join has no `as_of`", op.kind))
            .with_help("start with `join` or `left_outer_join`, on the set whose rows look for their nearest"));
    }
    let has_distances = |ty: &ColumnType| ty.is_number() || ty.is_time() || *ty == Date;
    let [left, right] = &values;
    let Some(ty) = common_key_type(left.ty(), right.ty()).filter(has_distances) else {
        let found = format!("`{left}`: {} and `{right}`: {}", left.ty(), right.ty());
        return Err(Error::plan(format!(
            "`as_of` needs numbers, dates, times or durations of one type, found {found}"
        ))
        .with_help("`parse` or `cast` them, and give what must be equal to `where_` and `equal_to`"));
    };
    let values = values.each_ref().map(|value| value.cast(&ty));
    op.as_of = Some(AsOf { values, direction: Direction::Backward, is_strict: false, tolerance: None });
    op.check_hint()
}

/// The greatest distance between two of `values` that is within `tolerance`.
fn in_unit_of(tolerance: &Expr, values: &Expr) -> Result<Expr> {
    let is_number = tolerance.ty().is_number();
    let distance = match (values.ty(), tolerance.as_literal()) {
        (Date, Some(&Scalar::Exact(nanos))) if *tolerance.ty() == Duration => {
            Some(Expr::literal(Scalar::Exact(nanos.div_euclid(NANOS_PER_DAY.into())), &Decimal(0)))
        }
        (ty, _) if ty.is_time() => Some(tolerance.clone()).filter(|_| *tolerance.ty() == Duration),
        (ty, _) if ty.is_float() && is_number => tolerance.literal_cast(&Float64),
        (ty, _) if ty.is_number() && is_number => {
            // A float stands for its printed digits.
            let is_kept = |own: &Expr| own.literal_cast(tolerance.ty()).as_ref() == Some(tolerance);
            tolerance.literal_cast(if ty.is_integer() { &Decimal(0) } else { ty }).filter(is_kept)
        }
        _ => None,
    };
    let checked = distance.and_then(|distance| match *distance.as_literal()? {
        Scalar::Float(bits) if f64::from_bits(bits) >= 0.0 => {
            Some(Expr::literal(Scalar::float(f64::from_bits(bits).abs()), &Float64))
        }
        Scalar::Exact(0..) => Some(distance),
        _ => None,
    });
    checked.ok_or_else(|| {
        Error::plan(format!("`within({tolerance})` is no distance between two values of `{values}`: {}", values.ty()))
            .with_help("give a `TimeDelta` for dates and times, and otherwise a number that the type can hold; neither may be negative")
    })
}

impl<L, R, O> Clone for AsOfJoinBuilder<L, R, O> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

opaque_debug!([L, R, O] AsOfJoinBuilder<L, R, O>);
