//! Metrics, progress, spans and the page of a job.

use std::process::Command;
use std::sync::{Arc, Mutex};

use arrowset::prelude::*;
use arrowset::{ErrorKind, OperatorMetrics};
use tracing::span::{Attributes, Id, Record as Values};

use crate::harness::{Harness, assert_error};

#[track_caller]
fn operator<'a>(job: &'a JobResult, start: &str) -> &'a OperatorMetrics {
    job.operators().iter().find(|operator| operator.description.starts_with(start)).expect(start)
}

#[test]
fn rows_are_counted_once_however_the_job_runs() {
    let results = Harness::default().run(|env, _| {
        let even = env.generate_sequence(1, 100).filter(|n| n % 2 == 0).name("even");
        let digits = even.group_by(|n| n % 10).select(|g| (g.key, g.count()));
        digits.union(&even.select(|n| (n, n))).collect_with_result().unwrap().1
    });
    for (way, job) in results {
        let rows = |start| (operator(&job, start).rows_in, operator(&job, start).rows_out);
        let counts = ["Closure filter", "Aggregate", "Union", "Collect"].map(rows);
        assert_eq!(counts, [(100, 50), (50, 5), (55, 55), (55, 55)], "{way:?}");
        assert_eq!(operator(&job, "Closure filter").name.as_deref(), Some("even"));
    }
}

#[test]
fn memory_and_spills_are_charged_to_the_operator_that_holds_the_rows() {
    let sort = |limit| {
        let env = Environment::builder().threads(2).memory_limit(limit).build();
        let sorted = env.generate_sequence(1, 1_000_000).sort_by(|n| n.desc()).filter(|&n| n < 3);
        sorted.collect_with_result().unwrap().1
    };
    let (roomy, tight) = (sort(1 << 30), sort(4 << 20));
    assert!(operator(&roomy, "Sort").peak_memory >= 8_000_000 && operator(&roomy, "Closure").peak_memory < 1 << 20);
    assert!(roomy.operators().iter().all(|operator| operator.spilled_bytes == 0));
    assert!(operator(&tight, "Sort").spilled_bytes > 4_000_000 && operator(&tight, "Scan").spilled_bytes == 0);
}

#[test]
fn time_is_charged_to_the_closure_that_takes_it() {
    let pause = std::time::Duration::from_millis(5);
    let slow = Environment::new().from_elements([1, 2]).filter(move |_| (std::thread::sleep(pause), true).1);
    let (_, job) = slow.distinct().collect_with_result().unwrap();
    assert!(operator(&job, "Closure").time >= 2 * pause);
    assert!(job.operators().iter().map(|operator| operator.time).sum::<std::time::Duration>() <= job.elapsed());
}

#[test]
fn a_join_reports_the_strategy_that_it_used() {
    let env = Environment::new();
    let (many, few) = (env.generate_sequence(1, 1000), env.from_elements([1_i64]));
    let strategy = |hint| {
        let (_, job) = many.join(&few).hint(hint).where_(|n| n).equal_to(|n| n).collect_with_result().unwrap();
        operator(&job, "Join").strategy.clone().unwrap()
    };
    assert_eq!(strategy(JoinHint::OptimizerChooses), "broadcast exchange, one table of the second input");
    assert_eq!(strategy(JoinHint::RepartitionHashFirst), "hash exchange, tables of the first input");
    assert_eq!(strategy(JoinHint::RepartitionSortMerge), "range exchange, sort-merge");
}

#[test]
fn a_grouping_reports_the_exchange_that_it_used() {
    let numbers = Environment::builder().threads(1).build().generate_sequence(1, 100_000);
    let strategy = |step: i64| {
        let (_, job) =
            numbers.group_by(|n| n * 7919 % 20_000 * step).select(|g| g.count()).collect_with_result().unwrap();
        operator(&job, "Aggregate").strategy.clone().unwrap()
    };
    assert_eq!([strategy(1), strategy(1 << 40)], ["per worker, then range exchange", "per worker, then hash exchange"]);
}

#[test]
fn only_a_scan_that_can_skip_says_so() {
    let (env, folder) = (Environment::new(), tempfile::tempdir().unwrap());
    let (pairs, path) = (env.from_elements([(1, 2)]), |name| folder.path().join(name));
    let keyed = pairs.write_csv(path("keyed")).partitioned_by(["_0"]);
    env.execute([pairs.write_csv(path("a.csv")), pairs.write_parquet(path("a.parquet")), keyed]).unwrap();
    let sets = [pairs, env.read_csv(path("a.csv")), env.read_parquet(path("a.parquet")), env.read_csv(path("keyed"))];
    let may_skip = sets.map(|set| set.filter_by(|pair| pair.0.gt(0)).explain().unwrap().contains("may skip"));
    assert_eq!(may_skip, [false, false, true, true]);
}

