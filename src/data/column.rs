//! The physical forms of a column.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};

use super::{ColumnType, PoolVec, null_array};

/// Positions in an array or a chunk.
pub type Rows = ScalarBuffer<u32>;

/// The values of one leaf column, in whichever form was cheapest to make.
///
/// A kernel uses the forms that it can gain from, and flattens the others.
#[derive(Clone, Debug)]
pub enum Column {
    Flat(ArrayRef),
    /// One value, as an array of length 1, that stands for `len` rows.
    Constant {
        value: ArrayRef,
        len: usize,
    },
    /// `values[rows[i]]`: dictionary codes, or the rows that a filter or a join picked and nobody has copied yet.
    ///
    /// A row is null if `nulls` says so or its value is null. Even then it is within `values`.
    Indexed {
        values: ArrayRef,
        rows: Rows,
        nulls: Option<NullBuffer>,
    },
}

impl Column {
    pub fn nulls(ty: &ColumnType, len: usize) -> Self {
        Self::Constant { value: null_array(ty, 1), len }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Flat(array) => array.len(),
            Self::Constant { len, .. } => *len,
            Self::Indexed { rows, .. } => rows.len(),
        }
    }

    /// The array that the values come from.
    pub fn source(&self) -> &ArrayRef {
        match self {
            Self::Flat(array) | Self::Constant { value: array, .. } | Self::Indexed { values: array, .. } => array,
        }
    }

    pub fn slice(&self, offset: usize, len: usize) -> Self {
        match self {
            Self::Flat(array) => Self::Flat(array.slice(offset, len)),
            Self::Constant { value, .. } => Self::Constant { value: value.clone(), len },
            Self::Indexed { values, rows, nulls } => Self::Indexed {
                values: values.clone(),
                rows: rows.slice(offset, len),
                nulls: nulls.as_ref().map(|nulls| nulls.slice(offset, len)),
            },
        }
    }

    /// The given rows of this column. No value is copied.
    pub fn select(&self, picked: &Rows) -> Self {
        match self {
            Self::Flat(array) => Self::Indexed { values: array.clone(), rows: picked.clone(), nulls: None },
            Self::Constant { value, .. } => Self::Constant { value: value.clone(), len: picked.len() },
            Self::Indexed { values, rows, nulls } => Self::Indexed {
                values: values.clone(),
                rows: compose(rows, picked),
                nulls: nulls.as_ref().and_then(|nulls| select_nulls(nulls, picked)),
            },
        }
    }

    /// Which rows are not null, or `None` if all are.
    pub fn validity(&self) -> Option<NullBuffer> {
        let of_source = self.source().nulls().filter(|nulls| nulls.null_count() > 0);
        match self {
            Self::Flat(_) => of_source.cloned(),
            Self::Constant { len, .. } => of_source.map(|_| NullBuffer::new_null(*len)),
            Self::Indexed { rows, nulls, .. } => {
                let of_values = of_source.and_then(|nulls| select_nulls(nulls, rows));
                NullBuffer::union(nulls.as_ref(), of_values.as_ref()).filter(|nulls| nulls.null_count() > 0)
            }
        }
    }
}

impl From<ArrayRef> for Column {
    fn from(array: ArrayRef) -> Self {
        Self::Flat(array)
    }
}

/// `inner[outer[i]]`.
pub(super) fn compose(inner: &[u32], outer: &[u32]) -> Rows {
    PoolVec::from_exact(outer.iter().map(|&row| inner[row as usize])).into_scalars()
}

fn select_nulls(nulls: &NullBuffer, rows: &[u32]) -> Option<NullBuffer> {
    let (bytes, offset) = (nulls.validity(), nulls.offset());
    let bit = |&row: &u32| u64::from(bytes[(offset + row as usize) / 8] >> ((offset + row as usize) % 8) & 1);
    let words = rows.chunks(64).map(|rows| rows.iter().rev().fold(0, |word, row| word << 1 | bit(row)).to_le());
    let picked = NullBuffer::new(BooleanBuffer::new(PoolVec::from_exact(words).into_buffer(), 0, rows.len()));
    (picked.null_count() > 0).then_some(picked)
}
