//! The sample files of apache/parquet-testing, in the folder `parquet` of `ARROWSET_TEST_FILES`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::PathBuf;

use arrowset::arrow::array::RecordBatch;
use arrowset::arrow::compute::{cast, concat_batches};
use arrowset::prelude::*;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use crate::harness::{Harness, succeeded};
use crate::types::at;

fn sample(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("ARROWSET_TEST_FILES").expect("ARROWSET_TEST_FILES is set"))
        .join("parquet")
        .join(name)
}

/// Declares structs, with any number of fields before each type.
macro_rules! records {
    ($($Name:ident { $($($field:ident)+: $ty:ty,)* })*) => {$(
        #[derive(Record)]
        struct $Name { $($($field: $ty,)+)* }
    )*};
}

type List<T> = Option<Vec<Option<T>>>;

records! {
    AllTypes {
        id: i32, bool_col: bool, tinyint_col smallint_col int_col: i32, bigint_col: i64, float_col: f32, double_col: f64,
        date_string_col: Vec<u8>, string_col: String, timestamp_col: NaiveDateTime,
    }
    Packed {
        bitwidth0 bitwidth1 bitwidth2 bitwidth3 bitwidth4 bitwidth5 bitwidth6 bitwidth7 bitwidth8 bitwidth9 bitwidth10
        bitwidth11 bitwidth12 bitwidth13 bitwidth14 bitwidth15 bitwidth16 bitwidth17 bitwidth18 bitwidth19 bitwidth20
        bitwidth21 bitwidth22 bitwidth23 bitwidth24 bitwidth25 bitwidth26 bitwidth27 bitwidth28 bitwidth29 bitwidth30
        bitwidth31 bitwidth32 bitwidth33 bitwidth34 bitwidth35 bitwidth36 bitwidth37 bitwidth38 bitwidth39 bitwidth40
        bitwidth41 bitwidth42 bitwidth43 bitwidth44 bitwidth45 bitwidth46 bitwidth47 bitwidth48 bitwidth49 bitwidth50
        bitwidth51 bitwidth52 bitwidth53 bitwidth54 bitwidth55 bitwidth56 bitwidth57 bitwidth58 bitwidth59 bitwidth60
        bitwidth61 bitwidth62 bitwidth63 bitwidth64: i64, int_value: i32,
    }
    Customer {
        c_customer_id c_salutation c_first_name c_last_name c_preferred_cust_flag c_birth_country c_login
        c_email_address c_last_review_date: Option<String>,
    }
    RequiredCustomer {
        c_customer_sk c_current_cdemo_sk c_current_hdemo_sk c_current_addr_sk c_first_shipto_date_sk
        c_first_sales_date_sk c_birth_day c_birth_month c_birth_year: i32, c_customer_id c_salutation c_first_name
        c_last_name c_preferred_cust_flag c_birth_country c_email_address c_last_review_date: String,
    }
    Summaries {
        roll_num pc_cur cva_2012 cva_2016 bia dup nonctxt vacantland parkingbillboard cvalte10 condootherhotel
        missingsite missinggla missingsitegla count ul_tz_offset_minutes_ul_observation_date: Summary<i64>,
        bia_3 bia_4 actual_frontage actual_depth actual_lot_size gla source_gla ips_gla gla_all effective_lot_size
        effective_lot_area effective_frontage effective_depth rw_area_tot effective_lot_sqft calculated_lot_size
        calculated_efflot_size actual_lot_size_sqft lotsize_sqft: Summary<f64>,
        ul_observation_date: Summary<Option<DateTime<Utc>>>,
    }
    Impala {
        id: i64, int_array: Vec<i32>, int_array_array: Vec<Vec<i32>>, int_map: BTreeMap<String, i32>,
        int_map_array: Vec<BTreeMap<String, i32>>, nested_struct: Nested,
    }
    Nested { a: i32, b: Vec<i32>, c: C, g: BTreeMap<String, G>, }
    C { d: Vec<Vec<D>>, }
    D { e: i32, f: String, }
    G { h: H, }
    H { i: Vec<f64>, }
    Nulls { b_struct: Option<Inner>, }
    Inner { b_c_int: Option<i32>, }
    Repeated { int32_list: Vec<i32>, string_list: Vec<String>, group_of_lists: Group, }
    Group { int32_list_in_group: Vec<i32>, string_list_in_group: Vec<String>, }
}

#[derive(Record)]
struct Summary<T> {
    min: T,
    max: T,
    mean: T,
    count: u64,
    sum: T,
    variance: T,
}

type Reader = fn(&Environment, PathBuf) -> arrowset::Result<Vec<RecordBatch>>;

fn read<T: Record>(env: &Environment, path: PathBuf) -> arrowset::Result<Vec<RecordBatch>> {
    env.read_parquet::<T>(path).collect_batches()
}

