//! The sinks that write a file, or a directory with a file per partition.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Sink, Target};
use crate::api::DataSet;
use crate::api::sources::layout_of;
use crate::error::{Error, Result};
use crate::io::{
    CsvFormat, CsvWriteOptions, FileFormat, Layout, ParquetFormat, ParquetWriteOptions, PendingDirectory, PendingFile,
    TextFormat, local_path,
};
use crate::operators::PerBucket;
use crate::runtime::{Job, Source, Stream};
use crate::typed::closures::RowsFormat;
use crate::typed::{FileOutputFormat, Record, shape_of};

pub(super) struct FileTarget {
    pub path: PathBuf,
    overwrite: bool,
    per_partition: bool,
    format: Format,
}

enum Format {
    /// One whose columns can still be renamed.
    Columns(Layout, Box<dyn Fn(Layout) -> Arc<dyn FileFormat> + Send + Sync>),
    Rows(Arc<dyn FileFormat>),
}

pub(super) enum Draft {
    File(PendingFile),
    Directory(PendingDirectory),
}

/// Each of these sinks writes the rows, in order, to one file. The path may be a `file://` URL.
impl<T: Record> DataSet<T> {
    /// A sink that writes Parquet.
    pub fn write_parquet(&self, path: impl AsRef<Path>) -> Sink {
        self.write_parquet_with(path, ParquetWriteOptions::new())
    }

    /// As [`write_parquet`](Self::write_parquet), with another codec or size of row group.
    pub fn write_parquet_with(&self, path: impl AsRef<Path>, options: ParquetWriteOptions) -> Sink {
        let format = move |layout| Arc::new(ParquetFormat::new(layout, options.clone())) as _;
        self.file_sink(path.as_ref(), Format::Columns(layout_of::<T>(), Box::new(format)))
    }

    /// A sink that writes CSV. A struct gets a header, and a tuple none.
    pub fn write_csv(&self, path: impl AsRef<Path>) -> Sink {
        self.write_csv_with(path, CsvWriteOptions::new())
    }

    /// As [`write_csv`](Self::write_csv), in another dialect.
    pub fn write_csv_with(&self, path: impl AsRef<Path>, options: CsvWriteOptions) -> Sink {
        let format = move |layout| Arc::new(CsvFormat::new(layout, options.clone())) as _;
        self.file_sink(path.as_ref(), Format::Columns(layout_of::<T>(), Box::new(format)))
    }

    /// A sink that writes CSV with Flink's arguments, and like Flink with no header.
    pub fn write_as_csv(&self, path: impl AsRef<Path>, row_delimiter: &str, field_delimiter: &str) -> Sink {
        self.write_csv_with(
            path,
            CsvWriteOptions::new().header(false).row_delimiter(row_delimiter).field_delimiter(field_delimiter),
        )
    }

    /// A sink that writes a line per row, as [`print`](Self::print) shows it.
    pub fn write_as_text(&self, path: impl AsRef<Path>) -> Sink {
        self.file_sink(path.as_ref(), Format::Rows(Arc::new(TextFormat::new(shape_of::<T>()))))
    }

    /// A sink that writes a format of the program's own.
    pub fn write(&self, format: impl FileOutputFormat<T>, path: impl AsRef<Path>) -> Sink {
        self.file_sink(path.as_ref(), Format::Rows(Arc::new(RowsFormat(Arc::new(format), PhantomData::<T>))))
    }

    fn file_sink(&self, path: &Path, format: Format) -> Sink {
        self.sink(Target::File(FileTarget { path: local_path(path), overwrite: false, per_partition: false, format }))
    }
}

impl Sink {
    /// Replaces what is already at the path. Without this, that is an error.
    pub fn overwrite(self) -> Self {
        self.edit_file("overwrite", |file| {
            file.overwrite = true;
            Ok(())
        })
    }

    /// Writes a directory with a file for each logical partition, named `1`, `2` and so on, empty ones included.
    ///
    /// [`overwrite`](Self::overwrite) replaces the whole directory, but refuses one that holds any other name.
    pub fn per_partition(self) -> Self {
        self.edit_file("per_partition", |file| {
            file.per_partition = true;
            Ok(())
        })
    }

    /// Names the columns of a CSV or Parquet file, in order, in place of the record's own field names.
    pub fn column_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        self.edit_file("column_names", |file| match &mut file.format {
            Format::Columns(layout, _) => layout.clone().renamed(&names).map(|renamed| *layout = renamed),
            Format::Rows(_) => {
                Err(Error::plan("`column_names` is used on a format without columns").with_help("remove the call"))
            }
        })
    }
}

impl FileTarget {
    pub fn start(&self) -> Result<Draft> {
        match self.per_partition {
            true => PendingDirectory::create(&self.path, self.overwrite).map(Draft::Directory),
            false => PendingFile::create(&self.path, self.overwrite).map(Draft::File),
        }
    }

    pub fn write(&self, job: &Job, stream: Stream, draft: &Draft) -> Result<()> {
        let format = match &self.format {
            Format::Columns(layout, format) => format(layout.clone()),
            Format::Rows(format) => format.clone(),
        };
        match draft {
            Draft::File(file) => format.write(job, &stream, file.file(), &self.path),
            Draft::Directory(directory) => write_partitions(job, Arc::new(stream), &*format, directory),
        }
    }
}

fn write_partitions(
    job: &Job,
    stream: Arc<Stream>,
    format: &dyn FileFormat,
    directory: &PendingDirectory,
) -> Result<()> {
    let write = |job: &Job, partition: usize| {
        let (stream, morsels) = (stream.clone(), stream.partitions()[partition].clone());
        let rows = PerBucket::source(morsels.len(), move |morsel, output| stream.read(morsels.start + morsel, output));
        let (file, path) = directory.file(partition)?;
        format.write(job, &job.stream(rows), &file, &path)
    };
    let mut partitions = 0..stream.partitions().len();
    // The threads share out either the morsels of each file, or the files.
    if stream.morsels() >= 2 * job.threads() * partitions.len() {
        return partitions.try_for_each(|partition| write(job, partition));
    }
    job.map(partitions.collect(), |partition| write(&job.on_this_thread(), partition)).map(drop)
}

impl Draft {
    pub fn publish(self) -> Result<()> {
        match self {
            Self::File(file) => file.publish(),
            Self::Directory(directory) => directory.publish(),
        }
    }
}

pub(super) fn check_paths_differ<'a>(mut files: impl Iterator<Item = &'a FileTarget>) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    match files.find(|file| !seen.insert(std::path::absolute(&file.path).unwrap_or_else(|_| file.path.clone()))) {
        Some(file) => Err(Error::plan(format!("two sinks of one job write {}", file.path.display()))
            .with_help("give each its own path, or write the union of the two sets")),
        None => Ok(()),
    }
}
