//! The programs that `check.py` runs on Spark, most of them also on one machine: `on_spark NAME DIRECTORY`.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use arrowset::prelude::*;
use arrowset::{BoxError, CancelHandle};

type Outcome = Result<(), BoxError>;

#[derive(Record)]
struct Sale {
    id: i64,
    day: i64,
    shop: String,
}

fn main() -> Outcome {
    let [name, place] = &Vec::from_iter(std::env::args().skip(1))[..] else { return Err("see program.rs".into()) };
    let env = Environment::builder().parallelism(4).build();
    match &**name {
        "operators" => operators(&env, place),
        "analysis" => analysis(&env, place),
        "control" => control(&env),
        "tables" => tables(&env, place),
        "repeat" => repeat(&env, place),
        "fail" => fail(&env, place),
        "differ" => Ok(env.generate_sequence(1, 9).filter_by(|n| n.lt(i64::from(std::process::id()))).print()?),
        "constants" => {
            let wanted = (0..20).chain([100 + env.rank() as i64]);
            Ok(env.generate_sequence(1, 9).filter_by(|n| n.is_in(wanted)).print()?)
        }
        "quit" if env.rank() > 0 => Err("no such setting here".into()),
        "quit" => Ok(env.generate_sequence(1, 9).print()?),
        "replace" => replace(&env, place),
        _ => Err("see program.rs".into()),
    }
}

fn sales(env: &Environment, rows: i64) -> DataSet<Sale> {
    env.generate_sequence(0, rows - 1).map(|id| Sale {
        id,
        day: id % 3,
        shop: format!("the shop at number {}", id * 7919 % 1000),
    })
}

/// It differs if any row does, or any row's place.
fn digest(rows: &DataSet<i64>) -> arrowset::Result<Vec<i64>> {
    rows.zip_with_index().select(|(index, n)| (index % 1009 + 1) * (n % 1013)).sum(|product| product).collect()
}

/// The least vertex that each is connected to, in chains of eight.
fn components(env: &Environment, vertices: i64) -> DataSet<(i64, i64)> {
    let start = env.generate_sequence(0, vertices - 1).select(|vertex| (vertex, vertex));
    let edges = start.filter_by(|(vertex, _)| (vertex % 8).lt(7)).select(|(vertex, _)| (vertex, vertex + 1));
    start.iterate_delta(
        &start,
        100,
        |(vertex, _)| vertex,
        |known, changed| {
            let offers =
                changed.join(&edges).where_(|own| own.0).equal_to(|edge| edge.0).select(|(own, edge)| (edge.1, own.1));
            let compared = offers.join(&known).where_(|offer| offer.0).equal_to(|own| own.0);
            let better = compared.filter_by(|(offer, own)| offer.1.lt(own.1)).select(|(offer, _)| offer);
            (better.clone(), better)
        },
    )
}

