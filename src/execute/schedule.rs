//! Which stages of a plan are ready. Only those run that a sink needs under the choices made so far.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;

use super::output::{Outcome, StageOutput};
use crate::physical::{Adaptive, NodeId, Op, PhysicalPlan};
use crate::plan::LoopDependency;

pub(super) struct Schedule<'a> {
    plan: &'a PhysicalPlan,
    slots: Vec<Slot>,
    /// The earliest first, which finishes one branch of a plan before it starts on the next.
    ready: BinaryHeap<Reverse<NodeId>>,
    steps: Vec<Step>,
}

/// The results that a stage reads, by the node that made each.
pub(super) type Inputs = HashMap<NodeId, StageOutput>;

#[derive(Default)]
struct Slot {
    state: State,
    output: Option<StageOutput>,
    /// How many results it waits for.
    missing: usize,
    /// Those that wait for it, each with the adaptive node at which it then goes on looking for its inputs.
    waiters: Vec<(Reader, Option<NodeId>)>,
    reads: usize,
    is_prefetched: bool,
}

#[derive(Default, PartialEq)]
enum State {
    #[default]
    Unwanted,
    Wanted,
    Done,
}

/// The breaker of a stage. `None` stands for one that is sure to come, but is not known yet.
type Reader = Option<NodeId>;

/// Plans can be deeper than the stack, so the search keeps its own.
enum Step {
    /// Finds the breakers at or below a node.
    Search(Reader, NodeId),
    Await(Reader, NodeId, Option<NodeId>),
    /// One thing that a breaker waits for has happened.
    Arrive(NodeId),
}

impl<'a> Schedule<'a> {
    pub fn new(plan: &'a PhysicalPlan) -> Self {
        let steps = plan.sinks.iter().rev().map(|&sink| Step::Await(None, sink, None)).collect();
        let mut schedule =
            Self { plan, slots: plan.nodes.iter().map(|_| Slot::default()).collect(), ready: BinaryHeap::new(), steps };
        schedule.advance();
        schedule
    }

    pub fn ready(&self) -> usize {
        self.ready.len()
    }

    /// Whether a stage before `end` is ready.
    pub fn has_ready(&self, end: NodeId) -> bool {
        self.ready.peek().is_some_and(|&Reverse(id)| id < end)
    }

    /// Takes the earliest stage that is ready, and the results that it reads.
    pub fn start(&mut self) -> Option<(NodeId, Inputs)> {
        let (Reverse(stage), plan) = (self.ready.pop()?, self.plan);
        let (node, mut inputs) = (&plan[stage], Inputs::new());
        let mut looked_at = vec![stage];
        if let LoopDependency::With(the_loop) = node.varies {
            looked_at.push(plan.loops[&the_loop].iterate);
        }
        let mut unvisited = match &node.op {
            Op::ChooseJoin { sides, tables, .. } => {
                looked_at.extend(sides.iter().chain(tables.iter().flatten()));
                Vec::new()
            }
            _ => node.inputs.clone(),
        };
        while let Some(id) = unvisited.pop() {
            match &plan[id].op {
                Op::Adaptive(adaptive) => {
                    looked_at.push(adaptive.chooser);
                    unvisited.extend(self.chosen(id, adaptive));
                }
                _ if self.streams(id) => unvisited.extend(&plan[id].inputs),
                _ if node.op.only_looks() => looked_at.push(id),
                _ => {
                    let slot = &mut self.slots[id];
                    slot.reads += usize::from(slot.output.is_some());
                    let output = if slot.reads >= plan[id].readers { slot.output.take() } else { slot.output.clone() };
                    inputs.extend(output.map(|output| (id, output)));
                }
            }
        }
        inputs.extend(looked_at.into_iter().filter_map(|id| Some((id, self.slots[id].output.clone()?))));
        Some((stage, inputs))
    }

