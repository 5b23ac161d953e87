//! Minimum and maximum, in the order that keys have.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::BooleanBuffer;

use super::{Accumulator, AggregateFunction, Definition, offer};
use crate::data::{Column, ColumnType, PoolVec, TextBuilder, bool_array, null_array, values, with_native};
use crate::error::Result;
use crate::expr::Expr;
use crate::kernels::combine::concat;
use crate::kernels::decimal_width::widen;
use crate::kernels::gather::{flatten, retain_column};
use crate::kernels::list::key_bytes;
use crate::kernels::simd::vectorized;
use crate::kernels::sliding;
use crate::kernels::word::KeyWord;

#[derive(Debug, PartialEq)]
pub struct Min;

impl Definition for Min {
    fn name(&self) -> &'static str {
        "min"
    }

    fn result_type(&self, argument: &ColumnType) -> ColumnType {
        argument.clone()
    }

    fn accumulator(&self, input: &Expr) -> Box<dyn Accumulator> {
        extreme_of::<false>(input.ty())
    }

    fn allows_empty_groups(&self, input: &ColumnType) -> bool {
        !matches!(input, ColumnType::String | ColumnType::List(_))
    }

    fn merged_by(&self) -> Option<AggregateFunction> {
        Some(Self.into())
    }
}

#[derive(Debug, PartialEq)]
pub struct Max;

impl Definition for Max {
    fn name(&self) -> &'static str {
        "max"
    }

    fn result_type(&self, argument: &ColumnType) -> ColumnType {
        argument.clone()
    }

    fn accumulator(&self, input: &Expr) -> Box<dyn Accumulator> {
        extreme_of::<true>(input.ty())
    }

    fn allows_empty_groups(&self, input: &ColumnType) -> bool {
        !matches!(input, ColumnType::String | ColumnType::List(_))
    }

    fn merged_by(&self) -> Option<AggregateFunction> {
        Some(Self.into())
    }
}

fn extreme_of<const IS_MAX: bool>(ty: &ColumnType) -> Box<dyn Accumulator> {
    match ty {
        _ if ty.has_two_widths() => Box::new(Number::<i128, IS_MAX>::default()),
        ColumnType::List(_) => Box::new(List::<IS_MAX>::new(ty)),
        ColumnType::Bool => Box::new(Flag::<IS_MAX>::default()),
        _ => with_native!(ty.physical(),
            T => Box::new(Number::<T, IS_MAX>::default()),
            _ => Box::new(Text::<IS_MAX>::default())
        ),
    }
}

struct Number<T, const IS_MAX: bool>(PoolVec<T>);

impl<T: KeyWord, const IS_MAX: bool> Default for Number<T, IS_MAX> {
    fn default() -> Self {
        Self(PoolVec::new())
    }
}

impl<T: KeyWord, const IS_MAX: bool> Number<T, IS_MAX> {
    const NONE: T = if IS_MAX { T::LEAST } else { T::GREATEST };

    fn at_full_width(input: &ArrayRef) -> ArrayRef {
        if size_of::<T>() == size_of::<i128>() { widen(input) } else { input.clone() }
    }

    #[inline(always)]
    fn further(extreme: T, value: T) -> T {
        let is_beyond = if IS_MAX { extreme.is_before(value) } else { value.is_before(extreme) };
        std::hint::select_unpredictable(is_beyond, value, extreme)
    }
}

impl<T: KeyWord, const IS_MAX: bool> Accumulator for Number<T, IS_MAX> {
    fn grow(&mut self, groups: usize) {
        self.0.resize(groups, Self::NONE);
    }

