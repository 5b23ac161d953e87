//! Single values, for literals and for error messages. Kernels never see them.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, StringViewArray};

use crate::data::{ColumnType, PoolVec, null_array, values, write_value};
use crate::kernels::cast::cast;
use crate::kernels::decimal_width::{narrow, widen};
use crate::kernels::list::exact_bytes;

/// One value, whose type is known from elsewhere.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Null,
    Bool(bool),
    /// An integer, or the integer that a column holds for a decimal, a date or the like.
    Exact(i128),
    /// The bits of an `f64`, which holds any `f32` too.
    Float(u64),
    Text(Arc<str>),
    List(OneList),
}

/// An array that holds one list.
#[derive(Clone, Debug)]
pub struct OneList(ArrayRef);

impl PartialEq for OneList {
    fn eq(&self, other: &Self) -> bool {
        *self.0 == *other.0
    }
}

impl Eq for OneList {}

impl Hash for OneList {
    fn hash<H: Hasher>(&self, state: &mut H) {
        exact_bytes(&self.0).row(0).data().hash(state);
    }
}

/// In characters.
const LONGEST_SHOWN: usize = 100;
const WHOLE: ColumnType = ColumnType::Decimal(0);

impl Scalar {
    pub fn float(value: f64) -> Self {
        Self::Float(value.to_bits())
    }

    /// The first value of an array.
    pub fn first_of(array: &ArrayRef, ty: &ColumnType) -> Self {
        let exact = |decimals| Self::Exact(values::<i128>(&widen(decimals))[0]);
        match ty {
            _ if array.is_null(0) => Self::Null,
            ColumnType::Bool => Self::Bool(array.as_boolean().value(0)),
            ColumnType::String => Self::Text(array.as_string_view().value(0).into()),
            ColumnType::Float32 => Self::float(values::<f32>(array)[0].into()),
            ColumnType::Float64 => Self::float(values::<f64>(array)[0]),
            ColumnType::List(_) => Self::List(OneList(array.slice(0, 1))),
            _ if ty.is_wide() => exact(array),
            _ => exact(&cast(array, ty, &WHOLE).expect("every integer is a decimal")),
        }
    }

    /// An array of length 1.
    pub(super) fn to_array(&self, ty: &ColumnType) -> ArrayRef {
        let converted = |array, from| cast(&array, from, ty).expect("a literal fits its type");
        match self {
            Self::Null => null_array(ty, 1),
            Self::Bool(value) => Arc::new(BooleanArray::from(vec![*value])),
            Self::Text(text) => Arc::new(StringViewArray::from_iter_values([text])),
            Self::List(list) => list.0.clone(),
            Self::Exact(value) if *ty == ColumnType::Uuid => PoolVec::filled(*value, 1).into_array(None),
            Self::Float(bits) => {
                converted(PoolVec::filled(f64::from_bits(*bits), 1).into_array(None), &ColumnType::Float64)
            }
            Self::Exact(value) => {
                let from = if ty.has_two_widths() { ty } else { &WHOLE };
                converted(narrow(PoolVec::filled(*value, 1).into_array(None)), from)
            }
        }
    }

    /// The same number in another number type, unless that would round it or overflow.
    pub(super) fn exactly(&self, from: &ColumnType, to: &ColumnType) -> Option<Self> {
        // Floats and decimals convert by the printed digits, so coming back unchanged would prove nothing.
        let is_approximate =
            [(from, to), (to, from)].iter().any(|(a, b)| a.is_float() && matches!(b, ColumnType::Decimal(_)));
        if is_approximate || *from == ColumnType::Bool {
            return None;
        }
        let there = cast(&self.to_array(from), from, to).ok()?;
        let back = cast(&there, to, from).ok()?;
        (Self::first_of(&back, from) == *self).then(|| Self::first_of(&there, to))
    }

    /// The value as Rust prints it.
    pub(super) fn display(&self, ty: &ColumnType) -> impl fmt::Display {
        fmt::from_fn(move |f| match (self, ty) {
            (Self::Null, _) => f.write_str("None"),
            (Self::Bool(value), _) => write!(f, "{value}"),
            (Self::Text(text), _) => match text.char_indices().nth(LONGEST_SHOWN) {
                Some((end, _)) => write!(f, "{:?}..", &text[..end]),
                None => write!(f, "{text:?}"),
            },
            (Self::Float(bits), ColumnType::Float32) => write!(f, "{:?}", f64::from_bits(*bits) as f32),
            (Self::Float(bits), _) => write!(f, "{:?}", f64::from_bits(*bits)),
            (Self::Exact(value), _) => {
                let mut text = Vec::new();
                write_value(*value, ty, &mut text);
                f.write_str(&String::from_utf8_lossy(&text))
            }
            (Self::List(list), _) => write!(f, "[{} items]", list.0.as_list::<i64>().value_length(0)),
        })
    }
}