    /// Returns the results that nobody needs any more, for the caller to free outside its lock.
    pub fn finish(&mut self, stage: NodeId, outcome: Outcome) -> Vec<StageOutput> {
        let (plan, mut freed) = (self.plan, Vec::new());
        if let Op::Iterate { op, .. } = &plan[stage].op {
            let nodes = &plan.loops[&op.id];
            let invariants = nodes.invariants.iter().filter(|_| matches!(outcome, Outcome::Done(_)));
            freed.extend(
                nodes.body.iter().chain(invariants).filter_map(|&id| std::mem::take(&mut self.slots[id]).output),
            );
            freed.extend(self.slots[stage].output.take());
        }
        match outcome {
            Outcome::Done(output) => {
                let slot = &mut self.slots[stage];
                (slot.state, slot.output) = (State::Done, Some(output));
                for (reader, adaptive) in std::mem::take(&mut slot.waiters) {
                    self.steps.extend(reader.map(Step::Arrive));
                    if let Some((id, Op::Adaptive(adaptive))) = adaptive.map(|id| (id, &plan[id].op)) {
                        self.steps.extend(self.chosen(id, adaptive).map(|chosen| Step::Search(reader, chosen)));
                    }
                }
            }
            Outcome::Needs(buffer) => self.wait_for(stage, [Step::Await(Some(stage), buffer, None)]),
            Outcome::NextRound(round) => {
                self.slots[stage].output = Some(round);
                let body = plan[stage].inputs.iter().filter(|&&input| plan[input].varies != LoopDependency::Never);
                self.wait_for(stage, body.map(|&input| Step::Await(Some(stage), input, None)));
            }
        }
        self.advance();
        freed
    }

    /// It counts as missing one more until all these steps have been taken.
    fn wait_for(&mut self, stage: NodeId, steps: impl IntoIterator<Item = Step>) {
        self.slots[stage].missing = 1;
        self.steps.push(Step::Arrive(stage));
        self.steps.extend(steps);
    }

    fn advance(&mut self) {
        let plan = self.plan;
        while let Some(step) = self.steps.pop() {
            match step {
                Step::Search(None, id) if std::mem::replace(&mut self.slots[id].is_prefetched, true) => {}
                Step::Search(reader, id) => match &plan[id].op {
                    Op::Adaptive(adaptive) => match self.chosen(id, adaptive) {
                        Some(chosen) => self.steps.push(Step::Search(reader, chosen)),
                        None => self.steps.extend([
                            Step::Search(None, adaptive.common),
                            Step::Await(reader, adaptive.chooser, Some(id)),
                        ]),
                    },
                    _ if self.streams(id) => {
                        self.steps.extend(plan[id].inputs.iter().map(|&input| Step::Search(reader, input)))
                    }
                    _ => self.steps.push(Step::Await(reader, id, None)),
                },
                Step::Await(_, id, _) if self.slots[id].state == State::Done => {}
                Step::Await(reader, id, adaptive) => {
                    reader.into_iter().for_each(|reader| self.slots[reader].missing += 1);
                    self.slots[id].waiters.push((reader, adaptive));
                    if std::mem::replace(&mut self.slots[id].state, State::Wanted) == State::Unwanted {
                        // A loop starts its body itself.
                        let is_needed = |&&input: &&NodeId| {
                            plan[input].varies == LoopDependency::Never || plan[id].varies != LoopDependency::Never
                        };
                        let inputs = plan[id].inputs.iter().filter(is_needed).chain(&plan[id].after);
                        self.wait_for(id, inputs.map(|&input| Step::Search(Some(id), input)));
                    }
                }
                Step::Arrive(id) => {
                    self.slots[id].missing -= 1;
                    if self.slots[id].missing == 0 {
                        self.ready.push(Reverse(id));
                    }
                }
            }
        }
    }

    fn streams(&self, id: NodeId) -> bool {
        match self.plan[id].op {
            Op::Buffer { is_optional } => is_optional && self.slots[id].state == State::Unwanted,
            ref op => !op.is_breaker(),
        }
    }

    fn chosen(&self, id: NodeId, adaptive: &Adaptive) -> Option<NodeId> {
        let Some(StageOutput::Strategy(strategy)) = self.slots[adaptive.chooser].output else { return None };
        Some(self.plan[id].inputs[adaptive.position(strategy)])
    }
}