#[test]
fn a_page_marks_the_edges_into_exchanges() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let set = Environment::new().from_elements([1, 2]).rebalance().map(|n| n).sort_by(|n| n);
    set.collect_with_result().unwrap().1.write_html(file.path()).unwrap();
    assert_eq!(std::fs::read_to_string(file.path()).unwrap().matches("<path class=\"exchange\"").count(), 2);
}

#[test]
fn an_operator_keeps_its_line_wherever_the_optimizer_moves_it() {
    let env = Environment::new();
    let (a, b, c) = (env.generate_sequence(1, 9000), env.generate_sequence(1, 9000), env.from_elements([5_i64]));
    let first = line!() + 1;
    let ab = a.select(|n| (n, n % 7)).join(&b).where_(|a| a.0).equal_to(|b| b);
    let abc = ab.join(&c).where_(|(a, _)| a.1).equal_to(|c| c);
    let kept = abc.filter_by(|((_, b), _)| b.gt(3));
    let top = kept.sort_by(|((a, _), _)| a.0.desc()).first(3);
    let (_, job) = top.collect_with_result().unwrap();
    let line = |start| operator(&job, start).location.unwrap().line() - first;
    let joins = job.operators().iter().filter(|operator| operator.description.starts_with("Join"));
    assert_eq!(Vec::from_iter(joins.map(|join| join.location.unwrap().line() - first)), [1, 0]);
    let filters = job.operators().iter().filter(|operator| operator.description.starts_with("Filter"));
    assert!(filters.into_iter().any(|filter| filter.location.unwrap().line() == first + 2));
    assert_eq!(line("Top 3"), 3);
}

#[test]
fn every_kind_of_operator_names_a_line_of_the_program() {
    let (env, folder) = (Environment::new(), tempfile::tempdir().unwrap());
    let set = env.from_elements([(1, 2), (3, 4)]);
    let (groups, pairs) = (set.group_by(|row| row.0), set.co_group(&set).where_(|a| a.0).equal_to(|b| b.0));
    let sets = [
        set.map(|row| row)
            .flat_map(Some)
            .filter(|_| true)
            .map_partition(|rows, out| rows.for_each(|row| out.collect(row))),
        set.with_parameters(1).map(|row, _| row).distinct().distinct_by(|row| row.0).cache(),
        set.reduce(|a, _| a).min_by(|row| row.0).sum(|row| row.0).and_max(|row| row.1).into(),
        groups.reduce(|a, _| a).union(&groups.first(1)).union(&groups.max(|row| row.1)),
        groups.reduce_group(|rows, out| rows.for_each(|row| out.collect(row))).window(|row, _| row),
        groups
            .window(|row, w| (row.0, w.max(row.1)))
            .set_parallelism(3)
            .summarize(|all| (lit(1), all.count().cast::<i32>())),
        pairs.explode(|lists| lists.0).select(|(_, row)| row).union(&pairs.with(|_, _, out| out.collect((0, 0)))),
        set.cross(&set).semi_join(&set).on(|(a, _), b| a.0.lt(b.0)).filter_select(|(a, _), _| a),
        set.rebalance()
            .partition_by_range(|row| row.0)
            .sort_partition(|row| row.1)
            .zip_with_index()
            .select(|row| row.1),
        set.sample(Replacement::With, 1.0, 1).sample_with_size(Replacement::With, 2, 1).to_rows().typed(),
        set.iterate(2, |set| set).iterate_delta(
            &set,
            2,
            |row| row.0,
            |all, work| (work.semi_join(&all).where_(|row| row.0).equal_to(|row| row.0), work),
        ),
        env.read_csv::<Row>("testdata/orders.csv").select(|_| (lit(1), lit(2))),
    ];
    let sinks = sets.iter().enumerate().map(|(number, set)| set.write_csv(folder.path().join(number.to_string())));
    for operator in env.execute(sinks).unwrap().operators() {
        let is_added = operator.location.is_none() && operator.description.starts_with("Select");
        assert!(is_added || operator.location.is_some_and(|at| at.file() == file!()), "{operator:?}");
    }
}

