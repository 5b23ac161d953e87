//! Row groups and pages are skipped by their statistics, and never one that holds a matching row.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrowset::arrow::array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use arrowset::prelude::*;
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;

use crate::harness::{Random, assert_ordered, assert_rows};

/// Through the stock writer, in row groups of 40 rows and pages of 8.
fn write(directory: &Path, batches: &[RecordBatch]) -> PathBuf {
    let path = directory.join("rows.parquet");
    let properties = WriterProperties::builder()
        .set_max_row_group_row_count(Some(40))
        .set_data_page_row_count_limit(8)
        .set_write_batch_size(8)
        .set_statistics_truncate_length(Some(7))
        .set_column_index_truncate_length(Some(7));
    let file = File::create(&path).unwrap();
    let mut writer = ArrowWriter::try_new(file, batches[0].schema(), Some(properties.build())).unwrap();
    batches.iter().for_each(|batch| writer.write(batch).unwrap());
    writer.close().unwrap();
    path
}

#[test]
fn rows_that_a_filter_or_a_join_rules_out_are_never_read() {
    // Reading a row outside 48..64 would fail, since its second value is null.
    let keys: ArrayRef = Arc::new(Int64Array::from_iter_values(0..200));
    let values: ArrayRef = Arc::new(Int64Array::from_iter((0..200).map(|n| (48..64).contains(&n).then_some(n))));
    let directory = tempfile::tempdir().unwrap();
    let path = write(directory.path(), &[RecordBatch::try_from_iter([("key", keys), ("value", values)]).unwrap()]);
    let env = Environment::new();
    let rows = env.read_parquet::<(i64, i64)>(&path);
    assert!(rows.filter_by(|row| row.0.ge(47)).collect().is_err());
    assert_eq!(rows.filter_by(|row| row.0.between(55, 56)).collect().unwrap(), [(55, 55), (56, 56)]);
    assert_eq!(rows.filter_by(|row| row.0.is_in([48, 63, 900])).collect().unwrap(), [(48, 48), (63, 63)]);
    let wanted = env.from_elements([50_i64, 60]);
    assert_eq!(
        rows.semi_join(&wanted).where_(|row| row.0).equal_to(|key| key).sum(|row| row.1).collect().unwrap()[0].1,
        110
    );
    assert_eq!(rows.join(&wanted.first(0)).where_(|row| row.0).equal_to(|key| key).collect().unwrap(), []);
}

#[test]
fn a_join_s_keys_wait_for_a_selective_comparison_and_still_skip_pages() {
    let keys: ArrayRef = Arc::new(Int64Array::from_iter_values(0..200));
    let tags: ArrayRef = Arc::new(Int64Array::from_iter_values((0..200).map(|n| n % 20)));
    let directory = tempfile::tempdir().unwrap();
    let path = write(directory.path(), &[RecordBatch::try_from_iter([("key", keys), ("tag", tags)]).unwrap()]);
    let env = Environment::new();
    let (rows, wanted) = (env.read_parquet::<(i64, i64)>(&path), env.from_elements([50_i64, 52, 70]));
    let filtered_operator = |kept: DataSet<(i64, i64)>, expected: &[(i64, i64)]| {
        let joined = kept.semi_join(&wanted).where_(|row| row.0).equal_to(|key| key);
        assert_eq!(joined.sort_by(|row| row.0).collect().unwrap(), expected);
        let analysis = joined.explain_analyze().unwrap();
        let line_with = |part| analysis.lines().find(|line| line.contains(part)).unwrap().to_owned();
        let rows_read: u32 = line_with("rows.parquet").split_whitespace().next().unwrap().parse().unwrap();
        assert!(rows_read <= 24, "{analysis}");
        let mut below = analysis.lines().skip_while(|line| !line.contains("Runtime filter on"));
        below.nth(1).unwrap().to_owned()
    };
    assert!(filtered_operator(rows.filter_by(|row| row.1.eq(10)), &[(50, 10), (70, 10)]).contains("Filter"));
    assert!(filtered_operator(rows.filter_by(|row| row.1.ne(10)), &[(52, 12)]).contains("Scan"));
}

#[test]
fn statistics_that_leave_nan_out_or_are_unsigned_mislead_no_filter() {
    let directory = tempfile::tempdir().unwrap();
    let (path, large) = (directory.path().join("rows.parquet"), (1_u64 << 63) + 5);
    Environment::new().from_elements([(4.0, 3), (f64::NAN, large), (4.0, 3)]).write_parquet(&path).run().unwrap();
    let rows = |env: &Environment| env.read_parquet::<(f64, u64)>(&path);
    assert_rows(|env| rows(env).filter_by(|row| row.0.ne(4.0)), [(f64::NAN, large)]);
    assert_rows(|env| rows(env).filter_by(|row| !row.0.le(4.0)), [(f64::NAN, large)]);
    assert_rows(|env| rows(env).filter_by(|row| row.0.eq(4.0)), [(4.0, 3_u64); 2]);
    assert_rows(|env| rows(env).filter_by(|row| row.0.is_in([f64::NAN, 4.0])), [(4.0, 3_u64); 2]);
    assert_rows(|env| rows(env).filter_by(|row| row.0.is_in([f64::NAN, 5.0])), [(0.0, 0_u64); 0]);
    assert_rows(|env| rows(env).filter_by(|row| row.1.gt(10)), [(f64::NAN, large)]);
    assert_rows(|env| rows(env).filter_by(|row| row.1.eq(3)), [(4.0, 3_u64); 2]);
}

