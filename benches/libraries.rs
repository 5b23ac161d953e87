//! Each piece that is written here though a library offers it, beside that library, on one thread.
//!
//! `cargo bench --bench libraries`

use std::fs::File;
use std::io::{BufReader, BufWriter, Write};
use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, Int32Array, Int64Array, RecordBatch, StringViewArray};
use arrow::buffer::Buffer;
use arrow::ipc::reader::StreamDecoder;
use arrow::ipc::writer::StreamWriter;
use arrowset::__private::{decompress_snappy, local_times_in, spill_round_trip, write_date, years_of};
use arrowset::prelude::*;
use chrono::{Datelike, NaiveDate};
use criterion::{Criterion, criterion_group, criterion_main};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

#[derive(Record)]
struct Sale {
    id: i64,
    price: f64,
    note: String,
}

fn sales(rows: usize) -> RecordBatch {
    let mut random = fastrand::Rng::with_seed(1);
    let ids: ArrayRef =
        Arc::new(Int64Array::from_iter_values((0..rows).map(|_| random.i64(..10_000_000).abs() % 10_000_000)));
    let prices = Arc::new(Float64Array::from_iter_values((0..rows).map(|_| f64::from(random.u32(..5000)) / 100.0)));
    let notes = (0..rows).map(|_| format!("sold to customer {}", random.u32(..1_000_000)));
    let notes = Arc::new(StringViewArray::from_iter_values(notes));
    RecordBatch::try_from_iter([("id", ids), ("price", prices), ("note", notes)]).unwrap()
}

fn snappy(criterion: &mut Criterion) {
    let mut page = sales(1 << 17).column(0).to_data().buffers()[0].to_vec();
    let stored = snap::raw::Encoder::new().compress_vec(&page).unwrap();
    let mut group = criterion.benchmark_group("snappy");
    group.bench_function("own", |b| b.iter(|| decompress_snappy(&stored, &mut page).unwrap()));
    group.bench_function("snap", |b| b.iter(|| snap::raw::Decoder::new().decompress(&stored, &mut page).unwrap()));
}

fn parquet_writer(criterion: &mut Criterion) {
    let (batch, folder) = (sales(1 << 20), tempfile::tempdir().unwrap());
    let (path, env) = (folder.path().join("sales.parquet"), Environment::builder().threads(1).build());
    let rows = env.from_batches::<Sale>(vec![batch.clone()]);
    let mut group = criterion.benchmark_group("parquet_writer");
    group.sample_size(10);
    group.bench_function("own", |b| b.iter(|| rows.write_parquet(&path).overwrite().run().unwrap()));
    group.bench_function("parquet", |b| {
        b.iter(|| {
            let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
            let file = File::create(&path).unwrap();
            let mut writer = ArrowWriter::try_new(file, batch.schema(), Some(properties)).unwrap();
            writer.write(&batch).unwrap();
            writer.into_inner().unwrap().sync_all().unwrap();
        })
    });
}

fn json(criterion: &mut Criterion) {
    let (batch, folder) = (sales(1 << 19), tempfile::tempdir().unwrap());
    let (path, env) = (folder.path().join("sales.jsonl"), Environment::builder().threads(1).build());
    let rows = env.from_batches::<Sale>(vec![batch.clone()]);
    let mut group = criterion.benchmark_group("json_writer");
    group.sample_size(10);
    group.bench_function("own", |b| b.iter(|| rows.write_json(&path).overwrite().run().unwrap()));
    group.bench_function("arrow_json", |b| {
        b.iter(|| {
            let mut writer = arrow_json::LineDelimitedWriter::new(BufWriter::new(File::create(&path).unwrap()));
            writer.write(&batch).unwrap();
            writer.into_inner().into_inner().unwrap().sync_all().unwrap();
        })
    });
    group.finish();

    rows.write_json(&path).overwrite().run().unwrap();
    let mut group = criterion.benchmark_group("json_reader");
    group.sample_size(10);
    group.bench_function("own", |b| b.iter(|| env.read_json::<Sale>(&path).collect_batches().unwrap()));
    group.bench_function("arrow_json", |b| {
        b.iter(|| {
            let file = BufReader::with_capacity(256 << 10, File::open(&path).unwrap());
            let reader = arrow_json::ReaderBuilder::new(batch.schema()).with_batch_size(8192).build(file).unwrap();
            reader.collect::<Result<Vec<_>, _>>().unwrap()
        })
    });
}

/// As much as one bucket gets of a batch.
fn spill_codec(criterion: &mut Criterion) {
    let batch = sales(512);
    let mut group = criterion.benchmark_group("spill_codec");
    group.bench_function("own", |b| b.iter(|| spill_round_trip(batch.columns())));
    group.bench_function("arrow_ipc", |b| {
        b.iter(|| {
            let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
            writer.write(&batch).unwrap();
            // SAFETY: the bytes were just written from a valid batch.
            let mut decoder = unsafe { StreamDecoder::new().with_skip_validation(true) };
            decoder.decode(&mut Buffer::from_vec(writer.into_inner().unwrap())).unwrap()
        })
    });
}

fn calendars(criterion: &mut Criterion) {
    let mut random = fastrand::Rng::with_seed(1);
    let days = Int32Array::from_iter_values((0..8192).map(|_| random.i32(0..25_000)));
    let (array, date): (ArrayRef, _) = (Arc::new(days.clone()), |day| NaiveDate::from_epoch_days(day).unwrap());
    let mut group = criterion.benchmark_group("year");
    group.bench_function("own", |b| b.iter(|| years_of(&array)));
    group.bench_function("chrono", |b| b.iter(|| -> Int32Array { days.unary(|day| date(day).year()) }));
    group.finish();

    let mut group = criterion.benchmark_group("date_as_text");
    let mut bench = |name, write: &dyn Fn(i32, &mut Vec<u8>)| {
        let mut text = Vec::new();
        group.bench_function(name, |b| {
            b.iter(|| {
                text.clear();
                days.values().iter().for_each(|&day| write(day, &mut text));
            })
        });
    };
    bench("own", &write_date);
    bench("chrono", &|day, text| write!(text, "{}", date(day)).unwrap());
}

/// Instants from 1990 to 2030, in no order.
fn zones(criterion: &mut Criterion) {
    const SECOND: i64 = 1_000_000_000;
    let (mut random, rules) = (fastrand::Rng::with_seed(1), jiff::tz::TimeZone::get("America/New_York").unwrap());
    let instants = Int64Array::from_iter_values((0..8192).map(|_| random.i64(631_152_000..1_893_456_000) * SECOND));
    let (array, own): (ArrayRef, _) = (Arc::new(instants.clone()), local_times_in(&rules));
    let offset =
        |nanos: i64| rules.to_offset(jiff::Timestamp::from_second(nanos.div_euclid(SECOND)).unwrap()).seconds();
    let mut group = criterion.benchmark_group("local_time");
    group.bench_function("own", |b| b.iter(|| own(&array)));
    group.bench_function("jiff", |b| {
        b.iter(|| -> Int64Array { instants.unary(|nanos| nanos + i64::from(offset(nanos)) * SECOND) })
    });
}

criterion_group!(benches, snappy, parquet_writer, json, spill_codec, calendars, zones);
criterion_main!(benches);
