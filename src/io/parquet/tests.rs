//! The stock Arrow reader and writer are the oracle for our pages, in both directions.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::*;
use arrow::compute::{cast, concat_batches};
use arrow::datatypes::DataType;
use fastrand::Rng;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::{Compression, Encoding};
use parquet::file::metadata::{PageIndexPolicy, ParquetMetaData};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder, WriterVersion};
use tempfile::{TempDir, tempdir};

use super::{ParquetFormat, ParquetTable};
use crate::data::testing::{leaf, optional, record};
use crate::data::{Chunk, Column, ColumnType, Shape};
use crate::error::{ErrorKind, Result};
use crate::io::batches::tests::{batch, decimals, group, read_all, scan};
use crate::io::{BatchTable, FileFormat, Layout, Table};
use crate::runtime::{Job, Resources, Sizes};

fn sizes(batch_rows: usize, morsel_rows: usize) -> Sizes {
    Sizes { batch_rows, morsel_rows, ..Sizes::TINY }
}

/// Every type, in runs and at random, with few or many distinct values and with none, some or only nulls.
fn random_table(random: &mut Rng, rows: usize) -> (RecordBatch, Layout) {
    let mut numbers = |bits: u32| -> Vec<Option<i128>> {
        let null_share = random.choice([0.0, 0.0, 0.1, 0.9, 1.0]).unwrap();
        let (distinct, change) = (random.choice([1, 3, 20, 1000]).unwrap(), random.choice([1.0, 0.02]).unwrap());
        let pool: Vec<_> = (0..distinct).map(|_| random.i128(..) >> (128 - bits)).collect();
        let mut value = None;
        let mut next = |row| {
            if row == 0 || random.f64() < change {
                value = (random.f64() >= null_share).then(|| pool[random.usize(..distinct)]);
            }
            value
        };
        (0..rows).map(&mut next).collect()
    };
    macro_rules! column {
        ($array:ty, $convert:expr) => {
            Arc::new(<$array>::from_iter(numbers(64).into_iter().map(|value| value.map($convert)))) as ArrayRef
        };
    }
    let float = |n: i128| [f64::NAN, 0.0, -0.0].get(n as usize % 16).copied().unwrap_or(n as f64);
    let text =
        |n: i128| format!("{}{}", &"añb€".repeat(n as usize % 4 * (n as usize % 13)), "x".repeat(n as usize % 15));
    let columns = [
        ("bool", ColumnType::Bool, column!(BooleanArray, |n| n % 2 == 0)),
        ("i8", ColumnType::Int8, column!(Int8Array, |n| n as i8)),
        ("i16", ColumnType::Int16, column!(Int16Array, |n| n as i16)),
        ("i32", ColumnType::Int32, column!(Int32Array, |n| n as i32)),
        ("i64", ColumnType::Int64, column!(Int64Array, |n| n as i64)),
        ("u8", ColumnType::UInt8, column!(UInt8Array, |n| n as u8)),
        ("u16", ColumnType::UInt16, column!(UInt16Array, |n| n as u16)),
        ("u32", ColumnType::UInt32, column!(UInt32Array, |n| n as u32)),
        ("u64", ColumnType::UInt64, column!(UInt64Array, |n| n as u64)),
        ("f32", ColumnType::Float32, column!(Float32Array, |n| float(n) as f32)),
        ("f64", ColumnType::Float64, column!(Float64Array, float)),
        ("date", ColumnType::Date, column!(Date32Array, |n| n as i32)),
        ("text", ColumnType::String, column!(StringArray, text)),
        ("widened", ColumnType::Int64, column!(UInt32Array, |n| n as u32)),
        ("d9", ColumnType::Decimal(2), decimals(numbers(29), 9, 2)),
        ("d18", ColumnType::Decimal(5), decimals(numbers(59), 18, 2)),
        ("d22", ColumnType::Decimal(2), decimals(numbers(65), 22, 2)),
        ("d38", ColumnType::Decimal(0), decimals(numbers(120), 38, 0)),
    ];
    let field = |(name, ty, array): &(&'static str, ColumnType, ArrayRef)| {
        (*name, if array.null_count() > 0 { optional(leaf(ty.clone())) } else { leaf(ty.clone()) })
    };
    let present: Vec<_> = numbers(8).iter().map(Option::is_some).collect();
    let inner = group(vec![("n", false, Arc::new(Int32Array::from_iter_values(0..rows as i32)))], None);
    let outer = group(vec![("inner", false, inner), ("s", true, column!(StringArray, text))], Some(&present));
    let members = [("inner", record([("n", leaf(ColumnType::Int32))])), ("s", optional(leaf(ColumnType::String)))];
    let shape = record([("outer", optional(record(members)))].into_iter().chain(columns.iter().map(field)));
    (batch([("outer", outer)].into_iter().chain(columns.map(|(name, _, array)| (name, array)))), Layout::of(&shape))
}

