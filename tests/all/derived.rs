//! What `#[derive(Record)]` makes of enums, newtypes and attributes.

use std::net::Ipv4Addr;
use std::path::PathBuf;

use arrowset::prelude::*;
use arrowset::{ErrorKind, Subgroup, View};

use crate::harness::{assert_error, assert_fails, assert_ordered, assert_rows};
use crate::types::{assert_csv, assert_survives, printed, read_csv, reread};

#[derive(Record, Clone, Copy, Debug, PartialEq)]
#[record(rename_all = "kebab-case")]
enum Priority {
    Low,
    #[record(rename = "normal")]
    Medium,
    VeryHigh,
}

#[test]
fn a_plain_enum_orders_as_declared_and_is_a_string_in_files() {
    use Priority::{Low, Medium, VeryHigh};
    let rows = [(Some(VeryHigh), 1), (Some(Low), 2), (None, 3), (Some(Medium), 4)];
    assert_ordered(|env| env.from_elements(rows).sort_by(|r| r.0).select(|r| r.1), [2, 4, 1, 3]);
    assert_rows(|env| env.from_elements(rows).filter_by(|r| r.0.ge(Medium)).select(|r| r.1), [1, 4]);
    assert_survives(&rows);
    assert_survives(&[vec![Low, VeryHigh]]);
    assert_csv(&rows, "very-high,1\nlow,2\n,3\nnormal,4\n");
    assert_eq!(reread::<String>([VeryHigh]).unwrap(), ["very-high"]);
    assert_eq!(reread::<Priority>(["LOW"]).unwrap(), [Low]);
    assert_error(&reread::<Priority>(["urgent"]).unwrap_err(), ErrorKind::Data, &["\"urgent\"", "`low`, `normal`"]);
}

#[derive(Record, Clone, Debug, PartialEq)]
enum Event<T> {
    Idle,
    Type(String),
    Move { x: T, note: Option<String> },
    Pair(i8, Priority),
}

#[test]
fn an_enum_with_data_has_a_column_for_each_field() {
    let rows =
        [Event::Idle, Event::Type(String::new()), Event::Move { x: 1.5, note: None }, Event::Pair(1, Priority::Low)];
    assert_survives(&rows);
    assert_survives(&[(Some(vec![rows[2].clone()]), Some(rows[3].clone())), (None, None)]);
    assert_csv(
        &rows,
        "variant,type,move_x,move_note,pair_0,pair_1\nIdle,,,,,\nType,\"\",,,,\nMove,,1.5,,,\nPair,,,,1,low\n",
    );
    assert_eq!(printed(&rows), "Idle\nType()\nMove(1.5,None)\nPair(1,low)\n");
    assert_ordered(|env| env.from_elements(&rows).filter_by(|e| e.is_idle() | e.move_x.gt(1)), [&rows[0], &rows[2]]);
    let x = |event: View<Event<f64>>| if let View::<Event<f64>>::Move { x, .. } = event { x } else { 0.0 };
    assert_ordered(|env| env.from_elements(&rows).select(|e| e.apply(x)), [0.0, 0.0, 1.5, 0.0]);
    let error = read_csv::<Event<f64>>("variant,type,move_x,move_note,pair_0,pair_1\nMove,,,,,\n").unwrap_err();
    assert_error(&error, ErrorKind::Data, &["`Move` has no `move_x`"]);
}

#[test]
fn a_newtype_is_the_column_inside_it() {
    #[derive(Record, Debug, PartialEq)]
    struct Id(u32);
    #[derive(Record, Debug, PartialEq)]
    struct Span<T>(T, T);
    #[derive(Record, Debug, PartialEq)]
    struct Node {
        id: Id,
        parent: Option<Id>,
        span: Span<i8>,
    }
    let rows =
        [Node { id: Id(1), parent: None, span: Span(0, 1) }, Node { id: Id(2), parent: Some(Id(1)), span: Span(2, 3) }];
    assert_survives(&rows);
    assert_csv(&rows, "id,parent,span._0,span._1\n1,,0,1\n2,1,2,3\n");
    assert_eq!(reread::<Vec<u32>>([[Id(5)]]).unwrap(), [[5]]);
}

