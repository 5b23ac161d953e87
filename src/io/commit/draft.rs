//! Drafts on a disk. They have no name where the system allows it, and otherwise one that no reader looks for.
//!
//! A job holds a lock on each draft that has a name. One whose lock is free was left by a dead job, and is removed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempDir, TempPath};

const PREFIX: &str = ".arrowset-draft-";
/// The disk is told to start on what has been written after each so many bytes, so that little is left for the sync.
const WRITE_BACK_BYTES: u64 = 8 << 20;

pub enum DraftFile {
    Unnamed(File),
    /// It stays open if it holds its own lock.
    Named(TempPath, Option<File>),
}

/// A private directory for drafts, which is removed with all that it holds.
pub struct DraftDirectory {
    directory: TempDir,
    handle: Option<File>,
}

/// Writes a file, and keeps the disk at work meanwhile.
pub struct WriteBack<'a> {
    file: &'a File,
    pub len: u64,
    started: u64,
}

impl DraftFile {
    pub fn unnamed_in(directory: &Path) -> Option<Self> {
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{Mode, OFlags};
            let file =
                rustix::fs::open(directory, OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, Mode::from(0o666));
            file.ok().map(File::from).filter(|file| descriptor_path(file).exists()).map(Self::Unnamed)
        }
        #[cfg(not(target_os = "linux"))]
        None
    }

    pub fn named_in(directory: &Path) -> io::Result<Self> {
        loop {
            // Opened the ordinary way, as a temporary file's own mode would keep the output from other users.
            let (file, path) =
                Builder::new().prefix(PREFIX).make_in(directory, |name| File::create_new(name))?.into_parts();
            if is_ours(&file, &path) {
                return Ok(Self::Named(path, Some(file)));
            }
        }
    }

    pub fn path(&self) -> PathBuf {
        match self {
            Self::Unnamed(file) => descriptor_path(file),
            Self::Named(path, _) => path.to_path_buf(),
        }
    }

    /// `None` once it is closed.
    pub fn file(&self) -> Option<&File> {
        match self {
            Self::Unnamed(file) => Some(file),
            Self::Named(_, file) => file.as_ref(),
        }
    }

    /// Gives it a name on the same file system. Fails if that is taken, unless it may `replace` what is there.
    pub fn move_to(self, path: &Path, replace: bool) -> io::Result<()> {
        match (self, replace) {
            (Self::Named(draft, _lock), true) => Ok(draft.persist(path)?),
            (Self::Named(draft, _lock), false) => Ok(draft.persist_noclobber(path)?),
            (Self::Unnamed(file), false) => link(&file, path),
            (Self::Unnamed(file), true) => match link(&file, path) {
                // No system call gives an unnamed file the place of another.
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    let _ = file.try_lock();
                    let named = Builder::new().prefix(PREFIX).make_in(parent_of(path), |name| link(&file, name))?;
                    Ok(named.into_temp_path().persist(path)?)
                }
                linked => linked,
            },
        }
    }
}

#[cfg(target_os = "linux")]
fn descriptor_path(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file)).into()
}

#[cfg(not(target_os = "linux"))]
fn descriptor_path(_: &File) -> PathBuf {
    unreachable!("only Linux has unnamed files")
}

#[cfg(target_os = "linux")]
fn link(file: &File, path: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, linkat};
    Ok(linkat(CWD, descriptor_path(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(not(target_os = "linux"))]
fn link(_: &File, _: &Path) -> io::Result<()> {
    unreachable!("only Linux has unnamed files")
}

impl DraftDirectory {
    pub fn create_in(parent: &Path) -> io::Result<Self> {
        loop {
            let directory = Builder::new().prefix(PREFIX).tempdir_in(parent)?;
            let handle = File::open(&directory).ok();
            if handle.as_ref().map_or(cfg!(windows), |handle| is_ours(handle, directory.path())) {
                super::permissions::make_private(directory.path())?;
                return Ok(Self { directory, handle });
            }
        }
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// Syncs its whole file system, which is one wait where thousands of files would each need their own.
    pub fn sync_file_system(&self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        self.handle.as_ref().map(rustix::fs::syncfs).transpose()?;
        Ok(())
    }
}

/// Locks a new draft. Another job may have removed it just before.
fn is_ours(file: &File, path: &Path) -> bool {
    let _ = file.lock();
    path.exists()
}

/// Removes dead jobs' drafts among the first `most` entries of a directory.
pub fn remove_dead_drafts(directory: &Path, most: usize) {
    for entry in directory.read_dir().into_iter().flatten().flatten().take(most) {
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && let Ok(kind) = entry.file_type()
            && (kind.is_dir() || kind.is_file())
            && let Ok(draft) = File::open(entry.path())
            && draft.try_lock().is_ok()
        {
            let _ = if kind.is_dir() { fs::remove_dir_all(entry.path()) } else { fs::remove_file(entry.path()) };
        }
    }
}

pub fn parent_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes its entries durable. Windows cannot, and a directory that may only be written cannot be opened.
pub fn sync_directory(path: &Path) -> io::Result<()> {
    match File::open(path).and_then(|directory| directory.sync_all()) {
        Err(error) if matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::InvalidInput) => Ok(()),
        outcome => outcome,
    }
}

/// Creates a directory and those above it, durably.
pub fn create_directories(path: &Path) -> io::Result<()> {
    let new = Vec::from_iter(path.ancestors().take_while(|path| !path.as_os_str().is_empty() && !path.exists()));
    fs::create_dir_all(path)?;
    new.into_iter().try_for_each(|new| sync_directory(parent_of(new)))
}

impl<'a> WriteBack<'a> {
    pub fn new(file: &'a File) -> Self {
        Self { file, len: 0, started: 0 }
    }
}

impl Write for WriteBack<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.file.write(bytes)?;
        self.len += count as u64;
        let end = self.len - self.len % WRITE_BACK_BYTES;
        if end > self.started {
            #[cfg(target_os = "linux")]
            {
                let (descriptor, len) = (std::os::fd::AsRawFd::as_raw_fd(self.file), end - self.started);
                // SAFETY: the call takes no memory. A failure shows again in the sync.
                unsafe { libc::sync_file_range(descriptor, self.started as _, len as _, libc::SYNC_FILE_RANGE_WRITE) };
            }
            self.started = end;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