fn operators(env: &Environment, directory: &str) -> Outcome {
    let (sales, shops) = (sales(env, 100_000).cache(), Accumulator::<BTreeMap<i64, i64>>::new());
    let counted = sales.with_accumulator(&shops).map(|sale, days| {
        *days.entry(sale.day).or_default() += 1;
        sale.id
    });
    let (total, job) = counted.name("counted").sum(|id| id).collect_with_result()?;
    let measured = job.operators().iter().find(|operator| operator.name.as_deref() == Some("counted"));
    let (days, rows) = (job.accumulator(&shops).ok_or("no total")?, measured.ok_or("no metrics")?.rows_out as i64);
    println!("{total:?} {days:?} {rows}");

    // The plan depends on all that the last job returned.
    let bound = (total[0] + days[&1] + rows) % 50_000;
    let pairs =
        sales.filter_by(|sale| sale.id.gt(bound)).join(&sales).where_(|sale| sale.id).equal_to(|sale| sale.id + 1);
    println!("{:?}", digest(&pairs.sort_by(|(own, before)| (before.shop, own.id.desc())).select(|(own, _)| own.id))?);
    let ranks = sales.group_by(|sale| sale.shop).sort_group(|sale| sale.id).window(|sale, w| sale.id * w.row_number());
    ranks.sort_by(|n| n.desc()).first(3).print_with_prefix("top").run()?;
    let running = sales.with_state(|partition| partition.index as i64, drop).map(|sale, sum| {
        *sum += sale.day;
        *sum
    });
    println!("{:?}", digest(&running)?);

    let wanted: HashSet<i64> =
        sales.filter_by(|sale| sale.id.lt(40)).map(|sale| 7 * sale.id).collect()?.into_iter().collect();
    println!("{}", sales.filter_by(|sale| sale.id.is_in(wanted)).count()?);
    let unordered: HashMap<i64, i64> = (0..5000).map(|n| (n, n * n)).collect();
    let (squares, limits) = (env.from_collection(unordered).set_parallelism(4), env.from_elements([100, 10_000]));
    let classes = squares
        .with_broadcast_set(&limits)
        .map(|(n, square), limits| (limits.partition_point(|&limit| limit < square), n));
    classes.group_by(|(class, _)| class).select(|g| (g.key, g.sum(|(_, n)| n))).sort_by(|(class, _)| class).show(5)?;

    println!("{:?}", components(env, 4000).select(|(_, least)| least).sum(|least| least).collect()?);
    let sum = Aggregator::<i64>::converging(|_, sum| *sum > 1000);
    let doubled = env.from_elements([1_i64, 2]).iterate(50, |set| {
        set.with_aggregator(&sum).map(|n, sum| {
            *sum.current += n;
            2 * n + sum.previous.map_or(0, |sum| sum % 2)
        })
    });
    for n in doubled.stream() {
        println!("{}", env.generate_sequence(1, n?).count()?);
    }

    let (file, seed) = (format!("{directory}/sales.csv"), env.on_driver(|| RandomState::new().hash_one(()) as i32)?);
    sales.write_csv(&file).overwrite().run()?;
    let untyped = env.read_csv::<Row>(&file);
    if env.rank() == 0 {
        println!("{}", untyped.explain()?.contains("Scan csv"));
    }
    let seeds = untyped.select(|row| row.field::<i64>("day")).map(move |day| (day, seed)).distinct();
    println!("{} {:?}", untyped.schema()?, seeds.filter_by(|(_, own)| own.eq(seed)).count()?);
    Ok(())
}

/// Each process builds its own lookup tables and closures over items for these, and all must come to one plan.
fn analysis(env: &Environment, directory: &str) -> Outcome {
    let path = format!("{directory}/sales");
    let timed = sales(env, 30_000).select(|s| cols! { id: s.id, shop: s.shop, at: (s.id * 900).from_timestamp() });
    timed.write_json(&path).per_partition().run()?;
    let read = env.read_json::<Row>(&path).typed::<(i64, String, DateTime<Utc>)>();
    let rolling = read.group_by(|s| s.1).sort_group(|s| s.2).window(|(id, _, at), w| {
        let near = w.range(-TimeDelta::days(30)..=TimeDelta::zero());
        cols! { id, month: at.in_zone("America/New_York").month(), kind: id % 3, near: near.sum(id) }
    });
    let totals = rolling.group_by(|r| (r.month, r.kind)).rollup().select(|g| {
        let doubled = g.filter(|r| r.id.lt(9)).collect(|r| r.id).map(|id| id * 2).sum();
        cols! { month: g.key.0, kind: g.key.1, total: g.sum(|r| r.near) + g.approx_count_distinct(|r| r.id) + doubled }
    });
    totals.group_by(|t| t.month).pivot(|t| t.kind, |g| g.max(|t| t.total)).sort_by(|r| r).show(20)?;

    let marks = env.generate_sequence(0, 299).select(|n| n * n / 3);
    let before = read.join(&marks).as_of(|s| s.0, |mark| mark).without_keys().select(|(s, mark)| s.0 - mark);
    let around = read.join(&marks).on(|s, mark| s.0.between(mark - 5, mark + 5)).select(|(s, mark)| s.0 - mark);
    Ok(before.except_all(&around).describe().show(1)?)
}

fn control(env: &Environment) -> Outcome {
    let endless = env.generate_sequence(0, i64::MAX - 1).filter(|n| *n < 0);
    println!("{}", env.from_elements([1]).count()?);
    println!(
        "{:?}",
        CancelHandle::with_timeout(Duration::from_secs(1)).run(|| endless.count()).map_err(|error| error.kind())
    );
    println!("{:?}", env.generate_sequence(0, 9).map(|n| 100 / (n - 5)).count().map_err(|error| error.kind()));

    println!("{:?}", env.generate_sequence(1, 2_000_000).stream().nth(2));

    let ends = Arc::new(AtomicUsize::new(0));
    let seen = ends.clone();
    let followed = Environment::builder().on_progress(move |progress| {
        seen.fetch_add(progress.is_over.into(), Relaxed);
    });
    // More rounds than Spark is given a lineage of.
    println!("{:?}", followed.build().from_elements([0, 1]).iterate(70, |set| set.select(|n| n + 1)).collect()?);
    println!("{}", ends.load(Relaxed));
    Ok(())
}

