//! The operators that evaluate expressions chunk by chunk.

use std::sync::Arc;

use crate::data::{Chunk, Column, ColumnType, Field};
use crate::expr::{self, Expr};
use crate::kernels::decimal_width::widen;
use crate::kernels::gather::flatten;
use crate::runtime::{Operator, Output, Pushed};

/// Computes new columns.
pub struct Project(Vec<Expr>);

impl Project {
    pub fn operator(exprs: Vec<Expr>) -> Arc<dyn Operator> {
        match exprs.iter().map(Expr::as_column).collect() {
            Some(columns) => Arc::new(Pick(columns)),
            None => Arc::new(Self(exprs)),
        }
    }
}

impl Operator for Project {
    fn push(&self, chunk: Chunk, output: Output) -> Pushed {
        output(Chunk::new(expr::evaluate(&self.0, &chunk)?, chunk.len()))
    }
}

/// Passes some columns on, and leaves the chunk's selection unapplied.
pub struct Pick(pub Vec<usize>);

impl Operator for Pick {
    fn push(&self, chunk: Chunk, output: Output) -> Pushed {
        output(chunk.project(&self.0))
    }
}

/// Keeps the rows for which every conjunct is true.
pub struct Filter(pub Vec<Expr>);

impl Operator for Filter {
    fn push(&self, chunk: Chunk, output: Output) -> Pushed {
        output(expr::filter(&self.0, chunk)?)
    }
}

/// Gives decimals the 128 bits that they have in public, while they are in cache and before they are held.
pub struct WidenDecimals(pub Arc<[Field]>);

impl Operator for WidenDecimals {
    fn push(&self, chunk: Chunk, output: Output) -> Pushed {
        let widened = |(column, field): (Column, &Field)| match column {
            _ if !matches!(field.ty, ColumnType::Decimal(_)) => column,
            Column::Indexed { values, rows, nulls } if values.len() < rows.len() => {
                Column::Indexed { values: widen(&values), rows, nulls }
            }
            _ => widen(&flatten(&column)).into(),
        };
        output(Chunk::new(chunk.columns().zip(&*self.0).map(widened).collect(), chunk.len()))
    }
}
