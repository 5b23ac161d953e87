//! The aggregates that take whole values from rows, by an order of the rows.

use super::Group;
use crate::data::ColumnType;
use crate::error::Result;
use crate::expr::aggregate::ordered::Collect;
use crate::expr::aggregate::ordered::Direction;
use crate::expr::aggregate::ordered::Pick;
use crate::expr::{CompareOp, Expr, SortExpr};
use crate::typed::arena::{self, Handle};
use crate::typed::col::Nullness;
use crate::typed::{Col, Cols, Columns, Record, SingleColumn, Value, closed_shape, shape_of};

/// The columns of `R`, optional if the group may be empty or the column `By` is optional.
type Picked<N, By, R> = <<N as Nullness>::Or<<<By as Columns>::Record as Value>::Nullness> as Nullness>::Cols<R>;

/// These take a column, a tuple or the whole row, and to them a `None` is a value like any other.
///
/// The order of a group's rows is that of [`sort_group`](crate::GroupedDataSet::sort_group), and then that of the input.
impl<T: Record, K: Copy, N: Nullness> Group<T, K, N> {
    /// The value in the first row.
    pub fn first<C: Columns>(&self, value: impl FnOnce(Cols<T>) -> C) -> N::Cols<C::Record> {
        self.pick::<N, C>("first", Ok(arena::order()), None, value)
    }

    /// The value in the last row.
    pub fn last<C: Columns>(&self, value: impl FnOnce(Cols<T>) -> C) -> N::Cols<C::Record> {
        let reverse = |key: SortExpr| SortExpr { descending: !key.descending, nulls_first: !key.nulls_first, ..key };
        self.pick::<N, C>("last", Ok(arena::order().into_iter().map(reverse).collect()), None, value)
    }

    /// The value in the row where `by` is smallest, and among several such rows the smallest value.
    ///
    /// Rows where `by` is `None` are skipped.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let offers = Environment::new().from_elements([(1, "Ada", 30), (1, "Bo", 25)]);
    /// let cheapest = offers.group_by(|o| o.0).select(|g| g.arg_min(|o| o.1, |o| o.2));
    /// assert_eq!(cheapest.collect()?, ["Bo"]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn arg_min<C: Columns, By: SingleColumn>(
        &self,
        value: impl FnOnce(Cols<T>) -> C,
        by: impl FnOnce(Cols<T>) -> By,
    ) -> Picked<N, By, C::Record> {
        self.pick_by("arg_min", false, value, by)
    }

    /// As [`arg_min`](Self::arg_min), in the row where `by` is largest.
    pub fn arg_max<C: Columns, By: SingleColumn>(
        &self,
        value: impl FnOnce(Cols<T>) -> C,
        by: impl FnOnce(Cols<T>) -> By,
    ) -> Picked<N, By, C::Record> {
        self.pick_by("arg_max", true, value, by)
    }

    /// The values of all the rows, in order.
    pub fn collect<C: Columns>(&self, value: impl FnOnce(Cols<T>) -> C) -> Col<Vec<C::Record>> {
        let order = arena::order();
        let function = Collect { item: shape_of::<C::Record>(), order: directions(&order) }.into();
        Col::new(
            self.over(
                function,
                closed_shape::<C::Record>().and(self.trace(value)).map(|value| keyed(&order, value.exprs)),
            ),
        )
    }

    /// The strings of all the rows that have one, in order and with a separator between them.
    pub fn join<V: Value<Plain = String>>(
        &self,
        text: impl FnOnce(Cols<T>) -> Col<V>,
        separator: &str,
    ) -> Col<N::Value<V>> {
        let (order, item) = (arena::order(), shape_of::<String>());
        let texts = self.column(text).map(|text| (keyed(&order, vec![text.clone()]), text));
        let texts = texts.map(|(row, text)| if text.nullable() { row.only_where(&text.is_null().not()) } else { row });
        let is_optional = shape_of::<N::Value<V>>().is_optional();
        let lists = arena::expr(self.over(Collect { item, order: directions(&order) }.into(), texts));
        Col::new(arena::add(lists.map(|lists| {
            let has_texts = Expr::compare(CompareOp::Greater, lists.length(), Expr::zero(&ColumnType::Int64));
            if is_optional { lists.join_items(separator).only_where(&has_texts) } else { lists.join_items(separator) }
        })))
    }

    fn pick_by<C: Columns, By: SingleColumn>(
        &self,
        name: &'static str,
        descending: bool,
        value: impl FnOnce(Cols<T>) -> C,
        by: impl FnOnce(Cols<T>) -> By,
    ) -> Picked<N, By, C::Record> {
        let by = self.column(by);
        let has_key = by.as_ref().ok().filter(|by| by.nullable()).map(|by| by.is_null().not());
        let order = by.map(|expr| vec![SortExpr { expr, descending, nulls_first: false }]);
        self.pick::<N::Or<<By::Record as Value>::Nullness>, C>(name, order, has_key, value)
    }

    fn pick<M: Nullness, C: Columns>(
        &self,
        name: &'static str,
        order: Result<Vec<SortExpr>>,
        condition: Option<Expr>,
        value: impl FnOnce(Cols<T>) -> C,
    ) -> M::Cols<C::Record> {
        let picked = order.and_then(|order| {
            let value = self.trace(value)?;
            let bundle = keyed(&order, value.exprs);
            let bundle = condition.iter().fold(bundle, |bundle, condition| bundle.only_where(condition));
            let picked = self.over(Pick { name, order: directions(&order) }.into(), Ok(bundle));
            Ok((value.shape, presence_and_parts(picked, order.len())?))
        });
        M::cols::<C::Record>(arena::add_after_presence(picked))
    }
}

fn directions(order: &[SortExpr]) -> Vec<Direction> {
    order.iter().map(|&SortExpr { descending, nulls_first, .. }| Direction { descending, nulls_first }).collect()
}

fn keyed(order: &[SortExpr], leaves: Vec<Expr>) -> Expr {
    Expr::bundle(order.iter().map(|key| key.expr.clone()).chain(leaves).collect())
}

fn presence_and_parts(bundle: Handle, keys: usize) -> Result<Vec<Expr>> {
    let bundle = arena::expr(bundle)?;
    let presence = Expr::boolean(true).only_where(&bundle.is_null().not());
    Ok([presence].into_iter().chain(bundle.unbundle().into_iter().skip(keys)).collect())
}
