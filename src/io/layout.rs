//! Which column of a file holds which leaf of a record. Stored files depend on these rules.
//!
//! | Record | File |
//! |---|---|
//! | struct | a column per field, found by name |
//! | struct or tuple in a field | a group: nested in Parquet, Arrow and JSON, `outer.inner` in CSV |
//! | `#[record(flatten)]` field | its fields, beside the outer ones |
//! | tuple or bare value | found by position, and flattened: structs give their fields, other values `_0`, `_1`, `_1_0` |
//! | newtype, or tuple of one | what is inside |
//! | list | a list column, whose items are laid out like a field named `element`; a map's have a `key` and a `value` |
//! | `Option` of a record | the same columns, nullable; `None` where the group is null or else all its columns are |

pub(crate) mod names;
mod options;
mod sparse;

use std::collections::HashMap;
use std::ops::Range;

use arrow::array::ArrayRef;
use arrow::buffer::{BooleanBuffer, NullBuffer};

use crate::data::{Chunk, Column, ColumnType, Member, PoolVec, RowShapes, Shape, Storage, bool_array};
use crate::error::{Error, Result};

/// The file columns of a record type.
#[derive(Clone, Debug)]
pub struct Layout {
    /// In the order of the record's leaves.
    pub columns: Vec<FileColumn>,
    /// Inner ones come before the one that holds them.
    pub optional_records: Vec<OptionalRecord>,
    /// Whether columns are found by position, not by name.
    pub by_position: bool,
    /// Whether the record is a `Row`, which leaves out no field of a file and matches names exactly.
    pub is_row: bool,
    pub leaf_count: usize,
    /// Outer ones come before those that they hold.
    defaults: Vec<DefaultField>,
}

/// A field that a file may lack.
#[derive(Clone, Debug)]
struct DefaultField {
    leaves: Range<usize>,
    /// One value for each leaf.
    values: Vec<ArrayRef>,
    /// As [`FileColumn::within`].
    within: Option<usize>,
    /// How many groups hold it.
    depth: usize,
}

#[derive(Clone, Debug)]
pub struct FileColumn {
    /// The groups that hold the column, then its own name.
    pub path: Vec<String>,
    pub leaf: usize,
    pub ty: ColumnType,
    /// Whether the field itself is an `Option`.
    pub optional: bool,
    /// The presence leaf of the nearest `Option` of a record around the field.
    pub within: Option<usize>,
    pub storage: Storage,
}

#[derive(Clone, Debug)]
pub struct OptionalRecord {
    /// Its presence leaf, then all the leaves inside it.
    pub leaves: Range<usize>,
    /// The path of the group that stands for it, unless its columns are flattened.
    pub group: Option<Vec<String>>,
}

/// A null in a field that is not an `Option`.
#[derive(Debug)]
pub struct MissingValue {
    /// A position in [`Layout::columns`].
    pub column: usize,
    pub row: usize,
}

impl FileColumn {
    pub fn name(&self) -> String {
        self.path.join(".")
    }

    pub fn is_nullable(&self) -> bool {
        self.optional || self.within.is_some()
    }
}

impl Layout {
    /// The name of the group that holds the key and the value of a map's entry.
    pub const ENTRY: &str = "key_value";

    pub fn of(shape: &Shape) -> Self {
        let by_position = !matches!(shape.innermost(), Shape::Struct { .. });
        let mut layout = Self {
            columns: Vec::new(),
            optional_records: Vec::new(),
            by_position,
            is_row: shape.is_row(),
            leaf_count: 0,
            defaults: Vec::new(),
        };
        layout.add(shape, &[], Name::Position(String::new()), None);
        layout
    }

