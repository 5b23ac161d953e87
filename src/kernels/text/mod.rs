//! Kernels over strings. Positions and lengths count characters, and a result that is part of its input shares its bytes.

#[cfg(feature = "regex")]
mod captures;
mod convert;
mod like;
mod rewrite;
mod search;
mod slice;
mod time_format;

#[cfg(feature = "regex")]
pub use captures::Pattern;
pub use convert::{parse, print};
pub use like::LikePattern;
#[cfg(feature = "regex")]
pub use rewrite::rewrite_each;
pub use rewrite::{Separator, build_texts, concat, pad, replace, split_each, to_lowercase, to_uppercase};
pub use search::{Anchor, find, search};
pub use slice::{char_counts, slice_each, strip, substring, substrings};
pub use time_format::TimeFormat;
