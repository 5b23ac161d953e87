//! The prelude as evcxr's rust-analyzer sees it. The compiler never does.
//!
//! evcxr asks rust-analyzer for the type of each variable, and runs no procedural macros for it. This derive gives it the types
//! that the real one declares, so that a set made from a record's fields needs no annotation.

pub use arrowset::prelude::*;

pub use crate::record_types as Record;

#[macro_export]
macro_rules! record_types {
    derive() ($(#[$_outer:meta])* $_vis:vis struct $T:ident { $($(#[$_inner:meta])* $_own:vis $field:ident: $F:ty),* $(,)? }) => {
        const _: () = {
            pub struct Cols { $(pub $field: <$F as $crate::Record>::Cols),* }
            pub struct NullableCols { $(pub $field: <$F as $crate::Record>::NullableCols),* }
            pub struct View<'a> { $(pub $field: <$F as $crate::Record>::View<'a>),* }

            impl $crate::Record for $T {
                type Cols = Cols;
                type View<'a> = View<'a>;
                type OptionalCols = $crate::OptionCols<Self>;
                type NullableCols = $crate::OptionCols<Self>;
            }
            impl $crate::__private::Composite for $T {
                type Fields = NullableCols;
            }
            impl $crate::IntoRecord for $T {
                type Record = $T;
            }
            impl $crate::IntoRecord for View<'_> {
                type Record = $T;
            }
            impl $crate::Columns for Cols {
                type Record = $T;
                type JoinKey = $T;
            }
            impl $crate::SortKey for Cols {}
            impl Clone for Cols {}
            impl Copy for Cols {}
        };
    };
    derive() ($(#[$_outer:meta])* $_vis:vis enum $T:ident { $($(#[$_inner:meta])* $_variant:ident $(= $_code:expr)?),* $(,)? }) => {
        $crate::__enum_record!($T, "",);
    };
}
