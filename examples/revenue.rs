//! Revenue per customer, from a Parquet file of items and a CSV file of orders.

use std::path::Path;

use arrowset::prelude::*;

#[derive(Record)]
struct Item {
    order: i64,
    price: Decimal<2>,
    discount: Decimal<2>,
    shipped: NaiveDate,
}

#[derive(Record)]
struct Order {
    key: i64,
    customer: String,
}

#[derive(Record)]
struct Revenue {
    customer: String,
    total: Decimal<4>,
    items: i64,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let project = Path::new(env!("CARGO_MANIFEST_DIR"));
    let cutoff: NaiveDate = "2024-01-01".parse()?;

    let env = Environment::new();
    let items = env.read_parquet::<Item>(project.join("testdata/items"));
    let orders = env.read_csv::<Order>(project.join("testdata/orders.csv"));

    let revenue = items
        .filter_by(|i| i.shipped.ge(cutoff) & i.price.gt(10))
        .join(&orders)
        .where_(|i| i.order)
        .equal_to(|o| o.key)
        .group_by(|(_, o)| o.customer)
        .select(|g| Cols::<Revenue> {
            customer: g.key,
            total: g.sum(|(i, _)| i.price * (1 - i.discount)),
            items: g.count(),
        })
        .sort_by(|r| (r.total.desc(), r.customer));

    for Revenue { customer, total, items } in revenue.first(10).collect()? {
        println!("{customer:<24}{total:>12}{items:>4} items");
    }

    let output = project.join("target/revenue.parquet");
    revenue.write_parquet(&output).overwrite().run()?;
    println!("\nWrote {}", output.display());
    Ok(())
}
