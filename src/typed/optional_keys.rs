//! The keys of grouping sets, each of which a row of totals lacks.

use super::{Col, Columns, RowCols, Value};

/// A column, a tuple of columns or the fields of a [`Row`](crate::Row).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the key of a rollup, a cube or grouping sets",
    note = "group by a column or a flat tuple of columns; for the fields of a struct, call `to_row()` on it"
)]
pub trait OptionalKeys: Columns {
    /// The same columns, each optional.
    type Optional: Columns;
}

impl<V: Value> OptionalKeys for Col<V> {
    type Optional = Col<Option<V::Plain>>;
}

impl OptionalKeys for RowCols {
    type Optional = Self;
}

macro_rules! tuples {
    () => {};
    ($First:ident $($Rest:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<$First: Value, $($Rest: Value),*> OptionalKeys for (Col<$First>, $(Col<$Rest>),*) {
            type Optional = (Col<Option<$First::Plain>>, $(Col<Option<$Rest::Plain>>),*);
        }
        tuples!($($Rest)*);
    };
}

tuples!(A B C D E F G H I J K L);
