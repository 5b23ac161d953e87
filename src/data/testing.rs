//! Short ways for tests to build shapes and to see what is written.

use super::{ColumnType, Member, Shape};

pub fn leaf(ty: ColumnType) -> Shape {
    Shape::Leaf(ty)
}

pub fn optional(inner: Shape) -> Shape {
    Shape::Optional(Box::new(inner))
}

pub fn record(members: impl IntoIterator<Item = (&'static str, Shape)>) -> Shape {
    named_record("Test", members)
}

pub fn named_record(name: &'static str, members: impl IntoIterator<Item = (&'static str, Shape)>) -> Shape {
    Shape::Struct { name, members: members.into_iter().map(|(name, shape)| Member::new(name, shape)).collect() }
}

pub fn written<T>(value: T, write: impl Fn(T, &mut Vec<u8>)) -> String {
    let mut out = Vec::new();
    write(value, &mut out);
    String::from_utf8(out).unwrap()
}
