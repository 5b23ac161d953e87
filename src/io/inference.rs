//! Works out the columns of a `Row` from the files that it is read from.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Paths;
use super::csv::shape_of_cells;
use super::keys::{Key, keys_above};
use super::paths::Listed;
use crate::data::{ColumnType, DefaultValue, ListKind, ListType, Member, Shape, Storage};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::common_key_type;
use crate::runtime::Job;

/// A file with more was most likely split at the wrong delimiter.
pub const MAX_ROW_COLUMNS: usize = 10_000;

/// The name of each column of one file, and the field that holds it. A column of nothing but nulls may have no type.
pub type FileColumns = Vec<(String, Option<Member>)>;

/// The columns that `members_of` finds in the files of `paths`, and then the keys of their directories.
pub fn infer_row(paths: &Paths, members_of: impl FnOnce(&[Listed]) -> Result<Vec<Member>>) -> Result<Shape> {
    let listed = paths.list()?;
    let mut members = members_of(&listed)?;
    let names: HashSet<_> = members.iter().map(|member| member.name.clone()).collect();
    members.extend(keys_of(&listed)?.into_iter().filter(|key| !names.contains(&key.name)));
    row_of(members).map_err(|error| error.at(format!("{paths:?}")))
}

/// What `read` makes of each file that is not bad, or the first error if all are.
pub fn read_each<'a, T: Send>(
    job: &Job,
    listed: &'a [Listed],
    read: impl Fn(&'a Listed) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let outcomes = job.map(listed.iter().collect(), |listed| match read(listed) {
        Err(error) if !can_wait(&error, listed) => Err(error),
        outcome => Ok(outcome),
    })?;
    let is_any_good = outcomes.iter().any(Result::is_ok);
    outcomes.into_iter().filter(|outcome| outcome.is_ok() || !is_any_good).collect()
}

/// Whether a fault is left for a scan to meet, since a filter may rule out the file's directory.
pub fn can_wait(error: &Error, listed: &Listed) -> bool {
    matches!(error.kind(), ErrorKind::Data | ErrorKind::Schema) && found_keys(listed).next().is_some()
}

pub fn row_of(members: Vec<Member>) -> Result<Shape> {
    if members.is_empty() {
        return Err(Error::new(ErrorKind::Schema, "expected at least one column, found none")
            .with_help("a `Row` takes its fields from its input; to accept an empty one, read a struct"));
    }
    Ok(Shape::row(members))
}

/// Every column that some file has, by its exact name. Where one lacks it, it is `None`.
pub fn union_of(files: impl IntoIterator<Item = FileColumns>) -> Result<Vec<Member>> {
    #[derive(Default)]
    struct SoFar {
        name: String,
        typed: Option<Member>,
        has_nulls: bool,
        files: usize,
    }
    let (mut columns, mut positions, mut file_count) = (Vec::<SoFar>::new(), HashMap::new(), 0);
    for file in files {
        file_count += 1;
        for (name, member) in file {
            let position = *positions.entry(name).or_insert_with_key(|name| {
                columns.push(SoFar { name: name.clone(), ..SoFar::default() });
                columns.len() - 1
            });
            let column = &mut columns[position];
            (column.has_nulls, column.files) = (column.has_nulls || member.is_none(), column.files + 1);
            column.typed = column.typed.take().into_iter().chain(member).reduce(|a, b| widest_member(&a, &b));
        }
        check_width(columns.len())?;
    }
    let member = |SoFar { name, typed, has_nulls, files }| {
        let member = typed.unwrap_or_else(|| Member::new(name, Shape::Leaf(ColumnType::String)));
        let storage = Storage { is_complete: member.storage.is_complete && !has_nulls, ..member.storage };
        let member = Member { shape: member.shape.optional_if(has_nulls), storage, ..member };
        if files < file_count { lacked(&member) } else { member }
    };
    Ok(columns.into_iter().map(member).collect())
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
        (Shape::Struct { name, members: a }, Shape::Struct { members: b, .. }) if first == second => {
            Some(Shape::Struct { name, members: a.iter().zip(b).map(|(a, b)| widest_member(a, b)).collect() })
        }
        _ => None,
    };
    common.unwrap_or_else(|| first.without_option().clone()).optional_if(first.is_optional() || second.is_optional())
}

fn widest_leaf(first: &ColumnType, second: &ColumnType) -> Option<ColumnType> {
    use ColumnType::{Date, Decimal, Float64, List, Timestamp};
    match (first, second) {
        (a, b) if a.is_number() && b.is_number() && a.is_float() != b.is_float() => Some(Float64),
        (Decimal(a), Decimal(b)) => Some(Decimal(*a.max(b))),
        (decimal @ Decimal(_), other) | (other, decimal @ Decimal(_)) if other.is_integer() => Some(decimal.clone()),
        (Date, Timestamp) | (Timestamp, Date) => Some(Timestamp),
        (List(a), List(b)) if a.kind == b.kind || a.kind.is_map() && b.kind.is_map() => {
            let kind = if a.kind == b.kind { a.kind } else { ListKind::Entries };
            Some(List(Arc::new(ListType { item: widest(&a.item, &b.item), kind })))
        }
        (a, b) => common_key_type(a, b),
    }
}

fn widest_member(first: &Member, second: &Member) -> Member {
    let storage = first.storage.widest(&second.storage);
    // At another scale the same number has more digits.
    let precision = storage.precision.filter(|_| first.shape.without_option() == second.shape.without_option());
    Member {
        shape: widest(&first.shape, &second.shape),
        default: first.default.or(second.default),
        storage: Storage { precision, ..storage },
        ..first.clone()
    }
}

fn members_of_both(first: &[Member], second: &[Member]) -> Vec<Member> {
    let mut others: HashMap<_, _> = second.iter().map(|member| (&member.name, member)).collect();
    let merged = |member: &Member| {
        others.remove(&member.name).map_or_else(|| lacked(member), |other| widest_member(member, other))
    };
    let mut members: Vec<_> = first.iter().map(merged).collect();
    members.extend(second.iter().filter(|member| others.contains_key(&member.name)).map(lacked));
    members
}

fn lacked(member: &Member) -> Member {
    Member { shape: member.shape.clone().optional_if(true), default: Some(DefaultValue::Null), ..member.clone() }
}

pub fn check_width(columns: usize) -> Result<()> {
    (columns <= MAX_ROW_COLUMNS).then_some(()).ok_or_else(|| {
        Error::new(
            ErrorKind::Limit,
            format!("the files have more than the {MAX_ROW_COLUMNS} columns that a `Row` holds"),
        )
        .with_help("read a struct of the columns that the job needs")
    })
}

fn found_keys(listed: &Listed) -> impl DoubleEndedIterator<Item = Key> {
    keys_above(&listed.file.path, listed.depth).into_iter().filter(|key| key.is_found)
}

fn keys_of(listed: &[Listed]) -> Result<Vec<Member>> {
    let mut members = union_of(listed.iter().map(|file| found_keys(file).rev().map(|key| (key.name, None)).collect()))?;
    let keys: HashSet<_> = listed.iter().flat_map(found_keys).collect();
    for member in &mut members {
        let keys = || keys.iter().filter(|key| key.name == member.name);
        let typed = shape_of_cells(keys().map(|key| key.value.as_deref().filter(|_| !key.may_be_null)))?;
        let is_text = *typed.without_option() == Shape::Leaf(ColumnType::String);
        let text = || Shape::Leaf(ColumnType::String).optional_if(keys().any(|key| key.value.is_none()));
        member.shape = if is_text { text() } else { typed }.optional_if(member.default.is_some());
    }
    Ok(members)
}
