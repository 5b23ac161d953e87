use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::NullBuffer;
use arrow::compute::{cast, concat_batches};
use arrow::datatypes::{DataType, Field, Int8Type};

use super::{BatchEncoder, BatchTable};
use crate::data::testing::{leaf, optional, record};
use crate::data::{Chunk, Column, ColumnType, Shape, values};
use crate::error::{ErrorKind, Result};
use crate::io::{Layout, Table};
use crate::runtime::{Job, Resources, Sizes};

pub fn batch(columns: impl IntoIterator<Item = (&'static str, ArrayRef)>) -> RecordBatch {
    RecordBatch::try_from_iter(columns).unwrap()
}

/// The chunks of each morsel.
pub fn scan(table: &dyn Table, leaves: &[usize], sizes: Sizes) -> Result<Vec<Vec<Chunk>>> {
    Job::drive(&Resources::for_test(2, sizes), |job| {
        let source = table.open(job)?.scan(leaves, job)?;
        job.map((0..source.morsels()).collect(), |morsel| {
            let mut chunks = Vec::new();
            let pushed = source.read(morsel, &mut |chunk| {
                chunks.push(chunk);
                Ok(())
            });
            if let Err(crate::runtime::Halt::Failed(error)) = pushed { Err(error) } else { Ok(chunks) }
        })
    })
}

/// All of a table, in its public form.
pub fn read_all(table: &dyn Table, layout: &Layout, sizes: Sizes) -> Result<RecordBatch> {
    let encoder = BatchEncoder::new(layout)?;
    let morsels = scan(table, &Vec::from_iter(0..layout.leaf_count), sizes)?;
    let batches = morsels.iter().flatten().map(|chunk| encoder.encode(chunk)).collect::<Result<Vec<_>>>()?;
    Ok(concat_batches(&encoder.schema(), &batches).unwrap())
}

pub fn group(columns: Vec<(&str, bool, ArrayRef)>, valid: Option<&[bool]>) -> ArrayRef {
    let fields = columns.iter().map(|(name, nullable, array)| Field::new(*name, array.data_type().clone(), *nullable));
    let arrays = columns.iter().map(|(_, _, array)| array.clone()).collect();
    Arc::new(StructArray::new(fields.collect(), arrays, valid.map(NullBuffer::from)))
}

pub fn decimals(values: impl IntoIterator<Item = Option<i128>>, precision: u8, scale: i8) -> ArrayRef {
    Arc::new(Decimal128Array::from_iter(values).with_precision_and_scale(precision, scale).unwrap())
}

fn read(batches: Vec<RecordBatch>, shape: &Shape) -> Result<RecordBatch> {
    let layout = Layout::of(shape);
    read_all(&BatchTable::new(batches, layout.clone()), &layout, Sizes::TINY)
}

fn read_as(array: ArrayRef, ty: ColumnType) -> Result<ArrayRef> {
    Ok(read(vec![batch([("x", array)])], &record([("x", optional(leaf(ty)))]))?.column(0).clone())
}

#[test]
fn fitting_columns_pass_both_ways_without_a_copy() {
    let input = batch([
        ("n", create_array!(Int64, [1, 2]) as ArrayRef),
        ("day", Arc::new(Date32Array::from(vec![3, 4]))),
        ("price", decimals([Some(5), Some(6)], 15, 2)),
        ("name", create_array!(Utf8View, ["a", "longer than twelve bytes"])),
    ]);
    let types = [ColumnType::Int64, ColumnType::Date, ColumnType::Decimal(2), ColumnType::String];
    let layout = Layout::of(&Shape::Tuple(types.map(leaf).into()));
    let morsels = scan(&BatchTable::new(vec![input.clone()], layout.clone()), &[0, 1, 2, 3], Sizes::NORMAL).unwrap();
    assert_eq!(values::<i32>(morsels[0][0].column(1).source()), [3, 4]);
    let output = BatchEncoder::new(&layout).unwrap().encode(&morsels[0][0]).unwrap();
    for (before, after) in input.columns().iter().zip(output.columns()) {
        assert_eq!(before.to_data().buffers()[0].as_ptr(), after.to_data().buffers()[0].as_ptr());
    }
    assert_eq!(output.schema().field(2), &Field::new("_2", DataType::Decimal128(38, 2), false));
}

#[test]
fn every_lossless_type_reads_as_arrow_casts_it() {
    use DataType::*;
    let numbers: ArrayRef = create_array!(Int32, [Some(9), Some(100), None, Some(0), Some(7), Some(7), Some(1)]);
    let texts: ArrayRef =
        create_array!(Utf8, [Some("x"), Some("twelve bytes"), None, Some(""), Some("é thirteen bytes"), Some("z")]);
    let dictionary = |key, value| Dictionary(Box::new(key), Box::new(value));
    let cases = [
        (&numbers, Int8, ColumnType::Int64),
        (&numbers, UInt32, ColumnType::Int64),
        (&numbers, UInt16, ColumnType::Float32),
        (&numbers, Float16, ColumnType::Float64),
        (&numbers, Float32, ColumnType::Float64),
        (&numbers, UInt64, ColumnType::Decimal(30)),
        (&numbers, Int64, ColumnType::Decimal(0)),
        (&numbers, Decimal32(9, 1), ColumnType::Decimal(1)),
        (&numbers, Decimal64(12, 2), ColumnType::Decimal(2)),
        (&numbers, Decimal128(38, 2), ColumnType::Decimal(5)),
        (&numbers, dictionary(UInt64, Int32), ColumnType::Int64),
        (&texts, Utf8, ColumnType::String),
        (&texts, LargeUtf8, ColumnType::String),
        (&texts, dictionary(Int32, Utf8), ColumnType::String),
    ];
    for (source, stored, ty) in cases {
        let sliced = cast(source, &stored).unwrap().slice(1, source.len() - 1);
        let found = read_as(sliced.clone(), ty).unwrap();
        assert_eq!(&found, &cast(&sliced, found.data_type()).unwrap(), "{stored}");
    }
    assert_eq!(read_as(Arc::new(NullArray::new(4)), ColumnType::String).unwrap().null_count(), 4);
}

#[test]
fn a_lossy_type_is_refused_with_the_one_to_declare() {
    let error = read_as(create_array!(Int64, [(1 << 53) + 1]), ColumnType::Float64).unwrap_err();
    assert!(error.to_string().contains("more digits than an f64"), "{error}");
    let error = read_as(create_array!(Int64, [1]), ColumnType::Float32).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Schema);
    assert_eq!(error.to_string(), "batch 0: column `x`: expected f32, found i64\n  help: declare the field as `i64`");
    let refused: [(ArrayRef, _); 4] = [
        (create_array!(Int8, [1]), ColumnType::UInt64),
        (create_array!(Int32, [1]), ColumnType::Date),
        (Arc::new(Date32Array::from(vec![1])), ColumnType::Int64),
        (decimals([Some(1)], 9, 3), ColumnType::Decimal(2)),
    ];
    for (array, ty) in refused {
        assert_eq!(read_as(array, ty).unwrap_err().kind(), ErrorKind::Schema);
    }
    let too_long = read_as(decimals([Some(10_i128.pow(37))], 38, 0), ColumnType::Decimal(1));
    assert_eq!(too_long.unwrap_err().kind(), ErrorKind::Data);
}

