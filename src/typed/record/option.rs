//! `Option` of a record. It is `None` where its first leaf is null, and there every leaf is null.

use arrow::array::Array;
use arrow::buffer::{BooleanBuffer, NullBuffer};

use super::{IntoRecord, LeafSink, LeafSource, Reader, Record, Writer};
use crate::data::{PoolVec, Shape, bool_array};
use crate::error::Result;
use crate::kernels::bits::test_each;
use crate::typed::OptionCols;
use crate::typed::arena::Handle;
use crate::typed::columns::Composite;

impl<T: IntoRecord> IntoRecord for Option<T> {
    type Record = Option<T::Record>;

    #[inline]
    fn write_leaves(value: &Self, writer: &mut OptionWriter<T::Record>) {
        match value {
            Some(value) => {
                writer.is_some.push(1);
                T::write_leaves(value, &mut writer.inner);
            }
            None => writer.push_absent(),
        }
    }
}

impl<T: Record> Record for Option<T> {
    type Cols = T::OptionalCols;
    type View<'a> = Option<T::View<'a>>;
    type OptionalCols = OptionCols<Self>;
    type NullableCols = T::NullableCols;
    type LeafReader<'a> = OptionReader<'a, T>;
    type LeafWriter = OptionWriter<T>;
    const IS_STRUCT: bool = T::IS_STRUCT;

    fn record_shape() -> Shape {
        Shape::Optional(Box::new(T::record_shape()))
    }

    fn nullable_cols(presence: Handle, next: &mut Handle) -> T::NullableCols {
        T::nullable_cols(if T::NEEDS_PRESENCE { next.take() } else { presence }, next)
    }
}

impl<T: Record> Composite for Option<T> {
    type Fields = T::NullableCols;

    fn nullable_fields(presence: Handle, next: &mut Handle) -> Self::Fields {
        Self::nullable_cols(presence, next)
    }
}

pub struct OptionReader<'a, T: Record> {
    nulls: Option<&'a NullBuffer>,
    inner: T::LeafReader<'a>,
}

impl<T: Record> Clone for OptionReader<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Record> Copy for OptionReader<'_, T> {}

impl<'a, T: Record> OptionReader<'a, T> {
    /// The reader for rows that are known to be `Some`.
    #[inline]
    pub fn present(&self) -> &T::LeafReader<'a> {
        &self.inner
    }

    #[inline]
    fn is_some(&self, row: usize) -> bool {
        self.nulls.is_none_or(|nulls| nulls.is_valid(row))
    }
}

impl<'a, T: Record> Reader<'a> for OptionReader<'a, T> {
    type Row = Option<T>;
    type View = Option<T::View<'a>>;

    fn open(leaves: &mut LeafSource<'a>) -> Result<Self> {
        let first = if T::NEEDS_PRESENCE { leaves.take() } else { &leaves.arrays[0] };
        let outer = std::mem::replace(&mut leaves.nulls, first.nulls());
        let inner = Reader::open(leaves)?;
        leaves.nulls = outer;
        Ok(Self { nulls: first.nulls(), inner })
    }

    #[inline]
    fn view(&self, row: usize) -> Self::View {
        self.is_some(row).then(|| self.inner.view(row))
    }

    #[inline]
    fn read(&self, row: usize) -> Option<T> {
        self.is_some(row).then(|| self.inner.read(row))
    }

    #[inline]
    fn read_into(&self, row: usize, target: &mut Option<T>) {
        match target {
            Some(value) if self.is_some(row) => self.inner.read_into(row, value),
            _ => *target = self.read(row),
        }
    }

    #[inline]
    fn prefetch(value: &Option<T>) {
        value.iter().for_each(T::LeafReader::prefetch);
    }
}

pub struct OptionWriter<T: Record> {
    is_some: PoolVec<u8>,
    inner: T::LeafWriter,
}

impl<T: Record> Writer for OptionWriter<T> {
    fn with_capacity(rows: usize) -> Self {
        Self { is_some: PoolVec::with_capacity(rows), inner: Writer::with_capacity(rows) }
    }

    #[inline]
    fn push_absent(&mut self) {
        self.is_some.push(0);
        self.inner.push_absent();
    }

    fn finish(self, leaves: &mut LeafSink) {
        let outer = enter_option(leaves, &self.is_some, T::NEEDS_PRESENCE);
        self.inner.finish(leaves);
        leaves.nulls = outer;
    }
}

/// Makes the next leaves null where this option is `None`, and returns the nulls that applied before.
fn enter_option(leaves: &mut LeafSink, is_some: &[u8], needs_presence: bool) -> Option<NullBuffer> {
    let nulls = NullBuffer::new(test_each(is_some, |&byte| byte != 0));
    let outer = std::mem::replace(&mut leaves.nulls, (nulls.null_count() > 0).then_some(nulls));
    if needs_presence {
        leaves.push(|nulls| bool_array(BooleanBuffer::new_set(is_some.len()), nulls));
    }
    outer
}
