//! IPC files and streams, readers of batches, and a program's own batch sources and kernels.

use std::fs::File;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use arrowset::arrow::array::{
    ArrayRef, AsArray, DictionaryArray, Int8Array, Int64Array, IntervalYearMonthArray, RecordBatch,
    RecordBatchIterator, RecordBatchReader, StringArray, StructArray,
};
use arrowset::arrow::datatypes::{Int64Type, SchemaRef};
use arrowset::arrow::error::ArrowError;
use arrowset::arrow::ipc::reader::{FileReader, StreamReader};
use arrowset::prelude::*;
use arrowset::{BatchInputFormat, BoxError, ErrorKind, ScanRequest};

use crate::harness::{Harness, assert_error, assert_fails, assert_ordered, assert_rows, names_in};

#[derive(Record, Clone, Debug, PartialEq)]
struct Visit {
    id: i64,
    page: Option<String>,
    tags: Vec<String>,
    place: Option<(char, NaiveDate)>,
}

#[derive(Record, Clone, Debug, PartialEq)]
struct Named {
    id: i64,
    name: String,
}

fn visits() -> Vec<Visit> {
    let visit = |id| Visit {
        id,
        page: (id % 3 > 0).then(|| format!("a page with a long name, {id}")),
        tags: (0..id % 3).map(|tag| tag.to_string()).collect(),
        place: (id % 4 > 0).then_some(('é', date!(2024 - 03 - 04))),
    };
    (0..20).map(visit).collect()
}

fn named(ids: std::ops::Range<i64>) -> RecordBatch {
    let names = StringArray::from_iter_values(ids.clone().map(|id| format!("n{id}")));
    let columns: [(_, ArrayRef); 2] = [("id", Arc::new(Int64Array::from_iter_values(ids))), ("name", Arc::new(names))];
    RecordBatch::try_from_iter(columns).unwrap()
}

fn reader_of(
    batches: impl IntoIterator<Item = RecordBatch, IntoIter: Send + 'static>,
) -> impl RecordBatchReader + Send + 'static {
    RecordBatchIterator::new(batches.into_iter().map(Ok), named(0..0).schema())
}

#[test]
fn files_and_streams_give_back_their_rows() {
    let directory = tempfile::tempdir().unwrap();
    let [file, stream] = ["visits.arrow", "visits.arrows"].map(|name| directory.path().join(name));
    Harness::default().run(|env, _| {
        let set = env.from_elements(visits());
        env.execute([set.write_ipc(&file).overwrite(), set.write_ipc_stream(&stream).overwrite()]).unwrap();
    });
    assert!(FileReader::try_new(File::open(&file).unwrap(), None).is_ok());
    assert!(StreamReader::try_new(File::open(&stream).unwrap(), None).is_ok());
    for path in [&file, &stream] {
        assert_ordered(|env| env.read_ipc::<Visit>(path), visits());
        assert_ordered(|env| env.read_ipc::<Row>(path).typed::<Visit>(), visits());
        assert_ordered(|env| env.read_ipc::<Visit>(path).select(|v| v.tags), visits().into_iter().map(|v| v.tags));
        assert_rows(|env| env.read_ipc::<Visit>(path).summarize(|all| all.count()), [20]);
    }
}

#[test]
fn a_table_of_ipc_files_is_partitioned_and_appended_to() {
    let (directory, env) = (tempfile::tempdir().unwrap(), Environment::new());
    let (table, set) = (directory.path().join("table"), env.from_batches::<Named>([named(0..2)]));
    set.write_ipc(&table).partitioned_by(["id"]).run().unwrap();
    set.write_ipc(&table).partitioned_by(["id"]).append().run().unwrap();
    assert!(names_in(&table.join("id=1")).iter().all(|name| name.ends_with(".arrow")));
    assert_rows(|env| env.read_ipc::<Named>(&table).filter_by(|n| n.id.eq(1)).select(|n| n.name), ["n1", "n1"]);
    for _ in 0..2 {
        set.write_ipc(directory.path().join("parts")).per_partition().overwrite().run().unwrap();
    }
    assert_eq!(env.read_ipc::<Named>(directory.path().join("parts")).count().unwrap(), 2);
    let error = set.write_parquet(&table).partitioned_by(["id"]).append().run().unwrap_err();
    assert_error(&error, ErrorKind::Schema, &["the table has `.arrow` files"]);
}

