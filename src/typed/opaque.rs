//! `Debug` for the public types that hold only handles, plans or closures.

/// Prints `Name { .. }`, and asks nothing of the type's parameters.
macro_rules! opaque_debug {
    ($([$($generics:tt)*] $Name:ident $(<$($argument:tt),*>)?),* $(,)?) => {$(
        impl<$($generics)*> std::fmt::Debug for $Name $(<$($argument),*>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($Name)).finish_non_exhaustive()
            }
        }
    )*};
}

pub(crate) use opaque_debug;
