//! The environment: where data sets start, and whose threads and memory their jobs use.

use std::fmt;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;

use super::cluster::SparkChoice;
use super::progress::Follower;
use super::settings;
use crate::error::{Error, Result};
use crate::execute::cluster::Membership;
use crate::execute::{Engine, Tuning};
use crate::io::{Pipes, Stores};
use crate::runtime::{Caches, Resources};

/// The start of every program: it makes sources, and owns the threads and memory that jobs run on.
///
/// It is a cheap handle. Clones are equal to each other, and data sets can be combined only within one environment.
///
/// ```
/// use arrowset::prelude::*;
///
/// let env = Environment::new();
/// assert_eq!(env.from_elements([1, 2, 3]).filter_by(|n| n.gt(1)).collect()?, [2, 3]);
/// # Ok::<(), arrowset::Error>(())
/// ```
#[derive(Clone)]
pub struct Environment(Arc<Shared>);

struct Shared {
    stores: Stores,
    temp_dir: PathBuf,
    parallelism: usize,
    /// A bad setting is reported by the first action, like any other fault in building a program.
    engine: Result<Engine>,
}

/// The settings of an [`Environment`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct EnvironmentBuilder {
    threads: Option<usize>,
    parallelism: Option<usize>,
    memory_limit: Option<usize>,
    stores: Stores,
    temp_dir: Option<PathBuf>,
    pub(super) progress: Follower,
    pub(super) spark: SparkChoice,
}

/// Far above any machine, and low enough that a slip of the keyboard does not exhaust one.
const MOST_THREADS_OR_PARTITIONS: usize = 1 << 15;
/// With less than this for each thread, their batches alone would fill the memory limit.
const LEAST_BYTES_PER_THREAD: usize = 64 << 20;

impl Environment {
    /// An environment with the default settings.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Starts from the default settings.
    pub fn builder() -> EnvironmentBuilder {
        EnvironmentBuilder::default()
    }

    /// The number of logical partitions that files, joins and groupings have.
    pub fn parallelism(&self) -> usize {
        self.0.parallelism
    }

    pub(super) fn stores(&self) -> &Stores {
        &self.0.stores
    }

    /// A worker repeats `main`, so even an environment without a master must not read a pipe there.
    pub(super) fn pipes(&self) -> Pipes {
        let is_alone = self.engine().is_ok_and(|engine| engine.cluster().is_none()) && self.rank() == 0;
        Pipes::new(is_alone.then(|| self.0.temp_dir.clone()))
    }

    pub(super) fn engine(&self) -> Result<&Engine> {
        self.0.engine.as_ref().map_err(Clone::clone)
    }

    pub(super) fn check_is(&self, other: &Self) -> Result<()> {
        if self == other {
            return Ok(());
        }
        Err(Error::plan("a job mixes data sets of two environments")
            .with_help("make every source from one `Environment`, or from clones of it"))
    }
}

impl Default for Environment {
    fn default() -> Self {
        Self::new()
    }
}

impl PartialEq for Environment {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Environment {}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Environment").field("parallelism", &self.0.parallelism).finish_non_exhaustive()
    }
}

impl EnvironmentBuilder {
    /// The threads that a job runs on, its caller's included.
    ///
    /// By default `ARROWSET_THREADS`, or else the core count, but at most one for each 64 MiB of the memory limit.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// The number of logical partitions. By default the cores of the machine or the cluster, whatever
    /// [`threads`](Self::threads) says.
    ///
    /// Only operators that work per partition, such as [`sort_partition`](super::DataSet::sort_partition), show it.
    pub fn parallelism(self, partitions: usize) -> Self {
        Self { parallelism: Some(partitions), ..self }
    }

    /// The bytes that all the jobs of this environment may take together. Beyond that, they spill rows to disk.
    ///
    /// By default `ARROWSET_MEMORY_LIMIT` (such as `256MiB`), or else half of what the machine or its cgroup allows.
    pub fn memory_limit(self, bytes: usize) -> Self {
        Self { memory_limit: Some(bytes), ..self }
    }

