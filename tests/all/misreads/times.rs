//! Every digit of a time counts, and a `Row` is written as it was read.

use std::fs::File;
use std::sync::Arc;

use ::parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use arrow::array::*;
use arrow::compute::cast;
use arrow::datatypes::TimeUnit::{Microsecond, Millisecond, Nanosecond, Second};
use arrow::datatypes::{DataType, Field};
use arrowset::ErrorKind;
use tempfile::NamedTempFile;

use super::parquet::{from_other_writer, stock_file};
use super::*;
use crate::harness::{assert_error, assert_ordered, assert_rows};
use crate::types::at;

#[derive(Record, Clone, Debug, PartialEq)]
#[record(nanoseconds)]
struct Tick {
    at: NaiveDateTime,
}

fn written<T: Record>(set: &DataSet<T>) -> arrowset::Result<NamedTempFile> {
    let file = NamedTempFile::new().unwrap();
    set.write_parquet(&file).overwrite().run().map(|_| file)
}

#[test]
fn operators_see_nanoseconds_and_the_year_9999_together() {
    let times = [
        "9999-12-31T23:59:59.999999999",
        "2024-01-02T03:04:05.000000007",
        "0001-01-01T00:00:00",
        "2024-01-02T03:04:05.000000003",
    ]
    .map(at);
    let set = |env: &Environment| env.from_elements(times);
    assert_ordered(|env| set(env).sort_by(|time| time), [2, 3, 1, 0].map(|row| times[row]));
    assert_rows(|env| set(env).union(&env.from_elements([times[1]])).distinct(), times);
    assert_rows(
        |env| set(env).join(&env.from_elements([times[1]])).where_(|a| a).equal_to(|b| b).select(|(a, _)| a),
        [times[1]],
    );
    assert_ordered(
        |env| set(env).filter_by(|time| time.gt(times[3])).map(|time: NaiveDateTime| time),
        [times[0], times[1]],
    );
    assert_ordered(
        |env| set(env).first(2).select(|time| time - times[3]),
        [times[0] - times[3], TimeDelta::nanoseconds(4)],
    );
    let csv = NamedTempFile::new().unwrap();
    set(&Environment::new()).write_csv(&csv).overwrite().run().unwrap();
    assert_ordered(|env| env.read_csv(&csv), times);
}

#[test]
fn a_field_that_would_lose_digits_names_both_fixes() {
    let (env, time) = (Environment::new(), at("2024-01-02T03:04:05.000001007"));
    let times = env.from_elements([time]);
    let words = ["would lose digits", "#[record(nanoseconds)]", ".truncate(TimeDelta::microseconds(1))"];
    assert_error(&written(&times).unwrap_err(), ErrorKind::Data, &words);
    assert_error(&written(&env.from_elements([vec![time.time()]])).unwrap_err(), ErrorKind::Data, &words);
    let cut = written(&times.select(|time| time.truncate(TimeDelta::microseconds(1)))).unwrap();
    assert_ordered(|env| env.read_parquet(&cut), [at("2024-01-02T03:04:05.000001")]);
    let whole = written(&env.from_elements([Tick { at: time }])).unwrap();
    assert_ordered(|env| env.read_parquet(&whole), [time]);
    let far = env.from_elements([Tick { at: at("9999-01-01T00:00:00") }]);
    assert_error(&written(&far).unwrap_err(), ErrorKind::Data, &["outside the range"]);

    let csv = file("at\n2024-01-02 03:04:05.000001007\n");
    let copy = written(&env.read_csv::<Row>(&csv)).unwrap();
    assert_ordered(|env| env.read_parquet(&copy), [time]);
}

#[test]
fn int96_keeps_nanoseconds_and_far_years() {
    let path = from_other_writer("int96");
    let expected = [(at("2024-01-02T03:04:05.000000007"), at("9999-12-31T00:00:00"))];
    assert_ordered(|env| env.read_parquet(&path), expected);
    let copy = written(&Environment::new().read_parquet::<Row>(&path)).unwrap();
    assert_ordered(|env| env.read_parquet(&copy), expected);
}

fn random_batch(random: &mut fastrand::Rng) -> RecordBatch {
    let rows = random.usize(1..40);
    let mut counts =
        |most: i64| Int64Array::from_iter((0..rows).map(|_| (random.u8(..5) > 0).then(|| random.i64(0..most))));
    let mut columns: Vec<ArrayRef> = Vec::new();
    for unit in [Millisecond, Microsecond, Nanosecond] {
        for zone in [None, Some("UTC"), Some("+09:00"), Some("America/Lima")] {
            let labelled = counts(i64::MAX / 1000)
                .into_data()
                .into_builder()
                .data_type(DataType::Timestamp(unit, zone.map(Into::into)));
            columns.push(make_array(labelled.build().unwrap()));
        }
    }
    columns.extend([Second, Nanosecond].map(|unit| cast(&counts(1 << 50), &DataType::Duration(unit)).unwrap()));
    columns.push(cast(&cast(&counts(86_400_000), &DataType::Int32).unwrap(), &DataType::Time32(Millisecond)).unwrap());
    columns.push(cast(&counts(86_400_000_000_000), &DataType::Time64(Nanosecond)).unwrap());
    for digits in [1, 5, 9, 10, 18, 19, 25, 38] {
        let unscaled = counts(10_i64.pow(digits.min(18)))
            .iter()
            .map(|count| count.map(|count| -i128::from(count)))
            .collect::<Vec<_>>();
        columns.push(Arc::new(Decimal128Array::from(unscaled).with_precision_and_scale(digits as u8, 1).unwrap()));
    }
    for inner in [columns[10].clone(), columns[17].clone()] {
        let item = Arc::new(Field::new("element", inner.data_type().clone(), true));
        let offsets = arrow::buffer::OffsetBuffer::from_lengths(vec![1; rows]);
        columns.push(Arc::new(ListArray::new(item.clone(), offsets, inner.clone(), None)));
        columns.push(Arc::new(StructArray::from(vec![(item, inner)])));
    }
    let names = MapFieldNames { entry: "key_value".into(), key: "key".into(), value: "value".into() };
    let mut maps = MapBuilder::new(Some(names), Int32Builder::new(), Int32Builder::new());
    for _ in 0..rows {
        for value in 0..random.i32(0..5) {
            maps.keys().append_value(random.i32(0..3));
            maps.values().append_value(value);
        }
        maps.append(true).unwrap();
    }
    columns.push(Arc::new(maps.finish()));
    RecordBatch::try_from_iter_with_nullable(
        columns.into_iter().enumerate().map(|(n, column)| (format!("c{n}"), column, true)),
    )
    .unwrap()
}

#[test]
fn a_row_copy_of_a_parquet_file_changes_nothing() {
    let (env, mut random) = (Environment::new(), fastrand::Rng::with_seed(13));
    for _ in 0..10 {
        let batch = random_batch(&mut random);
        let original = stock_file(&batch, Default::default());
        let rows = env.read_parquet::<Row>(&original);
        let moved =
            rows.select(|row| row.rename_field(0, "c0").with_field("c10", row.field::<Option<DateTime<Utc>>>("c10")));
        let copy = written(&moved.union(&rows).first(batch.num_rows())).unwrap();
        let mut reader = ParquetRecordBatchReaderBuilder::try_new(File::open(&copy).unwrap()).unwrap().build().unwrap();
        let found = reader.next().unwrap().unwrap();
        for (found, expected) in found.columns().iter().zip(batch.columns()) {
            assert_eq!(found.to_data(), expected.to_data());
        }
    }
}
