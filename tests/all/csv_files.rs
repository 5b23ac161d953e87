//! CSV from the public interface: invalid rows, and public files as they were found.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use arrowset::prelude::*;

use crate::harness::{Harness, assert_ordered, succeeded};
use crate::paths::tree;
use crate::real_files::real_file;
use crate::types::read_csv;

#[derive(Record, Clone, Debug, PartialEq)]
struct Note {
    id: i64,
    text: Option<String>,
}

#[test]
fn every_row_is_either_valid_or_listed_with_its_line_and_reason() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let block: &[u8] = b"1,\"a\nb\"\r\nx,\"c\rd\"\n\n2\n3,\"e\"f\n4,\xff\n,\n";
    fs::write(&file, [b"Notes\nid,text\n", &block.repeat(5)[..]].concat()).unwrap();
    let read = |env: &Environment| env.read_csv_with_invalid_rows::<Note>(file.path(), CsvReadOptions::new());
    assert_ordered(|env| read(env).0.select(|note| note.id), [1_i64; 5]);
    let faults = [
        (5, Some("id"), "expected i64, found \"x\"", "x,\"c\rd\""),
        (8, None, "expected 2 fields as in the header, found 1 in \"2\"", "2"),
        (9, None, "expected a delimiter after the closing quote, found \"f\"", "3,\"e\"f"),
        (10, Some("text"), "expected UTF-8, found the byte 0xff in \"\u{fffd}\"", "4,\u{fffd}"),
    ];
    let path = file.path().to_str().unwrap();
    assert_ordered(
        |env| read(env).1.select(|row| (row.file, row.line, row.column, row.reason, row.text)),
        (0..5_u64).flat_map(|n| faults.map(|(line, column, reason, text)| (path, line + 9 * n, column, reason, text))),
    );
    assert_eq!(read(&Environment::new()).1.count().unwrap(), 20);

    let directory = tempfile::tempdir().unwrap();
    let read_twice = |env: &Environment, way: usize| {
        let notes = read(env).0;
        notes.union(&notes).write_csv(directory.path().join(way.to_string())).run()
    };
    for (way, result) in Harness::default().run(read_twice) {
        assert_eq!(succeeded(way, result).skipped_rows(), 20, "{way:?}");
    }
}

#[test]
fn an_empty_string_is_none_only_where_even_numbers_are_quoted() {
    let text = |file: &str| read_csv::<Note>(file).unwrap().remove(0).text;
    assert_eq!(text("\"id\",\"text\"\n\"1\",\"\"\n"), None);
    assert_eq!(text("\"id\",\"text\"\n1,\"\"\n"), Some(String::new()));
}

#[test]
fn a_million_quoted_lines_that_look_like_records_are_text() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let rows: String = (0..1_000_000).map(|id| format!("{id},\"top\n7,bottom\"\n")).collect();
    fs::write(&file, format!("id,text\n{rows}")).unwrap();
    let notes = Environment::builder().threads(3).build().read_csv::<Note>(file.path());
    let totals = notes.group_by(|note| note.text).select(|g| (g.key, g.count(), g.sum(|note| note.id)));
    assert_eq!(totals.collect().unwrap(), [(Some("top\n7,bottom".to_owned()), 1_000_000, 499_999_500_000)]);
}

/// csv-spectrum, by Max Ogden (BSD-2-Clause).
#[test]
#[ignore = "needs ARROWSET_TEST_FILES"]
fn the_csv_spectrum_reads_to_its_answers() {
    let paths = real_file("../csv").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = paths.filter(|path| path.extension().unwrap() == "csv").collect();
    assert_eq!(cases.len(), 11);
    for path in cases {
        let expected: Vec<BTreeMap<String, String>> =
            serde_json::from_slice(&fs::read(path.with_extension("json")).unwrap()).unwrap();
        let read = |env: &Environment| env.read_csv_with::<Row>(&path, CsvReadOptions::new().infer_types(false));
        assert_eq!(read(&Environment::new()).schema().unwrap().fields().len(), expected[0].len());
        for name in expected[0].keys() {
            assert_ordered(
                |env| read(env).select(|row| row.field::<String>(name)),
                expected.iter().map(|row| row[name].as_str()),
            );
        }
    }
}

#[test]
#[ignore = "needs ARROWSET_TEST_FILES"]
fn penguins_bind_to_names_with_spaces_and_brackets() {
    #[derive(Record)]
    struct Penguin {
        species: String,
        clutch_completion: bool,
        date_egg: NaiveDate,
        body_mass_g: Option<i32>,
        delta_15_n_o_oo: Option<f64>,
        sex: Option<String>,
    }
    let (path, options) = (real_file("penguins_raw.csv"), CsvReadOptions::new().null_value("NA"));
    for (way, rows) in Harness::default().run(|env, _| env.read_csv_with::<Penguin>(&path, options.clone()).collect()) {
        let rows = succeeded(way, rows);
        let species: BTreeSet<_> = rows.iter().map(|row| &row.species).collect();
        let masses: Vec<_> = rows.iter().filter_map(|row| row.body_mass_g).collect();
        assert_eq!((rows.len(), species.len(), masses.len(), masses.iter().sum()), (344, 3, 342, 1_437_000));
        assert_eq!(rows.iter().filter(|row| row.sex.is_some()).count(), 333);
    }
    let rows = Environment::new().read_csv_with::<Row>(&path, options);
    let fields =
        rows.select(|row| row.fields(["date_egg", "body_mass_g", "culmen_length_mm", "sex"])).schema().unwrap();
    let expected =
        "Date Egg: NaiveDate\nBody Mass (g): Option<i64>\nCulmen Length (mm): Option<f64>\nSex: Option<String>\n";
    assert_eq!((rows.count().unwrap(), &*fields.to_string()), (344, expected));
}

