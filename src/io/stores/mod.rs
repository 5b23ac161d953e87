//! Object stores, which hold the files that URLs name. All that needs `object_store` is behind [`Store`].

#[cfg(feature = "object-store")]
mod blocks;
#[cfg(feature = "object-store")]
mod remote;
mod upload;

use std::io;
use std::path::{Path, PathBuf};

pub use upload::PendingUpload;

use super::stored_file::Handle;
use crate::error::{Error, Result};

/// Its methods take whole URLs, and wait for the answer.
pub trait Store: Send + Sync {
    fn find(&self, url: &str) -> io::Result<Option<Handle>>;

    /// Every file below a directory, by its path from there.
    fn list(&self, url: &str) -> io::Result<Vec<(String, Handle)>>;

    /// Copies local files to URLs. None appears until all have been sent.
    fn upload(&self, files: &[(PathBuf, String)]) -> io::Result<()>;

    fn delete(&self, url: &str) -> io::Result<()>;
}

/// The stores that the user registered, each with the URL of its root.
#[derive(Clone, Debug, Default)]
pub struct Stores {
    #[cfg(feature = "object-store")]
    pub registered: Vec<(String, std::sync::Arc<dyn object_store::ObjectStore>)>,
}

impl Stores {
    /// `None` for a path on this machine.
    pub fn holding(&self, path: &Path) -> Result<Option<Box<dyn Store>>> {
        let Some(scheme) = scheme(path) else { return Ok(None) };
        #[cfg(feature = "object-store")]
        if let Some(store) = remote::connect(self, scheme, &path.to_string_lossy())? {
            return Ok(Some(Box::new(store)));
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
