//! Makes chunks into Arrow batches. Their schema follows from the record alone, never from the data.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, AsArray, LargeBinaryArray, ListArray, MapArray, RecordBatch, RecordBatchOptions, StructArray,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType, Decimal128Type, Field, Fields, Schema, SchemaRef, TimeUnit, UInt8Type};

use super::spelt::{labelled_as_uuid, texts_of, uuids_as_bytes};
use super::stored::stored_values;
use crate::data::{Chunk, ColumnType, ListType, MAX_DECIMAL_DIGITS, PoolVec, Storage};
use crate::error::{Error, ErrorKind, Place, Result};
use crate::io::Layout;
use crate::io::layout::FileColumn;
use crate::kernels::decimal_width::widen;
use crate::kernels::gather::flatten;
use crate::kernels::list::ListParts;

pub struct BatchEncoder {
    schema: SchemaRef,
    parts: Vec<ArraySource>,
    layout: Layout,
}

/// Gives the Arrow type of a column that is no list.
type ArrowTypeOf = fn(&ColumnType, &Storage) -> DataType;

/// Where the array of a field comes from.
enum ArraySource {
    Leaf(usize, ColumnType),
    List(usize, Box<BatchEncoder>),
    Group { presence: Option<usize>, fields: Fields, parts: Vec<ArraySource> },
}

impl BatchEncoder {
    pub fn new(layout: &Layout) -> Result<Self> {
        Self::with_types(layout, public_type)
    }

    /// Parquet has no type for times or timestamps in seconds.
    pub fn for_parquet(layout: &Layout) -> Result<Self> {
        Self::with_types(layout, |ty, storage| {
            let finest = if *ty == ColumnType::Duration { TimeUnit::Second } else { TimeUnit::Millisecond };
            public_type(ty, &Storage { unit: storage.unit.map(|unit| unit.max(finest)), ..storage.clone() })
        })
    }

    /// Views would take along all the bytes of the buffers that they point into, other rows' included.
    pub fn for_ipc(layout: &Layout) -> Result<Self> {
        Self::with_types(layout, |ty, storage| match public_type(ty, storage) {
            DataType::Utf8View => DataType::LargeUtf8,
            other => other,
        })
    }

    /// For arrays that come straight back, whose times stay nanoseconds of 128 bits. Every value fits them.
    pub(super) fn lossless(layout: &Layout) -> Result<Self> {
        Self::with_types(layout, |ty, _| match ty.is_time() {
            true => DataType::Decimal128(MAX_DECIMAL_DIGITS, 0),
            false => public_type(ty, &Storage::default()),
        })
    }

    fn with_types(layout: &Layout, arrow_type_of: ArrowTypeOf) -> Result<Self> {
        layout.check_names_differ()?;
        let (fields, parts) = describe(layout, &layout.columns, 0, arrow_type_of)?;
        Ok(Self { schema: Arc::new(Schema::new(fields)), parts, layout: layout.clone() })
    }

