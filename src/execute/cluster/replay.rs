//! A worker's `main`. Its actions do not run, but return what the driver's returned, and tasks use their closures meanwhile.
//!
//! Only a task can fetch the log, so `main` moves on when one comes for a later action.

use std::sync::Arc;

use hashbrown::HashMap;
use parking_lot::{Condvar, MappedMutexGuard, Mutex, MutexGuard};

use super::action::Action;
use super::log::Entry;
use super::{differs, overlapping_jobs};
use crate::error::{Error, Result, SentError};
use crate::execute::Report;
use crate::execute::sinks::{Destination, ResultSink};
use crate::runtime::exchange::MaterializedRows;
use crate::runtime::{Job, SpillableBatches, Stop, wire};

#[derive(Default)]
pub struct Replay {
    state: Mutex<State>,
    changed: Condvar,
    /// Held by the thread of `main` that is in a call.
    turn: Mutex<()>,
}

#[derive(Default)]
struct State {
    /// The entry that begins the next action, with the rows of the last.
    next: Option<(Entry, Vec<Vec<u8>>)>,
    #[cfg(feature = "cluster")]
    is_fetching: bool,
    /// How many actions `main` has come to.
    begun: usize,
    /// By their numbers, the current one and those with a `cache`.
    actions: HashMap<usize, Arc<Action>>,
    divergence: Option<Error>,
}

impl Replay {
    pub fn run(&self, action: &Arc<Action>, sinks: &[&dyn ResultSink]) -> Result<Report> {
        let turn = self.turn.try_lock().ok_or_else(overlapping_jobs)?;
        let number = self.begin(action);
        let (outcome, messages) = {
            let (entry, messages) = &mut *self.next_entry();
            (entry.outcome.take(), std::mem::take(messages))
        };
        self.state.lock().actions.retain(|&own, action| own != number || action.has_cache);
        action.forget_compiled();
        drop(turn);

        let report = outcome.ok_or_else(|| Error::internal("the log lacks the end of an action"))?;
        let report = report.map_err(SentError::into_error)?.into_report(action)?;
        // The driver has decided whether the job was cancelled in time.
        let _unstoppable = Stop::default().enter();
        Job::drive(&action.resources, |job| {
            let Some(sink) = sinks.iter().find(|sink| matches!(sink.destination(), Destination::Program)) else {
                return Ok(report);
            };
            let rows = messages.into_iter().map(|message| job.keep(wire::decode_rows(message)?));
            let rows = MaterializedRows::from_batches(rows.collect::<Result<SpillableBatches>>()?, 1);
            sink.write(job, Arc::new(rows).stream(job)).map(|()| report)
        })
    }

    /// Values that `main` asks for only where its rank is 0 are passed over.
    pub fn value(&self, key: &str) -> Result<Vec<u8>> {
        let _turn = self.turn.try_lock().ok_or_else(overlapping_jobs)?;
        let values = &mut self.next_entry().0.values;
        let position = values.iter().position(|(own, _)| own == key);
        let (_, value) = values.remove(position.ok_or_else(|| differs(format!("the driver has not asked for {key}")))?);
        value.map_err(SentError::into_error)
    }

    /// Returns the action's number. If it is not the driver's, `main` goes no further.
    fn begin(&self, action: &Arc<Action>) -> usize {
        let outline = std::mem::take(&mut self.next_entry().0.outline);
        let mut state = self.state.lock();
        let (number, lines) = (state.begun, 0..outline.len().max(action.outline.len()));
        match lines.map(|line| [outline.get(line), action.outline.get(line)]).find(|[driver, own]| driver != own) {
            Some(both) => {
                let [driver, own] = both.map(|line| line.map_or("nothing", String::as_str));
                state.divergence = Some(differs(format!("it has {own}, where the driver has {driver}")));
            }
            None => drop(state.actions.insert(number, action.clone())),
        }
        (state.next, state.begun) = (None, number + 1);
        self.changed.notify_all();
        number
    }

    fn next_entry(&self) -> MappedMutexGuard<'_, (Entry, Vec<Vec<u8>>)> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.next.is_none());
        MutexGuard::map(state, |state| state.next.as_mut().expect("it has come"))
    }

    /// Brings `main` to the action that the last entry of `log` begins.
    #[cfg(feature = "cluster")]
    pub fn action(&self, log: &[super::DatasetId], source: &dyn super::Fetch) -> Result<Arc<Action>> {
        let (mut state, stop) = (self.state.lock(), Stop::current());
        while state.divergence.is_none() && state.begun < log.len() {
            stop.check()?;
            if state.next.is_some() || std::mem::replace(&mut state.is_fetching, true) {
                self.changed.wait_for(&mut state, std::time::Duration::from_millis(50));
                continue;
            }
            let (upload, mut messages) = (log[state.begun], Vec::new());
            let fetched = MutexGuard::unlocked(&mut state, || {
                source.fetch(upload, 0..1, &mut |message| {
                    messages.push(message);
                    Ok(())
                })
            });
            state.is_fetching = false;
            state.next = Some((fetched.and_then(|()| wire::decode(&messages.remove(0)))?, messages));
            self.changed.notify_all();
        }
        state.divergence.clone().map_or(Ok(()), Err)?;
        state.actions.get(&(log.len() - 1)).cloned().ok_or_else(|| Error::cluster("the task's job has ended"))
    }
}
