//! What a sink does with what is at its path, and how it splits its rows into files.

use super::Sink;
use crate::error::Error;
use crate::io::{Format, Split, WriteMode};

impl Sink {
    /// Replaces what is already at the path. Without this or another of the three calls below, that is an error.
    ///
    /// It fails if a table would lose a partition that the job did not write.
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
        self.edit_file("overwrite", |file| file.set_mode(WriteMode::Overwrite))
    }

    /// Adds files to a directory, and creates it if need be. The files that are there stay as they are.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("sales");
    /// env.from_elements([1]).write_parquet(&path).append().run()?;
    /// env.from_elements([2]).write_parquet(&path).append().run()?;
    /// assert_eq!(env.read_parquet::<i32>(&path).count()?, 2);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn append(self) -> Self {
        self.edit_file("append", |file| file.set_mode(WriteMode::Append))
    }

    /// Replaces the partitions that the job has rows for, and leaves the others. Running it twice changes nothing.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("sales");
    /// let write = |rows: &[(i32, i32)]| env.from_elements(rows).write_parquet(&path).partitioned_by(["_0"]);
    /// write(&[(1, 10), (2, 20)]).run()?;
    /// write(&[(2, 21)]).overwrite_partitions().run()?;
    /// assert_eq!(env.read_parquet::<(i32, i32)>(&path).collect()?, [(1, 10), (2, 21)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn overwrite_partitions(self) -> Self {
        self.edit_file("overwrite_partitions", |file| file.set_mode(WriteMode::OverwritePartitions))
    }

    /// Replaces all that is at the path, the partitions that the job did not write included.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("sales");
    /// let write = |rows: &[(i32, i32)]| env.from_elements(rows).write_parquet(&path).partitioned_by(["_0"]);
    /// write(&[(1, 10), (2, 20)]).run()?;
    /// write(&[(2, 21)]).overwrite_table().run()?;
    /// assert_eq!(env.read_parquet::<(i32, i32)>(&path).collect()?, [(2, 21)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn overwrite_table(self) -> Self {
        self.edit_file("overwrite_table", |file| file.set_mode(WriteMode::OverwriteTable))
    }

    /// Writes a directory of CSV, JSON, Parquet or IPC files of about this many bytes. In a partitioned table the default is 256 MiB.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("sales");
    /// env.generate_sequence(1, 100_000).write_csv(&path).target_file_size(200_000).run()?;
    /// assert!(path.join("part-00003.csv").exists());
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn target_file_size(self, bytes: u64) -> Self {
        self.edit_file("target_file_size", |file| {
            file.file_bytes = Some(bytes);
            (bytes > 0)
                .then_some(())
                .ok_or_else(|| Error::plan("a file cannot have 0 bytes").with_help("give `target_file_size` more"))
        })
    }

    /// Writes a directory with a file for each logical partition, empty ones included.
    ///
    /// They are named `1.csv`, `1.json` or `1.parquet` and so on.
    /// Text, `write_as_csv` and a format of one's own have Flink's bare `1`.
    /// [`overwrite`](Self::overwrite) replaces the whole directory, but refuses one with a file that no engine would write.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("numbers");
    /// env.generate_sequence(1, 4).write_csv(&path).per_partition().run()?;
    /// assert_eq!(env.read_csv::<i64>(path.join("2.csv")).collect()?, [3, 4]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn per_partition(self) -> Self {
        self.edit_file("per_partition", |file| file.split(Split::PerPartition))
    }

    /// Writes CSV, JSON, Parquet or IPC into `key=value` directories, one level for each of these columns, as Hive and Spark do.
    ///
    /// The files hold the other columns, and reading the directory gives whole rows again.
    /// A table that exists needs [`append`](Self::append), [`overwrite_partitions`](Self::overwrite_partitions) or
    /// [`overwrite_table`](Self::overwrite_table).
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
        self.edit_file("partitioned_by", |file| file.split(Split::PerKey(columns)))
    }

    /// Names the columns of a CSV, JSON, Parquet or IPC file, in order, in place of the record's own field names.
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
