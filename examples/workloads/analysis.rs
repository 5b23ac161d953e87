//! An analyst's everyday work, on tables in memory.

use crate::runner::{Outcome, Runner, unknown};

pub fn run(name: &str, runner: &Runner) -> Outcome {
    match name {
        _ => unknown(name),
    }
}
