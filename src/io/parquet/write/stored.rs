//! How each type of value is stored: its plain bytes, and the order that its statistics follow.

use arrow::buffer::{BooleanBuffer, Buffer};
use bytemuck::Pod;
use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::file::statistics::{Statistics, ValueStatistics};

use crate::data::{PoolVec, View};

/// Longer bounds are cut, or one long string would swell the footer.
const MAX_BOUND_BYTES: usize = 64;

/// A way to store values of type `V`.
pub trait PhysicalEncoding<V: Pod> {
    /// Whether two values are stored alike, which the two zeros of a float are not.
    #[inline]
    fn same(&self, a: &V, b: &V) -> bool {
        bytemuck::bytes_of(a) == bytemuck::bytes_of(b)
    }

    /// The bytes of a value beyond those that every value of its type takes.
    #[inline]
    fn extra_bytes(&self, _value: &V) -> usize {
        0
    }

    fn write_plain(&self, values: &[V], out: &mut PoolVec<u8>);

    /// The least and the greatest.
    fn bounds(&self, values: &[V]) -> Option<[V; 2]>;

    /// `None` for a type that has no NaN.
    fn count_nans(&self, _values: &[V]) -> Option<u64> {
        None
    }

    fn statistics(&self, summary: &Summary<V>) -> Statistics;
}

/// What the statistics say of a page or a chunk.
pub struct Summary<V> {
    pub bounds: Option<[V; 2]>,
    pub nulls: u64,
    pub nans: Option<u64>,
}

impl<V: Copy> Summary<V> {
    fn with_bounds_as<T>(&self, convert: impl Fn(V) -> T) -> ValueStatistics<T> {
        let (min, max) = self.bounds.map(|[min, max]| (convert(min), convert(max))).unzip();
        ValueStatistics::new(min, max, None, Some(self.nulls), false).with_nan_count(self.nans)
    }
}

/// Booleans, given as a byte each.
pub struct Flags;
/// Integers in at least 32 bits, floats and dates.
pub struct Numbers;
/// This many big-endian bytes, whatever the width in memory.
pub struct Decimals(pub usize);
/// String views, with the buffers that they point into.
pub struct Texts<'a>(pub &'a [Buffer]);

impl PhysicalEncoding<u8> for Flags {
    fn write_plain(&self, values: &[u8], out: &mut PoolVec<u8>) {
        let bits = BooleanBuffer::collect_bool(values.len(), |index| values[index] != 0);
        out.extend_from_slice(&bits.values()[..values.len().div_ceil(8)]);
    }

    fn bounds(&self, values: &[u8]) -> Option<[u8; 2]> {
        ordered_bounds(values.iter().copied())
    }

    fn statistics(&self, summary: &Summary<u8>) -> Statistics {
        summary.with_bounds_as(|value| value != 0).into()
    }
}

macro_rules! integers {
    ($($integer:ty => $stored:ty),*) => {$(
        impl PhysicalEncoding<$integer> for Numbers {
            fn write_plain(&self, values: &[$integer], out: &mut PoolVec<u8>) {
                write_each(values, out, |value| (value as $stored).to_le_bytes());
            }

            fn bounds(&self, values: &[$integer]) -> Option<[$integer; 2]> {
                ordered_bounds(values.iter().copied())
            }

            fn statistics(&self, summary: &Summary<$integer>) -> Statistics {
                summary.with_bounds_as(|value| value as $stored).into()
            }
        }
    )*};
}

integers!(i8 => i32, i16 => i32, i32 => i32, i64 => i64, u8 => i32, u16 => i32, u32 => i32, u64 => i64);

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl PhysicalEncoding<$float> for Numbers {
            fn write_plain(&self, values: &[$float], out: &mut PoolVec<u8>) {
                write_each(values, out, <$float>::to_le_bytes);
            }

            fn bounds(&self, values: &[$float]) -> Option<[$float; 2]> {
                bounds_by(values.iter().copied().filter(|value| !value.is_nan()), <$float>::lt)
            }

            fn count_nans(&self, values: &[$float]) -> Option<u64> {
                Some(values.iter().filter(|value| value.is_nan()).count() as u64)
            }

            fn statistics(&self, summary: &Summary<$float>) -> Statistics {
                // Engines put NaN above all numbers, and would skip it by bounds that leave it out. A bound of zero covers both.
                let bounds = summary.bounds.filter(|_| summary.nans.unwrap_or(0) == 0);
                let bounds = bounds.map(|[min, max]| [if min == 0.0 { -0.0 } else { min }, if max == 0.0 { 0.0 } else { max }]);
                Summary { bounds, ..*summary }.with_bounds_as(|value| value).into()
            }
        }
    )*};
}

