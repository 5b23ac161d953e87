//! Words that stand for the values of a join's build side, so that an inequality of any type compares two integers.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::DataType;

use crate::data::{Chunk, ColumnType, Field, PoolVec, values};
use crate::kernels::decimal_width::{is_narrow, narrow};
use crate::kernels::sort::{NormalizedKeys, SortColumn, sorted_rows};
use crate::kernels::word::{KeyWord, words};

/// The order of the build side's values, ascending or descending.
pub(super) struct Ordinals {
    order: [SortColumn; 1],
    /// The values in order, if they do not fit a word. An ordinal is then the position of the first equal one.
    sorted: Option<NormalizedKeys>,
}

/// For each probe row, the greatest ordinal that comes before its value, or with it.
pub(super) struct Limits {
    pub words: PoolVec<u64>,
    /// The rows that have none.
    pub before_all: PoolVec<u32>,
}

impl Ordinals {
    /// Also returns the ordinal of each value.
    pub fn new(array: &ArrayRef, ty: &ColumnType, descending: bool) -> (Self, PoolVec<u64>) {
        let order = [SortColumn { descending, ..SortColumn::ascending(0, Field::new("", ty.clone(), false)) }];
        let array = if ty.has_two_widths() { narrow(array.clone()) } else { array.clone() };
        if ty.width() <= 8 || ty.has_two_widths() && is_narrow(&array) {
            return (Self { order, sorted: None }, directed(words(&array), descending));
        }
        let chunk = Chunk::from_arrays([array.clone()], array.len());
        let rows = sorted_rows(&NormalizedKeys::new(&chunk, &order));
        let rows = rows.unwrap_or_else(|| PoolVec::from_exact(0..chunk.len() as u32).into_scalars());
        let sorted = NormalizedKeys::new(&chunk.select(rows.clone()), &order);
        let (mut ordinals, mut first) = (PoolVec::scratch(rows.len()), 0);
        for (position, &row) in rows.iter().enumerate() {
            if sorted.compare(first, &sorted, position).is_ne() {
                first = position;
            }
            ordinals[row as usize] = first as u64;
        }
        (Self { order, sorted: Some(sorted) }, ordinals)
    }

    pub fn limits(&self, array: &ArrayRef, is_strict: bool) -> Limits {
        let [SortColumn { field, descending, .. }] = &self.order;
        if let Some(sorted) = &self.sorted {
            let keys = NormalizedKeys::new(&Chunk::from_arrays([array.clone()], array.len()), &self.order);
            let counts = (0..array.len()).map(|row| sorted.count_before(&keys, row, !is_strict) as u64);
            return Limits::before(PoolVec::from_exact(counts));
        }
        if field.ty.has_two_widths() && !is_narrow(array) {
            let mut before_all = PoolVec::new();
            let limits = values::<i128>(array).iter().enumerate().map(|(row, &value)| {
                let limit = match i64::try_from(value).map(|value| value.word()) {
                    Ok(word) => if *descending { !word } else { word }.checked_sub(is_strict.into()),
                    Err(_) => ((value > 0) != *descending).then_some(u64::MAX),
                };
                before_all.extend(limit.is_none().then_some(row as u32));
                limit.unwrap_or(0)
            });
            return Limits { words: PoolVec::from_exact(limits), before_all };
        }
        let words = directed(words(array), *descending);
        if is_strict { Limits::before(words) } else { Limits { words, before_all: PoolVec::new() } }
    }
}

impl Limits {
    fn before(mut words: PoolVec<u64>) -> Self {
        let before_all = (0..).zip(&*words).filter(|(_, word)| **word == 0).map(|(row, _)| row).collect();
        words.iter_mut().for_each(|word| *word = word.saturating_sub(1));
        Self { words, before_all }
    }
}

fn directed(mut words: PoolVec<u64>, descending: bool) -> PoolVec<u64> {
    if descending {
        words.iter_mut().for_each(|word| *word = !*word);
    }
    words
}

/// The rows in which no value is null or NaN, so that an inequality can hold. `None` stands for all.
pub fn comparable_rows(arrays: &[ArrayRef]) -> Option<NullBuffer> {
    let of_array = |array: &ArrayRef| {
        let is_number = match array.data_type() {
            DataType::Float32 => not_nan(values::<f32>(array), f32::is_nan),
            DataType::Float64 => not_nan(values::<f64>(array), f64::is_nan),
            _ => None,
        };
        NullBuffer::union(array.nulls(), is_number.as_ref())
    };
    let each = Vec::from_iter(arrays.iter().map(of_array));
    NullBuffer::union_many(each.iter().map(Option::as_ref)).filter(|rows| rows.null_count() > 0)
}

fn not_nan<T: Copy>(floats: &[T], is_nan: impl Fn(T) -> bool) -> Option<NullBuffer> {
    let has_nan = floats.iter().fold(false, |any, &value| any | is_nan(value));
    has_nan.then(|| BooleanBuffer::collect_bool(floats.len(), |row| !is_nan(floats[row])).into())
}