#[test]
fn a_file_holds_nothing_of_the_rows_that_a_filter_dropped() {
    let (directory, env) = (tempfile::tempdir().unwrap(), Environment::new());
    let path = directory.path().join("kept.arrow");
    let rows =
        env.from_elements([("a long public text", vec!["a public tag"]), ("a long secret text", vec!["a secret tag"])]);
    for kept in [rows.filter_by(|(text, _)| text.contains("public")), rows.first(1)] {
        kept.write_ipc(&path).overwrite().run().unwrap();
        let content = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        assert!(content.contains("public") && !content.contains("secret"));
    }
}

#[test]
fn a_file_that_is_cut_short_or_damaged_is_no_internal_error() {
    let (directory, env) = (tempfile::tempdir().unwrap(), Environment::new());
    let (path, mut random) = (directory.path().join("visits"), fastrand::Rng::with_seed(3));
    let set = env.from_elements(visits());
    for sink in [set.write_ipc(&path), set.write_ipc_stream(&path)] {
        sink.overwrite().run().unwrap();
        let whole = std::fs::read(&path).unwrap();
        std::fs::write(&path, &whole[..whole.len() - 40]).unwrap();
        let error = env.read_ipc::<Visit>(&path).collect().unwrap_err();
        assert_error(&error, ErrorKind::Data, &["cut short or damaged"]);
        assert_eq!(error.file(), Some(&*path));
        for _ in 0..200 {
            let mut damaged = whole.clone();
            damaged[random.usize(..whole.len())] ^= 1 << random.u8(..3);
            std::fs::write(&path, damaged).unwrap();
            let error = env.read_ipc::<Visit>(&path).collect().err();
            assert!(error.as_ref().is_none_or(|error| error.kind() != ErrorKind::Internal), "{error:?}");
        }
    }
}

#[test]
fn a_reader_gives_its_rows_in_order_however_they_are_cut() {
    let batches = || [0..3, 3..3, 3..40, 40..41].map(named);
    let set = |env: &Environment| env.from_batch_reader::<Named>(reader_of(batches()));
    let harness = Harness::default().without_failures();
    harness.assert_ordered(|env| set(env).select(|n| n.id), 0..41);
    harness.assert_ordered(|env| set(env).sort_by(|n| n.id.desc()).first(2).select(|n| n.name), ["n40", "n39"]);
    let joined = |env: &Environment| {
        let set = set(env);
        set.join(&set).where_(|a| a.id).equal_to(|b| b.id + 39).select(|(a, _)| a.id)
    };
    harness.assert_rows(joined, [39, 40]);
}

#[test]
fn a_reader_with_more_rows_than_morsels_is_read_to_its_end() {
    let counts = Harness::default().without_failures().run(|env, _| {
        env.from_batch_reader::<Named>(reader_of([named(0..21_000)])).summarize(|all| all.sum(|n| n.id)).collect()
    });
    counts.into_iter().for_each(|(way, sum)| assert_eq!(sum.unwrap(), [21_000 * 20_999 / 2], "{way:?}"));
}

#[test]
fn a_reader_is_read_no_further_than_needed_and_by_one_job() {
    let (env, taken) = (Environment::new(), Arc::new(AtomicUsize::new(0)));
    let counter = taken.clone();
    let endless = (0..).map(move |at| (counter.fetch_add(1, Relaxed), named(2 * at..2 * at + 2)).1);
    let set = env.from_batch_reader::<Named>(reader_of(endless));
    assert!(set.explain().is_ok() && taken.load(Relaxed) == 0);
    assert_eq!((set.select(|n| n.id).first(3).collect().unwrap(), taken.load(Relaxed)), (vec![0, 1, 2], 2));
    assert_error(&set.count().unwrap_err(), ErrorKind::Plan, &["an earlier job", "`.cache()`"]);

    let cached = env.from_batch_reader::<Row>(reader_of([named(0..5)])).cache();
    assert_eq!([cached.first(1).count().unwrap(), cached.count().unwrap()], [1, 5]);
}