fn stock_write(directory: &TempDir, name: &str, batch: &RecordBatch, properties: WriterPropertiesBuilder) -> PathBuf {
    let path = directory.path().join(name);
    let mut writer =
        ArrowWriter::try_new(File::create(&path).unwrap(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(batch).and_then(|()| writer.close()).unwrap();
    path
}

fn stock_read(path: &Path) -> (RecordBatch, Arc<ParquetMetaData>) {
    let options = ArrowReaderOptions::new().with_page_index_policy(PageIndexPolicy::Optional);
    let builder = ParquetRecordBatchReaderBuilder::try_new_with_options(File::open(path).unwrap(), options).unwrap();
    let (schema, metadata) = (builder.schema().clone(), builder.metadata().clone());
    let batches: Vec<_> = builder.build().unwrap().map(Result::unwrap).collect();
    (concat_batches(&schema, &batches).unwrap(), metadata)
}

fn write(directory: &TempDir, batch: &RecordBatch, layout: &Layout, sizes: Sizes, morsel_rows: usize) -> PathBuf {
    let path = directory.path().join("ours.parquet");
    let table = BatchTable::new(vec![batch.clone()], layout.clone());
    let leaves = Vec::from_iter(0..layout.leaf_count);
    let source =
        Job::drive(&Resources::for_test(1, Sizes { morsel_rows, ..sizes }), |job| table.open(job)?.scan(&leaves, job));
    let written = Job::drive(&Resources::for_test(3, sizes), |job| {
        ParquetFormat::new(layout.clone(), Default::default()).write(
            job,
            &job.stream(source?),
            &mut File::create(&path).unwrap(),
            &path,
        )
    });
    written.map(|()| path).unwrap()
}

fn read(path: &Path, layout: &Layout, sizes: Sizes) -> Result<RecordBatch> {
    read_all(&ParquetTable::new(path.to_owned(), layout.clone()), layout, sizes)
}

/// The batch as the engine would give it back.
fn public(batch: &RecordBatch, layout: &Layout) -> RecordBatch {
    read_all(&BatchTable::new(vec![batch.clone()], layout.clone()), layout, Sizes::NORMAL).unwrap()
}

fn random_properties(random: &mut Rng) -> WriterPropertiesBuilder {
    use Compression::{GZIP, LZ4, LZ4_RAW, SNAPPY, UNCOMPRESSED, ZSTD};
    let codecs = [UNCOMPRESSED, SNAPPY, ZSTD(Default::default()), LZ4_RAW, GZIP(Default::default()), LZ4];
    let properties = WriterProperties::builder()
        .set_writer_version(if random.bool() { WriterVersion::PARQUET_1_0 } else { WriterVersion::PARQUET_2_0 })
        .set_compression(random.choice(codecs).unwrap())
        .set_dictionary_enabled(random.bool())
        .set_dictionary_page_size_limit(random.choice([100, 1 << 20]).unwrap())
        .set_write_page_header_statistics(random.bool())
        .set_statistics_truncate_length(None)
        .set_write_batch_size(random.usize(5..100))
        .set_data_page_row_count_limit(random.usize(10..400))
        .set_max_row_group_row_count(Some(random.usize(100..900)));
    let split =
        |all: WriterPropertiesBuilder, name: &str| all.set_column_encoding(name.into(), Encoding::BYTE_STREAM_SPLIT);
    match random.u8(..3) {
        0 => properties.set_encoding(Encoding::PLAIN),
        1 => ["i16", "i64", "f32", "f64", "d22"]
            .into_iter()
            .fold(properties, split)
            .set_column_encoding("text".into(), Encoding::DELTA_LENGTH_BYTE_ARRAY),
        _ => properties,
    }
}

fn numbers(values: impl IntoIterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values))
}

#[test]
fn files_of_the_stock_writer_read_back() {
    let directory = tempdir().unwrap();
    for seed in 0..40 {
        let random = &mut Rng::with_seed(seed);
        let (table, layout) = random_table(random, 600);
        let path = stock_write(&directory, "stock.parquet", &table, random_properties(random));
        let found = read(&path, &layout, sizes(random.usize(10..300), random.usize(40..500))).unwrap();
        assert_eq!(found, public(&table, &layout), "seed {seed}");
    }
}

