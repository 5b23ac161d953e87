//! Grouping, sorting, a closure beside the same column expression, and what metrics cost.
//!
//! `cargo bench --bench operators`, or with `-- closure` for one group.
//!
//! Where the ratio is the figure, each run is paired with one of its baseline, so that the machine's drift cancels. The
//! medians of those pairs are printed on lines that start with `paired`.

use std::cell::LazyCell;
use std::time::{Duration, Instant};

use arrowset::prelude::*;
use criterion::{Criterion, SamplingMode, Throughput};

const ROWS: usize = 4_000_000;

#[derive(Record)]
struct Reading {
    /// 100 different ones.
    region: i32,
    /// 100,000 different ones, close together.
    sensor: i32,
    /// The same sensors, far apart.
    serial: i64,
    name: String,
    /// All different.
    id: i64,
    value: f64,
    weight: Option<f64>,
}

fn readings() -> DataSet<Reading> {
    let mut random = fastrand::Rng::with_seed(1);
    Environment::new().from_elements((0..ROWS).map(|_| {
        let sensor = random.i32(0..100_000);
        Reading {
            region: sensor % 100,
            sensor,
            serial: i64::from(sensor) * 1_000_003,
            name: format!("sensor-{sensor:09}"),
            id: random.i64(..),
            value: random.f64(),
            weight: random.bool().then(|| random.f64()),
        }
    }))
}

type Query<'a> = &'a dyn Fn(&DataSet<Reading>);
type Case<'a> = (&'a str, Query<'a>);

fn run<T: Record>(set: DataSet<T>) {
    set.collect_batches().unwrap();
}

fn sum_by<K: Columns>(readings: &DataSet<Reading>, key: impl FnOnce(Cols<Reading>) -> K) {
    run(readings.group_by(key).select(|g| (g.key, g.sum(|r| r.value))));
}

/// Several cheap operators in a row, which is where a cost per batch shows most.
fn chain(readings: &DataSet<Reading>) -> DataSet<(i32, f64)> {
    let scaled = readings.filter_by(|r| r.value.lt(0.9)).select(|r| (r.region, r.value * 2.0));
    scaled.group_by(|row| row.0).select(|g| (g.key, g.sum(|row| row.1)))
}

fn main() {
    let quick = Criterion::default().sample_size(20).warm_up_time(Duration::from_millis(300));
    let (mut criterion, readings) =
        (quick.measurement_time(Duration::from_secs(2)).configure_from_args(), LazyCell::new(readings));
    let mut bench = |name: &str, cases: &[Case]| {
        let mut group = criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(ROWS as u64));
        for (name, case) in cases {
            group.bench_function(*name, |bencher| {
                let readings = &*readings;
                bencher.iter(|| case(readings));
            });
        }
    };
    bench(
        "group",
        &[
            ("few", &|readings| sum_by(readings, |r| r.region)),
            ("dense", &|readings| sum_by(readings, |r| r.sensor)),
            ("sparse", &|readings| sum_by(readings, |r| r.serial)),
            ("strings", &|readings| sum_by(readings, |r| r.name)),
            ("unique", &|readings| sum_by(readings, |r| r.id)),
            ("nullable", &|readings| run(readings.group_by(|r| r.sensor).select(|g| (g.key, g.mean(|r| r.weight))))),
        ],
    );
    bench(
        "sort",
        &[
            ("integers", &|readings| run(readings.select(|r| r.id).sort_by(|id| id))),
            ("nullable_floats", &|readings| run(readings.select(|r| (r.weight, r.id)).sort_by(|row| row.0))),
            ("strings", &|readings| run(readings.select(|r| (r.name, r.value)).sort_by(|row| row))),
            ("top_100", &|readings| run(readings.sort_by(|r| r.value.desc()).first(100))),
        ],
    );

    let mut beside = |baseline: Query, (name, case): Case| {
        let time = |query: Query| {
            let (readings, start) = (&*readings, Instant::now());
            query(readings);
            start.elapsed()
        };
        let mut ratios = Vec::new();
        let mut run_pair = |_| {
            let (baseline, case) = (time(baseline), time(case));
            ratios.push(case.div_duration_f64(baseline));
            case
        };
        criterion.bench_function(name, |bencher| bencher.iter_custom(|runs| (0..runs).map(&mut run_pair).sum()));
        ratios.sort_by(f64::total_cmp);
        if let Some(median) = ratios.get(ratios.len() / 2) {
            println!("paired {name} {median:.3} times its baseline");
        }
    };
    let expression: Query = &|readings| run(readings.select(|r| r.value * r.value + 1.0));
    let closures: [Case; 3] = [
        ("closure/apply", &|readings| run(readings.select(|r| r.value.apply(|value| value * value + 1.0)))),
        ("closure/map_of_one_column", &|readings| run(readings.select(|r| r.value).map(|value| value * value + 1.0))),
        ("closure/map_of_whole_rows", &|readings| run(readings.map(|r| r.value * r.value + 1.0))),
    ];
    closures.into_iter().for_each(|closure| beside(expression, closure));
    beside(
        &|readings| run(readings.select(|r| r.region + r.sensor)),
        ("closure/integer_apply", &|readings| run(readings.select(|r| (r.region, r.sensor).apply(|(a, b)| a + b)))),
    );
    beside(
        &|readings| drop(chain(readings).collect().unwrap()),
        ("metrics", &|readings| drop(chain(readings).collect_with_result().unwrap())),
    );
    criterion.final_summary();
}
