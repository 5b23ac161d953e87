//! Output in a store. Files are uploaded while the job runs, and each appears in one step when it is published.
//!
//! No old file is deleted until all the new ones are there. A job that fails before that takes its files back, and if it
//! cannot, its [`Marker`] has the next job do so.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use super::marker::{DRAFT, Marker, Owner};
use super::names::{MARKER, SUCCESS, is_first_name, new_token};
use super::{
    Change, Content, Destination, Entries, PendingFile, Scope, WriteMode, file_exists, is_a_directory, table_exists,
};
use crate::error::{Error, ErrorKind, Result};
use crate::io::paths::io_error;
use crate::io::selector::is_hidden;
use crate::io::stored_file::Handle;
use crate::io::stores::{Listing, Store, Upload};
use crate::kernels::hash::hash_of;

/// The kinds of marker for a job that wants to create a directory, for the one that may, and for one that adds files.
const CLAIM: &str = "claim";
const CREATE: &str = "create";
const APPEND: &str = "append";
const REQUESTS_IN_FLIGHT: usize = 8;

/// The directory in which a job keeps its markers.
struct MarkerDirectory {
    store: Arc<dyn Store>,
    /// It ends in `/`.
    url: String,
    owner: Owner,
}

pub struct RemoteFile {
    place: MarkerDirectory,
    url: String,
    overwrite: bool,
    upload: Box<dyn Upload>,
}

pub struct RemoteDirectory {
    /// By their paths. They come first, so that they are dropped while their owner lives.
    uploads: Mutex<HashMap<String, Box<dyn Upload>>>,
    place: MarkerDirectory,
    /// Whether the user wrote the final `/`. A policy may allow nothing outside that prefix.
    is_prefix: bool,
    listing: Mutex<Listing>,
    count: AtomicUsize,
    /// Whether other processes write drafts for it.
    is_shared: AtomicBool,
}

impl MarkerDirectory {
    fn at(&self, path: &str) -> String {
        format!("{}{path}", self.url)
    }

    /// The markers of other jobs, each with whether that job is dead.
    fn markers(&self) -> io::Result<Vec<(String, bool)>> {
        let files = self.store.entries(&self.url)?.files.into_iter();
        let other = |(name, handle): (String, Handle)| {
            let marker = Marker::parse(&name).filter(|marker| marker.token != self.owner.token)?;
            Some((name.clone(), marker.is_dead(handle.version.modified)))
        };
        Ok(files.filter_map(other).collect())
    }

    fn claim_of(&self, kind: &str) -> String {
        self.at(&format!("{MARKER}{kind}"))
    }

    /// Of the jobs that put up a marker of this kind, lets one through. Returns whether that is this one.
    fn claim(&self, kind: &str) -> io::Result<bool> {
        self.store.create_empty(&self.at(&self.owner.marker(kind)))?;
        let take = || match self.store.create_empty(&self.claim_of(kind)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            taken => taken.map(|()| true),
        };
        let is_rival = |(name, is_dead): &(String, bool)| {
            !is_dead && Marker::parse(name).is_some_and(|marker| marker.kind == kind)
        };
        let is_ours = take()?
            || !self.markers()?.iter().any(is_rival)
                && self.store.delete(&[self.claim_of(kind)]).and_then(|()| take())?;
        if !is_ours {
            self.store.delete(&[self.at(&self.owner.marker(kind))])?;
        }
        Ok(is_ours)
    }

    fn release(&self, kind: &str) -> io::Result<()> {
        self.store.delete(&[self.claim_of(kind)])?;
        self.store.delete(&[self.at(&self.owner.marker(kind))])
    }

    fn remove_dead_drafts(&self, markers: &[(String, bool)]) {
        let has_no_files =
            |name: &str| Marker::parse(name).is_some_and(|marker| ![CREATE, APPEND].contains(&marker.kind));
        let dead = markers.iter().filter(|(name, is_dead)| *is_dead && has_no_files(name));
        let _ = self.store.delete(&Vec::from_iter(dead.map(|(name, _)| self.at(name))));
    }
}

