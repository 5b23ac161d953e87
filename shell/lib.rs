//! arrowset as one shared library.
//!
//! evcxr makes a library of each line. Linked into every one, the engine would take long to link, and each line would have its
//! own copy of the thread pools and the memory accounts, while the values that use those pass from line to line.

pub use arrowset::*;

/// Hides the one above from rust-analyzer alone.
#[cfg(rust_analyzer)]
#[path = "analyzed.rs"]
pub mod prelude;
