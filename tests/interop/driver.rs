//! Arrowset's side of `check.py`. `FORMAT` is `parquet` or `delta`.
//!
//! - `write FORMAT TABLE MODE FILE KEY..` writes the rows of a Parquet file to a table.
//! - `read FORMAT TABLE FILTER FILE` writes a table's rows that meet a filter to a Parquet file.
//! - `copy FORMAT TABLE FILE` does so for a table with any columns.
//! - `churn FORMAT TABLE FILES` replaces a table's partitions, each with so many files, until it is killed.

use arrowset::prelude::*;

#[derive(Record)]
struct Sale {
    id: i64,
    shop: Option<String>,
    day: NaiveDate,
    hour: DateTime<Utc>,
    amount: Decimal<2>,
    weight: Option<f64>,
    tags: Option<Vec<Option<f32>>>,
}

#[derive(Record)]
struct Churned {
    k: i64,
    id: i64,
    job: i64,
}

fn read<T: Record>(env: &Environment, format: &str, table: &str) -> DataSet<T> {
    if format == "delta" { env.read_delta(table) } else { env.read_parquet(table) }
}

fn write<T: Record>(rows: &DataSet<T>, format: &str, table: &str) -> Sink {
    if format == "delta" { rows.write_delta(table) } else { rows.write_parquet(table) }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (env, arguments) = (Environment::new(), Vec::from_iter(std::env::args().skip(1)));
    let sink = match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["write", format, table, mode, file, ref keys @ ..] => {
            let sink = write(&env.read_parquet::<Sale>(file), format, table);
            let sink = if keys.is_empty() { sink } else { sink.partitioned_by(keys.iter().copied()) };
            if mode == "append" { sink.append() } else { sink.overwrite_partitions() }
        }
        ["read", format, table, filter, file] => {
            let sales = read::<Sale>(&env, format, table);
            let (day, hour): (NaiveDate, DateTime<Utc>) = ("2024-03-05".parse()?, "2024-03-04T09:30:00Z".parse()?);
            let kept = match filter {
                "shop" => sales.filter_by(|sale| sale.shop.eq("München")),
                "day" => sales.filter_by(|sale| sale.day.ge(day)),
                "hour" => sales.filter_by(|sale| sale.hour.gt(hour)),
                "weight" => sales.filter_by(|sale| sale.weight.le(0.0)),
                _ => sales,
            };
            kept.write_parquet(file).overwrite()
        }
        ["copy", format, table, file] => read::<Row>(&env, format, table).write_parquet(file).overwrite(),
        ["churn", format, table, files] => {
            let bytes = 25_000 / files.parse::<u64>()?;
            for job in i64::from(std::process::id()) * 1000.. {
                let rows =
                    env.generate_sequence(0, 19_999).select(|id| Cols::<Churned> { k: id % 5, id, job: lit(job) });
                write(&rows, format, table)
                    .partitioned_by(["k"])
                    .target_file_size(bytes)
                    .overwrite_partitions()
                    .run()?;
                println!("published");
            }
            return Ok(());
        }
        _ => return Err("see the top of driver.rs for the commands".into()),
    };
    Ok(sink.run().map(drop)?)
}
