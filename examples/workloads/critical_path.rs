//! Works out from the spans of a job on one thread how long its longest chain of tasks takes.
//!
//! The tasks of a `tasks` span could all run at once, and a stage could start once those that it reads have ended.
//! Everything else, such as planning, is serial.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

#[derive(Default)]
pub struct CriticalPath(Mutex<State>);

#[derive(Default)]
struct State {
    /// For each span, the numbers in its fields if it is a stage: its own, and then those of the stages before it.
    spans: Vec<Vec<usize>>,
    /// The spans that the thread is in, from the outermost.
    open: Vec<Open>,
    /// When each stage would have ended.
    ends: HashMap<usize, Duration>,
    /// The time in spans that are not within another.
    parallel_work: Duration,
    longest_chain: Duration,
}

struct Open {
    name: &'static str,
    span: u64,
    started: Option<Instant>,
    /// How much sooner it would end if all its tasks ran at once.
    saved: Duration,
    longest_task: Duration,
    all_tasks: Duration,
}

impl CriticalPath {
    /// How much sooner the jobs so far would have ended with any number of threads.
    pub fn saved(&self) -> Duration {
        let state = self.0.lock().unwrap();
        state.parallel_work.saturating_sub(state.longest_chain + state.ends.values().copied().max().unwrap_or_default())
    }
}

impl Subscriber for CriticalPath {
    fn enabled(&self, metadata: &Metadata) -> bool {
        matches!(metadata.name(), "stage" | "tasks" | "task")
    }

    fn new_span(&self, span: &Attributes) -> Id {
        let (mut state, name) = (self.0.lock().unwrap(), span.metadata().name());
        let fields = if name == "stage" { span.values().to_string() } else { String::new() };
        state
            .spans
            .push(fields.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect());
        let ([saved, longest_task, all_tasks], span) = (Default::default(), state.spans.len() as u64);
        state.open.push(Open { name, span, started: None, saved, longest_task, all_tasks });
        Id::from_u64(span)
    }

    fn enter(&self, _: &Id) {
        self.0.lock().unwrap().open.last_mut().map(|open| open.started.get_or_insert_with(Instant::now));
    }

    fn exit(&self, _: &Id) {
        let state = &mut *self.0.lock().unwrap();
        let Some(ended) = state.open.pop() else { return };
        let work = ended.started.map_or(Duration::ZERO, |started| started.elapsed());
        let chain = work.saturating_sub(ended.saved + ended.all_tasks - ended.longest_task);
        match (state.open.last_mut(), &state.spans[ended.span as usize - 1][..]) {
            (Some(outer), _) if ended.name == "task" => {
                outer.saved += work - chain;
                (outer.all_tasks, outer.longest_task) = (outer.all_tasks + chain, outer.longest_task.max(chain));
            }
            (Some(outer), _) => outer.saved += work - chain,
            (None, [stage, before @ ..]) => {
                let start = before.iter().chain([stage]).filter_map(|stage| state.ends.get(stage)).max();
                state.ends.insert(*stage, start.copied().unwrap_or_default() + chain);
                state.parallel_work += work;
            }
            (None, []) => {
                state.parallel_work += work;
                state.longest_chain += chain;
            }
        }
    }

    fn record(&self, _: &Id, _: &Record) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, _: &Event) {}
}
