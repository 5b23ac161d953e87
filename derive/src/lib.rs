//! The `Record` derive macro. Use it through `arrowset`.
