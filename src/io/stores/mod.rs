//! Object stores, which hold the files that URLs name. All that needs `object_store` is behind [`Store`].

#[cfg(feature = "object-store")]
mod blocks;
#[cfg(feature = "hdfs")]
mod hdfs;
mod listing;
#[cfg(feature = "object-store")]
mod multipart;
#[cfg(feature = "object-store")]
mod remote;
#[cfg(feature = "s3")]
mod s3;

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

pub use listing::Listing;
#[cfg(feature = "delta")]
pub use remote::runtime;

use super::stored_file::Handle;
use crate::error::{Error, Result};

/// Its methods take whole URLs, and wait for the answer. That of a directory ends in `/`.
pub trait Store: Send + Sync {
    fn find(&self, url: &str) -> io::Result<Option<Handle>>;

    /// What lies directly in a directory.
    fn entries(&self, url: &str) -> io::Result<Entries>;

    /// Every file below a directory, by its path from there.
    fn files_below(&self, url: &str) -> io::Result<Vec<(String, Handle)>>;

    /// Whether its directories are real, and each has its own permissions, or else are just the starts of names.
    fn has_directories(&self) -> bool {
        false
    }

    /// Starts a file that appears only when it is published. A store that needs a name until then uses `draft`.
    fn upload(&self, url: &str, draft: &str) -> io::Result<Box<dyn Upload>>;

    /// The finished upload of a draft that another process has [kept](Upload::keep_draft).
    fn adopt(&self, url: &str, draft: &str) -> io::Result<Box<dyn Upload>>;

    /// Fails if the URL is taken, where the store can tell in the same step.
    fn create_empty(&self, url: &str) -> io::Result<()>;

    /// Goes on after a failure, and reports the first. A file that is not there is no failure.
    fn delete(&self, urls: &[String]) -> io::Result<()>;

    /// The store itself, and the path in it of a URL.
    #[cfg(feature = "delta")]
    fn locate(&self, url: &str) -> (Arc<dyn object_store::ObjectStore>, String);
}

/// Dropping it gives it up.
pub trait Upload: Write + Send {
    /// Sends the last bytes, and returns the number of all.
    fn finish(&mut self) -> io::Result<u64>;

    /// The file gets the permissions of the one at `model`, if there is one.
    fn publish(self: Box<Self>, model: Option<&str>) -> io::Result<()>;

    /// Leaves a finished file whose URL is that of its draft.
    fn keep_draft(self: Box<Self>) -> io::Result<()> {
        self.publish(None)
    }
}

#[derive(Clone, Default)]
pub struct Entries {
    pub files: Vec<(String, Handle)>,
    pub directories: Vec<String>,
}

/// The stores that the user registered, each with the URL of its root.
#[derive(Clone, Debug, Default)]
pub struct Stores {
    #[cfg(feature = "object-store")]
    pub registered: Vec<(String, Arc<dyn object_store::ObjectStore>)>,
}

impl Stores {
    /// `None` for a path on this machine.
    pub fn holding(&self, path: &Path) -> Result<Option<Arc<dyn Store>>> {
        let Some(scheme) = scheme(path) else { return Ok(None) };
        #[cfg(feature = "object-store")]
        if let Some(store) = remote::connect(self, scheme, &path.to_string_lossy())? {
            return Ok(Some(store));
        }
        let help = match scheme {
            "s3" | "s3a" => "turn on the cargo feature `s3`",
            "hdfs" | "viewfs" => "turn on the cargo feature `hdfs`",
            "file" => "a URL of a local file starts with `file:///`",
            _ => "register one with `EnvironmentBuilder::object_store`, which needs the cargo feature `object-store`",
        };
        Err(Error::plan(format!("there is no store for {}", path.display())).with_help(help))
    }
}

/// `None` unless the path is a URL. A single letter is a drive.
pub fn scheme(path: &Path) -> Option<&str> {
    let (scheme, _) = path.to_str()?.split_once("://")?;
    (scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-".contains(&byte)))
        .then_some(scheme)
}