    /// The layout of the items of a list, as one field. `is_entry` says that they are the pairs of a map.
    pub fn of_items(item: &Shape, is_entry: bool, storage: &Storage) -> Self {
        let field = match item {
            Shape::Tuple(pair) if is_entry => {
                let members = vec![Member::new("key", pair[0].clone()), Member::new("value", pair[1].clone())];
                Member::new(Self::ENTRY, Shape::row(members))
            }
            _ => Member::new("element", item.clone()),
        };
        let by_position = matches!(field.shape.without_newtypes(), Shape::Tuple(_));
        let is_row = RowShapes::of(item) != *RowShapes::NONE;
        let mut layout = Self { by_position, is_row, ..Self::of(&Shape::row(vec![field.stored_as(storage.clone())])) };
        // Only the values of a map can be JSON text.
        layout.columns.first_mut().filter(|_| is_entry).into_iter().for_each(|key| key.storage.is_json = false);
        layout
    }

    /// Cuts the columns of a group, whose paths agree in their first `depth` parts, into those of each of its members.
    pub fn members(columns: &[FileColumn], depth: usize) -> impl Iterator<Item = &[FileColumn]> {
        let is_in_group = move |column: &FileColumn| column.path.len() > depth + 1;
        columns.chunk_by(move |a, b| is_in_group(a) && is_in_group(b) && a.path[depth] == b.path[depth])
    }

    /// The presence leaf of the group at a path, if that is optional.
    pub fn presence_of(&self, group: &[String]) -> Option<usize> {
        let record = self.optional_records.iter().find(|record| record.group.as_deref() == Some(group));
        record.map(|record| record.leaves.start)
    }

    /// Given which columns a file does not have, the positions of those for which no default stands in.
    pub fn lacking(&self, is_missing: &[bool]) -> Vec<usize> {
        let mut is_lacking = is_missing.to_vec();
        for columns in self.defaults.iter().map(|field| self.columns_in(&field.leaves)) {
            if !is_missing[columns.clone()].contains(&false) {
                is_lacking[columns].fill(false);
            }
        }
        (0..self.columns.len()).filter(|&column| is_lacking[column]).collect()
    }

    /// The positions in `columns` of those that hold any of `leaves`.
    pub fn columns_in(&self, leaves: &Range<usize>) -> Range<usize> {
        let first_from = |leaf| self.columns.partition_point(|column| column.leaf < leaf);
        first_from(leaves.start)..first_from(leaves.end)
    }

    /// The same, where every `Option` is `None` in a file that lacks it, as in one that is older than its column.
    #[cfg(feature = "delta")]
    pub fn with_absent_as_none(mut self) -> Self {
        let mut types = vec![ColumnType::Bool; self.leaf_count];
        self.columns.iter().for_each(|column| types[column.leaf] = column.ty.clone());
        let records = self.optional_records.iter().rev().map(|record| record.leaves.clone());
        let values = self.columns.iter().filter(|column| column.optional).map(|column| column.leaf..column.leaf + 1);
        let nulls = |leaves: Range<usize>| DefaultField {
            values: types[leaves.clone()].iter().map(|ty| crate::data::null_array(ty, 1)).collect(),
            leaves,
            within: None,
            depth: 0,
        };
        let nulls = Vec::from_iter(records.chain(values).map(nulls));
        self.defaults.splice(..0, nulls);
        self
    }

    /// Gives each group the name that its first column now has for it.
    pub fn rename_groups(&mut self) {
        for record in 0..self.optional_records.len() {
            let first = self.columns_in(&self.optional_records[record].leaves).start;
            if let (Some(group), Some(column)) = (&mut self.optional_records[record].group, self.columns.get(first)) {
                *group = column.path[..group.len()].to_vec();
            }
        }
    }

    /// The same, where no default stands in for the column at `position`.
    pub fn requiring(mut self, position: usize) -> Self {
        let leaf = self.columns[position].leaf;
        let first = self.own_presences(&self.columns[position]).map_or(leaf, |presences| presences.start);
        self.defaults.retain(|field| field.leaves != (first..leaf + 1));
        self
    }

