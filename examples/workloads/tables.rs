//! The rows of the benchmark's tables.

use arrowset::prelude::*;

#[derive(Record)]
pub struct Event {
    pub id1: String,
    pub id2: String,
    pub id3: String,
    pub id4: i32,
    pub id5: i32,
    pub id6: i32,
    pub v1: i32,
    pub v2: i32,
    pub v3: f64,
}

#[derive(Record)]
pub struct Fact {
    pub small_key: i32,
    pub medium_key: i32,
    pub medium_name: String,
    pub big_key: i64,
    pub hot_key: i64,
    pub v1: f64,
}

#[derive(Record)]
pub struct Dimension {
    pub key: i32,
    pub name: String,
    pub v2: f64,
}

#[derive(Record)]
pub struct BigDimension {
    pub key: i64,
    pub name: String,
    pub v2: f64,
}

#[derive(Record)]
pub struct Reading {
    pub key: i64,
    pub v: f64,
}

#[derive(Record)]
pub struct Lineitem {
    pub l_orderkey: i64,
    pub l_partkey: i64,
    pub l_suppkey: i64,
    pub l_linenumber: i32,
    pub l_quantity: Decimal<2>,
    pub l_extendedprice: Decimal<2>,
    pub l_discount: Decimal<2>,
    pub l_tax: Decimal<2>,
    pub l_returnflag: String,
    pub l_linestatus: String,
    pub l_shipdate: NaiveDate,
    pub l_commitdate: NaiveDate,
    pub l_receiptdate: NaiveDate,
    pub l_shipinstruct: String,
    pub l_shipmode: String,
    pub l_comment: String,
}

#[derive(Record)]
pub struct Order {
    pub o_orderkey: i64,
    pub o_custkey: i64,
    pub o_orderdate: NaiveDate,
    pub o_shippriority: i32,
}

#[derive(Record)]
pub struct Customer {
    pub c_custkey: i64,
    pub c_mktsegment: String,
}