/// Table 44211-11i, (c) IT.NRW 2024 (Datenlizenz Deutschland, Namensnennung 2.0).
#[test]
#[ignore = "needs ARROWSET_TEST_FILES"]
fn german_statistics_read_with_their_options() {
    type Line = (i32, String, String, Option<i64>, Option<i64>, Option<Decimal<1>>);
    let options = CsvReadOptions::new().skip_rows(6).field_delimiter(';').decimal_separator(',').trim(true);
    let (path, options) = (real_file("nrw_construction_investment.csv"), options.null_value("-").null_value("."));
    let read = |env: &Environment| env.read_csv_with::<Line>(&path, options.clone());
    for (way, rows) in Harness::default().run(|env, _| read(env).collect()) {
        let rows = succeeded(way, rows);
        let codes: BTreeSet<_> = rows.iter().map(|row| &row.1).collect();
        let investments: Vec<_> = rows.iter().filter_map(|row| row.3).collect();
        assert_eq!((rows.len(), codes.len(), investments.len(), investments.iter().sum()), (549, 61, 520, 11_447_773));
        assert_eq!((&*rows[3].1, &*rows[3].2), ("05112", "Duisburg, krfr. Stadt"));
        assert_eq!(rows.iter().filter(|row| row.5.is_some()).count(), 520);
    }
    let ratios = read(&Environment::new()).select(|row| row.5).collect().unwrap();
    assert_eq!(ratios.into_iter().flatten().reduce(|a, b| a + b), Some(dec!(1597.6)));
}

/// From the Stanford Network Analysis Platform (BSD-3-Clause).
#[test]
#[ignore = "needs ARROWSET_TEST_FILES"]
fn a_graph_reads_by_position_or_by_its_commented_header() {
    #[derive(Record)]
    struct Link {
        src_n_id: u32,
        dst_n_id: u32,
    }
    let (env, path) = (Environment::new(), real_file("as20graph.txt"));
    let options = CsvReadOptions::new().field_delimiter('\t').comment_prefix('#');
    let edges = env.read_csv_with::<(u32, u32)>(&path, options).collect().unwrap();
    assert_eq!(env.read_csv::<Link>(&path).select(|link| (link.src_n_id, link.dst_n_id)).collect().unwrap(), edges);
    let nodes: BTreeSet<_> = edges.iter().flat_map(|&(from, to)| [from, to]).collect();
    assert_eq!((edges.len(), nodes.len(), edges.iter().filter(|(from, to)| from == to).count()), (26_467, 6474, 1323));
    let (mut reached, mut before) = (BTreeSet::from([edges[0].0]), 0);
    while std::mem::replace(&mut before, reached.len()) < reached.len() {
        for &(from, to) in &edges {
            if reached.contains(&from) || reached.contains(&to) {
                reached.extend([from, to]);
            }
        }
    }
    assert_eq!(reached, nodes);
}

/// The rows of a directory of these files, or else the error.
fn rows_of(files: &[&str], options: CsvReadOptions) -> String {
    let root = tree(["1", "2", "3"].into_iter().zip(files.iter().copied()));
    match Environment::new().read_csv_with::<Row>(&root, options).collect() {
        Ok(rows) => Vec::from_iter(rows.iter().map(Row::to_string)).join(" "),
        Err(error) => error.to_string(),
    }
}

#[test]
fn a_row_takes_each_column_of_each_file_once() {
    let read = |files| rows_of(files, CsvReadOptions::new());
    assert_eq!(read(&["id,ID\n1,2\n", "id\n3\n"]), "(1,2) (3,None)");
    assert_eq!(read(&["Id\n1\n", "ID\n2\n", "Id,ID\n3,4\n"]), "(1,None) (None,2) (3,4)");
    assert_eq!(read(&["a,a,b\n1,2,3\n", "b\n4\n"]), "(1,2,3) (None,None,4)");
}

#[test]
fn inference_loses_no_part_of_a_value() {
    let read = |values: &str, options| rows_of(&[&format!("x\n{values}\n")], options);
    let plain = CsvReadOptions::new;
    assert_eq!(read("1234567890123456789012345", plain()), "(1234567890123456789012345)");
    assert_eq!(read("12E345\n1", plain()), "(12E345) (1)");
    assert_eq!(read("12E-345\n1", plain()), "(12E-345) (1)");
    assert_eq!(read("0.0E-345\n-inf\n1", plain()), "(0.0) (-inf) (1.0)");
    assert_eq!(read("2024/3/4 9:30\n2024/3/5", plain()), "(2024-03-04T09:30:00) (2024-03-05T00:00:00)");
    let formats = plain().date_format("%d/%m/%Y %Hh%M");
    assert_eq!(read("03/04/2024 09h30", formats.clone()), "(2024-04-03T09:30:00)");
    assert_eq!(read("03/04/2024 09h30\n10:00", formats), "(03/04/2024 09h30) (10:00)");
}

#[test]
fn a_row_loses_no_field_of_files_without_a_header() {
    let read = |files| rows_of(files, CsvReadOptions::new().header(false));
    let ragged = read(&["1,a\n2,b\n3,c,lost\n"]);
    assert!(ragged.contains("line 3: expected 2 fields as in the first rows, found 3"), "{ragged}");
    assert!(read(&["1,a\n2,b\n3,c,\n"]).contains("line 3"));
    assert_eq!(read(&["1,a\n", "2,b,c\n"]), "(1,a,None) (2,b,c)");
}