    /// Fails if a `Some` in the chunk would be read back as `None`.
    pub fn check_options(&self, chunk: &Chunk) -> Result<()> {
        self.layout.check_options(chunk, true)
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// The array of one field of the schema.
    pub fn encode_field(&self, position: usize, chunk: &Chunk) -> Result<ArrayRef> {
        array(&self.schema.fields()[position], &self.parts[position], chunk, None)
    }

    /// The chunk holds all the leaves of the record.
    pub fn encode(&self, chunk: &Chunk) -> Result<RecordBatch> {
        self.check_options(chunk)?;
        let arrays = arrays(self.schema.fields(), &self.parts, chunk, None)?;
        let options = RecordBatchOptions::new().with_row_count(Some(chunk.len()));
        RecordBatch::try_new_with_options(self.schema(), arrays, &options).map_err(Error::internal)
    }
}

/// The fields of `columns`, whose paths agree before `depth`.
fn describe(
    layout: &Layout,
    columns: &[FileColumn],
    depth: usize,
    arrow_type_of: ArrowTypeOf,
) -> Result<(Fields, Vec<ArraySource>)> {
    let describe_one = |columns: &[FileColumn]| {
        let (first, records) = (&columns[0], &layout.optional_records);
        let name = &first.path[depth];
        if first.path.len() == depth + 1 {
            // An optional record without a group of its own shows that it is absent through its columns.
            let flattened =
                records.iter().any(|record| Some(record.leaves.start) == first.within && record.group.is_none());
            let (ty, part) = match &first.ty {
                ColumnType::List(list) if !list.is_bytes() => describe_list(list, first, arrow_type_of)?,
                ty => (arrow_type_of(ty, &first.storage), ArraySource::Leaf(first.leaf, ty.clone())),
            };
            let field = Field::new(name, ty, first.optional || flattened);
            return Ok((if first.ty == ColumnType::Uuid { labelled_as_uuid(field) } else { field }, part));
        }
        let record = records.iter().find(|record| record.group.as_deref() == Some(&first.path[..=depth]));
        let (fields, parts) = describe(layout, columns, depth + 1, arrow_type_of)?;
        let field = Field::new(name, DataType::Struct(fields.clone()), record.is_some());
        Ok((field, ArraySource::Group { presence: record.map(|record| record.leaves.start), fields, parts }))
    };
    let described = columns.chunk_by(|a, b| a.path[depth] == b.path[depth]).map(describe_one);
    described.collect::<Result<(Vec<_>, _)>>().map(|(fields, parts)| (fields.into(), parts))
}

fn describe_list(list: &ListType, column: &FileColumn, arrow_type_of: ArrowTypeOf) -> Result<(DataType, ArraySource)> {
    let items =
        BatchEncoder::with_types(&Layout::of_items(&list.item, list.kind.is_map(), &column.storage), arrow_type_of)?;
    let item = items.schema.fields()[0].clone();
    let ty = match item.data_type() {
        // A map whose keys are optional is a list of pairs, since Arrow's and Parquet's maps have no null keys.
        DataType::Struct(pair) if list.kind.is_map() && !pair[0].is_nullable() => DataType::Map(item, false),
        _ => DataType::List(item),
    };
    Ok((ty, ArraySource::List(column.leaf, items.into())))
}

fn public_type(ty: &ColumnType, storage: &Storage) -> DataType {
    let unit = storage.unit.unwrap_or(TimeUnit::Microsecond);
    match ty {
        ColumnType::Date => DataType::Date32,
        ColumnType::Time if unit < TimeUnit::Microsecond => DataType::Time32(unit),
        ColumnType::Time => DataType::Time64(unit),
        ColumnType::Timestamp => DataType::Timestamp(unit, None),
        ColumnType::UtcTimestamp => DataType::Timestamp(unit, storage.zone.clone().or_else(|| Some("UTC".into()))),
        ColumnType::Duration => DataType::Duration(unit),
        ColumnType::Decimal(scale) => {
            DataType::Decimal128(storage.precision.unwrap_or(MAX_DECIMAL_DIGITS), scale.cast_signed())
        }
        ColumnType::Char | ColumnType::Enum(_) => DataType::Utf8View,
        ColumnType::Uuid => DataType::FixedSizeBinary(16),
        ColumnType::List(_) => DataType::LargeBinary,
        other => other.physical(),
    }
}

/// `enclosing` are the nulls of the group around the fields.
fn arrays(
    fields: &Fields,
    parts: &[ArraySource],
    chunk: &Chunk,
    enclosing: Option<&NullBuffer>,
) -> Result<Vec<ArrayRef>> {
    fields.iter().zip(parts).map(|(field, part)| array(field, part, chunk, enclosing)).collect()
}

fn array(field: &Field, part: &ArraySource, chunk: &Chunk, enclosing: Option<&NullBuffer>) -> Result<ArrayRef> {
    let located = |error: Error| error.at(Place::column(field.name()));
    match part {
        ArraySource::Leaf(leaf, ty) => labelled(flatten(&chunk.column(*leaf)), ty, field.data_type()).map_err(located),
        ArraySource::List(leaf, items) => {
            lists(ListParts::of(&flatten(&chunk.column(*leaf))), items, field).map_err(located)
        }
        ArraySource::Group { presence, fields, parts } => {
            let nulls = presence.map_or_else(|| enclosing.cloned(), |leaf| chunk.column(leaf).validity());
            let inner = arrays(fields, parts, chunk, nulls.as_ref())?;
            Ok(Arc::new(StructArray::try_new(fields.clone(), inner, nulls).map_err(Error::internal)?))
        }
    }
}

fn lists(parts: ListParts, encoder: &BatchEncoder, field: &Field) -> Result<ArrayRef> {
    let (len, item) = (parts.items(), encoder.schema.fields()[0].clone());
    if i32::try_from(len).is_err() {
        return Err(Error::new(ErrorKind::Limit, "the lists of one batch have 2^31 items or more")
            .with_help("spread the items over more rows"));
    }
    let offsets =
        OffsetBuffer::new(PoolVec::from_exact(parts.offsets.iter().map(|&offset| offset as i32)).into_scalars());
    let items = Chunk::from_arrays(parts.leaves, len);
    let items = encoder.check_options(&items).and_then(|()| encoder.encode_field(0, &items))?;
    Ok(match field.data_type() {
        DataType::Map(..) => Arc::new(
            MapArray::try_new(item, offsets, items.as_struct().clone(), parts.nulls, false).map_err(Error::internal)?,
        ),
        _ => Arc::new(ListArray::try_new(item, offsets, items, parts.nulls).map_err(Error::internal)?),
    })
}

fn labelled(array: ArrayRef, ty: &ColumnType, arrow_type_of: &DataType) -> Result<ArrayRef> {
    let array = stored_values(array, ty, arrow_type_of)?;
    Ok(match ty {
        _ if *arrow_type_of == DataType::LargeUtf8 => {
            arrow::compute::cast(&labelled(array, ty, &DataType::Utf8View)?, arrow_type_of).map_err(Error::internal)?
        }
        _ if matches!(arrow_type_of, DataType::Decimal128(..)) => {
            Arc::new(widen(&array).as_primitive::<Decimal128Type>().clone().with_data_type(arrow_type_of.clone()))
        }
        ColumnType::Char | ColumnType::Enum(_) => texts_of(&array, ty),
        ColumnType::Uuid => uuids_as_bytes(&array),
        ColumnType::List(_) => {
            let ListParts { offsets, leaves, nulls } = ListParts::of(&array);
            let bytes = leaves[0].as_primitive::<UInt8Type>().values().inner().clone();
            Arc::new(LargeBinaryArray::new(OffsetBuffer::new(offsets), bytes, nulls))
        }
        _ if arrow_type_of.is_temporal() => arrow::compute::cast(&array, arrow_type_of).map_err(Error::internal)?,
        _ => array,
    })
}
