//! Takes the plans of an action through the optimizer and lowering to a running job.

use std::sync::Arc;

use crate::error::Result;
use crate::lower::{Execution, Program};
use crate::optimize::optimize;
use crate::plan::{JoinHint, Plan, Query};
use crate::runtime::exchange::{Alone, Transport};
use crate::runtime::{Job, Resources, Sizes};

pub(super) struct Engine {
    pub resources: Arc<Resources>,
    pub tuning: Tuning,
}

/// What only tests change. None of it may change a result.
#[derive(Clone)]
pub(super) struct Tuning {
    pub optimize: bool,
    pub sizes: Sizes,
    pub default_hint: JoinHint,
    pub transport: Arc<dyn Transport>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            optimize: true,
            sizes: Sizes::NORMAL,
            default_hint: JoinHint::OptimizerChooses,
            transport: Arc::new(Alone),
        }
    }
}

impl Engine {
    pub fn drive<T>(&self, steps: impl FnOnce(&Job) -> Result<T>) -> Result<T> {
        Job::drive(&self.resources, steps)
    }

    /// Compiles `outputs` and computes what they share. `consume` then asks for the stream of each.
    pub fn execute<T>(&self, job: &Job, outputs: &[Plan], consume: impl FnOnce(&Execution) -> Result<T>) -> Result<T> {
        let program = Program::new(job, &self.query(outputs), self.tuning.default_hint)?;
        consume(&Execution::start(job, &program)?)
    }

    pub fn explain(&self, plan: &Plan) -> Result<String> {
        self.drive(|job| {
            let query = self.query(std::slice::from_ref(plan));
            let program = Program::new(job, &query, self.tuning.default_hint)?;
            Ok(format!("Logical plan\n{query}Physical plan\n{program}"))
        })
    }

    fn query(&self, outputs: &[Plan]) -> Query {
        let mut query = Query::new(outputs);
        if self.tuning.optimize {
            optimize(&mut query);
        }
        query
    }
}
