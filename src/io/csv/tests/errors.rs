use super::*;
use crate::error::ErrorKind;
use crate::io::text::input::MAX_RECORD_BYTES;
use crate::io::text::testing::printed_with;
use crate::runtime::Halt;

#[track_caller]
fn assert_fails(outcome: Result<String>, kind: ErrorKind, parts: [&str; 2]) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && parts.iter().all(|part| error.to_string().contains(part)), "{error}");
}

#[test]
fn a_bad_value_names_its_line_its_column_and_a_remedy() {
    let cases = [
        (Int32, "NA", "expected i32, found \"NA\"", "as `Option<i32>` and add `.null_value(\"NA\")`"),
        (Int32, "", "expected i32, found an empty field", "declare `x` as `Option<i32>`"),
        (Int8, "128", "expected i8, found \"128\"", "out of range"),
        (Int32, "1.5", "expected i32, found \"1.5\"", "`f64`"),
        (Decimal(1), "1.25", "expected Decimal<1>, found \"1.25\"", "larger scale"),
        (Date, "03-04-24", "expected NaiveDate, found \"03-04-24\"", "YYYY-MM-DD"),
        (Bool, "maybe", "expected bool, found \"maybe\"", "true, false, yes, no, 1 or 0"),
        (Date, "03/04/2024", "expected NaiveDate, found \"03/04/2024\"", "date_format"),
        (Int32, "\"1,234\"", "expected i32, found \"1,234\"", "thousands_separator"),
        (Int32, "1.000", "expected i32, found \"1.000\"", "thousands_separator"),
        (Float64, "\"1,5\"", "expected f64, found \"1,5\"", "decimal_separator"),
    ];
    for (ty, value, message, help) in cases {
        let shape = named_record("Row", [("text", Leaf(Text)), ("x", Leaf(ty))]);
        let outcome = read(format!("text,x\r\n\r\"a\nb\",{value}\n,?\n,,,\n"), &shape, options());
        assert_fails(outcome, ErrorKind::Data, [&format!("line 4, column `x`: {message}"), help]);
    }
    assert_fails(read("id\n1\n", &Leaf(Int32), options()), ErrorKind::Data, ["line 1", ".header(true)"]);
}

#[test]
fn a_malformed_file_names_the_fault() {
    let cases: [(&[u8], _, _); 8] = [
        (b"id,text\n1,a\n2\n", ErrorKind::Data, ["line 3: expected 2 fields as in the header, found 1", "skip_inv"]),
        (b"id,text\n1,a,b\n", ErrorKind::Data, ["line 2: expected 2 fields as in the header, found 3", "quotes"]),
        (b"id,text\n1,a\n2,\"b\n3,c\n", ErrorKind::Data, ["line 3: expected a closing quote", ".quote(None)"]),
        (b"id,text\n1,\"a\n2,\"b\"\n", ErrorKind::Data, ["line 3: expected a delimiter after", "double each quote"]),
        (b"id,text\n1,caf\xe9\n", ErrorKind::Data, ["line 2, column `text`: expected UTF-8", "0xe9"]),
        (b"i\0d\0\n\0", ErrorKind::Schema, ["UTF-16", "encoding"]),
        (b"title\nid;txt\n1;a\n", ErrorKind::Schema, ["line 2: ", "`txt`"]),
        (b"id,text\n1,a\n2,b,\n3,c", ErrorKind::Data, ["line 3", "found 3"]),
    ];
    for (content, kind, parts) in cases {
        assert_fails(read(content, &note(), options()), kind, parts);
    }
    let short = read("a,b\n", &Leaf(Int32), options().header(true).include_fields([2]));
    assert_fails(short, ErrorKind::Schema, ["expected at least 3 columns, found 2", "include_fields"]);
}

#[test]
fn a_ragged_row_fails_even_if_no_column_is_read() {
    let file = file_of("id,text\n1,a\n2\n");
    let table = CsvTable::new(file.to_path_buf(), Layout::of(&note()), options());
    let outcome = convert(&table, &[], &TextFormat::new(tuple([])), Sizes::NORMAL);
    assert_fails(outcome, ErrorKind::Data, [file.to_str().unwrap(), "line 3"]);
}

#[test]
fn a_query_that_has_enough_never_meets_a_later_fault() {
    let file = file_of("1\n2\nx\n");
    let table = CsvTable::new(file.to_path_buf(), Layout::of(&Leaf(Int32)), options());
    let scan = Job::drive(&Resources::for_test(1, Sizes::NORMAL), |job| table.open(job)?.scan(&[0], job)).unwrap();
    assert!(matches!(scan.read(0, &mut |_| Err(Halt::Enough)), Err(Halt::Enough)));
}

#[test]
fn an_unclosed_quote_in_a_large_file_is_refused() {
    let file = file_of(format!("id,text\n1,a\n2,\"{}", "x".repeat(MAX_RECORD_BYTES)));
    let table = CsvTable::new(file.to_path_buf(), Layout::of(&note()), options().comment_prefix('#'));
    let outcome = printed_with(&table, &note(), Sizes::NORMAL);
    assert_fails(outcome, ErrorKind::Limit, ["line 3: expected the end of a quoted field", "close the quote"]);
}

#[test]
fn options_that_make_no_sense_are_refused() {
    let cases = [
        (options().field_delimiter(""), ["`field_delimiter`", "is empty"]),
        (options().field_delimiter('"'), ["`field_delimiter`", "contains the quote"]),
        (options().field_delimiter('\r'), ["`field_delimiter`", "would end the row"]),
        (options().row_delimiter(",,"), ["`row_delimiter`", "starts with"]),
        (options().comment_prefix(""), ["`comment_prefix`", "is empty"]),
        (options().quote('«'), ["ASCII", "`quote`"]),
        (options().escape(','), ["`escape`", "no delimiter"]),
        (options().encoding("klingon"), ["`encoding`", "windows-1252"]),
        (options().date_format("%Q"), ["`date_format`", "strftime"]),
        (options().decimal_separator(',').thousands_separator(','), ["','", "different marks"]),
        (options().include_fields([0]), ["expected 2 positions", "found 1"]),
    ];
    for (options, parts) in cases {
        assert_fails(read("", &note(), options), ErrorKind::Plan, parts);
    }
    let same = CsvWriteOptions::new().row_delimiter(',');
    assert_fails(rewrite("", &note(), same), ErrorKind::Plan, ["`field_delimiter`", "would end the row"]);
    let twice = rewrite("", &Shape::Tuple(vec![note(), note()]), CsvWriteOptions::new().header(true));
    assert_fails(twice, ErrorKind::Plan, ["two columns", "`id`"]);
}
