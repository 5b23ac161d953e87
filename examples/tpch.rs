//! Generates the tables of TPC-H in memory and runs its 22 queries: `cargo run --release --example tpch [SCALE]`.

#[path = "workloads/tpch/mod.rs"]
mod queries;

use std::collections::HashMap;
use std::error::Error;
use std::time::Instant;

use arrowset::arrow::array::RecordBatch;
use arrowset::arrow::error::ArrowError;
use arrowset::prelude::*;
use queries::Driver;
use queries::tables::{Database, Tables};
use tpchgen::generators::*;
use tpchgen_arrow::*;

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
    for name in (1..=22).map(|number| format!("q{number}")) {
        print!("\n{name}: ");
        queries::run(&name, &generated).ok_or("there is no such query")??;
    }
    Ok(())
}

struct Generated {
    env: Environment,
    tables: HashMap<&'static str, Vec<RecordBatch>>,
}

impl Generated {
    fn new(scale: f64) -> Result<Self, ArrowError> {
        let tables = HashMap::from([
            ("region", RegionArrow::new(RegionGenerator::new(scale, 1, 1)).collect::<Result<_, _>>()?),
            ("nation", NationArrow::new(NationGenerator::new(scale, 1, 1)).collect::<Result<_, _>>()?),
            ("supplier", SupplierArrow::new(SupplierGenerator::new(scale, 1, 1)).collect::<Result<_, _>>()?),
            ("customer", CustomerArrow::new(CustomerGenerator::new(scale, 1, 1)).collect::<Result<_, _>>()?),
            ("part", PartArrow::new(PartGenerator::new(scale, 1, 1)).collect::<Result<_, _>>()?),
            ("partsupp", PartSuppArrow::new(PartSuppGenerator::new(scale, 1, 1)).collect::<Result<_, _>>()?),
            ("orders", OrderArrow::new(OrderGenerator::new(scale, 1, 1)).collect::<Result<_, _>>()?),
            ("lineitem", LineItemArrow::new(LineItemGenerator::new(scale, 1, 1)).collect::<Result<_, _>>()?),
        ]);
        Ok(Self { env: Environment::new(), tables })
    }
}

impl Database for Generated {
    fn read<T: Record>(&self, table: &str) -> DataSet<T> {
        self.env.from_batches(self.tables[table].clone())
    }
}

impl Driver for Generated {
    type Output = arrowset::Result<()>;

    fn drive<T: Record>(&self, query: fn(&Tables) -> DataSet<T>) -> Self::Output {
        let started = Instant::now();
        let rows = query(&Tables::of(self)).collect()?;
        println!("{} rows in {:.1?}", rows.len(), started.elapsed());
        self.env.from_elements(rows).first(SHOWN_ROWS).print()
    }
}
