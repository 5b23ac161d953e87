//! Files as people and spreadsheets save them.

use std::io::Write;

use super::*;
use crate::error::ErrorKind;

const NOTES: &str = "Note(1,a b)\nNote(2,None)\n";

#[test]
fn reads_like_a_clean_file_with_no_options() {
    let files = [
        "id;text\n1;a b\n2;\n",
        "\"id\"\t\"text\"\n1\t\"a b\"\n2\t\n",
        "extra, with; marks|Text|ID\n,|a b|1\n;||2\n",
        "sep=:\r\ntext:id\r\na b:1\r\n:2\r\n",
        "\u{feff}Notes, by id;;\n\"2024\" edition\n;;\n\n(ID);Text:;\n1;a b;\n;;\n2;;\n;;\n",
        "# id,text\n1,a b\n2,\n",
        "id,text\n1,a b,\n2,,\n",
        "id,text,\n1,a b\n2,\n",
        " id , text \n 1 ,\ta b \n  \n 2 ,  \n",
        "\"id\" , \"text\"\n1,  \"a b\" \n2, \n",
        "id,text\n1.0,a b\n\"\",\"\"\n , \n,,,,\n0.2E+1,\n",
    ];
    for content in files {
        assert_eq!(read(content, &note(), options()).unwrap(), NOTES, "{content:?}");
    }
    assert_eq!(read("sep=;\n1;a\n", &tuple([Int32, Text]), options()).unwrap(), "(1,a)\n");
}

#[test]
fn one_field_is_found_without_mistaking_a_value_for_its_name() {
    let name = named_record("Row", [("name", Leaf(Text))]);
    assert_eq!(read("Name;\nAnn;\n", &name, options()).unwrap(), "Row(Ann)\n");
    assert_eq!(read("People\nid,name\n1,Ann\n", &name, options()).unwrap(), "Row(Ann)\n");
    assert_eq!(read("key,value\nname,Ann\nage,7\n", &name, options()).unwrap_err().kind(), ErrorKind::Schema);
}

#[test]
fn a_row_of_delimiters_is_kept_where_it_is_a_valid_record() {
    let shape = Shape::Tuple(vec![optional(Leaf(Int32)), Leaf(Text)]);
    assert_eq!(read("1,a\n,\n\n \n", &shape, options()).unwrap(), "(1,a)\n(None,)\n");
    let file = file_of("id,text\n1,a\n,\n");
    let table = CsvTable::new(file.to_path_buf(), Layout::of(&note()), options());
    assert_eq!(convert(&table, &[], &TextFormat::new(tuple([])), Sizes::NORMAL).unwrap(), "()\n");
}

#[test]
fn options_settle_the_form_of_rows() {
    let cases = [
        (options().skip_rows(3), "\"open\n\nid,text\nid,text\n1,a b\n2,\n", NOTES),
        (options().trim(true), "id,text\n1, a b\n2, \n3, \" c, d\" \n", &format!("{NOTES}Note(3, c, d)\n")),
        (options().null_value(""), "id,text\n\"1\",\"a b\"\n\"2\",\"\"\n", NOTES),
        (options().trim(false), "id, text\n1, a\n", "Note(1, a)\n"),
        (options(), "id,text\n1, a\n", "Note(1, a)\n"),
        (
            options().escape('\\'),
            "id,text\n1,a\\,b\\\nc\n2,\"\\\"C:\\temp\\\\\"",
            "Note(1,a,b\nc)\nNote(2,\"C:\\temp\\)\n",
        ),
        (options().escape('\\').null_value("\\N"), "id,text\n1,\\N\n2,\\\\N\n", "Note(1,None)\nNote(2,\\N)\n"),
    ];
    for (options, content, expected) in cases {
        assert_eq!(read(content, &note(), options).unwrap(), expected, "{content:?}");
    }
}

