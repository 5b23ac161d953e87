//! Finds the columns of a record in an Arrow schema, be it a batch's or a Parquet file's.

use std::collections::BTreeMap;
use std::ops::Index;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{DataType, Fields};

use super::conversion::{Conversion, Dictionaries};
use super::infer::type_name;
use crate::data::{Column, bool_array};
use crate::error::{Error, ErrorKind, Place, Result};
use crate::io::Layout;
use crate::io::layout::FileColumn;
use crate::io::layout::names::{all_at_once, no_columns};

/// Where one schema has each of [`Layout::columns`].
pub struct Binding {
    /// Those of the schema.
    pub fields: Fields,
    /// `None` where a default stands in.
    pub columns: Vec<Option<BoundColumn>>,
    /// The columns of a `Row` that cannot be read, and why.
    refused: Vec<(usize, Error)>,
}

#[derive(Clone)]
pub struct BoundColumn {
    /// The name that the input gives it.
    pub name: String,
    /// Its position in the schema, and then in each group on the way down.
    pub path: Vec<usize>,
    pub conversion: Conversion,
    pub leaf: usize,
    /// The optional groups whose presence is read along with this column: their depth and their presence leaf.
    presences: Vec<(usize, usize)>,
}

impl Binding {
    /// Checks every field of the record, whether or not a scan will read it.
    pub fn new(layout: &Layout, fields: &Fields) -> Result<Self> {
        Self::bind(layout, fields, false)
    }

    /// Nobody declared the fields of a `Row`, so one whose type does not fit fails only at [`check`](Self::check).
    pub fn for_scan(layout: &Layout, fields: &Fields) -> Result<Self> {
        Self::bind(layout, fields, layout.is_row)
    }

    /// Fails unless each of `columns` can be read.
    pub fn check(&self, columns: &[usize]) -> Result<()> {
        let refused = self.refused.iter().filter(|(column, _)| columns.contains(column));
        all_at_once(refused.map(|(_, error)| error.clone()).collect())
    }

    fn bind(layout: &Layout, fields: &Fields, is_lazy: bool) -> Result<Self> {
        let (mut problems, mut refused) = (Vec::new(), Vec::new());
        let paths = if layout.by_position {
            paths_by_position(layout.columns.len(), fields)?.into_iter().map(Some).collect()
        } else {
            paths_by_name(layout, fields, &mut problems)
        };
        let bind = |(position, (column, path)): (_, (_, Option<_>))| {
            let refuse = |error| if is_lazy { refused.push((position, error)) } else { problems.push(error) };
            BoundColumn::new(column, path?, fields).map_err(refuse).ok()
        };
        let mut columns: Vec<_> = layout.columns.iter().zip(paths).enumerate().map(bind).collect();
        all_at_once(problems)?;
        for record in &layout.optional_records {
            let inside = layout.columns_in(&record.leaves);
            let inside = layout.columns[inside.clone()].iter().zip(&mut columns[inside]);
            let first = inside.filter_map(|(own, bound)| Some((own, bound.as_mut()?))).next();
            // Columns that were found by position may be nested otherwise than the record is.
            if let (Some(group), Some((own, bound))) = (&record.group, first)
                && own.path.len() == bound.path.len()
            {
                bound.presences.push((group.len() - 1, record.leaves.start));
            }
        }
        Ok(Self { fields: fields.clone(), columns, refused })
    }

    /// Those of `columns` that the input has.
    pub fn present(&self, columns: &[usize]) -> impl Iterator<Item = usize> {
        columns.iter().copied().filter(|&column| self.columns[column].is_some())
    }
}

/// A column that the input has.
impl Index<usize> for Binding {
    type Output = BoundColumn;

    fn index(&self, column: usize) -> &BoundColumn {
        self.columns[column].as_ref().expect("only the columns that the input has are read")
    }
}

impl BoundColumn {
    fn new(column: &FileColumn, path: Vec<usize>, fields: &Fields) -> Result<Self> {
        let mut field = &fields[path[0]];
        let mut name = field.name().clone();
        for &position in &path[1..] {
            let Some(inner) = group_of(field.data_type()) else { break };
            field = &inner[position];
            name = format!("{name}.{}", field.name());
        }
        let conversion = Conversion::new(field, &column.ty).map_err(|error| error.at(Place::column(&name)))?;
        Ok(Self { name, path, conversion, leaf: column.leaf, presences: Vec::new() })
    }

    /// Whether it also tells where a group around it is null.
    pub fn reads_presences(&self) -> bool {
        !self.presences.is_empty()
    }

    /// The same column in batches that hold nothing else.
    pub fn alone(&self) -> Self {
        Self { path: vec![0; self.path.len()], ..self.clone() }
    }

    /// Fills this column's slots for [`Layout::assemble`], given the array at the start of its path.
    pub fn read(&self, top: &ArrayRef, dictionaries: &Dictionaries, slots: &mut [Option<Column>]) -> Result<()> {
        let (mut array, mut nulls) = (top.clone(), None);
        for (depth, &position) in self.path[1..].iter().enumerate() {
            nulls = NullBuffer::union(nulls.as_ref(), array.logical_nulls().as_ref());
            for &(_, leaf) in self.presences.iter().filter(|presence| presence.0 == depth) {
                slots[leaf] = Some(bool_array(BooleanBuffer::new_set(array.len()), nulls.clone()).into());
            }
            array = member_of(&array, position)?;
        }
        // Under a null group lies any value, which must not reach the conversion.
        let absent = nulls.filter(|nulls| nulls.null_count() > 0).map(|nulls| BooleanArray::new(!nulls.inner(), None));
        let masked =
            absent.map(|absent| arrow::compute::nullif(&array, &absent).map_err(Error::internal)).transpose()?;
        slots[self.leaf] = Some(self.conversion.column(masked.as_ref().unwrap_or(&array), dictionaries)?);
        Ok(())
    }
}

