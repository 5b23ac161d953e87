//! What `write_csv` writes reads back whole, and a `Row` copy of a CSV file changes no value.

use fastrand::Rng;
use tempfile::NamedTempFile;

use super::*;
use crate::harness::assert_ordered;

/// Texts that some guess of the reader might take for something else.
const TEXTS: [&str; 32] = [
    "a",
    "b",
    "a b",
    "",
    " ",
    " a",
    "NA",
    "-",
    "(5)",
    "Total",
    "true",
    "x|y",
    "x;y",
    "x\ty",
    "x,y",
    "\"",
    "x\ny",
    "# x",
    "sep=;",
    "007",
    "1E5",
    "+5",
    "1.10",
    "1.1",
    "2.500",
    "75",
    "1 234",
    "02/01/2024",
    "13.01.2024",
    "9:30 PM",
    "\u{feff}",
    "name",
];

#[derive(Record, Clone, Debug, PartialEq)]
struct One {
    name: Option<String>,
}

#[derive(Record, Clone, Debug, PartialEq)]
struct Texts {
    name: String,
    #[record(rename = "a; b")]
    a: String,
}

#[derive(Record, Clone, Debug, PartialEq)]
struct Mixed {
    name: Option<String>,
    #[record(rename = "2024")]
    count: Option<i64>,
    share: Option<f64>,
    price: Option<Decimal<3>>,
    at: Option<NaiveDateTime>,
}

fn text(random: &mut Rng) -> String {
    random.choice(TEXTS).unwrap().to_owned()
}

fn written<T: Record>(set: &DataSet<T>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    set.write_csv(&file).overwrite().run().unwrap();
    file
}

/// The cells as the `csv` crate reads them, with the zeros that add nothing to a number taken off.
fn cells(file: &NamedTempFile) -> Vec<Vec<String>> {
    let plain = |cell: &str| match cell.parse::<f64>() {
        Ok(_) if cell.contains('.') && !cell.contains(['e', 'E']) => {
            cell.trim_end_matches('0').trim_end_matches('.').to_owned()
        }
        _ => cell.to_owned(),
    };
    let reader = csv::ReaderBuilder::new().has_headers(false).from_path(file).unwrap();
    // The crate skips a blank line, but not the `""` that means the same among values.
    reader.into_records().map(|row| Vec::from_iter(row.unwrap().iter().map(plain))).filter(|row| *row != [""]).collect()
}

fn assert_reads_back<T: Record + IntoRecord<Record = T> + Clone + Debug + PartialEq>(
    seed: u64,
    row: impl Fn(&mut Rng) -> T,
) {
    let (env, mut random) = (Environment::builder().threads(1).build(), Rng::with_seed(seed));
    for _ in 0..400 {
        let rows = Vec::from_iter((0..random.usize(1..5)).map(|_| row(&mut random)));
        let file = written(&env.from_elements(rows.clone()));
        let text = std::fs::read_to_string(&file).unwrap();
        assert_eq!(env.read_csv::<T>(&file).collect().map_err(|error| error.to_string()), Ok(rows.clone()), "{text:?}");
        let inferred = env.read_csv::<Row>(&file);
        let count = inferred.collect().map(|rows| rows.len()).map_err(|error| error.to_string());
        assert_eq!(count, Ok(rows.len()), "{text:?}");
        assert_eq!(cells(&written(&inferred)), cells(&file), "{text:?}");
    }
}

#[test]
fn one_column() {
    assert_reads_back(1, |random| One { name: (random.u8(..6) > 0).then(|| text(random)) });
}

#[test]
fn columns_of_text() {
    assert_reads_back(2, |random| Texts { name: text(random), a: text(random) });
}

#[test]
fn columns_of_values() {
    assert_reads_back(3, |random| Mixed {
        name: random.bool().then(|| text(random)),
        count: random.bool().then(|| random.i64(..) >> random.u32(..64)),
        share: random.bool().then(|| [f64::from_bits(random.u64(..)), 2.125, 75.0, 1e21][random.usize(..4)]),
        price: random.bool().then(|| format!("{}.{}00", random.u8(..), random.u8(..10)).parse().unwrap()),
        at: random.bool().then(|| DateTime::from_timestamp_nanos(random.i64(..)).naive_utc()),
    });
}

#[test]
fn a_row_copy_changes_and_merges_no_number() {
    let (env, mut random) = (Environment::builder().threads(1).build(), Rng::with_seed(4));
    for _ in 0..400 {
        let mut digits = |most| {
            String::from_iter(
                (0..random.usize(1..most)).map(|_| random.choice("00159".chars().collect::<Vec<_>>()).unwrap()),
            )
        };
        let mut number = |n: usize| match n % 4 {
            0 => format!("{}.{}", digits(3), digits(3)),
            1 => format!("-{}5", digits(45)),
            2 => format!("{}.{}", digits(22), digits(16)),
            _ => format!("1.{}", digits(3)),
        };
        let rows = Vec::from_iter((0..3).map(|_| Vec::from_iter((0..4).map(&mut number)).join(",")));
        let original = file(&format!("a,b,c,d\n{}\n", rows.join("\n")));
        let inferred = env.read_csv::<Row>(&original);
        assert_eq!(cells(&written(&inferred)), cells(&original));
        let distinct = rows.iter().map(|row| row.rsplit(',').next()).collect::<std::collections::HashSet<_>>().len();
        assert_eq!(inferred.select(|row| row.fields(["d"])).distinct().count().unwrap(), distinct as u64, "{rows:?}");
    }
}

#[test]
fn a_long_cell() {
    let env = Environment::new();
    let long = Texts { name: format!("\"{}\n", "x".repeat(33 << 20)), a: "b".into() };
    let file = written(&env.from_elements([long.clone(), Texts { name: "c".into(), a: "d".into() }]));
    assert!(env.read_csv::<Texts>(&file).collect().unwrap()[0] == long);
    assert_eq!(env.read_csv::<Row>(&file).count().unwrap(), 2);
}

#[test]
fn a_tuple_that_looks_like_a_number_with_a_decimal_comma() {
    let rows = [("a;1".to_owned(), 5.0)];
    let file = written(&Environment::new().from_elements(rows.clone()));
    assert_ordered(|env| env.read_csv(&file), rows);
}
