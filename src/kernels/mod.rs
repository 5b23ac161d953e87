//! Pure functions and tables over arrays. Each dispatches on type once and then runs a typed loop.

pub(crate) mod arithmetic;
pub(crate) mod bits;
pub(crate) mod cache;
pub(crate) mod calendar;
pub(crate) mod cast;
pub(crate) mod clock;
pub(crate) mod combine;
pub(crate) mod compare;
pub(crate) mod decimal_width;
pub(crate) mod elementwise;
pub(crate) mod gather;
pub(crate) mod group;
pub(crate) mod hash;
pub(crate) mod items;
pub(crate) mod join;
pub(crate) mod list;
pub(crate) mod logic;
pub(crate) mod math;
pub(crate) mod membership;
pub(crate) mod simd;
pub(crate) mod size;
pub(crate) mod sort;
pub(crate) mod text;
pub(crate) mod word;
pub(crate) mod workers;
