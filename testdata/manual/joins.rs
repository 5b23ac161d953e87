use arrowset::prelude::*;

let env = Environment::new();

#[derive(Record)]
struct Trade { symbol: String, time: NaiveDateTime, price: f64 }
#[derive(Record)]
struct Quote { symbol: String, time: NaiveDateTime, bid: f64 }
#[derive(Record)]
struct Company { symbol: String, name: String }
#[derive(Record)]
struct Band { label: String, low: f64, high: f64 }

let at = |minute| NaiveDateTime::default() + TimeDelta::minutes(minute);
let trades = env.from_elements([Trade { symbol: "TEA".into(), time: at(10), price: 4.5 }]);
let quotes = env.from_elements([(7, 4.25), (11, 4.75)].map(|(minute, bid)| Quote { symbol: "TEA".into(), time: at(minute), bid }));
let companies = env.from_elements([("TEA", "Leaves"), ("OAT", "Flakes")].map(|(symbol, name)| Company { symbol: symbol.into(), name: name.into() }));
let bands = env.from_elements([Band { label: "cheap".into(), low: 0.0, high: 5.0 }]);