#[test]
fn fields_are_renamed_and_converted() {
    #[derive(Record, Debug, PartialEq)]
    #[record(rename_all = "camelCase")]
    struct Host {
        #[record(as = String, to = ToString::to_string, try_from = str::parse)]
        ip_address: Ipv4Addr,
        #[record(rename = "Log File", as = String, to = |path| path.to_string_lossy().into_owned(), from = PathBuf::from)]
        log: PathBuf,
    }
    let host = || Host { ip_address: Ipv4Addr::LOCALHOST, log: "a.log".into() };
    assert_survives(&[Some(host()), None]);
    assert_csv(&[host()], "ipAddress,Log File\n127.0.0.1,a.log\n");
    assert_rows(|env| env.from_elements([host()]).filter(|h| h.ip_address.is_loopback()).select(|h| h.log), ["a.log"]);
    assert_error(
        &read_csv::<Host>("ipAddress,Log File\n1.2,a\n").unwrap_err(),
        ErrorKind::Data,
        &["Ipv4Addr", "invalid"],
    );
}

#[derive(Record, Debug, PartialEq)]
struct Old {
    id: i32,
    name: String,
}

#[test]
fn a_default_stands_in_for_a_column_that_the_file_lacks() {
    #[derive(Record, Debug, PartialEq)]
    struct New {
        #[record(default = Priority::Medium)]
        priority: Priority,
        #[record(default = -1)]
        id: i64,
        #[record(default)]
        owner: Option<Old>,
    }
    #[derive(Record, Debug, PartialEq)]
    struct Held<T> {
        one: Option<T>,
        many: Vec<T>,
    }
    let (old, new) = (|| Old { id: 7, name: "a".into() }, || New { priority: Priority::Medium, id: 7, owner: None });
    assert_eq!(read_csv::<New>("name;id\na;7\n").unwrap(), [new()]);
    assert_eq!(reread::<New>([old()]).unwrap(), [new()]);
    let held = reread::<Held<New>>([Held { one: None, many: vec![old()] }, Held { one: Some(old()), many: vec![] }]);
    assert_eq!(held.unwrap(), [Held { one: None, many: vec![new()] }, Held { one: Some(new()), many: vec![] }]);
    assert_error(&read_csv::<New>("id,owner.id\n1,2\n").unwrap_err(), ErrorKind::Schema, &["`owner.name`"]);
}

#[test]
fn a_mismatch_lists_all_its_problems() {
    #[derive(Record, Debug)]
    struct Wrong {
        id: bool,
        nmae: String,
        total: f64,
    }
    let missing = "no columns `nmae` (did you mean `name`?), `total`; found `id`, `name`";
    let error = reread::<Wrong>([Old { id: 1, name: "a".into() }]).unwrap_err();
    assert_error(&error, ErrorKind::Schema, &[missing, "column `id`: expected bool, found i32"]);
    assert_error(&read_csv::<Wrong>("id,name\n1,a\n").unwrap_err(), ErrorKind::Schema, &[missing]);
}

