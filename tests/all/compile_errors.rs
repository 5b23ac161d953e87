//! Programs that must not compile, and the words in which they are refused.
//!
//! Only our own words are pinned, so that a new compiler does not fail these tests by rephrasing its notes.

use crate::compiler::rustc;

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
    let function = format!(
        "pub fn query(customers: DataSet<Customer>, orders: DataSet<Order>) {{ let _ = (&customers, &orders); let _ = {body}; }}"
    );
    let mut compiler = rustc(directory.path(), &format!("{SETUP}{function}"));
    String::from_utf8(compiler.args(["--crate-type=lib", "--emit=metadata"]).output().unwrap().stderr).unwrap()
}

#[track_caller]
fn assert_refused(body: &str, words: &[&str]) {
    let said = diagnostics(body);
    assert!(said.starts_with("error") && words.iter().all(|part| said.contains(part)), "{said}");
}

/// The message and the notes of the only error, which is short.
#[track_caller]
fn one_error(body: &str) -> Vec<String> {
    let said = diagnostics(body);
    assert!(said.matches("error[").count() == 1 && said.lines().count() <= 40, "{said}");
    let words = |line: &str| Some(line.split_once("]: ").or(line.split_once("= note: "))?.1.to_owned());
    said.lines().filter(|line| line.starts_with("error[") || line.contains("= note: ")).filter_map(words).collect()
}

#[test]
fn a_correct_program_compiles_in_silence() {
    assert_eq!(diagnostics("customers.join(&orders).where_(|c| c.key).equal_to(|o| o.customer)"), "");
}

#[test]
fn a_comparison_with_an_operator() {
    assert_refused("orders.filter_by(|o| o.total > 3.0)", &["Compare with `.eq(..)`"]);
}

#[test]
fn a_misspelt_column() {
    assert_refused("customers.filter_by(|c| c.nmae.eq(\"Ada\"))", &["no field `nmae`", "Customer"]);
}

#[test]
fn flat_after_a_single_join() {
    assert_refused(
        "customers.cross(&orders).flat()",
        &["`flat` needs rows such as `((A, B), C)`", "(Customer, Order)"],
    );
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
    let said = diagnostics("orders.sum(|o| o.total).aggregate(Aggregation::Max, |o| o.customer)");
    assert!(said.starts_with("warning") && said.contains("use `and`"), "{said}");
}

#[test]
fn a_field_that_is_no_record() {
    for declared in [
        "struct Log { path: std::path::PathBuf }",
        "struct Log { at: i64, paths: Option<Vec<std::path::PathBuf>> }",
        "struct Log(i64, std::path::PathBuf);",
        "enum Log { Closed, Open { path: std::path::PathBuf } }",
    ] {
        let used = "customers.map(|_| -> Log { todo!() }).filter(|_| true).collect()";
        let said = one_error(&format!("{{ #[derive(Record)] {declared} {used} }}"));
        assert!(said[0].contains("PathBuf") && said[0].ends_with("is not a record, so it cannot be stored in columns"));
        assert!(
            said.iter().any(|line| line.contains("`#[record(as = .., to = .., from = ..)]` on a field")),
            "{said:?}"
        );
    }
}

#[test]
fn a_generic_field_that_is_no_record() {
    for declared in ["struct Log<T> { last: Box<T> }", "enum Log<K: Record, T> { Empty(K), Full { last: Box<T> } }"] {
        let said = one_error(&format!("{{ #[derive(Record)] {declared} }}"));
        assert!(said[0].starts_with("`Box<") && said[0].contains("is not a record"), "{said:?}");
    }
    let bounded =
        "struct Log<K: Ord, T: Record, const N: usize> { all: std::collections::BTreeMap<K, [T; N]>, own: T::Record }";
    assert_eq!(diagnostics(&format!("{{ #[derive(Record)] {bounded} }}")), "");
}

#[test]
fn a_tuple_of_thirteen() {
    let thirteen = |item: &str| format!("({})", [item; 13].join(", "));
    for body in [
        format!("orders.select(|o| {}).collect()", thirteen("o.total")),
        format!("orders.map(|o| {}).filter(|_| true).collect()", thirteen("o.total")),
        format!("Environment::new().read_csv::<{}>(\"a.csv\")", thirteen("i8")),
        format!("{{ #[derive(Record)] struct Wide {{ all: {} }} }}", thirteen("i8")),
    ] {
        let said = one_error(&body);
        assert!(said.iter().any(|line| line.starts_with("a tuple holds at most 12")), "{said:?}");
    }
}

#[test]
fn a_wrong_cast() {
    let notes = [
        "for a string use `parse::<T>()` or `to_string()`, for a time `date()`, `timestamp()` or `from_timestamp()`, \
         and for a `bool` `ne(0)`",
        "name the type without `Option`: a `None` stays `None`",
    ];
    for (cast, message) in [
        ("c.name.cast::<i64>()", "cannot cast a column of `String` to `i64`"),
        ("c.key.cast::<String>()", "cannot cast a column of `i64` to `String`"),
        ("c.key.cast::<bool>()", "cannot cast a column of `i64` to `bool`"),
    ] {
        assert_eq!(one_error(&format!("customers.select(|c| {cast}).collect()")), [message, notes[0], notes[1]]);
    }
}

#[test]
fn a_number_divided_by_a_duration() {
    assert_refused("|span: Col<TimeDelta>| 60 / span", &["TimeDelta"]);
}

#[test]
fn a_literal_that_is_no_date_or_time() {
    assert_refused("date!(2023-02-29)", &["no such day"]);
    assert_refused("date!(04-03-2024)", &["four digits for the year"]);
    assert_refused("datetime!(2024-03-04 24:00 UTC)", &["from 00:00 to 23:59"]);
}

#[test]
fn a_field_key_of_a_program_s_own() {
    assert_refused("{ struct Key; impl arrowset::FieldKey for Key {} }", &["Sealed"]);
}

#[test]
fn another_crate_cannot_rely_on_all_the_columns_of_a_non_exhaustive_record() {
    let directory = tempfile::tempdir().unwrap();
    let library = "
        #[derive(arrowset::Record)] #[non_exhaustive] pub struct Point { pub x: i32 }
        #[derive(arrowset::Record)] #[non_exhaustive] pub enum Figure { #[non_exhaustive] Dot { x: i32 } }
    ";
    let flags = ["--crate-type=lib", "--emit=metadata"];
    assert!(rustc(directory.path(), library).args(flags).arg("--crate-name=shapes").status().unwrap().success());
    let program = "
        use {arrowset::{Cols, View}, shapes::*};
        pub fn a(Cols::<Point> { x: _ }: Cols<Point>, View::<Point> { x: _ }: View<Point>) {}
        pub fn b(Cols::<Figure> { variant: _, dot_x: _ }: Cols<Figure>) {}
        pub fn c(figure: View<Figure>) { match figure { View::<Figure>::Dot { x: _ } => (), _ => () } }
        pub fn d(figure: View<Figure>) { match figure { View::<Figure>::Dot { .. } => () } }
    ";
    let shapes = format!("--extern=shapes={}", directory.path().join("libshapes.rmeta").display());
    let said =
        String::from_utf8(rustc(directory.path(), program).args(flags).arg(shapes).output().unwrap().stderr).unwrap();
    assert_eq!(["error[E0638]", "error[E0004]"].map(|code| said.matches(code).count()), [4, 1], "{said}");
}