/// A policy may allow writing and nothing else, and what cannot be seen is then taken not to be there.
fn unless_denied<T: Default>(outcome: io::Result<T>) -> io::Result<T> {
    outcome.or_else(|error| if error.kind() == io::ErrorKind::PermissionDenied { Ok(T::default()) } else { Err(error) })
}

impl RemoteFile {
    pub fn create(store: Arc<dyn Store>, path: &Path, overwrite: bool) -> Result<Self> {
        let (url, failed) = (path.to_string_lossy().into_owned(), |cause| io_error("write", path, cause));
        let directory = url.rfind('/').filter(|&end| end + 1 < url.len()).ok_or_else(|| is_a_directory(path))?;
        let place = MarkerDirectory { store, url: url[..=directory].to_owned(), owner: Owner::new(&new_token()) };
        // A file would hide a table of the same name.
        let below = unless_denied(place.store.entries(&format!("{url}/"))).map_err(failed)?;
        if below.files.len() + below.directories.len() > 0 {
            return Err(is_a_directory(path));
        }
        if !overwrite && place.store.find(&url).map_err(failed)?.is_some() {
            return Err(file_exists(path));
        }
        if place.store.has_directories() {
            place.remove_dead_drafts(&place.markers().unwrap_or_default());
        }
        let upload = place.store.upload(&url, &place.at(&place.owner.marker(DRAFT))).map_err(failed)?;
        Ok(Self { place, url, overwrite, upload })
    }
}

impl PendingFile for RemoteFile {
    fn write(&mut self, content: Content) -> Result<()> {
        content(&mut self.upload)?;
        self.upload.finish().map(drop).map_err(|cause| io_error("write", self.url.as_ref(), cause))
    }

    fn publish(self: Box<Self>) -> Result<()> {
        let Self { place, url, overwrite, upload } = *self;
        let (kind, failed) = (format!("file{:x}", hash_of(&url)), |cause| io_error("write", url.as_ref(), cause));
        if overwrite {
            return upload.publish(Some(&url)).map_err(failed);
        }
        if !place.claim(&kind).map_err(failed)? {
            return Err(file_exists(url.as_ref()));
        }
        let published = place.store.find(&url).and_then(|old| old.is_none().then(|| upload.publish(None)).transpose());
        // A claim that stays behind holds nobody up once this job has ended.
        let _ = place.release(&kind);
        published.map_err(failed)?.ok_or_else(|| file_exists(url.as_ref()))
    }
}

impl RemoteDirectory {
    pub fn open(store: Arc<dyn Store>, path: &Path, token: &str, mode: WriteMode) -> Result<Self> {
        let (given, listing) = (path.to_string_lossy(), Listing::new(store.clone()).into());
        let place =
            MarkerDirectory { store, url: format!("{}/", given.trim_end_matches('/')), owner: Owner::new(token) };
        let directory = Self {
            uploads: Mutex::default(),
            place,
            is_prefix: given.ends_with('/'),
            listing,
            count: 0.into(),
            is_shared: false.into(),
        };
        if mode != WriteMode::Create && directory.is_a_file()? {
            return Err(directory.failed(io::ErrorKind::NotADirectory.into()));
        }
        directory.recover()?;
        Ok(directory)
    }

    fn failed(&self, cause: io::Error) -> Error {
        io_error("write", self.place.url.as_ref(), cause)
    }

    fn is_a_file(&self) -> Result<bool> {
        let find = || {
            unless_denied(self.place.store.find(self.place.url.trim_end_matches('/')))
                .map_err(|cause| self.failed(cause))
        };
        Ok(!self.is_prefix && find()?.is_some())
    }

    fn forget_listing(&self) {
        *self.listing.lock() = Listing::new(self.place.store.clone());
    }

