//! The shapes of `Row`s, which a Rust type leaves open and a data set fills in at run time.

use std::sync::Arc;

use super::{ColumnType, Member, Shape};

/// No Rust struct has this name.
const ROW: &str = "";

/// The shape of each `Row` in a record, in order. Most records have none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RowShapes(pub Vec<Arc<Shape>>);

impl RowShapes {
    pub const NONE: &Self = &Self(Vec::new());

    pub fn of(shape: &Shape) -> Self {
        let mut rows = Vec::new();
        shape.clone().for_each_row(|_, row| rows.push(Arc::new(row.clone())));
        Self(rows)
    }

    /// The shape of a Rust type, with these in the place of its `Row`s.
    pub fn fill(&self, mut shape: Shape) -> Shape {
        let mut rows = self.0.iter();
        shape.for_each_row(|_, open| rows.next().into_iter().for_each(|row| *open = Shape::clone(row)));
        shape
    }
}

impl Shape {
    /// Without members it is open.
    pub fn row(members: Vec<Member>) -> Self {
        Self::Struct { name: ROW, members }
    }

    pub fn is_row(&self) -> bool {
        matches!(self, Self::Struct { name: ROW, .. })
    }

    /// Whether it has a `Row` whose columns are not known.
    pub fn is_open(&self) -> bool {
        match self {
            Self::Leaf(ColumnType::List(list)) => list.item.is_open(),
            Self::Leaf(_) => false,
            Self::Optional(inner) => inner.is_open(),
            Self::Tuple(items) => items.iter().any(Self::is_open),
            Self::Struct { members, .. } => {
                self.is_row() && members.is_empty() || members.iter().any(|member| member.shape.is_open())
            }
        }
    }

    /// Shows `visit` each outermost `Row` and the position of its first leaf. It may replace the row.
    pub fn for_each_row(&mut self, mut visit: impl FnMut(usize, &mut Shape)) {
        self.visit_rows(&mut 0, &mut visit);
    }

    fn visit_rows(&mut self, leaf: &mut usize, visit: &mut dyn FnMut(usize, &mut Shape)) {
        match self {
            row if row.is_row() => {
                visit(*leaf, row);
                *leaf += row.leaf_count();
            }
            Self::Leaf(_) => *leaf += 1,
            Self::Optional(inner) => {
                *leaf += usize::from(inner.needs_presence());
                inner.visit_rows(leaf, visit);
            }
            Self::Tuple(items) => items.iter_mut().for_each(|item| item.visit_rows(leaf, visit)),
            Self::Struct { members, .. } => members.iter_mut().for_each(|member| member.shape.visit_rows(leaf, visit)),
        }
    }
}