#[test]
fn our_files_read_back_in_both_readers_with_the_stock_writers_statistics() {
    let directory = tempdir().unwrap();
    for seed in 0..20 {
        let random = &mut Rng::with_seed(seed);
        let (table, layout) = random_table(random, if seed == 0 { 17_000 } else { 400 });
        let expected = public(&table, &layout);
        let path = write(&directory, &table, &layout, Sizes::NORMAL, 1 << 20);
        let (found, ours) = stock_read(&path);
        assert_eq!(public(&found, &layout), expected, "seed {seed}");
        assert_eq!(read(&path, &layout, Sizes::NORMAL).unwrap(), expected, "seed {seed}");
        assert!(ours.page_index().is_some());

        let stock = stock_read(&stock_write(&directory, "stock.parquet", &expected, WriterProperties::builder())).1;
        for (ours, stock) in ours.row_group(0).columns().iter().zip(stock.row_group(0).columns()) {
            assert_eq!(ours.column_descr(), stock.column_descr());
            let physical = ours.column_type();
            let [ours, stock] = [ours, stock].map(|column| {
                let found = column.statistics().unwrap();
                let nans = found.nan_count_opt().unwrap_or(0);
                (column.column_path(), found.min_bytes_opt(), found.max_bytes_opt(), found.null_count_opt(), nans)
            });
            // The stock writer bounds floats in another order. The integration tests check ours.
            let is_float = matches!(physical, parquet::basic::Type::FLOAT | parquet::basic::Type::DOUBLE);
            assert_eq!(ours, if is_float { (stock.0, ours.1, ours.2, stock.3, stock.4) } else { stock }, "seed {seed}");
        }
    }
}

#[test]
fn row_groups_keep_their_size_and_order_whatever_the_morsels() {
    let (directory, layout) = (tempdir().unwrap(), Layout::of(&leaf(ColumnType::Int64)));
    for morsel_rows in [1, 7, 49, 50, 100, 160, 5000] {
        let path = write(&directory, &batch([("n", numbers(0..2000))]), &layout, sizes(10, 100), morsel_rows);
        let (found, metadata) = stock_read(&path);
        assert_eq!(found.column(0), &numbers(0..2000));
        let rows: Vec<_> = metadata.row_groups().iter().map(|group| group.num_rows()).collect();
        assert!(rows[..rows.len() - 1].iter().all(|rows| (50..150).contains(rows)), "{rows:?}");
    }
}

#[test]
fn long_strings_among_nulls_are_cut_into_pages_by_size() {
    let texts = (0..60).map(|row| (row % 3 != 1).then(|| format!("{row}").repeat(50_000)));
    let table = batch([("s", Arc::new(StringViewArray::from_iter(texts)) as ArrayRef)]);
    let (directory, layout) = (tempdir().unwrap(), Layout::of(&record([("s", optional(leaf(ColumnType::String)))])));
    let path = write(&directory, &table, &layout, Sizes::NORMAL, 100);
    assert!(read(&path, &layout, Sizes::TINY).unwrap() == table);
    let pages = stock_read(&path).1.page_index_for_row_group(0).offset_index(0).unwrap().page_locations().len();
    assert_eq!(pages, 4);
}

#[test]
fn no_rows_make_a_file_with_plain_types() {
    let layout = Layout::of(&record([("s", leaf(ColumnType::String)), ("d", leaf(ColumnType::Decimal(2)))]));
    let empty =
        batch([("s", new_empty_array(&DataType::Utf8View)), ("d", new_empty_array(&DataType::Decimal64(9, 2)))]);
    let directory = tempdir().unwrap();
    let path = write(&directory, &empty, &layout, Sizes::TINY, 5);
    let schema = stock_read(&path).0.schema();
    assert_eq!(
        [schema.field(0).data_type(), schema.field(1).data_type()],
        [&DataType::Utf8, &DataType::Decimal128(38, 2)]
    );
    assert_eq!(read(&path, &layout, Sizes::TINY).unwrap().num_rows(), 0);
}

#[test]
fn one_row_group_feeds_many_morsels_that_share_its_dictionary() {
    let (directory, table) = (tempdir().unwrap(), batch([("n", numbers((0..1000).map(|n| n % 7)))]));
    let properties = WriterProperties::builder().set_write_batch_size(70).set_data_page_row_count_limit(70);
    let table =
        ParquetTable::new(stock_write(&directory, "a", &table, properties), Layout::of(&leaf(ColumnType::Int64)));
    let morsels = scan(&table, &[0], Sizes { tasks: 2, ..sizes(40, 100) }).unwrap();
    assert_eq!(morsels.len(), 10);
    let dictionary = morsels[0][0].column(0).source().clone();
    for chunk in morsels.concat() {
        assert!(matches!(chunk.column(0), Column::Indexed { values, .. } if Arc::ptr_eq(&values, &dictionary)));
    }
}

