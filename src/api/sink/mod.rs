//! Sinks, and the job that writes them.

#[cfg(feature = "delta")]
mod delta;
mod file;
mod formats;
mod options;
mod print;

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use file::FileTarget;
use print::PrintTarget;

use super::engine::{Detail, Request};
use super::{DataSet, Environment, JobResult};
use crate::error::{BoxError, Error, Result};
use crate::lower::Destination;
use crate::operators::Collected;
use crate::plan::Plan;
use crate::runtime::exchange::{collect, gather};
use crate::runtime::{Job, Stream};
use crate::typed::{Collector, OutputFormat, Record, closures};

/// Something to write, once [`run`](Self::run) or [`Environment::execute`] is called.
///
/// A file, a directory or a partition appears complete or not at all, and is on the disk when the job returns.
#[must_use = "a sink writes nothing until `run` or `Environment::execute` is called"]
pub struct Sink {
    env: Environment,
    plan: Result<Plan>,
    target: Target,
    location: &'static Location<'static>,
}

enum Target {
    File(FileTarget),
    Print(PrintTarget),
    /// The plan ends in a closure that takes the rows.
    Closure,
}

impl<T: Record> DataSet<T> {
    /// A sink that hands each partition's rows, in order, to a writer of the program's own.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// use std::sync::mpsc::{Sender, channel};
    ///
    /// use arrowset::{BoxError, OutputFormat, Partition};
    ///
    /// struct Queue(Sender<Vec<i64>>);
    ///
    /// impl OutputFormat<i64> for Queue {
    ///     type Writer = Vec<i64>;
    ///
    ///     fn open(&self, _: Partition) -> Result<Vec<i64>, BoxError> {
    ///         Ok(Vec::new())
    ///     }
    ///
    ///     fn write(&self, batch: &mut Vec<i64>, row: i64) -> Result<(), BoxError> {
    ///         batch.push(row);
    ///         Ok(())
    ///     }
    ///
    ///     fn close(&self, batch: Vec<i64>) -> Result<(), BoxError> {
    ///         Ok(self.0.send(batch)?)
    ///     }
    /// }
    ///
    /// let (sender, batches) = channel();
    /// env.from_elements([1_i64, 2]).output(Queue(sender)).run()?;
    /// assert_eq!(Vec::from_iter(batches), [[1, 2]]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn output(&self, format: impl OutputFormat<T>) -> Sink {
        let format = Arc::new(format);
        let (opener, closer) = (format.clone(), format.clone());
        let writers = self.try_with_state(move |partition| opener.open(partition), move |writer| closer.close(writer));
        let write = closures::emit::<T, bool, _, BoxError>(
            writers.lenders.clone(),
            move |row, _: &mut Collector<bool>, writer| format.write(writer, row),
        );
        writers.over_rows::<bool>("output", write).sink(Target::Closure)
    }

    #[track_caller]
    fn sink(&self, target: Target) -> Sink {
        Sink { env: self.env.clone(), plan: self.plan().cloned(), target, location: Location::caller() }
    }
}

impl Sink {
    /// Runs the job that writes this sink.
    pub fn run(self) -> Result<JobResult> {
        self.env.clone().execute([self])
    }

    fn edit_file(mut self, method: &str, change: impl FnOnce(&mut FileTarget) -> Result<()>) -> Self {
        let changed =
            match &mut self.target {
                Target::File(file) => change(file),
                _ => Err(Error::plan(format!("`{method}` is used on a sink that writes no file"))
                    .with_help("remove the call")),
            };
        Self { plan: self.plan.and_then(|plan| changed.map(|()| plan)), ..self }
    }

    fn destination(&self) -> Destination {
        let description = match &self.target {
            Target::File(file) => format!("Write {}", file.path.display()),
            Target::Print(_) => "Print".to_owned(),
            Target::Closure => "Finish".to_owned(),
        };
        Destination { description, origin: Some(self.location) }
    }

    fn file(&self) -> Option<&FileTarget> {
        if let Target::File(file) = &self.target { Some(file) } else { None }
    }
}

impl Environment {
    /// Writes several sinks, in order, in one job that computes what they share once.
    ///
    /// No file appears until all have been written.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("out");
    /// let squares = env.generate_sequence(1, 9).map(|n| n * n);
    /// env.execute([squares.write_csv(path.join("all.csv")), squares.sum(|n| n).write_csv(path.join("sum.csv"))])?;
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn execute(&self, sinks: impl IntoIterator<Item = Sink>) -> Result<JobResult> {
        self.execute_all(&sinks.into_iter().collect::<Vec<_>>())
    }

    fn execute_all(&self, sinks: &[Sink]) -> Result<JobResult> {
        let plans =
            sinks.iter().map(|sink| self.check_is(&sink.env).and(sink.plan.clone())).collect::<Result<Vec<_>>>()?;
        file::check_paths_differ(sinks.iter().filter_map(Sink::file))?;
        let destinations = sinks.iter().map(Sink::destination).collect();
        let (engine, request) = (self.engine()?, Request { plans, destinations, detail: Detail::Metrics });
        let ((), result) = engine.run(|job| {
            let is_writer = job.transport().rank() == 0;
            let drafts =
                sinks.iter().map(|sink| sink.file().filter(|_| is_writer).map(|file| file.start(self)).transpose());
            let mut drafts = drafts.collect::<Result<Vec<_>>>()?;
            let finished = engine.execute(job, &request, |execution| {
                for (index, (sink, draft)) in sinks.iter().zip(&mut drafts).enumerate() {
                    let stream = on_first_rank(job, execution.output(index)?)?;
                    match (&sink.target, draft) {
                        (Target::File(file), Some(draft)) => file.write(job, stream, draft)?,
                        (Target::Print(printer), _) => printer.write(job, &stream)?,
                        _ => drop(collect(job, &stream)?),
                    }
                }
                Ok(())
            })?;
            // Every rank has come this far once this returns.
            job.total(0)?;
            job.check_stop()?;
            drafts.into_iter().flatten().try_for_each(file::Draft::publish)?;
            Ok(finished)
        })?;
        Ok(result)
    }
}

fn on_first_rank(job: &Job, stream: Stream) -> Result<Stream> {
    if job.transport().peers() == 1 {
        return Ok(stream);
    }
    Ok(Collected::new(job, stream)?.routed(|parcels| gather(job, parcels))?.replay(job))
}

impl fmt::Debug for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sink").field("path", &self.file().map(|file| &file.path)).finish_non_exhaustive()
    }
}
