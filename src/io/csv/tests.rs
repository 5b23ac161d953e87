//! Every read here runs with morsels of several sizes, down to one byte, and all must give the same rows or error.

mod errors;
mod properties;
mod untidy;

use super::{CsvFormat, CsvReadOptions, CsvTable, CsvWriteOptions};
use crate::data::ColumnType::{self, Bool, Date, Decimal, Float32, Float64, Int8, Int32, String as Text, UInt64};
use crate::data::Shape::{self, Leaf};
use crate::data::testing::{named_record, optional};
use crate::error::Result;
use crate::io::text::testing::{convert, file_of, printed};
use crate::io::{Layout, Table, TextFormat};
use crate::runtime::{Job, Resources, Sizes};

fn tuple<const N: usize>(types: [ColumnType; N]) -> Shape {
    Shape::Tuple(types.map(Leaf).into())
}

fn note() -> Shape {
    named_record("Note", [("id", Leaf(Int32)), ("text", optional(Leaf(Text)))])
}

fn options() -> CsvReadOptions {
    CsvReadOptions::new()
}

fn read(content: impl AsRef<[u8]>, shape: &Shape, options: CsvReadOptions) -> Result<String> {
    let file = file_of(content);
    printed(&CsvTable::new(file.to_path_buf(), Layout::of(shape), options), shape)
}

/// Reads by default rules, and writes again.
fn rewrite(content: &str, shape: &Shape, write: CsvWriteOptions) -> Result<String> {
    let (file, leaves) = (file_of(content), Vec::from_iter(0..shape.leaf_count()));
    let table = CsvTable::new(file.to_path_buf(), Layout::of(shape), options());
    convert(&table, &leaves, &CsvFormat::new(Layout::of(shape), write), Sizes::TINY)
}

#[test]
fn reads_every_type() {
    let shape = tuple([Int8, UInt64, Float32, Float64, Bool, Decimal(2), Date, Text]);
    let content = "-128,18446744073709551615,.5,1e3,TRUE,17,1996-03-13, a \n\
                   \" 7\", +1 ,-inf, NaN,0,\"-99999999999999999999.5\", -0001-12-31,5\" nail";
    let expected = "(-128,18446744073709551615,0.5,1000.0,true,17.00,1996-03-13, a )\n\
                    (7,1,-inf,NaN,false,-99999999999999999999.50,-0001-12-31,5\" nail)\n";
    assert_eq!(read(content, &shape, options()).unwrap(), expected);
}

#[test]
fn takes_any_line_ending_a_byte_order_mark_and_blank_lines() {
    let content = "\u{feff}\n ID ,extra,Text\r\n1,,a\r2,,\n\r\n\n3,\"x\ny\",\"\"\r\n4,,\"b\r\n\"\"c\"\"\"";
    let expected = "Note(1,a)\nNote(2,None)\nNote(3,)\nNote(4,b\r\n\"c\")\n";
    assert_eq!(read(content, &note(), options()).unwrap(), expected);
    for empty in ["", "\u{feff}", "\n\n", "id,text", "id,text\n"] {
        assert_eq!(read(empty, &note(), options()).unwrap(), "");
    }
}

#[test]
fn a_blank_line_is_a_row_only_where_it_can_be_one() {
    assert_eq!(read("\n1\n\n2\n\n", &optional(Leaf(Int32)), options()).unwrap(), "None\n1\nNone\n2\nNone\n");
    assert_eq!(read("\n1\n\n2\n\n", &Leaf(Int32), options()).unwrap(), "1\n2\n");
    assert_eq!(read("a,1\n\nb,2\n", &Leaf(Text), options()).unwrap(), "a\nb\n");
}

#[test]
fn quoted_lines_that_look_like_records_are_text() {
    let rows: String = (0..3000).map(|id| format!("{id},\"top\n7,bottom\"\n")).collect();
    let expected: String = (0..3000).map(|id| format!("Note({id},top\n7,bottom)\n")).collect();
    let file = file_of(format!("id,text\n{rows}"));
    let table = CsvTable::new(file.to_path_buf(), Layout::of(&note()), options());
    for morsel_bytes in [23, 1000, 20_000, 1 << 22] {
        let sizes = Sizes { morsel_bytes, ..Sizes::NORMAL };
        assert!(convert(&table, &[0, 1], &TextFormat::new(note()), sizes).unwrap() == expected, "{morsel_bytes}");
    }
    let estimate = Job::drive(&Resources::for_test(1, Sizes::NORMAL), |job| Ok(table.open(job)?.estimated_rows()));
    assert!((2500..3500).contains(&estimate.unwrap()));
}

#[test]
fn each_file_is_bound_by_its_own_header() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::create_dir(directory.path().join("more")).unwrap();
    for (name, content) in [("a", "id,text\n1,x\n"), ("b", ""), ("c", "text,id\ny,2\n"), ("more/d", "id,text\n3,z")] {
        std::fs::write(directory.path().join(name), content).unwrap();
    }
    let paths = |recursive| crate::Paths::from(&directory).recursive(recursive);
    let read = |recursive| printed(&CsvTable::new(paths(recursive), Layout::of(&note()), options()), &note());
    assert_eq!(read(false).unwrap(), "Note(1,x)\nNote(2,y)\n");
    assert_eq!(read(true).unwrap(), "Note(1,x)\nNote(2,y)\nNote(3,z)\n");
}

