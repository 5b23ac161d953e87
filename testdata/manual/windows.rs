use arrowset::prelude::*;

let env = Environment::new();

#[derive(Record)]
struct Trade { symbol: String, at: NaiveDateTime, price: f64, size: i32, bid: Option<f64> }
#[derive(Record)]
struct Click { user: i64, at: NaiveDateTime }

let at: NaiveDateTime = "2024-03-04T09:30:00".parse()?;
let trades = env.from_elements([Trade { symbol: "ASH".into(), at, price: 9.5, size: 10, bid: None }]);
let clicks = env.from_elements([Click { user: 1, at }]);
