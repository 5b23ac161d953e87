//! A daily job on a partitioned table: it loads three days, and then redoes the second from a corrected file.
//!
//! `daily [TABLE]` takes a path, or with the cargo features `s3` and `hdfs` a URL.

use std::path::{Path, PathBuf};

use arrowset::prelude::*;

#[derive(Record)]
struct Receipt {
    id: i64,
    shop: String,
    amount: Decimal<2>,
}

#[derive(Record)]
struct Sale {
    id: i64,
    shop: String,
    amount: Decimal<2>,
    day: NaiveDate,
}

/// Makes a file the table's rows for one day, whether or not it has been loaded before.
fn load(env: &Environment, file: &Path, day: NaiveDate, table: &Path) -> arrowset::Result<JobResult> {
    env.read_csv::<Receipt>(file)
        .select(|r| Cols::<Sale> { id: r.id, shop: r.shop, amount: r.amount, day: lit(day) })
        .write_parquet(table)
        .partitioned_by(["day"])
        .overwrite_partitions()
        .run()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (env, project) = (Environment::new(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let table = std::env::args_os().nth(1).map_or_else(|| project.join("target/sales"), PathBuf::from);

    for name in ["2024-03-04", "2024-03-05", "2024-03-06", "2024-03-05-corrected"] {
        load(&env, &project.join(format!("testdata/daily/{name}.csv")), name[..10].parse()?, &table)?;
    }

    let days = env.read_parquet::<Sale>(&table).group_by(|s| s.day).select(|g| (g.key, g.count(), g.sum(|s| s.amount)));
    for (day, sales, total) in days.sort_by(|day| day.0).collect()? {
        println!("{day}{sales:>4} sales{total:>10}");
    }
    Ok(())
}
