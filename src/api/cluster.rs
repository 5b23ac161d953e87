//! Whether an environment is one process of a cluster, and joining the others if it is.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::settings;
use crate::error::{Error, Result};
use crate::runtime::exchange::Transport;

/// What a builder was told. Environment variables give the rest.
#[derive(Clone, Default)]
pub(super) struct Membership {
    place: Option<(Vec<String>, usize)>,
    secret: Option<String>,
    timeout: Option<Duration>,
}

#[cfg(feature = "cluster")]
impl super::EnvironmentBuilder {
    /// Makes this process one of a cluster, whose processes all run the same program.
    ///
    /// `hosts` has a `host:port` for each, and `rank` is this one's position among them. [`build`](Self::build) then
    /// waits for the others. The defaults are `ARROWSET_HOSTS`, with commas between the hosts, and `ARROWSET_RANK`.
    ///
    /// ```no_run
    /// # use arrowset::prelude::*;
    /// let env = Environment::builder().cluster(["127.0.0.1:7070", "127.0.0.1:7071"], 0).build();
    /// ```
    pub fn cluster(mut self, hosts: impl IntoIterator<Item = impl Into<String>>, rank: usize) -> Self {
        self.membership.place = Some((hosts.into_iter().map(Into::into).collect(), rank));
        self
    }

    /// What the processes of a cluster prove to each other that they know. The default is `ARROWSET_SECRET`.
    ///
    /// It is required unless every host is a loopback address.
    pub fn cluster_secret(mut self, secret: impl Into<String>) -> Self {
        self.membership.secret = Some(secret.into());
        self
    }

    /// How long a process of a cluster may take to join, and later stay silent, before the others give up.
    ///
    /// The default is `ARROWSET_CLUSTER_TIMEOUT` in seconds, or else a minute.
    pub fn cluster_timeout(mut self, timeout: Duration) -> Self {
        self.membership.timeout = Some(timeout);
        self
    }
}

impl Membership {
    /// The rank that this process was given, whatever else is wrong with its settings.
    pub(super) fn rank(&self) -> Option<usize> {
        self.place.as_ref().map(|&(_, rank)| rank).or_else(|| settings::rank().ok()?)
    }

    /// `None` for a process that is on its own.
    pub(super) fn join(&self) -> Result<Option<Arc<dyn Transport>>> {
        let place = self.place.clone().map_or_else(settings::place_in_cluster, |place| Ok(Some(place)))?;
        place.map(|(hosts, rank)| self.join_as(hosts, rank)).transpose()
    }

    #[cfg(feature = "cluster")]
    fn join_as(&self, hosts: Vec<String>, rank: usize) -> Result<Arc<dyn Transport>> {
        use crate::runtime::cluster::{Cluster, Members};
        let secret = self.secret.clone().map_or_else(settings::secret, Ok)?;
        let timeout = self.timeout.map_or_else(settings::cluster_timeout, Ok)?;
        Ok(Arc::new(Cluster::join(Members { hosts, rank, secret, timeout })?))
    }

    #[cfg(not(feature = "cluster"))]
    fn join_as(&self, _: Vec<String>, _: usize) -> Result<Arc<dyn Transport>> {
        Err(Error::plan("ARROWSET_HOSTS is set, but this program was built without the feature `cluster`")
            .with_help("add `features = [\"cluster\"]` to the dependency on arrowset, or unset the variable"))
    }
}

impl fmt::Debug for Membership {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { place, secret, timeout } = self;
        f.debug_struct("Membership")
            .field("place", place)
            .field("has_secret", &secret.is_some())
            .field("timeout", timeout)
            .finish()
    }
}

/// Each rank's value of each setting. It is a job of its own, so a rank may leave right afterwards.
pub(super) fn compare<const N: usize>(transport: &dyn Transport, own: Result<[usize; N]>) -> Result<[Vec<usize>; N]> {
    transport.begin()?;
    let gather = |value: usize| Ok(transport.all_gather(value as u64)?.into_iter().map(|each| each as usize).collect());
    let all = own.and_then(|own| own.into_iter().map(gather).collect::<Result<Vec<_>>>());
    transport.conclude(all.as_ref().err())?;
    all?.try_into().map_err(|_| Error::internal("a setting is missing"))
}