    /// The presence leaves that are null just where `column` is, as that of an `Option` of a newtype is.
    ///
    /// `None` if the column is in an `Option` that it does not stand for alone.
    pub fn own_presences(&self, column: &FileColumn) -> Option<Range<usize>> {
        let around = || self.optional_records.iter().filter(|record| record.leaves.contains(&column.leaf));
        let own = column.leaf - around().count()..column.leaf;
        let is_own = |OptionalRecord { leaves, group }: &_| {
            group.is_none() && leaves.start >= own.start && leaves.end == column.leaf + 1
        };
        around().all(is_own).then_some(own)
    }

    /// Gives the columns other names, which also makes them flat and gives a CSV file a header.
    pub fn renamed(mut self, names: &[String]) -> Result<Self> {
        if names.len() != self.columns.len() {
            let own = self.columns.iter().map(FileColumn::name).collect::<Vec<_>>().join(", ");
            let message = format!("expected {} column names, found {}", self.columns.len(), names.len());
            return Err(Error::plan(message).with_help(format!("give `column_names` one name for each of: {own}")));
        }
        self.columns.iter_mut().zip(names).for_each(|(column, name)| column.path = vec![name.clone()]);
        self.optional_records.iter_mut().for_each(|record| record.group = None);
        self.by_position = false;
        Ok(self)
    }

    /// Fails unless a reader could tell the columns apart by name.
    pub fn check_names_differ(&self) -> Result<()> {
        // How many columns so far have a path that starts so.
        let (mut counts, mut previous) = (HashMap::<&[String], usize>::new(), &[][..]);
        for FileColumn { path, .. } in &self.columns {
            // Columns may share a group only if they stand together, and never a whole path.
            let open = path.iter().zip(previous).take_while(|(a, b)| a == b).count();
            let taken = &path[..path.len().min(previous.len()).min(open + 1)];
            if counts.contains_key(taken) {
                return Err(name_clash(taken));
            }
            (1..=path.len()).for_each(|len| *counts.entry(&path[..len]).or_default() += 1);
            previous = path;
        }
        // Two groups of one name that stand together would merge, and one's nulls would hide the other's values.
        for record in &self.optional_records {
            if let Some(group) = &record.group
                && counts.get(&group[..]).is_some_and(|&count| count > self.columns_in(&record.leaves).len())
            {
                return Err(name_clash(group));
            }
        }
        Ok(())
    }

    /// The positions in `columns` that a scan of `leaves` must read. An optional record is read whole or not at all.
    pub fn columns_for(&self, leaves: &[usize]) -> Vec<usize> {
        let mut is_needed = vec![false; self.leaf_count];
        leaves.iter().for_each(|&leaf| is_needed[leaf] = true);
        for record in &self.optional_records {
            let inside = &mut is_needed[record.leaves.clone()];
            if inside.contains(&true) {
                inside.fill(true);
            }
        }
        (0..self.columns.len()).filter(|&position| is_needed[self.columns[position].leaf]).collect()
    }

    /// Makes the chunk of `leaves` from what was read, and checks it for nulls in plain fields.
    ///
    /// `read` has a slot per leaf of the record. A reader fills those of [`columns_for`](Self::columns_for), null wherever
    /// a group around them is, and may fill the presence leaf of a group. It leaves empty those that the file lacks.
    pub fn assemble(
        &self,
        leaves: &[usize],
        mut read: Vec<Option<Column>>,
        rows: usize,
    ) -> Result<Chunk, MissingValue> {
        self.find_presences(&mut read, rows);
        self.fill_defaults(&mut read, rows);
        let first = |(column, rows): (_, BooleanBuffer)| Some(MissingValue { column, row: rows.set_indices().next()? });
        if let Some(missing) = self.missing_values(&read).find_map(first) {
            return Err(missing);
        }
        // Only the presence of a record without any column is still unknown.
        let take = |&leaf: &usize| read[leaf].take().unwrap_or_else(|| Column::nulls(&ColumnType::Bool, rows));
        Ok(Chunk::new(leaves.iter().map(take).collect(), rows))
    }