#[test]
fn a_reader_that_fails_or_leaves_its_schema_fails_the_job() {
    let read = |second: Result<RecordBatch, ArrowError>| {
        let reader = RecordBatchIterator::new([Ok(named(0..1)), second], named(0..0).schema());
        Environment::new().from_batch_reader::<Named>(reader).collect().unwrap_err()
    };
    assert_error(&read(Err(ArrowError::ParseError("gone".into()))), ErrorKind::Io, &["batch 1", "gone"]);
    assert_error(
        &read(named(0..1).project(&[1, 0])),
        ErrorKind::Schema,
        &["batch 1, column `id`", "`name` in its place"],
    );
    assert_error(&read(named(0..1).project(&[0])), ErrorKind::Schema, &["column `name`", "no such column"]);
}

#[test]
fn one_job_feeds_another_of_the_same_environment() {
    for threads in [1, 2] {
        let env = Environment::builder().threads(threads).build();
        let reader = env.generate_sequence(1, 600_000).distinct().to_batch_reader().unwrap();
        assert_eq!(env.from_batch_reader::<i64>(reader).distinct().count().unwrap(), 600_000);
    }
}

#[test]
fn the_error_of_a_job_is_the_last_item_of_its_reader() {
    let mut reader = Environment::new().from_elements([1, 0]).select(|n| 1 / n).to_batch_reader().unwrap();
    let Some(Err(ArrowError::ExternalError(cause))) = reader.next() else { panic!("no error") };
    assert_eq!(cause.downcast_ref::<arrowset::Error>().unwrap().kind(), ErrorKind::Arithmetic);
    assert!(reader.next().is_none());
}

/// Two splits of three rows, and the last request.
#[derive(Clone, Default)]
struct Source(Arc<Mutex<Option<ScanRequest>>>);

impl BatchInputFormat for Source {
    type Split = i64;

    fn schema(&self) -> Result<SchemaRef, BoxError> {
        Ok(named(0..0).schema())
    }

    fn splits(&self, _: usize) -> Result<Vec<i64>, BoxError> {
        Ok(vec![0, 3])
    }

    fn read(
        &self,
        &first: &i64,
        request: &ScanRequest,
    ) -> Result<impl Iterator<Item = Result<RecordBatch, BoxError>>, BoxError> {
        *self.0.lock().unwrap() = Some(request.clone());
        let rows = (first..first + 3).take(request.limit().unwrap_or(usize::MAX));
        Ok(rows.map(|id| Ok(named(id..id + 1).project(request.columns())?)))
    }

    fn split_name(&self, first: &i64) -> Option<String> {
        Some(first.to_string())
    }
}

#[test]
fn a_batch_source_is_told_the_columns_and_a_limit_that_is_safe() {
    let source = Source::default();
    let set = |env: &Environment| env.create_batch_input::<Named>(source.clone());
    assert_ordered(|env| set(env).first(4).select(|n| n.name), ["n0", "n1", "n2", "n3"]);
    assert_ordered(|env| set(env).filter_by(|n| n.id.gt(1)).first(1).select(|n| n.id), [2]);
    assert_ordered(|env| set(env).sort_by(|n| n.id.desc()).first(1).select(|n| n.id), [5]);

    let (env, asked) = (Environment::new(), || source.0.lock().unwrap().take().unwrap());
    let parts = |request: ScanRequest| (request.columns().to_vec(), request.limit());
    set(&env).select(|n| n.name.len()).first(2).collect().unwrap();
    assert_eq!(parts(asked()), (vec![1], Some(2)));
    assert_eq!(env.create_batch_input::<Row>(source.clone()).count().unwrap(), 6);
    assert_eq!(parts(asked()), (vec![], None));
}

