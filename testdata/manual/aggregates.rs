use arrowset::prelude::*;

let env = Environment::new();

#[derive(Record)]
struct Order { id: i64, customer: String, day: NaiveDate, total: f64, is_returned: bool, flags: u32 }

let day: NaiveDate = "2024-03-04".parse()?;
let orders = env.from_elements([Order { id: 1, customer: "Ada".into(), day, total: 9.5, is_returned: true, flags: 5 }]);
