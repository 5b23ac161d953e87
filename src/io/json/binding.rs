//! Sets up a decoder: gives each wanted column and group a slot, and the key under which a file has it.

use std::collections::HashMap;

use super::decoder::{Content, Decoder, Slot};
use super::locate::{Field, Members};
use super::seen::Seen;
use crate::data::ColumnType;
use crate::error::Result;
use crate::io::{FileColumn, Layout};

struct Binder<'a> {
    layout: &'a Layout,
    /// By leaf.
    is_wanted: Vec<bool>,
    slots: Vec<Slot>,
    by_path: HashMap<Vec<String>, usize>,
}

impl Decoder {
    /// For some columns of rows like those in `sample`. If they `are_bare`, each is the value of the only column.
    pub fn new(layout: &Layout, columns: &[usize], sample: &Seen, are_bare: bool) -> Result<Self> {
        let mut is_wanted = vec![are_bare; layout.leaf_count];
        columns.iter().for_each(|&column| is_wanted[layout.columns[column].leaf] = true);
        Self::bound(layout, is_wanted, usize::from(are_bare), String::new(), sample)
    }

    fn bound(layout: &Layout, is_wanted: Vec<bool>, depth: usize, name: String, sample: &Seen) -> Result<Self> {
        let mut binder = Binder { layout, is_wanted, slots: Vec::new(), by_path: HashMap::new() };
        let root = binder.field(&layout.columns, depth, name, sample)?;
        Ok(Self { layout: layout.clone(), root, slots: binder.slots, by_path: binder.by_path })
    }
}

impl Binder<'_> {
    /// The field that holds `columns`, whose paths agree in their first `depth` parts.
    fn field(&mut self, columns: &[FileColumn], depth: usize, name: String, sample: &Seen) -> Result<Field> {
        let (slot, path) = (self.slots.len(), columns.first().map_or(&[][..], |column| &column.path[..depth]));
        self.by_path.insert(path.to_vec(), slot);
        if let [column] = columns
            && column.path.len() == depth
        {
            let items = self.items(column, &name, sample)?.map(Box::new);
            self.slots.push(Slot { name, content: Content::Value { column: column.clone(), items } });
            return Ok(Field { slot, members: None });
        }
        let runs = Vec::from_iter(Layout::members(columns, depth));
        let names = Vec::from_iter(runs.iter().map(|run| run[0].path[depth].as_str()));
        let is_entry = depth == 1 && path[0] == Layout::ENTRY;
        let are_numbered = depth == 0 && self.layout.by_position || is_entry || names.starts_with(&["_0", "_1"]);
        let content = Content::Group { presence: self.layout.presence_of(path), are_numbered };
        self.slots.push(Slot { name: name.clone(), content });

        let keys = sample.keys();
        let found = self.layout.find_names(&names, &keys).into_iter().collect::<Result<Vec<_>>>();
        let found = found.map_err(|error| error.with_help("name the key with `#[record(rename = \"..\")]`"))?;
        let (mut fields, mut owners, unseen) = (Vec::new(), vec![None; keys.len()], Seen::default());
        for (position, (run, &key)) in runs.iter().zip(&found).enumerate() {
            key.into_iter().for_each(|key| owners[key] = Some(position));
            let below =
                if name.is_empty() { names[position].to_owned() } else { format!("{name}.{}", names[position]) };
            let sample = key.map_or(&unseen, |key| &sample.members[key].1);
            let is_wanted = run.iter().any(|column| self.is_wanted[column.leaf]);
            fields.push(is_wanted.then(|| self.field(run, depth + 1, below, sample)).transpose()?);
        }
        let mut members = Members::new(fields, are_numbered);
        keys.iter().zip(owners).for_each(|(key, owner)| members.add_key(key, owner));
        for (position, (&name, key)) in names.iter().zip(found).enumerate() {
            if key.is_none_or(|key| keys[key] != name) {
                members.add_key(name, Some(position));
            }
            if key.is_none() && !self.layout.is_row {
                members.add_plain_name(name, position);
            }
        }
        Ok(Field { slot, members: Some(members.into()) })
    }

    fn items(&self, column: &FileColumn, name: &str, sample: &Seen) -> Result<Option<Decoder>> {
        let ColumnType::List(list) = &column.ty else { return Ok(None) };
        let (layout, unseen) = (Layout::of_items(&list.item, list.kind.is_map(), &column.storage), Seen::default());
        let sample = sample.items.as_deref().unwrap_or(&unseen);
        Decoder::bound(&layout, vec![true; layout.leaf_count], 1, format!("{name}[]"), sample).map(Some)
    }
}
