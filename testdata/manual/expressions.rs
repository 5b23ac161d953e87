use arrowset::prelude::*;

let env = Environment::new();

#[derive(Record)]
struct Order { status: String, placed: NaiveDate, customer: String, total: Decimal<2> }
#[derive(Record)]
struct Player { name: String, score: Option<i32>, url: String, country: String }
type Grade = char;

let orders = env.from_elements(Vec::<Order>::new());
let rows = env.from_elements(Vec::<Player>::new());
let rates = std::sync::Arc::new(std::collections::HashMap::from([("se".to_owned(), 0.25)]));

fn rank(name: &str, score: Option<i32>) -> i32 { score.unwrap_or(name.len() as i32) }
fn host_of(url: &str) -> &str { url.split('/').nth(2).unwrap_or("") }
