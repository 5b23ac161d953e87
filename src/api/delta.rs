//! The sources for a Delta Lake table.

use std::path::Path;

use super::{DataSet, Environment};
use crate::io::{DeltaTable, infer_delta, local_path};
use crate::typed::Record;

impl Environment {
    /// The rows of a Delta Lake table, in the version that is the latest when a job starts.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("numbers");
    /// env.from_elements([1, 2]).write_delta(&path).run()?;
    /// assert_eq!(env.read_delta::<Row>(&path).count()?, 2);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn read_delta<T: Record>(&self, path: impl AsRef<Path>) -> DataSet<T> {
        self.scan_delta(path.as_ref(), None)
    }

    /// The rows that a Delta Lake table had in one of its versions, which count from 0.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("numbers");
    /// env.from_elements([1]).write_delta(&path).run()?;
    /// env.from_elements([2]).write_delta(&path).overwrite().run()?;
    /// assert_eq!(env.read_delta_version::<i32>(&path, 0).collect()?, [1]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn read_delta_version<T: Record>(&self, path: impl AsRef<Path>, version: u64) -> DataSet<T> {
        self.scan_delta(path.as_ref(), Some(version))
    }

    #[track_caller]
    fn scan_delta<T: Record>(&self, path: &Path, version: Option<u64>) -> DataSet<T> {
        let (stores, path) = (self.stores().clone(), local_path(path));
        let shape = self.shape_to_read::<T>(&|_| infer_delta(&stores, &path, version));
        self.scan(shape, self.parallelism(), |layout| DeltaTable { stores, path, version, layout })
    }
}
