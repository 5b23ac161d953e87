//! Lists, patterns, compression and `key=value` directories.

use std::fs;
use std::path::Path;

use arrowset::ErrorKind;
use arrowset::prelude::*;
use tempfile::{TempDir, tempdir};

use crate::harness::{Harness, assert_error, assert_fails, assert_ordered, succeeded};

#[derive(Record, Clone, Debug, PartialEq, PartialOrd)]
pub struct Sale {
    pub shop: Option<String>,
    pub id: i64,
    pub day: NaiveDate,
}

pub fn sale(shop: Option<&str>, id: i64, day: u32) -> Sale {
    Sale { shop: shop.map(Into::into), id, day: NaiveDate::from_ymd_opt(2024, 3, day).unwrap() }
}

/// Their shops have every name that could lead a path astray.
pub fn awkward_sales() -> Vec<Sale> {
    let shops = [
        "..",
        "../../out",
        "/etc",
        "a\\b",
        "x_$folder$",
        " ",
        "a=b",
        "100%",
        "%2F",
        "*",
        "_x",
        "é\n\0",
        "__HIVE_DEFAULT_PARTITION__",
    ];
    let shops = shops.map(Some).into_iter().chain([None]).cycle();
    (0..60).zip(shops).map(|(id, shop)| sale(shop, id, 1 + id as u32 / 45)).collect()
}

pub fn tree<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> TempDir {
    let root = tempdir().unwrap();
    for (name, content) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, content)).unwrap();
    }
    root
}

