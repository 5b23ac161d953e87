//! `Row`: inferred columns, fields picked at run time, and the struct that is written for a file.

use std::collections::BTreeMap;
use std::fs;

use arrowset::prelude::*;
use arrowset::{ErrorKind, RowView};
use tempfile::{NamedTempFile, tempdir};

use crate::harness::{assert_error, assert_fails, assert_ordered, assert_rows};
use crate::paths::tree;

pub fn file(text: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    file
}

/// The fields on one line, and then the rows.
pub fn shown(rows: &DataSet<Row>) -> String {
    let fields = Vec::from_iter(rows.schema().unwrap().to_string().lines().map(str::to_owned)).join(", ");
    rows.collect().unwrap().iter().fold(fields, |text, row| format!("{text} {row}"))
}

fn inferred(text: &str, options: CsvReadOptions) -> String {
    let file = file(text);
    shown(&Environment::new().read_csv_with(file.path(), options))
}

fn sales(env: &Environment) -> DataSet<Row> {
    let sales = env.from_elements([("north", 3_i64, Some(0.5)), ("south", 1, None), ("north", 4, Some(2.0))]);
    sales.to_rows().select(|r| r.rename_field(0, "shop").rename_field(1, "units").rename_field(2, "price"))
}

#[test]
fn a_type_is_inferred_only_if_it_loses_nothing() {
    let cases = [
        ("1|-2", "i64"),
        ("1|2.5|1e3|NaN", "f64"),
        ("1|\"\"", "Option<i64>"),
        ("1|007", "String"),
        ("+4930123|5", "String"),
        ("1|123456789012345678901234", "Decimal<0>"),
        ("0.5|9007199254740993", "Decimal<1>"),
        ("19.99|5.50|7", "Decimal<2>"),
        ("1.10|1.1", "String"),
        ("0.10000000000000001|2.5e-30", "f64"),
        ("0.12345678901234567890123|1e-30", "String"),
        ("-007|5", "String"),
        ("1E5|2310009E13", "String"),
        ("Nan|INF", "String"),
        ("10.20.30.40|1.2.3.4", "String"),
        ("TRUE|false", "bool"),
        ("yes|no", "String"),
        ("2024-02-29|2024/3/1", "NaiveDate"),
        ("03/04/2024|03/14/2024", "NaiveDate"),
        ("2024.1.2", "String"),
        ("2024-02-29 00:00:00|2024-02-29T12:30:00", "NaiveDateTime"),
        ("2024-02-29T12:00:00Z|2024-02-29 13:00+01:00", "DateTime<Utc>"),
        ("2024-02-29T12:00:00Z|2024-02-29 13:00", "String"),
        ("12:30:00", "NaiveTime"),
        ("|", "Option<String>"),
    ];
    for (values, ty) in cases {
        let text = values.split('|').fold("x,y\n".to_owned(), |text, value| format!("{text}{value},a\n"));
        assert!(inferred(&text, CsvReadOptions::new()).starts_with(&format!("x: {ty}, y")), "{values}");
    }
    let late = file(&format!("code\n{}0123\n", "1\n".repeat(300)));
    assert_ordered(
        |env| env.read_csv::<Row>(&late).select(|r| r.field::<String>(0)).filter_by(|c| c.ne("1")),
        ["0123"],
    );
}

