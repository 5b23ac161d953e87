use arrowset::prelude::*;

#[derive(Record)]
struct Sale { shop: String, year: i32, units: i32 }

let sale = |shop: &str, year, units| Sale { shop: shop.into(), year, units };
let sales = Environment::new().from_elements([sale("north", 2023, 4), sale("south", 2024, 9)]);
