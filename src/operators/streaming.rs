//! The operators that evaluate expressions chunk by chunk.

use std::sync::Arc;

use crate::data::Chunk;
use crate::expr::{self, Expr};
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