    /// Reads and writes the paths below `url`, such as `gs://bucket`, in `store`. The rest of a path is its key.
    ///
    /// ```
    /// # use std::sync::Arc;
    /// # use arrowset::prelude::*;
    /// use arrowset::object_store::memory::InMemory;
    ///
    /// let env = Environment::builder().object_store("memory://scratch", Arc::new(InMemory::new())).build();
    /// env.from_elements([1, 2]).write_parquet("memory://scratch/numbers.parquet").run()?;
    /// assert_eq!(env.read_parquet::<i32>("memory://scratch/*.parquet").collect()?, [1, 2]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[cfg(feature = "object-store")]
    pub fn object_store(mut self, url: &str, store: Arc<dyn object_store::ObjectStore>) -> Self {
        self.stores.registered.push((url.strip_suffix('/').unwrap_or(url).to_owned(), store));
        self
    }

    /// Where rows are spilled, and pipes are copied. By default `ARROWSET_TEMP_DIR`, or else [`std::env::temp_dir`].
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let env = Environment::builder().memory_limit(64 << 20).temp_dir(std::env::temp_dir()).build();
    /// assert_eq!(env.generate_sequence(1, 1000).distinct().count()?, 1000);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn temp_dir(self, directory: impl Into<PathBuf>) -> Self {
        Self { temp_dir: Some(directory.into()), ..self }
    }

    /// Starts the environment. If a setting is invalid, every action fails and says so.
    pub fn build(self) -> Environment {
        self.build_tuned(Tuning::default(), None)
    }

    pub(super) fn build_tuned(self, tuning: Tuning, simulated: Option<Membership>) -> Environment {
        let cluster = simulated.map_or_else(|| self.join_cluster(), |simulated| Ok(Some(simulated)));
        let slots = cluster.as_ref().ok().and_then(|cluster| cluster.as_ref()?.slots());
        let parallelism = self.parallelism.or(slots).unwrap_or_else(cores);
        let temp_dir = self.temp_dir.clone().unwrap_or_else(settings::temp_dir);
        let engine = cluster.and_then(|cluster| self.start(tuning, parallelism, temp_dir.clone(), cluster));
        Environment(Arc::new(Shared { engine, stores: self.stores, temp_dir, parallelism }))
    }

    fn start(
        &self,
        tuning: Tuning,
        parallelism: usize,
        temp_dir: PathBuf,
        cluster: Option<Membership>,
    ) -> Result<Engine> {
        let (limit, threads) = self.memory_limit_and_threads()?;
        check_count("parallelism", parallelism)?;
        let resources = Resources::new(threads, limit, temp_dir, tuning.sizes.for_parallelism(parallelism))?;
        Ok(Engine {
            resources: resources.into(),
            caches: Caches::default(),
            tuning,
            on_progress: self.progress.0.clone(),
            cluster,
        })
    }

    pub(super) fn given_memory_limit(&self) -> Result<Option<usize>> {
        self.memory_limit.map_or_else(settings::memory_limit, |bytes| Ok(Some(bytes)))
    }

    fn memory_limit_and_threads(&self) -> Result<(usize, usize)> {
        let limit = self.given_memory_limit()?.unwrap_or_else(settings::half_the_memory);
        let threads = self.threads.map_or_else(settings::threads, |threads| Ok(Some(threads)))?;
        let threads = threads.unwrap_or_else(|| cores().min(limit / LEAST_BYTES_PER_THREAD).max(1));
        check_count("threads", threads).map(|()| (limit, threads))
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

pub(super) fn check_count(setting: &str, count: usize) -> Result<()> {
    if (1..=MOST_THREADS_OR_PARTITIONS).contains(&count) {
        return Ok(());
    }
    Err(Error::plan(format!("{setting}: expected 1 to {MOST_THREADS_OR_PARTITIONS}, found {count}"))
        .with_help("leave it unset to get the default"))
}
