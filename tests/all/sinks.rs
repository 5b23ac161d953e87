//! Directories of partitions, URLs, and a program's own sources and sinks.

use std::sync::Arc;

use arrowset::prelude::*;
use arrowset::{BoxError, ErrorKind, FileOutputFormat, InputFormat, OutputFormat, Partition};
use parking_lot::Mutex;

use crate::harness::{assert_error, assert_ordered, names_in};

#[test]
fn a_directory_is_replaced_whole_or_not_at_all() {
    let (env, folder) = (Environment::new(), tempfile::tempdir().unwrap());
    let out = folder.path().join("out");
    let write = |set: DataSet<i64>, partitions| set.set_parallelism(partitions).write_parquet(&out).per_partition();
    write(env.generate_sequence(1, 9), 3).run().unwrap();
    assert_error(&write(env.generate_sequence(1, 2), 2).run().unwrap_err(), ErrorKind::Io, &["exists", "overwrite"]);
    write(env.generate_sequence(1, 4).select(|n| n / (n - 4)), 2).overwrite().run().unwrap_err();
    assert_eq!(env.read_parquet::<i64>(&out).collect().unwrap(), Vec::from_iter(1..=9));

    write(env.read_parquet::<i64>(&out).first(4), 2).overwrite().run().unwrap();
    assert_eq!(env.read_parquet::<i64>(&out).collect().unwrap(), [1, 2, 3, 4]);
    assert_eq!([names_in(&out).join(" "), names_in(folder.path()).join(" ")], ["1.parquet 2.parquet", "out"]);

    std::fs::write(out.join("thesis.tex"), "").unwrap();
    assert_error(&write(env.generate_sequence(1, 2), 2).overwrite().run().unwrap_err(), ErrorKind::Io, &["thesis.tex"]);
}

#[test]
fn a_path_may_be_a_file_url() {
    let (env, folder) = (Environment::new(), tempfile::tempdir().unwrap());
    let url = format!("file://{}/two%20words", folder.path().display());
    env.from_elements(["a", "b"]).write_as_text(&url).run().unwrap();
    assert_eq!(names_in(folder.path()), ["two words"]);
    assert_eq!(env.read_text(&url).collect().unwrap(), ["a", "b"]);
}

#[test]
fn an_option_that_does_not_apply_is_refused() {
    let numbers = Environment::new().from_elements([1]);
    assert_error(&numbers.print_with_prefix("n").overwrite().run().unwrap_err(), ErrorKind::Plan, &["writes no file"]);
    assert_error(
        &numbers.write_as_text("unused").column_names(["n"]).run().unwrap_err(),
        ErrorKind::Plan,
        &["without columns"],
    );
}

/// Notes each split that is read and each partition that is closed.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl InputFormat for Log {
    type Record = (u64, String);
    type Split = u64;

    fn splits(&self, parallelism: usize) -> Result<Vec<u64>, BoxError> {
        Ok((0..parallelism as u64).collect())
    }

    fn read(&self, split: &u64, out: &mut Collector<Self::Record>) -> Result<(), BoxError> {
        self.0.lock().push(format!("read {split}"));
        ["a", "b"].iter().for_each(|text| out.collect((split, text)));
        Ok(())
    }
}

impl OutputFormat<String> for Log {
    type Writer = String;

    fn open(&self, partition: Partition) -> Result<String, BoxError> {
        Ok(format!("wrote {} of {}: ", partition.index, partition.count))
    }

    fn write(&self, line: &mut String, row: String) -> Result<(), BoxError> {
        line.push_str(&row);
        Ok(())
    }

    fn close(&self, line: String) -> Result<(), BoxError> {
        self.0.lock().push(line);
        Ok(())
    }
}

#[test]
fn a_footer_follows_the_rows_and_may_fail() {
    struct Counted(Mutex<u8>);
    impl FileOutputFormat<u8> for Counted {
        fn write_row(&self, row: u8, out: &mut Vec<u8>) -> Result<(), BoxError> {
            *self.0.lock() += 1;
            out.push(row);
            Ok(())
        }

        fn footer(&self) -> Result<Vec<u8>, BoxError> {
            match *self.0.lock() {
                0 => Err("no rows".into()),
                count => Ok(vec![count]),
            }
        }
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let write =
        |rows: &[u8]| Environment::new().from_elements(rows).write(Counted(Mutex::new(0)), &file).overwrite().run();
    write(&[7, 9]).unwrap();
    assert_error(&write(&[]).unwrap_err(), ErrorKind::Closure, &["`write`", "no rows"]);
    assert_eq!(std::fs::read(&file).unwrap(), [7, 9, 2]);
}

#[test]
fn a_source_of_ones_own_keeps_the_order_of_its_splits() {
    assert_ordered(|env| env.create_input(Log::default()), [(0_u64, "a"), (0, "b"), (1, "a"), (1, "b")]);
}

#[test]
fn two_sinks_read_a_source_of_ones_own_once() {
    let (env, log) = (Environment::builder().parallelism(2).threads(1).build(), Log::default());
    let rows = env.create_input(log.clone());
    let of_second = rows.filter_by(|r| r.0.eq(1)).select(|r| r.1);
    env.execute([rows.select(|r| r.1).output(log.clone()), of_second.output(log.clone())]).unwrap();
    assert_eq!(
        *log.0.lock(),
        ["read 0", "read 1", "wrote 0 of 2: ab", "wrote 1 of 2: ab", "wrote 0 of 2: ", "wrote 1 of 2: ab"]
    );
}

#[cfg(unix)]
#[test]
fn a_replaced_directory_keeps_its_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    std::fs::set_permissions(&folder, PermissionsExt::from_mode(0o710)).unwrap();
    Environment::new().from_elements([1]).write_csv(&folder).per_partition().overwrite().run().unwrap();
    assert_eq!(folder.path().metadata().unwrap().permissions().mode() & 0o777, 0o710);
}