#[test]
fn untidy_files_give_the_rows_of_a_clean_one() {
    let untidy = [
        "id,name\n1,Ann\n2,Bo\n",
        "\u{feff}id;name\r\n1;Ann\r\n2;Bo",
        "sep=|\nid|name\n1|Ann\n2|Bo\n",
        "Members\n\nid\tname\n1\tAnn\n\n2\tBo\n",
        "Members,\n,\nid,name\n1,Ann\n2,Bo\n",
        "id,name\n1,Ann\n,\n2,Bo\n,\n",
        "id, name\n1, Ann\n2, Bo\n",
        "id,name,\n1,Ann,\n2,Bo,\n",
        "\"id\",\"name\"\n\"1\",\"Ann\"\n\"2\",\"Bo\"\n",
    ];
    for text in untidy {
        assert_eq!(inferred(text, CsvReadOptions::new()), "id: i64, name: String (1,Ann) (2,Bo)", "{text:?}");
    }
    let plain = CsvReadOptions::new;
    assert_eq!(inferred(",a,a\n0,1,x\n", plain()), "_0: i64, a_1: i64, a_2: String (0,1,x)");
    assert_eq!(inferred("note\na;b\nc\nd\n", plain()), "note: String (a;b) (c) (d)");
    assert_eq!(inferred(",a\n0,1\n", plain()), "_0: i64, a: i64 (0,1)");
    assert_eq!(inferred("Who,,What,\na,b,c,d\n1,2,3,4\n", plain()), "a: i64, b: i64, c: i64, d: i64 (1,2,3,4)");
    assert_eq!(inferred("a,b\nx,\n,\n", plain()), "a: Option<String>, b: Option<String> (x,None) (None,None)");
    assert_eq!(inferred("a,b\n", plain()), "a: String, b: String");
    assert_eq!(inferred("1,x\n", plain().header(false)), "_0: i64, _1: String (1,x)");
    assert_eq!(inferred("a\n1\n", plain().infer_types(false)), "a: Option<String> (1)");
    let german = plain().decimal_separator(',').date_format("%d.%m.%Y").null_value("-");
    assert_eq!(
        inferred("a;b\n1,5;03.04.2024\n-;04.04.2024\n", german),
        "a: Option<f64>, b: NaiveDate (1.5,2024-04-03) (None,2024-04-04)"
    );
}

#[test]
fn what_cannot_be_inferred_names_its_option() {
    let refused = |text: &str, kind, part| {
        assert_error(&Environment::new().read_csv::<Row>(file(text).path()).count().unwrap_err(), kind, &[part])
    };
    refused("1,Ann\n2,Bo\n", ErrorKind::Schema, "header(false)");
    refused("price\n1,5\n2,5\n", ErrorKind::Schema, "field_delimiter(';')");
    refused("", ErrorKind::Schema, "at least one column");
    refused(&Vec::from_iter((0..10_001).map(|n| format!("c{n}"))).join(","), ErrorKind::Limit, "10000 columns");
    let ragged = file("a,b\n1,2\n3\n4,5\n");
    assert_fails(|env| env.read_csv::<Row>(&ragged), ErrorKind::Data, &["line 3"]);
    let (valid, invalid) = Environment::new().read_csv_with_invalid_rows::<Row>(&ragged, CsvReadOptions::new());
    assert_eq!((shown(&valid), invalid.count().unwrap()), ("a: i64, b: i64 (1,2) (4,5)".to_owned(), 1));
}

#[test]
fn several_files_give_all_their_columns_and_keys() {
    let root = tree([("year=2023/a.csv", "id,x\n1,2\n"), ("year=2024/a.csv", "x;note;id\n2.5;n;2\n")]);
    let (env, out) = (Environment::new(), tempdir().unwrap());
    let expected = "id: i64, x: f64, note: Option<String>, year: i64 (1,2.0,None,2023) (2,2.5,n,2024)";
    assert_eq!(shown(&env.read_csv(&root)), expected);
    for year in ["year=2023", "year=2024"] {
        let file = env.read_csv::<Row>(root.path().join(year));
        file.write_parquet(out.path().join(year).join("a.parquet")).run().unwrap();
    }
    let parquet = env.read_parquet::<Row>(&out);
    assert_eq!(shown(&parquet), expected);
}

#[test]
fn fields_are_picked_by_name_or_position_in_any_operator() {
    let keys = ["shop".to_owned(), "price".to_owned()];
    assert_ordered(
        |env| {
            let sorted = sales(env).sort_by(|r| Vec::from_iter(keys.iter().map(|key| r.fields([key]).desc())));
            sorted.filter_by(|r| r.field::<u8>("Units").gt(0)).select(|r| r.field::<f64>(1))
        },
        [1.0, 4.0, 3.0],
    );
    assert_rows(
        |env| {
            let groups = sales(env).group_by(|r| r.fields(&keys[..1]));
            groups.select(|g| g.key.with_field("total", g.sum(|r| r.field::<i64>("units")))).typed::<(String, i32)>()
        },
        [("north", 7), ("south", 1)],
    );
    assert_rows(
        |env| {
            let shops = env.from_elements([("north", 'N')]).to_rows();
            let joined = sales(env).left_outer_join(&shops).where_(|s| s.fields(["shop"])).equal_to(|s| s.fields([0]));
            joined.select(|(sale, shop)| (sale.field::<i64>("units"), shop.field::<Option<char>>(1)))
        },
        [(3_i64, Some('N')), (1, None), (4, Some('N'))],
    );
    assert_ordered(|env| env.from_elements([(1, ("a", 2.5))]).select(|t| t.field::<f64>("_1_1")), [2.5]);
    assert_rows(|env| sales(env).select(|r| r.fields(["shop"])).distinct().typed::<String>(), ["north", "south"]);
    let doubled = |rows: DataSet<Row>| rows.select(|r| r.with_field("units", r.field::<i64>("units") * 2));
    assert_ordered(|env| sales(env).iterate(2, doubled).select(|r| r.field::<i64>(1)), [12_i64, 4, 16]);
}

