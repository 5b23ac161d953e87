//! Tests whether strings hold another string.

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use memchr::memmem::{self, Finder};

use super::slice::char_count;
use crate::data::{PoolVec, View, bool_array};
use crate::kernels::bits::test_each;
use crate::kernels::elementwise::{both_valid, broadcast_len};

/// Where in a string the other must stand.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    End,
    Anywhere,
}

pub fn search(place: Anchor, texts: &ArrayRef, needles: &ArrayRef) -> ArrayRef {
    let nulls = both_valid(texts, needles);
    let (texts, needles) = (texts.as_string_view(), needles.as_string_view());
    if needles.len() == 1 {
        return bool_array(search_constant(place, texts, needles.value(0).as_bytes()), nulls);
    }
    let found = BooleanBuffer::collect_bool(broadcast_len(texts.len(), needles.len()), |row| {
        let (text, needle) = (texts.value(row.min(texts.len() - 1)), needles.value(row));
        match place {
            Anchor::Start => text.starts_with(needle),
            Anchor::End => text.ends_with(needle),
            Anchor::Anywhere => memmem::find(text.as_bytes(), needle.as_bytes()).is_some(),
        }
    });
    bool_array(found, nulls)
}

/// The characters before the first occurrence of each needle, or null where there is none.
pub fn find(texts: &ArrayRef, needles: &ArrayRef) -> ArrayRef {
    let (len, nulls) = (broadcast_len(texts.len(), needles.len()), both_valid(texts, needles));
    let (texts, needles) = (texts.as_string_view(), needles.as_string_view());
    let constant = (needles.len() == 1).then(|| Finder::new(needles.value(0)));
    let positions = PoolVec::from_exact((0..len).map(|row| {
        let text = texts.value(row.min(texts.len() - 1));
        let start = match &constant {
            Some(finder) => finder.find(text.as_bytes()),
            None => memmem::find(text.as_bytes(), needles.value(row).as_bytes()),
        };
        start.map_or(-1, |start| char_count(&text[..start]) as i64)
    }));
    let found = NullBuffer::new(test_each(&positions, |&position| position >= 0));
    positions.into_array(NullBuffer::union(nulls.as_ref(), Some(&found)))
}

pub(super) fn search_constant(place: Anchor, texts: &StringViewArray, needle: &[u8]) -> BooleanBuffer {
    match place {
        Anchor::Start => starts_with(texts, needle),
        Anchor::End => {
            test_texts(texts, |text| text.last() == needle.last() && text.ends_with(needle) || needle.is_empty())
        }
        Anchor::Anywhere => containing(texts, &Finder::new(needle), |_| true),
    }
}

/// The strings that hold the needle and pass `test`.
///
/// Starting a search costs more than a short string does. So where strings follow each other in a buffer, as they do in
/// a page, a search goes on past the end of its own.
pub(super) fn containing(texts: &StringViewArray, finder: &Finder, test: impl Fn(&[u8]) -> bool) -> BooleanBuffer {
    const LONGEST_GAP: usize = 64;
    const AHEAD: usize = 2048;
    let (buffers, needle) = (&texts.data_buffers()[..], finder.needle().len());
    // No match starts in `clear`. One starts at its end if it `was_found`.
    let (mut buffer, mut clear, mut was_found, mut last_end) = (usize::MAX, 0..0, false, 0);
    BooleanBuffer::collect_bool(texts.len(), |row| {
        let view = &texts.views()[row];
        let (len, own_buffer, start) = (view.text_len(), (view >> 64) as u32 as usize, (view >> 96) as usize);
        if len < needle || view.is_inline() {
            return len >= needle && finder.find(view.text(buffers)).is_some() && test(view.text(buffers));
        }
        let (is_near, last_start) = (own_buffer == buffer && start >= clear.start, start + len - needle);
        if !(is_near && start <= clear.end && (was_found || last_start < clear.end)) {
            let ahead = if is_near && start.wrapping_sub(last_end) <= LONGEST_GAP { AHEAD } else { 0 };
            let searched = &buffers[own_buffer][start..buffers[own_buffer].len().min(start + len + ahead)];
            let found = finder.find(searched);
            clear = start..start + found.unwrap_or(searched.len() - needle + 1);
            (buffer, was_found) = (own_buffer, found.is_some());
        }
        last_end = start + len;
        clear.end <= last_start && test(view.text(buffers))
    })
}

/// Most rows are settled by the four bytes that every view holds.
fn starts_with(texts: &StringViewArray, prefix: &[u8]) -> BooleanBuffer {
    let (mut head, mut mask) = ([0; 4], [0; 4]);
    let held = prefix.len().min(head.len());
    head[..held].copy_from_slice(&prefix[..held]);
    mask[..held].fill(u8::MAX);
    let (head, mask, buffers) = (u32::from_le_bytes(head), u32::from_le_bytes(mask), &texts.data_buffers()[..]);
    let may_match = |view: &u128| ((view >> 32) as u32 & mask == head) & (view.text_len() >= prefix.len());
    if held == prefix.len() {
        return test_each(texts.views(), may_match);
    }
    test_each(texts.views(), |view| may_match(view) && view.text(buffers).starts_with(prefix))
}

#[inline]
pub(super) fn test_texts(texts: &StringViewArray, test: impl Fn(&[u8]) -> bool) -> BooleanBuffer {
    let buffers = &texts.data_buffers()[..];
    test_each(texts.views(), |view| test(view.text(buffers)))
}

#[cfg(test)]
mod tests {
    use arrow::array::UInt32Array;

    use super::*;

    #[test]
    fn a_search_that_runs_on_finds_nothing_across_two_strings() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = |len: usize| String::from_iter((0..len).map(|_| random.char('a'..='c')));
        let in_order = StringViewArray::from_iter_values((0..2000).map(|row| text(row * 7 % 40)));
        let rows = UInt32Array::from_iter_values((0..2000).map(|row| if row % 9 == 0 { row / 2 } else { row }));
        let mixed = arrow::compute::take(&in_order, &rows, None).unwrap();
        for needle in (0..16).map(text) {
            for texts in [&in_order, mixed.as_string_view()] {
                let found = search_constant(Anchor::Anywhere, texts, needle.as_bytes());
                assert!(found.iter().eq(texts.iter().flatten().map(|text| text.contains(&needle))), "{needle}");
            }
        }
    }
}
