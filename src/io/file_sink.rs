//! What a sink has been told about its files, and how it writes them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::error::{Error, Result};
#[cfg(feature = "delta")]
use crate::io::PendingCommit;
use crate::io::{
    Compression, DEFAULT_FILE_BYTES, DraftLocation, FileFormat, FileName, Files, KeyedOutput, Layout, OutputDirectory,
    PendingDirectory, PendingFile, Stores, TaskDirectory, TaskFile, WriteMode, fitted_to_table, is_partition,
    local_path, pending_file,
};
use crate::operators::{FromFn, slice};
use crate::runtime::exchange::MaterializedRows;
use crate::runtime::{Job, Source, Stream};

#[derive(Clone)]
pub struct FileTarget {
    pub path: PathBuf,
    pub format: Format,
    pub file_bytes: Option<u64>,
    /// Whether the files of logical partitions have no extension.
    pub has_flinks_names: bool,
    #[cfg(feature = "delta")]
    pub is_delta: bool,
    mode: WriteMode,
    split: Option<Split>,
}

#[derive(Clone, PartialEq)]
pub enum Split {
    PerPartition,
    /// In directories named after the values of these columns.
    PerKey(Vec<String>),
}

#[derive(Clone)]
pub enum Format {
    /// One whose columns can still be renamed, with the extension of its files.
    Columns(Layout, &'static str, Arc<dyn Fn(Layout) -> Arc<dyn FileFormat> + Send + Sync>),
    Rows(Arc<dyn FileFormat>),
}

pub enum PendingOutput {
    File(Box<dyn PendingFile>),
    /// With the columns as the table has them, unless the format has none.
    Directory(Box<PendingDirectory>, Option<Layout>),
    #[cfg(feature = "delta")]
    Commit(Box<PendingCommit>),
}

impl FileTarget {
    pub fn new(path: &Path, format: Format) -> Self {
        Self {
            path: local_path(path),
            format,
            file_bytes: None,
            has_flinks_names: false,
            #[cfg(feature = "delta")]
            is_delta: false,
            mode: WriteMode::Create,
            split: None,
        }
    }

    pub fn set_mode(&mut self, mode: WriteMode) -> Result<()> {
        if ![WriteMode::Create, mode].contains(&std::mem::replace(&mut self.mode, mode)) {
            return Err(Error::plan("a sink is told in two ways what to do with the rows at its path")
                .with_help("call one of `append`, `overwrite`, `overwrite_partitions` and `overwrite_table`"));
        }
        Ok(())
    }

    pub fn split(&mut self, split: Split) -> Result<()> {
        if split == Split::PerKey(Vec::new()) {
            return Err(Error::plan("`partitioned_by` has no column").with_help("name at least one column"));
        }
        if self.split.as_ref().is_some_and(|earlier| *earlier != split) {
            return Err(Error::plan("a sink is split into files in two ways")
                .with_help("call `per_partition` or `partitioned_by` once, with all the columns"));
        }
        self.split = Some(split);
        Ok(())
    }

    pub fn start(&self, stores: &Stores) -> Result<PendingOutput> {
        let keyed = self.hive_output(self.layout())?;
        #[cfg(feature = "delta")]
        if let (true, Format::Columns(layout, _, format)) = (self.is_delta, &self.format) {
            if self.is_per_partition() {
                return Err(Error::plan("`per_partition` is used on a Delta table").with_help("use `target_file_size`"));
            }
            let keys = self.split.as_ref().map(|_| self.key_names());
            return Ok(PendingOutput::Commit(
                PendingCommit::start(stores, &self.path, self.mode, layout, keys, &**format)?.into(),
            ));
        }
        if self.mode == WriteMode::OverwritePartitions && self.key_names().is_empty() && !self.is_one_partition() {
            return Err(Error::plan("`overwrite_partitions` is used on a sink without partitions")
                .with_help("add `.partitioned_by(..)`, or use `.overwrite()`"));
        }
        if self.split.is_none()
            && self.file_bytes.is_none()
            && self.mode != WriteMode::Append
            && !self.is_one_partition()
        {
            return pending_file(stores, &self.path, self.mode != WriteMode::Create).map(PendingOutput::File);
        }
        let keys = keyed.map_or_else(Vec::new, |keyed| keyed.keys().to_vec());
        let directory = PendingDirectory::create(stores, &self.path, self.mode, keys)?;
        Ok(PendingOutput::Directory(directory.into(), self.fitted_layout(stores)?))
    }

