//! The processes of a cluster, as one of them was told.

use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use crate::error::{Error, ErrorKind, Result};

pub struct Members {
    /// A `host:port` for each rank.
    pub hosts: Vec<String>,
    pub rank: usize,
    /// Empty if there is none.
    pub secret: String,
    /// How long a rank may take to start, and later stay silent.
    pub timeout: Duration,
}

impl Members {
    pub(super) fn check(&self) -> Result<()> {
        let has_port = |host: &&String| {
            host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok_and(|port| port > 0))
        };
        if let Some(host) = self.hosts.iter().find(|host| !has_port(host)) {
            return Err(Error::plan(format!("ARROWSET_HOSTS: expected `host:port`, found {host:?}"))
                .with_help("list the processes like `node1:7070,node2:7070`"));
        }
        if let Some((_, host)) = self.hosts.iter().enumerate().find(|(rank, host)| self.hosts[..*rank].contains(host)) {
            return Err(Error::plan(format!("ARROWSET_HOSTS: {host} is listed twice"))
                .with_help("give each process its own port"));
        }
        if self.rank >= self.hosts.len() {
            return Err(Error::plan(format!(
                "ARROWSET_RANK: expected less than {}, found {}",
                self.hosts.len(),
                self.rank
            ))
            .with_help("a rank is a position in ARROWSET_HOSTS, from 0"));
        }
        if self.timeout.is_zero() {
            return Err(
                Error::plan("ARROWSET_CLUSTER_TIMEOUT: expected more than 0 seconds").with_help("leave it unset")
            );
        }
        // With a secret, a name need not resolve until its machine is up.
        let unguarded = (0..self.hosts.len()).filter(|_| self.secret.is_empty());
        unguarded.into_iter().try_for_each(|rank| self.addresses(rank).map(drop))
    }

    pub(super) fn addresses(&self, rank: usize) -> Result<Vec<SocketAddr>> {
        let resolved = self.hosts[rank].to_socket_addrs();
        let addresses: Vec<_> =
            resolved.map_err(|cause| self.error(rank, format!("cannot find its address: {cause}")))?.collect();
        addresses.iter().try_for_each(|address| check_address(address, !self.secret.is_empty()))?;
        Ok(addresses)
    }

    pub(super) fn error(&self, rank: usize, problem: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::Cluster, format!("rank {rank} at {}: {problem}", self.hosts[rank]))
    }
}

fn check_address(address: &SocketAddr, has_secret: bool) -> Result<()> {
    if address.ip().is_unspecified() {
        return Err(Error::plan(format!("ARROWSET_HOSTS: {address} stands for every address of a machine"))
            .with_help("give the one address at which the others reach it"));
    }
    if !has_secret && !address.ip().is_loopback() {
        return Err(Error::plan(format!("a cluster that includes {address} needs a secret"))
            .with_help("set ARROWSET_SECRET to the same long random text for every process"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_needs_no_secret_and_a_wildcard_is_never_allowed() {
        let is_allowed = |address: &str, has_secret| check_address(&address.parse().unwrap(), has_secret).is_ok();
        assert!(is_allowed("127.0.0.1:7070", false) && is_allowed("[::1]:7070", false));
        assert!(!is_allowed("192.0.2.1:7070", false) && is_allowed("192.0.2.1:7070", true));
        assert!(!is_allowed("0.0.0.0:7070", true) && !is_allowed("[::]:7070", true));
    }
}