    /// A record whose presence has not been read is there where any of its values is.
    fn find_presences(&self, read: &mut [Option<Column>], rows: usize) {
        for record in &self.optional_records {
            let (presence, inner) = read[record.leaves.clone()].split_at_mut(1);
            if presence[0].is_none() {
                let any_value = inner.iter().flatten().map(valid_rows).reduce(|a, b| &a | &b);
                presence[0] =
                    any_value.map(|present| bool_array(BooleanBuffer::new_set(rows), Some(present.into())).into());
            }
        }
    }

    /// The position of each plain column that has nulls, and the rows where no `None` around it accounts for them.
    fn missing_values(&self, read: &[Option<Column>]) -> impl Iterator<Item = (usize, BooleanBuffer)> {
        self.columns.iter().enumerate().filter(|(_, column)| !column.optional).filter_map(|(position, column)| {
            let nulls = !read[column.leaf].as_ref()?.validity()?.inner();
            let Some(presence) = column.within else { return Some((position, nulls)) };
            // In a record that is not read, only a default has filled the column.
            Some((position, &nulls & &valid_rows(read[presence].as_ref()?)))
        })
    }

    fn fill_defaults(&self, read: &mut [Option<Column>], rows: usize) {
        for field in &self.defaults {
            if read[field.leaves.clone()].iter().any(Option::is_some) {
                continue;
            }
            let absent =
                |leaf: usize| read[leaf].as_ref().map_or_else(|| Some(NullBuffer::new_null(rows)), Column::validity);
            let nulls = field.within.and_then(absent);
            for (slot, value) in read[field.leaves.clone()].iter_mut().zip(field.values.iter().cloned()) {
                *slot = Some(match nulls.clone() {
                    None => Column::Constant { value, len: rows },
                    nulls => Column::Indexed { values: value, rows: PoolVec::filled(0, rows).into_scalars(), nulls },
                });
            }
        }
    }

    fn add(&mut self, shape: &Shape, groups: &[String], name: Name, within: Option<usize>) {
        let is_bare = matches!(&name, Name::Position(position) if position.is_empty());
        let own_path = |name: &str| [groups, &[if is_bare { "_0" } else { name }.to_owned()]].concat();
        let group = match &name {
            Name::Field(name) => Some(own_path(name)),
            Name::Position(_) => None,
        };
        let inside = group.as_deref().unwrap_or(groups);
        let (Name::Field(text) | Name::Position(text)) = &name;
        match shape {
            Shape::Leaf(ty) => {
                let leaf = self.next_leaf();
                let (path, storage) = (own_path(text), Storage::default());
                self.columns.push(FileColumn { path, leaf, ty: ty.clone(), optional: false, within, storage });
            }
            Shape::Optional(inner) if inner.needs_presence() => {
                let presence = self.next_leaf();
                let group =
                    group.filter(|_| matches!(inner.without_newtypes(), Shape::Tuple(_) | Shape::Struct { .. }));
                self.add(inner, groups, name, Some(presence));
                self.optional_records.push(OptionalRecord { leaves: presence..self.leaf_count, group });
            }
            Shape::Optional(leaf) => {
                self.add(leaf, groups, name, within);
                self.columns.last_mut().into_iter().for_each(|column| column.optional = true);
            }
            Shape::Tuple(items) if items.len() == 1 => self.add(&items[0], groups, name, within),
            Shape::Tuple(items) if group.is_some() => {
                self.add(&Shape::row(Member::numbered(items)), groups, name, within);
            }
            Shape::Tuple(items) => {
                for (position, item) in items.iter().enumerate() {
                    self.add(item, inside, Name::Position(format!("{text}_{position}")), within);
                }
            }
            Shape::Struct { members, .. } => {
                for member in members {
                    let name = match member.is_flattened() {
                        true => Name::Position(String::new()),
                        false => Name::Field(member.name.to_string()),
                    };
                    if let Some(default) = member.default.filter(|_| !member.shape.is_open()) {
                        let leaves = self.leaf_count..self.leaf_count + member.shape.leaf_count();
                        let values = default.leaves(&member.shape);
                        self.defaults.push(DefaultField { leaves, values, within, depth: inside.len() });
                    }
                    let first = self.columns.len();
                    self.add(&member.shape, inside, name, within);
                    for column in &mut self.columns[first..] {
                        column.storage = column.storage.within(&member.storage);
                    }
                }
            }
        }
    }

