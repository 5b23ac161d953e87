//! Kernels that make new strings. Each row is put together in one reused buffer.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::NullBuffer;
use memchr::memmem::Finder;

use super::slice::char_count;
use crate::data::{ColumnType, PoolVec, Shape, TextBuilder, values};
use crate::kernels::elementwise::{Checked, OnFailure, both_valid, broadcast_len, value_at};
use crate::kernels::list::list_array;

/// `write` appends the text of each row that is not null.
#[inline]
pub fn build_texts(len: usize, nulls: Option<NullBuffer>, mut write: impl FnMut(usize, &mut String)) -> ArrayRef {
    let (mut texts, mut text) = (TextBuilder::with_capacity(len), String::new());
    for row in 0..len {
        text.clear();
        if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
            write(row, &mut text);
        }
        texts.push(&text);
    }
    texts.finish(nulls)
}

#[inline]
pub fn rewrite_each(array: &ArrayRef, mut rewrite: impl FnMut(&str, &mut String)) -> ArrayRef {
    let texts = array.as_string_view();
    build_texts(texts.len(), texts.nulls().cloned(), |row, out| rewrite(texts.value(row), out))
}

pub fn to_uppercase(array: &ArrayRef) -> ArrayRef {
    rewrite_each(array, |text, out| {
        if text.is_ascii() {
            out.push_str(text);
            out.make_ascii_uppercase();
        } else {
            out.extend(text.chars().flat_map(char::to_uppercase));
        }
    })
}

pub fn to_lowercase(array: &ArrayRef) -> ArrayRef {
    rewrite_each(array, |text, out| {
        if text.is_ascii() {
            out.push_str(text);
            out.make_ascii_lowercase();
        } else if text.contains('Σ') {
            // The one letter whose small form depends on its neighbours.
            out.push_str(&text.to_lowercase());
        } else {
            out.extend(text.chars().flat_map(char::to_lowercase));
        }
    })
}

pub fn replace(array: &ArrayRef, separator: &Separator, replacement: &str) -> ArrayRef {
    rewrite_each(array, |text, out| {
        for (position, piece) in separator.split(text).enumerate() {
            out.extend([if position == 0 { "" } else { replacement }, piece]);
        }
    })
}

pub fn concat(left: &ArrayRef, right: &ArrayRef) -> ArrayRef {
    let sides = [left.as_string_view(), right.as_string_view()];
    build_texts(broadcast_len(left.len(), right.len()), both_valid(left, right), |row, out| {
        out.extend(sides.map(|side| side.value(row.min(side.len() - 1))));
    })
}

/// Fills each string up to its width in characters. That fails where a view could not hold the result.
pub fn pad(texts: &ArrayRef, widths: &ArrayRef, fill: char, at_start: bool) -> Checked {
    let (len, nulls) = (broadcast_len(texts.len(), widths.len()), both_valid(texts, widths));
    let (texts, widths) = (texts.as_string_view(), values::<i64>(widths));
    let text = |row: usize| texts.value(row.min(texts.len() - 1));
    let is_too_long = |row| {
        let added = value_at(widths, row).saturating_mul(fill.len_utf8() as i64);
        added.saturating_add(text(row).len() as i64) > u32::MAX.into()
    };
    let nulls = OnFailure::Fail.settle(len, nulls.as_ref(), &is_too_long)?;
    Ok(build_texts(len, nulls, |row, out| {
        let missing = (value_at(widths, row).max(0) as usize).saturating_sub(char_count(text(row)));
        out.push_str(if at_start { "" } else { text(row) });
        out.extend(std::iter::repeat_n(fill, missing));
        out.push_str(if at_start { text(row) } else { "" });
    }))
}

/// A list of the pieces of each string.
#[inline]
pub fn split_each<'a, I: Iterator<Item = &'a str>>(array: &'a ArrayRef, split: impl Fn(&'a str) -> I) -> ArrayRef {
    let (mut pieces, mut count) = (TextBuilder::with_capacity(array.len()), 0);
    let mut offsets = PoolVec::filled(0, array.len() + 1);
    for (end, text) in offsets[1..].iter_mut().zip(array.as_string_view()) {
        for piece in text.into_iter().flat_map(&split) {
            pieces.push(piece);
            count += 1;
        }
        *end = count;
    }
    list_array(
        &Shape::Leaf(ColumnType::String),
        offsets.into_scalars(),
        vec![pieces.finish(None)],
        array.nulls().cloned(),
    )
}

/// A string to cut at, whose search is prepared once and not for each row.
pub struct Separator(Finder<'static>);

impl Separator {
    /// `None` for the empty string.
    pub fn new(text: &str) -> Option<Self> {
        (!text.is_empty()).then(|| Self(Finder::new(text).into_owned()))
    }

    /// As `str::split`.
    #[inline]
    pub fn split<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        let mut rest = Some(text);
        std::iter::from_fn(move || {
            let text = rest?;
            let found = self.0.find(text.as_bytes());
            rest = found.map(|start| &text[start + self.0.needle().len()..]);
            Some(&text[..found.unwrap_or(text.len())])
        })
    }
}