#[test]
fn obeys_each_option() {
    let cases = [
        (options(), "1,a,extra\n2,b,\n", "(1,a)\n(2,b)\n"),
        (options().include_fields([0, 1]), "1,a,extra\n2,b\n", "(1,a)\n(2,b)\n"),
        (options().header(true).include_fields([3, 1]), "w,x,y,z\n,a,,1\n", "(1,a)\n"),
        (options().comment_prefix("//"), "// \"top\n1,a // kept\n//2,b", "(1,a // kept)\n"),
        (options().field_delimiter("||").row_delimiter("##"), "1||a|b##2|||c#d\n##", "(1,a|b)\n(2,|c#d\n)\n"),
        (options().field_delimiter('|').row_delimiter("|\n"), "1|a|\n2||\n", "(1,a)\n(2,)\n"),
        (options().field_delimiter('→').quote('\''), "1→'a→''b\"'\n", "(1,a→'b\")\n"),
        (options().quote(None), "1,\"a\n2,\"\"\n", "(1,\"a)\n(2,\"\")\n"),
    ];
    for (options, content, expected) in cases {
        assert_eq!(read(content, &tuple([Int32, Text]), options).unwrap(), expected);
    }
    assert_eq!(read("1,a\n", &note(), options().header(false)).unwrap(), "Note(1,a)\n");
}

#[test]
fn null_values_spare_plain_and_quoted_strings() {
    let shape = Shape::Tuple(vec![optional(Leaf(Int32)), optional(Leaf(Text)), Leaf(Text)]);
    let rows = read("NA,NA,NA\n-999,\"NA\",\n\"\",x,y\n", &shape, options().null_value("NA").null_value("-999"));
    assert_eq!(rows.unwrap(), "(None,None,NA)\n(None,NA,)\n(None,x,y)\n");
}

#[test]
fn an_optional_record_is_absent_where_all_its_fields_are() {
    let shape = Shape::Tuple(vec![Leaf(Int32), optional(tuple([Int32, Text]))]);
    let rows = read("1,,\n2,5,\n3,,x\n4,6,y\n", &shape, options().skip_invalid_rows(true));
    assert_eq!(rows.unwrap(), "(1,None)\n(2,(5,))\n(4,(6,y))\n");
    let error = read("1,,\n3,,x\n", &shape, options()).unwrap_err().to_string();
    assert!(error.contains("line 2, column `_1_0`: expected i32, found an empty field"), "{error}");
}

#[test]
fn the_same_rows_survive_whichever_columns_are_read() {
    let (shape, file) = (tuple([Int32, Text]), file_of(b"1,a\nx,b\n\n3\n,e\n2147483648,f\n5,\xff\n6,\"g\"h\n7,i\n"));
    let table = CsvTable::new(file.to_path_buf(), Layout::of(&shape), options().skip_invalid_rows(true));
    assert_eq!(printed(&table, &shape).unwrap(), "(1,a)\n(7,i)\n");
    assert_eq!(convert(&table, &[1], &TextFormat::new(Leaf(Text)), Sizes::TINY).unwrap(), "a\ni\n");
    assert_eq!(convert(&table, &[], &TextFormat::new(tuple([])), Sizes::NORMAL).unwrap(), "()\n()\n");
}

#[test]
fn writes_quotes_only_where_needed() {
    let content = "id,text\n1,\"\"\n2,\n3, z \n4,\"a,b\"\n5,\"5\"\" nail\"\n6,\"a\rb\"\n7,\"\u{feff}\"\n8,a|b\n9,a|\n";
    assert_eq!(rewrite(content, &note(), CsvWriteOptions::new()).unwrap(), content);
    let flink = CsvWriteOptions::new().header(false).field_delimiter("||").row_delimiter('#');
    let written = rewrite("id,text\n1,a|b\n2,a|\n3,\"#,\"\n4,\",\"", &note(), flink).unwrap();
    assert_eq!(written, "1||a|b#2||\"a|\"#3||\"#,\"#4||,#");
    let dotted = CsvWriteOptions::new().header(true).field_delimiter('.');
    assert_eq!(rewrite("1,1.5", &tuple([Int32, Decimal(1)]), dotted).unwrap(), "_0._1\n1.\"1.5\"\n");
}

#[test]
fn writes_a_header_without_rows_and_a_lone_none_as_a_blank_line() {
    assert_eq!(rewrite("", &note(), CsvWriteOptions::new()).unwrap(), "id,text\n");
    let content = "\n\"\"\nx\n\n";
    assert_eq!(rewrite(content, &optional(Leaf(Text)), CsvWriteOptions::new()).unwrap(), content);
}
