use fastrand::Rng;

use super::*;
use crate::io::csv::index::{Index, Record};
use crate::io::csv::syntax::Syntax;
use crate::io::text::input::TextFile;
use crate::io::text::window::Window;

fn soup(random: &mut Rng, pieces: &[&str], most: usize) -> String {
    (0..random.usize(..=most)).map(|_| *random.choice(pieces).unwrap()).collect()
}

/// Three columns of text, some with stray quotes and some quoted around anything at all.
fn valid_file(random: &mut Rng) -> String {
    let mut content = String::new();
    for field in 0..3 * random.usize(..12) {
        content += &match random.u8(..3) {
            0 => format!("\"{}\"", soup(random, &["\"\"", ",", "\n", "\r", "é", "a longer piece"], 5)),
            1 => format!("5{}", soup(random, &["\"", " nail"], 3)),
            _ => soup(random, &["a", " "], 2),
        };
        content += if field % 3 < 2 { "," } else { random.choice(["\n", "\r\n", "\r", "\n\n"]).unwrap() };
    }
    content
}

#[test]
fn agrees_with_the_csv_crate() {
    let mut random = Rng::with_seed(5);
    for _ in 0..100 {
        let content = valid_file(&mut random);
        let stock = csv::ReaderBuilder::new().has_headers(false).from_reader(content.as_bytes()).into_records();
        let expected: String = stock.map(|row| format!("({})\n", Vec::from_iter(&row.unwrap()).join(","))).collect();
        assert_eq!(read(&content, &tuple([Text, Text, Text]), options()).unwrap(), expected, "{content:?}");
    }
}

#[test]
fn escapes_agree_with_the_csv_crate() {
    let mut random = Rng::with_seed(10);
    for _ in 0..60 {
        let mut field = || format!("\"{}\"", soup(&mut random, &["\\\"", "\\\\", "\"\"", ",", "\n", "a"], 6));
        let content: String = (0..6).map(|_| format!("{},{}\n", field(), field())).collect();
        let stock = csv::ReaderBuilder::new().has_headers(false).escape(Some(b'\\')).from_reader(content.as_bytes());
        let expected: String =
            stock.into_records().map(|row| format!("({})\n", Vec::from_iter(&row.unwrap()).join(","))).collect();
        assert_eq!(read(&content, &tuple([Text, Text]), options().escape('\\')).unwrap(), expected, "{content:?}");
    }
}

#[test]
fn any_top_of_a_file_gives_rows_or_an_error_of_its_own() {
    let (mut random, mut bound) = (Rng::with_seed(11), 0);
    let pieces =
        ["id,text\n", "Text; ID\r\n", "sep=", ";", ",", "\t", "\"", " ", "\n", "\n", "1", "1e", "\u{feff}", "\0"];
    for _ in 0..200 {
        match read(soup(&mut random, &pieces, 20), &note(), options().skip_invalid_rows(true)) {
            Ok(_) => bound += 1,
            Err(error) => assert_ne!(error.kind(), crate::ErrorKind::Internal, "{error}"),
        }
    }
    assert!(bound > 50, "{bound}");
}

#[test]
fn masks_and_tokens_index_any_bytes_alike() {
    let (mut random, syntax) = (Rng::with_seed(6), Syntax::new(",", "\n", Some('"'), None).unwrap());
    let summary = |index: &Index| {
        let fields = |&record: &Record| Vec::from_iter((0..record.fields as usize).map(|n| index.field(record, n)));
        let records = Vec::from_iter(index.records.iter().map(fields));
        (records, index.flaws.clone(), index.has_doubled_quotes, index.consumed, index.open_quote)
    };
    let (mut fast, mut plain) = (Index::default(), Index::default());
    for _ in 0..300 {
        let content = soup(&mut random, &["\"", "\"", ",", ",,,,,,", "\n", "\r", "a", "plain text"], 150);
        let path = file_of(&content);
        let file = TextFile::open(path.to_path_buf().into(), encoding_rs::UTF_8).unwrap();
        let mut window = Window::open(&file).unwrap();
        for len in [content.len(), 63, 64, 65, 129, random.usize(..=content.len())] {
            window.load(0, len).unwrap();
            fast.fill(&syntax, &window);
            plain.fill_by_tokens(&syntax, &window);
            assert_eq!(summary(&fast), summary(&plain), "{len} of {content:?}");
        }
    }
}

