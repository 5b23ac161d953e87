use arrowset::prelude::*;

let env = Environment::new();

#[derive(Record)]
struct Sale { year: i32, amount: f64 }

let sale = env.from_elements([Sale { year: 2024, amount: 1.5 }]);
env.execute([sale.write_parquet("sales/1.parquet"), sale.write_csv("incoming/north/1.csv.gz")])?;