/// The error for a null in a field that is not an `Option`.
pub fn missing_value(column: &FileColumn) -> Error {
    Error::new(ErrorKind::Data, format!("expected {}, found a null", column.ty))
        .with_help(format!("declare the field as `Option<{}>`", column.ty))
}

/// How the search for a column ended.
#[derive(Clone)]
enum Search<'a> {
    Found(Vec<usize>),
    /// The group at this depth has these fields, and none with the next name.
    Missing(usize, &'a Fields),
    Failed(Error),
}

fn paths_by_name(layout: &Layout, fields: &Fields, problems: &mut Vec<Error>) -> Vec<Option<Vec<usize>>> {
    let searches = search(layout, &layout.columns, &[], fields);
    let mut by_group = BTreeMap::new();
    for column in
        layout.lacking(&searches.iter().map(|search| matches!(search, Search::Missing(..))).collect::<Vec<_>>())
    {
        let (&Search::Missing(depth, found), path) = (&searches[column], &layout.columns[column].path) else {
            continue;
        };
        by_group.entry(&path[..depth]).or_insert((found, Vec::new())).1.push(path[depth].clone());
    }
    for (group, (found, mut wanted)) in by_group {
        wanted.dedup();
        problems.push(in_group(no_columns(&wanted, &names_of(found)), group));
    }
    let path = |search| match search {
        Search::Found(path) => Some(path),
        Search::Missing(..) => None,
        Search::Failed(error) => {
            problems.push(error);
            None
        }
    };
    searches.into_iter().map(path).collect()
}

/// Looks for each of `columns` among `fields`, which are those of the group at the path `above`.
fn search<'a>(layout: &Layout, columns: &[FileColumn], above: &[usize], fields: &'a Fields) -> Vec<Search<'a>> {
    let depth = above.len();
    let is_in_group = |column: &FileColumn| column.path.len() > depth + 1;
    let runs = || Layout::members(columns, depth);
    let found = layout.find_names(&Vec::from_iter(runs().map(|run| &run[0].path[depth])), &names_of(fields));
    let search_run = |(run, found): (&[FileColumn], Result<Option<usize>>)| {
        let (names, path) = (&run[0].path, |position| [above, &[position]].concat());
        let outcome = match found {
            Ok(Some(position)) if !is_in_group(&run[0]) => Search::Found(path(position)),
            Ok(Some(position)) => match group_of(fields[position].data_type()) {
                Some(inner) => return search(layout, run, &path(position), inner),
                None => {
                    let message =
                        format!("expected a group of columns, found {}", type_name(fields[position].data_type()));
                    let error = Error::new(ErrorKind::Schema, message)
                        .with_help("declare a single value here, or mark the field `#[record(flatten)]`");
                    Search::Failed(error.at(Place::column(&names[..=depth].join("."))))
                }
            },
            Ok(None) => Search::Missing(depth, fields),
            Err(error) => Search::Failed(in_group(error, &names[..depth])),
        };
        vec![outcome; run.len()]
    };
    runs().zip(found).flat_map(search_run).collect()
}

/// pandas stores the bins of a `cut` as a dictionary of groups.
fn group_of(ty: &DataType) -> Option<&Fields> {
    match ty {
        DataType::Struct(fields) => Some(fields),
        DataType::Dictionary(_, values) if let DataType::Struct(fields) = &**values => Some(fields),
        _ => None,
    }
}

fn member_of(groups: &ArrayRef, position: usize) -> Result<ArrayRef> {
    let Some(coded) = groups.as_any_dictionary_opt() else { return Ok(groups.as_struct().column(position).clone()) };
    arrow::compute::take(coded.values().as_struct().column(position), coded.keys(), None).map_err(Error::internal)
}

fn names_of(fields: &Fields) -> Vec<&String> {
    fields.iter().map(|field| field.name()).collect()
}

fn in_group(error: Error, group: &[String]) -> Error {
    if group.is_empty() { error } else { error.at(format!("group `{}`", group.join("."))) }
}

/// The first `count` columns, depth first.
fn paths_by_position(count: usize, fields: &Fields) -> Result<Vec<Vec<usize>>> {
    fn push_paths(fields: &Fields, above: &[usize], paths: &mut Vec<Vec<usize>>) {
        for (position, field) in fields.iter().enumerate() {
            let path = [above, &[position]].concat();
            match group_of(field.data_type()) {
                Some(inner) => push_paths(inner, &path, paths),
                None => paths.push(path),
            }
        }
    }
    let mut paths = Vec::new();
    push_paths(fields, &[], &mut paths);
    if paths.len() < count {
        return Err(Error::new(ErrorKind::Schema, format!("expected {count} columns, found {}", paths.len()))
            .with_help("read a shorter tuple, or a struct to take the columns by name"));
    }
    paths.truncate(count);
    Ok(paths)
}
