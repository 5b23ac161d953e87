//! The logical types of leaf columns.

use std::fmt;
use std::sync::Arc;

/// The most digits that a decimal holds, and so its largest scale.
pub const MAX_DECIMAL_DIGITS: u8 = 38;

/// The logical type of a leaf column.
///
/// Arrays carry only a physical type: the integer or float of the same name, `Boolean`, or what a variant states.
/// Arrow's own labels for dates and decimals go on at the public edge.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ColumnType {
    Bool,
    Int8,
    Int16,
    Int32,
    Int64,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    Float32,
    Float64,
    /// A scale. The unscaled values are `i64` or `i128`, and the width may differ from one chunk to the next.
    Decimal(u8),
    /// Days since 1970-01-01 as `i32`.
    Date,
    /// `Utf8View`.
    String,
}

impl ColumnType {
    pub fn is_signed(&self) -> bool {
        matches!(self, Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64)
    }

    pub fn is_unsigned(&self) -> bool {
        matches!(self, Self::UInt8 | Self::UInt16 | Self::UInt32 | Self::UInt64)
    }

    pub fn is_integer(&self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Self::Float32 | Self::Float64)
    }

    /// The bytes of a value in its widest physical form, without the text that a string view points to.
    pub fn width(&self) -> usize {
        match self {
            Self::Bool | Self::Int8 | Self::UInt8 => 1,
            Self::Int16 | Self::UInt16 => 2,
            Self::Int32 | Self::UInt32 | Self::Float32 | Self::Date => 4,
            Self::Int64 | Self::UInt64 | Self::Float64 => 8,
            Self::Decimal(_) | Self::String => 16,
        }
    }
}

/// The Rust type, since that is what users wrote.
impl fmt::Display for ColumnType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bool => "bool",
            Self::Int8 => "i8",
            Self::Int16 => "i16",
            Self::Int32 => "i32",
            Self::Int64 => "i64",
            Self::UInt8 => "u8",
            Self::UInt16 => "u16",
            Self::UInt32 => "u32",
            Self::UInt64 => "u64",
            Self::Float32 => "f32",
            Self::Float64 => "f64",
            Self::Decimal(scale) => return write!(f, "Decimal<{scale}>"),
            Self::Date => "NaiveDate",
            Self::String => "String",
        })
    }
}

/// A leaf column of a plan. Columns are found by position; the name is for people.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: Arc<str>,
    pub ty: ColumnType,
    pub nullable: bool,
}

impl Field {
    pub fn new(name: impl Into<Arc<str>>, ty: ColumnType, nullable: bool) -> Self {
        Self { name: name.into(), ty, nullable }
    }
}