fn entries(directory: &Path) -> Vec<String> {
    let mut names =
        Vec::from_iter(directory.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn a_path_stands_for_the_files_that_a_person_would_expect() {
    let names = ["10", "9", "a.txt", "_SUCCESS", ".crc", "k=1/b.txt", "s/c.txt", "s/t/d.txt", "_tmp/e.txt", "[x]/f"];
    let root = tree(names.map(|name| (name, name)));
    #[cfg(unix)]
    std::os::unix::fs::symlink(&root, root.path().join("s/cycle")).unwrap();
    let at = |path: &str| root.path().join(path);
    let cases = [
        (Paths::from(&root), "9 10 a.txt k=1/b.txt"),
        (Paths::from(at("s")).recursive(true), "s/c.txt s/t/d.txt"),
        (at("*").into(), "9 10 [x]/f a.txt k=1/b.txt s/c.txt"),
        (at("**/*.txt").into(), "a.txt k=1/b.txt s/c.txt s/t/d.txt"),
        (at("?/*/[a-d].txt").into(), "a.txt s/t/d.txt"),
        (at("_*").into(), "_SUCCESS _tmp/e.txt"),
        (at("[x]/*").into(), "[x]/f"),
        (Paths::new([at("s/t"), at("_SUCCESS"), at("*.txt")]), "s/t/d.txt _SUCCESS a.txt"),
    ];
    for (paths, expected) in cases {
        assert_eq!(Environment::new().read_text(paths.clone()).collect().unwrap().join(" "), expected, "{paths:?}");
    }
    assert_fails(|env| env.read_text(Paths::new([at("9"), at("*.csv")])), ErrorKind::Io, &["*.csv", "found none"]);
    assert_fails(|env| env.read_text(at("[")), ErrorKind::Io, &["no valid pattern"]);
    assert_fails(|env| env.read_text(Paths::new([""; 0])), ErrorKind::Plan, &["empty list"]);
    assert_fails(|env| env.read_text("nowhere://a/b"), ErrorKind::Plan, &["nowhere://a/b", "object_store"]);
}

#[test]
fn compressed_and_encoded_text_reads_back() {
    let (env, root) = (Environment::new(), tempdir().unwrap());
    for (name, magic) in [("a.csv.gz", 0x1f), ("b.csv.zst", 0x28)] {
        let path = root.path().join(name);
        env.from_elements(awkward_sales()).write_csv(&path).run().unwrap();
        assert_eq!(fs::read(&path).unwrap()[0], magic);
        assert_ordered(|env| env.read_csv::<Sale>(&path), awkward_sales());
        env.generate_sequence(1, 200_000).write_as_text(&path).overwrite().run().unwrap();
        assert!(env.read_text(&path).collect().unwrap().into_iter().eq((1..=200_000).map(|n| n.to_string())));
    }
    fs::write(root.path().join("old"), b"caf\xe9\n").unwrap();
    assert_ordered(
        |env| env.read_text_with(root.path().join("old"), TextReadOptions::new().encoding("latin1")),
        ["café"],
    );
}

#[test]
fn keys_of_directories_are_columns() {
    let root = tree([
        ("id=99/day=2024-03-01/shop=a%20b/1.csv", "id\n1\nx\n"),
        ("id=99/day=2024-03-01/shop=__HIVE_DEFAULT_PARTITION__/1.csv", "id\n2\n"),
        ("id=99/Day=2024-03-02/other=7/1.csv", "shop,id\nc,3\n"),
    ]);
    let read = |env: &Environment, path: &str| {
        env.read_csv_with_invalid_rows::<Sale>(root.path().join(path), CsvReadOptions::new())
    };
    assert_ordered(|env| read(env, "id=99").0, [sale(Some("c"), 3, 2), sale(None, 2, 1), sale(Some("a b"), 1, 1)]);
    assert_ordered(|env| read(env, "id=99/*/shop=a*").0.select(|sale| sale.shop), [Some("a b")]);
    assert_ordered(|env| read(env, "id=99").1.select(|row| row.text), ["x"]);
    // The path names `day` and `id`, but the file lacks only the former.
    assert_ordered(|env| read(env, "id=99/Day=2024-03-02").0, [sale(Some("c"), 3, 2)]);

    let root = tree([("day=never/1.csv", "shop,id\nc,3\n")]);
    assert_fails(|env| env.read_csv::<Sale>(&root), ErrorKind::Data, &["day=never", "expected NaiveDate"]);
}

#[test]
fn any_key_stays_inside_the_directory_and_reads_back() {
    let root = tempdir().unwrap();
    let program = |env: &Environment, way: usize| {
        let [parquet, csv] = ["parquet", "csv"].map(|format| root.path().join(format!("{way}/{format}")));
        let sales = env.from_elements(awkward_sales());
        env.execute([
            sales.write_parquet(&parquet).partitioned_by(["shop", "day"]),
            sales.write_csv(&csv).partitioned_by(["shop"]),
        ])?;
        Ok([env.read_parquet::<Sale>(&parquet).collect()?, env.read_csv::<Sale>(&csv).collect()?])
    };
    let by_shop = |mut sales: Vec<Sale>| {
        sales.sort_by(|a, b| a.shop.cmp(&b.shop));
        sales
    };
    for (way, read) in Harness::default().run(program) {
        assert_eq!(succeeded(way, read).map(by_shop), [awkward_sales(), awkward_sales()].map(by_shop), "{way:?}");
    }
    assert_eq!(entries(&root.path().join("0")), ["csv", "parquet"]);
    assert_eq!(entries(&root.path().join("0/csv")).len(), 14);
    assert_eq!(
        fs::read_to_string(root.path().join("0/csv/shop=%2Fetc/part-00001.csv"))
            .unwrap()
            .lines()
            .take(2)
            .collect::<Vec<_>>(),
        ["id,day", "2,2024-03-01"]
    );
}

#[test]
fn rows_beyond_the_memory_limit_stay_in_one_file_and_in_order() {
    let (env, root) = (Environment::builder().threads(1).memory_limit(24 << 20).build(), tempdir().unwrap());
    let path = root.path().join("out");
    let pairs = env.generate_sequence(0, 1_999_999).select(|n| (n % 2, n));
    pairs.write_parquet(&path).partitioned_by(["_0"]).run().unwrap();
    assert_eq!(entries(&path.join("_0=1")), ["part-00001.parquet"]);
    let read = Environment::new().read_parquet::<(i64, i64)>(&path).collect().unwrap();
    assert!(read.into_iter().eq((0..2).flat_map(|key| (key..2_000_000).step_by(2).map(move |n| (key, n)))));
}

#[test]
fn a_partitioned_directory_is_replaced_whole_or_not_at_all() {
    let (env, root) = (Environment::new(), tempdir().unwrap());
    let path = root.path().join("out");
    let sink = |ids: &[i64]| {
        let sales = env.from_elements(ids.iter().map(|&id| sale(None, id, id as u32 + 1)));
        sales.filter_by(|sale| (6 / sale.id).gt(0)).write_csv(&path).partitioned_by(["id"])
    };
    sink(&[1, 2]).run().unwrap();
    assert_error(&sink(&[3]).run().unwrap_err(), ErrorKind::Io, &[".append()", ".overwrite_partitions()"]);
    assert_eq!(sink(&[3, 0]).overwrite().run().unwrap_err().kind(), ErrorKind::Arithmetic);
    assert_eq!((entries(root.path()), entries(&path)), (vec!["out".into()], vec!["id=1".into(), "id=2".into()]));
    sink(&[]).overwrite_table().run().unwrap();
    assert_eq!(env.read_csv::<Sale>(&path).collect().unwrap(), []);
    sink(&[3]).overwrite().run().unwrap();
    assert_eq!(entries(&path), ["id=3"]);
    fs::write(path.join("id=3/notes.txt"), "mine").unwrap();
    assert_error(&sink(&[1]).overwrite_table().run().unwrap_err(), ErrorKind::Io, &["id=3/notes.txt"]);
}

#[test]
fn keys_that_cannot_work_are_refused() {
    let (sales, root) = (Environment::new().from_elements(awkward_sales()), tempdir().unwrap());
    let csv = || sales.write_csv(root.path().join("out"));
    let cases = [
        (csv().partitioned_by(["shp"]), "`shp`"),
        (csv().partitioned_by(["id", "id"]), "once"),
        (csv().partitioned_by(["shop", "id", "day"]), "leave at least one"),
        (csv().partitioned_by(["id"]).per_partition(), "two ways"),
        (csv().target_file_size(9).per_partition(), "two ways"),
        (csv().append().overwrite(), "two ways"),
        (csv().overwrite_partitions(), "without partitions"),
        (sales.write_as_text(root.path().join("out")).partitioned_by(["id"]), "CSV, JSON, Parquet or IPC"),
    ];
    for (sink, part) in cases {
        assert_error(&sink.run().unwrap_err(), ErrorKind::Plan, &[part]);
    }
    assert_eq!(entries(root.path()), [""; 0]);
}

#[test]
fn a_filter_on_keys_opens_only_the_directories_that_meet_it() {
    let root = tree([
        ("day=2024-03-01/shop=a/1.csv", "not the header\n"),
        ("day=2024-03-02/shop=a/1.csv", "id\n1\n2\n"),
        ("day=2024-03-02/shop=b/1.csv", "nor this\n"),
        ("day=2024-03-02/shop=__HIVE_DEFAULT_PARTITION__/1.csv", "nor this\n"),
    ]);
    let (sales, wanted) = (Environment::new().read_csv::<Sale>(&root), sale(Some("a"), 2, 2));
    let pruned = sales.filter_by(|sale| sale.day.day().gt(1) & sale.id.gt(1) & sale.shop.eq("a"));
    assert_eq!(pruned.collect().unwrap(), [wanted]);
    assert_error(&sales.filter_by(|sale| sale.shop.eq("a")).count().unwrap_err(), ErrorKind::Schema, &["2024-03-01"]);
}

#[test]
fn a_key_in_the_path_comes_before_a_default() {
    #[derive(Record)]
    struct Dated {
        id: i32,
        #[record(default)]
        year: i32,
    }
    let root = tree([("year=2024/1.csv", "id\n1\n")]);
    assert_ordered(|env| env.read_csv::<Dated>(root.path().join("year=2024")).select(|row| row.year), [2024]);
}

#[test]
fn an_optional_newtype_is_a_key() {
    #[derive(Record, Clone, Debug, PartialEq)]
    struct Id(u32);
    #[derive(Record, Clone, Debug, PartialEq)]
    struct Node {
        #[record(default)]
        parent: Option<Id>,
        id: Id,
    }
    let (env, root) = (Environment::new(), tempdir().unwrap());
    let (csv, parquet) = (root.path().join("csv"), root.path().join("parquet"));
    let rows = [Node { parent: Some(Id(1)), id: Id(2) }, Node { parent: None, id: Id(1) }];
    let nodes = env.from_elements(&rows);
    env.execute([nodes.write_csv(&csv), nodes.write_parquet(&parquet)].map(|sink| sink.partitioned_by(["parent"])))
        .unwrap();
    assert_eq!(entries(&csv), ["parent=1", "parent=__HIVE_DEFAULT_PARTITION__"]);
    assert_ordered(|env| env.read_csv::<Node>(&csv), &rows);
    assert_ordered(|env| env.read_parquet::<Node>(&parquet), &rows);
    assert_ordered(|env| env.read_parquet::<Node>(&parquet).filter_by(|node| node.parent.is_none()), &rows[1..]);
    assert_ordered(|env| env.read_csv::<Node>(csv.join("parent=1")), &rows[..1]);
}

#[test]
fn the_suffix_of_a_directory_compresses_its_text_files() {
    let (env, root) = (Environment::builder().parallelism(11).build(), tempdir().unwrap());
    let (pairs, at) = (env.generate_sequence(1, 22).select(|n| (n / 30, n)), |name: &str| root.path().join(name));
    // The second round replaces what the first wrote.
    for _ in 0..2 {
        let sinks = [
            pairs.write_csv(at("a.gz")).per_partition(),
            pairs.write_csv(at("b.zst")).partitioned_by(["_0"]),
            pairs.write_as_text(at("c.zst")).per_partition(),
            pairs.write_parquet(at("d.gz")).per_partition(),
        ];
        env.execute(sinks.map(|sink| sink.overwrite())).unwrap();
    }
    let files = ["a.gz/10.csv.gz", "b.zst/_0=0/part-00001.csv.zst", "c.zst/1.zst", "d.gz/1.parquet"];
    assert_eq!(files.map(|name| fs::read(at(name)).unwrap()[0]), [0x1f, 0x28, 0x28, b'P']);
    for name in ["a.gz", "b.zst"] {
        assert_eq!(env.read_csv::<(i64, i64)>(at(name)).collect().unwrap(), pairs.collect().unwrap());
    }
}
