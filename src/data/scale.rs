//! Sums and maxima of decimal scales, worked out by the compiler.
//!
//! Stable Rust cannot write `Decimal<{ A + B }>`, and an impl for each pair of scales would make 1,521 of them. So each
//! scale is defined by the one below it. `Decimal<39>` stands for every scale that is too large.

use super::Decimal;

pub trait Scale {
    type Next: Scale;
    type Previous: Scale;
    type Plus<Other: Scale>: Scale;
    type Max<Other: Scale>: Scale;
}

#[diagnostic::on_unimplemented(
    message = "this product would have more than 38 decimal places",
    label = "decimals multiply at the sum of their scales",
    note = "round a factor to fewer places first, or convert it to `f64`"
)]
pub trait ValidScale {}

impl ValidScale for Decimal<0> {}

impl Scale for Decimal<0> {
    type Next = Decimal<1>;
    type Previous = Self;
    type Plus<Other: Scale> = Other;
    type Max<Other: Scale> = Other;
}

macro_rules! scales {
    ($($scale:literal)*) => {$(
        #[diagnostic::do_not_recommend]
        impl ValidScale for Decimal<$scale> {}

        impl Scale for Decimal<$scale> {
            type Next = Decimal<{ $scale + 1 }>;
            type Previous = Decimal<{ $scale - 1 }>;
            type Plus<Other: Scale> = <Self::Previous as Scale>::Plus<Other::Next>;
            type Max<Other: Scale> = <<Self::Previous as Scale>::Max<Other::Previous> as Scale>::Next;
        }
    )*};
}

scales!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38);

impl Scale for Decimal<39> {
    type Next = Self;
    type Previous = Self;
    type Plus<Other: Scale> = Self;
    type Max<Other: Scale> = Self;
}
