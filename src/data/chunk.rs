//! The unit of data that operators pass on.

use super::column::compose;
use super::{Column, Rows};

/// Columns of equal length, and optionally the rows of them that are still in play.
///
/// A filter only narrows the selection, so a column that nobody reads afterwards is never touched.
#[derive(Clone, Debug)]
pub struct Chunk {
    columns: Vec<Column>,
    /// The rows in play. A chunk may have rows but no columns, as under a count.
    len: usize,
    selection: Option<Rows>,
}

impl Chunk {
    pub fn new(columns: Vec<Column>, len: usize) -> Self {
        debug_assert!(columns.iter().all(|column| column.len() == len));
        Self { columns, len, selection: None }
    }

    pub fn from_arrays(arrays: impl IntoIterator<Item = arrow::array::ArrayRef>, len: usize) -> Self {
        Self::new(arrays.into_iter().map(Column::Flat).collect(), len)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn selection(&self) -> Option<&Rows> {
        self.selection.as_ref()
    }

    /// The rows in play of one column.
    pub fn column(&self, index: usize) -> Column {
        match &self.selection {
            Some(rows) => self.columns[index].select(rows),
            None => self.columns[index].clone(),
        }
    }

    /// Those that a join has taken from one input go on sharing their row numbers.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = Column> {
        const REMEMBERED: usize = 8;
        let mut composed: Vec<(&Rows, Rows)> = Vec::new();
        self.columns.iter().enumerate().map(move |(index, column)| match (column, &self.selection) {
            (Column::Indexed { values, rows, nulls: None }, Some(selection)) => {
                let known = composed.iter().rev().take(REMEMBERED).find(|(own, _)| own.ptr_eq(rows));
                let selected = known.map_or_else(|| compose(rows, selection), |(_, selected)| selected.clone());
                composed.push((rows, selected.clone()));
                Column::Indexed { values: values.clone(), rows: selected, nulls: None }
            }
            _ => self.column(index),
        })
    }

    /// The arrays that the columns take their values from.
    pub fn sources(&self) -> impl Iterator<Item = &arrow::array::ArrayRef> {
        self.columns.iter().map(Column::source)
    }

    /// The given rows, counted among those in play. They may repeat and come in any order.
    pub fn select(self, rows: Rows) -> Self {
        let len = rows.len();
        let selection = Some(self.selection.map_or_else(|| rows.clone(), |earlier| compose(&earlier, &rows)));
        Self { columns: self.columns, len, selection }
    }

    /// The given columns.
    pub fn project(&self, columns: &[usize]) -> Self {
        let columns = columns.iter().map(|&index| self.columns[index].clone()).collect();
        Self { columns, len: self.len, selection: self.selection.clone() }
    }

    pub fn slice(&self, offset: usize, len: usize) -> Self {
        match &self.selection {
            _ if len == self.len => self.clone(),
            Some(rows) => Self { columns: self.columns.clone(), len, selection: Some(rows.slice(offset, len)) },
            None => Self::new(self.columns.iter().map(|column| column.slice(offset, len)).collect(), len),
        }
    }

    /// Consecutive slices of at most `rows` rows.
    pub fn batches(&self, rows: usize) -> impl Iterator<Item = Self> {
        (0..self.len).step_by(rows).map(move |offset| self.slice(offset, rows.min(self.len - offset)))
    }
}
