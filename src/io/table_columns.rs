//! Files that join a table must store its columns as it does, or other engines cannot read the two together.

use std::path::Path;

use super::commit::is_empty_table;
use super::keys::is_partition;
use super::layout::names::find_name;
use super::paths::partition_root;
use super::selector::{Entry, is_hidden};
use super::stored_file::StoredFile;
use super::stores::{Store, Stores};
use super::text::decode::Compression;
use super::walk::entries;
use super::{FileColumn, Layout, ipc, parquet};
use crate::data::{ColumnType, Shape};
use crate::error::{Error, ErrorKind, Place, Result};

/// The layout with the names, precisions and units of the table that `path` is, or is a partition of.
///
/// Its first and its last file stand for it. One is enough, since the other may be what the job is to mend.
pub fn fitted_to_table(layout: &Layout, extension: &str, stores: &Stores, path: &Path) -> Result<Layout> {
    let (store, table) = (stores.holding(path)?, partition_root(path));
    let files = [false, true].into_iter().filter_map(|is_last| end_file(store.as_deref(), table, is_last));
    let fitted =
        files.map(|file| fitted_to_file(layout, extension, &file).map_err(|error| error.at(Place::file(&file.path))));
    fitted.reduce(Result::or).unwrap_or_else(|| Ok(layout.clone()))
}

/// What cannot be listed is passed over, since a job may be allowed into its own partition only.
fn end_file(store: Option<&dyn Store>, directory: &Path, is_last: bool) -> Option<StoredFile> {
    let mut found = entries(store, directory).ok()?;
    found.sort_unstable_by(|(_, a), (_, b)| if is_last { b.path.cmp(&a.path) } else { a.path.cmp(&b.path) });
    found.into_iter().find_map(|(kind, file)| {
        let name = file.path.file_name()?.to_string_lossy();
        match kind {
            Entry::File => (!is_hidden(&name) && !is_empty_table(&name) && !file.is_empty()).then(|| file.clone()),
            _ => is_partition(&name).then(|| end_file(store, &file.path, is_last)).flatten(),
        }
    })
}

fn fitted_to_file(layout: &Layout, extension: &str, file: &StoredFile) -> Result<Layout> {
    let refuse = |message: String, help: &str| {
        Err(Error::new(ErrorKind::Schema, message)
            .with_help(format!("{help}, or delete the table's rows with `.overwrite_table()`")))
    };
    let name = file.path.to_string_lossy();
    let mut formats = [".arrow", ".arrows", ".csv", ".json", ".parquet"].into_iter();
    if let Some(other) =
        formats.find(|&other| other != extension && Compression::without_suffix(&name).ends_with(other))
    {
        return refuse(
            format!("the table has `{other}` files, so it cannot take `{extension}` ones"),
            "write its format",
        );
    }
    let columns = match extension {
        ".parquet" => parquet::columns_in(file).ok(),
        ".arrow" | ".arrows" => ipc::columns_in(file).ok(),
        _ => None,
    };
    let Some(columns) = columns else { return Ok(layout.clone()) };
    let theirs = Layout::of(&Shape::row(columns.into_iter().filter_map(|(_, member)| member).collect())).columns;
    let (names, mut fitted, mut is_any_shared) =
        (Vec::from_iter(theirs.iter().map(FileColumn::name)), layout.clone(), false);
    for column in &mut fitted.columns {
        let Ok(Some(position)) = find_name(&column.name(), &names) else { continue };
        let own = &theirs[position];
        let is_taken = layout.columns.iter().any(|other| other.leaf != column.leaf && other.path == own.path);
        if is_taken || own.path.len() != column.path.len() {
            continue;
        }
        if !is_stored_alike(&column.ty, &own.ty) {
            let message = format!("the table's column `{}` is {}, so it cannot take {}", own.name(), own.ty, column.ty);
            return refuse(message, "convert it with `select`, as with `cast`");
        }
        (column.path, column.storage, is_any_shared) = (own.path.clone(), own.storage.clone(), true);
    }
    if !is_any_shared && !names.is_empty() {
        return refuse(
            format!("the rows have none of the table's columns {names:?}"),
            "name them with `.column_names(..)`",
        );
    }
    fitted.rename_groups();
    Ok(fitted)
}

fn is_stored_alike(ours: &ColumnType, theirs: &ColumnType) -> bool {
    use ColumnType::{Char, Enum, List, String, Timestamp, UtcTimestamp};
    // Spark's `INT96` is either kind of timestamp.
    matches!(
        (ours, theirs),
        (Char | Enum(_), String) | (List(_), List(_)) | (Timestamp | UtcTimestamp, Timestamp | UtcTimestamp)
    ) || ours == theirs
}
