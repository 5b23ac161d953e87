//! Turns values into columns, and columns into values.

use std::collections::HashSet;

use super::grouped::GroupBy;
use super::{DataSet, GroupedDataSet};
use crate::data::{ColumnType, Member, Shape, Storage};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::aggregate::ordered::Collect;
use crate::expr::{Aggregate, ArithmeticOp, Expr, Scalar, SortExpr};
use crate::io::{MAX_ROW_COLUMNS, widest};
use crate::plan::{Op, Plan};
use crate::typed::{self, Cols, Columns, Fields, IntoRecord, Record, Row, Selected, SingleColumn, Subgroup};

impl<T: Record, K: Columns> GroupedDataSet<T, K> {
    /// A row per group, with its keys and then a column for each value of `column`, in their order and named after them.
    ///
    /// A cell has the `aggregates` of the group's rows with that value. Several are named as in `2024_total`. The column
    /// of `None` is `null`. This runs a job at once to find the values, which [`pivot_on`](Self::pivot_on) does not.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let sales = Environment::new().from_elements([("north", 2023, 4), ("north", 2024, 6), ("south", 2024, 9)]);
    /// let sales = sales.select(|(shop, year, units)| cols! { shop, year, units });
    /// let by_year = sales.group_by(|s| s.shop).pivot(|s| s.year, |g| g.sum(|s| s.units));
    /// assert_eq!(by_year.schema()?.to_string(), "shop: String\n2023: i64\n2024: i64\n");
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn pivot<V: SingleColumn, C: Columns>(
        &self,
        column: impl FnOnce(Cols<T>) -> V,
        aggregates: impl FnOnce(Subgroup<T, K>) -> C,
    ) -> DataSet<Row> {
        self.project(|plan, groups| {
            let column = typed::trace::<T, V>(&self.input.shape(), column)?.remove(0);
            let values = plan.aggregate(vec![column.clone()], Vec::new(), groups.partitions);
            let order = vec![SortExpr { expr: values.column(0), descending: false, nulls_first: false }];
            let first =
                values.then(Op::Sort { order, per_partition: false }).then_in(Op::First(MAX_ROW_COLUMNS + 1), 1);
            let texts = text_of(&values.column(0)).map(|text| first.select(vec![text]));
            let names = DataSet::<Option<String>>::new(&self.input.env, texts)
                .collect()
                .map_err(|error| error.at("`pivot`"))?;
            Pivot { cells: self.cells(plan, &groups, aggregates)?, column, names, has_all_values: true }
                .over(plan, &groups)
        })
    }

    /// As [`pivot`](Self::pivot), with a column for each of these plain values. Rows with another one count in no cell.
    #[track_caller]
    pub fn pivot_on<V: SingleColumn, C: Columns>(
        &self,
        column: impl FnOnce(Cols<T>) -> V,
        values: impl IntoIterator<Item = impl IntoRecord>,
        aggregates: impl FnOnce(Subgroup<T, K>) -> C,
    ) -> DataSet<Row> {
        self.project(|plan, groups| {
            let column = typed::trace::<T, V>(&self.input.shape(), column)?.remove(0);
            let name = |value| name_of(&typed::literals(value)?, &column);
            let names = values.into_iter().map(name).collect::<Result<_>>()?;
            Pivot { cells: self.cells(plan, &groups, aggregates)?, column, names, has_all_values: false }
                .over(plan, &groups)
        })
    }

    fn cells<C: Columns>(
        &self,
        plan: &Plan,
        groups: &GroupBy,
        aggregates: impl FnOnce(Subgroup<T, K>) -> C,
    ) -> Result<Selected> {
        let key = (&groups.key, &groups.grouping.keys[..]);
        typed::trace_group(&self.input.shape(), key, groups.row_order(plan), K::take_handles, aggregates)
    }
}

struct Pivot {
    column: Expr,
    /// The text of each value that gets a column.
    names: Vec<Option<String>>,
    has_all_values: bool,
    cells: Selected,
}

