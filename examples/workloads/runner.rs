//! Loads tables, times a workload and stores its result.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use arrowset::Sink;
use arrowset::arrow::array::RecordBatch;
use arrowset::prelude::*;

use crate::critical_path::CriticalPath;
use crate::tpch;
use crate::tpch::tables::{Database, Tables};

pub type Outcome = Result<(), Box<dyn std::error::Error>>;

pub fn unknown(name: &str) -> Outcome {
    Err(format!("there is no workload `{name}`").into())
}

pub struct Runner {
    pub env: Environment,
    data: PathBuf,
    result: PathBuf,
    /// With 0, one job streams from the input files into the result.
    runs: usize,
    is_traced: bool,
    loaded: RefCell<HashMap<String, Option<Vec<RecordBatch>>>>,
}

impl Runner {
    pub fn new(data: PathBuf, result: PathBuf, runs: usize) -> Self {
        Self { env: Environment::new(), data, result, runs, is_traced: false, loaded: RefCell::default() }
    }

    /// Runs on one thread, with the work cut for `threads`, and prints the critical path's seconds after each run's.
    pub fn tracing_for(self, threads: usize) -> Self {
        Self { env: Environment::builder().threads(1).parallelism(threads).build(), is_traced: true, ..self }
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.data.join(file)
    }

    /// A table that the job reads from its Parquet file.
    pub fn file<T: Record>(&self, name: &str) -> DataSet<T> {
        self.env.read_parquet(self.path(&format!("{name}.parquet")))
    }

    /// A table that is loaded into Arrow batches before the clock starts.
    pub fn table<T: Record>(&self, name: &str) -> DataSet<T> {
        // If loading fails, the job reads the file and reports why.
        let load = || (self.runs > 0).then(|| self.file::<T>(name).collect_batches().ok()).flatten();
        match self.loaded.borrow_mut().entry(name.to_owned()).or_insert_with(load) {
            Some(batches) => self.env.from_batches(batches.clone()),
            None => self.file(name),
        }
    }

    /// Times building the query and collecting its result as Arrow batches.
    pub fn query<T: Record, D: Into<DataSet<T>>>(&self, build: impl Fn() -> D) -> Outcome {
        if self.runs == 0 {
            return self.sink(|path| build().into().write_parquet(path));
        }
        let _loads_the_tables = build();
        let mut batches = Vec::new();
        for _ in 0..self.runs {
            batches.clear();
            batches = self.timed(|| build().into().collect_batches())?;
        }
        self.env.from_batches::<T>(batches).write_parquet(&self.result).overwrite().run()?;
        Ok(())
    }

    /// Times building the sink and writing it.
    pub fn sink(&self, build: impl Fn(&Path) -> Sink) -> Outcome {
        let _loads_the_tables = build(&self.result);
        for _ in 0..self.runs.max(1) {
            let job = self.timed(|| build(&self.result).overwrite().run())?;
            if job.exchanged_bytes() > 0 {
                eprintln!("exchanged {} bytes", job.exchanged_bytes());
            }
        }
        Ok(())
    }

    fn timed<T>(&self, job: impl FnOnce() -> arrowset::Result<T>) -> arrowset::Result<T> {
        let path = self.is_traced.then(|| Arc::new(CriticalPath::default()));
        let _traced = path.clone().map(tracing::subscriber::set_default);
        let started = Instant::now();
        let (result, time) = (job()?, started.elapsed());
        println!("{}", time.as_secs_f64());
        path.inspect(|path| println!("{}", time.saturating_sub(path.saved()).as_secs_f64()));
        Ok(result)
    }
}

impl Database for Runner {
    fn read<T: Record>(&self, table: &str) -> DataSet<T> {
        self.file(table)
    }
}

impl tpch::Driver for Runner {
    type Output = Outcome;

    fn drive<T: Record>(&self, query: fn(&Tables) -> DataSet<T>) -> Outcome {
        self.query(|| query(&Tables::of(self)))
    }
}
