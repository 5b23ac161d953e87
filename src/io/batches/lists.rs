//! Converts Arrow's lists, maps and binary values. The items of a list are bound and read like a record of their own.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, UInt8Array};
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::{DataType, Field, FieldRef, Fields};

use super::{Binding, Dictionaries, missing_value};
use crate::data::{ListKind, ListType, PoolVec, Shape, Storage};
use crate::error::{Error, ErrorKind, Place, Result};
use crate::io::Layout;
use crate::kernels::gather::flatten;
use crate::kernels::list::{ListParts, in_key_order, list_array};

pub struct ListConversion {
    ty: Arc<ListType>,
    layout: Layout,
    binding: Binding,
}

/// The field of the items of any kind of list.
pub fn item_of(ty: &DataType) -> Option<&FieldRef> {
    use DataType::{FixedSizeList, LargeList, LargeListView, List, ListView, Map};
    match ty {
        List(item) | LargeList(item) | FixedSizeList(item, _) | ListView(item) | LargeListView(item) | Map(item, _) => {
            Some(item)
        }
        _ => None,
    }
}

impl ListConversion {
    /// `None` if `from` is no list of the right kind.
    pub fn new(from: &DataType, ty: &Arc<ListType>) -> Option<Result<Self>> {
        let is_bytes =
            ty.is_bytes() && (from.is_string() || from.is_binary() || matches!(from, DataType::FixedSizeBinary(_)));
        let mut item = if is_bytes { Field::new("", DataType::UInt8, true) } else { Field::clone(item_of(from)?) };
        let is_pair = matches!(&ty.item, Shape::Tuple(items) if items.len() == 2);
        let is_entry = ty.kind.is_map() || is_pair && matches!(from, DataType::Map(..));
        if is_entry {
            let DataType::Struct(fields) = item.data_type() else { return None };
            let [key, value] = &fields[..] else { return None };
            let named = |field: &Field, name| field.clone().with_name(name);
            item = Field::new_struct("", vec![named(key, "key"), named(value, "value")], true);
        }
        let layout = Layout::of_items(&ty.item, is_entry, &Storage::default());
        let binding = Binding::new(&layout, &Fields::from(vec![item.with_name(&layout.columns.first()?.path[0])]));
        Some(binding.map(|binding| Self { ty: ty.clone(), layout, binding }))
    }

    pub fn apply(&self, lists: &ArrayRef) -> Result<ArrayRef> {
        let parts = take_apart(lists)?;
        if let ListKind::Array(len) = self.ty.kind
            && let Some(row) = (0..lists.len()).find(|&row| parts.range(row).len() != len && lists.is_valid(row))
        {
            let message = format!("expected {}, found a list of {}", self.ty, parts.range(row).len());
            return Err(Error::new(ErrorKind::Data, message).with_help("declare the field as a `Vec`"));
        }
        let (mut slots, dictionaries) = (vec![None; self.layout.leaf_count], Dictionaries::default());
        for column in self.binding.columns.iter().flatten() {
            let read = column.read(&parts.leaves[0], &dictionaries, &mut slots);
            read.map_err(|error| error.at(Place::column(&column.name)))?;
        }
        let items = self.layout.assemble(&Vec::from_iter(0..slots.len()), slots, parts.items()).map_err(|missing| {
            let column = &self.layout.columns[missing.column];
            missing_value(column).at(Place::column(&column.name()))
        })?;
        let lists =
            list_array(&self.ty.item, parts.offsets, items.columns().map(|leaf| flatten(&leaf)).collect(), parts.nulls);
        if self.ty.kind != ListKind::Map {
            return Ok(lists);
        }
        let maps = in_key_order(&lists, &self.ty.item);
        if ListParts::of(&maps).items() < items.len() {
            return Err(Error::new(ErrorKind::Data, "a map has the same key twice")
                .with_help(format!("declare the field as `Vec<{}>`, which keeps every entry", self.ty.item)));
        }
        Ok(maps)
    }
}

/// The items, whatever their type, are the only leaf.
fn take_apart(lists: &ArrayRef) -> Result<ListParts> {
    let widened = |offsets: &[i32]| PoolVec::from_exact(offsets.iter().map(|&offset| offset.into())).into_scalars();
    let (offsets, items): (ScalarBuffer<i64>, ArrayRef) = match lists.data_type() {
        DataType::List(_) => (widened(lists.as_list::<i32>().offsets()), lists.as_list::<i32>().values().clone()),
        DataType::LargeList(_) => {
            (lists.as_list::<i64>().offsets().inner().clone(), lists.as_list::<i64>().values().clone())
        }
        DataType::Map(..) => (widened(lists.as_map().offsets()), Arc::new(lists.as_map().entries().clone())),
        DataType::LargeBinary => {
            let bytes = lists.as_binary::<i64>();
            (bytes.offsets().inner().clone(), Arc::new(UInt8Array::new(bytes.values().clone().into(), None)))
        }
        other => {
            let usual = item_of(other).map_or(DataType::LargeBinary, |item| DataType::LargeList(item.clone()));
            return take_apart(&arrow::compute::cast(lists, &usual).map_err(Error::internal)?);
        }
    };
    Ok(ListParts::of(&ListParts { offsets, leaves: vec![items], nulls: lists.nulls().cloned() }.into_array()))
}
