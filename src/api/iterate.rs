//! Loops. The closure that describes a round runs once, on a set that stands for the state of any round.

use std::cell::Cell;

use super::DataSet;
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::operators::join::Side;
use crate::plan::{LoopDependency, LoopId, LoopOp, Op, Plan, list};
use crate::typed::{self, Cols, Columns, Record};

thread_local! {
    /// The loop whose body this thread is building.
    static BUILDING: Cell<Option<LoopId>> = const { Cell::new(None) };
}

/// A set that is the same in every round is computed once, and so are its hash tables.
/// [`JobResult::iterations`](crate::JobResult::iterations) tells how a loop ended.
impl<T: Record> DataSet<T> {
    /// Applies `step` to this set, and then to its own result, `max_rounds` times in all.
    ///
    /// It ends earlier if an [`Aggregator`](crate::Aggregator) converges.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let doubled = Environment::new().from_elements([1, 3]).iterate(4, |previous| previous.select(|n| n * 2));
    /// assert_eq!(doubled.collect()?, [16, 48]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn iterate<Next: Into<Self>>(&self, max_rounds: usize, step: impl FnOnce(Self) -> Next) -> Self {
        let (id, state) = self.loop_state();
        self.derive(|first| {
            let next = building(id, || step(state).into());
            close(LoopOp { id, max_rounds, solution_keys: None }, &[first, self.plan_of_same(&next)?], first)
        })
    }

    /// As [`iterate`](Self::iterate), where `step` also returns a set that ends the loop after a round in which it is empty.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let halved = env.from_elements([40]).iterate_with_termination(100, |previous| {
    ///     let next = previous.select(|n| n / 2);
    ///     (next.clone(), next.filter_by(|n| (n % 2).eq(0)))
    /// });
    /// assert_eq!(halved.collect()?, [5]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn iterate_with_termination<Next: Into<Self>, C: Record, Termination: Into<DataSet<C>>>(
        &self,
        max_rounds: usize,
        step: impl FnOnce(Self) -> (Next, Termination),
    ) -> Self {
        let (id, state) = self.loop_state();
        self.derive(|first| {
            let (next, termination) = building(id, || step(state));
            let (next, termination) = (next.into(), termination.into());
            close(
                LoopOp { id, max_rounds, solution_keys: None },
                &[first, self.plan_of_same(&next)?, self.plan_of(&termination)?],
                first,
            )
        })
    }

    /// Changes this set, the *solution set*, a few rows at a time, until the workset is empty or `max_rounds` have run.
    ///
    /// The solution set has one row per `key`. `step` takes it and the workset, and returns the rows that replace or join
    /// it from the next round on, and the next workset. It can only be joined or co-grouped, on exactly its key, and then
    /// shows just the keys of the other side. So a round takes time in proportion to its workset.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let env = Environment::new();
    /// let roads = env.from_elements([(1, 2), (2, 3), (3, 1)]);
    /// let start = env.from_elements([(1, 0)]);
    /// let distances = start.iterate_delta(&start, 100, |town| town.0, |known, reached| {
    ///     let next = reached.join(&roads).where_(|town| town.0).equal_to(|road| road.0);
    ///     let next = next.select(|(town, road)| (road.1, town.1 + 1));
    ///     let new = next.anti_join(&known).where_(|town| town.0).equal_to(|town| town.0);
    ///     (new.clone(), new)
    /// });
    /// assert_eq!(distances.sort_by(|town| town.0).collect()?, [(1, 0), (2, 1), (3, 2)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn iterate_delta<W: Record, K: Columns, Delta: Into<Self>, Next: Into<DataSet<W>>>(
        &self,
        workset: &DataSet<W>,
        max_rounds: usize,
        key: impl FnOnce(Cols<T>) -> K,
        step: impl FnOnce(Self, DataSet<W>) -> (Delta, Next),
    ) -> Self {
        let (id, state) = workset.loop_state();
        self.derive(|first| {
            let (first_workset, keys) = (self.plan_of(workset)?, typed::trace::<T, K>(&self.shape(), key)?);
            let solution = Plan::new(
                Op::SolutionSet { id, keys: keys.clone() },
                Vec::new(),
                first.fields.clone(),
                self.env.parallelism(),
            );
            let (delta, next) = building(id, || step(self.derive(|_| Ok(solution.clone())), state));
            let (delta, next) = (delta.into(), next.into());
            let inputs = [first_workset, workset.plan_of_same(&next)?, first, self.plan_of_same(&delta)?];
            close(LoopOp { id, max_rounds, solution_keys: Some(keys) }, &inputs, &solution)
        })
    }

    #[track_caller]
    fn loop_state(&self) -> (LoopId, Self) {
        let id = LoopId::new();
        (id, self.derive(|first| Ok(Plan::new(Op::LoopState(id), Vec::new(), first.fields.clone(), first.partitions))))
    }
}

fn building<R>(id: LoopId, body: impl FnOnce() -> R) -> R {
    struct Restore(Option<LoopId>);
    impl Drop for Restore {
        fn drop(&mut self) {
            BUILDING.set(self.0);
        }
    }
    let _restore = Restore(BUILDING.replace(Some(id)));
    body()
}

pub(super) fn current_loop(method: &str) -> Result<LoopId> {
    BUILDING.get().ok_or_else(|| {
        Error::plan(format!("`{method}` is used outside a loop"))
            .with_help("call it inside the closure of `iterate` or `iterate_delta`")
    })
}

/// `inputs` are as [`LoopOp`] lists them. The loop's result has the columns and partitions of `like`.
fn close(op: LoopOp, inputs: &[&Plan], like: &Plan) -> Result<Plan> {
    if op.max_rounds == 0 {
        return Err(Error::plan("a loop: expected at least 1 round, found 0")
            .with_help("use the set itself if there is nothing to do"));
    }
    if inputs.iter().any(|input| input.varies != LoopDependency::Never && input.varies != LoopDependency::With(op.id)) {
        return Err(Error::plan("a loop uses a set that changes with the rounds of another loop")
            .with_help("loops do not nest: run the outer one in Rust, with `cache` on each round's result"));
    }
    Ok(Plan::new(Op::Iterate(op), inputs.iter().copied().cloned().collect(), like.fields.clone(), like.partitions))
}

/// If one of two inputs is a solution set, replaces it by its rows for the other's keys, and returns which it is.
pub(super) fn look_up_solution_set(inputs: &mut [Plan; 2], keys: &[Vec<Expr>; 2]) -> Result<Option<Side>> {
    for (side, own, other) in [(Side::Left, 0, 1), (Side::Right, 1, 0)] {
        let Op::SolutionSet { id, keys: indexed } = &inputs[own].op else { continue };
        let partner =
            |key: &Expr| keys[own].iter().position(|given| given == key).map(|position| keys[other][position].clone());
        let wanted: Option<Vec<_>> = indexed.iter().map(partner).collect();
        let Some(wanted) = wanted.filter(|wanted| wanted.len() == keys[own].len()) else {
            let message =
                format!("the solution set has the key ({}), but is joined on ({})", list(indexed), list(&keys[own]));
            return Err(Error::plan(message)
                .with_help("join or co-group it on exactly the fields given to `iterate_delta`, in their own types"));
        };
        let wanted = inputs[other].project(wanted.clone(), wanted.iter().map(Expr::field).collect::<Vec<_>>());
        inputs[own] = Plan::new(Op::LookUp(*id), vec![wanted], inputs[own].fields.clone(), inputs[own].partitions);
        return Ok(Some(side));
    }
    Ok(None)
}
