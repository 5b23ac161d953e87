//! A stable sort for rows that fit the cache.
//!
//! A run of rows is sorted by the leading bits in which its current digit varies, and each tie that is left becomes a
//! new run. So constant keys and common prefixes cost one pass, and later keys are read only where they decide.

use std::ops::Range;

use super::normalized_keys::{Digit, MOST_TEXT_DIGITS, NormalizedKeys};
use crate::data::{PoolVec, Rows};
use crate::kernels::word::bounds;

const RADIX_BITS: u32 = 11;
/// Below this, clearing and summing the counters costs more than comparing.
const SHORTEST_RADIX_RUN: usize = 512;

/// The rows in order, or `None` if that is the order they have.
pub fn sorted_rows(digits: &NormalizedKeys) -> Option<Rows> {
    if digits.is_sorted() {
        return None;
    }
    let len = digits.rows();
    let mut rows = PoolVec::from_exact(0..len as u32);
    let (mut items, mut spare) = (PoolVec::scratch(len), PoolVec::scratch(len));
    let mut runs = vec![Run { rows: 0..len, key: 0, depth: 0 }];
    while let Some(run) = runs.pop() {
        let len = run.rows.len();
        refine(digits, &run, &mut rows[run.rows.clone()], &mut items[..len], &mut spare[..len], &mut runs);
    }
    Some(rows.into_scalars())
}

/// Rows that are equal up to the digit at `depth` of `key`.
struct Run {
    rows: Range<usize>,
    key: usize,
    depth: usize,
}

fn refine(
    digits: &NormalizedKeys,
    run: &Run,
    rows: &mut [u32],
    items: &mut [u64],
    spare: &mut [u64],
    runs: &mut Vec<Run>,
) {
    let key = &digits.keys[run.key];
    if run.depth == MOST_TEXT_DIGITS {
        return rows.sort_by(|&a, &b| digits.compare(a as usize, digits, b as usize));
    }
    let slots = items.iter_mut().zip(&*rows);
    match key {
        Digit::Word(words) => slots.for_each(|(item, &row)| *item = words[row as usize]),
        Digit::Text(texts) => slots.for_each(|(item, &row)| *item = texts.digit(row as usize, run.depth)),
    }
    let mut sort_later = |rows: Range<usize>, equal_digit: Option<u64>| match (equal_digit, key) {
        (None, _) => runs.push(Run { rows, ..*run }),
        (Some(digit), Digit::Text(texts)) if texts.goes_on_after(digit) => {
            runs.push(Run { rows, key: run.key, depth: run.depth + 1 });
        }
        _ if run.key + 1 < digits.keys.len() => runs.push(Run { rows, key: run.key + 1, depth: 0 }),
        _ => {}
    };
    let (least, greatest) = bounds(items);
    if least == greatest {
        return sort_later(run.rows.clone(), Some(least));
    }

    // Each item becomes its digit's leading bits above its row. Rows ascend within a run, which keeps the sort stable.
    let is_short = rows.len() < SHORTEST_RADIX_RUN;
    let varying_bits = (greatest - least).ilog2() + 1;
    let sorted_bits = varying_bits.min(if is_short { 32 } else { 2 * RADIX_BITS });
    let dropped_bits = varying_bits - sorted_bits;
    items
        .iter_mut()
        .zip(&*rows)
        .for_each(|(item, &row)| *item = (*item - least) >> dropped_bits << 32 | u64::from(row));
    let sorted = if is_short {
        items.sort_unstable();
        items
    } else if sorted_bits <= RADIX_BITS {
        counting_sort(items, spare, 32);
        spare
    } else {
        counting_sort(items, spare, 32);
        counting_sort(spare, items, 32 + RADIX_BITS);
        items
    };
    rows.iter_mut().zip(&*sorted).for_each(|(row, &item)| *row = item as u32);

    let mut start = run.rows.start;
    for tie in sorted.chunk_by(|a, b| a >> 32 == b >> 32) {
        if tie.len() > 1 {
            sort_later(start..start + tie.len(), (dropped_bits == 0).then(|| (tie[0] >> 32) + least));
        }
        start += tie.len();
    }
}

fn counting_sort(items: &[u64], sorted: &mut [u64], shift: u32) {
    let radix_of = |item: u64| (item >> shift) as usize % (1 << RADIX_BITS);
    let mut next = [0_u32; 1 << RADIX_BITS];
    items.iter().for_each(|&item| next[radix_of(item)] += 1);
    next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for &item in items {
        let place = &mut next[radix_of(item)];
        sorted[*place as usize] = item;
        *place += 1;
    }
}