    /// The columns as the table has them that the files join.
    fn fitted_layout(&self, stores: &Stores) -> Result<Option<Layout>> {
        let joins_table =
            matches!(self.mode, WriteMode::Append | WriteMode::OverwritePartitions) || self.is_one_partition();
        match &self.format {
            Format::Columns(layout, extension, _) if joins_table => {
                fitted_to_table(layout, extension, stores, &self.path).map(Some)
            }
            _ => Ok(self.layout().cloned()),
        }
    }

    pub fn write(&self, job: &Job, stream: Stream, draft: &mut PendingOutput) -> Result<()> {
        match draft {
            PendingOutput::File(file) => {
                file.write(&mut |file| self.whole_rows(None).0.write(job, &stream, file, &self.path))
            }
            PendingOutput::Directory(directory, fitted) => {
                self.write_files(job, stream, 0, fitted.as_ref(), &**directory).and_then(|()| directory.check())
            }
            #[cfg(feature = "delta")]
            PendingOutput::Commit(commit) => commit.write(job, stream, self.target_bytes()),
        }
    }

    /// Whether a task must get whole logical partitions.
    pub fn is_per_partition(&self) -> bool {
        self.split == Some(Split::PerPartition)
    }

    /// Writes one task's share of the rows, whose logical partitions start at `first_partition`.
    pub fn write_share(
        &self,
        job: &Job,
        (stream, first_partition): (Stream, usize),
        stores: &Stores,
        location: &DraftLocation,
    ) -> Result<Vec<TaskFile>> {
        // A path may have the time of day in it.
        let target = Self { path: location.path.clone().into(), ..self.clone() };
        let (directory, has_rows) = (TaskDirectory::new(stores, location)?, Arc::new(AtomicBool::new(false)));
        #[cfg(feature = "delta")]
        if let (true, Format::Columns(layout, extension, format)) = (self.is_delta, &self.format) {
            let keys = self.split.as_ref().map(|_| self.key_names());
            let output = PendingCommit::output(stores, &target.path, self.mode, layout, keys)?;
            let (format, target_bytes) = (&*format(output.stored.clone()), self.target_bytes());
            output.write(job, stream, &Files { directory: &directory, format, extension, target_bytes })?;
            return Ok(directory.into_files());
        }
        let (sizes, seen) = (stream.partition_sizes(), has_rows.clone());
        let watched = FromFn::source(stream.morsels(), move |morsel, output| {
            stream.read(morsel, &mut |chunk| {
                seen.store(true, Relaxed);
                output(chunk)
            })
        });
        let (stream, fitted) = (job.stream(watched).with_partition_sizes(sizes), target.fitted_layout(stores)?);
        target.write_files(job, stream, first_partition, fitted.as_ref(), &directory)?;
        Ok(if has_rows.load(Relaxed) || self.is_per_partition() { directory.into_files() } else { Vec::new() })
    }

    /// Takes the files of all tasks in place of a call of [`write`](Self::write).
    pub fn adopt(&self, job: &Job, files: &[TaskFile], draft: &mut PendingOutput) -> Result<()> {
        match draft {
            PendingOutput::Directory(directory, _) if !files.is_empty() => {
                directory.adopt(files).and_then(|_| directory.check())
            }
            #[cfg(feature = "delta")]
            PendingOutput::Commit(commit) => commit.adopt(files),
            _ => self.write(job, no_rows(job), draft),
        }
    }

    fn write_files(
        &self,
        job: &Job,
        stream: Stream,
        first_partition: usize,
        fitted: Option<&Layout>,
        directory: &dyn OutputDirectory,
    ) -> Result<()> {
        let (whole_rows, extension) = self.whole_rows(fitted);
        let compression = Compression::of_name(&self.path).filter(|_| whole_rows.compresses_by_name());
        let suffix = compression.map_or("", Compression::suffix);
        let extension = &format!("{extension}{suffix}");
        let write = |name, format: &dyn FileFormat, stream: Stream| {
            directory.write("", name, extension, &mut |file, path| format.write(job, &stream, file, path)).map(drop)
        };
        match (self.hive_output(fitted)?, &self.format) {
            _ if self.is_per_partition() => {
                let extension = if self.has_flinks_names { suffix } else { extension };
                write_partitions(job, Arc::new(stream), first_partition, &*whole_rows, extension, directory)
            }
            (Some(keyed), Format::Columns(_, _, format)) if !keyed.is_plain() || self.file_bytes.is_some() => {
                let format = &*format(keyed.stored.clone());
                keyed.write(job, stream, &Files { directory, format, extension, target_bytes: self.target_bytes() })?;
                // A directory without any file could not be read back.
                match (directory.lacks_files()?, keyed.keys()) {
                    (true, []) => write(FileName::Part(1, true), format, no_rows(job)),
                    (true, _) => write(FileName::EmptyTable, &*whole_rows, no_rows(job)),
                    (false, _) => Ok(()),
                }
            }
            _ => write(FileName::Part(1, true), &*whole_rows, stream),
        }
    }

