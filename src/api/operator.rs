//! What a program can say about, and ask of, the operator that made a data set.

use super::environment::check_count;
use super::{DataSet, Environment};
use crate::error::{Error, Result};
use crate::plan::{Body, ClosureOp, GroupScope, Notes, Op, Plan, Scheme};

/// What an operator needs, or would like, of its environment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ResourceSpec {
    /// Bytes of the memory budget.
    pub memory: usize,
}

impl ResourceSpec {
    /// This many bytes of memory.
    pub fn memory(bytes: usize) -> Self {
        Self { memory: bytes }
    }
}

/// A data set never changes, so each setter returns a new one, which is the one to go on with.
impl<T> DataSet<T> {
    /// Names the operator that made this set, for plans and errors.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let parsed = env.from_elements(["x"]).try_map(|text| text.parse::<i32>()).name("parse ids");
    /// assert!(parsed.collect().unwrap_err().to_string().contains("parse ids"));
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn name(&self, name: impl Into<String>) -> Self {
        self.note(|notes| notes.name = Some(name.into().into()))
    }

    /// The environment that this set belongs to.
    pub fn environment(&self) -> &Environment {
        &self.env
    }

    /// The number of logical partitions.
    ///
    /// A collection has one. Files, partitionings, joins and groupings have the environment's number, and other operators
    /// that of their input.
    pub fn parallelism(&self) -> usize {
        self.plan().map_or(self.env.parallelism(), |plan| plan.partitions)
    }

    /// Runs the operator that made this set in that many logical partitions. It has no bearing on the number of threads.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// assert_eq!(env.from_elements(0..9).rebalance().set_parallelism(3).count_elements_per_partition().count()?, 3);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn set_parallelism(&self, partitions: usize) -> Self {
        self.edit_operator(|plan| {
            check_count("`set_parallelism`", partitions)?;
            let in_runs = |plan: &Plan| plan.then_in(Op::Partition(Scheme::Runs), partitions);
            Ok(match Partitioning::of(&plan.op) {
                _ if plan.partitions == partitions => plan.clone(),
                Partitioning::Chosen => plan.with_partitions(partitions),
                Partitioning::Inherited => plan
                    .with_inputs([&[in_runs(&plan.inputs[0])], &plan.inputs[1..]].concat())
                    .with_partitions(partitions),
                Partitioning::Unseen => in_runs(&plan.with_notes(&Notes::default())).with_notes(&plan.notes),
            })
        })
    }

    /// What [`set_min_resources`](Self::set_min_resources) said, if it was called.
    pub fn min_resources(&self) -> Option<ResourceSpec> {
        self.operator()?.notes.min_memory.map(ResourceSpec::memory)
    }

    /// Fails the job, before the operator that made this set starts, unless the memory budget can spare this much.
    ///
    /// For a row closure the memory is set aside while it runs, so that what it allocates by itself is accounted for.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// use arrowset::ResourceSpec;
    ///
    /// let env = Environment::builder().memory_limit(64 << 20).build();
    /// let greedy = env.from_elements([1]).map(|n| n + 1).set_min_resources(ResourceSpec::memory(1 << 30));
    /// assert!(greedy.collect().is_err());
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn set_min_resources(&self, resources: ResourceSpec) -> Self {
        self.note(|notes| notes.min_memory = Some(resources.memory))
    }

    /// What [`set_preferred_resources`](Self::set_preferred_resources) said, if it was called.
    pub fn preferred_resources(&self) -> Option<ResourceSpec> {
        self.operator()?.notes.preferred_memory.map(ResourceSpec::memory)
    }

    /// Sets aside up to this much for the row closure that made this set, but no more than half of the free budget.
    ///
    /// [`with_granted_memory`](Self::with_granted_memory) tells the closure what it got.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// use arrowset::ResourceSpec;
    ///
    /// let granted = env.from_elements([1]).with_granted_memory().map(|_, bytes| bytes);
    /// assert_eq!(granted.set_preferred_resources(ResourceSpec::memory(4096)).collect()?, [4096]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn set_preferred_resources(&self, resources: ResourceSpec) -> Self {
        self.edit_operator(|plan| match plan.op {
            Op::Closure(_) => {
                Ok(plan.with_notes(&Notes { preferred_memory: Some(resources.memory), ..plan.notes.clone() }))
            }
            _ => Err(Error::plan(format!(
                "`set_preferred_resources` follows `{plan}`, which takes memory as it needs it"
            ))
            .with_help("remove the call, or put it after a row closure such as `map`")),
        })
    }

    pub(super) fn edit_operator(&self, edit: impl FnOnce(&Plan) -> Result<Plan>) -> Self {
        let edited = self.derive(|plan| {
            let chain: Vec<_> =
                std::iter::successors(Some(plan), |plan| plan.inputs.first()).take(self.tidying + 1).collect();
            let put_back =
                |below: Plan, above: &&Plan| above.with_partitions(below.partitions).with_inputs(vec![below]);
            Ok(chain[..self.tidying].iter().rfold(edit(chain[self.tidying])?, put_back).made_at(plan.origin()))
        });
        edited.tidied_by(self.tidying)
    }

    fn operator(&self) -> Option<&Plan> {
        std::iter::successors(self.plan().ok(), |plan| plan.inputs.first()).nth(self.tidying)
    }

    fn note(&self, change: impl FnOnce(&mut Notes)) -> Self {
        self.edit_operator(|plan| {
            let mut notes = plan.notes.clone();
            change(&mut notes);
            Ok(plan.with_notes(&notes))
        })
    }
}

/// Where an operator's number of partitions comes from.
enum Partitioning {
    /// It exchanges its rows into any number.
    Chosen,
    /// It works within the partitions of its input.
    Inherited,
    /// Nothing that it does depends on them.
    Unseen,
}

impl Partitioning {
    fn of(op: &Op) -> Self {
        match op {
            Op::Closure(ClosureOp { body: Body::Groups { scope: GroupScope::WholeSet(_), .. }, .. }) => Self::Chosen,
            Op::Join(_) | Op::Aggregate { .. } | Op::Reduce { .. } | Op::FirstPerGroup { .. } | Op::Partition(_) => {
                Self::Chosen
            }
            Op::Window { .. } => Self::Chosen,
            Op::Closure(_) | Op::Sort { per_partition: true, .. } | Op::CountPerPartition => Self::Inherited,
            _ => Self::Unseen,
        }
    }
}