#[test]
fn windows_and_aggregates_pass_whole_rows_on() {
    assert_ordered(
        |env| {
            sales(env)
                .window(|r, w| (w.lag(r, 1), w.first(r)))
                .select(|(before, first)| (before.field::<Option<i64>>(1), first.field::<i64>(1)))
        },
        [(None, 3_i64), (Some(3_i64), 3), (Some(1), 3)],
    );
    assert_ordered(
        |env| {
            let most = sales(env).summarize(|all| {
                (all.arg_max(|r| r, |r| r.field::<i64>("units")), all.count_distinct(|r| r.fields([0])))
            });
            most.select(|(sale, shops)| (sale.field::<f64>("price"), shops))
        },
        [(2.0, 2_i64)],
    );
    let lists = |env: &Environment| sales(env).group_by(|r| r.fields([0])).select(|g| g.collect(|r| r));
    assert_fails(lists, ErrorKind::Plan, &["not known"]);
}

#[test]
fn a_row_is_pruned_like_a_struct() {
    let text = file("a,b,c\n1,2,3\n");
    let rows = Environment::new().read_csv::<Row>(&text);
    let picked = rows.filter_by(|r| r.field::<i64>("b").gt(0)).select(|r| r.field::<i64>("b"));
    fs::write(&text, "a,b,c\nno number,2,nor this\n").unwrap();
    assert_eq!(picked.collect().unwrap(), [2]);
}

#[test]
fn row_closures_take_rows() {
    assert_ordered(
        |env| {
            let priced = sales(env).filter(|row| row.get::<Option<f64>>("price").unwrap().is_some());
            priced
                .zip_with_index()
                .try_map(|(n, row)| row.get::<i8>("units").map(|units| (n, units, format!("{row:?}"))))
        },
        [
            (0_i64, 3_i8, "Row { shop: north, units: 3, price: 0.5 }"),
            (1, 4, "Row { shop: north, units: 4, price: 2.0 }"),
        ],
    );
    assert_ordered(|env| sales(env).select(|r| r.fields([1]).try_apply(|row| row.get::<i64>(0))), [3_i64, 1, 4]);
    assert_rows(
        |env| {
            let groups = sales(env).group_by(|r| r.field::<String>(0));
            groups
                .with_broadcast_set(&sales(env))
                .reduce_group(|rows, out, all| out.collect((rows.count(), all[0].names().len())))
        },
        [(2_usize, 3_usize), (1, 3)],
    );
    assert_fails(|env| sales(env).map(|row| row), ErrorKind::Plan, &["`map`", "must return a struct"]);
    assert_fails(|env| sales(env).reduce(|row, _| row), ErrorKind::Plan, &["not known"]);
    assert_fails(|env| sales(env).select(|r| r.apply(|_| None::<Row>)), ErrorKind::Plan, &["not known"]);
    let rows = sales(&Environment::new()).collect().unwrap();
    assert_fails(|env| env.from_elements(&rows), ErrorKind::Plan, &["not known"]);
    assert_fails(|env| sales(env).select(|_| lit(rows[0].clone())), ErrorKind::Plan, &["not known"]);
    assert_error(&rows[1].get::<f64>("price").unwrap_err(), ErrorKind::Data, &["`price`", "`Option<f64>`"]);
}

