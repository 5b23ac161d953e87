//! Pure functions and tables over arrays. Each dispatches on type once and then runs a typed loop.

pub(crate) mod gather;
