//! What the optimizer costs, and whether it makes up for a carelessly written query.
//!
//! `cargo bench --bench planning`, or with `-- overhead` or `-- tpch` for one group.

mod careless;
#[path = "../../examples/tpch/generated.rs"]
mod generated;
#[path = "../../examples/workloads/tpch/mod.rs"]
mod queries;

use std::cell::LazyCell;
use std::time::Duration;

use arrowset::arrow::array::RecordBatch;
use arrowset::prelude::*;
use criterion::{BenchmarkId, Criterion, SamplingMode};
use generated::Generated;
use queries::Driver;
use queries::tables::{Database, Tables};
use tempfile::TempDir;

fn overhead(criterion: &mut Criterion) {
    let env = Environment::new();
    let mut group = criterion.benchmark_group("overhead");
    group.bench_function("four_rows", |bencher| {
        bencher.iter(|| {
            let sales = env.from_elements([(1, "tea", 3), (2, "jam", 5), (3, "tea", 7), (4, "rye", 0)]);
            let totals = sales.filter_by(|s| s.2.gt(0)).group_by(|s| s.1).select(|g| (g.key, g.sum(|s| s.2)));
            totals.sort_by(|total| total.1).collect().unwrap()
        });
    });
    // In a star any relation can come next, so no order is ruled out cheaply.
    let tables: Vec<_> = (1..=12).map(|size| env.from_elements((0..size * 1000).map(|n| (n, n % 97)))).collect();
    group.bench_function("plan_12_way_join", |bencher| {
        bencher.iter(|| {
            let join = |all: DataSet<(i32, i32)>, next: &DataSet<(i32, i32)>| {
                let joined = all.join(&next.filter_by(|row| row.1.gt(3))).where_(|row| row.0).equal_to(|row| row.0);
                joined.select(|(all, next)| (all.0, all.1 + next.1))
            };
            tables[1..].iter().fold(tables[0].clone(), join).explain().unwrap()
        });
    });
}

/// The tables at scale 1, in Parquet files.
struct Stored {
    generated: Generated,
    directory: TempDir,
}

impl Database for Stored {
    fn read<T: Record>(&self, table: &str) -> DataSet<T> {
        let path = self.directory.path().join(table);
        if !path.exists() {
            self.generated.read::<T>(table).write_parquet(&path).run().unwrap();
        }
        self.generated.env.read_parquet(path)
    }
}

impl Driver for Stored {
    type Output = Vec<RecordBatch>;

    fn drive<T: Record>(&self, query: fn(&Tables) -> DataSet<T>) -> Self::Output {
        query(&Tables::of(self)).collect_batches().unwrap()
    }
}

fn tpch(criterion: &mut Criterion) {
    let stored =
        LazyCell::new(|| Stored { generated: Generated::new(1.0).unwrap(), directory: TempDir::new().unwrap() });
    let mut group = criterion.benchmark_group("tpch");
    group.sampling_mode(SamplingMode::Flat);
    for name in ["q3", "q5", "q7", "q8", "q9"] {
        group.bench_function(BenchmarkId::new(name, "well_written"), |bencher| {
            assert_eq!(queries::run(name, &*stored), careless::run(name, &*stored));
            bencher.iter(|| queries::run(name, &*stored));
        });
        group.bench_function(BenchmarkId::new(name, "careless"), |bencher| {
            let stored = &*stored;
            bencher.iter(|| careless::run(name, stored));
        });
    }
}

fn main() {
    let quick = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(500));
    let criterion = &mut quick.measurement_time(Duration::from_secs(2)).configure_from_args();
    overhead(criterion);
    tpch(criterion);
    criterion.final_summary();
}
