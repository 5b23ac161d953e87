//! Functions of lists. Those that take a closure are in [`lambda`](crate::expr::lambda).

use super::{Fault, Method, PositionRange};
use crate::data::ColumnType::{self, Bool, Decimal, Float64, Int64};
use crate::data::Field;
use crate::expr::{ArithmeticOp, CompareOp, Expr};
use crate::kernels::cast::cast;
use crate::kernels::items;
use crate::kernels::span::Span;

impl Expr {
    /// The items of a list, or the bytes of a string.
    pub fn length(&self) -> Self {
        Method::new("len", |args| items::lengths(args[0])).on(&[self], Int64)
    }

    /// The leaves of the item at a position, all of which are null where there is none.
    pub fn item(&self, position: &Self) -> Vec<Self> {
        let (leaves, position) = (self.ty().item().leaves(), position.cast(&Int64));
        let leaf = |(leaf, field): (usize, &Field)| {
            let ty = field.ty.clone();
            let method = Method::picking("get", move |lists, args| items::item_at(lists, args[0], leaf, &ty));
            let method = if leaves.len() == 1 { method } else { method.with_constants(format_args!("leaf {leaf}")) };
            method.adding_nulls(true).on(&[self, &position], field.ty.clone())
        };
        leaves.iter().enumerate().map(leaf).collect()
    }

    /// The presence column of that item.
    pub fn has_item(&self, position: &Self) -> Self {
        let (len, position) = (self.length(), position.cast(&Int64));
        let from_start = Self::compare(CompareOp::Less, position.clone(), len.clone());
        let from_end = Self::compare(CompareOp::GreaterOrEqual, position, len.negated());
        Self::boolean(true).only_where(&from_start.and(from_end))
    }

    pub fn slice(&self, PositionRange { start, end, includes_end }: &PositionRange) -> Self {
        let (name, includes_end) = (if *includes_end { "slice_inclusive" } else { "slice" }, *includes_end);
        Method::picking(name, move |lists, args| items::slice(lists, &Span::new(args[0], args[1], includes_end)))
            .on(&[self, start, end], self.vec_type())
    }

    pub fn sort_items(&self) -> Self {
        Method::new("sort", |args| items::sort(args[0])).on(&[self], self.vec_type())
    }

    pub fn reverse_items(&self) -> Self {
        Method::new("reverse", |args| items::reverse(args[0])).on(&[self], self.vec_type())
    }

    pub fn unique_items(&self) -> Self {
        Method::new("unique", |args| items::unique(args[0])).on(&[self], self.vec_type())
    }

    /// A `Vec` of the items of this list, array or map.
    pub(in crate::expr) fn vec_type(&self) -> ColumnType {
        ColumnType::list_of(self.ty().item().clone())
    }
}

/// Of lists whose items are single values.
impl Expr {
    /// Whether some item is `value`.
    pub fn any_item_is(&self, value: bool) -> Self {
        Method::new("contains", move |args| items::any_is(args[0], value))
            .with_constants(format_args!("{value}"))
            .on(&[self], Bool)
    }

    pub fn extreme_item(&self, is_greatest: bool) -> Self {
        let ty = self.item_type();
        let result = ty.clone();
        Method::new(if is_greatest { "max_item" } else { "min_item" }, move |args| {
            items::item_at(&args[0].clone().into(), &items::extreme_positions(args[0], is_greatest), 0, &ty)
        })
        .adding_nulls(true)
        .on(&[self], result)
    }

    pub fn sum_of_items(&self) -> Self {
        self.sum_as("sum", self.item_type().of_sum())
    }

    pub fn mean_of_items(&self) -> Self {
        let count = Method::new("count", |args| items::value_counts(args[0])).on(&[self], Int64);
        let has_values = Self::compare(CompareOp::Greater, count.clone(), Self::zero(&Int64));
        Self::arithmetic(ArithmeticOp::Divide, self.sum_as("sum::<f64>", Float64), count).only_where(&has_values)
    }

    pub fn join_items(&self, separator: &str) -> Self {
        let own = separator.to_owned();
        Method::new("join", move |args| items::join(args[0], &own))
            .with_constants(format_args!("{separator:?}"))
            .on(&[self], ColumnType::String)
    }

    fn sum_as(&self, name: &str, result: ColumnType) -> Self {
        let (item, wanted) = (self.item_type(), result.clone());
        let total = if item.is_integer() { Decimal(0) } else { item.of_sum() };
        let fault = (!item.is_float() && item.width() >= size_of::<i64>()).then(|| Fault {
            help: "`map` the items to a wider type first, such as `Decimal<0>` or `f64`",
            ..Fault::overflow(&item.of_sum())
        });
        Method::checked(name, fault, move |args| cast(&items::totals(args[0], &item)?, &total, &wanted))
            .on(&[self], result)
    }

    fn item_type(&self) -> ColumnType {
        self.ty().item().leaves().remove(0).ty
    }
}
