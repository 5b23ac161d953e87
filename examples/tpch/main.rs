//! Generates the tables of TPC-H in memory and runs its 22 queries: `cargo run --release --example tpch [SCALE]`.

mod generated;
#[path = "../workloads/tpch/mod.rs"]
mod queries;

use std::error::Error;
use std::path::Path;

use arrowset::prelude::*;
use generated::Generated;
use queries::Driver;
use queries::tables::Tables;

const DEFAULT_SCALE: f64 = 0.1;
/// Below this there are too few suppliers to give each part four different ones.
const SMALLEST_SCALE: f64 = 0.01;
const SHOWN_ROWS: usize = 3;

fn main() -> Result<(), Box<dyn Error>> {
    let scale = match std::env::args().nth(1) {
        None => DEFAULT_SCALE,
        Some(text) => text
            .parse()
            .ok()
            .filter(|scale| (SMALLEST_SCALE..f64::INFINITY).contains(scale))
            .ok_or_else(|| format!("SCALE: expected a number of at least {SMALLEST_SCALE}, found {text}"))?,
    };
    println!("Generating the tables at scale {scale}");
    let generated = Generated::new(scale)?;
    let pages = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tpch");
    for name in (1..=22).map(|number| format!("q{number}")) {
        print!("\n{name}: ");
        queries::run(&name, &generated).ok_or("there is no such query")??.write_html(pages.join(name + ".html"))?;
    }
    println!("\nThe plans are in {}", pages.display());
    Ok(())
}

impl Driver for Generated {
    type Output = arrowset::Result<JobResult>;

    fn drive<T: Record>(&self, query: fn(&Tables) -> DataSet<T>) -> Self::Output {
        let (rows, job) = query(&Tables::of(self)).collect_with_result()?;
        println!("{} rows in {:.1?}", rows.len(), job.elapsed());
        self.env.from_elements(rows).first(SHOWN_ROWS).print().map(|()| job)
    }
}
