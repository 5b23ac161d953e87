//! The sinks that write a file, or a directory of them.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Sink, Target};
use crate::api::{DataSet, Environment};
use crate::error::{Error, Result};
use crate::io::{
    Compression, CsvFormat, CsvWriteOptions, FileFormat, KeyedOutput, Layout, ParquetFormat, ParquetWriteOptions,
    PendingDirectory, PendingFile, PendingUpload, TextFormat, file_name, local_path,
};
use crate::operators::{FromFn, Stored};
use crate::runtime::{Job, Source, Stream};
use crate::typed::closures::RowsFormat;
use crate::typed::{FileOutputFormat, Record};

pub(super) struct FileTarget {
    pub path: PathBuf,
    overwrite: bool,
    files: Files,
    format: Format,
}

#[derive(PartialEq)]
enum Files {
    One,
    PerPartition,
    /// In directories named after the values of these columns.
    PerKey(Vec<String>),
}

enum Format {
    /// One whose columns can still be renamed, with the extension of its files.
    Columns(Layout, &'static str, Box<dyn Fn(Layout) -> Arc<dyn FileFormat> + Send + Sync>),
    Rows(Arc<dyn FileFormat>),
}

pub(super) struct Draft {
    local: Local,
    /// Where it goes from there, if that is a store.
    upload: Option<PendingUpload>,
}

enum Local {
    File(PendingFile),
    Directory(PendingDirectory),
}

/// Each of these sinks writes the rows, in order, to one file. The path may be a URL.
///
/// CSV and text are compressed if it ends in `.gz` or `.zst`. The files of such a directory get the same suffix.
impl<T: Record> DataSet<T> {
    /// A sink that writes Parquet.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("numbers.parquet");
    /// env.from_elements([1, 2]).write_parquet(&path).run()?;
    /// assert_eq!(env.read_parquet::<i32>(&path).collect()?, [1, 2]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn write_parquet(&self, path: impl AsRef<Path>) -> Sink {
        self.write_parquet_with(path, ParquetWriteOptions::new())
    }

    /// As [`write_parquet`](Self::write_parquet), with another codec or size of row group.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("numbers.parquet");
    /// let options = ParquetWriteOptions::new().compression(ParquetCompression::Zstd);
    /// env.from_elements([1, 2]).write_parquet_with(&path, options).run()?;
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn write_parquet_with(&self, path: impl AsRef<Path>, options: ParquetWriteOptions) -> Sink {
        let format = move |layout| Arc::new(ParquetFormat::new(layout, options.clone())) as _;
        self.file_sink(path.as_ref(), Format::Columns(self.layout(), "parquet", Box::new(format)))
    }

    /// A sink that writes CSV. A struct gets a header, and a tuple none.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("pets.csv");
    /// env.from_elements([(4, "cat, grey")]).write_csv(&path).run()?;
    /// assert_eq!(std::fs::read_to_string(&path)?, "4,\"cat, grey\"\n");
    /// # Ok::<(), arrowset::BoxError>(())
    /// ```
    #[track_caller]
    pub fn write_csv(&self, path: impl AsRef<Path>) -> Sink {
        self.write_csv_with(path, CsvWriteOptions::new())
    }

    /// As [`write_csv`](Self::write_csv), in another dialect.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("pets.csv");
    /// env.from_elements([(4, "cat")]).write_csv_with(&path, CsvWriteOptions::new().field_delimiter(';')).run()?;
    /// assert_eq!(std::fs::read_to_string(&path)?, "4;cat\n");
    /// # Ok::<(), arrowset::BoxError>(())
    /// ```
    #[track_caller]
    pub fn write_csv_with(&self, path: impl AsRef<Path>, options: CsvWriteOptions) -> Sink {
        let format = move |layout| Arc::new(CsvFormat::new(layout, options.clone())) as _;
        self.file_sink(path.as_ref(), Format::Columns(self.layout(), "csv", Box::new(format)))
    }

