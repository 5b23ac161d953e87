use std::fmt::Debug;
use std::io::Write;
use std::process::Command;

use arrowset::prelude::*;
use arrowset::{BoxError, FileOutputFormat};
use serde::de::DeserializeOwned;

use super::{Case, Entry, modulo};
use crate::harness::{Harness, succeeded};

cases! { case;
    write_text_formats => case.check_written_differs(
        "Printed floats",
        |env, out| case.input::<((i32, bool), f64, String)>(env, "a").write_as_text(out),
        &case.expected_text()["out"].replace("1.0E7", "10000000.0").replace("1.0E-4", "0.0001"),
    ),
    write_inherits_source_parallelism => case.check_written(|env, out| {
        case.input::<Entry>(env, "a").map(|x| x).write_as_text(out)
    }),
    write_text_directory => case.check_written(|env, out| by_parity(case, env).write_as_text(out).per_partition()),
    write_csv_directory_with_empty_part => case.check_written(|env, out| {
        by_parity(case, env).write_as_csv(out, "#", "|").per_partition()
    }),
    write_csv_never_quotes => case.check_written_differs(
        "CSV quotes",
        |env, out| case.input::<(String, f64, (i32, i32))>(env, "a").write_as_csv(out, "\n", ","),
        "\"x,y\",1.0,1,2\n\"say \"\"hi\"\"\",-2.5e-5,3,4\n\"two\nlines\",15000000000.0,5,6\n",
    ),
    write_no_overwrite => case.check_not_written(|env, out| case.input::<Entry>(env, "a").write_as_text(out), "exists"),
    write_overwrite => case.check_written(|env, out| case.input::<Entry>(env, "a").write_csv(out).overwrite()),
    write_custom_format => case.check_written(|env, out| case.input::<i32>(env, "a").write(Brackets, out)),
    print_and_print_to_err => check_printed(case, |a| {
        a.print()?;
        a.select(|x| (x.1, x.0)).print_to_err()
    }),
    print_on_task_manager => check_printed(case, |a| {
        a.print_with_prefix("tm").run()?;
        a.environment().execute([a.print_with_prefix("id"), a.print_to_err_with_prefix("err")]).map(drop)
    }),
    read_text_file => {
        let folder = case.folder();
        case.check(|env| env.read_text(folder.path().join("f")));
    },
    read_text_directory => {
        let folder = case.folder();
        case.check(|env| env.read_text(folder.path().join("d")));
    },
    read_csv_types => check_csv_differs::<(i32, String, f64, bool, i64), _>(
        case,
        "CSV quotes",
        // The rows differ in width.
        CsvReadOptions::new().include_fields(0..5),
        &[(1, " a ", 1000.0, true, -9_000_000_000), (-2, "", 0.5, false, 7), (3, "q", 4.0, false, 0)],
    ),
    read_csv_include_fields_header => check_csv::<Entry>(case, CsvReadOptions::new().header(true).include_fields([1, 3])),
    read_csv_comments => check_csv::<Entry>(case, CsvReadOptions::new().comment_prefix("//")),
    read_csv_bad_number => check_csv_differs::<Entry, _>(case, "CSV spaces", CsvReadOptions::new(), &[(1, "a"), (2, "b")]),
    read_csv_ignore_invalid_lines => check_csv_differs::<Entry, _>(
        case,
        "CSV spaces",
        CsvReadOptions::new().skip_invalid_rows(true),
        &[(1, "a"), (4, "d"), (7, "g")],
    ),
    // The last row has a quote after a backslash, which RFC 4180 does not allow.
    read_csv_quoted => check_csv_differs::<(String, i32), _>(
        case,
        "CSV quotes",
        CsvReadOptions::new().escape('\\'),
        &[("a,b", 1), ("plain", 2), ("", 3), ("mid\"dle", 4), ("x\"y", 5)],
    ),
    read_csv_long_delimiters => check_csv::<Entry>(case, CsvReadOptions::new().field_delimiter("||").row_delimiter("##")),
}

fn by_parity(case: &Case, env: &Environment) -> DataSet<Entry> {
    case.input::<Entry>(env, "a").partition_custom(|x| x.0, modulo).sort_partition(|x| x.1)
}

struct Brackets;

impl FileOutputFormat<i32> for Brackets {
    fn write_row(&self, row: i32, out: &mut Vec<u8>) -> Result<(), BoxError> {
        Ok(write!(out, "<{row}>")?)
    }
}

#[track_caller]
fn check_csv<T: Record + DeserializeOwned + Debug>(case: &Case, options: CsvReadOptions) {
    let folder = case.folder();
    case.check(|env| env.read_csv_with::<T>(folder.path().join("f"), options.clone()));
}

#[track_caller]
fn check_csv_differs<T: Record + Debug, V: IntoRecord<Record = T> + Debug + Clone>(
    case: &Case,
    rule: &str,
    options: CsvReadOptions,
    expected: &[V],
) {
    let folder = case.folder();
    case.check_differs(rule, |env| env.read_csv_with::<T>(folder.path().join("f"), options.clone()), expected);
}

/// Runs this test again in a process of its own, whose output can be read.
fn check_printed(case: &Case, program: impl Fn(DataSet<Entry>) -> arrowset::Result<()> + Sync) {
    const IN_CHILD: &str = "ARROWSET_TEST_PRINTS";
    const MARK: &str = "<printed>";
    if std::env::var_os(IN_CHILD).is_some() {
        println!("{MARK}");
        for (way, result) in case.harnesses().flat_map(|harness| harness.run(|env, _| program(case.input(env, "a")))) {
            succeeded(way, result);
        }
        return println!("{MARK}");
    }
    let arguments = ["--exact", &format!("conformance::io::{}", case.id), "--nocapture"];
    let output = Command::new(std::env::current_exe().unwrap()).args(arguments).env(IN_CHILD, "1").output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let expected = |stream: &str| case.expected_text()[stream].repeat(Harness::WAYS);
    assert_eq!(stderr, expected("stderr"));
    assert_eq!(stdout.split(MARK).nth(1).unwrap().trim_start(), expected("stdout"));
}