    fn next_leaf(&mut self) -> usize {
        self.leaf_count += 1;
        self.leaf_count - 1
    }
}

/// What a part of a record is called by the part that holds it.
enum Name {
    /// A struct or tuple with this name is a group.
    Field(String),
    /// A struct or tuple with this name is flattened.
    Position(String),
}

fn valid_rows(column: &Column) -> BooleanBuffer {
    column.validity().map_or_else(|| BooleanBuffer::new_set(column.len()), NullBuffer::into_inner)
}

fn name_clash(path: &[String]) -> Error {
    Error::plan(format!("two columns would be named `{}`", path.join(".")))
        .with_help("name the columns with `.column_names([..])`, or select into a struct first")
}

#[cfg(test)]
mod tests {
    use arrow::array::create_array;

    use super::*;
    use crate::data::testing::{leaf, optional, record};

    fn int() -> Shape {
        leaf(ColumnType::Int32)
    }

    fn names(shape: &Shape) -> Vec<String> {
        Layout::of(shape).columns.iter().map(FileColumn::name).collect()
    }

    #[test]
    fn fields_make_groups_and_positions_are_flattened() {
        let (pair, point) = (Shape::Tuple(vec![int(), int()]), record([("x", int())]));
        assert_eq!(names(&int()), ["_0"]);
        assert_eq!(
            names(&Shape::Tuple(vec![int(), pair.clone(), optional(point.clone())])),
            ["_0", "_1_0", "_1_1", "x"]
        );
        assert_eq!(names(&record([("p", optional(point.clone())), ("t", pair)])), ["p.x", "t._0", "t._1"]);
        let flattened =
            Shape::Struct { name: "Test", members: vec![Member { flatten: true, ..Member::new("p", point) }] };
        assert_eq!(names(&record([("g", flattened)])), ["g.x"]);
    }

    #[test]
    fn names_that_a_reader_would_confuse_are_refused() {
        let differ = |items: &[&Shape]| {
            Layout::of(&Shape::Tuple(items.iter().copied().cloned().collect())).check_names_differ().is_ok()
        };
        let (x, y) = (record([("x", int())]), record([("y", int())]));
        let (g_x, g_y) = (record([("g", x.clone())]), record([("g", y.clone())]));
        assert!(differ(&[&x, &y, &g_x]));
        assert!(!differ(&[&x, &y, &x]));
        assert!(!differ(&[&g_x, &x, &g_y]));
        assert!(!differ(&[&g_x, &record([("g", int())])]));
        assert!(!differ(&[&g_x, &record([("g", optional(y))])]));
    }

    #[test]
    fn a_flattened_record_is_absent_where_all_its_columns_are_null() {
        let layout = Layout::of(&Shape::Tuple(vec![int(), optional(record([("a", int()), ("b", optional(int()))]))]));
        assert_eq!((layout.columns_for(&[0]), layout.columns_for(&[1])), (vec![0], vec![1, 2]));
        let assemble =
            |a: ArrayRef, b: ArrayRef| layout.assemble(&[1], vec![None, None, Some(a.into()), Some(b.into())], 2);
        let chunk = assemble(create_array!(Int32, [Some(1), None]), create_array!(Int32, [None, None])).unwrap();
        assert_eq!(Vec::from_iter(&chunk.column(0).validity().unwrap()), [true, false]);
        let missing = assemble(create_array!(Int32, [Some(1), None]), create_array!(Int32, [5, 6])).unwrap_err();
        assert_eq!((missing.column, missing.row), (1, 1));
    }

    #[test]
    fn a_record_without_columns_still_gets_its_presence_leaf() {
        let layout = Layout::of(&optional(record([])));
        assert_eq!(layout.assemble(&[0], vec![None], 2).unwrap().width(), 1);
    }
}
