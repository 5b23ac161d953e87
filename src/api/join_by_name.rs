//! Joins on the fields that have the same name on both sides, into one flat `Row`.

use super::join::{JoinSpec, as_field};
use super::{DataSet, JoinBuilder};
use crate::data::{Member, Shape};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::{Expr, common_key_type};
use crate::operators::join::{JoinKind, Side};
use crate::plan::{Plan, list};
use crate::typed::{Fields, Record, Row};

impl<L: Record, R: Record, O> JoinBuilder<L, R, O> {
    /// Joins on the fields of these names, as SQL's `USING` does, and gives a flat [`Row`] that has each of them once.
    ///
    /// The row has the first input's fields and then the second's other ones. A key has the value of whichever side is
    /// there. If the first input has the name of another field too, the second's gets `_right` after it.
    /// A semi or anti join gives the first input's fields.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// #[derive(Record)]
    /// struct Stock { part: i32, count: i64 }
    ///
    /// let env = Environment::new();
    /// let (may, june) = (env.from_elements([Stock { part: 1, count: 5 }]), env.from_elements([Stock { part: 2, count: 8 }]));
    /// let both = may.full_outer_join(&june).on_fields(["part"]);
    /// assert_eq!(both.schema()?.to_string(), "part: i32\ncount: Option<i64>\ncount_right: Option<i64>\n");
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn on_fields(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> DataSet<Row> {
        self.by_name(Some(names.into_iter().map(|name| name.as_ref().to_owned()).collect()))
    }

    /// As [`on_fields`](Self::on_fields), with all the names that both inputs have. It is an error if there is none.
    #[track_caller]
    pub fn on_shared_fields(self) -> DataSet<Row> {
        self.by_name(None)
    }

    #[track_caller]
    fn by_name(self, names: Option<Vec<String>>) -> DataSet<Row> {
        let tidying = 1 + self.spec.as_ref().map_or(0, JoinSpec::tidying);
        DataSet::shaped(&self.env, self.spec.and_then(|spec| joined(spec, names, self.env.parallelism())))
            .tidied_by(tidying)
    }
}

fn joined(mut spec: JoinSpec, names: Option<Vec<String>>, partitions: usize) -> Result<(Plan, Shape)> {
    let inputs = [0, 1].map(|side| Fields::of(&spec.shapes[side], spec.inputs[side].columns()));
    let (kind, shapes, positions) = (spec.op.kind, spec.shapes.clone(), key_positions(&inputs, names)?);
    let mut key_shapes = Vec::new();
    for position in &positions {
        let [left, right] = [0, 1].map(|side| &inputs[side].0[position[side]]);
        let shape = key_shape(kind, [&left.0, &right.0])?;
        for (keys, (_, leaves)) in spec.op.keys.iter_mut().zip([left, right]) {
            keys.extend(leaves.iter().zip(shape.leaves()).map(|(leaf, field)| leaf.cast(&field.ty)));
        }
        key_shapes.push(shape);
    }

    let plan = spec.into_plan(partitions)?;
    let mut columns = plan.columns();
    let mut fields_of = |side: Side| {
        let shape = shapes[side as usize].clone();
        Fields::of(&if kind.pads(side) { Shape::Optional(shape.into()) } else { shape }, &mut columns)
    };
    let mut row = fields_of(Side::Left);
    if kind.yields_pairs() {
        let right = fields_of(Side::Right);
        for (&[own, other], shape) in positions.iter().zip(key_shapes) {
            row.0[own] = coalesced(kind, [&row.0[own], &right.0[other]], shape);
        }
        let taken = Vec::from_iter(row.names().into_iter().map(str::to_owned));
        let others = right.0.into_iter().enumerate().filter(|(at, _)| positions.iter().all(|[_, key]| key != at));
        for (_, (mut member, leaves)) in others {
            if taken.iter().any(|name| *name == member.name) {
                member.name = format!("{}_right", member.name).into();
            }
            row.0.push((member, leaves));
        }
    }
    let (shape, exprs) = row
        .into_row()
        .map_err(|error| error.at("a join by names, which puts `_right` after a name that both inputs have"))?;
    Ok((plan.project(exprs, shape.leaves()), shape))
}

/// Where each input has each key.
fn key_positions(inputs: &[Fields<Expr>; 2], names: Option<Vec<String>>) -> Result<Vec<[usize; 2]>> {
    let [left, right] = inputs.each_ref().map(Fields::names);
    let shared = || left.iter().filter(|name| right.contains(name)).map(|&name| name.to_owned()).collect();
    let names = names.unwrap_or_else(shared);
    if names.is_empty() {
        let message = format!("expected a field to join on, found none for ({}) and ({})", list(&left), list(&right));
        return Err(Error::new(ErrorKind::Schema, message).with_help(
            "name one that both have, give two fields one name with `rename_field`, or use `where_` and `equal_to`",
        ));
    }
    let position = |name: &String, side: usize| {
        inputs[side]
            .position(name)
            .map_err(|error| error.at(["the join's first input", "the join's second input"][side]))
    };
    names.iter().map(|name| Ok([position(name, 0)?, position(name, 1)?])).collect()
}

/// The shape that a key has in the result.
fn key_shape(kind: JoinKind, [left, right]: [&Member; 2]) -> Result<Shape> {
    let common = match (left.shape.without_option(), right.shape.without_option()) {
        (Shape::Leaf(a), Shape::Leaf(b)) => common_key_type(a, b).map(Shape::Leaf),
        (group, _) => (left.shape == right.shape).then(|| group.clone()),
    };
    let is_optional =
        kind != JoinKind::RightOuter && left.shape.is_optional() || kind.pads(Side::Left) && right.shape.is_optional();
    common.map(|shape| shape.optional_if(is_optional)).ok_or_else(|| {
        let message =
            format!("the key `{}` is {} in the first input and {} in the second", left.name, left.shape, right.shape);
        Error::new(ErrorKind::Schema, message)
            .with_help("give both one type with `cast`, or join on other fields with `on_fields`")
    })
}

fn coalesced(kind: JoinKind, [left, right]: [&(Member, Vec<Expr>); 2], shape: Shape) -> (Member, Vec<Expr>) {
    // A group that was not optional has gained a presence column where its side is padded.
    let count = shape.leaf_count();
    let [of_left, of_right] = [left, right].map(|(_, leaves)| &leaves[leaves.len() - count..]);
    let leaves = of_left.iter().zip(of_right).zip(shape.leaves()).map(|((left, right), field)| {
        let value = match kind {
            JoinKind::RightOuter => right.cast(&field.ty),
            JoinKind::FullOuter => left.cast(&field.ty).unwrap_or(right.cast(&field.ty)),
            _ => left.cast(&field.ty),
        };
        as_field(value, &field)
    });
    let leaves = leaves.collect();
    (Member { shape, storage: left.0.storage.widest(&right.0.storage), ..left.0.clone() }, leaves)
}
