//! Sinks, and the job that writes them.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::sources::layout_of;
use super::{DataSet, Environment};
use crate::error::{Error, Result};
use crate::io::{CsvFormat, CsvWriteOptions, FileFormat, Layout, ParquetFormat, PendingFile};
use crate::operators::Stored;
use crate::plan::Plan;
use crate::runtime::exchange::{collect, gather};
use crate::runtime::{Job, Source, Stream};
use crate::typed::Record;

/// A file to write, once [`run`](Self::run) or [`Environment::execute`] is called.
///
/// The file appears complete or not at all: if the job fails, whatever was at the path is left as it was.
#[must_use = "a sink writes nothing until `run` or `Environment::execute` is called"]
pub struct Sink {
    env: Environment,
    plan: Result<Plan>,
    path: PathBuf,
    overwrite: bool,
    layout: Result<Layout>,
    format: Box<dyn Fn(Layout) -> Box<dyn FileFormat> + Send + Sync>,
}

/// What is known about a job that has finished.
#[derive(Clone, Debug)]
pub struct JobResult {
    elapsed: Duration,
}

impl<T: Record> DataSet<T> {
    /// A sink that writes the rows, in order, to one Parquet file.
    pub fn write_parquet(&self, path: impl AsRef<Path>) -> Sink {
        self.file_sink(path.as_ref(), |layout| Box::new(ParquetFormat::new(layout)))
    }

    /// A sink that writes the rows, in order, to one CSV file. A struct gets a header, and a tuple none.
    pub fn write_csv(&self, path: impl AsRef<Path>) -> Sink {
        self.write_csv_with(path, CsvWriteOptions::new())
    }

    /// As [`write_csv`](Self::write_csv), in another dialect.
    pub fn write_csv_with(&self, path: impl AsRef<Path>, options: CsvWriteOptions) -> Sink {
        self.file_sink(path.as_ref(), move |layout| Box::new(CsvFormat::new(layout, options.clone())))
    }

    fn file_sink(&self, path: &Path, format: impl Fn(Layout) -> Box<dyn FileFormat> + Send + Sync + 'static) -> Sink {
        Sink {
            env: self.env.clone(),
            plan: self.plan().cloned(),
            path: path.to_owned(),
            overwrite: false,
            layout: Ok(layout_of::<T>()),
            format: Box::new(format),
        }
    }
}

impl Sink {
    /// Replaces a file that is already at the path. Without this, that is an error.
    pub fn overwrite(self) -> Self {
        Self { overwrite: true, ..self }
    }

    /// Names the file's columns, in order, in place of the record's own field names.
    pub fn column_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        Self { layout: self.layout.and_then(|layout| layout.renamed(&names)), ..self }
    }

    /// Runs the job that writes this sink.
    pub fn run(self) -> Result<JobResult> {
        self.env.clone().execute([self])
    }
}

impl Environment {
    /// Writes several sinks in one job, which computes what they share once.
    ///
    /// No file appears until all have been written.
    pub fn execute(&self, sinks: impl IntoIterator<Item = Sink>) -> Result<JobResult> {
        self.execute_all(&sinks.into_iter().collect::<Vec<_>>())
    }

    fn execute_all(&self, sinks: &[Sink]) -> Result<JobResult> {
        let started = Instant::now();
        let plans =
            sinks.iter().map(|sink| self.check_is(&sink.env).and(sink.plan.clone())).collect::<Result<Vec<_>>>()?;
        let formats = sinks.iter().map(|sink| sink.layout.clone().map(&sink.format)).collect::<Result<Vec<_>>>()?;
        check_paths_differ(sinks)?;
        let engine = self.engine()?;
        engine.drive(|job| {
            let is_writer = job.transport().rank() == 0;
            let files = sinks.iter().filter(|_| is_writer).map(|sink| PendingFile::create(&sink.path, sink.overwrite));
            let files = files.collect::<Result<Vec<_>>>()?;
            engine.execute(job, &plans, |execution| {
                for (index, (sink, format)) in sinks.iter().zip(&formats).enumerate() {
                    let stream = on_first_rank(job, execution.output(index)?)?;
                    files.get(index).map_or(Ok(()), |file| format.write(job, &stream, file.file(), &sink.path))?;
                }
                Ok(())
            })?;
            files.into_iter().try_for_each(PendingFile::publish)
        })?;
        Ok(JobResult { elapsed: started.elapsed() })
    }
}

fn on_first_rank(job: &Job, stream: Stream) -> Result<Stream> {
    if job.transport().peers() == 1 {
        return Ok(stream);
    }
    let parcels = gather(job, collect(job, &stream, "a sink")?)?;
    Ok(job.stream(Arc::new(Stored::from_parcels(parcels, stream.morsels()))))
}

fn check_paths_differ(sinks: &[Sink]) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    match sinks.iter().find(|sink| !seen.insert(std::path::absolute(&sink.path).unwrap_or_else(|_| sink.path.clone())))
    {
        Some(sink) => Err(Error::plan(format!("two sinks of one job write {}", sink.path.display()))
            .with_help("give each its own path, or write the union of the two sets")),
        None => Ok(()),
    }
}

impl JobResult {
    /// The wall-clock time from planning to the last file being in place.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }
}

impl fmt::Debug for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sink").field("path", &self.path).field("overwrite", &self.overwrite).finish_non_exhaustive()
    }
}
