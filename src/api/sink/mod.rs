//! Sinks, and the job that writes them.

#[cfg(feature = "delta")]
mod delta;
mod formats;
mod options;
mod print;

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use super::{DataSet, Environment, JobResult};
use crate::error::{BoxError, Error, Result};
use crate::execute::Detail;
use crate::execute::sinks::{Discard, Files, Print, ResultSink};
use crate::io::{FileTarget, check_paths_differ};
use crate::plan::Plan;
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
    File(Arc<FileTarget>),
    Print(Print),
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
                Target::File(file) => change(Arc::make_mut(file)),
                _ => Err(Error::plan(format!("`{method}` is used on a sink that writes no file"))
                    .with_help("remove the call")),
            };
        Self { plan: self.plan.and_then(|plan| changed.map(|()| plan)), ..self }
    }

    fn result_sink(&self) -> Box<dyn ResultSink> {
        match &self.target {
            Target::File(file) => Box::new(Files::new(file.clone(), self.env.stores().clone(), Some(self.location))),
            Target::Print(print) => Box::new(print.clone()),
            Target::Closure => Box::new(Discard("Finish", Some(self.location))),
        }
    }

    fn file(&self) -> Option<&FileTarget> {
        if let Target::File(file) = &self.target { Some(file) } else { None }
    }
}

impl Environment {
    /// Writes several sinks in one job that computes what they share once. All but files are written in their order.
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
        check_paths_differ(sinks.iter().filter_map(Sink::file))?;
        if sinks.iter().any(|sink| !matches!(sink.target, Target::Print(_))) {
            self.refuse_repeated_output()?;
        }
        let sinks = Vec::from_iter(sinks.iter().map(Sink::result_sink));
        self.engine()?
            .run(&plans, &Vec::from_iter(sinks.iter().map(|sink| &**sink)), Detail::Metrics)
            .map(JobResult::new)
    }
}

impl fmt::Debug for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sink").field("path", &self.file().map(|file| &file.path)).finish_non_exhaustive()
    }
}