    /// A sink that writes CSV with Flink's arguments, and like Flink with no header.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("pets.csv");
    /// env.from_elements([(4, "cat")]).write_as_csv(&path, "\n", "|").run()?;
    /// assert_eq!(std::fs::read_to_string(&path)?, "4|cat\n");
    /// # Ok::<(), arrowset::BoxError>(())
    /// ```
    #[track_caller]
    pub fn write_as_csv(&self, path: impl AsRef<Path>, row_delimiter: &str, field_delimiter: &str) -> Sink {
        self.write_csv_with(
            path,
            CsvWriteOptions::new().header(false).row_delimiter(row_delimiter).field_delimiter(field_delimiter),
        )
    }

    /// A sink that writes a line per row, as [`print`](Self::print) shows it.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("pets.txt");
    /// env.from_elements([(4, "cat")]).write_as_text(&path).run()?;
    /// assert_eq!(std::fs::read_to_string(&path)?, "(4,cat)\n");
    /// # Ok::<(), arrowset::BoxError>(())
    /// ```
    #[track_caller]
    pub fn write_as_text(&self, path: impl AsRef<Path>) -> Sink {
        self.file_sink(path.as_ref(), Format::Rows(Arc::new(TextFormat::new(self.shape()))))
    }

    /// A sink that writes a format of the program's own.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("letters.txt");
    /// struct Bytes;
    ///
    /// impl arrowset::FileOutputFormat<u8> for Bytes {
    ///     fn write_row(&self, byte: u8, out: &mut Vec<u8>) -> Result<(), arrowset::BoxError> {
    ///         out.push(byte);
    ///         Ok(())
    ///     }
    /// }
    ///
    /// env.from_elements(*b"ok").write(Bytes, &path).run()?;
    /// assert_eq!(std::fs::read_to_string(&path)?, "ok");
    /// # Ok::<(), arrowset::BoxError>(())
    /// ```
    #[track_caller]
    pub fn write(&self, format: impl FileOutputFormat<T>, path: impl AsRef<Path>) -> Sink {
        self.file_sink(
            path.as_ref(),
            Format::Rows(Arc::new(RowsFormat(Arc::new(format), self.rows.clone(), PhantomData::<T>))),
        )
    }

    #[track_caller]
    fn file_sink(&self, path: &Path, format: Format) -> Sink {
        self.sink(Target::File(FileTarget { path: local_path(path), overwrite: false, files: Files::One, format }))
    }
}

impl Sink {
    /// Replaces what is already at the path. Without this, that is an error.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("numbers.csv");
    /// env.from_elements([1]).write_csv(&path).run()?;
    /// assert!(env.from_elements([2]).write_csv(&path).run().is_err());
    /// env.from_elements([2]).write_csv(&path).overwrite().run()?;
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn overwrite(self) -> Self {
        self.edit_file("overwrite", |file| {
            file.overwrite = true;
            Ok(())
        })
    }

    /// Writes a directory with a file for each logical partition, named `1`, `2` and so on, empty ones included.
    ///
    /// [`overwrite`](Self::overwrite) replaces the whole directory, but refuses one that holds any other name.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("numbers");
    /// env.generate_sequence(1, 4).write_csv(&path).per_partition().run()?;
    /// assert_eq!(env.read_csv::<i64>(path.join("2")).collect()?, [3, 4]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn per_partition(self) -> Self {
        self.edit_file("per_partition", |file| file.split(Files::PerPartition))
    }

    /// Writes CSV or Parquet into `key=value` directories, one level for each of these columns, as Hive and Spark do.
    ///
    /// The files hold the other columns, and reading the directory gives whole rows again.
    /// [`overwrite`](Self::overwrite) replaces the whole directory, but refuses one with a file that no sink would write.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let sales = directory.path().join("sales");
    /// #[derive(Record)]
    /// struct Sale {
    ///     year: i32,
    ///     amount: f64,
    /// }
    ///
    /// let env = Environment::new();
    /// env.from_elements([Sale { year: 2024, amount: 1.5 }]).write_parquet(&sales).partitioned_by(["year"]).run()?;
    /// assert!(sales.join("year=2024/part-00001.parquet").exists());
    /// assert_eq!(env.read_parquet::<Sale>(&sales).select(|sale| sale.year).collect()?, [2024]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn partitioned_by(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let columns = columns.into_iter().map(Into::into).collect();
        self.edit_file("partitioned_by", |file| file.split(Files::PerKey(columns)))
    }

    /// Names the columns of a CSV or Parquet file, in order, in place of the record's own field names.
    ///
    /// The CSV file of a tuple then has a header too, unless its options turn that off.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("pets.parquet");
    /// env.from_elements([(4, "cat")]).write_parquet(&path).column_names(["legs", "kind"]).run()?;
    /// assert_eq!(env.read_parquet::<Row>(&path).schema()?.fields()[0].name, "legs");
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn column_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        self.edit_file("column_names", |file| match &mut file.format {
            Format::Columns(layout, ..) => layout.clone().renamed(&names).map(|renamed| *layout = renamed),
            Format::Rows(_) => {
                Err(Error::plan("`column_names` is used on a format without columns").with_help("remove the call"))
            }
        })
    }
}