    /// Takes back what dead jobs had published of their output.
    fn recover(&self) -> Result<()> {
        let MarkerDirectory { store, .. } = &self.place;
        let markers = self.place.markers().map_err(|cause| self.failed(cause))?;
        self.place.remove_dead_drafts(&markers);
        for (name, is_dead) in &markers {
            let Some(Marker { kind: kind @ (CREATE | APPEND), token, .. }) = Marker::parse(name) else { continue };
            if !is_dead && kind == CREATE {
                let message = format!("cannot write {}: another job is creating it", self.place.url);
                let help = "wait for that job; if it died on another machine, wait an hour or delete the directory";
                return Err(Error::new(ErrorKind::Io, message).with_help(help));
            }
            if *is_dead {
                let is_its = |name: &str| {
                    !is_hidden(name) && if kind == CREATE { is_first_name(name) } else { name.contains(token) }
                };
                let files =
                    self.files_below("")?.into_iter().filter(|path| path.rsplit('/').next().is_some_and(is_its));
                let urls = Vec::from_iter(files.map(|path| self.place.at(&path)));
                store
                    .delete(&urls)
                    .and_then(|()| store.delete(&[self.place.at(name)]))
                    .map_err(|cause| self.failed(cause))?;
                self.forget_listing();
            }
        }
        Ok(())
    }

    fn files_below(&self, directory: &str) -> Result<Vec<String>> {
        let Entries { files, directories } = self.entries(directory, true)?;
        let mut paths = Vec::from_iter(files.iter().map(|(name, _)| format!("{directory}{name}")));
        for name in directories.iter().filter(|name| !is_hidden(name)) {
            paths.append(&mut self.files_below(&format!("{directory}{name}/"))?);
        }
        Ok(paths)
    }

    /// After a failure no further file is published.
    fn publish_files(&self, change: &Change) -> io::Result<()> {
        let files = change.partitions.iter().flat_map(|(directory, partition)| {
            partition.names.iter().map(move |name| (format!("{directory}{name}"), partition.model.as_ref()))
        });
        let (files, failure) = (Mutex::new(files), Mutex::new(None));
        let publish_some = || {
            while let Some((path, model)) =
                Some(&files).and_then(|files| files.lock().next()).filter(|_| failure.lock().is_none())
            {
                let upload = self.uploads.lock().remove(&path).expect("it has been written");
                if let Err(cause) = upload.publish(model.map(|model| self.place.at(model)).as_deref()) {
                    failure.lock().get_or_insert(cause);
                }
            }
        };
        std::thread::scope(|scope| (0..REQUESTS_IN_FLIGHT).for_each(|_| drop(scope.spawn(publish_some))));
        failure.into_inner().map_or(Ok(()), Err)
    }

    fn apply(&self, change: &Change) -> Result<()> {
        let (MarkerDirectory { store, owner, .. }, old) =
            (&self.place, HashSet::<&String>::from_iter(&change.obsolete));
        let new = change
            .partitions
            .iter()
            .flat_map(|(directory, partition)| partition.names.iter().map(move |name| format!("{directory}{name}")));
        let new: HashSet<_> = new.collect();
        let unmark = || match change.scope {
            Scope::NewDirectory => store.delete(&[self.place.at(&owner.marker(CREATE))]),
            Scope::Files => store.delete(&[self.place.at(&owner.marker(APPEND))]),
            _ => Ok(()),
        };
        let is_marked = matches!(change.scope, Scope::NewDirectory | Scope::Files);
        if let Err(cause) = self.publish_files(change).and_then(|()| unmark()) {
            let added = Vec::from_iter(new.iter().filter(|path| !old.contains(path)).map(|path| self.place.at(path)));
            let state = match (store.delete(&added).and_then(|()| unmark()).is_ok(), added.len() == new.len()) {
                (true, true) => "it is as it was",
                (true, false) => "each partition has its old rows or its new ones",
                (false, _) if is_marked => {
                    "it may have some of the new rows, which the next job that writes it removes"
                }
                (false, _) => "no row is lost, but a partition may have new rows beside its old ones",
            };
            return Err(self.interrupted(cause, state));
        }
        let is_kept =
            |path: &str| path.rsplit('/').next().is_some_and(|name| name.starts_with(MARKER) || name == SUCCESS);
        let gone = old.iter().filter(|path| !new.contains(**path) && !is_kept(path)).map(|path| self.place.at(path));
        store
            .delete(&Vec::from_iter(gone))
            .map_err(|cause| self.interrupted(cause, "it has all the new rows, but some old ones too"))
    }

    fn interrupted(&self, cause: io::Error, state: &str) -> Error {
        let message = format!("cannot write {}: {cause}; {state}", self.place.url);
        Error::new(ErrorKind::Io, message).with_help("run the job again").with_source(cause)
    }
}