#[test]
fn options_settle_the_spelling_of_values() {
    let (german, english) = (options().thousands_separator('.'), options().thousands_separator(','));
    let (comma, day_first) = (options().decimal_separator(','), options().date_format("%d/%m/%Y"));
    let timed = options().date_format("%d/%m/%Y %H:%M");
    let cases = [
        (options(), Int32, "1e3", Some("1000")),
        (options(), Int32, "1200e-2", Some("12")),
        (options(), Int32, "1250e-2", None),
        (options(), Int32, "1e127", None),
        (options(), Decimal(2), "-1.255E+1", Some("-12.55")),
        (options(), Float64, "\u{2212}7.25", Some("-7.25")),
        (options(), Bool, "Yes", Some("true")),
        (options(), Date, "2024/3/4", Some("2024-03-04")),
        (options(), Date, "2024-03-04 00:00:00", Some("2024-03-04")),
        (options(), Date, "2024-03-04 00:00:01", None),
        (options().decimal_separator('.'), Int32, "1.000", Some("1")),
        (german.clone(), Int32, "1.000", Some("1000")),
        (german.clone(), Float64, "1.234", Some("1234.0")),
        (german.clone(), Decimal(2), "-1.234.567,50", Some("-1234567.50")),
        (german, Decimal(2), "1.50", None),
        (english.clone(), Float64, "12,34,567.5", Some("1234567.5")),
        (english.clone(), Int32, "1,5", None),
        (english, Float64, "0,125", None),
        (comma.clone(), Float32, "1,5e2", Some("150.0")),
        (comma.clone(), Float64, "1.5", None),
        (comma.thousands_separator(' '), Decimal(1), "1\u{202f}234,5", Some("1234.5")),
        (day_first.clone(), Date, "03/04/2024", Some("2024-04-03")),
        (day_first.clone(), Date, "2024-04-03", Some("2024-04-03")),
        (day_first.clone(), Date, "03/04/24", None),
        (day_first.clone().date_format("%d/%m/%y"), Date, "03/04/24", Some("2024-04-03")),
        (day_first.clone(), ColumnType::Timestamp, "03/04/2024", Some("2024-04-03T00:00:00")),
        (
            options().date_format("%m/%d/%y %I:%M %p"),
            ColumnType::Timestamp,
            "3/4/24 1:05 PM",
            Some("2024-03-04T13:05:00"),
        ),
        (timed.clone(), Date, "03/04/2024 00:00", Some("2024-04-03")),
        (timed.clone(), Date, "03/04/2024 12:00", None),
        (timed, ColumnType::Time, "03/04/2024 12:00", None),
        (options().date_format("%H:%M %z"), ColumnType::Time, "12:00 +0100", None),
        (options().date_format("%s"), ColumnType::UtcTimestamp, "60", Some("1970-01-01T00:01:00Z")),
        (options().date_format("%Hh%M"), ColumnType::Time, "09h30", Some("09:30:00")),
        (day_first.date_format("%m/%d/%Y"), Date, "03/04/2024", None),
    ];
    for (options, ty, text, expected) in cases {
        let value = read(text, &Leaf(ty), options.field_delimiter(';')).ok();
        assert_eq!(value.as_deref().map(str::trim_end), expected, "{text}");
    }
}

#[test]
fn other_encodings_read_by_option_or_by_their_mark() {
    let read = |content: &[u8], options| read(content, &note(), options);
    assert_eq!(read(b"id,text\n1,caf\xe9 \x80\n", options().encoding("latin1")).unwrap(), "Note(1,café €)\n");
    let mut utf16: Vec<_> = "\u{feff}id\ttext\r\n1\t狐😀\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(&utf16, options()).unwrap(), "Note(1,狐😀)\n");
    assert_eq!(read(&utf16[2..], options().encoding("utf-16le")).unwrap(), "Note(1,狐😀)\n");
    utf16.truncate(utf16.len() - 6);
    assert!(read(&utf16, options()).unwrap_err().to_string().contains("line 2, column `text`"));
}

#[test]
fn compressed_files_read_whole_or_fail() {
    let gzip = |text: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text).and_then(|()| encoder.finish()).unwrap()
    };
    let zstd = |text: &[u8]| zstd::encode_all(text, 1).unwrap();
    let rows: String = (0..1500).map(|id| format!("{id};\"a\nb\"\n")).collect();
    let expected: String = (0..1500).map(|id| format!("Note({id},a\nb)\n")).collect();
    for compress in [&gzip as &dyn Fn(&[u8]) -> Vec<u8>, &zstd] {
        let stored = [compress("\u{feff}id;text\n".as_bytes()), compress(rows.as_bytes())].concat();
        assert!(read(&stored, &note(), options()).unwrap() == expected);
        assert_eq!(read(compress(b""), &note(), options()).unwrap(), "");
        for len in [5, stored.len() / 2, stored.len() - 1] {
            let error = read(&stored[..len], &note(), options().skip_invalid_rows(true)).unwrap_err();
            assert!(error.kind() == ErrorKind::Data && error.to_string().contains("cut short"), "{error}");
        }
    }
}

#[test]
fn any_character_is_written_so_that_it_reads_back() {
    let content = "\" \"\n\"\"\"\"\n\",\"\n\"\n\"\né\n";
    assert_eq!(rewrite(content, &Leaf(ColumnType::Char), CsvWriteOptions::new()).unwrap(), content);
}

#[test]
fn a_header_past_the_limit_is_refused() {
    let error = read("a,".repeat(100_001), &note(), options()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
}

#[test]
fn text_for_a_spreadsheet_never_starts_a_formula() {
    let content = "id,text\n-1,=1+1\n2, @x\n3,a;=b\n4,\n5,a-b\n6,\"-\"\"\"\n";
    let written = rewrite(content, &note(), CsvWriteOptions::new().spreadsheet_safe(true)).unwrap();
    assert_eq!(written, "id,text\n-1,'=1+1\n2,' @x\n3,\"a;=b\"\n4,\n5,a-b\n6,\"'-\"\"\"\n");
    let named = named_record("Row", [("=x", Leaf(Int32))]);
    assert_eq!(rewrite("", &named, CsvWriteOptions::new().spreadsheet_safe(true)).unwrap(), "'=x\n");
    assert_eq!(rewrite("\"sep=;\"\n", &Leaf(Text), CsvWriteOptions::new()).unwrap(), "\"sep=;\"\n");
}