impl Pivot {
    /// Groups by the keys and the value, and then spreads each group's cells. So a row costs the same for any number of values.
    fn over(self, input: &Plan, groups: &GroupBy) -> Result<(Plan, Selected)> {
        let (keys, names) = (&groups.grouping.keys, &self.names);
        let width = keys.len() + names.len() * self.cells.exprs.len();
        if width > MAX_ROW_COLUMNS {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("`pivot` by `{}` would make more than {MAX_ROW_COLUMNS} columns", self.column),
            )
            .with_help("list the values that you need in `pivot_on`, or add the column to the keys of `group_by`"));
        }
        let is_listed = text_of(&self.column)?.place_among(names).is_null().not();
        let guarded = |argument: &Expr| match argument.can_fail() && !self.has_all_values {
            true => argument.only_where(&is_listed),
            false => argument.clone(),
        };
        let aggregates = self.cells.aggregates.iter().map(|aggregate| aggregate.map_exprs(&guarded));
        let cells =
            groups.by([&keys[..], std::slice::from_ref(&self.column)].concat()).aggregate(input, aggregates.collect());

        let mut place = text_of(&cells.column(keys.len()))?.place_among(names);
        if self.has_all_values {
            place = place.expect("`pivot` met a value that its input did not have when the columns were chosen");
        }
        let cell = Expr::bundle([place].into_iter().chain(cells.columns().skip(keys.len() + 1)).collect());
        let listed = Aggregate {
            function: Collect { item: cell.ty().item().clone(), order: Vec::new() }.into(),
            argument: Some(cell),
        };
        let rows = cells.aggregate(cells.columns().take(keys.len()).collect(), vec![listed], groups.partitions);
        let rows = groups.placed(&rows, rows.columns().take(keys.len()).collect());

        let mut fields = Fields::named_after(&groups.key, keys, rows.columns());
        for (name, cell) in names.iter().zip(rows.column(keys.len()).spread(names.len().max(1))) {
            fields.0.extend(self.fields_of_cell(name.as_deref().unwrap_or("null"), &rows, &cell).0);
        }
        let mut seen = HashSet::new();
        if let Some(name) = fields.names().into_iter().find(|&name| !seen.insert(name)) {
            return Err(Error::plan(format!("`pivot` by `{}` would make two columns named `{name}`", self.column))
                .with_help("list each value once, name the keys with `cols!`, or change the values, as with `lit(\"x_\").concat(..)`"));
        }
        let (shape, exprs) = fields.into_row()?;
        Ok((rows, Selected { shape, exprs, aggregates: Vec::new() }))
    }

    /// `cell` is its place and its aggregates, all null if it has no rows.
    fn fields_of_cell(&self, name: &str, rows: &Plan, cell: &[Expr]) -> Fields<Expr> {
        let (keys, Selected { shape, exprs, aggregates }) = (rows.width() - 1, &self.cells);
        let input = |column: usize| {
            let Some(aggregate) = column.checked_sub(keys) else { return rows.column(column) };
            let (found, otherwise) = (&cell[1 + aggregate], aggregates[aggregate].of_no_values());
            if otherwise.nullable() { found.clone() } else { found.unwrap_or(otherwise) }
        };
        let leaves = exprs.iter().map(|expr| expr.substitute(&input));
        if shape.is_single_value() {
            return Fields::named(name.to_owned(), shape, leaves);
        }
        let mut fields = Fields::of(shape, leaves);
        fields
            .0
            .iter_mut()
            .for_each(|(own, _)| own.name = format!("{name}_{}", own.name.trim_start_matches('_')).into());
        fields
    }
}

fn text_of(value: &Expr) -> Result<Expr> {
    // The two zeros are one key, so they need one name.
    let as_key = || Expr::arithmetic(ArithmeticOp::Add, value.clone(), Expr::zero(value.ty()));
    if value.ty().is_float() { as_key().to_text() } else { value.to_text() }
}

