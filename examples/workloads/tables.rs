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
pub struct Quote {
    pub symbol: String,
    pub time: DateTime<Utc>,
    pub bid: f64,
}

#[derive(Record)]
pub struct Band {
    pub band: i64,
    pub low: f64,
    pub high: f64,
}

#[derive(Record)]
pub struct Basket {
    pub id: i64,
    pub items: Vec<i32>,
}

#[derive(Record)]
pub struct Trade {
    pub id: i64,
    pub symbol: String,
    pub time: DateTime<Utc>,
    pub price: f64,
    pub size: i32,
}
