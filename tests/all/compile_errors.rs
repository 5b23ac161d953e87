//! Programs that must not compile, and the words in which they are refused.
//!
//! Only our own words are pinned, so that a new compiler does not fail these tests by rephrasing its notes.

use std::path::PathBuf;
use std::process::Command;

const SETUP: &str = "
    use arrowset::prelude::*;
    #[derive(Record)]
    pub struct Customer { key: i64, name: String }
    #[derive(Record)]
    pub struct Order { customer: i64, total: f64 }
";

/// What the compiler says about a function with `customers` and `orders` in scope.
fn diagnostics(body: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    let source = directory.path().join("program.rs");
    let function = format!(
        "pub fn query(customers: DataSet<Customer>, orders: DataSet<Order>) {{ let _ = (&customers, &orders); let _ = {body}; }}"
    );
    std::fs::write(&source, format!("{SETUP}{function}")).unwrap();
    let library = newest_library();
    let output = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["--edition=2024", "--crate-type=lib", "--emit=metadata", "--color=never", "--out-dir"])
        .args([directory.path(), &source])
        .arg(format!("--extern=arrowset={}", library.display()))
        .arg(format!("-Ldependency={}", library.parent().unwrap().display()))
        .output()
        .unwrap();
    String::from_utf8(output.stderr).unwrap()
}

/// Cargo leaves the library beside this test's binary. Building it again in a scratch project would take minutes.
fn newest_library() -> PathBuf {
    let files =
        std::env::current_exe().unwrap().parent().unwrap().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let is_library = |name: &str| name.starts_with("libarrowset-") && name.ends_with(".rlib");
    let libraries = files.filter(|path| is_library(&path.file_name().unwrap().to_string_lossy()));
    libraries.max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap()
}

#[track_caller]
fn assert_refused(body: &str, words: &[&str]) {
    let said = diagnostics(body);
    assert!(said.starts_with("error") && words.iter().all(|part| said.contains(part)), "{said}");
}

#[test]
fn a_correct_program_compiles_in_silence() {
    assert_eq!(diagnostics("customers.join(&orders).where_(|c| c.key).equal_to(|o| o.customer)"), "");
}

#[test]
fn a_misspelt_column() {
    assert_refused("customers.filter_by(|c| c.nmae.eq(\"Ada\"))", &["no field `nmae`", "Customer"]);
}

#[test]
fn a_wrong_operand() {
    assert_refused(
        "customers.filter_by(|c| c.name.gt(3))",
        &["a column of `String` cannot be compared or combined with `{integer}`"],
    );
    assert_refused(
        "customers.select(|c| c.name + c.key)",
        &["no arithmetic between a column of `String` and `Col<i64>`"],
    );
}

#[test]
fn mismatched_keys() {
    assert_refused(
        "customers.join(&orders).where_(|c| c.name).equal_to(|o| o.customer)",
        &["the join keys do not match: `Col<String>` on the left, `Col<i64>` on the right"],
    );
}

#[test]
fn a_type_that_is_no_record() {
    assert_refused(
        "customers.map(|c| std::path::PathBuf::from(c.name))",
        &["`PathBuf` is not a record", "#[derive(Record)]"],
    );
}

#[test]
fn a_second_aggregation_warns_and_names_what_was_meant() {
    let said = diagnostics("orders.group_by(|o| o.customer).sum(|o| o.total).max(|o| o.customer)");
    assert!(said.starts_with("warning") && said.contains("use `and_max`"), "{said}");
}