#[test]
fn an_analysis_has_the_rows_beside_the_estimates() {
    let text = Environment::new().generate_sequence(1, 5000).filter(|&n| n <= 1234).explain_analyze().unwrap();
    let words =
        |part| Vec::from_iter(text.lines().find(|line| line.contains(part)).unwrap().split_whitespace().take(2));
    assert_eq!([words("expected"), words("Scan")], [["rows", "expected"], ["5,000", "5,000"]], "{text}");
    assert!(words("Closure filter")[0] == "1,234" && text.contains(file!()), "{text}");
}

#[test]
fn progress_is_reported_and_ends_once_even_after_a_failure() {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let log = reports.clone();
    let env = Environment::builder().on_progress(move |progress| log.lock().unwrap().push(progress.clone())).build();
    let sorted = env.generate_sequence(1, 100_000).sort_by(|n| n.desc());
    for set in [sorted.clone(), sorted.map(|n| 1 / (n - 1))] {
        let _either_way = set.collect();
        let reports = std::mem::take(&mut *reports.lock().unwrap());
        let (last, others) = reports.split_last().unwrap();
        assert!(others[0].stage == 1 && others[0].operator.starts_with("Sort") && others[0].fraction > 0.0);
        assert!(last.is_over && others.iter().all(|report| !report.is_over && report.fraction <= 1.0));
    }
    let panicking = Environment::builder().on_progress(|_| panic!("no screen")).build();
    assert_error(&panicking.from_elements([1]).count().unwrap_err(), ErrorKind::Closure, &["on_progress", "no screen"]);
}

#[derive(Default)]
struct SpanLog(Mutex<Vec<String>>);

impl tracing::Subscriber for SpanLog {
    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut spans = self.0.lock().unwrap();
        spans.push(format!("{} {}", span.metadata().name(), span.values()));
        Id::from_u64(spans.len() as u64)
    }

    fn enabled(&self, _: &tracing::Metadata<'_>) -> bool {
        true
    }

    fn record(&self, _: &Id, _: &Values<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &tracing::Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn a_job_its_planning_and_its_operators_have_spans() {
    // With a single subscriber, a thread that has none could switch a span off for all.
    let (log, _second) = (Arc::new(SpanLog::default()), tracing::Dispatch::new(SpanLog::default()));
    tracing::subscriber::with_default(log.clone(), || {
        Environment::new().from_elements([1]).distinct().collect().unwrap()
    });
    let spans = log.0.lock().unwrap().join("\n");
    assert!(
        spans.starts_with("job")
            && ["\nplan", "\noperator", "Distinct", file!()].iter().all(|part| spans.contains(part)),
        "{spans}"
    );
}

const HOSTILE: &str = "<img src=x onerror=\"document.title='run'\"></pre></a> &amp;";

/// Of a loop whose name, filter and output path are all markup.
fn write_page(folder: &std::path::Path) -> std::path::PathBuf {
    let words = Environment::new().from_elements(["a", "b"]).filter_by(|word| word.ne(HOSTILE));
    let looped = words.iterate(7, |set| set.distinct()).name(HOSTILE);
    let job = looped.write_csv(folder.join(if cfg!(unix) { "<img>.csv" } else { "out.csv" })).run().unwrap();
    job.write_html(folder.join("job.html")).map(|()| folder.join("job.html")).unwrap()
}

#[test]
fn a_page_loads_nothing_and_keeps_names_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let page = std::fs::read_to_string(write_page(folder.path())).unwrap();
    assert!(page.contains("&lt;img src=x") && page.contains("&amp;amp;") && page.contains("round 7: "));
    assert!(["<img", "<script", "://", "url("].iter().all(|part| !page.contains(part)));
}

#[test]
#[ignore = "needs Chromium"]
fn a_browser_shows_the_page_with_names_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let mut browser = Command::new("chromium");
    browser.args(["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--dump-dom"]);
    browser.args(["--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    // Chromium refuses to start its sandbox as root.
    browser.args((Command::new("id").arg("-u").output().unwrap().stdout == b"0\n").then_some("--no-sandbox"));
    browser.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    let shown = String::from_utf8(browser.arg(write_page(folder.path())).output().unwrap().stdout).unwrap();
    assert!(shown.contains("<title>arrowset job</title>") && !shown.contains("<img"), "{shown}");
    assert!(shown.contains("<h2>Rounds of &lt;img src=x onerror=\"document.title='run'\"&gt;"), "{shown}");
    assert_eq!(shown.matches("class=\"operator\"").count(), shown.matches("<section").count());
}
