//! Works out the columns of a `Row` from the files that it is read from.

use std::sync::Arc;

use super::csv::{Candidates, Notation};
use super::keys::keys_above;
use super::layout::names::{find_name, find_names};
use super::paths::Listed;
use super::stored_file::StoredFile;
use super::{CsvReadOptions, Paths};
use crate::data::{ColumnType, DefaultValue, ListType, Member, Shape};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::common_key_type;

/// A file with more was most likely split at the wrong delimiter.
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
    let mut names = Vec::new();
    for file in &files {
        let new = unmatched(file, &find_names(&names, &names_in(file)));
        names.extend(new.into_iter().map(|(name, _)| name));
        check_width(names.len())?;
    }
    // Which name a column goes to is certain only now that all are known.
    let mut columns = vec![(None, false, false); names.len()];
    for file in &files {
        for ((so_far, has_nulls, is_lacked), found) in columns.iter_mut().zip(find_names(&names, &names_in(file))) {
            // A clash is for the scan to report.
            let Ok(found) = found else { continue };
            let shape = found.and_then(|position| file[position].1.clone());
            *is_lacked |= found.is_none();
            *has_nulls |= shape.is_none();
            *so_far = so_far.take().into_iter().chain(shape).reduce(|a, b| widest(&a, &b));
        }
    }
    let member = |(name, (shape, has_nulls, is_lacked)): (&String, (Option<Shape>, bool, bool))| {
        let shape = shape.unwrap_or(Shape::Leaf(ColumnType::String)).optional_if(has_nulls);
        Member { default: is_lacked.then_some(DefaultValue::Null), ..Member::new(name.clone(), shape) }
    };
    Ok(names.into_iter().zip(columns).map(member).collect())
}

fn names_in(file: &FileColumns) -> Vec<&String> {
    file.iter().map(|(name, _)| name).collect()
}

/// The items whose positions are not among those `found`.
fn unmatched<'a, T>(items: &'a [T], found: &[Result<Option<usize>>]) -> Vec<&'a T> {
    let mut left: Vec<_> = items.iter().map(Some).collect();
    found.iter().flatten().flatten().for_each(|&position| left[position] = None);
    left.into_iter().flatten().collect()
}

/// The type that holds the values of both, at any depth. Where none does it is the first, optional if either is.
pub fn widest(first: &Shape, second: &Shape) -> Shape {
    let common = match (first.without_option(), second.without_option()) {
        (Shape::Leaf(a), Shape::Leaf(b)) => widest_leaf(a, b).map(Shape::Leaf),
        (Shape::Tuple(a), Shape::Tuple(b)) if a.len() == b.len() => {
            Some(Shape::Tuple(a.iter().zip(b).map(|(a, b)| widest(a, b)).collect()))
        }
        (row @ Shape::Struct { members: a, .. }, Shape::Struct { members: b, .. }) if row.is_row() => {
            Some(Shape::row(members_of_both(a, b)))
        }
        _ => None,
    };
    common.unwrap_or_else(|| first.without_option().clone()).optional_if(first.is_optional() || second.is_optional())
}

fn widest_leaf(first: &ColumnType, second: &ColumnType) -> Option<ColumnType> {
    match (first, second) {
        (a, b) if a.is_integer() && b.is_float() || a.is_float() && b.is_integer() => Some(ColumnType::Float64),
        (ColumnType::List(a), ColumnType::List(b)) if a.kind == b.kind => {
            Some(ColumnType::List(Arc::new(ListType { item: widest(&a.item, &b.item), kind: a.kind })))
        }
        (a, b) => common_key_type(a, b),
    }
}

fn members_of_both(first: &[Member], second: &[Member]) -> Vec<Member> {
    let [wanted, names] = [first, second].map(|members| Vec::from_iter(members.iter().map(|member| &member.name)));
    let found = find_names(&wanted, &names);
    let lacked = |member: &Member| Member {
        default: Some(DefaultValue::Null),
        ..Member::new(member.name.clone(), member.shape.clone().optional_if(true))
    };
    let merged = first.iter().zip(&found).map(|(member, found)| match found {
        &Ok(Some(other)) => Member {
            default: member.default.or(second[other].default),
            ..Member::new(member.name.clone(), widest(&member.shape, &second[other].shape))
        },
        _ => lacked(member),
    });
    merged.chain(unmatched(second, &found).into_iter().map(lacked)).collect()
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
