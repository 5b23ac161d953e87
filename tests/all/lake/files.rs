//! How many files a table has, and what other engines find in them and in their names.

use std::fs::{self, File};

use arrowset::ErrorKind;
use arrowset::prelude::*;
use parquet::basic::ColumnOrder;
use parquet::file::reader::{FileReader, SerializedFileReader};
use tempfile::tempdir;

use super::files_below;
use crate::harness::{assert_error, assert_rows, names_in};
use crate::types::at;

#[test]
fn a_small_memory_limit_makes_no_more_files() {
    let (env, root) = (Environment::builder().threads(2).memory_limit(16 << 20).build(), tempdir().unwrap());
    let rows = env.generate_sequence(0, 299_999).select(|n| (n % 1500, n, n.to_string()));
    rows.write_parquet(&root).partitioned_by(["_0"]).append().run().unwrap();
    assert_eq!(files_below(root.path()).len(), 1500);
    let read = Environment::new().read_parquet::<(i64, i64, String)>(&root).sort_by(|row| row.1);
    assert!(read.collect().unwrap().into_iter().eq((0..300_000).map(|n| (n % 1500, n, n.to_string()))));
}

#[test]
fn files_have_about_their_target_size_and_keep_the_order() {
    let (env, root) = (Environment::builder().threads(2).build(), tempdir().unwrap());
    let rows = env.generate_sequence(0, 299_999).select(|n| (n % 2, n * 7919 % 1_000_003));
    let at = |name: &str| root.path().join(name);
    let sinks = [
        rows.write_csv(at("csv")),
        rows.write_csv(at("csv.gz")),
        rows.write_parquet(at("keyed")).partitioned_by(["_0"]),
    ];
    env.execute(sinks.map(|sink| sink.target_file_size(200_000))).unwrap();
    for file in files_below(root.path()) {
        let size = at(&file).metadata().unwrap().len();
        assert!((80_000..260_000).contains(&size), "{file} has {size} bytes");
    }
    assert!(env.read_csv::<(i64, i64)>(at("csv")).collect().unwrap() == rows.collect().unwrap());
    assert!(
        env.read_parquet::<(i64, i64)>(at("keyed")).collect().unwrap() == rows.sort_by(|row| row.0).collect().unwrap()
    );
}

#[test]
fn keys_are_spelt_as_spark_spells_them() {
    let (env, root) = (Environment::new(), tempdir().unwrap());
    let rows = [
        ("München a+b", at("2024-03-04T09:30:00.250").and_utc(), 1),
        ("a:b/c", at("2024-03-04T00:00:00").and_utc(), 2),
    ];
    env.from_elements(rows).write_csv(&root).partitioned_by(["_0", "_1"]).overwrite().run().unwrap();
    let names = ["_0=München a+b/_1=2024-03-04 09%3A30%3A00.25", "_0=a%3Ab%2Fc/_1=2024-03-04 00%3A00%3A00"];
    assert_eq!(files_below(root.path()), names.map(|name| format!("{name}/part-00001.csv")));

    let blank = env.from_elements([("", 1)]);
    let refused = blank.write_csv(root.path().join("blank")).partitioned_by(["_0"]).run();
    assert_error(&refused.unwrap_err(), ErrorKind::Data, &["`_0`", "empty string", "none_if"]);
    let marked = blank.select(|row| (row.0.none_if(""), row.1));
    marked.write_csv(root.path().join("blank")).partitioned_by(["_0"]).run().unwrap();
    assert_eq!(names_in(&root.path().join("blank")), ["_0=__HIVE_DEFAULT_PARTITION__"]);
}

#[test]
fn floats_have_the_order_that_every_reader_knows() {
    let (env, root) = (Environment::new(), tempdir().unwrap());
    let rows = [(0.0_f64, -0.0_f32, 1.0, vec![0.0]), (2.0, -2.0, f64::NAN, vec![f64::NAN])];
    env.from_elements(rows).write_parquet(root.path().join("f")).run().unwrap();
    let reader = SerializedFileReader::new(File::open(root.path().join("f")).unwrap()).unwrap();
    let orders = reader.metadata().file_metadata().column_orders().unwrap();
    assert!(orders.len() == 4 && orders.iter().all(|order| matches!(order, ColumnOrder::TYPE_DEFINED_ORDER(_))));
    let bounds = Vec::from_iter(reader.metadata().row_group(0).columns().iter().map(|column| {
        column.statistics().and_then(|stats| Some([stats.min_bytes_opt()?, stats.max_bytes_opt()?].concat()))
    }));
    let (doubles, floats) = ([-0.0, 2.0].map(f64::to_le_bytes).concat(), [-2.0, 0.0].map(f32::to_le_bytes).concat());
    assert_eq!(bounds, [Some(doubles), Some(floats), None, None]);
}

#[test]
fn a_changed_byte_in_any_column_fails_its_checksum() {
    let (env, root) = (Environment::new(), tempdir().unwrap());
    let (path, rows) = (root.path().join("f"), Vec::from_iter((0..500_i64).map(|n| (n, (n % 3).to_string(), vec![n]))));
    let options = ParquetWriteOptions::new().compression(ParquetCompression::Uncompressed);
    env.from_elements(&rows).write_parquet_with(&path, options).run().unwrap();
    assert_rows(|env| env.read_parquet(&path), rows);
    let (bytes, reader) = (fs::read(&path).unwrap(), SerializedFileReader::new(File::open(&path).unwrap()).unwrap());
    for (start, len) in reader.metadata().row_group(0).columns().iter().map(|column| column.byte_range()) {
        let mut changed = bytes.clone();
        changed[(start + len) as usize - 2] ^= 1;
        fs::write(&path, changed).unwrap();
        let error = env.read_parquet::<(i64, String, Vec<i64>)>(&path).collect().unwrap_err();
        assert!(error.to_string().contains("checksum"), "{error}");
    }
}
