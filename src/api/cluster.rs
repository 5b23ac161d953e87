//! Running on a cluster: the settings for Spark, and values that must be the same in every process.

use std::panic::Location;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Environment, EnvironmentBuilder, settings};
use crate::error::{Error, Result};
use crate::execute::cluster::{self, Membership};
use crate::runtime::{Job, wire};
use crate::typed::guard::guard_closure;
use crate::typed::{Record, chunk_of_values, values_of_chunk};

#[derive(Clone, Default)]
pub(super) struct SparkChoice {
    master: Option<String>,
    #[cfg(feature = "cluster")]
    options: Option<Vec<String>>,
}

/// The options may hold a secret.
impl std::fmt::Debug for SparkChoice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.master.fmt(f)
    }
}

impl EnvironmentBuilder {
    /// Runs all jobs on Apache Spark, with a master such as `yarn` or `spark://host:7077`. By default `ARROWSET_SPARK_MASTER`.
    ///
    /// [`build`](Self::build) then starts Spark. Each executor repeats the program's `main`, as `docs/cluster.md` describes.
    ///
    /// ```no_run
    /// # use arrowset::prelude::*;
    /// let env = Environment::builder().spark_master("yarn").spark_options(["--num-executors", "20"]).build();
    /// assert_eq!(env.generate_sequence(1, 1000).count()?, 1000);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[cfg(feature = "cluster")]
    pub fn spark_master(mut self, master: impl Into<String>) -> Self {
        self.spark.master = Some(master.into());
        self
    }

    /// The arguments that `spark-submit` gets if there is a master. By default the words of `ARROWSET_SPARK_OPTIONS`.
    #[cfg(feature = "cluster")]
    pub fn spark_options(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.spark.options = Some(arguments.into_iter().map(Into::into).collect());
        self
    }

    /// `None` without a master, and for an environment that a closure makes.
    pub(super) fn join_cluster(&self) -> Result<Option<Membership>> {
        settings::refuse_hosts()?;
        let master = self.spark.master.clone().map_or_else(settings::spark_master, |master| Ok(Some(master)))?;
        master.filter(|_| !Job::is_running_here()).map(|master| self.join_spark(master)).transpose()
    }

    #[cfg(feature = "cluster")]
    fn join_spark(&self, master: String) -> Result<Membership> {
        let options = self.spark.options.clone().map_or_else(settings::spark_options, Ok)?;
        cluster::spark::join(cluster::spark::Settings { master, options }, self.given_memory_limit()?)
    }

    #[cfg(not(feature = "cluster"))]
    fn join_spark(&self, master: String) -> Result<Membership> {
        let message =
            format!("ARROWSET_SPARK_MASTER is {master:?}, but the program was built without the feature `cluster`");
        Err(Error::cluster(message).with_help("build it with that feature of arrowset, or unset the variable"))
    }
}

impl Environment {
    /// 0 in the process that the user started, and 1 in the workers of a cluster, which repeat its `main`.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let env = Environment::new();
    /// let count = env.generate_sequence(1, 100).count()?;
    /// if env.rank() == 0 {
    ///     println!("{count} rows");
    /// }
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn rank(&self) -> usize {
        cluster::is_worker().into()
    }

    /// Calls `compute` once, in the process that the user started. The workers of a cluster get its value in place of the call.
    ///
    /// It is for what a worker's `main` would find otherwise, such as the time, a random seed or a file of settings.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let env = Environment::new();
    /// let run = env.on_driver(std::process::id)?;
    /// assert_eq!(env.from_elements([7]).map(move |n| (run, n)).collect()?, [(run, 7)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn on_driver<T: Record>(&self, compute: impl FnOnce() -> T) -> Result<T> {
        let (engine, compute) = (self.engine()?, || guard_closure("`on_driver`", || Ok(compute())));
        let Some(cluster) = engine.cluster() else { return compute() };
        // Inside a job, any other that it starts stays in this process.
        let encoded = || Job::drive(&engine.resources, |_| wire::encode_rows(&[chunk_of_values(vec![compute()?])?]));
        let value = cluster.on_driver(format!("`on_driver` at {}", Location::caller()), encoded)?;
        Ok(values_of_chunk(wire::decode_rows(value)?)?.remove(0))
    }

    /// An environment without a master runs its jobs itself, in each worker's `main` too.
    pub(super) fn refuse_repeated_output(&self) -> Result<()> {
        if self.engine()?.cluster.is_some() || !cluster::is_worker() || Job::is_running_here() {
            return Ok(());
        }
        Err(Error::cluster("a worker would write again what an environment without a Spark master has written")
            .with_help("give it the master in every process, or run this sink only where `rank()` is 0"))
    }

    /// What `look` finds in the input, as the driver of a cluster sees that.
    pub(super) fn as_on_driver<T: Serialize + DeserializeOwned>(
        &self,
        key: impl FnOnce() -> String,
        look: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        match self.engine()?.cluster() {
            Some(cluster) => wire::decode(&cluster.on_driver(key(), || wire::encode(&look()?))?),
            None => look(),
        }
    }
}
