//! Runs one benchmark workload: `workloads WORKLOAD DATA RESULT RUNS`. See `docs/performance.md`.

mod analysis;
mod clickbench;
mod closures;
mod critical_path;
mod files;
mod group;
mod join;
mod programs;
mod runner;
mod sort;
mod tables;
mod tpcds;
mod tpch;

use std::path::Path;
use std::process::ExitCode;

use runner::{Outcome, Runner};

fn main() -> ExitCode {
    match run(&std::env::args().skip(1).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[String]) -> Outcome {
    let ([workload, data, result, runs] | [workload, data, result, runs, _]) = arguments else {
        return Err("usage: workloads WORKLOAD DATA RESULT RUNS [THREADS TO FIND THE CRITICAL PATH FOR]".into());
    };
    let runs = runs.parse().map_err(|_| format!("RUNS: expected a whole number, found {runs:?}"))?;
    if let Some(threads) = arguments.get(4) {
        let threads = threads.parse().map_err(|_| format!("THREADS: expected a whole number, found {threads:?}"))?;
        return run_one(workload, &Runner::new(data.into(), result.into(), runs).tracing_for(threads));
    }
    if !workload.contains(',') {
        return run_one(workload, &Runner::new(data.into(), result.into(), runs));
    }
    // Several share a process, and so one start of Spark. `RESULT` is then a directory.
    let result_of = |workload: &str| Path::new(result).join(format!("{workload}.parquet"));
    workload.split(',').try_for_each(|workload| run_one(workload, &Runner::new(data.into(), result_of(workload), runs)))
}

fn run_one(workload: &str, runner: &Runner) -> Outcome {
    match workload.split_once('/') {
        Some(("analysis", name)) => analysis::run(name, runner),
        Some(("clickbench", name)) => clickbench::run(name, runner),
        Some(("closures", name)) => closures::run(name, runner),
        Some(("files", name)) => files::run(name, runner),
        Some(("group", name)) => group::run(name, runner),
        Some(("join", name)) => join::run(name, runner),
        Some(("programs", name)) => programs::run(name, runner),
        Some(("sort", name)) => sort::run(name, runner),
        Some(("tpcds", name)) => tpcds::run(name, runner),
        Some(("tpch", name)) => tpch::run(name, runner).unwrap_or_else(|| runner::unknown(workload)),
        _ => runner::unknown(workload),
    }
}
