//! What the tests of text and CSV files share.

use tempfile::{NamedTempFile, TempPath};

use super::TextFormat;
use crate::data::Shape;
use crate::error::Result;
use crate::io::{FileFormat, Table};
use crate::runtime::{Job, Resources, Sizes};

pub fn file_of(content: impl AsRef<[u8]>) -> TempPath {
    let path = NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, content).unwrap();
    path
}

/// The file that `format` makes of some leaves of `table`.
pub fn convert(table: &dyn Table, leaves: &[usize], format: &dyn FileFormat, sizes: Sizes) -> Result<String> {
    let out = NamedTempFile::new().unwrap();
    Job::drive(&Resources::for_test(2, sizes), |job| {
        format.write(job, &job.stream(table.open(job)?.scan(leaves, job)?), &mut out.as_file(), out.path())
    })?;
    Ok(std::fs::read_to_string(out.path()).unwrap())
}

pub fn printed_with(table: &dyn Table, shape: &Shape, sizes: Sizes) -> Result<String> {
    convert(table, &Vec::from_iter(0..shape.leaf_count()), &TextFormat::new(shape.clone()), sizes)
}

/// The rows of `table` or its error, which must be the same however the input is cut.
pub fn printed(table: &dyn Table, shape: &Shape) -> Result<String> {
    let outcome = printed_with(table, shape, Sizes::NORMAL);
    for sizes in [Sizes::TINY, Sizes { morsel_bytes: 1, ..Sizes::TINY }] {
        assert_eq!(format!("{:?}", printed_with(table, shape, sizes)), format!("{outcome:?}"), "{sizes:?}");
    }
    outcome
}
