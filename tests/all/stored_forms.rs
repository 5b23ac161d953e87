//! How each type is stored. Users' files depend on this, so nothing here may change.

use std::collections::BTreeMap;
use std::fs::File;

use arrowset::prelude::*;
use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::harness::{assert_ordered, assert_rows};
use crate::types::{assert_csv, assert_survives, at};

#[derive(Record, Clone, Copy, Debug, PartialEq)]
enum Size {
    Small,
}

#[derive(Record, Clone, Debug, PartialEq)]
enum Figure {
    Circle(f32),
    Rect { width: u8 },
}

#[derive(Record, Clone, Debug, PartialEq)]
struct Id(u16);

#[derive(Record, Clone, Debug, PartialEq)]
struct Cells {
    flag: bool,
    tiny: i8,
    id: Id,
    len: usize,
    floats: (f64, f64, f64, f64),
    price: Decimal<2>,
    text: Option<String>,
    letter: char,
    day: NaiveDate,
    time: NaiveTime,
    local: NaiveDateTime,
    instant: DateTime<Utc>,
    wait: TimeDelta,
    size: Size,
    figure: Option<Figure>,
}

#[derive(Record, Clone, Debug, PartialEq)]
struct Everything {
    #[record(flatten)]
    cells: Cells,
    bytes: Vec<u8>,
    pair: [Option<i64>; 2],
    map: BTreeMap<String, i32>,
}

fn cells() -> Cells {
    let local = at("2024-03-04T12:30:00");
    Cells {
        flag: true,
        tiny: -12,
        id: Id(7),
        len: 12,
        floats: (1.0, 1e21, 1e-7, f64::NEG_INFINITY),
        price: dec!(1.50),
        text: Some(String::new()),
        letter: 'é',
        day: local.date(),
        time: local.time() + TimeDelta::milliseconds(250),
        local,
        instant: local.and_utc(),
        wait: TimeDelta::milliseconds(90_500),
        size: Size::Small,
        figure: Some(Figure::Rect { width: 3 }),
    }
}

fn everything() -> Everything {
    Everything { cells: cells(), bytes: vec![0xff], pair: [Some(1), None], map: [("a".into(), 1)].into() }
}

#[test]
fn in_csv() {
    let text = "flag,tiny,id,len,floats._0,floats._1,floats._2,floats._3,price,text,letter,day,time,local,instant,wait,size,\
                figure.variant,figure.circle,figure.rect_width\n\
                true,-12,7,12,1.0,1e21,1e-7,-inf,1.50,\"\",é,2024-03-04,12:30:00.250,2024-03-04T12:30:00,\
                2024-03-04T12:30:00Z,PT90.5S,Small,Rect,,3\n";
    assert_csv(&[cells()], text);
}

#[test]
fn in_json() {
    let text = concat!(
        r#"{"flag":true,"tiny":-12,"id":7,"len":12,"floats":{"_0":1.0,"_1":1e21,"_2":1e-7,"_3":"-Infinity"},"price":1.50,"#,
        r#""text":"","letter":"é","day":"2024-03-04","time":"12:30:00.250","local":"2024-03-04T12:30:00","#,
        r#""instant":"2024-03-04T12:30:00Z","wait":"PT90.5S","size":"Small","#,
        r#""figure":{"variant":"Rect","circle":null,"rect_width":3},"bytes":[255],"pair":[1,null],"map":{"a":1}}"#,
        "\n"
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    Environment::new().from_elements([everything()]).write_json(&file).overwrite().run().unwrap();
    assert_eq!(std::fs::read_to_string(&file).unwrap(), text);
    assert_ordered(|env| env.read_json(&file), [everything()]);
}

#[test]
fn in_parquet() {
    let rows = [everything()];
    assert_survives(&rows);
    let (file, mut schema) = (tempfile::NamedTempFile::new().unwrap(), Vec::new());
    Environment::new().from_elements(&rows).write_parquet(&file).overwrite().run().unwrap();
    let reader = SerializedFileReader::new(File::open(&file).unwrap()).unwrap();
    parquet::schema::printer::print_schema(&mut schema, reader.metadata().file_metadata().schema());
    assert_eq!(String::from_utf8(schema).unwrap(), include_str!("../../testdata/stored_forms.txt"));
}

#[derive(Record, Clone, Debug, PartialEq)]
struct Sale {
    shop: Option<String>,
    day: NaiveDate,
    note: Option<String>,
    until: NaiveDateTime,
    price: Decimal<3>,
}

#[test]
fn files_of_format_version_1_open_whole() {
    let stored = |name: &str| format!("{}/testdata/format-1/{name}", env!("CARGO_MANIFEST_DIR"));
    assert_ordered(|env| env.read_csv(stored("cells.csv")), [cells()]);
    assert_ordered(|env| env.read_parquet(stored("everything.parquet")), [everything()]);

    let sale = |shop: Option<&str>, note: Option<&str>, until, price| Sale {
        shop: shop.map(Into::into),
        day: cells().day,
        note: note.map(Into::into),
        until: at(until),
        price,
    };
    let sales = [
        sale(Some("NULL"), Some("NA"), "9999-12-31T23:59:59.999999", dec!(1.200)),
        sale(Some("a/b"), Some("x;y|z"), "0001-01-01T00:00:00", dec!(950.000)),
        sale(None, None, "1969-12-31T23:59:59.000001", dec!(-12.000)),
    ];
    assert_ordered(|env| env.read_csv(stored("sales.csv")), sales.clone());
    assert_ordered(|env| env.read_csv::<Row>(stored("sales.csv")).typed(), sales.clone());
    assert_rows(|env| env.read_parquet(stored("sales")), sales.clone());
    assert_rows(|env| env.read_parquet::<Row>(stored("sales")).typed(), sales);
}

#[test]
fn directories_of_format_version_1_open_whole_and_can_be_added_to() {
    #[derive(Record, Clone, Debug)]
    struct Visit {
        city: String,
        at: DateTime<Utc>,
        weight: f64,
    }
    let visit = |city: &str, time, weight| Visit { city: city.into(), at: at(time).and_utc(), weight };
    let mut visits = [
        visit("München", "2024-03-04T09:30:00.250", 1.5),
        visit("", "2024-03-04T00:00:00", f64::NAN),
        visit("a b+c", "1969-12-31T23:59:59", -0.0),
    ];
    let (stored, copy) = (format!("{}/testdata/format-1", env!("CARGO_MANIFEST_DIR")), tempfile::tempdir().unwrap());
    for name in ["visits", "numbered"] {
        assert_rows(|env| env.read_parquet(format!("{stored}/{name}")), visits.clone());
    }
    assert_rows(|env| env.read_parquet::<Row>(format!("{stored}/visits")).typed(), visits.clone());

    // A partition is found under the spelling that it had.
    for file in crate::lake::files_below(format!("{stored}/visits").as_ref()) {
        std::fs::create_dir_all(copy.path().join(&file).parent().unwrap()).unwrap();
        std::fs::copy(format!("{stored}/visits/{file}"), copy.path().join(file)).unwrap();
    }
    visits[0].weight = 2.5;
    let again = Environment::new().from_elements(&visits[..1]).write_parquet(&copy);
    again.partitioned_by(["city", "at"]).overwrite_partitions().run().unwrap();
    assert_rows(|env| env.read_parquet(&copy), visits);
}
