//! Makes the columns of a layout from the values that have been located. The items of a list are a record of their own.

use std::collections::HashMap;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::BooleanBuffer;

use super::JsonReadOptions;
use super::locate::{Field, REPEATED};
use super::seen::Seen;
use super::times::Times;
use super::values::{Text, ValueParser};
use crate::data::{Column, ColumnType, ListKind, ListType, Member, PoolVec, Shape, bool_array};
use crate::error::Result;
use crate::io::text::input::PADDING;
use crate::io::{FileColumn, Layout};
use crate::kernels::gather::flatten;
use crate::kernels::json::{Scanned, Scanner, Span};
use crate::kernels::list::{ListParts, in_key_order, list_array};

pub struct Decoder {
    pub layout: Layout,
    pub root: Field,
    pub slots: Vec<Slot>,
    pub by_path: HashMap<Vec<String>, usize>,
}

/// A column or a group that is read.
pub struct Slot {
    /// As messages show it, such as `address.city` or `tags[]`. It is empty for a whole row.
    pub name: String,
    pub content: Content,
}

pub enum Content {
    Group { presence: Option<usize>, are_numbered: bool },
    Value { column: FileColumn, items: Option<Box<Decoder>> },
}

/// A row that does not fit, and the value that is to blame.
#[derive(Clone, Copy)]
pub struct Rejected<'a> {
    pub row: usize,
    pub slot: &'a Slot,
    /// Empty if the key is missing, or [`REPEATED`].
    pub value: Span,
}

impl Decoder {
    /// The slots that one row takes.
    pub fn width(&self) -> usize {
        self.slots.len()
    }

    /// Passes a row, and appends its slots.
    #[inline(always)]
    pub fn locate(&self, scanner: &mut Scanner, slots: &mut Vec<Span>) -> Scanned {
        self.root.locate(scanner, self.add_row(slots))
    }

