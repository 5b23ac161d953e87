//! Tests whether values are among a list of constants.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::BooleanBuffer;
use hashbrown::HashSet;

use super::bits::test_each;
use super::cast::{cast, to_wide_integers};
use super::compare::{CompareOp, compare};
use super::elementwise::map_values;
use crate::data::{ColumnType, View, bool_array, values};

/// Up to this many vectorized comparisons take less time than a lookup for each row.
const FEW: usize = 8;

/// Its members are what `==` finds equal to a constant, so both zeros are one member and NaN is none.
pub enum ValueSet {
    Few(Vec<ArrayRef>),
    Numbers(HashSet<i128>),
    Texts(HashSet<Box<[u8]>>),
}

impl ValueSet {
    /// Each constant is an array of one value, which is not null.
    pub fn new(constants: Vec<ArrayRef>, ty: &ColumnType) -> Self {
        match ty {
            _ if constants.len() <= FEW => Self::Few(constants),
            ColumnType::Bool | ColumnType::List(_) => Self::Few(constants),
            ColumnType::String => {
                Self::Texts(constants.iter().map(|text| text.as_string_view().value(0).as_bytes().into()).collect())
            }
            _ => Self::Numbers(constants.iter().map(|number| values::<i128>(&keys(number, ty, -1))[0]).collect()),
        }
    }

    pub fn test(&self, array: &ArrayRef, ty: &ColumnType) -> ArrayRef {
        let found = match self {
            Self::Few(constants) => constants.iter().fold(BooleanBuffer::new_unset(array.len()), |found, constant| {
                &found | compare(CompareOp::Equal, (array, ty), (constant, ty)).as_boolean().values()
            }),
            Self::Numbers(set) => test_each(values::<i128>(&keys(array, ty, -2)), |key| set.contains(key)),
            Self::Texts(set) => {
                let (views, buffers) = (array.as_string_view().views(), array.as_string_view().data_buffers());
                test_each(views, |view| set.contains(view.text(buffers)))
            }
        };
        bool_array(found, array.nulls().cloned())
    }
}

/// An `i128` for each value, equal where the values are. No other float has a negative key.
fn keys(array: &ArrayRef, ty: &ColumnType, key_of_nan: i128) -> ArrayRef {
    if !ty.is_float() {
        return to_wide_integers(array);
    }
    let floats = cast(array, ty, &ColumnType::Float64).expect("every float is an `f64`");
    map_values(&floats, |value: f64| if value.is_nan() { key_of_nan } else { (value + 0.0).to_bits().into() })
}
