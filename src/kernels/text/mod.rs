//! Kernels over strings. Positions and lengths count characters, and a result that is part of its input shares its bytes.

mod like;
mod search;
mod slice;

pub use like::LikePattern;
pub use search::{Place, search};
pub use slice::{slice_each, substring};
