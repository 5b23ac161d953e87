//! Each option that a message names is tried, and must give the right rows.

use super::*;

#[derive(Record, Debug)]
struct Item<T: Record> {
    name: String,
    x: T,
}

type Read = fn(&str, CsvReadOptions) -> String;

fn items<T: Record + Debug>(text: &str, options: CsvReadOptions) -> String {
    let outcome = as_records::<Item<T>>(text, options);
    match outcome.starts_with('[') {
        true => outcome.replace("Item { name: ", "(").replace(" x: ", "").replace(" }", ")").replace('"', ""),
        false => outcome,
    }
}

/// Reads with the options `$given` and then with `$advised` too, whose source must be in the first message.
macro_rules! follow {
    ($read:expr, $text:expr, $given:expr => $(.$option:ident($($value:expr),*))+, $expected:expr) => {{
        let read: Read = $read;
        let advice = concat!($(".", stringify!($option), "(", stringify!($($value),*), ")"),+);
        assert_refused(&read($text, $given), &["help: ", advice]);
        assert_eq!(read($text, $given$(.$option($($value),*))+), $expected);
    }};
}

#[test]
fn on_the_top_and_the_end_of_a_file() {
    let short = "a,b,,\nk,l,m,n\nw,x,y,z\n";
    follow!(as_rows, short, plain() => .header(true), "a|b|_2|_3 (k,l,m,n) (w,x,y,z)");
    follow!(as_rows, short, plain() => .skip_rows(1), "k|l|m|n (w,x,y,z)");
    follow!(as_rows, "a,b\nk,l,m\nw,x,y\n", plain() => .skip_rows(1).header(false), "_0|_1|_2 (k,l,m) (w,x,y)");
    follow!(as_rows, "x\n1,5\n2,5\n", plain() => .field_delimiter(';'), "x (1.5) (2.5)");
    follow!(as_rows, "my tags\na|b\nc|d\n", plain() => .field_delimiter(','), "my tags (a|b) (c|d)");
    follow!(as_rows, "a,b;c\nx,y;z\n", plain() => .field_delimiter(';'), "a,b|c (x,y,z)");
    follow!(as_rows, "a,b;c\nx,y;z\n", plain() => .field_delimiter(','), "a|b;c (x,y;z)");
    follow!(as_rows, "land,2020\nNO,5\n", plain() => .header(true), "land|2020 (NO,5)");
    follow!(as_rows, "SE,10\nNO,5\n", plain() => .header(false), "_0|_1 (SE,10) (NO,5)");
    let ragged = "1;a, b;1,5\n2;c, d;2,5\n3;e;3,5\n";
    assert_refused(&as_records::<(String, String)>(ragged, plain()), &["`.field_delimiter(';')`"]);
    let units = "name,x\n,kg\na,1\nb,2\n";
    follow!(as_rows, units, plain() => .skip_rows_after_header(1), "name|x (a,1) (b,2)");
    follow!(as_rows, units, plain() => .skip_rows_after_header(0), "name|x (None,kg) (a,1) (b,2)");
    let in_any_words = "name;x;y\n;Tsd. EUR;Prozent\na;1;2,5\nb;2;3,5\n";
    follow!(as_rows, in_any_words, plain() => .skip_rows_after_header(1), "name|x|y (a,1,2.5) (b,2,3.5)");
    follow!(as_rows, "name,x\n,Stk\na,1\nb,2\n", plain() => .skip_rows_after_header(1), "name|x (a,1) (b,2)");
    let without_a_key = "t,u\nSekunden,Volt\n1,2\n2,2\n3,2\n4,2\n5,2\n6,2\n";
    follow!(as_rows, without_a_key, plain() => .skip_rows_after_header(1), "t|u (1,2) (2,2) (3,2) (4,2) (5,2) (6,2)");
    follow!(items::<i64>, units, plain() => .skip_rows_after_header(1), "[(a,1), (b,2)]");
    follow!(items::<i64>, "year,2024\nname,x\na,1\n", plain() => .skip_rows(1), "[(a,1)]");
    let total = "name,x\na,1\nb,2\nTotal,3\n";
    follow!(as_rows, total, plain() => .skip_footer(1), "name|x (a,1) (b,2)");
    follow!(items::<i64>, total, plain() => .skip_footer(0), "[(a,1), (b,2), (Total,3)]");
    follow!(items::<i64>, "x,name\n1,a\nTotal,\n", plain() => .skip_footer(1), "[(a,1)]");
}

