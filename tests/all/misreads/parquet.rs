//! What a Parquet file says of itself is checked, or believed only of writers that get it right.

use std::fs;
use std::sync::Arc;

use ::parquet::arrow::ArrowWriter;
use ::parquet::file::metadata::{ColumnChunkMetaData, KeyValue, ParquetMetaDataReader, ParquetMetaDataWriter};
use ::parquet::file::properties::WriterProperties;
use ::parquet::file::statistics::Statistics;
use arrow::array::*;
use arrowset::ErrorKind;
use tempfile::NamedTempFile;

use super::*;
use crate::harness::{assert_fails, assert_ordered};
use crate::types::at;

pub fn from_other_writer(name: &str) -> String {
    format!("{}/testdata/other-writers/{name}.parquet", env!("CARGO_MANIFEST_DIR"))
}

pub fn stock_file(batch: &RecordBatch, properties: WriterProperties) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    let mut writer = ArrowWriter::try_new(file.reopen().unwrap(), batch.schema(), Some(properties)).unwrap();
    writer.write(batch).and_then(|()| writer.close()).unwrap();
    file
}

fn file_of(column: impl Array + 'static, properties: WriterProperties) -> NamedTempFile {
    stock_file(&RecordBatch::try_from_iter([("x", Arc::new(column) as ArrayRef)]).unwrap(), properties)
}

/// Appends another footer, in which `change` has had the only column.
fn misstate(file: &NamedTempFile, change: impl Fn(ColumnChunkMetaData) -> ColumnChunkMetaData) {
    let mut footer = ParquetMetaDataReader::new().parse_and_finish(file.as_file()).unwrap().into_builder();
    let group = footer.take_row_groups().remove(0);
    let group =
        group.clone().into_builder().set_column_metadata(vec![change(group.column(0).clone())]).build().unwrap();
    let mut bytes = fs::read(file).unwrap();
    ParquetMetaDataWriter::new(&mut bytes, &footer.add_row_group(group).build()).finish().unwrap();
    fs::write(file, bytes).unwrap();
}

#[test]
fn a_page_that_fails_its_checksum_is_an_error() {
    let path = from_other_writer("checksums");
    assert_ordered(|env| env.read_parquet(&path), [(Some(0x1111_i64), Some(vec![Some(0x2222_i64)]))]);
    for value in [0x1111_i64, 0x2222] {
        let (mut bytes, damaged) = (fs::read(&path).unwrap(), NamedTempFile::new().unwrap());
        let place = bytes.windows(8).position(|window| window == value.to_le_bytes()).unwrap();
        bytes[place] ^= 1;
        fs::write(&damaged, bytes).unwrap();
        assert_fails(|env| env.read_parquet::<Row>(&damaged), ErrorKind::Data, &["fails its checksum"]);
    }
}

#[test]
fn only_a_writer_that_gets_them_right_has_its_statistics_believed() {
    let writers = [
        ("parquet-mr version 1.13.1 (build x)", true),
        ("parquet-cpp-arrow version 14.0.2", true),
        ("parquet-mr version 1.7.0", false),
        ("parquet-cpp version 1.5.1-SNAPSHOT", false),
        ("somebody's script", false),
    ];
    for (writer, is_believed) in writers {
        let decimals = Decimal128Array::from(vec![100, 200]).with_precision_and_scale(20, 2).unwrap();
        let file = file_of(decimals, WriterProperties::builder().set_created_by(writer.into()).build());
        let one = || Some(100_i128.to_be_bytes()[7..].to_vec().into());
        let wrong = Statistics::fixed_len_byte_array(one(), one(), None, Some(0), false);
        misstate(&file, |column| column.into_builder().set_statistics(wrong.clone()).build().unwrap());
        let above = Environment::new().read_parquet::<Decimal<2>>(&file).filter_by(|x| x.gt(dec!(1.50)));
        assert_eq!(above.count().unwrap(), u64::from(!is_believed), "{writer}");
    }
}

#[test]
fn a_column_is_read_where_its_pages_are() {
    let changes: [fn(ColumnChunkMetaData) -> _; 2] = [
        |column| column.into_builder().set_dictionary_page_offset(Some(0)),
        |column| column.into_builder().set_total_compressed_size(5),
    ];
    for change in changes {
        let file = file_of(
            BinaryArray::from_vec(vec![b"ab", b"c"]),
            WriterProperties::builder().set_dictionary_enabled(false).build(),
        );
        misstate(&file, |column| change(column).build().unwrap());
        assert_ordered(|env| env.read_parquet(&file), ["ab".to_owned(), "c".to_owned()]);
    }
}

#[test]
fn sparks_legacy_calendar_is_converted_or_refused() {
    let spark = |pairs: &[(&str, &str)]| {
        let pairs =
            pairs.iter().map(|(key, value)| KeyValue::new(format!("org.apache.spark.{key}"), value.to_string()));
        WriterProperties::builder().set_key_value_metadata(Some(pairs.collect())).build()
    };
    let (stored, first, today) = (-719_164, at("0001-01-01T00:00:00"), at("2024-10-04T00:00:00"));
    let days = |pairs| file_of(Date32Array::from(vec![stored, 20_000]), spark(pairs));
    for file in [days(&[("version", "2.4.8")]), days(&[("version", "3.5.0"), ("legacyDateTime", "")])] {
        assert_ordered(|env| env.read_parquet(&file), [first.date(), today.date()]);
        assert_ordered(
            |env| env.read_parquet::<NaiveDate>(&file).filter_by(|day| day.eq(first.date())),
            [first.date()],
        );
    }
    let corrected = days(&[("version", "3.5.0")]);
    assert_ordered(|env| env.read_parquet(&corrected), [first.date() - TimeDelta::days(2), today.date()]);

    let instants = |day: i32, zone| {
        let column = TimestampMicrosecondArray::from(vec![i64::from(day) * 86_400_000_000]).with_timezone("UTC");
        file_of(column, spark(&[("version", "3.5.0"), ("legacyDateTime", ""), ("timeZone", zone)]))
    };
    let (in_utc, recent, old) =
        (instants(stored, "UTC"), instants(20_000, "Asia/Tokyo"), instants(stored, "Asia/Tokyo"));
    assert_ordered(|env| env.read_parquet(&in_utc), [first.and_utc()]);
    assert_ordered(|env| env.read_parquet(&recent), [today.and_utc()]);
    assert_fails(|env| env.read_parquet::<DateTime<Utc>>(&old), ErrorKind::Data, &["legacy calendar"]);
}

#[test]
fn a_column_of_a_type_that_we_lack_stops_only_a_job_that_uses_it() {
    let rows = Environment::new().read_parquet::<Row>(from_other_writer("interval"));
    assert_refused(&outcome(&rows), &["`span`", "no field type", "without_fields"]);
    assert_eq!(outcome(&rows.select(|row| row.without_fields(["span"]))), "id (7)");
}

#[test]
fn floats_are_read_as_integers_only_while_they_are_whole() {
    let floats = |values: Vec<Option<f64>>| file_of(Float64Array::from(values), Default::default());
    let whole = floats(vec![Some(-8.0), None]);
    assert_ordered(|env| env.read_parquet(&whole), [Some(-8_i64), None]);
    for value in [0.5, 1e19, f64::NAN] {
        let file = floats(vec![Some(value)]);
        assert_fails(|env| env.read_parquet::<i64>(&file), ErrorKind::Data, &["`f64`"]);
    }
}