/// Removes the drafts of tasks that failed or were run twice.
impl Drop for RemoteDirectory {
    fn drop(&mut self) {
        let MarkerDirectory { store, url, owner } = &self.place;
        if self.is_shared.load(Relaxed) {
            let is_ours = |name: &String| {
                Marker::parse(name).is_some_and(|marker| marker.kind.starts_with(DRAFT) && marker.token == owner.token)
            };
            let names = store.entries(url).unwrap_or_default().files.into_iter().map(|(name, _)| name);
            let _ = store.delete(&Vec::from_iter(names.filter(is_ours).map(|name| self.place.at(&name))));
        }
    }
}

impl Destination for RemoteDirectory {
    fn exists(&self) -> Result<bool> {
        let has_rows = |directory: &str| -> Result<bool> {
            let Entries { files, .. } = self.entries(directory, false)?;
            Ok(files.iter().any(|(name, size)| *size > 0 && !name.starts_with(MARKER)))
        };
        // Empty directories and their markers are nothing.
        let mut directories = vec![String::new()];
        while let Some(directory) = directories.pop() {
            if has_rows(&directory)? {
                return Ok(true);
            }
            directories
                .extend(self.entries(&directory, false)?.directories.iter().map(|name| format!("{directory}{name}/")));
        }
        self.is_a_file()
    }

    fn entries(&self, directory: &str, wants_all_below: bool) -> Result<Entries> {
        let url = self.place.at(directory);
        let found = self
            .listing
            .lock()
            .entries(&url, wants_all_below)
            .map_err(|cause| io_error("list", url.as_ref(), cause))?;
        let files = found.files.into_iter().map(|(name, handle)| (name, handle.version.len)).collect();
        Ok(Entries { files, directories: found.directories })
    }

    fn write(&self, path: &str, content: Content) -> Result<u64> {
        let (url, draft) =
            (self.place.at(path), self.place.owner.marker(&format!("{DRAFT}{}", self.count.fetch_add(1, Relaxed))));
        let failed = |cause| io_error("write", url.as_ref(), cause);
        let mut upload = self.place.store.upload(&url, &self.place.at(&draft)).map_err(failed)?;
        content(&mut upload)?;
        let len = upload.finish().map_err(failed)?;
        self.uploads.lock().insert(path.to_owned(), upload);
        Ok(len)
    }

    fn share_drafts(&self) -> (OsString, String) {
        self.is_shared.store(true, Relaxed);
        (self.place.at(&format!("{MARKER}{DRAFT}")).into(), self.place.owner.signature())
    }

    fn adopt(&self, path: &str, draft: &Path) -> Result<()> {
        let upload = self.place.store.adopt(&self.place.at(path), &draft.to_string_lossy());
        self.uploads.lock().insert(path.to_owned(), upload.map_err(|cause| self.failed(cause))?);
        Ok(())
    }

    fn swaps_directories(&self) -> bool {
        false
    }

    fn publish(&self, change: &dyn Fn() -> Result<Change>) -> Result<()> {
        self.forget_listing();
        let (change, MarkerDirectory { store, owner, url }) = (change()?, &self.place);
        let unchanged = |cause| self.interrupted(cause, "it is as it was");
        let mark = |kind| store.create_empty(&self.place.at(&owner.marker(kind))).map_err(unchanged);
        match change.scope {
            Scope::NewDirectory => {
                let exists = || table_exists(url.as_ref(), change.partitions.keys().any(|key| !key.is_empty()));
                if !self.place.claim(CLAIM).map_err(unchanged)? {
                    return Err(exists());
                }
                let created = self.exists().and_then(|is_taken| match is_taken {
                    true => Err(exists()),
                    false => mark(CREATE).and_then(|()| self.apply(&change)),
                });
                // A claim that stays behind holds nobody up once this job has ended.
                let _ = self.place.release(CLAIM);
                created
            }
            Scope::Files => mark(APPEND).and_then(|()| self.apply(&change)),
            Scope::WholeDirectory | Scope::WholePartitions => self.apply(&change),
        }
    }
}