    fn slide(&mut self, frames: &[[u32; 2]], input: &[ArrayRef]) -> Option<()> {
        self.0 = sliding::extremes(values(&Self::at_full_width(&input[0])), frames, Self::NONE, Self::further);
        Some(())
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        let input = Self::at_full_width(&input[0]);
        let values = values::<T>(&input);
        if let [only] = &mut *self.0 {
            *only = vectorized(
                #[inline(always)]
                || values.iter().copied().fold(*only, Self::further),
            );
            return Ok(());
        }
        offer(&mut self.0, groups, values, |extreme, value| {
            *extreme = Self::further(*extreme, value);
            true
        });
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef> {
        Ok(self.0.into_array(None))
    }
}

#[derive(Default)]
struct Flag<const IS_MAX: bool>(Vec<bool>);

impl<const IS_MAX: bool> Accumulator for Flag<IS_MAX> {
    fn grow(&mut self, groups: usize) {
        self.0.resize(groups, !IS_MAX);
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        for (&group, value) in groups.iter().zip(input[0].as_boolean().values()) {
            let extreme = &mut self.0[group as usize];
            *extreme = if IS_MAX { *extreme | value } else { *extreme & value };
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef> {
        Ok(bool_array(BooleanBuffer::from(self.0), None))
    }
}

/// Strings have no greatest value to start from, so a group without one has a null state.
#[derive(Default)]
struct Text<const IS_MAX: bool>(Vec<Option<String>>);

impl<const IS_MAX: bool> Accumulator for Text<IS_MAX> {
    fn grow(&mut self, groups: usize) {
        self.0.resize(groups, None);
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        for (&group, value) in groups.iter().zip(input[0].as_string_view()) {
            let (extreme, Some(value)) = (&mut self.0[group as usize], value) else { continue };
            if extreme.as_deref().is_none_or(|extreme| if IS_MAX { extreme < value } else { value < extreme }) {
                value.clone_into(extreme.get_or_insert_default());
            }
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef> {
        let mut texts = TextBuilder::with_capacity(self.0.len());
        self.0.iter().for_each(|text| texts.push(text.as_deref().unwrap_or_default()));
        Ok(texts.finish(self.0.contains(&None).then(|| self.0.iter().map(Option::is_some).collect())))
    }
}

struct List<const IS_MAX: bool> {
    /// The key bytes of each group's extreme. A group without one has none.
    keys: Vec<Vec<u8>>,
    /// Where each group's extreme is among the `candidates`, of which the first is a null.
    rows: PoolVec<u32>,
    candidates: Vec<ArrayRef>,
    len: usize,
}

impl<const IS_MAX: bool> List<IS_MAX> {
    fn new(ty: &ColumnType) -> Self {
        Self { keys: Vec::new(), rows: PoolVec::new(), candidates: vec![null_array(ty, 1)], len: 1 }
    }

    fn extremes(&self) -> Result<ArrayRef> {
        let rows = PoolVec::from_exact(self.rows.iter().copied()).into_scalars();
        Ok(flatten(&Column::Flat(concat(&self.candidates)?).select(&rows)))
    }
}

impl<const IS_MAX: bool> Accumulator for List<IS_MAX> {
    fn grow(&mut self, groups: usize) {
        self.keys.resize(groups, Vec::new());
        self.rows.resize(groups, 0);
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        let (keys, mut picked) = (key_bytes(&input[0]), PoolVec::new());
        for (row, &group) in groups.iter().enumerate().filter(|&(row, _)| input[0].is_valid(row)) {
            let (extreme, key) = (&mut self.keys[group as usize], keys.value(row));
            if extreme.is_empty() || if IS_MAX { **extreme < *key } else { *key < **extreme } {
                key.clone_into(extreme);
                self.rows[group as usize] = (self.len + picked.len()) as u32;
                picked.push(row as u32);
            }
        }
        if !picked.is_empty() {
            self.len += picked.len();
            self.candidates.push(retain_column(&Column::Flat(input[0].clone()).select(&picked.into_scalars())));
        }
        // Drops the candidates that have been beaten.
        if self.len > 2 * self.rows.len() + groups.len() {
            self.candidates = vec![self.candidates[0].clone(), self.extremes()?];
            self.rows = (1..=self.rows.len() as u32).collect();
            self.len = 1 + self.rows.len();
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef> {
        self.extremes()
    }
}
