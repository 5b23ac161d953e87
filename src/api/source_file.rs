//! The file that a row comes from, as a column.

use super::DataSet;
use super::sources::scan;
use crate::error::Error;
use crate::plan::{Op, Plan};
use crate::typed::{Record, shape_of};

impl<T: Record> DataSet<T> {
    /// Each row with the path or URL of its file. It must directly follow the call that reads CSV, JSON, text, Parquet or IPC.
    ///
    /// A path starts as the one that was given. A `filter_by` on it passes over the files that it rules out.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let items = env.read_parquet::<Row>("testdata/items").with_source_file();
    /// let named = items.select(|(item, file)| item.with_field("file", file)).collect()?;
    /// assert_eq!(named[0].get::<String>("file")?, "testdata/items/part-1.parquet");
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn with_source_file(&self) -> DataSet<(T, String)> {
        let with_file = |plan: &Plan| {
            let table = if let Op::Scan { table, .. } = &plan.op { table.with_source_file() } else { None };
            let table = table.ok_or_else(|| {
                Error::plan("`with_source_file` is used on a set that does not come straight from files").with_help(
                    "call it directly after `read_csv`, `read_json`, `read_text`, `read_parquet` or `read_ipc`",
                )
            })?;
            Ok(scan(table, &self.rows.fill(shape_of::<(T, String)>()), plan.partitions))
        };
        self.derive(with_file)
    }
}
