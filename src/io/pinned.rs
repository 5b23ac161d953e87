//! Makes the workers of a cluster read the very files that its driver has listed.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::Metadata;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::paths::{Listed, Paths, io_error};
use super::stored_file::{StoredFile, Version};
use crate::error::{Error, ErrorKind, Result};
use crate::kernels::hash::hash_of;
use crate::runtime::Job;

/// Tells a file from one that has replaced it, and from a copy on another machine.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct FileIdentity {
    /// A hash of its size and its time.
    version: u64,
    /// A new link changes the time of its status, and some mounts number their files anew, so either will do.
    inode: u64,
    status_changed: (i64, i64),
}

impl FileIdentity {
    fn of(file: &StoredFile) -> Result<Self> {
        match &file.remote {
            Some(handle) => Ok(Self::of_version(handle.version)),
            None => Ok(Self::on_disk(&file.path.metadata().map_err(|cause| io_error("read", &file.path, cause))?)),
        }
    }

    fn of_version(Version { len, modified }: Version) -> Self {
        Self { version: hash_of((len, modified)), ..Self::default() }
    }

    pub fn on_disk(metadata: &Metadata) -> Self {
        let identity = Self::of_version(Version { len: metadata.len(), modified: metadata.modified().ok() });
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            Self { inode: metadata.ino(), status_changed: (metadata.ctime(), metadata.ctime_nsec()), ..identity }
        };
        identity
    }

    pub fn check(self, found: Self, path: &Path) -> Result<()> {
        let is_same =
            self.version == found.version && (self.inode == found.inode || self.status_changed == found.status_changed);
        if is_same { Ok(()) } else { Err(not_as_listed(path)) }
    }
}

fn not_as_listed(path: &Path) -> Error {
    Error::new(ErrorKind::Io, format!("{} is not the file that the driver listed when the job began", path.display()))
        .with_help("keep the input in a store or on a file system that all machines share, and leave it as it is")
}

impl Paths {
    /// As [`list`](Self::list). On a cluster a file that has come since the driver looked is left out.
    pub(super) fn list_for(&self, job: &Job) -> Result<Vec<Listed>> {
        let own = self.list()?;
        if !job.plans_for_cluster() {
            return Ok(own);
        }
        let identify =
            |Listed { file, depth }: &Listed| Ok((file.path.clone().into(), *depth, FileIdentity::of(file)?));
        let pinned: Vec<(OsString, usize, FileIdentity)> =
            job.as_on_driver(|| self.with_all_options(), || own.iter().map(identify).collect())?;
        let own: HashMap<_, _> = own.iter().map(|listed| (listed.file.path.as_os_str(), &listed.file)).collect();
        let find = |(path, depth, identity): (OsString, usize, FileIdentity)| {
            let file = *own.get(&*path).ok_or_else(|| not_as_listed(path.as_ref()))?;
            identity.check(FileIdentity::of(file)?, &file.path)?;
            Ok(Listed { file: StoredFile { pinned: Some(identity), ..file.clone() }, depth })
        };
        pinned.into_iter().map(find).collect()
    }
}
