use arrowset::prelude::*;

let env = Environment::new();

#[derive(Record)]
struct Item { order: i64, price: Decimal<2> }

std::fs::rename("testdata/items", "items")?;