fn tables(env: &Environment, root: &str) -> Outcome {
    let (all, path) = (sales(env, 30_000), |name: &str| format!("{root}/{name}"));
    let (one_day, none) = (all.filter_by(|sale| sale.day.eq(1) & sale.id.lt(900)), all.filter_by(|sale| sale.id.lt(0)));
    let show = |rows: DataSet<Sale>| {
        digest(&rows.sort_by(|sale| sale.id).select(|sale| sale.id + sale.day)).map(|sum| println!("{sum:?}"))
    };
    env.execute([
        all.write_parquet(path("days")).partitioned_by(["day"]),
        all.write_csv(path("parts")).per_partition(),
        all.write_parquet(path("one.parquet")),
        none.write_parquet(path("none")).partitioned_by(["day"]),
        all.write_delta(path("delta")).partitioned_by(["day"]),
    ])?;
    env.execute([
        one_day.write_parquet(path("days")).partitioned_by(["day"]).overwrite_partitions(),
        one_day.write_delta(path("delta")).overwrite_partitions(),
    ])?;
    one_day.write_parquet(path("days/day=1")).append().run()?;
    println!("{:?}", one_day.write_parquet(path("days")).partitioned_by(["day"]).overwrite().run().is_err());
    show(env.read_parquet(path("days")).union(&env.read_parquet(path("none"))))?;
    show(env.read_delta(path("delta")))?;
    println!(
        "{:?}",
        digest(
            &env.read_csv::<Sale>(path("parts")).union(&env.read_parquet(path("one.parquet"))).select(|sale| sale.id)
        )?
    );
    Ok(())
}

/// Runs a job for each line of its input, which says whether its closure is `random`, and prints a line for each.
fn repeat(env: &Environment, directory: &str) -> Outcome {
    let (sales, table) = (sales(env, 300_000).cache(), format!("{directory}/table"));
    println!("{}", sales.count()?);
    while let Some(line) = env.on_driver(|| std::io::stdin().lines().next()?.ok())? {
        let (is_random, rows) = (line == "random", Accumulator::<i64>::new());
        let keyed = sales.with_accumulator(&rows).map(move |sale, rows| {
            *rows += 1;
            (if is_random { RandomState::new().hash_one(()) as i64 } else { sale.id }.rem_euclid(2000), sale)
        });
        let joined =
            keyed.rebalance().join(&components(env, 2000)).where_(|(key, _)| key).equal_to(|(vertex, _)| vertex);
        let sorted = joined
            .select(|((_, sale), _)| sale)
            .partition_by_hash(|sale| sale.shop)
            .sort_by(|sale| (sale.shop, sale.id));
        let job = sorted.write_parquet(&table).partitioned_by(["day"]).overwrite_table().run()?;
        println!(
            "{:?} {:?}",
            job.accumulator(&rows),
            digest(&env.read_parquet::<Sale>(&table).select(|sale| sale.id))?
        );
    }
    Ok(())
}

/// Notes each call that fails in a file.
fn fail(env: &Environment, directory: &str) -> Outcome {
    let calls = format!("{directory}/calls");
    let checked = env.generate_sequence(1, 100_000).try_map(move |n| match n {
        70_000 => {
            writeln!(std::fs::File::options().create(true).append(true).open(&calls)?, "{n}")?;
            Err(std::io::Error::other("an unlucky number"))
        }
        _ => Ok(n),
    });
    Ok(checked.name("check").write_csv(format!("{directory}/numbers")).append().run().map(drop)?)
}

/// A worker starts after the driver has listed the file, and puts another of the same size and time in its place.
fn replace(env: &Environment, directory: &str) -> Outcome {
    let (file, other) = (format!("{directory}/numbers.csv"), format!("{directory}/{}", std::process::id()));
    let mut written = std::fs::File::create(&other)?;
    writeln!(written, "{}", env.rank())?;
    written.set_modified(std::time::UNIX_EPOCH)?;
    std::fs::rename(other, &file)?;
    Ok(env.read_csv::<i64>(file).print()?)
}