#[test]
fn a_wrong_field_fails_before_the_job() {
    let sales = sales(&Environment::new());
    let refused = |set: DataSet<Row>, kind, parts: &[&str]| assert_error(&set.schema().unwrap_err(), kind, parts);
    refused(sales.select(|r| r.fields(["prise"])), ErrorKind::Schema, &["did you mean `price`"]);
    refused(sales.select(|r| r.without_fields([3])), ErrorKind::Schema, &["below 3, found 3"]);
    refused(sales.filter_by(|r| r.field::<i64>("shop").gt(0)), ErrorKind::Schema, &["`shop`", "`String`"]);
    refused(sales.select(|r| r.field::<Row>("shop")), ErrorKind::Schema, &["expected Row, found String"]);
    refused(sales.select(|r| r.without_fields(0..3)), ErrorKind::Plan, &["no field"]);
    refused(sales.cross(&sales).to_rows(), ErrorKind::Plan, &["two fields", "`rename_field`"]);
    let numbered = sales.select(|r| r.with_field("shop", r.field::<i64>("units")));
    refused(sales.union(&numbered), ErrorKind::Schema, &["`shop`", "expected String, found i64"]);
    refused(sales.iterate(2, |rows| rows.select(|r| r.fields([0]))), ErrorKind::Schema, &["found (shop: String)"]);
}

#[test]
fn a_union_matches_fields_by_name_and_widens_them() {
    let (env, first, second) = (Environment::new(), file("a,b\n1,x\n"), file("b,a\n,2.5\n"));
    let both = env.read_csv::<Row>(&first).union(&env.read_csv(&second));
    assert_eq!(shown(&both), "a: f64, b: Option<String> (1.0,x) (2.5,None)");
}

#[derive(Record, Clone, Copy, Debug, PartialEq)]
enum Size {
    Small,
    Large,
}

#[derive(Record, Clone, Debug, PartialEq)]
struct Place {
    city: String,
    size: Size,
}

#[derive(Record, Clone, Debug, PartialEq)]
struct Person {
    #[record(rename = "2nd ID")]
    id: u16,
    home: Option<Place>,
    visits: Vec<Place>,
    r#type: BTreeMap<String, Option<Vec<u8>>>,
}

