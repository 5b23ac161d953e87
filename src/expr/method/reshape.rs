//! The steps of a pivot and of its reverse.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray};
use hashbrown::HashMap;

use super::Method;
use crate::data::{ColumnType, Shape};
use crate::expr::{Expr, Scalar};
use crate::kernels::reshape::{labelled_parts, places_of, spread};

impl Expr {
    /// Where this string is among some different ones, or null.
    pub fn place_among(&self, texts: &[Option<String>]) -> Self {
        let places: HashMap<_, _> =
            texts.iter().zip(0..).filter_map(|(text, place)| Some((text.clone()?, place))).collect();
        let of_null = texts.iter().position(Option::is_none).map(|place| place as u32);
        let place = Method::new("place_among", move |args| places_of(args[0], &places))
            .with_constants(format_args!("{texts:?}"))
            .adding_nulls(true)
            .on(&[self], ColumnType::UInt32);
        of_null.map_or(place.clone(), |own| {
            self.is_null().if_else(Self::literal(Scalar::Exact(own.into()), place.ty()), place)
        })
    }

    /// Of lists that are not empty, and whose items start with their places. For each place, the leaves of its item or nulls.
    pub fn spread(&self, width: usize) -> Vec<Vec<Self>> {
        let dense = Method::new("spread", move |args| spread(args[0], width))
            .with_constants(format_args!("{width}"))
            .on(&[self], self.ty().clone());
        (0..width).map(|place| dense.leaves_of_item(place, true)).collect()
    }

    /// A list of pairs of a label and a value. The values have one type.
    pub fn labelled_list(labels: &[&str], values: Vec<Self>) -> Self {
        let value = Shape::Leaf(values[0].ty().clone()).optional_if(values.iter().any(Self::nullable));
        let ty = ColumnType::list_of(Shape::Tuple(vec![Shape::Leaf(ColumnType::String), value]));
        let array: ArrayRef = Arc::new(StringViewArray::from_iter_values(labels));
        Method::new("labelled", move |args| labelled_parts(args[0], &array))
            .with_constants(format_args!("{labels:?}"))
            .on(&[&Self::bundle(values)], ty)
    }
}
