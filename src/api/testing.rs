//! What the project's own tests and benchmarks reach into. Not part of the public interface.

use arrow::array::ArrayRef;

use super::{Environment, EnvironmentBuilder};
pub use crate::data::time_text::write_date;
use crate::execute::Tuning;
pub use crate::execute::cluster::TaskRunner;
pub use crate::io::parquet::snappy::decompress as decompress_snappy;
use crate::kernels::calendar::{DatePart, date_part};
use crate::kernels::zone::Zone;
use crate::plan::JoinHint;
use crate::runtime::Sizes;
pub use crate::runtime::spill_round_trip;

/// One way to run a query.
#[derive(Clone, Copy, Debug)]
pub struct Way {
    /// Whether the plan is rewritten.
    pub optimize: bool,
    /// Cuts batches, morsels and buckets after a few rows.
    pub tiny: bool,
    /// Spills every row that waits, and cuts up all but the smallest buckets again.
    pub spills: bool,
    /// The threads of a job.
    pub threads: usize,
    /// Stands in for a missing hint on every join that it suits.
    pub hint: JoinHint,
    /// Who runs the tasks.
    pub runner: TaskRunner,
}

impl Way {
    /// An environment that runs its jobs this way.
    pub fn environment(self, builder: &EnvironmentBuilder) -> Environment {
        let sizes = if self.tiny { Sizes::TINY } else { Sizes::NORMAL };
        let sizes = if self.spills { sizes.always_spilling() } else { sizes };
        let tuning = Tuning { optimize: self.optimize, sizes, default_hint: self.hint };
        builder.clone().threads(self.threads).build_tuned(tuning, self.runner.simulation())
    }
}

/// The years of days since 1970.
pub fn years_of(days: &ArrayRef) -> ArrayRef {
    date_part(DatePart::Year, days)
}

/// What gives the local times of instants, which are nanoseconds.
pub fn local_times_in(rules: &jiff::tz::TimeZone) -> impl Fn(&ArrayRef) -> ArrayRef + use<> {
    let zone = Zone::new(rules);
    move |instants| zone.local_times(instants)
}

#[cfg(test)]
impl Environment {
    pub(crate) fn engine_and_plan_of<T>(
        &self,
        set: &crate::DataSet<T>,
    ) -> (&crate::execute::Engine, crate::plan::Plan) {
        (self.engine().unwrap(), set.plan().unwrap().clone())
    }

    pub(crate) fn physical_plan_of<T: crate::Record>(
        &self,
        sets: &[crate::DataSet<T>],
    ) -> crate::physical::PhysicalPlan {
        let plans = Vec::from_iter(sets.iter().map(|set| set.plan().unwrap().clone()));
        self.engine().unwrap().physical_plan_of(&plans).unwrap()
    }
}
