//! Finds the columns of a record in an Arrow schema, be it a batch's or a Parquet file's.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{DataType, Fields};

use super::conversion::{Conversion, Dictionaries, with_nulls};
use crate::data::{Column, bool_array};
use crate::error::{Error, ErrorKind, Result};
use crate::io::Layout;
use crate::io::layout::FileColumn;

/// Where one schema has each of [`Layout::columns`].
pub struct Binding {
    pub columns: Vec<BoundColumn>,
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
        let paths = if layout.by_position {
            paths_by_position(layout.columns.len(), fields)?
        } else {
            layout.columns.iter().map(|column| path_by_name(&column.path, fields)).collect::<Result<_>>()?
        };
        let bound = layout.columns.iter().zip(paths).map(|(column, path)| BoundColumn::new(column, path, fields));
        let mut columns = bound.collect::<Result<Vec<_>>>()?;
        for record in &layout.optional_records {
            let first = layout.columns.iter().zip(&mut columns).find(|(own, _)| record.leaves.contains(&own.leaf));
            // Columns that were found by position may be nested otherwise than the record is.
            if let (Some(group), Some((own, bound))) = (&record.group, first)
                && own.path.len() == bound.path.len()
            {
                bound.presences.push((group.len() - 1, record.leaves.start));
            }
        }
        Ok(Self { columns })
    }
}

impl BoundColumn {
    fn new(column: &FileColumn, path: Vec<usize>, fields: &Fields) -> Result<Self> {
        let mut field = &fields[path[0]];
        let mut name = field.name().clone();
        for &position in &path[1..] {
            let DataType::Struct(inner) = field.data_type() else { break };
            field = &inner[position];
            name = format!("{name}.{}", field.name());
        }
        let conversion =
            Conversion::new(field.data_type(), &column.ty).map_err(|error| error.at(format!("column `{name}`")))?;
        Ok(Self { name, path, conversion, leaf: column.leaf, presences: Vec::new() })
    }

    /// The same column in batches that hold nothing else.
    pub fn alone(&self) -> Self {
        Self { path: vec![0; self.path.len()], ..self.clone() }
    }

    /// Fills this column's slots for [`Layout::assemble`], given the array at the start of its path.
    pub fn read(&self, top: &ArrayRef, dictionaries: &Dictionaries, slots: &mut [Option<Column>]) -> Result<()> {
        let (mut array, mut nulls) = (top, None);
        for (depth, &position) in self.path[1..].iter().enumerate() {
            nulls = NullBuffer::union(nulls.as_ref(), array.nulls());
            for &(_, leaf) in self.presences.iter().filter(|presence| presence.0 == depth) {
                slots[leaf] = Some(bool_array(BooleanBuffer::new_set(array.len()), nulls.clone()).into());
            }
            array = array.as_struct().column(position);
        }
        slots[self.leaf] = Some(with_nulls(self.conversion.column(array, dictionaries)?, nulls.as_ref())?);
        Ok(())
    }
}

/// The error for a null in a field that is not an `Option`.
pub fn missing_value(column: &FileColumn) -> Error {
    Error::new(ErrorKind::Data, format!("expected {}, found a null", column.ty))
        .with_help(format!("declare the field as `Option<{}>`", column.ty))
}

fn path_by_name(names: &[String], mut fields: &Fields) -> Result<Vec<usize>> {
    let mut path = Vec::new();
    for (depth, name) in names.iter().enumerate() {
        let found: Vec<_> = fields.iter().map(|field| field.name()).collect();
        let position = Layout::find_name(name, &found).map_err(|error| match depth {
            0 => error,
            _ => error.at(format!("group `{}`", names[..depth].join("."))),
        })?;
        path.push(position);
        match fields[position].data_type() {
            _ if depth + 1 == names.len() => {}
            DataType::Struct(inner) => fields = inner,
            other => {
                let message = format!("expected a group of columns, found {other}");
                return Err(Error::new(ErrorKind::Schema, message)
                    .at(format!("column `{}`", names[..=depth].join(".")))
                    .with_help("declare a single value here, or mark the field `#[record(flatten)]`"));
            }
        }
    }
    Ok(path)
}

/// The first `count` columns, depth first.
fn paths_by_position(count: usize, fields: &Fields) -> Result<Vec<Vec<usize>>> {
    fn push_paths(fields: &Fields, above: &[usize], paths: &mut Vec<Vec<usize>>) {
        for (position, field) in fields.iter().enumerate() {
            let path = [above, &[position]].concat();
            match field.data_type() {
                DataType::Struct(inner) => push_paths(inner, &path, paths),
                _ => paths.push(path),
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