    /// The format of files that have all the columns, and its extension.
    fn whole_rows(&self, fitted: Option<&Layout>) -> (Arc<dyn FileFormat>, &'static str) {
        match &self.format {
            Format::Columns(layout, extension, format) => (format(fitted.unwrap_or(layout).clone()), extension),
            Format::Rows(format) => (format.clone(), ""),
        }
    }

    fn target_bytes(&self) -> u64 {
        self.file_bytes.unwrap_or(DEFAULT_FILE_BYTES)
    }

    /// Whether the path is a directory such as `sales/day=2024-03-04`, and not a file that happens to have a `=`.
    fn is_one_partition(&self) -> bool {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let is_file =
            [".parquet", ".arrow", ".arrows", ".feather", ".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson"]
                .iter()
                .any(|end| Compression::without_suffix(&name).ends_with(end));
        matches!(self.format, Format::Columns(..)) && is_partition(&name) && !is_file && !self.path.is_file()
    }

    fn layout(&self) -> Option<&Layout> {
        if let Format::Columns(layout, ..) = &self.format { Some(layout) } else { None }
    }

    fn key_names(&self) -> &[String] {
        if let Some(Split::PerKey(names)) = &self.split { names } else { &[] }
    }

    /// `None` for a sink that does not cut its rows into files itself.
    fn hive_output(&self, layout: Option<&Layout>) -> Result<Option<KeyedOutput>> {
        let cuts = !self.key_names().is_empty() || self.file_bytes.is_some();
        match layout {
            _ if self.is_per_partition() && cuts => Err(Error::plan("a sink is split into files in two ways")
                .with_help("call `per_partition` or `target_file_size`")),
            _ if self.is_per_partition() => Ok(None),
            Some(layout) => {
                let path = if self.is_one_partition() { &self.path } else { Path::new("") };
                KeyedOutput::new(layout, self.key_names(), path).map(Some)
            }
            None if cuts => {
                Err(Error::plan("`partitioned_by` or `target_file_size` is used on a format without columns")
                    .with_help("write CSV, JSON, Parquet or IPC"))
            }
            None => Ok(None),
        }
    }
}

fn no_rows(job: &Job) -> Stream {
    job.stream(Arc::new(MaterializedRows::from_chunks([], 1)))
}

fn write_partitions(
    job: &Job,
    stream: Arc<Stream>,
    first_partition: usize,
    format: &dyn FileFormat,
    extension: &str,
    directory: &dyn OutputDirectory,
) -> Result<()> {
    let write = |job: &Job, partition: usize| {
        let rows = slice(job, &stream, stream.partitions()[partition].clone());
        let name = FileName::Numbered(first_partition + partition + 1);
        directory.write("", name, extension, &mut |file, path| format.write(job, &rows, file, path)).map(drop)
    };
    let mut partitions = 0..stream.partitions().len();
    // The threads share out either the morsels of each file, or the files.
    if stream.morsels() >= 2 * job.threads() * partitions.len() {
        return partitions.try_for_each(|partition| write(job, partition));
    }
    job.map(partitions.collect(), |partition| write(&job.on_this_thread(), partition)).map(drop)
}

impl PendingOutput {
    /// `None` for a single file, which one process must write.
    pub fn draft_location(&self) -> Option<DraftLocation> {
        match self {
            Self::File(_) => None,
            Self::Directory(directory, _) => Some(directory.draft_location()),
            #[cfg(feature = "delta")]
            Self::Commit(commit) => Some(commit.directory.draft_location()),
        }
    }

    pub fn publish(self) -> Result<()> {
        match self {
            Self::File(file) => file.publish(),
            Self::Directory(directory, _) => directory.publish(),
            #[cfg(feature = "delta")]
            Self::Commit(commit) => commit.publish(),
        }
    }
}

pub fn check_paths_differ<'a>(files: impl Iterator<Item = &'a FileTarget>) -> Result<()> {
    let mut seen = std::collections::HashMap::new();
    for file in files {
        let path = std::path::absolute(&file.path).unwrap_or_else(|_| file.path.clone());
        if seen.insert(path, file.mode).is_some_and(|other| [other, file.mode] != [WriteMode::Append; 2]) {
            return Err(Error::plan(format!("two sinks of one job write {}", file.path.display()))
                .with_help("give each its own path, or write the union of the two sets"));
        }
    }
    Ok(())
}
