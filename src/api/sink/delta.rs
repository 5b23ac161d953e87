//! The sink for a Delta Lake table.

use std::path::Path;

use super::Sink;
use crate::api::DataSet;
use crate::io::ParquetWriteOptions;
use crate::typed::Record;

impl<T: Record> DataSet<T> {
    /// A sink that writes to a Delta Lake table in one commit, and creates it if need be.
    ///
    /// A table that exists needs [`append`](Sink::append), [`overwrite_partitions`](Sink::overwrite_partitions) or the like.
    /// It keeps its columns and partition columns, so [`partitioned_by`](Sink::partitioned_by) may be left out then.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("sales");
    /// env.from_elements([(1, 10), (2, 20)]).write_delta(&path).partitioned_by(["_0"]).run()?;
    /// env.from_elements([(2, 21)]).write_delta(&path).overwrite_partitions().run()?;
    /// assert_eq!(env.read_delta::<(i32, i32)>(&path).collect()?, [(1, 10), (2, 21)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn write_delta(&self, path: impl AsRef<Path>) -> Sink {
        self.write_delta_with(path, ParquetWriteOptions::new())
    }

    /// As [`write_delta`](Self::write_delta), with another codec or size of row group.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let directory = tempfile::tempdir().unwrap();
    /// let options = ParquetWriteOptions::new().compression(ParquetCompression::Zstd);
    /// Environment::new().from_elements([1, 2]).write_delta_with(directory.path(), options).run()?;
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn write_delta_with(&self, path: impl AsRef<Path>, options: ParquetWriteOptions) -> Sink {
        self.write_parquet_with(path, options).edit_file("write_delta", |file| {
            file.is_delta = true;
            Ok(())
        })
    }
}