#[test]
fn a_table_smaller_than_a_morsel_is_still_cut_for_every_thread() {
    let (directory, rows) = (tempdir().unwrap(), batch([("n", numbers(0..1000))]));
    let path = stock_write(&directory, "a", &rows, WriterProperties::builder());
    let table = ParquetTable::new(path, Layout::of(&leaf(ColumnType::Int64)));
    let morsels = |bucket_rows| scan(&table, &[0], Sizes { tasks: 20, bucket_rows, ..Sizes::NORMAL }).unwrap().len();
    assert_eq!([morsels(10), morsels(250), morsels(5000)], [20, 4, 1]);
}

#[test]
fn each_file_binds_by_its_own_schema_and_lists_are_passed_over() {
    let directory = tempdir().unwrap();
    let list = cast(&numbers([7]), &DataType::new_list(DataType::Int64, true)).unwrap();
    let others = group(vec![("list", true, list), ("x", false, numbers([8]))], None);
    stock_write(&directory, "a", &batch([("others", others), ("n", numbers([1]))]), WriterProperties::builder());
    stock_write(&directory, "b", &batch([("N", create_array!(Int16, [2]) as ArrayRef)]), WriterProperties::builder());
    let layout = Layout::of(&record([("n", leaf(ColumnType::Int64))]));
    assert_eq!(read(directory.path(), &layout, Sizes::TINY).unwrap().column(0), &numbers([1, 2]));
}

#[test]
fn errors_name_the_file_the_row_group_and_the_column() {
    let directory = tempdir().unwrap();
    let table = batch([("n", create_array!(Int64, [Some(1), Some(2), Some(3), None]) as ArrayRef)]);
    let path =
        stock_write(&directory, "a.parquet", &table, WriterProperties::builder().set_max_row_group_row_count(Some(2)));
    let expect = |path: &Path, shape: Shape, kind, text: &str| {
        let error = read(path, &Layout::of(&shape), Sizes::TINY).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(text), "{error}");
    };
    let long = || leaf(ColumnType::Int64);
    expect(&path, long(), ErrorKind::Data, "a.parquet, row group 1, row 1, column `n`: expected i64, found a null");
    expect(&path, leaf(ColumnType::Int32), ErrorKind::Schema, "a.parquet: column `n`: expected i32, found i64");
    expect(&path, record([("m", long())]), ErrorKind::Schema, "a.parquet: no column `m`; found `n`");
    expect(&directory.path().join("b.parquet"), long(), ErrorKind::Io, "b.parquet");
    let bytes = std::fs::read(&path).unwrap();
    for len in [0, 5, bytes.len() - 1] {
        std::fs::write(&path, &bytes[..len]).unwrap();
        expect(&path, long(), ErrorKind::Data, "a.parquet: not valid Parquet");
    }
}

#[test]
fn a_count_reads_no_page_and_a_string_is_checked() {
    let (directory, table) = (tempdir().unwrap(), batch([("s", create_array!(Utf8, ["é", "z"]) as ArrayRef)]));
    let path = stock_write(&directory, "a", &table, WriterProperties::builder());
    let mut bytes = std::fs::read(&path).unwrap();
    let position = bytes.windows(2).position(|pair| pair == "é".as_bytes()).unwrap();
    bytes[position] = b'e';
    std::fs::write(&path, bytes).unwrap();
    let table = ParquetTable::new(path, Layout::of(&leaf(ColumnType::String)));
    assert_eq!(scan(&table, &[], Sizes::TINY).unwrap().concat().iter().map(Chunk::len).sum::<usize>(), 2);
    assert!(scan(&table, &[0], Sizes::TINY).unwrap_err().to_string().contains("not UTF-8"));
}

#[test]
fn a_damaged_file_is_never_an_internal_error() {
    let directory = tempdir().unwrap();
    for seed in 0..10 {
        let random = &mut Rng::with_seed(seed);
        let (table, layout) = random_table(random, 40);
        let path = stock_write(&directory, "damaged.parquet", &table, random_properties(random));
        let intact = std::fs::read(&path).unwrap();
        for _ in 0..60 {
            let mut bytes = intact.clone();
            bytes[random.usize(..intact.len())] = random.u8(..);
            std::fs::write(&path, bytes).unwrap();
            if let Err(error) = read(&path, &layout, sizes(16, 20)) {
                assert!(error.kind() != ErrorKind::Internal && error.to_string().contains("damaged"), "{error}");
            }
        }
    }
}