    #[inline(always)]
    fn add_row<'s>(&self, slots: &'s mut Vec<Span>) -> &'s mut [Span] {
        let start = slots.len();
        slots.resize(start + self.width(), Span::default());
        &mut slots[start..]
    }

    /// Returns what [`Layout::assemble`] takes, and each bad row with its first bad value.
    pub fn decode(&self, text: Text, slots: &[Span]) -> (Vec<Option<Column>>, Vec<Rejected<'_>>) {
        let (rows, width) = (slots.len() / self.width(), self.width());
        let (mut read, mut rejected, mut spans) = (vec![None; self.layout.leaf_count], Vec::new(), Vec::new());
        for (position, slot) in self.slots.iter().enumerate() {
            spans.clear();
            spans.extend(slots.chunks_exact(width).map(|row| row[position]));
            let reject = |row: usize| Rejected { row, slot, value: spans[row] };
            if spans.contains(&REPEATED) {
                rejected.extend((0..rows).filter(|&row| spans[row] == REPEATED).map(reject));
            }
            match &slot.content {
                &Content::Group { presence, are_numbered } => {
                    let fits = |span: Span| match text.padded[span.start as usize] {
                        b'n' => !slot.name.is_empty(),
                        first => first == b'{' || first == b'[' && are_numbered,
                    };
                    rejected.extend((0..rows).filter(|&row| !spans[row].is_empty() && !fits(spans[row])).map(reject));
                    if let Some(leaf) = presence {
                        read[leaf] = Some(bool_array(BooleanBuffer::new_set(rows), text.nulls(&spans)).into());
                    }
                }
                Content::Value { column: FileColumn { leaf, ty: ColumnType::List(ty), .. }, items: Some(items) } => {
                    read[*leaf] = Some(items.lists(ty, slot, text, &spans, &mut rejected).into());
                }
                Content::Value { column, .. } => {
                    let mut parser = ValueParser { text, spans: &spans, rejected: Vec::new() };
                    read[column.leaf] = Some(parser.parse(column).into());
                    rejected.extend(parser.rejected.into_iter().map(reject));
                }
            }
        }
        let lacks = |path: &[String]| {
            let slot = *self.by_path.get(path)?;
            Some(BooleanBuffer::collect_bool(rows, |row| slots[row * width + slot].is_empty()))
        };
        for missing in self.layout.complete_rows(&mut read, rows, lacks) {
            let slot = self.by_path[&self.layout.columns[missing.column].path];
            rejected.push(Rejected {
                row: missing.row,
                slot: &self.slots[slot],
                value: slots[missing.row * width + slot],
            });
        }
        rejected.sort_by_key(|rejected| rejected.row);
        rejected.dedup_by_key(|rejected| rejected.row);
        (read, rejected)
    }

    /// The lists in `slot`, whose items this decodes. An object is a list of pairs.
    fn lists<'a>(
        &'a self,
        ty: &ListType,
        slot: &'a Slot,
        text: Text,
        spans: &[Span],
        rejected: &mut Vec<Rejected<'a>>,
    ) -> ArrayRef {
        let (mut scanner, mut slots, mut offsets) = (Scanner::new(text.padded), Vec::new(), PoolVec::filled(0, 1));
        let pair = self.root.members.as_ref().filter(|members| members.are_numbered && members.fields.len() == 2);
        let reject = |row: usize| Rejected { row, slot, value: spans[row] };
        for (row, span) in spans.iter().enumerate() {
            if span.has_value(text.padded) {
                scanner.at = span.start as usize;
                let is_list = match (scanner.peek(), pair) {
                    (b'[', _) => scanner.each(|scanner| self.locate(scanner, &mut slots)).is_ok(),
                    (b'{', Some(pair)) => {
                        scanner.each(|scanner| pair.locate_entry(scanner, self.add_row(&mut slots))).is_ok()
                    }
                    _ => false,
                };
                let len = slots.len() / self.width() - offsets[row] as usize;
                if !is_list || matches!(ty.kind, ListKind::Array(fixed) if fixed != len) {
                    rejected.push(reject(row));
                }
            }
            offsets.push((slots.len() / self.width()) as i64);
        }
        let (items, bad_items) = self.decode(text, &slots);
        let row_of = |item: usize| offsets.partition_point(|&offset| offset as usize <= item) - 1;
        rejected.extend(bad_items.into_iter().map(|item| Rejected { row: row_of(item.row), ..item }));
        // Only the presence of a record without any column is unknown.
        let nulls = || Column::nulls(&ColumnType::Bool, slots.len() / self.width());
        let leaves = items.into_iter().map(|leaf| flatten(&leaf.unwrap_or_else(nulls))).collect();
        let lists = list_array(&ty.item, offsets.into_scalars(), leaves, text.nulls(spans));
        if ty.kind != ListKind::Map {
            return lists;
        }
        let maps = in_key_order(&lists, &ty.item);
        let (all, kept) = (ListParts::of(&lists), ListParts::of(&maps));
        let has_repeats = |&row: &usize| kept.range(row).len() < all.range(row).len();
        rejected.extend((0..maps.len()).filter(has_repeats).map(|row| Rejected { value: REPEATED, ..reject(row) }));
        maps
    }
}

/// An array, and the rows whose value does not fit its type.
type Converted = (ArrayRef, Vec<usize>);

/// A function that converts values of JSON, which are empty where there is none.
pub fn converter(ty: &ColumnType) -> Result<impl Fn(&[&[u8]]) -> Converted + use<>> {
    let layout = Layout::of(&Shape::row(vec![Member::new("value", Shape::Leaf(ty.clone()).optional_if(true))]));
    let (decoder, times) = (Decoder::new(&layout, &[0], &Seen::default(), true)?, Times::new(&JsonReadOptions::new())?);
    Ok(move |values: &[&[u8]]| {
        let mut padded = Vec::new();
        let append = |value: &&[u8]| {
            padded.extend_from_slice(value);
            Span::new(padded.len() - value.len()..padded.len())
        };
        let spans = Vec::from_iter(values.iter().map(append));
        padded.extend_from_slice(&[0; PADDING]);
        let (mut read, rejected) = decoder.decode(Text::new(&padded, &times), &spans);
        let array = flatten(&read.remove(0).expect("the only column is read"));
        (array, rejected.iter().map(|rejected| rejected.row).collect())
    })
}
