//! The syntax of JSON: where a value lies in a text, and how strings are spelt.

mod path;
mod scanner;
mod strings;

pub use path::JsonPath;
pub use scanner::{Expected, KnownKey, Scanned, Scanner, Span};
pub use strings::{needs_escapes, unquoted, write_compact, write_string};
