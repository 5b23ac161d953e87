//! Names columns in place, with a struct that a macro declares.

use super::arena::{self, Handle};
use super::{Cols, Columns, Record, shape_of};

/// Names the columns that a closure returns, as a struct would, without declaring one.
///
/// Later closures and collected rows have the names as typed fields, and files and `show` have them as their header. A
/// variable stands for itself, and a field takes the attributes of `#[derive(Record)]`.
///
/// ```
/// # use arrowset::prelude::*;
/// let sales = Environment::new().from_elements([("north", 4_i64), ("south", 9), ("north", 1)]);
/// let totals = sales.group_by(|s| s.0).select(|g| cols! { shop: g.key, total: g.sum(|s| s.1) });
/// assert_eq!(totals.schema()?.to_string(), "shop: String\ntotal: i64\n");
/// assert_eq!(totals.sort_by(|t| t.total.desc()).collect()?[0].shop, "south");
/// # Ok::<(), arrowset::Error>(())
/// ```
///
/// Each use declares a type of its own. To unite two such sets, call [`to_rows`](crate::DataSet::to_rows) on both.
#[macro_export]
macro_rules! cols {
    ($($(#[$attribute:meta])* $name:ident $(: $value:expr)?),+ $(,)?) => {
        ({
            // Each field's type parameter has the field's own name.
            #[allow(non_camel_case_types, non_snake_case, clippy::builtin_type_shadow, clippy::too_many_arguments)]
            mod named {
                #[derive($crate::Record, Clone, Debug, PartialEq)]
                pub struct Named<$($name),+> {
                    $($(#[$attribute])* pub $name: $name),+
                }

                pub fn named<$($name: $crate::Columns),+>($($name: $name),+) -> $crate::Cols<Named<$($name::Record),+>> {
                    $crate::__private::as_record::<Named<$($name::Record),+>>(&[$($crate::__private::handles_of($name)),+])
                }
            }
            named::named
        })($($crate::cols!(@value $name $($value)?)),+)
    };
    (@value $name:ident) => { $name };
    (@value $name:ident $value:expr) => { $value };
}

/// The columns of `R`, given the handles of each of its fields.
pub fn as_record<R: Record>(fields: &[Vec<Handle>]) -> Cols<R> {
    Columns::take_handles(&mut arena::add_record(arena::record(shape_of::<R>(), &fields.concat())))
}
