//! Functions of lists.

use super::Method;
use crate::data::ColumnType;
use crate::expr::Expr;
use crate::kernels::items::{items_at, lengths};

impl Expr {
    /// The items of a list, or the bytes of a string.
    pub fn length(&self) -> Self {
        Method::new("len", |args| lengths(args[0])).on(&[self], ColumnType::Int64)
    }

    /// Of lists whose items are single values of type `item`.
    pub fn item(&self, position: usize, item: &ColumnType) -> Self {
        let ty = item.clone();
        Method::new("get", move |args| items_at(args[0], position, 0, &ty))
            .with_constants(format_args!("{position}"))
            .adding_nulls(true)
            .on(&[self], item.clone())
    }
}
