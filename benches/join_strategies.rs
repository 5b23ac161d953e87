//! Every join hint and the engine's own choice, as one property of the inputs varies at a time.
//!
//! `cargo bench --bench join_strategies`, or with `-- build_rows` for one group.
//!
//! A machine drifts between one benchmark and the next by more than the hints differ. So every run of a hint is paired
//! with a run of the engine's own choice, and the medians of those pairs are printed on lines that start with `paired`.

use std::cell::LazyCell;
use std::time::{Duration, Instant};

use arrowset::prelude::*;
use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, BenchmarkId, Criterion, SamplingMode, Throughput};

const PROBE_ROWS: usize = 4_000_000;

const HINTS: [JoinHint; 5] = [
    JoinHint::BroadcastHashFirst,
    JoinHint::BroadcastHashSecond,
    JoinHint::RepartitionHashFirst,
    JoinHint::RepartitionHashSecond,
    JoinHint::RepartitionSortMerge,
];

/// The first input has `PROBE_ROWS` rows, and the second has each of `build_rows` keys once.
#[derive(Clone, Copy)]
struct Inputs {
    build_rows: usize,
    match_rate: f64,
    /// Keys are drawn as a uniform number to this power, so 1 is even and more crowds them at the first few.
    skew: i32,
    sorted: bool,
}

const USUAL: Inputs = Inputs { build_rows: 1_000_000, match_rate: 0.9, skew: 1, sorted: false };

impl Inputs {
    /// The key numbers of both inputs. The second's are even, so an odd one has no match.
    fn numbers(self) -> [Vec<usize>; 2] {
        let mut random = fastrand::Rng::with_seed(1);
        let mut draw = |_| {
            let nth = (random.f64().powi(self.skew) * self.build_rows as f64) as usize;
            2 * nth + usize::from(random.f64() >= self.match_rate)
        };
        let mut sides =
            [(0..PROBE_ROWS).map(&mut draw).collect(), (0..self.build_rows).map(|nth| 2 * nth).collect::<Vec<_>>()];
        sides.iter_mut().for_each(|side| if self.sorted { side.sort_unstable() } else { random.shuffle(side) });
        sides
    }
}

fn sparse(number: usize) -> i64 {
    number as i64 * 1_000_003
}

/// The points at which one property is measured.
struct Series<'a> {
    property: &'a str,
    group: BenchmarkGroup<'a, WallTime>,
}

impl Series<'_> {
    fn measure<K: Record>(&mut self, point: impl ToString, inputs: Inputs, key: impl Fn(usize) -> K) {
        let (env, point) = (Environment::new(), point.to_string());
        let sets = LazyCell::new(|| {
            inputs.numbers().map(|numbers| env.from_elements(numbers.into_iter().map(|n| (key(n), n as f64))))
        });
        let time = |hint| {
            let ([first, second], started) = (&*sets, Instant::now());
            let joined = first.join(second).hint(hint).where_(|row| row.0).equal_to(|row| row.0);
            joined.select(|(first, second)| (first.1, second.1)).collect_batches().unwrap();
            started.elapsed()
        };
        for hint in HINTS {
            let mut pairs = Vec::new();
            self.group.bench_function(BenchmarkId::new(format!("{hint:?}"), &point), |bencher| {
                let mut run_pair = |_| pairs.push_mut([time(JoinHint::OptimizerChooses), time(hint)])[1];
                bencher.iter_custom(|runs| (0..runs).map(&mut run_pair).sum());
            });
            let own = median(pairs.iter().map(|[own, _]| 1e3 * own.as_secs_f64()));
            if let Some((own, ratio)) = own.zip(median(pairs.iter().map(|[own, hinted]| hinted.div_duration_f64(*own))))
            {
                println!("paired {} {point} {hint:?} {ratio:.3} times {own:.1} ms", self.property);
            }
        }
    }
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

fn vary(criterion: &mut Criterion, property: &str, points: impl FnOnce(&mut Series)) {
    let mut group = criterion.benchmark_group(property);
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(PROBE_ROWS as u64));
    points(&mut Series { property, group });
}

fn main() {
    let quick = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200));
    let criterion = &mut quick.measurement_time(Duration::from_secs(1)).configure_from_args();
    vary(criterion, "build_rows", |series| {
        for build_rows in [1_000, 100_000, 500_000, 1_000_000, 2_000_000, 4_000_000] {
            series.measure(build_rows, Inputs { build_rows, ..USUAL }, sparse);
        }
    });
    vary(criterion, "key_type", |series| {
        series.measure("dense_i32", USUAL, |number| number as i32);
        series.measure("sparse_i64", USUAL, sparse);
        series.measure("composite", USUAL, |number| (number as i32 / 100, number as i32 % 100));
        series.measure("string", USUAL, |number| format!("customer#{number:09}"));
    });
    vary(criterion, "match_rate", |series| {
        for match_rate in [0.01, 0.5, 1.0] {
            series.measure(match_rate, Inputs { match_rate, ..USUAL }, sparse);
        }
    });
    vary(criterion, "skew", |series| {
        for skew in [4, 32] {
            series.measure(skew, Inputs { skew, ..USUAL }, sparse);
        }
    });
    vary(criterion, "sorted", |series| {
        for build_rows in [1_000_000, 4_000_000] {
            series.measure(build_rows, Inputs { build_rows, sorted: true, ..USUAL }, sparse);
        }
    });
    criterion.final_summary();
}
