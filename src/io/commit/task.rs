//! The files that a task of a cluster writes. They are drafts that the driver names and publishes, if it accepts the task.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::draft::WriteBack;
use super::names::new_token;
use super::{Content, FileContent, FileName, OutputDirectory};
use crate::error::Result;
use crate::io::paths::io_error;
use crate::io::stores::{Store, Stores};

/// Where the driver wants the drafts of a sink. It removes all that it does not publish.
#[derive(Clone, Serialize, Deserialize)]
pub struct DraftLocation {
    /// The sink's, as the driver has it.
    pub path: OsString,
    /// The path of a draft is these two, with something unique between them.
    pub(super) prefix: OsString,
    pub(super) suffix: String,
}

#[derive(Serialize, Deserialize)]
pub struct TaskFile {
    /// Its partition, with the keys spelt as we do.
    pub(super) directory: String,
    /// Among the files of its task.
    pub(super) name: FileName,
    pub(super) extension: String,
    pub(super) draft: OsString,
    pub(super) size: u64,
}

pub struct TaskDirectory<'a> {
    location: &'a DraftLocation,
    store: Option<Arc<dyn Store>>,
    /// Tells this attempt from others.
    token: String,
    files: Mutex<Vec<TaskFile>>,
}

impl<'a> TaskDirectory<'a> {
    pub fn new(stores: &Stores, location: &'a DraftLocation) -> Result<Self> {
        let store = stores.holding(location.path.as_ref())?;
        Ok(Self { location, store, token: new_token(), files: Mutex::default() })
    }

    pub fn into_files(self) -> Vec<TaskFile> {
        self.files.into_inner()
    }

    fn write_draft(&self, draft: &Path, content: Content) -> Result<u64> {
        let failed = |cause| io_error("write", self.path(), cause);
        let Some(store) = &self.store else {
            let file = File::create_new(draft).map_err(|cause: io::Error| {
                failed(cause).with_help("write to a store, or to a file system that all machines share as one user")
            })?;
            let mut writer = WriteBack::new(&file);
            content(&mut writer)?;
            return file.sync_all().map(|()| writer.len).map_err(failed);
        };
        let url = draft.to_string_lossy();
        let mut upload = store.upload(&url, &url).map_err(failed)?;
        content(&mut upload)?;
        upload.finish().and_then(|size| upload.keep_draft().map(|()| size)).map_err(failed)
    }
}

impl OutputDirectory for TaskDirectory<'_> {
    fn path(&self) -> &Path {
        self.location.path.as_ref()
    }

    fn write(&self, directory: &str, name: FileName, extension: &str, content: FileContent) -> Result<(String, u64)> {
        // A task has one thread, so nobody waits for this lock.
        let (mut files, mut draft) = (self.files.lock(), self.location.prefix.clone());
        draft.push(format!("{}n{}{}", self.token, files.len(), self.location.suffix));
        let shown: PathBuf = self.path().join(format!("{directory}part{extension}"));
        let size = self.write_draft(draft.as_ref(), &mut |file| content(file, &shown))?;
        files.push(TaskFile { directory: directory.into(), name, extension: extension.into(), draft, size });
        Ok((directory.into(), size))
    }

    /// Only the driver can tell.
    fn lacks_files(&self) -> Result<bool> {
        Ok(false)
    }
}
