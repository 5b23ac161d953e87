//! Gives the columns of a `Row` another record type, by the rules under which a file of them would be read.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::ArrayRef;

use super::{BatchEncoder, Binding, Dictionaries, missing_value};
use crate::data::{Chunk, Column, ColumnType, Field, Member, Shape};
use crate::error::{Place, Result};
use crate::expr::{Expr, RowFunction};
use crate::io::Layout;
use crate::io::layout::FileColumn;
use crate::kernels::elementwise::OnFailure;
use crate::kernels::gather::flatten;

/// Makes the leaves that no expression can, by way of Arrow.
struct Recast {
    encoder: BatchEncoder,
    binding: Binding,
    wanted: Layout,
    /// The leaves of the row that it gets, and how many the row has.
    given: (Vec<usize>, usize),
    leaves: Vec<usize>,
    outputs: Vec<Field>,
}

/// The leaves of `wanted`, given those of a row with these members.
///
/// Nobody chose the type of an inferred number, so unlike in a file it is cast to the one that the program asks for.
pub fn recast(members: &[Member], mut exprs: Vec<Expr>, wanted: &Shape) -> Result<Vec<Expr>> {
    let (mut found, fields, wanted) = (Layout::of(&Shape::row(members.to_vec())), wanted.leaves(), Layout::of(wanted));
    let (names, mut made) = (Vec::from_iter(found.columns.iter().map(FileColumn::name)), vec![None; fields.len()]);
    let by_name = wanted.find_names(&Vec::from_iter(wanted.columns.iter().map(FileColumn::name)), &names);
    for (position, (column, by_name)) in wanted.columns.iter().zip(by_name).enumerate() {
        let position = if wanted.by_position { Some(position) } else { by_name? };
        let Some(own) = position.and_then(|position| found.columns.get_mut(position)) else { continue };
        // A `Row` is wanted only by a union, where no program has asked for a rounded number.
        let is_cast = match own.ty {
            ColumnType::Decimal(_) => column.ty.is_float() && !wanted.is_row,
            _ => own.ty.is_integer() && column.ty.is_number() && !(wanted.is_row && column.ty.is_float()),
        };
        if is_cast {
            (exprs[own.leaf], own.ty) = (exprs[own.leaf].cast(&column.ty), column.ty.clone());
        } else if own.storage.is_numeric_text && column.ty.is_number() && !wanted.is_row {
            (exprs[own.leaf], own.ty) = (exprs[own.leaf].parse(&column.ty, OnFailure::Fail)?, column.ty.clone());
        }
        if own.ty == column.ty && column.within.is_none() {
            let expr = &exprs[own.leaf];
            let null = format!("column `{}` has a null, so ask for an `Option<{}>`", own.name(), own.ty);
            made[column.leaf] =
                Some(if column.optional || !expr.nullable() { expr.clone() } else { expr.expect(&null) });
        }
    }
    let leaves: Vec<_> = (0..made.len()).filter(|&leaf| made[leaf].is_none()).collect();
    if leaves.is_empty() {
        return Ok(made.into_iter().flatten().collect());
    }
    let encoder = BatchEncoder::lossless(&found)?;
    let binding = Binding::new(&wanted, BatchEncoder::new(&found)?.schema().fields())?;
    let (ranges, columns) = (leaf_ranges(members), wanted.columns_for(&leaves));
    let mut given: Vec<_> =
        binding.present(&columns).flat_map(|column| ranges[binding[column].path[0]].clone()).collect();
    given.sort_unstable();
    given.dedup();
    let arguments: Vec<_> = given.iter().map(|&leaf| exprs[leaf].clone()).collect();
    let outputs = leaves.iter().map(|&leaf| fields[leaf].clone()).collect();
    let recast = Recast { encoder, binding, wanted, given: (given, exprs.len()), leaves, outputs };
    let mut rest = Expr::call(Arc::new(recast), &arguments).into_iter();
    Ok(made.into_iter().filter_map(|expr| expr.or_else(|| rest.next())).collect())
}

fn leaf_ranges(members: &[Member]) -> Vec<Range<usize>> {
    members.iter().scan(0, |end, member| Some(std::mem::replace(end, *end + member.shape.leaf_count())..*end)).collect()
}

impl RowFunction for Recast {
    fn name(&self) -> &str {
        "typed"
    }

    fn outputs(&self) -> &[Field] {
        &self.outputs
    }

    fn call(&self, arguments: &[ArrayRef], len: usize) -> Result<Vec<ArrayRef>> {
        let Self { encoder, binding, wanted, given: (given, width), leaves, .. } = self;
        let mut row = vec![Column::nulls(&ColumnType::Bool, len); *width];
        given.iter().zip(arguments).for_each(|(&leaf, array)| row[leaf] = array.clone().into());
        let (row, mut slots) = (Chunk::new(row, len), vec![None; wanted.leaf_count]);
        let place = |column: usize| Place::column(&binding[column].name);
        for column in binding.present(&wanted.columns_for(leaves)) {
            let array = encoder.encode_field(binding[column].path[0], &row)?;
            binding[column]
                .read(&array, &Dictionaries::default(), &mut slots)
                .map_err(|error| error.at(place(column)))?;
        }
        let made = wanted.assemble(leaves, slots, len);
        let made = made.map_err(|missing| missing_value(&wanted.columns[missing.column]).at(place(missing.column)))?;
        Ok(made.columns().map(|column| flatten(&column)).collect())
    }
}