#[test]
fn a_null_in_a_plain_field_names_its_place() {
    let column = |values: Vec<Option<i32>>| batch([("N", Arc::new(Int32Array::from(values)) as ArrayRef)]);
    let batches = vec![column(vec![Some(1)]), column(vec![Some(1), Some(2), Some(3), Some(4), Some(5), None])];
    let error = read(batches, &record([("n", leaf(ColumnType::Int32))])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Data);
    assert!(error.to_string().starts_with("batch 1, row 5, column `N`: expected i32, found a null"), "{error}");
}

#[test]
fn slices_of_a_dictionary_share_its_converted_values() {
    let keys = Int8Array::new(
        vec![0, 99, 1, 0, 1, 1, 0].into(),
        Some([true, false, true, true, true, true, true].as_slice().into()),
    );
    let array = DictionaryArray::<Int8Type>::new(keys, create_array!(Utf8, ["a", "b"]));
    let table = BatchTable::new(
        vec![batch([("x", Arc::new(array) as ArrayRef)])],
        Layout::of(&optional(leaf(ColumnType::String))),
    );
    let chunks = scan(&table, &[0], Sizes::TINY).unwrap().concat();
    assert!(matches!(chunks[0].column(0), Column::Indexed { rows, .. } if rows == [0, 0, 1]));
    assert!(chunks.iter().all(|chunk| Arc::ptr_eq(chunk.column(0).source(), chunks[0].column(0).source())));
}

#[test]
fn morsels_are_even_and_each_batch_binds_by_its_own_schema() {
    let numbers = |range: std::ops::Range<i32>| Arc::new(Int32Array::from_iter_values(range)) as ArrayRef;
    let batches = vec![
        batch([("a", numbers(0..1)), ("b", numbers(7..8))]),
        batch([("a", numbers(0..0))]),
        batch([("b", numbers(0..11)), ("a", numbers(1..12))]),
    ];
    let shape = record([("a", leaf(ColumnType::Int32))]);
    assert_eq!(read(batches.clone(), &shape).unwrap().column(0), &numbers(0..12));
    let morsels = scan(&BatchTable::new(batches, Layout::of(&shape)), &[], Sizes::TINY).unwrap();
    assert_eq!(Vec::from_iter(morsels.iter().map(|chunks| chunks.iter().map(Chunk::len).sum::<usize>())), [4, 4, 4]);
}

#[test]
fn a_null_group_is_none_and_a_group_of_nulls_is_not() {
    let shape = record([(
        "outer",
        optional(record([
            ("inner", record([("n", leaf(ColumnType::Int32))])),
            ("s", optional(leaf(ColumnType::String))),
        ])),
    )]);
    let inner = group(vec![("n", false, create_array!(Int32, [1, 2, 3]))], None);
    let texts = create_array!(Utf8View, [None, Some("hidden"), Some("c")]);
    let input =
        batch([("outer", group(vec![("inner", false, inner), ("s", true, texts)], Some(&[true, false, true])))]);
    let chunk =
        &scan(&BatchTable::new(vec![input.clone()], Layout::of(&shape)), &[0, 1, 2], Sizes::NORMAL).unwrap()[0][0];
    assert_eq!(Vec::from_iter(chunk.columns().map(|column| column.validity().unwrap().null_count())), [1, 1, 2]);
    assert_eq!(read(vec![input.clone()], &shape).unwrap(), input);
}

#[test]
fn a_tuple_needs_enough_columns() {
    let pair = Shape::Tuple(vec![leaf(ColumnType::Int32); 2]);
    let error = read(vec![batch([("a", create_array!(Int32, [1]) as ArrayRef)])], &pair).unwrap_err();
    assert!(error.to_string().contains("expected 2 columns, found 1"), "{error}");
}
