//! Several values as one column, which is how an aggregate, with its one argument and one result, reads or gives more.
//!
//! A bundle is a list of one item, so it is stored, exchanged and compared as any list is.

use arrow::array::ArrayRef;

use super::Expr;
use super::method::Method;
use super::node::Op;
use crate::data::{ColumnType, Field, PoolVec, Shape};
use crate::kernels::items::items_at;
use crate::kernels::list::list_array;

impl Expr {
    /// Is never null.
    pub fn bundle(parts: Vec<Self>) -> Self {
        let shape_of = |part: &Self| {
            let leaf = Shape::Leaf(part.ty().clone());
            if part.nullable() { Shape::Optional(Box::new(leaf)) } else { leaf }
        };
        let ty = ColumnType::list_of(Shape::Tuple(parts.iter().map(shape_of).collect()));
        Self::new(Op::Bundle, parts, ty)
    }

    /// The parts, each of which is null where the bundle is.
    pub fn unbundle(&self) -> Vec<Self> {
        self.leaves_of_item(0, false)
    }

    /// Of lists that all have this item. If it `is_padded`, even a required leaf may be null.
    pub(super) fn leaves_of_item(&self, position: usize, is_padded: bool) -> Vec<Self> {
        let part = |(leaf, field): (usize, Field)| {
            let ty = field.ty.clone();
            Method::new("part", move |args| items_at(args[0], position, leaf, &ty))
                .with_constants(format_args!("{position}.{leaf}"))
                .adding_nulls(field.nullable || is_padded)
                .on(&[self], field.ty)
        };
        self.ty().item().leaves().into_iter().enumerate().map(part).collect()
    }
}

/// A bundle of type `ty` for each of `len` rows.
pub fn bundle_array(ty: &ColumnType, parts: Vec<ArrayRef>, len: usize) -> ArrayRef {
    list_array(ty.item(), PoolVec::from_exact((0..len + 1).map(|row| row as i64)).into_scalars(), parts, None)
}