const SAMPLES: &[(&[&str], Reader)] = &[
    (&["alltypes_dictionary", "alltypes_plain"], read::<AllTypes>),
    (&["binary"], read::<Vec<u8>>),
    (&["byte_array_decimal", "fixed_length_decimal", "int32_decimal"], read::<Decimal<2>>),
    (&["byte_stream_split.zstd"], read::<(f32, f64)>),
    (
        &[
            "column_chunk_key_value_metadata",
            "datapage_v1-snappy-compressed-checksum",
            "datapage_v1-uncompressed-checksum",
        ],
        read::<(i32, i32)>,
    ),
    (&["data_index_bloom_encoding_stats"], read::<String>),
    (&["datapage_v2.snappy"], read::<(Option<String>, i32, f64, bool, Option<Vec<i32>>)>),
    (&["delta_binary_packed"], read::<Packed>),
    (&["delta_byte_array"], read::<Customer>),
    (&["delta_encoding_required_column"], read::<RequiredCustomer>),
    (&["fixed_length_byte_array"], read::<Option<[u8; 4]>>),
    (&["float16_nonzeros_and_nans", "nan_in_stats", "single_nan"], read::<Option<f64>>),
    (&["int32_with_null_pages"], read::<Option<i32>>),
    (&["int96_from_spark"], read::<Option<NaiveDateTime>>),
    (&["list_columns"], read::<(List<i64>, List<String>)>),
    (&["lz4_raw_compressed", "non_hadoop_lz4_compressed"], read::<(i64, Vec<u8>, f64)>),
    (&["map_no_value"], read::<(BTreeMap<i32, Option<i32>>, Vec<i32>, Vec<i32>)>),
    (&["nested_lists.snappy"], read::<(Vec<Vec<List<String>>>, i32)>),
    (&["nested_structs.rust"], read::<Summaries>),
    (&["nonnullable.impala"], read::<Impala>),
    (&["null_list"], read::<List<i32>>),
    (&["nulls.snappy"], read::<Nulls>),
    (&["plain-dict-uncompressed-checksum"], read::<(i64, Vec<u8>)>),
    (&["repeated_primitive_no_list"], read::<Repeated>),
    (&["rle_boolean_encoding"], read::<Option<bool>>),
    (&["sort_columns"], read::<(Option<i64>, String)>),
];

fn expected() -> BTreeMap<String, serde_json::Value> {
    serde_json::from_reader(File::open(sample("expected.json")).unwrap()).unwrap()
}

fn stock_read(path: PathBuf) -> RecordBatch {
    let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(path).unwrap()).unwrap();
    let schema = builder.schema().clone();
    concat_batches(&schema, &builder.build().unwrap().map(Result::unwrap).collect::<Vec<_>>()).unwrap()
}

/// Rows and nulls are compared with `expected.json`, and values with the stock reader's.
#[test]
#[ignore = "needs ARROWSET_TEST_FILES"]
fn every_column_of_every_sample_reads() {
    let expected = expected();
    let mut unread = BTreeSet::from_iter(expected.keys());
    for (name, read) in
        SAMPLES.iter().flat_map(|(names, read)| names.iter().map(move |name| (format!("{name}.parquet"), read)))
    {
        let (stock, expected) = (stock_read(sample(&name)), &expected[&name]);
        unread.remove(&name);
        for (way, batches) in Harness::default().run(|env, _| read(env, sample(&name))) {
            let batches = succeeded(way, batches);
            assert_eq!(batches.iter().map(RecordBatch::num_rows).sum::<usize>(), expected["rows"], "{name}");
            let Some(ours) = batches.first().map(|first| concat_batches(first.schema_ref(), &batches).unwrap()) else {
                continue;
            };
            assert_eq!(ours.num_columns(), stock.num_columns(), "{name}");
            for (position, expected) in expected["columns"].as_array().unwrap().iter().enumerate() {
                let field = expected["name"].as_str().unwrap().trim_end_matches(':').to_lowercase();
                let column = ours.column_by_name(&field).unwrap_or(ours.column(position));
                assert_eq!(column.null_count(), expected["nulls"], "{name}: {field}");
                // The stock reader wraps the dates of this file, which has a test of its own.
                if name != "int96_from_spark.parquet" {
                    let stock = cast(stock.column(position), column.data_type()).unwrap();
                    assert_eq!(column, &stock, "{name}: {field}");
                }
            }
        }
    }
    assert!(unread.is_empty(), "{unread:?}");
}

#[test]
#[ignore = "needs ARROWSET_TEST_FILES"]
fn every_sample_reads_as_rows_and_survives_a_rewrite() {
    let (env, copy) = (Environment::new(), tempfile::NamedTempFile::new().unwrap());
    let whole = |rows: DataSet<Row>| {
        let batches = rows.collect_batches().unwrap();
        concat_batches(batches[0].schema_ref(), &batches).unwrap()
    };
    for (name, expected) in expected() {
        let rows = env.read_parquet::<Row>(sample(&name));
        rows.write_parquet(&copy).overwrite().run().unwrap_or_else(|error| panic!("{name}: {error}"));
        let (ours, columns) = (whole(rows), expected["columns"].as_array().unwrap());
        assert_eq!(ours.num_rows(), expected["rows"], "{name}");
        assert_eq!(ours.num_columns(), columns.len(), "{name}");
        for ((field, column), expected) in ours.schema().fields().iter().zip(ours.columns()).zip(columns) {
            assert_eq!(*field.name(), expected["name"], "{name}");
            assert_eq!(column.logical_null_count(), expected["nulls"], "{name}: {field}");
        }
        assert_eq!(whole(env.read_parquet(&copy)), ours, "{name}");
    }
}

#[test]
#[ignore = "needs ARROWSET_TEST_FILES"]
fn the_int96_dates_of_spark_do_not_wrap() {
    let stamps = Environment::new().read_parquet::<Option<DateTime<Utc>>>(sample("int96_from_spark.parquet"));
    let expected = ["2024-01-01T20:34:56.123456", "2024-01-01T01:00:00", "9999-12-31T03:00:00", "2024-12-30T23:00:00"];
    let within_chrono = stamps.filter_by(|stamp| stamp.le(DateTime::<Utc>::MAX_UTC));
    assert_eq!(within_chrono.collect().unwrap(), expected.map(|text| Some(at(text).and_utc())));
    assert!(stamps.collect().unwrap_err().to_string().contains("+290000-12-30T23:00:00Z"));
}