type Wide = (Option<i32>, f64, String, Decimal<2>, u64, bool);

fn random_condition(random: &mut Random, row: Cols<Wide>, depth: u32) -> Col<Option<bool>> {
    macro_rules! compared {
        ($column:expr, $value:expr) => {
            match ($column, $value, random.0.u8(..6)) {
                (column, value, 0) => column.lt(value),
                (column, value, 1) => column.le(value),
                (column, value, 2) => column.gt(value),
                (column, value, 3) => column.ge(value),
                (column, value, 4) => column.eq(value),
                (column, value, _) => column.ne(value),
            }
        };
    }
    match random.0.u8(..if depth == 0 { 9 } else { 14 }) {
        0 => compared!(row.0, random.0.i32(-3..4)),
        1 => compared!(row.1, random.float()).some(),
        2 => compared!(row.2, random.text()).some(),
        3 => compared!(row.3, random.decimal()).some(),
        4 => compared!(row.4, lit(random.one_of(&[0, 7, u64::MAX]))).some(),
        5 => compared!(row.0.cast::<f64>(), 0.5),
        6 => row.5.some(),
        7 => row.0.is_none().some(),
        8 => row.0.is_in([random.0.i32(-3..4), 9]),
        9 => !random_condition(random, row, depth - 1),
        10 | 11 => random_condition(random, row, depth - 1) & random_condition(random, row, depth - 1),
        _ => random_condition(random, row, depth - 1) | random_condition(random, row, depth - 1),
    }
}

#[test]
fn random_filters_keep_the_same_rows_of_a_file_as_in_memory() {
    let (env, mut random) = (Environment::new(), Random::seeded(8));
    let mut rows = Vec::new();
    // Runs of equal rows make the bounds of pages and of some row groups tight.
    while rows.len() < 400 {
        let number = random.maybe(|random| random.0.i32(-3..4));
        let row = (
            number,
            random.float(),
            random.text(),
            random.decimal(),
            random.one_of(&[0, 7, u64::MAX]),
            random.0.bool(),
        );
        rows.extend(std::iter::repeat_n(row, random.one_of(&[1, 3, 10, 60])));
    }
    let in_memory: DataSet<Wide> = env.from_elements(rows);
    let directory = tempfile::tempdir().unwrap();
    let stored = env.read_parquet::<Wide>(write(directory.path(), &in_memory.collect_batches().unwrap()));
    for seed in 0..150 {
        let [found, expected] = [&stored, &in_memory]
            .map(|set| set.filter_by(|row| random_condition(&mut Random::seeded(seed), row, 2)).collect().unwrap());
        assert_eq!(format!("{found:?}"), format!("{expected:?}"), "seed {seed}");
    }
}

#[test]
fn a_few_keys_that_lie_far_apart_skip_what_is_between_them() {
    let keys: ArrayRef = Arc::new(Int64Array::from_iter_values((0..200).map(|n| n * 1000)));
    let values: ArrayRef = Arc::new(Int64Array::from_iter((0..200).map(|n| (!(8..192).contains(&n)).then_some(n))));
    let directory = tempfile::tempdir().unwrap();
    let path = write(directory.path(), &[RecordBatch::try_from_iter([("key", keys), ("value", values)]).unwrap()]);
    let env = Environment::new();
    let (rows, wanted) = (env.read_parquet::<(i64, i64)>(&path), env.from_elements([3000_i64, 199_000]));
    let found = rows.semi_join(&wanted).where_(|row| row.0).equal_to(|key| key).sort_by(|row| row.0);
    assert_eq!(found.collect().unwrap(), [(3000, 3), (199_000, 199)]);
}

