//! Parquet as other programs write it, the writer's options, and files that must be refused.

use std::collections::BTreeMap;
use std::fs::File;
use std::sync::Arc;

use arrowset::ErrorKind;
use arrowset::arrow::array::{ArrayRef, BooleanArray, ListArray, RecordBatch, create_array};
use arrowset::arrow::compute::cast;
use arrowset::arrow::datatypes::{DataType, Int32Type, TimeUnit};
use arrowset::prelude::*;
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, Encoding};
use parquet::data_type::{Int96, Int96Type};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::properties::WriterProperties;
use parquet::file::properties::WriterVersion::{PARQUET_1_0, PARQUET_2_0};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use tempfile::NamedTempFile;

use crate::harness::{Harness, assert_error, assert_ordered, succeeded};
use crate::types::at;

fn stock_file(column: ArrayRef) -> NamedTempFile {
    let (file, batch) = (NamedTempFile::new().unwrap(), RecordBatch::try_from_iter([("x", column)]).unwrap());
    let mut writer = ArrowWriter::try_new(file.as_file(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
    file
}

fn our_file<T: Record>(set: &DataSet<T>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    set.write_parquet(&file).overwrite().run().unwrap();
    file
}

fn metadata(path: impl AsRef<std::path::Path>) -> ParquetMetaData {
    ParquetMetaDataReader::new().parse_and_finish(&File::open(path).unwrap()).unwrap()
}

#[test]
fn statistics_hide_no_nan_and_no_large_unsigned_number() {
    let (env, large) = (Environment::new(), 9_223_372_036_854_775_813_u64);
    let floats = [4.0, f64::NAN, 4.0];
    for file in [our_file(&env.from_elements(floats)), stock_file(create_array!(Float64, [4.0, f64::NAN, 4.0]))] {
        assert_ordered(|env| env.read_parquet::<f64>(&file).filter_by(|x| x.ne(4)), [f64::NAN]);
        assert_ordered(|env| env.read_parquet::<f64>(&file).filter_by(|x| x.eq(4)), [4.0, 4.0]);
    }
    for file in [our_file(&env.from_elements([3, large])), stock_file(create_array!(UInt64, [3, large]))] {
        assert_ordered(|env| env.read_parquet::<u64>(&file).filter_by(|x| x.gt(10)), [large]);
        assert_ordered(|env| env.read_parquet::<u64>(&file).filter_by(|x| x.eq(3)), [3_u64]);
        assert_eq!(
            metadata(&file).row_group(0).column(0).statistics().unwrap().max_bytes_opt().unwrap(),
            large.to_le_bytes()
        );
    }
}

#[test]
fn int96_holds_dates_that_nanoseconds_cannot() {
    const JULIAN_DAY_OF_1970: i32 = 2_440_588;
    let (file, dates) = (NamedTempFile::new().unwrap(), ["9999-12-31T00:00:00", "1500-06-01T00:00:00"].map(at));
    let stored = dates.map(|date| Int96::from(vec![0, 0, (date.date().to_epoch_days() + JULIAN_DAY_OF_1970) as u32]));
    let schema = Arc::new(parse_message_type("message m { required int96 x; }").unwrap());
    let mut writer = SerializedFileWriter::new(file.as_file(), schema, Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<Int96Type>().write_batch(&stored, None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    writer.close().unwrap();
    assert_ordered(|env| env.read_parquet::<NaiveDateTime>(&file), dates);
    assert_error(
        &Environment::new().read_parquet::<i64>(&file).collect().unwrap_err(),
        ErrorKind::Schema,
        &["NaiveDateTime"],
    );
}

#[test]
fn times_are_read_in_any_unit() {
    let file = |count: i64, ty| stock_file(cast(&(create_array!(Int64, [count]) as ArrayRef), &ty).unwrap());
    let nanos = file(-1500, DataType::Timestamp(TimeUnit::Nanosecond, None));
    assert_ordered(|env| env.read_parquet(&nanos), [at("1969-12-31T23:59:59.9999985")]);
    assert_ordered(|env| env.read_parquet(&nanos), [-1500_i64]);
    let millis = file(1500, DataType::Timestamp(TimeUnit::Millisecond, Some("+02:00".into())));
    assert_ordered(|env| env.read_parquet(&millis), [at("1970-01-01T00:00:01.5").and_utc()]);
    let seconds = file(90, DataType::Duration(TimeUnit::Second));
    assert_ordered(|env| env.read_parquet(&seconds), [TimeDelta::seconds(90)]);
    let endless = file(i64::MAX, DataType::Duration(TimeUnit::Second));
    assert_error(
        &Environment::new().read_parquet::<TimeDelta>(&endless).collect().unwrap_err(),
        ErrorKind::Data,
        &["range"],
    );
}

#[test]
fn sliced_lists_are_written_as_they_show() {
    let lists = [Some(vec![Some(1)]), Some(vec![Some(2), Some(3)]), None, Some(vec![]), Some(vec![Some(4)])];
    let lists: ArrayRef = Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(lists));
    let flags = Arc::new(BooleanArray::from(vec![Some(true), Some(false), None, Some(true), Some(false)]));
    let batch = RecordBatch::try_from_iter([("list", lists), ("flag", flags)]).unwrap().slice(1, 3);
    let file = our_file(&Environment::new().from_batches::<(Option<Vec<i32>>, Option<bool>)>([batch]));
    assert_ordered(
        |env| env.read_parquet(&file),
        [(Some(vec![2, 3]), Some(false)), (None, None), (Some(vec![]), Some(true))],
    );
}

#[test]
fn the_writer_takes_a_codec_and_a_size_of_row_group() {
    use ParquetCompression::{Gzip, Snappy, Uncompressed, Zstd};
    let (directory, rows) =
        (tempfile::tempdir().unwrap(), Vec::from_iter((0..250).map(|n| (n, vec![n; n as usize % 3]))));
    let program = |env: &Environment, way: usize| {
        let (path, codec) = (directory.path().join(way.to_string()), [Uncompressed, Snappy, Zstd, Gzip][way / 4 % 4]);
        let options = ParquetWriteOptions::new().compression(codec).row_group_rows(100);
        env.from_elements(&rows).write_parquet_with(&path, options).run()?;
        Ok((codec, metadata(&path), env.read_parquet::<(i32, Vec<i32>)>(&path).collect()?))
    };
    for (way, result) in Harness::default().run(program) {
        let (codec, metadata, read) = succeeded(way, result);
        assert_eq!(read, rows);
        assert_eq!(Vec::from_iter(metadata.row_groups().iter().map(|group| group.num_rows())), [100, 100, 50]);
        for column in metadata.row_group(0).columns() {
            assert!(column.statistics().is_some() && column.column_index_offset().is_some());
            assert!(matches!(
                (codec, column.compression()),
                (Uncompressed, Compression::UNCOMPRESSED)
                    | (Snappy, Compression::SNAPPY)
                    | (Zstd, Compression::ZSTD(_))
                    | (Gzip, Compression::GZIP(_))
            ));
        }
    }
    let sink = Environment::new()
        .from_elements([1])
        .write_parquet_with(directory.path().join("none"), ParquetWriteOptions::new().row_group_rows(0));
    assert_error(&sink.run().unwrap_err(), ErrorKind::Plan, &["`row_group_rows`"]);
}

#[test]
fn nesting_has_a_limit() {
    let count = |groups: usize| {
        // A footer by hand, since no writer could recurse so deep: each element is required, named `g`, and has one child.
        let (group, leaf) = (b"\x35\x00\x18\x01g\x15\x02\x00", b"\x15\x02\x25\x00\x18\x01x\x00");
        let elements = [0, 7, 14].map(|shift| ((groups + 2) >> shift & 0x7f) as u8 | u8::from(shift < 14) << 7);
        let footer =
            [b"\x15\x02\x19\xfc", &elements[..], &group.repeat(groups + 1), leaf, b"\x16\x00\x19\x0c\x00"].concat();
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, [b"PAR1", &footer[..], &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat()).unwrap();
        Environment::new().read_parquet::<i32>(&file).count()
    };
    assert_eq!(count(100).unwrap(), 0);
    for groups in [101, 1_000_000] {
        assert_error(&count(groups).unwrap_err(), ErrorKind::Limit, &["more than 100 deep"]);
    }
}

#[test]
fn a_huge_number_anywhere_in_a_page_is_never_believed() {
    let batch = RecordBatch::try_from_iter([("x", create_array!(Utf8, [Some("a"), None, Some("ab")]) as _)]).unwrap();
    let encodings = [Encoding::PLAIN, Encoding::DELTA_LENGTH_BYTE_ARRAY, Encoding::DELTA_BYTE_ARRAY];
    for (encoding, version) in
        encodings.into_iter().flat_map(|encoding| [(encoding, PARQUET_1_0), (encoding, PARQUET_2_0)])
    {
        let properties = WriterProperties::builder().set_dictionary_enabled(false).set_encoding(encoding);
        let properties = properties.set_writer_version(version).build();
        let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
        writer.write(&batch).unwrap();
        let (whole, file, env) = (writer.into_inner().unwrap(), NamedTempFile::new().unwrap(), Environment::new());
        let read = |bytes: &[u8]| {
            std::fs::write(&file, bytes).unwrap();
            env.read_parquet::<Option<String>>(&file).collect()
        };
        assert_eq!(read(&whole).unwrap(), [Some("a".into()), None, Some("ab".into())]);
        for place in 4..100 {
            let bytes = [&whole[..place], b"\xfc\xff\xff\xff\xff\xff\x07", &whole[place + 7..]].concat();
            assert!(!read(&bytes).is_err_and(|error| error.kind() == ErrorKind::Internal), "{encoding} {place}");
        }
    }
}

#[test]
fn a_damaged_file_of_lists_is_never_an_internal_error() {
    type Row = (Vec<Option<String>>, BTreeMap<i8, [u8; 2]>, NaiveTime, TimeDelta);
    let env = Environment::new();
    let row = |n: i8| {
        (
            vec![(n % 2 == 0).then_some("ab"); n as usize % 3],
            BTreeMap::from([(n, [1_u8, 2])]),
            NaiveTime::MIN,
            TimeDelta::zero(),
        )
    };
    let file = our_file(&env.from_elements((0..20).map(row)));
    let (whole, mut random) = (std::fs::read(&file).unwrap(), fastrand::Rng::with_seed(3));
    for round in 0..1000 {
        let (mut bytes, place) = (whole.clone(), random.usize(1..whole.len()));
        if round % 10 == 0 {
            bytes.truncate(place)
        } else {
            bytes[place] = random.u8(..)
        }
        std::fs::write(&file, bytes).unwrap();
        match env.read_parquet::<Row>(&file).collect() {
            Ok(rows) => assert!(rows.len() == 20 && round % 10 != 0, "round {round}"),
            Err(error) => assert_ne!(error.kind(), ErrorKind::Internal, "round {round}: {error}"),
        }
    }
}

#[test]
fn a_row_has_the_nested_members_of_all_files() {
    #[derive(Record, Clone)]
    struct Old {
        x: i32,
    }
    #[derive(Record, Clone)]
    struct New {
        y: bool,
        x: i64,
    }
    #[derive(Record)]
    struct Holder<T> {
        one: T,
        many: Vec<T>,
    }
    let (env, root) = (Environment::new(), tempfile::tempdir().unwrap());
    let (old, new) = (Old { x: 1 }, New { y: true, x: 1 << 40 });
    let old = env.from_elements([Holder { one: old.clone(), many: vec![old] }]);
    let new = env.from_elements([Holder { one: new.clone(), many: vec![new] }]);
    let at = |name| root.path().join(name);
    let wider = new.to_rows().select(|row| row.with_field("more", lit(0)));
    env.execute([old.write_parquet(at("1")), new.write_parquet(at("2")), wider.write_parquet(at("3"))]).unwrap();
    let read = |name| env.read_parquet::<Row>(at(name)).select(|row| row.fields(["one", "many"]));
    let new = "((1099511627776,true),[(1099511627776,true)])";
    for rows in [read("*"), read("1").union(&read("2")).union(&read("3"))] {
        let rows = Vec::from_iter(rows.collect().unwrap().iter().map(Row::to_string));
        assert_eq!(rows, ["((1,None),[(1,None)])", new, new]);
    }
}

#[test]
fn a_row_keeps_its_uuids_under_any_cargo_features() {
    use arrowset::arrow::array::FixedSizeBinaryArray;
    use arrowset::arrow::datatypes::{Field, Schema};
    let label = std::collections::HashMap::from([("ARROW:extension:name".to_owned(), "arrow.uuid".to_owned())]);
    let plain = Field::new("plain", DataType::FixedSizeBinary(16), false);
    let schema = Schema::new(vec![plain.clone().with_name("id").with_metadata(label), plain]);
    let bytes: ArrayRef = Arc::new(FixedSizeBinaryArray::new(16, vec![0xab_u8; 16].into(), None));
    let (env, file) = (Environment::new(), tempfile::NamedTempFile::new().unwrap());
    let rows = env.from_batches::<Row>([RecordBatch::try_new(schema.into(), vec![bytes; 2]).unwrap()]);
    rows.write_parquet(&file).overwrite().run().unwrap();
    let read = env.read_parquet::<Row>(&file);
    assert_eq!(read.schema().unwrap().to_string(), "id: Uuid\nplain: Vec<u8>\n");
    assert_eq!(read.select(|row| row.field::<Vec<u8>>("id")).collect().unwrap(), [[0xab; 16]]);
}

#[test]
fn a_file_holds_more_row_groups_than_an_i16_counts() {
    let (env, file) = (Environment::new(), tempfile::NamedTempFile::new().unwrap());
    let options = ParquetWriteOptions::new().row_group_rows(1);
    env.generate_sequence(0, 32_768).write_parquet_with(&file, options).overwrite().run().unwrap();
    assert_eq!(env.read_parquet::<i64>(&file).filter_by(|n| n.gt(32_766)).collect().unwrap(), [32_767, 32_768]);
}
