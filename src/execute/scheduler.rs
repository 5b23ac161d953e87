//! Hands the stages that are ready to a job's threads. Any number may run at once.

use super::output::Outcome;
use super::schedule::{Inputs, Schedule};
use crate::error::{Error, Result};
use crate::physical::{NodeId, PhysicalPlan};
use crate::runtime::{Agenda, without_panic};
use crate::sync::Mutex;

pub(super) struct Scheduler<'a, F> {
    state: Mutex<State<'a>>,
    run_stage: F,
}

struct State<'a> {
    schedule: Schedule<'a>,
    running: usize,
    /// That of the earliest stage which has failed. Only earlier ones still start, so timing does not change it.
    failure: Option<(NodeId, Error)>,
}

impl State<'_> {
    fn has_ready(&self) -> bool {
        self.schedule.has_ready(self.failure.as_ref().map_or(NodeId::MAX, |(stage, _)| *stage))
    }
}

impl<'a, F: Fn(NodeId, Inputs) -> Result<Outcome> + Sync> Scheduler<'a, F> {
    pub fn new(plan: &'a PhysicalPlan, run_stage: F) -> Self {
        Self { state: Mutex::new(State { schedule: Schedule::new(plan), running: 0, failure: None }), run_stage }
    }

    pub fn into_result(self) -> Result<()> {
        self.state.into_inner().failure.map_or(Ok(()), |(_, error)| Err(error))
    }
}

impl<F: Fn(NodeId, Inputs) -> Result<Outcome> + Sync> Agenda for Scheduler<'_, F> {
    fn run_next(&self, recruit: &dyn Fn(usize)) -> bool {
        let mut state = self.state.lock();
        let Some((stage, inputs)) = state.has_ready().then(|| state.schedule.start()).flatten() else { return false };
        state.running += 1;
        let ready = state.schedule.ready();
        drop(state);

        recruit(ready);
        let outcome = without_panic(|| (self.run_stage)(stage, inputs));

        let (mut state, mut freed) = (self.state.lock(), Vec::new());
        state.running -= 1;
        match outcome {
            Ok(outcome) => freed = state.schedule.finish(stage, outcome),
            Err(_) if state.failure.as_ref().is_some_and(|(earlier, _)| *earlier < stage) => {}
            Err(error) => state.failure = Some((stage, error)),
        }
        drop((state, freed));
        true
    }

    fn is_finished(&self) -> bool {
        let state = self.state.lock();
        state.running == 0 && !state.has_ready()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::execute::output::StageOutput;
    use crate::physical::Op;

    /// Two sinks over shared stages, with groupings that do not depend on each other.
    fn plan() -> PhysicalPlan {
        let env = crate::Environment::new();
        let shared = env.generate_sequence(1, 9).distinct();
        let counts = |divisor: i64| shared.group_by(|n| n % divisor).select(|g| g.count());
        env.physical_plan_of(&[counts(2).union(&counts(3)).distinct(), counts(4).sort_by(|n| n)])
    }

    /// The stages that a stage reads.
    fn inputs_of(plan: &PhysicalPlan, id: NodeId) -> Vec<NodeId> {
        let below = |&input: &NodeId| if plan[input].op.is_breaker() { vec![input] } else { inputs_of(plan, input) };
        plan[id].inputs.iter().flat_map(below).collect()
    }

    /// Returns the stages in the order in which they ended, and the job's result.
    fn run(plan: &PhysicalPlan, failing: &[NodeId]) -> (Vec<NodeId>, Result<()>) {
        let ended = Mutex::new(Vec::new());
        let scheduler = Scheduler::new(plan, |stage, inputs: Inputs| {
            for input in inputs_of(plan, stage) {
                assert!(ended.lock().contains(&input) && inputs.contains_key(&input), "{stage} lacks {input}");
            }
            if failing.contains(&stage) {
                return Err(Error::plan(format!("stage {stage} fails")));
            }
            ended.lock().push(stage);
            Ok(Outcome::Done(StageOutput::Written))
        });
        shuttle::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| while scheduler.run_next(&|_| {}) || !scheduler.is_finished() {});
            }
        });
        let result = scheduler.into_result();
        (ended.into_inner(), result)
    }

    #[test]
    fn each_stage_runs_once_and_after_its_inputs_in_any_interleaving() {
        let plan = plan();
        let stages = Vec::from_iter((0..plan.nodes.len()).filter(|&id| plan[id].op.is_breaker()));
        assert!(stages.len() > 6);
        crate::sync::explore(move || {
            let (mut ended, result) = run(&plan, &[]);
            result.unwrap();
            ended.sort_unstable();
            assert_eq!(ended, stages);
        });
    }

    #[test]
    fn the_earliest_failure_is_reported_in_any_interleaving() {
        let plan = plan();
        let exchanges = Vec::from_iter((0..plan.nodes.len()).filter(|&id| matches!(plan[id].op, Op::Exchange(_))));
        crate::sync::explore(move || {
            let (ended, result) = run(&plan, &exchanges[1..]);
            assert!(result.unwrap_err().to_string().contains(&format!("stage {} fails", exchanges[1])));
            assert!(plan.sinks.iter().all(|sink| !ended.contains(sink)));
        });
    }
}
