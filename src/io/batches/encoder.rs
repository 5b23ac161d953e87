//! Makes chunks into Arrow batches. Their schema follows from the record type alone, never from the data.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchOptions, StructArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{DataType, Date32Type, Decimal128Type, Field, Fields, Int32Type, Schema, SchemaRef, TimeUnit};

use crate::data::{Chunk, ColumnType, MAX_DECIMAL_DIGITS};
use crate::error::{Error, Result};
use crate::io::Layout;
use crate::io::layout::FileColumn;
use crate::kernels::gather::flatten;
use crate::kernels::word::widen;

pub struct BatchEncoder {
    schema: SchemaRef,
    parts: Vec<Part>,
}

/// Where the array of a field comes from.
enum Part {
    Leaf(usize),
    Group { presence: Option<usize>, fields: Fields, parts: Vec<Part> },
}

impl BatchEncoder {
    pub fn new(layout: &Layout) -> Result<Self> {
        layout.check_names_differ()?;
        let (fields, parts) = describe(layout, &layout.columns, 0);
        Ok(Self { schema: Arc::new(Schema::new(fields)), parts })
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// The chunk holds all the leaves of the record.
    pub fn encode(&self, chunk: &Chunk) -> Result<RecordBatch> {
        let arrays = arrays(self.schema.fields(), &self.parts, chunk, None)?;
        let options = RecordBatchOptions::new().with_row_count(Some(chunk.len()));
        RecordBatch::try_new_with_options(self.schema(), arrays, &options).map_err(Error::internal)
    }
}

/// The fields of `columns`, whose paths agree before `depth`.
fn describe(layout: &Layout, columns: &[FileColumn], depth: usize) -> (Fields, Vec<Part>) {
    let describe_one = |columns: &[FileColumn]| {
        let (first, records) = (&columns[0], &layout.optional_records);
        let name = &first.path[depth];
        if first.path.len() == depth + 1 {
            // An optional record without a group of its own shows that it is absent through its columns.
            let flattened =
                records.iter().any(|record| Some(record.leaves.start) == first.within && record.group.is_none());
            return (Field::new(name, public_type(&first.ty), first.optional || flattened), Part::Leaf(first.leaf));
        }
        let record = records.iter().find(|record| record.group.as_deref() == Some(&first.path[..=depth]));
        let (fields, parts) = describe(layout, columns, depth + 1);
        let field = Field::new(name, DataType::Struct(fields.clone()), record.is_some());
        (field, Part::Group { presence: record.map(|record| record.leaves.start), fields, parts })
    };
    let (fields, parts): (Vec<_>, _) =
        columns.chunk_by(|a, b| a.path[depth] == b.path[depth]).map(describe_one).unzip();
    (fields.into(), parts)
}

fn public_type(ty: &ColumnType) -> DataType {
    match ty {
        ColumnType::Date => DataType::Date32,
        ColumnType::Time => DataType::Time64(TimeUnit::Microsecond),
        ColumnType::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
        ColumnType::UtcTimestamp => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        ColumnType::Duration => DataType::Duration(TimeUnit::Microsecond),
        ColumnType::Decimal(scale) => DataType::Decimal128(MAX_DECIMAL_DIGITS, scale.cast_signed()),
        other => other.physical(),
    }
}

/// `enclosing` are the nulls of the group around the fields.
fn arrays(fields: &Fields, parts: &[Part], chunk: &Chunk, enclosing: Option<&NullBuffer>) -> Result<Vec<ArrayRef>> {
    let array = |(field, part): (&Arc<Field>, &Part)| match part {
        Part::Leaf(leaf) => Ok(labelled(flatten(&chunk.column(*leaf)), field.data_type())),
        Part::Group { presence, fields, parts } => {
            let nulls = presence.map_or_else(|| enclosing.cloned(), |leaf| chunk.column(leaf).validity());
            let inner = arrays(fields, parts, chunk, nulls.as_ref())?;
            Ok(Arc::new(StructArray::try_new(fields.clone(), inner, nulls).map_err(Error::internal)?) as ArrayRef)
        }
    };
    fields.iter().zip(parts).map(array).collect()
}

fn labelled(array: ArrayRef, ty: &DataType) -> ArrayRef {
    match ty {
        DataType::Date32 => Arc::new(array.as_primitive::<Int32Type>().reinterpret_cast::<Date32Type>()),
        DataType::Decimal128(..) => {
            Arc::new(widen(&array).as_primitive::<Decimal128Type>().clone().with_data_type(ty.clone()))
        }
        _ if ty.is_temporal() => arrow::compute::cast(&array, ty).expect("an i64 takes any label of time"),
        _ => array,
    }
}