/// The text of a plain value, as the column would have it.
fn name_of(value: &[Expr], column: &Expr) -> Result<Option<String>> {
    let converted = match value {
        [value] if value.as_literal() == Some(&Scalar::Null) => return Ok(None),
        [value] if value.ty() == column.ty() || value.ty().is_number() && column.ty().is_number() => {
            value.literal_as(column.ty())
        }
        _ => None,
    };
    let converted = converted.ok_or_else(|| {
        Error::plan(format!(
            "`pivot_on`: {} is no value of `{column}`, which is a {}",
            crate::plan::list(value),
            column.ty()
        ))
        .with_help("give plain values of the column's type, or `cast` the column")
    })?;
    match text_of(&converted)?.simplified().as_literal() {
        Some(Scalar::Text(text)) => Ok(Some(text.to_string())),
        _ => Err(Error::internal("a plain value has no text")),
    }
}

impl<T: Record> DataSet<T> {
    /// For each row and each of its `columns`, a row of the `kept` fields, that column's `name` and its `value`, also if `None`.
    ///
    /// The columns need one type, to which numbers are widened. The rows keep their order.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let sales = Environment::new().from_elements([("north", 4, 6)]).select(|(shop, may, june)| cols! { shop, may, june });
    /// let long = sales.unpivot(|s| s.shop, |s| (s.may, s.june));
    /// assert_eq!(long.schema()?.to_string(), "shop: String\nname: String\nvalue: i32\n");
    /// assert_eq!(long.typed::<(String, String, i32)>().collect()?[1], ("north".into(), "june".into(), 6));
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn unpivot<K: Columns, C: Columns>(
        &self,
        kept: impl FnOnce(Cols<T>) -> K,
        columns: impl FnOnce(Cols<T>) -> C,
    ) -> DataSet<Row> {
        self.project(|plan| {
            let shape = self.shape();
            unpivot(plan, &typed::trace_record::<T, K>(&shape, kept)?, &typed::trace_record::<T, C>(&shape, columns)?)
        })
    }
}

fn unpivot(input: &Plan, kept: &Selected, columns: &Selected) -> Result<(Plan, Selected)> {
    let fields = Fields::named_after(&columns.shape, &columns.exprs, columns.exprs.iter().cloned());
    let help = "give columns of one type, with `cast` or `to_string`";
    let shapes = fields.0.iter().map(|(member, _)| member.shape.clone());
    let common = shapes.reduce(|all, next| widest(&all, &next)).filter(Shape::is_single_value);
    let common = common.ok_or_else(|| Error::plan("`unpivot` needs one or more single columns").with_help(help))?;
    let value = |field: &(Member, Vec<Expr>)| {
        let converted = Fields(vec![field.clone()]).into_value(&0, common.clone());
        Ok(converted.map_err(|error| error.at("`unpivot`").with_help(help))?.1.remove(0))
    };
    let pairs = Expr::labelled_list(&fields.names(), fields.0.iter().map(value).collect::<Result<_>>()?);
    let (lists, item) =
        (input.select([&kept.exprs[..], std::slice::from_ref(&pairs)].concat()), pairs.ty().item().leaves());
    let rows = lists.then_with(Op::Explode, [&lists.fields[..kept.exprs.len()], &item].concat());

    let mut result = Fields::named_after(&kept.shape, &kept.exprs, rows.columns());
    let storage = fields
        .0
        .iter()
        .map(|(member, _)| member.storage.clone())
        .reduce(|all, next| all.widest(&next))
        .unwrap_or_default();
    let added = [
        Member::new("name", Shape::Leaf(ColumnType::String)),
        Member::new("value", common).stored_as(Storage { precision: None, ..storage }),
    ];
    result.0.extend(added.into_iter().zip(rows.columns().skip(kept.exprs.len()).map(|column| vec![column])));
    let (shape, exprs) = result.into_row().map_err(|error| error.at("`unpivot`"))?;
    Ok((rows, Selected { shape, exprs, aggregates: Vec::new() }))
}
