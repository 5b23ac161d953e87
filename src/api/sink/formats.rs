//! The sinks that write a file, or a directory of them.

use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use super::{Sink, Target};
use crate::api::DataSet;
use crate::io::{
    CsvFormat, CsvWriteOptions, FileTarget, Format, IpcForm, IpcFormat, JsonFormat, JsonWriteOptions, ParquetFormat,
    ParquetWriteOptions, TextFormat,
};
use crate::typed::closures::RowsFormat;
use crate::typed::{FileOutputFormat, Record};

/// Each of these sinks writes the rows, in order, to one file. The path may be a URL.
///
/// CSV, JSON and text are compressed if it ends in `.gz` or `.zst`. The files of such a directory get the same suffix.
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
        self.file_sink(path.as_ref(), Format::Columns(self.layout(), ".parquet", Arc::new(format)))
    }

    /// A sink that writes an Arrow IPC file, also known as Feather, without compression.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("numbers.arrow");
    /// env.from_elements([1, 2]).write_ipc(&path).run()?;
    /// assert_eq!(env.read_ipc::<i32>(&path).collect()?, [1, 2]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn write_ipc(&self, path: impl AsRef<Path>) -> Sink {
        self.ipc_sink(path.as_ref(), IpcForm::File)
    }

    /// As [`write_ipc`](Self::write_ipc), in the stream format, which has no footer and is read from its start.
    #[track_caller]
    pub fn write_ipc_stream(&self, path: impl AsRef<Path>) -> Sink {
        self.ipc_sink(path.as_ref(), IpcForm::Stream)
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
        self.file_sink(path.as_ref(), Format::Columns(self.layout(), ".csv", Arc::new(format)))
    }

    /// A sink that writes CSV with Flink's arguments, and like Flink with no header.
    ///
    /// `row_delimiter` ends each row, and comes first as in Flink. `field_delimiter` stands between the fields of a row.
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
        let options =
            CsvWriteOptions::new().header(false).row_delimiter(row_delimiter).field_delimiter(field_delimiter);
        self.write_csv_with(path, options).edit_file("write_as_csv", |file| {
            file.has_flinks_names = true;
            Ok(())
        })
    }

    /// A sink that writes JSON lines: an object for each row.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("pets.jsonl");
    /// env.from_elements([(4, "cat")]).write_json(&path).column_names(["legs", "kind"]).run()?;
    /// assert_eq!(std::fs::read_to_string(&path)?, "{\"legs\":4,\"kind\":\"cat\"}\n");
    /// # Ok::<(), arrowset::BoxError>(())
    /// ```
    #[track_caller]
    pub fn write_json(&self, path: impl AsRef<Path>) -> Sink {
        self.write_json_with(path, JsonWriteOptions::new())
    }

    /// As [`write_json`](Self::write_json), with options.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("ratios.jsonl");
    /// env.from_elements([f64::NAN]).write_json_with(&path, JsonWriteOptions::new().non_finite_as_null(true)).run()?;
    /// assert_eq!(env.read_json::<Option<f64>>(&path).collect()?, [None]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn write_json_with(&self, path: impl AsRef<Path>, options: JsonWriteOptions) -> Sink {
        let format = move |layout| Arc::new(JsonFormat::new(layout, options.clone())) as _;
        self.file_sink(path.as_ref(), Format::Columns(self.layout(), ".json", Arc::new(format)))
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
    fn ipc_sink(&self, path: &Path, form: IpcForm) -> Sink {
        let format = move |layout| Arc::new(IpcFormat { layout, form }) as _;
        self.file_sink(path, Format::Columns(self.layout(), form.extension(), Arc::new(format)))
    }

    #[track_caller]
    pub(super) fn file_sink(&self, path: &Path, format: Format) -> Sink {
        self.sink(Target::File(FileTarget::new(path, format).into()))
    }
}
