//! Recursion over plans and expressions, which may be deeper than the caller's stack allows.

/// Runs `step` on a fresh stack segment if little of the current one is left.
#[inline]
pub fn grow<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, step)
}
