//! The columns of Parquet files that no struct describes.

use super::input::Input;
use super::metadata::read_metadata;
use crate::data::Shape;
use crate::error::Result;
use crate::io::Paths;
use crate::io::batches::columns_of;
use crate::io::inference::{infer_row, union_of};
use crate::io::parquet::uuids::labelled_fields;
use crate::io::stored_file::StoredFile;
use crate::runtime::Job;

pub fn infer(paths: &Paths, job: &Job) -> Result<Shape> {
    let columns_in = |file: StoredFile| {
        let columns = read_metadata(&Input(file.open()?)).and_then(|metadata| columns_of(&labelled_fields(&metadata)));
        columns.map_err(|error| error.at(file.path.display()))
    };
    infer_row(paths, |files| union_of(job.map(files, columns_in)?))
}
