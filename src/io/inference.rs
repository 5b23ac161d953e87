//! Works out the columns of a `Row` from the files that it is read from.

use super::csv::{Candidates, Notation};
use super::keys::keys_above;
use super::layout::names::find_name;
use super::paths::Listed;
use super::stored_file::StoredFile;
use super::{CsvReadOptions, Paths};
use crate::data::{ColumnType, DefaultValue, Member, Shape};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::common_key_type;

/// Names are compared pair by pair.
const MAX_ROW_COLUMNS: usize = 10_000;

/// The name and the type of each column of one file. A column of nothing but nulls may have no type.
pub type FileColumns = Vec<(String, Option<Shape>)>;

/// The columns that `members_of` finds in the files of `paths`, and then the keys of their directories.
pub fn infer_row(paths: &Paths, members_of: impl FnOnce(Vec<StoredFile>) -> Result<Vec<Member>>) -> Result<Shape> {
    let listed = paths.list()?;
    let mut members = members_of(listed.iter().map(|listed| listed.file.clone()).collect())?;
    let names: Vec<_> = members.iter().map(|member| member.name.clone()).collect();
    members.extend(keys_of(&listed)?.into_iter().filter(|key| matches!(find_name(&key.name, &names), Ok(None))));
    row_of(members).map_err(|error| error.at(format!("{paths:?}")))
}

pub fn row_of(members: Vec<Member>) -> Result<Shape> {
    if members.is_empty() {
        return Err(Error::new(ErrorKind::Schema, "expected at least one column, found none")
            .with_help("a `Row` takes its fields from its input; to accept an empty one, read a struct"));
    }
    Ok(Shape::row(members))
}

/// Every column that some file has. Where one lacks it, it is `None`.
pub fn union_of(mut files: Vec<FileColumns>) -> Result<Vec<Member>> {
    files.dedup();
    // With each name, its type so far and the files that give it one.
    let (mut names, mut columns) = (Vec::new(), Vec::<(Option<Shape>, bool, Vec<usize>)>::new());
    for (file, found) in files.iter().enumerate() {
        let known = names.len();
        for (name, shape) in found {
            let same =
                find_name(name, &names[..known]).ok().flatten().filter(|&at| columns[at].2.last() != Some(&file));
            let position = same.unwrap_or_else(|| {
                names.push(name.clone());
                columns.push((None, false, Vec::new()));
                names.len() - 1
            });
            check_width(names.len())?;
            let (so_far, has_nulls, holders) = &mut columns[position];
            *so_far = [so_far.take(), shape.clone()].into_iter().flatten().reduce(|a, b| widest(&a, &b));
            *has_nulls |= shape.is_none();
            holders.push(file);
        }
    }
    let member = |(name, (shape, has_nulls, holders)): (String, (Option<Shape>, bool, Vec<_>))| {
        let is_lacked = holders.len() < files.len();
        let shape = shape.unwrap_or(Shape::Leaf(ColumnType::String)).optional_if(has_nulls || is_lacked);
        Member { default: is_lacked.then_some(DefaultValue::Null), ..Member::new(name, shape) }
    };
    Ok(names.into_iter().zip(columns).map(member).collect())
}

/// The type that holds the values of both, if they are numbers. Otherwise the first, optional if either is.
pub fn widest(first: &Shape, second: &Shape) -> Shape {
    let common = match (first.without_option(), second.without_option()) {
        (Shape::Leaf(a), Shape::Leaf(b)) if a.is_integer() && b.is_float() || a.is_float() && b.is_integer() => {
            Some(ColumnType::Float64)
        }
        (Shape::Leaf(a), Shape::Leaf(b)) => common_key_type(a, b),
        _ => None,
    };
    common
        .map_or_else(|| first.without_option().clone(), Shape::Leaf)
        .optional_if(first.is_optional() || second.is_optional())
}

fn check_width(columns: usize) -> Result<()> {
    (columns <= MAX_ROW_COLUMNS).then_some(()).ok_or_else(|| {
        Error::new(
            ErrorKind::Limit,
            format!("the files have more than the {MAX_ROW_COLUMNS} columns that a `Row` holds"),
        )
        .with_help("read a struct of the columns that the job needs")
    })
}

fn keys_of(listed: &[Listed]) -> Result<Vec<Member>> {
    let found = |listed: &Listed| keys_above(&listed.file.path, listed.depth).into_iter().filter(|key| key.is_found);
    let mut keys =
        union_of(listed.iter().map(|file| found(file).rev().map(|key| (key.name, None)).collect()).collect())?;
    let (names, notation) =
        (Vec::from_iter(keys.iter().map(|key| key.name.clone())), Notation::new(&CsvReadOptions::new())?);
    let mut types = vec![Candidates::default(); keys.len()];
    for key in listed.iter().flat_map(found) {
        if let Ok(Some(position)) = find_name(&key.name, &names) {
            types[position].narrow(key.value.as_deref(), &notation);
        }
    }
    keys.iter_mut().zip(types).for_each(|(key, ty)| key.shape = ty.shape().optional_if(key.default.is_some()));
    Ok(keys)
}