#[test]
fn a_closure_over_batches_may_change_their_rows_and_columns() {
    let twice = |batch: RecordBatch| {
        let ids = batch.column_by_name("id").unwrap().as_primitive::<Int64Type>().values();
        let ids = Int64Array::from_iter_values(ids.iter().flat_map(|&id| [id, id]));
        Ok(RecordBatch::try_from_iter([("id", Arc::new(ids) as ArrayRef)])?)
    };
    let set = |env: &Environment| env.from_elements(visits());
    assert_ordered(|env| set(env).filter_by(|v| v.id.lt(2)).map_batches::<i64>(twice), [0, 0, 1, 1]);
    assert_ordered(|env| set(env).to_rows().map_batches::<Visit>(Ok), visits());
    assert_fails(|env| set(env).map_batches::<Named>(twice), ErrorKind::Schema, &["map_batches", "no column `name`"]);
}

#[test]
fn a_kernel_takes_and_gives_any_columns() {
    let set = |env: &Environment| env.from_elements(visits());
    let second = |arrays: &[ArrayRef]| Ok(arrays[1].clone());
    assert_ordered(
        |env| set(env).select(|v| (v.id, v.tags).apply_arrays::<Vec<String>>(second)),
        visits().into_iter().map(|visit| visit.tags),
    );
    let names = |ids: &[ArrayRef]| {
        let ids = ids[0].as_primitive::<Int64Type>().values();
        let rows = arrowset::arrow::compute::take_record_batch(&named(0..20), &Int64Array::from(ids.to_vec()))?;
        Ok(Arc::new(StructArray::from(rows)) as ArrayRef)
    };
    assert_ordered(
        |env| set(env).filter_by(|v| v.id.gt(17)).select(|v| v.id.apply_arrays::<Named>(names).name),
        ["n18", "n19"],
    );
    assert_fails(
        |env| set(env).select(|v| (v.id, v.page).apply_arrays::<String>(second)),
        ErrorKind::Data,
        &["Option<String>"],
    );
    let as_utf8 = |arrays: &[ArrayRef]| Ok(Arc::new(arrays[0].as_string::<i32>().clone()) as ArrayRef);
    assert_fails(
        |env| set(env).select(|v| v.page.apply_arrays::<Option<String>>(as_utf8)),
        ErrorKind::Closure,
        &["Arrow types [Utf8View]"],
    );
    let none = |arrays: &[ArrayRef]| Ok(arrays[0].slice(0, 0));
    assert_fails(
        |env| set(env).select(|v| v.id.apply_arrays::<i64>(none)),
        ErrorKind::Closure,
        &["found 0", "`map_batches`"],
    );
}

#[test]
fn a_dictionary_of_groups_is_read_as_those_groups() {
    let bins =
        DictionaryArray::new(Int8Array::from(vec![Some(1), None, Some(0)]), Arc::new(StructArray::from(named(4..6))));
    let batch = RecordBatch::try_from_iter([("bin", Arc::new(bins) as ArrayRef)]).unwrap();
    let bin = |id| Some(Named { id, name: format!("n{id}") });
    assert_ordered(
        |env| env.from_batches::<Row>([batch.clone()]).select(|r| r.field::<Option<Named>>("bin")),
        [bin(5), None, bin(4)],
    );
}

#[test]
fn a_file_with_wide_integers_is_not_called_damaged() {
    let (directory, env) = (tempfile::tempdir().unwrap(), Environment::new());
    let path = directory.path().join("wide.arrows");
    env.from_elements([1_i16]).write_ipc_stream(&path).run().unwrap();
    let mut bytes = std::fs::read(&path).unwrap();
    // The schema has the type's width, and then its sign.
    let width = bytes.windows(8).position(|both| both == [16, 0, 0, 0, 0, 0, 0, 1]).unwrap();
    bytes[width] = 128;
    std::fs::write(&path, bytes).unwrap();
    assert_error(&env.read_ipc::<Row>(&path).count().unwrap_err(), ErrorKind::Schema, &["128 bits", "`Decimal`"]);
}

#[test]
fn a_type_that_no_field_holds_is_named_in_plain_words() {
    let months = Arc::new(IntervalYearMonthArray::from(vec![1])) as ArrayRef;
    let batch = RecordBatch::try_from_iter([("span", months)]).unwrap();
    let error = Environment::new().from_batches::<Row>([batch]).print().unwrap_err();
    assert_error(&error, ErrorKind::Schema, &["column `span`: no field type holds an interval of months or days"]);
}