#[test]
fn nested_records_go_through_rows_and_back() {
    let place = Place { city: "Ulm".into(), size: Size::Large };
    let people = [
        Person { id: 1, home: Some(place.clone()), visits: vec![], r#type: [("a".into(), Some(vec![7]))].into() },
        Person { id: 2, home: None, visits: vec![place], r#type: [].into() },
    ];
    let (env, file) = (Environment::new(), NamedTempFile::new().unwrap());
    env.from_elements(&people).to_rows().write_parquet(&file).overwrite().run().unwrap();
    assert_ordered(|env| env.read_parquet::<Row>(&file).typed::<Person>(), &people);
    let batches = env.from_elements(&people).collect_batches().unwrap();
    assert_ordered(|env| env.from_batches::<Row>(batches.clone()).typed::<Person>(), &people);
    assert_ordered(
        |env| {
            env.read_parquet::<Row>(&file)
                .filter_select(|r, need| need.some(r.field::<Option<Row>>("home")).field::<Size>("size"))
        },
        [Size::Large],
    );
    let source = r#"#[derive(Record, Clone, Debug, PartialEq)]
struct Person {
    #[record(rename = "2nd ID")]
    column_2nd_id: u16,
    home: Option<PersonHome>,
    visits: Vec<PersonVisits>,
    #[record(rename = "type")]
    type_: std::collections::BTreeMap<String, Option<Vec<u8>>>,
}
"#;
    let place = |name| {
        format!(
            "\n#[derive(Record, Clone, Debug, PartialEq)]\nstruct {name} {{\n    city: String,\n    size: String,\n}}\n"
        )
    };
    let written = env.read_parquet::<Row>(&file).schema().unwrap().to_struct("Person");
    assert_eq!(written, source.to_owned() + &place("PersonHome") + &place("PersonVisits"));
}

#[test]
fn typed_lists_all_that_does_not_fit() {
    #[derive(Record, Debug)]
    struct Sale {
        shop: bool,
        unit: i64,
        #[record(default)]
        note: String,
    }
    assert_fails(
        |env| sales(env).typed::<Sale>(),
        ErrorKind::Schema,
        &["2 ways", "did you mean `units`", "expected bool"],
    );
    assert_fails(|env| sales(env).typed::<(String, i64, f64)>(), ErrorKind::Data, &["`price` has a null"]);
}

#[test]
fn whatever_is_inferred_reads_or_names_an_option() {
    let pieces =
        ["1", "0", "-", "+", ".", ",", "e", " ", "NA", "true", "2024-02-29", "T", "12:30", "Z", "/", "inf", "\t"];
    let (env, mut random, mut typed) = (Environment::builder().threads(1).build(), fastrand::Rng::with_seed(9), 0);
    for round in 0..1500 {
        let mut value = || String::from_iter((0..random.usize(..4)).map(|_| random.choice(pieces).unwrap()));
        let text = format!("x;y\n{};a\n\"{}\";b\n", value(), value());
        let options = CsvReadOptions::new().field_delimiter(';').null_value("NA");
        let options = [options.clone(), options.thousands_separator('.').date_format("%d/%m/%Y")][round % 2].clone();
        let file = file(&text);
        let mut rows = env.read_csv_with::<Row>(&file, options.clone());
        if let Err(error) = rows.collect() {
            assert_error(&error, ErrorKind::Data, &[".text_column(\"x\")"]);
            rows = env.read_csv_with::<Row>(&file, options.text_column("x"));
        }
        assert_eq!(rows.collect().unwrap_or_else(|error| panic!("{text:?}: {error}")).len(), 2, "{text:?}");
        typed += usize::from(rows.schema().unwrap().fields()[0].type_name != "String");
    }
    assert!(typed > 100, "{typed}");
}

#[test]
fn a_row_cannot_be_stored_as_a_value_or_a_state() {
    let (row, words) = (sales(&Environment::new()).collect().unwrap().remove(0), &["`Row` are not known here"]);
    let rows = || vec![row.clone()];
    assert_fails(|env| env.from_elements(rows()), ErrorKind::Plan, words);
    assert_fails(|env| sales(env).select(|_| lit(&row)), ErrorKind::Plan, words);
    assert_fails(|env| sales(env).select(|_| lit(rows())), ErrorKind::Plan, words);
    assert_fails(|env| sales(env).select(|r| when(r.field::<i64>(1).gt(1), rows()).or_none()), ErrorKind::Plan, words);
    assert_fails(
        |env| sales(env).summarize(|g| g.aggregate(|r| r, rows(), |_, _| (), |_, _| ())),
        ErrorKind::Plan,
        words,
    );
    assert_fails(
        |env| sales(env).summarize(|g| g.aggregate(|r| r, row.clone(), |_, _| (), |_, _| ())),
        ErrorKind::Plan,
        words,
    );

    let (lists, folder) = (Environment::new().from_elements([rows()]), tempdir().unwrap());
    #[derive(Record)]
    struct Held {
        #[record(default)]
        rows: Vec<Row>,
    }
    let errors = [
        Environment::new().from_elements([Held { rows: rows() }]).write_csv(folder.path().join("a")).run().err(),
        lists.collect().err(),
        lists.collect_batches().err(),
        lists.stream_batches().next().unwrap().err(),
        lists.write_parquet(folder.path().join("a")).run().err(),
        lists.write_csv(folder.path().join("a")).run().err(),
        lists.print().err(),
        lists.schema().err(),
    ];
    errors.into_iter().for_each(|error| assert_error(&error.unwrap(), ErrorKind::Plan, words));
}

#[test]
fn a_partitioner_takes_a_row_as_its_key() {
    fn rule(key: RowView, _: usize) -> usize {
        key.get::<i64>("units").unwrap() as usize % 2
    }
    fn placed<T: Record>(set: DataSet<T>) -> DataSet<usize> {
        set.set_parallelism(2).with_current_partition().map(|_, partition| partition.index)
    }
    let key = |r: Cols<Row>| r.fields(["units"]);
    let renamed = |r: Cols<Row>| key(r).rename_field(0, "count");
    let join = |env: &Environment| sales(env).join(&sales(env)).where_(key).with_partitioner(rule);
    let co_group = |env: &Environment| sales(env).co_group(&sales(env)).where_(key);
    let expected = [0_usize, 1, 1];
    assert_rows(|env| placed(sales(env).partition_custom(key, rule)), expected);
    assert_rows(|env| placed(sales(env).group_by(key).with_partitioner(rule).select(|g| g.count())), expected);
    assert_rows(|env| placed(join(env).equal_to(renamed)), expected);
    assert_rows(
        |env| placed(co_group(env).equal_to(renamed).with_partitioner(rule).with(|_, _, out| out.collect(0))),
        expected,
    );

    let narrow = |r: Cols<Row>| r.field::<i32>("units").to_row();
    assert_fails(|env| join(env).equal_to(narrow), ErrorKind::Plan, &["their types differ"]);
    assert_fails(
        |env| co_group(env).equal_to(narrow).with_partitioner(rule).with(|_, _, out| out.collect(0)),
        ErrorKind::Plan,
        &["their types differ"],
    );
}
