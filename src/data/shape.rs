//! How a record type is laid out as a flat list of leaf columns.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};

use arrow::array::ArrayRef;
use arrow::datatypes::TimeUnit;
use serde::{Deserialize, Serialize};

use super::side_names::tell_apart;
use super::{ColumnType, Field, Storage, null_array};

/// The structure of a record type. Its leaves, depth first, are the columns of a plan.
///
/// `Optional` of a `Leaf` is that leaf, nullable. `Optional` of anything else is a *presence* column, a `Bool` that is
/// `true` or null, and then the inner leaves. In both cases the value is `None` where the first leaf is null, and
/// there **every** leaf is null. So an outer join makes a record absent just by padding it with nulls.
///
/// Only that of a `Row` is ever sent to another process, so what comes from Rust types is skipped.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Shape {
    Leaf(ColumnType),
    Optional(Box<Shape>),
    Tuple(Vec<Shape>),
    Struct {
        #[serde(skip)]
        name: &'static str,
        members: Vec<Member>,
    },
}

/// A field of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Member {
    pub name: Cow<'static, str>,
    pub shape: Shape,
    /// `#[record(flatten)]`: in files, the inner fields stand beside this struct's own.
    pub flatten: bool,
    /// In an enum with data, whose first member tells the variant: the position of the one that has this field.
    pub variant: Option<usize>,
    pub default: Option<DefaultValue>,
    pub storage: Storage,
}

/// The value of a field in a file that lacks it. It is no part of the field's type.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum DefaultValue {
    Null,
    /// Gives the leaves of one row.
    #[serde(skip)]
    Computed(fn() -> Vec<ArrayRef>),
}

impl DefaultValue {
    pub fn leaves(self, shape: &Shape) -> Vec<ArrayRef> {
        match self {
            Self::Computed(leaves) => leaves(),
            Self::Null => shape.leaves().iter().map(|leaf| null_array(&leaf.ty, 1)).collect(),
        }
    }
}

impl PartialEq for DefaultValue {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for DefaultValue {}

impl Hash for DefaultValue {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Member {
    pub fn new(name: impl Into<Cow<'static, str>>, shape: Shape) -> Self {
        Self { name: name.into(), shape, flatten: false, variant: None, default: None, storage: Storage::default() }
    }

    /// The items of a tuple, as the members of the group that it is in a field.
    pub fn numbered(items: &[Shape]) -> Vec<Self> {
        items.iter().enumerate().map(|(position, item)| Self::new(format!("_{position}"), item.clone())).collect()
    }

    /// Whether files have its fields in its place.
    pub fn is_flattened(&self) -> bool {
        self.flatten && !matches!(self.shape.innermost(), Shape::Leaf(_))
    }

    pub fn of_variant(self, position: usize) -> Self {
        Self { variant: Some(position), ..self }
    }

    pub(crate) fn stored_as(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    pub fn in_nanoseconds(self) -> Self {
        self.stored_as(Storage { unit: Some(TimeUnit::Nanosecond), ..Storage::default() })
    }

    pub fn with_default(self, leaves: fn() -> Vec<ArrayRef>) -> Self {
        Self { default: Some(DefaultValue::Computed(leaves)), ..self }
    }
}

impl Shape {
    /// Whether `Optional` of this shape needs a presence column.
    pub fn needs_presence(&self) -> bool {
        !matches!(self, Self::Leaf(_))
    }

    pub fn leaf_count(&self) -> usize {
        match self {
            Self::Leaf(_) => 1,
            Self::Optional(inner) => usize::from(inner.needs_presence()) + inner.leaf_count(),
            Self::Tuple(items) => items.iter().map(Self::leaf_count).sum(),
            Self::Struct { members, .. } => members.iter().map(|member| member.shape.leaf_count()).sum(),
        }
    }

    /// The leaf columns, named as plans and error messages show them: `price`, `address.city`, `_0`.
    pub fn leaves(&self) -> Vec<Field> {
        let mut leaves = Vec::new();
        self.push_leaves(["", ""], false, &mut leaves);
        if let Self::Tuple(_) = self {
            tell_apart(&mut leaves);
        }
        leaves
    }

    /// `named` is the start of `path` up to its last field. A struct's fields need no positions to be known by.
    fn push_leaves(&self, [path, named]: [&str; 2], nullable: bool, leaves: &mut Vec<Field>) {
        let path = if self.is_struct() { named } else { path };
        let below = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
        match self {
            Self::Leaf(ty) => {
                leaves.push(Field::new(if path.is_empty() { "value" } else { path }, ty.clone(), nullable));
            }
            Self::Optional(inner) => {
                if inner.needs_presence() {
                    leaves.push(Field::new(below("is_some"), ColumnType::Bool, true));
                }
                inner.push_leaves([path, named], true, leaves);
            }
            Self::Tuple(items) => {
                for (position, item) in items.iter().enumerate() {
                    item.push_leaves([&below(&format!("_{position}")), named], nullable, leaves);
                }
            }
            Self::Struct { members, .. } => {
                for member in members {
                    let path = if member.flatten { path.to_owned() } else { below(&member.name) };
                    member.shape.push_leaves([&path, &path], nullable, leaves);
                }
            }
        }
    }

    /// Whether this is a number, string or the like, optional or not.
    pub fn is_single_value(&self) -> bool {
        match self {
            Self::Optional(inner) => inner.is_single_value(),
            other => matches!(other, Self::Leaf(_)),
        }
    }

    /// `Option` of this, once and never twice.
    pub fn optional_if(self, is_optional: bool) -> Self {
        if is_optional && !self.is_optional() { Self::Optional(Box::new(self)) } else { self }
    }

    pub fn is_optional(&self) -> bool {
        matches!(self, Self::Optional(_))
    }

    pub fn without_option(&self) -> &Self {
        if let Self::Optional(inner) = self { inner } else { self }
    }

    /// What is inside any newtypes, which files do not show.
    pub fn without_newtypes(&self) -> &Self {
        match self {
            Self::Tuple(items) if items.len() == 1 => items[0].without_newtypes(),
            other => other,
        }
    }

    /// What is inside any newtypes and `Option`s.
    pub fn innermost(&self) -> &Self {
        match self.without_newtypes() {
            Self::Optional(inner) => inner.innermost(),
            other => other,
        }
    }

    /// Whether this is a struct, optional or not.
    pub fn is_struct(&self) -> bool {
        match self {
            Self::Optional(inner) => inner.is_struct(),
            other => matches!(other, Self::Struct { .. }),
        }
    }
}

/// The Rust type.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Leaf(ty) => ty.fmt(f),
            Self::Optional(inner) => write!(f, "Option<{inner}>"),
            Self::Tuple(items) => write!(f, "({})", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")),
            Self::Struct { name, .. } => f.write_str(if self.is_row() { "Row" } else { name }),
        }
    }
}