#[test]
fn a_struct_may_have_120_fields() {
    macro_rules! wide {
        ($($field:ident)*) => {
            #[derive(Record, Debug, Default, PartialEq)]
            struct Wide { $($field: Option<i32>),* }
        };
    }
    wide! {
        f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15 f16 f17 f18 f19 f20 f21 f22 f23 f24 f25 f26 f27 f28 f29
        f30 f31 f32 f33 f34 f35 f36 f37 f38 f39 f40 f41 f42 f43 f44 f45 f46 f47 f48 f49 f50 f51 f52 f53 f54 f55 f56
        f57 f58 f59 f60 f61 f62 f63 f64 f65 f66 f67 f68 f69 f70 f71 f72 f73 f74 f75 f76 f77 f78 f79 f80 f81 f82 f83
        f84 f85 f86 f87 f88 f89 f90 f91 f92 f93 f94 f95 f96 f97 f98 f99 f100 f101 f102 f103 f104 f105 f106 f107 f108
        f109 f110 f111 f112 f113 f114 f115 f116 f117 f118 f119
    }
    let rows = [Wide { f119: Some(1), ..Wide::default() }, Wide { f0: Some(2), ..Wide::default() }];
    assert_eq!(reread::<Wide>(&rows).unwrap(), rows);
    assert_ordered(|env| env.from_elements(&rows).sort_by(|row| row), [&rows[1], &rows[0]]);
}

#[test]
fn rename_all_gives_the_names_that_serde_gives() {
    macro_rules! check {
        ($($case:tt)*) => {$({
            #[derive(Record, Clone, Copy, Debug, PartialEq, serde::Serialize)]
            #[record(rename_all = $case)]
            #[serde(rename_all = $case)]
            enum Fault {
                HTTPStatus,
                Ipv4Only,
                Größe,
            }
            #[derive(Record, Clone, Copy, Debug, PartialEq, serde::Serialize)]
            #[record(rename_all = $case)]
            #[serde(rename_all = $case)]
            struct Log {
                first_fault: Fault,
                _line_2: Fault,
                r#type: Fault,
            }
            let log = Log { first_fault: Fault::HTTPStatus, _line_2: Fault::Ipv4Only, r#type: Fault::Größe };
            let mut expected = csv::Writer::from_writer(Vec::new());
            expected.serialize(log).unwrap();
            assert_csv(&[log], str::from_utf8(&expected.into_inner().unwrap()).unwrap());
        })*};
    }
    check!("lowercase" "UPPERCASE" "PascalCase" "camelCase" "snake_case" "SCREAMING_SNAKE_CASE" "kebab-case" "SCREAMING-KEBAB-CASE");
}

#[test]
fn renaming_a_variant_leaves_the_names_of_its_columns() {
    #[derive(Record, Debug, PartialEq)]
    #[record(rename_all = "UPPERCASE")]
    enum Figure {
        #[record(rename = "disc")]
        Circle(i8),
        TallBox {
            side_length: i8,
            #[record(rename = "h")]
            height: i8,
        },
    }
    let rows = [Figure::Circle(1), Figure::TallBox { side_length: 2, height: 3 }];
    assert_csv(&rows, "variant,circle,tall_box_side_length,h\ndisc,1,,\nTALLBOX,,2,3\n");
}

#[test]
fn a_panic_in_a_conversion_is_blamed_on_it() {
    fn checked(n: i32, refused: i32) -> i32 {
        if n == refused { panic!("unlucky") } else { n }
    }
    #[derive(Record, Clone, Debug)]
    struct Picky(#[record(as = i32, to = |&n| checked(n, 7), from = |n| checked(n, 13))] i32);

    let (read, written) = (&["Picky", "record(from)", "unlucky"], &["Picky", "record(to)", "unlucky"]);
    assert_fails(|env| env.from_elements([Picky(13)]), ErrorKind::Closure, read);
    let streamed = Environment::new().from_elements([Picky(13)]).stream().next().unwrap();
    assert_error(&streamed.unwrap_err(), ErrorKind::Closure, read);
    assert_fails(|env| env.from_elements([Picky(3), Picky(4)]).reduce(|_, _| Picky(7)), ErrorKind::Closure, written);
    let spoil =
        |g: Subgroup<i32, ()>| g.aggregate(|n| n, Picky(0), |state, n| state.0 = n, |state, other| *state = other);
    assert_fails(|env| env.from_elements([7]).summarize(spoil), ErrorKind::Closure, written);
}
