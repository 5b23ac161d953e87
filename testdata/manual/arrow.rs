use arrowset::prelude::*;
#[derive(Record)]
struct Item { order: i64, price: Decimal<2> }
let env = Environment::new();
let items = env.read_parquet::<Item>("testdata/items");
