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
use crate::runtime::{Job, SpillableBatches, Stop};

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
    next: Option<(Entry, SpillableBatches)>,
    /// Those of its values that `main` has taken.
    taken_keys: Vec<String>,
    #[cfg(feature = "cluster")]
    is_fetching: bool,
    /// How many actions `main` has come to.
    begun: usize,
    /// By their numbers, the current one and those that have filled a `cache`.
    actions: HashMap<usize, Arc<Action>>,
    divergence: Option<Error>,
}

impl Replay {
    pub fn run(&self, action: &Arc<Action>, sinks: &[&dyn ResultSink]) -> Result<Report> {
        let turn = self.turn.try_lock().ok_or_else(overlapping_jobs)?;
        let number = self.begin(action);
        let (outcome, has_filled_cache, rows) = {
            let (entry, rows) = &mut *self.next_entry();
            (entry.outcome.take(), entry.has_filled_cache, std::mem::take(rows))
        };
        self.state.lock().actions.retain(|&own, _| own != number || has_filled_cache);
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
            sink.write(job, Arc::new(MaterializedRows::from_batches(rows, 1)).stream(job)).map(|()| report)
        })
    }

    /// Values that `main` asks for only where its rank is 0 are passed over.
    pub fn value(&self, key: &str) -> Result<Vec<u8>> {
        let _turn = self.turn.try_lock().ok_or_else(overlapping_jobs)?;
        self.state.lock().taken_keys.push(key.to_owned());
        let values = &mut self.next_entry().0.values;
        let position = values.iter().position(|(own, _)| own == key);
        let (_, value) = values.remove(position.ok_or_else(|| differs(format!("the driver has not asked for {key}")))?);
        value.map_err(SentError::into_error)
    }

    /// Returns the action's number. If it is not the driver's, `main` goes no further.
    fn begin(&self, action: &Arc<Action>) -> usize {
        let entry = std::mem::take(&mut self.next_entry().0);
        let mut state = self.state.lock();
        let (number, taken_keys) = (state.begun, std::mem::take(&mut state.taken_keys));
        match difference(&entry, action, &taken_keys) {
            Some(how) => state.divergence = Some(differs(how)),
            None => drop(state.actions.insert(number, action.clone())),
        }
        (state.next, state.begun) = (None, number + 1);
        self.changed.notify_all();
        number
    }

    fn next_entry(&self) -> MappedMutexGuard<'_, (Entry, SpillableBatches)> {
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
            let (upload, last) = (log[state.begun], state.actions.get(&state.begun.wrapping_sub(1)).cloned());
            let fetched = MutexGuard::unlocked(&mut state, || fetch_entry(source, upload, last.as_deref()));
            state.is_fetching = false;
            state.next = Some(fetched?);
            self.changed.notify_all();
        }
        state.divergence.clone().map_or(Ok(()), Err)?;
        state.actions.get(&(log.len() - 1)).cloned().ok_or_else(|| Error::cluster("the task's job has ended"))
    }
}

/// The rows that the `last` action returned may spill, since a stream's need not fit in memory.
#[cfg(feature = "cluster")]
fn fetch_entry(
    source: &dyn super::Fetch,
    upload: super::DatasetId,
    last: Option<&Action>,
) -> Result<(Entry, SpillableBatches)> {
    use crate::runtime::wire;
    let (mut entry, mut rows) = (None, SpillableBatches::default());
    source.fetch(upload, 0..1, &mut |message| {
        match last.filter(|_| entry.is_some()) {
            Some(last) => rows.0.push(Job::drive(&last.resources, |job| job.keep(wire::decode_rows(message)?))?),
            None => entry = Some(wire::decode(&message)?),
        }
        Ok(())
    })?;
    Ok((entry.ok_or_else(|| Error::internal("an entry of the log is empty"))?, rows))
}

/// How a worker's way to an action differs from the driver's, if it does.
fn difference(driver: &Entry, action: &Action, taken_keys: &[String]) -> Option<String> {
    // It may then have taken the value of another call.
    if let Some((key, _)) = driver.values.iter().find(|(key, _)| taken_keys.contains(key)) {
        return Some(format!("the driver has asked more often for {key}"));
    }
    let mut lines = (0..driver.outline.len().max(action.outline.len()))
        .map(|line| [&driver.outline, &action.outline].map(|all| all.get(line)));
    let both = lines.find(|[driver, own]| driver != own)?;
    Some(match both.map(|line| line.map_or("nothing", |(text, _)| text)) {
        [driver, own] if driver == own => format!("{own} has other constants"),
        [driver, own] => format!("it has {own}, where the driver has {driver}"),
    })
}
