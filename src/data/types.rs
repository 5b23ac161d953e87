//! The logical types of leaf columns.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Shape;

/// The most digits that a decimal holds, and so its largest scale.
pub const MAX_DECIMAL_DIGITS: u8 = 38;

/// The logical type of a leaf column.
///
/// Arrays carry only a physical type: the integer or float of the same name, `Boolean`, or what a variant states.
/// Arrow's own labels for dates and decimals go on at the public edge.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    /// Nanoseconds since midnight as `i64`.
    Time,
    /// Nanoseconds since 1970-01-01T00:00:00, in no time zone, in either width of a decimal.
    Timestamp,
    /// Nanoseconds since 1970-01-01T00:00:00Z, in either width of a decimal.
    UtcTimestamp,
    /// Nanoseconds, in either width of a decimal.
    Duration,
    /// A Unicode scalar value as `u32`.
    Char,
    /// The big-endian number with its top bit flipped, as `i128`, so that values order as their bytes.
    Uuid,
    /// `LargeList` of a `Struct` of the item's leaves, in which a type of two widths is always `i128`.
    List(Arc<ListType>),
    /// The position of a variant as `u32`, so that values order as they were declared.
    // What serde skips must come last, or the numbers of the others shift.
    #[serde(skip)]
    Enum(&'static EnumType),
}

/// The variants of an enum, as files spell them.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct EnumType {
    /// The name of the Rust type.
    pub name: &'static str,
    /// In the order of their declaration.
    pub variants: &'static [&'static str],
}

#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ListType {
    pub item: Shape,
    pub kind: ListKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ListKind {
    Vec,
    /// Every list has this many items.
    Array(usize),
    /// The items are pairs of a key and a value, in the order of their keys, which differ.
    Map,
    /// The pairs of a map in a `Row`, as its file has them: in any order, and perhaps with equal keys.
    Entries,
}

impl ListKind {
    pub fn is_map(self) -> bool {
        matches!(self, Self::Map | Self::Entries)
    }
}

impl ColumnType {
    /// `Vec<T>`, given the shape of `T`.
    pub fn list_of(item: Shape) -> Self {
        Self::List(Arc::new(ListType { item, kind: ListKind::Vec }))
    }

    /// The item of a type that is known to be a list.
    pub fn item(&self) -> &Shape {
        match self {
            Self::List(list) => &list.item,
            _ => unreachable!("{self} is no list"),
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self, Self::List(list) if list.kind.is_map())
    }

    /// The type of a sum over rows.
    pub fn of_sum(&self) -> Self {
        match self {
            _ if self.is_signed() => Self::Int64,
            _ if self.is_unsigned() => Self::UInt64,
            _ if self.is_float() => Self::Float64,
            _ => self.clone(),
        }
    }

    /// Whether keys of this type take two words as a number of 128 bits.
    pub fn is_wide(&self) -> bool {
        self.has_two_widths() || *self == Self::Uuid
    }

    /// Whether an array of this type is one of `i64` while its values fit, and otherwise one of `i128`.
    pub fn has_two_widths(&self) -> bool {
        matches!(self, Self::Decimal(_) | Self::Timestamp | Self::UtcTimestamp | Self::Duration)
    }

    /// Whether its values are nanoseconds.
    pub fn is_time(&self) -> bool {
        matches!(self, Self::Time | Self::Timestamp | Self::UtcTimestamp | Self::Duration)
    }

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

    pub fn is_number(&self) -> bool {
        self.is_integer() || self.is_float() || matches!(self, Self::Decimal(_))
    }

    /// The bytes of a value in its widest physical form, without the text or the items that it points to.
    pub fn width(&self) -> usize {
        match self {
            Self::Bool | Self::Int8 | Self::UInt8 => 1,
            Self::Int16 | Self::UInt16 => 2,
            Self::Int32 | Self::UInt32 | Self::Float32 | Self::Date | Self::Char | Self::Enum(_) => 4,
            Self::Int64 | Self::UInt64 | Self::Float64 | Self::Time => 8,
            Self::Timestamp | Self::UtcTimestamp | Self::Duration => 16,
            Self::Decimal(_) | Self::String | Self::Uuid | Self::List(_) => 16,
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
            Self::Time => "NaiveTime",
            Self::Timestamp => "NaiveDateTime",
            Self::UtcTimestamp => "DateTime<Utc>",
            Self::Duration => "TimeDelta",
            Self::Char => "char",
            Self::Enum(ty) => ty.name,
            Self::Uuid => "Uuid",
            Self::List(list) => return list.fmt(f),
        })
    }
}

impl ListType {
    /// Whether files hold this list as a binary value.
    pub fn is_bytes(&self) -> bool {
        *self.item.without_newtypes() == Shape::Leaf(ColumnType::UInt8)
    }
}

impl fmt::Display for ListType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind, &self.item) {
            (ListKind::Array(len), item) => write!(f, "[{item}; {len}]"),
            (kind, Shape::Tuple(pair)) if kind.is_map() => write!(f, "BTreeMap<{}, {}>", pair[0], pair[1]),
            (_, item) => write!(f, "Vec<{item}>"),
        }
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
