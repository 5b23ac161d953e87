//! Where data sets come from.

use std::panic::Location;
use std::sync::Arc;

use super::{DataSet, Environment};
use crate::data::Shape;
use crate::error::{Error, Result};
use crate::io::{
    CsvReadOptions, CsvTable, IpcTable, JsonReadOptions, JsonTable, Layout, MemoryTable, ParquetTable, Paths,
    SequenceTable, Table, TextReadOptions, TextTable, infer_csv, infer_ipc, infer_json, infer_parquet,
};
use crate::plan::{Op, Plan};
use crate::runtime::{Job, Sizes};
use crate::typed::closures::InputTable;
use crate::typed::{self, InputFormat, IntoRecord, Record, closed_shape, shape_of};

impl Environment {
    /// A set of the given values, in one partition. Borrowed values such as `&str` are copied.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let pets: DataSet<(i32, String)> = Environment::new().from_elements([(2, "cat"), (4, "dog")]);
    /// assert_eq!(pets.count()?, 2);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn from_elements<V: IntoRecord>(&self, elements: impl IntoIterator<Item = V>) -> DataSet<V::Record> {
        let table = |_| MemoryTable(typed::chunks_of(elements.into_iter(), Sizes::NORMAL.batch_rows).into());
        self.scan(closed_shape::<V::Record>(), 1, table)
    }

    /// The same as [`from_elements`](Self::from_elements), under the name that Flink has for a collection.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// assert_eq!(env.from_collection(vec![1, 2]).count()?, 2);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn from_collection<V: IntoRecord>(&self, collection: impl IntoIterator<Item = V>) -> DataSet<V::Record> {
        self.from_elements(collection)
    }

    /// The numbers from `first` to `last`, both included. They are made as they are needed, on all threads.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// assert_eq!(env.generate_sequence(-1, 1).collect()?, [-1, 0, 1]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn generate_sequence(&self, first: i64, last: i64) -> DataSet<i64> {
        self.source(SequenceTable { first, last, partitions: self.parallelism() }, self.parallelism())
    }

    /// The rows of a source of the program's own. [`InputFormat`] has an example.
    #[track_caller]
    pub fn create_input<F: InputFormat>(&self, format: F) -> DataSet<F::Record> {
        self.source(InputTable { format: Arc::new(format), parallelism: self.parallelism() }, self.parallelism())
    }

    /// The rows of the Parquet files that a path, a pattern or other [`Paths`] stand for.
    ///
    /// A struct takes columns by name, and a tuple by position. Only the columns that the job uses are read.
    /// For a [`Row`](crate::Row), this call reads the footers to learn its fields.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// #[derive(Record)]
    /// struct Item {
    ///     price: Decimal<2>,
    /// }
    ///
    /// let items = env.read_parquet::<Item>("testdata/items/*.parquet");
    /// assert!(items.filter_by(|item| item.price.gt(10)).count()? > 0);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn read_parquet<T: Record>(&self, paths: impl Into<Paths>) -> DataSet<T> {
        let paths = self.locate(paths);
        let shape = self.shape_to_read::<T>(&|job| infer_parquet(&paths, job));
        self.scan(shape, self.parallelism(), |layout| ParquetTable::new(paths, layout))
    }

    /// The rows of the Arrow IPC files or streams that a path, a pattern or other [`Paths`] stand for.
    ///
    /// Columns are found as in Parquet. Feather files are IPC files, and may be compressed.
    /// [`write_ipc`](DataSet::write_ipc) has an example.
    #[track_caller]
    pub fn read_ipc<T: Record>(&self, paths: impl Into<Paths>) -> DataSet<T> {
        let paths = self.locate(paths);
        let shape = self.shape_to_read::<T>(&|job| infer_ipc(&paths, job));
        self.scan(shape, self.parallelism(), |layout| IpcTable::new(paths, layout))
    }

    /// The rows of the CSV files that a path, a pattern or other [`Paths`] stand for.
    ///
    /// A struct takes columns by the names in the header. A tuple takes them by position, and expects no header.
    /// For a [`Row`](crate::Row), this call reads the files once to learn its fields.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("pets.csv");
    /// #[derive(Record, Debug, PartialEq)]
    /// struct Pet {
    ///     leg_count: u8,
    /// }
    ///
    /// std::fs::write(&path, "Kind;Leg count\ncat;4\n")?;
    /// assert_eq!(env.read_csv::<Pet>(&path).collect()?, [Pet { leg_count: 4 }]);
    /// # Ok::<(), arrowset::BoxError>(())
    /// ```
    #[track_caller]
    pub fn read_csv<T: Record>(&self, paths: impl Into<Paths>) -> DataSet<T> {
        self.read_csv_with(paths, CsvReadOptions::new())
    }

    /// As [`read_csv`](Self::read_csv), for another dialect.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("prices.csv");
    /// std::fs::write(&path, "7;2,5\n")?;
    /// let options = CsvReadOptions::new().field_delimiter(';').decimal_separator(',');
    /// assert_eq!(env.read_csv_with::<(i32, f64)>(&path, options).collect()?, [(7, 2.5)]);
    /// # Ok::<(), arrowset::BoxError>(())
    /// ```
    #[track_caller]
    pub fn read_csv_with<T: Record>(&self, paths: impl Into<Paths>, options: CsvReadOptions) -> DataSet<T> {
        self.csv(self.locate(paths), options)
    }

    /// The rows of the JSON files that a path, a pattern or other [`Paths`] stand for.
    ///
    /// A file has a row on each line, or one after another on several lines each, or is one array of rows. A struct takes
    /// keys by name, and a missing one is `None`. For a [`Row`](crate::Row), this call reads the files once to learn its fields.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("pets.json");
    /// #[derive(Record, Debug, PartialEq)]
    /// struct Pet {
    ///     leg_count: Option<u8>,
    /// }
    ///
    /// std::fs::write(&path, r#"[{"kind": "cat", "legCount": 4}, {"kind": "eel"}]"#)?;
    /// assert_eq!(env.read_json::<Pet>(&path).collect()?, [Pet { leg_count: Some(4) }, Pet { leg_count: None }]);
    /// # Ok::<(), arrowset::BoxError>(())
    /// ```
    #[track_caller]
    pub fn read_json<T: Record>(&self, paths: impl Into<Paths>) -> DataSet<T> {
        self.read_json_with(paths, JsonReadOptions::new())
    }

    /// As [`read_json`](Self::read_json), with options.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("logins.jsonl");
    /// std::fs::write(&path, r#"{"at": 86400}"#)?;
    /// let options = JsonReadOptions::new().epoch_unit(TimeDelta::seconds(1));
    /// assert_eq!(env.read_json_with::<NaiveDate>(&path, options).collect()?[0].to_string(), "1970-01-02");
    /// # Ok::<(), arrowset::BoxError>(())
    /// ```
    #[track_caller]
    pub fn read_json_with<T: Record>(&self, paths: impl Into<Paths>, options: JsonReadOptions) -> DataSet<T> {
        self.json(self.locate(paths), options)
    }

    /// The lines of the text files that a path, a pattern or other [`Paths`] stand for.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("notes.txt");
    /// std::fs::write(&path, "one\r\ntwo")?;
    /// assert_eq!(env.read_text(&path).collect()?, ["one", "two"]);
    /// # Ok::<(), arrowset::BoxError>(())
    /// ```
    #[track_caller]
    pub fn read_text(&self, paths: impl Into<Paths>) -> DataSet<String> {
        self.read_text_with(paths, TextReadOptions::new())
    }

    /// As [`read_text`](Self::read_text), with options.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("menu.txt");
    /// std::fs::write(&path, b"caf\xe9")?;
    /// assert_eq!(env.read_text_with(&path, TextReadOptions::new().encoding("windows-1252")).collect()?, ["café"]);
    /// # Ok::<(), arrowset::BoxError>(())
    /// ```
    #[track_caller]
    pub fn read_text_with(&self, paths: impl Into<Paths>, options: TextReadOptions) -> DataSet<String> {
        self.source(TextTable::new(self.locate(paths), options), self.parallelism())
    }

    pub(super) fn locate(&self, paths: impl Into<Paths>) -> Paths {
        let mut paths = paths.into();
        (paths.stores, paths.pipes) = (self.stores().clone(), self.pipes());
        paths
    }

    /// `paths` have been located.
    #[track_caller]
    pub(super) fn csv<T: Record>(&self, paths: Paths, options: CsvReadOptions) -> DataSet<T> {
        let shape = self.shape_of_csv::<T>(&paths, &options);
        self.scan(shape, self.parallelism(), |layout| CsvTable::new(paths, layout, options))
    }

    /// `paths` have been located.
    #[track_caller]
    pub(super) fn json<T: Record>(&self, paths: Paths, options: JsonReadOptions) -> DataSet<T> {
        let shape = self.shape_to_read::<T>(&|job| infer_json(&paths, &options, job));
        self.scan(shape, self.parallelism(), |layout| JsonTable::new(paths, layout, options))
    }

    #[track_caller]
    pub(super) fn source<T: Record>(&self, table: impl Table + 'static, partitions: usize) -> DataSet<T> {
        self.scan(closed_shape::<T>(), partitions, |_| table)
    }

    #[track_caller]
    pub(super) fn scan<T, S: Table + 'static>(
        &self,
        shape: Result<Shape>,
        partitions: usize,
        table: impl FnOnce(Layout) -> S,
    ) -> DataSet<T> {
        DataSet::shaped(self, shape.map(|shape| (scan(Arc::new(table(Layout::of(&shape))), &shape, partitions), shape)))
    }

    #[track_caller]
    fn shape_of_csv<T: Record>(&self, paths: &Paths, options: &CsvReadOptions) -> Result<Shape> {
        if !options.infers_types && !shape_of::<T>().is_row() {
            return Err(Error::plan("`infer_types` is set for a record whose types are declared")
                .with_help("remove the call, or read a `Row`"));
        }
        self.shape_to_read::<T>(&|job| infer_csv(paths, options, job))
    }

    /// That of `T`, or for a `Row` what `infer` finds.
    #[track_caller]
    pub(super) fn shape_to_read<T: Record>(&self, infer: &dyn Fn(&Job) -> Result<Shape>) -> Result<Shape> {
        let call = Location::caller();
        match shape_of::<T>().is_row() {
            true => self.as_on_driver(
                || format!("the columns read at {call}"),
                || Job::drive(&self.engine()?.resources, infer),
            ),
            false => closed_shape::<T>(),
        }
    }
}

pub(super) fn scan(table: Arc<dyn Table>, shape: &Shape, partitions: usize) -> Plan {
    Plan::new(Op::Scan { table, leaves: (0..shape.leaf_count()).collect() }, Vec::new(), shape.leaves(), partitions)
}