#[test]
fn other_columns_are_not_read_before_the_first_row_that_passes() {
    // No statistics rule out a search, and reading the second value of an early row would fail.
    let names = StringArray::from_iter_values((0..200).map(|n| if n == 185 { "the one" } else { "another" }));
    let values: ArrayRef = Arc::new(Int64Array::from_iter((0..200).map(|n| (n >= 160).then_some(n))));
    let directory = tempfile::tempdir().unwrap();
    let columns = [("name", Arc::new(names) as ArrayRef), ("value", values)];
    let path = write(directory.path(), &[RecordBatch::try_from_iter(columns).unwrap()]);
    let rows = |env: &Environment| env.read_parquet::<(String, i64)>(&path);
    let env = Environment::new();
    assert_eq!(rows(&env).filter_by(|row| row.0.contains("e o")).select(|row| row.1).collect().unwrap(), [185]);
    assert!(rows(&env).filter_by(|row| row.0.contains("e")).collect().is_err());
    // A value that is missing from a tested column is still an error.
    assert!(rows(&env).filter_by(|row| (row.1.cast::<f64>() * 2.0).lt(0.0)).collect().is_err());
}

#[test]
fn the_first_rows_of_a_sort_are_fetched_from_the_right_files_and_in_a_stable_order() {
    type Note = (i32, String, Option<String>, Vec<i32>);
    let note =
        |n: i32| -> Note { (n * 7 % 31, format!("note number {n}"), (n % 3 > 0).then(|| n.to_string()), vec![n]) };
    let (env, directory) = (Environment::new(), tempfile::tempdir().unwrap());
    for (file, numbers) in [("a.parquet", 0..130), ("b.parquet", 130..300)] {
        let path = write(directory.path(), &env.from_collection(numbers.map(note)).collect_batches().unwrap());
        std::fs::rename(path, directory.path().join(file)).unwrap();
    }
    let mut expected = Vec::from_iter((0..300).map(note).filter(|note| note.0 != 30));
    expected.sort_by_key(|note| -note.0);
    assert_ordered(
        |env| {
            let notes = env.read_parquet::<Note>(directory.path()).filter_by(|note| note.0.ne(30));
            notes.select(|note| (note, -note.0)).sort_by(|(_, key)| key).first(14).select(|(note, _)| note)
        },
        expected[..14].to_vec(),
    );
}

#[test]
fn the_other_columns_of_a_sort_are_read_for_its_first_rows_alone() {
    let (env, directory) = (Environment::new(), tempfile::tempdir().unwrap());
    let path = directory.path().join("rows.parquet");
    let rows = env.generate_sequence(0, 99_999).select(|n| (n * 7919 % 100_000, n.to_string()));
    rows.write_parquet(&path).run().unwrap();
    let first = env.read_parquet::<(i64, String)>(&path).sort_by(|row| row.0).first(2);
    assert_eq!(first.collect().unwrap(), [(0, "0".to_owned()), (1, "17679".to_owned())]);
    let analysis = first.explain_analyze().unwrap();
    let fetch = analysis.lines().find(|line| line.contains("[_0, _1, position]")).unwrap();
    assert_eq!(fetch.split_whitespace().next(), Some("2,048"), "{analysis}");
}

#[test]
fn counts_and_extremes_of_a_table_come_from_its_footers_where_those_are_exact() {
    type Sale = (u64, Decimal<2>, NaiveDateTime, Option<i32>, String, f64);
    let sale = |n: i32| -> Sale {
        let time = date!(2024 - 03 - 04).and_hms_opt(0, 0, 0).unwrap() + TimeDelta::seconds(n.into());
        let float = if n == 50 { f64::NAN } else { n.into() };
        let price = format!("{}.25", n - 7).parse().unwrap();
        (u64::MAX - n as u64, price, time, (n % 2 == 1).then_some(n), format!("long enough {n}"), float)
    };
    let (env, directory) = (Environment::new(), tempfile::tempdir().unwrap());
    let (path, in_memory) = (directory.path().join("sales.parquet"), env.from_collection((0..100).map(sale)));
    in_memory.write_parquet(&path).run().unwrap();
    let stored = env.read_parquet::<Sale>(&path);
    macro_rules! check {
        ($is_known:expr, $summary:expr) => {
            let [found, expected] = [&stored, &in_memory].map(|set| set.summarize($summary));
            assert_eq!(format!("{:?}", found.collect().unwrap()), format!("{:?}", expected.collect().unwrap()));
            assert_eq!(found.explain().unwrap().contains("Aggregate"), !$is_known);
        };
    }
    check!(true, |all| (all.count(), all.min(|s| s.0), all.max(|s| s.0), all.min(|s| s.2), all.max(|s| s.2)));
    check!(false, |all| (all.min(|s| s.3), all.count()));
    check!(false, |all| all.max(|s| s.4));
    check!(false, |all| all.max(|s| s.5));
    check!(false, |all| all.max(|s| s.0 % 7));
    let cheapest = stored.summarize(|all| all.min(|s| s.1)).collect().unwrap();
    assert_eq!(cheapest, [Some(dec!(-7.25))]);

    in_memory.first(0).write_parquet(&path).overwrite().run().unwrap();
    assert_eq!(
        stored.summarize(|all| all.count()).collect().unwrap(),
        in_memory.first(0).summarize(|all| all.count()).collect().unwrap()
    );
}
