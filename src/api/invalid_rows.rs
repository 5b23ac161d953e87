//! The rows of a CSV or JSON file that do not fit its record, as a second data set.

use super::{DataSet, Environment};
use crate::io::{CsvReadOptions, CsvTable, JsonReadOptions, JsonTable, Paths};
use crate::typed::{Record, shape_of};

/// A row that [`Environment::read_csv_with_invalid_rows`] or [`Environment::read_json_with_invalid_rows`] could not read.
#[derive(arrowset_derive::Record, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InvalidRow {
    /// The path of its file.
    pub file: String,
    /// The line on which it starts, counted from 1.
    pub line: u64,
    /// The first field that has a bad value, or `None` for a wrong width, broken syntax, a total or a header.
    pub column: Option<String>,
    /// What was expected, and what was found.
    pub reason: String,
    /// The row as it stands in the file, with U+FFFD for any bytes that are not text.
    pub text: String,
}

impl Environment {
    /// As [`read_csv_with`](Self::read_csv_with), but a row that does not fit `T` goes to a second set.
    ///
    /// Every field of `T` is checked, whichever a query uses. Each set that is used reads the files once.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("scores.csv");
    /// std::fs::write(&path, "ann,7\nbob,n/a\n").unwrap();
    /// let env = Environment::new();
    /// let (scores, invalid) = env.read_csv_with_invalid_rows::<(String, i32)>(&path, CsvReadOptions::new());
    /// assert_eq!(scores.collect()?, [("ann".to_owned(), 7)]);
    /// assert_eq!(invalid.select(|row| row.line).collect()?, [2]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn read_csv_with_invalid_rows<T: Record>(
        &self,
        paths: impl Into<Paths>,
        options: CsvReadOptions,
    ) -> (DataSet<T>, DataSet<InvalidRow>) {
        let paths = self.locate(paths);
        let valid = self.csv::<T>(paths.clone(), options.clone().skip_invalid_rows(true));
        let table = |_| CsvTable::of_invalid_rows(paths, valid.layout(), options);
        let invalid = self.scan(valid.plan().map(|_| shape_of::<InvalidRow>()), self.parallelism(), table);
        (valid, invalid)
    }

    /// As [`read_json_with`](Self::read_json_with), but a row that does not fit `T` goes to a second set.
    ///
    /// Every field of `T` is checked, whichever a query uses. Each set that is used reads the files once.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("scores.jsonl");
    /// std::fs::write(&path, "{\"score\": 7}\n{\"score\": \"n/a\"}\n").unwrap();
    /// let (scores, invalid) = Environment::new().read_json_with_invalid_rows::<i32>(&path, JsonReadOptions::new());
    /// assert_eq!(scores.collect()?, [7]);
    /// assert_eq!(invalid.select(|row| row.line).collect()?, [2]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn read_json_with_invalid_rows<T: Record>(
        &self,
        paths: impl Into<Paths>,
        options: JsonReadOptions,
    ) -> (DataSet<T>, DataSet<InvalidRow>) {
        let paths = self.locate(paths);
        let valid = self.json::<T>(paths.clone(), options.clone().skip_invalid_rows(true));
        let table = |_| JsonTable::of_invalid_rows(paths, valid.layout(), options);
        let invalid = self.scan(valid.plan().map(|_| shape_of::<InvalidRow>()), self.parallelism(), table);
        (valid, invalid)
    }
}