#[test]
fn any_bytes_in_any_dialect_read_alike_however_they_are_cut() {
    let mut random = Rng::with_seed(7);
    let dialects = [
        options(),
        options().quote(None),
        options().comment_prefix("##"),
        options().field_delimiter(",,").row_delimiter("##"),
        options().row_delimiter(",\n").comment_prefix('#'),
        options().escape('#'),
        options().trim(true),
        options().trim(true).escape('#').quote(None),
    ];
    let mut rows = 0;
    for options in dialects.iter().cycle().take(240) {
        let content = soup(&mut random, &["\"", ",", ",", "#", "##", "\n", "\r", "a", "é", " "], 80);
        let outcome = read(content, &tuple([Text, Text]), options.clone().skip_invalid_rows(true));
        rows += outcome.map_or(0, |printed| printed.matches('(').count());
    }
    assert!(rows > 300, "{rows}");
}

#[test]
fn a_morsel_can_be_read_with_no_other_before_it() {
    let (mut random, shape) = (Rng::with_seed(8), tuple([Text, Text, Text]));
    for _ in 0..30 {
        let file = file_of(valid_file(&mut random));
        let table = CsvTable::new(file.to_path_buf(), Layout::of(&shape), options());
        let mut out = Vec::new();
        Job::drive(&Resources::for_test(1, Sizes::TINY), |job| {
            let (open, printer) = (table.open(job)?, crate::io::RowPrinter::new(&shape));
            for morsel in 0..open.clone().scan(&[], job)?.morsels() {
                let mut print = |chunk| {
                    printer.print(&chunk, "", &mut out);
                    Ok(())
                };
                open.clone().scan(&[0, 1, 2], job)?.read(morsel, &mut print).unwrap();
            }
            Ok(())
        })
        .unwrap();
        assert_eq!(String::from_utf8(out).unwrap(), printed(&table, &shape).unwrap());
    }
}

#[test]
fn what_is_written_reads_back() {
    let mut random = Rng::with_seed(9);
    let shape = Shape::Tuple([Text, Float64, Decimal(3), Date, Text].map(|ty| optional(Leaf(ty))).into());
    let dialects = [(",", "\n"), ("||", "##"), ("|", "|\n"), ("-", "\r\n"), ("1.", "#|#"), (" ", "\r")];
    for (field, row) in dialects.into_iter().cycle().take(36) {
        let mut content = String::new();
        for _ in 0..8 {
            let pieces = ["\"\"", "|", "#", "-", ",", "\n", "\r", " ", "\u{feff}", "1", "some longer text"];
            let cells = [
                format!("\"{}\"", soup(&mut random, &pieces, 3)),
                format!("{:?}", f64::from_bits(random.u64(..))),
                format!("{}.5", random.i128(..) >> random.u32(16..128)),
                format!("{:04}-02-28", random.u16(..10_000)),
                format!("\"{}\"", soup(&mut random, &pieces, 12)),
            ];
            content += &(cells.map(|cell| if random.u8(..5) == 0 { String::new() } else { cell }).join(",") + "\n");
        }
        let written = rewrite(&content, &shape, CsvWriteOptions::new().field_delimiter(field).row_delimiter(row));
        let back = read(written.unwrap(), &shape, options().field_delimiter(field).row_delimiter(row));
        assert_eq!(back.unwrap(), read(content, &shape, options()).unwrap(), "{field:?} {row:?}");
    }
}
