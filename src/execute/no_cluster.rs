//! Stands in for `cluster/` in a build without that feature. Its types have no values, so every job stays in the process.

use super::sinks::ResultSink;
use super::{Detail, Engine, Report};
use crate::error::Result;
use crate::plan::Plan;

#[derive(Clone)]
pub enum Membership {}

pub(super) enum RemoteOutput {}

impl Membership {
    pub(super) fn run(&self, _: &Engine, _: &[Plan], _: &[&dyn ResultSink], _: Detail) -> Result<Report> {
        match *self {}
    }

    pub fn on_driver(&self, _: String, _: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        match *self {}
    }

    pub fn slots(&self) -> Option<usize> {
        match *self {}
    }
}

pub fn is_worker() -> bool {
    false
}