floats!(f32, f64);

impl<V: Pod + Ord + Into<i128>> PhysicalEncoding<V> for Decimals {
    fn write_plain(&self, values: &[V], out: &mut PoolVec<u8>) {
        match self.0 {
            16 => write_each(values, out, |value| value.into().to_be_bytes()),
            width => values.iter().for_each(|&value| out.extend_from_slice(&value.into().to_be_bytes()[16 - width..])),
        }
    }

    fn bounds(&self, values: &[V]) -> Option<[V; 2]> {
        ordered_bounds(values.iter().copied())
    }

    fn statistics(&self, summary: &Summary<V>) -> Statistics {
        summary
            .with_bounds_as(|value| FixedLenByteArray::from(value.into().to_be_bytes()[16 - self.0..].to_vec()))
            .into()
    }
}

impl PhysicalEncoding<u128> for Texts<'_> {
    #[inline]
    fn same(&self, a: &u128, b: &u128) -> bool {
        a == b || (!a.is_inline() && *a as u64 == *b as u64 && a.text(self.0) == b.text(self.0))
    }

    #[inline]
    fn extra_bytes(&self, view: &u128) -> usize {
        view.text_len()
    }

    fn write_plain(&self, views: &[u128], out: &mut PoolVec<u8>) {
        let mut position = out.len();
        let end = position + views.iter().map(|view| size_of::<u32>() + view.text_len()).sum::<usize>();
        out.resize_scratch(end + size_of::<u128>());
        let bytes = &mut **out;
        for view in views {
            // A view starts with the length, and a short string follows it just as in a page.
            bytes[position..][..size_of::<u128>()].copy_from_slice(&view.to_le_bytes());
            position += size_of::<u32>();
            if !view.is_inline() {
                bytes[position..][..view.text_len()].copy_from_slice(view.text(self.0));
            }
            position += view.text_len();
        }
        out.truncate(end);
    }

    fn bounds(&self, views: &[u128]) -> Option<[u128; 2]> {
        let prefix = |view: &u128| ((view >> 32) as u32).swap_bytes();
        let is_less =
            |a: &u128, b: &u128| prefix(a).cmp(&prefix(b)).then_with(|| a.text(self.0).cmp(b.text(self.0))).is_lt();
        bounds_by(views.iter().copied(), is_less)
    }

    fn statistics(&self, summary: &Summary<u128>) -> Statistics {
        let Some([min, max]) = &summary.bounds else { return summary.with_bounds_as(|_| ByteArray::new()).into() };
        let (min, max) = (String::from_utf8_lossy(min.text(self.0)), String::from_utf8_lossy(max.text(self.0)));
        let (below, above) = (&min[..min.floor_char_boundary(MAX_BOUND_BYTES)], short_upper_bound(&max));
        ValueStatistics::<ByteArray>::new(Some(below.into()), Some((*above).into()), None, Some(summary.nulls), false)
            .with_min_is_exact(below == min)
            .with_max_is_exact(above == max)
            .into()
    }
}

/// The text itself if it is short. Otherwise its start, with the last character that has a successor raised.
fn short_upper_bound(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(MAX_BOUND_BYTES)];
    let raise = |(position, last): (usize, char)| Some(format!("{}{}", &start[..position], (last..=char::MAX).nth(1)?));
    let raised = (start != text).then(|| start.char_indices().rev().find_map(raise));
    raised.flatten().unwrap_or_else(|| text.to_owned())
}

fn write_each<V: Copy, const WIDTH: usize>(values: &[V], out: &mut PoolVec<u8>, bytes_of: impl Fn(V) -> [u8; WIDTH]) {
    let start = out.len();
    out.resize_scratch(start + values.len() * WIDTH);
    out[start..].as_chunks_mut().0.iter_mut().zip(values).for_each(|(slot, &value)| *slot = bytes_of(value));
}

fn ordered_bounds<V: Copy + Ord>(values: impl Iterator<Item = V>) -> Option<[V; 2]> {
    bounds_by(values, V::lt)
}

fn bounds_by<V: Copy>(mut values: impl Iterator<Item = V>, is_less: impl Fn(&V, &V) -> bool) -> Option<[V; 2]> {
    let first = values.next()?;
    Some(values.fold([first; 2], |[min, max], value| {
        [if is_less(&value, &min) { value } else { min }, if is_less(&max, &value) { value } else { max }]
    }))
}