#[test]
fn on_the_form_of_rows() {
    follow!(items::<String>, "name\tx\na\t\"Big\" deal\n", plain() => .quote(None), "[(a,\\Big\\ deal)]");
    follow!(items::<String>, "name,x\n\"a\" ,b\n", plain() => .trim(true), "[(a,b)]");
    follow!(items::<i64>, "name,x\na,1\nb\n", plain() => .skip_invalid_rows(true), "[(a,1)]");
    follow!(as_records::<(i64, i64)>, "1;2\n", plain() => .field_delimiter(';'), "[(1, 2)]");
    follow!(as_records::<(i64, i64)>, "a,b\n1,2\n", plain() => .header(true), "[(1, 2)]");
    follow!(as_records::<(i64, i64)>, "1,2\n3,4,x\n", plain() => .include_fields([0, 1]), "[(1, 2), (3, 4)]");
    follow!(as_records::<f64>, "3,5\n4,25\n", plain() => .decimal_separator(','), "[3.5, 4.25]");
    follow!(as_records::<f64>, "3,5\n4,25\n", plain() => .include_fields([0]), "[3.0, 4.0]");
    follow!(as_records::<(i64, f64)>, "1;3,5\n", plain() => .decimal_separator(','), "[(1, 3.5)]");
}

#[test]
fn on_values() {
    let points = "name;x\na;75\nb;2.500\n";
    follow!(items::<f64>, points, plain() => .thousands_separator('.'), "[(a,75.0), (b,2500.0)]");
    follow!(items::<f64>, points, plain() => .decimal_separator('.'), "[(a,75.0), (b,2.5)]");
    follow!(as_rows, points, plain() => .thousands_separator('.'), "name|x (a,75) (b,2500)");
    follow!(as_rows, points, plain() => .decimal_separator('.'), "name|x (a,75.000) (b,2.500)");
    follow!(as_rows, points, plain() => .text_column("x"), "name|x (a,75) (b,2.500)");
    follow!(items::<i64>, "name,x\na,\"2,500\"\n", plain() => .thousands_separator(','), "[(a,2500)]");
    follow!(items::<f64>, "name,x\na,\"2,5\"\n", plain() => .decimal_separator(','), "[(a,2.5)]");
    follow!(items::<f64>, "name;x\na;2.500,5\n", plain().decimal_separator(',') => .thousands_separator('.'), "[(a,2500.5)]");
    follow!(as_rows, "name,x\na,555 123\n", plain() => .thousands_separator(' '), "name|x (a,555123)");
    follow!(as_rows, "name,x\na,3\nb,NA\n", plain() => .null_value("NA"), "name|x (a,3) (b,None)");
    follow!(items::<Option<i64>>, "name,x\na,-\n", plain() => .null_value("-"), "[(a,None)]");
    follow!(items::<NaiveDate>, "name,x\na,02/01/2024\n", plain() => .date_format("%d/%m/%Y"), "[(a,2024-01-02)]");
    follow!(as_rows, "name,x\na,02/01/2024\n", plain() => .date_format("%m/%d/%Y"), "name|x (a,2024-02-01)");
    follow!(as_rows, "name,x\na,13-Jan-24\n", plain() => .date_format("%d-%B-%y"), "name|x (a,2024-01-13)");
    let timed = "name,x\na,2/1/2024 1:05 PM\n";
    follow!(as_rows, timed, plain() => .date_format("%m/%d/%Y %I:%M %p"), "name|x (a,2024-02-01T13:05:00)");
}

#[test]
fn a_file_that_is_cut_short_during_a_job_is_said_to_have_changed() {
    let file = file(&"12345678\n".repeat(200_000));
    let handle = file.reopen().unwrap();
    let env = Environment::builder().threads(1).build();
    let cut = env.read_csv::<i64>(&file).map(move |value: i64| handle.set_len(9).map(|()| value).unwrap());
    assert_refused(&format!("error: {}", cut.collect().unwrap_err()), &["changed while it was being read"]);
}