impl FileTarget {
    pub fn start(&self, env: &Environment) -> Result<Draft> {
        let is_directory = self.files != Files::One;
        self.keyed_output()?;
        let store = env.stores().holding(&self.path)?;
        let upload =
            store.map(|store| PendingUpload::create(store, &self.path, is_directory, self.overwrite)).transpose()?;
        let path = upload.as_ref().map_or_else(|| self.path.clone(), PendingUpload::local_path);
        let local = match is_directory {
            true => Local::Directory(PendingDirectory::create(&path, self.overwrite)?),
            false => Local::File(PendingFile::create(&path, self.overwrite)?),
        };
        Ok(Draft { local, upload })
    }

    pub fn write(&self, job: &Job, stream: Stream, draft: &Draft) -> Result<()> {
        let whole_rows = match &self.format {
            Format::Columns(layout, _, format) => format(layout.clone()),
            Format::Rows(format) => format.clone(),
        };
        let compression = Compression::of_name(&self.path).filter(|_| whole_rows.compresses_by_name());
        let suffix = compression.map_or("", Compression::suffix);
        match (&draft.local, self.keyed_output()?, &self.format) {
            (Local::File(file), ..) => whole_rows.write(job, &stream, file.file(), &self.path),
            (Local::Directory(directory), Some(keyed), Format::Columns(_, extension, format)) => {
                let extension = &format!("{extension}{suffix}");
                if keyed.write(job, stream, &*format(keyed.stored.clone()), extension, directory)? {
                    return Ok(());
                }
                // A directory without any file could not be read back.
                let (file, path) = directory.file(&file_name(1, extension))?;
                whole_rows.write(job, &job.stream(Arc::new(Stored::from_chunks([], 1))), &file, &path)
            }
            (Local::Directory(directory), ..) => {
                write_partitions(job, Arc::new(stream), &*whole_rows, suffix, directory)
            }
        }
    }

    fn split(&mut self, files: Files) -> Result<()> {
        if self.files != Files::One && self.files != files {
            return Err(Error::plan("a sink is split into files in two ways")
                .with_help("call `per_partition` or `partitioned_by` once, with all the columns"));
        }
        self.files = files;
        Ok(())
    }

    fn keyed_output(&self) -> Result<Option<KeyedOutput>> {
        match (&self.files, &self.format) {
            (Files::PerKey(names), Format::Columns(layout, ..)) => KeyedOutput::new(layout, names).map(Some),
            (Files::PerKey(_), Format::Rows(_)) => {
                Err(Error::plan("`partitioned_by` is used on a format without columns")
                    .with_help("write CSV or Parquet"))
            }
            _ => Ok(None),
        }
    }
}

fn write_partitions(
    job: &Job,
    stream: Arc<Stream>,
    format: &dyn FileFormat,
    suffix: &str,
    directory: &PendingDirectory,
) -> Result<()> {
    let write = |job: &Job, partition: usize| {
        let (stream, morsels) = (stream.clone(), stream.partitions()[partition].clone());
        let rows = FromFn::source(morsels.len(), move |morsel, output| stream.read(morsels.start + morsel, output));
        let (file, path) = directory.file(&format!("{}{suffix}", partition + 1))?;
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
        match self.local {
            Local::File(file) => file.publish()?,
            Local::Directory(directory) => directory.publish()?,
        }
        self.upload.map_or(Ok(()), PendingUpload::publish)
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
