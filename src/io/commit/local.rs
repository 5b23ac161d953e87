//! Output on a disk. It is synced, renamed into place, and then its directory is synced.
//!
//! A directory's drafts lie beside the table and not in it. They get their names and their `key=value` directories only
//! once all are complete, in the moment before the rename.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tempfile::TempPath;

use super::draft::{
    DraftDirectory, DraftFile, WriteBack, create_directories, parent_of, remove_dead_drafts, sync_directory,
};
use super::names::SUCCESS;
use super::{Change, Content, Destination, Entries, Partition, PendingFile, Scope, WriteMode};
use super::{file_exists, is_a_directory, permissions, table_exists};
use crate::error::{Error, ErrorKind, Result};
use crate::io::paths::{io_error, partition_root};

/// So many files of a directory stay open, and so can do without a name. Each is synced by itself.
const UNNAMED_FILES: usize = 64;
/// A program may write thousands of single files to one directory, so each looks only this far for dead drafts.
const ENTRIES_PER_FILE: usize = 1024;
/// The lock may be held by the script that started this job, as with `flock TABLE JOB`.
const LONGEST_LOCK_WAIT: Duration = Duration::from_secs(30);

pub struct LocalFile {
    draft: DraftFile,
    path: PathBuf,
    overwrite: bool,
}

impl LocalFile {
    pub fn create(path: &Path, overwrite: bool) -> Result<Self> {
        let existing = path.metadata().ok();
        match &existing {
            Some(metadata) if !metadata.is_file() => return Err(is_a_directory(path)),
            Some(_) if !overwrite => return Err(file_exists(path)),
            _ => {}
        }
        let create = || {
            // Renaming onto a link would replace the link, where the user means the file behind it.
            let path = if existing.is_some() { path.canonicalize()? } else { path.to_owned() };
            let directory = parent_of(&path);
            create_directories(directory)?;
            remove_dead_drafts(directory, ENTRIES_PER_FILE);
            let draft = DraftFile::unnamed_in(directory).map_or_else(|| DraftFile::named_in(directory), Ok)?;
            existing.iter().try_for_each(|old| permissions::copy(old, &draft.path()))?;
            Ok(Self { draft, path, overwrite })
        };
        create().map_err(|cause| io_error("write", path, cause))
    }
}

impl PendingFile for LocalFile {
    fn write(&mut self, content: Content) -> Result<()> {
        let file = self.draft.file().expect("it stays open for its lock");
        content(&mut WriteBack::new(file))?;
        file.sync_all().map_err(|cause| io_error("write", &self.path, cause))
    }

    fn publish(self: Box<Self>) -> Result<()> {
        let Self { draft, path, overwrite } = *self;
        match draft.move_to(&path, overwrite).and_then(|()| sync_directory(parent_of(&path))) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Err(file_exists(&path)),
            outcome => outcome.map_err(|cause| io_error("write", &path, cause)),
        }
    }
}

pub struct LocalDirectory {
    path: PathBuf,
    /// By their paths. They come first, so that they are dropped before their directory.
    files: Mutex<HashMap<String, DraftFile>>,
    drafts: DraftDirectory,
    count: AtomicUsize,
}

impl LocalDirectory {
    pub fn open(given: &Path, mode: WriteMode) -> Result<Self> {
        let open = || {
            let path = given.canonicalize().or_else(|_| std::path::absolute(given))?;
            if path.exists() && !path.is_dir() && mode != WriteMode::Create {
                return Err(io::ErrorKind::NotADirectory.into());
            }
            let table = partition_root(&path);
            let beside = parent_of(table);
            create_directories(beside)?;
            [beside, table].into_iter().for_each(|place| remove_dead_drafts(place, usize::MAX));
            // A table may be a mount point, or lie in a directory that is not ours.
            let changes_only_inside =
                table != path || matches!(mode, WriteMode::Append | WriteMode::OverwritePartitions);
            let drafts = match DraftDirectory::create_in(beside) {
                Ok(drafts) if !changes_only_inside || can_move(drafts.path(), table) => drafts,
                Err(error) if !changes_only_inside => return Err(error),
                _ => DraftDirectory::create_in(table)?,
            };
            Ok(Self { path, files: Mutex::default(), drafts, count: AtomicUsize::new(0) })
        };
        open().map_err(|cause| io_error("write", given, cause))
    }

    /// Moves a partition's files into a directory among the drafts.
    fn stage(&self, directory: &str, partition: &Partition, staged: &Path) -> io::Result<()> {
        let model = partition.model.as_ref().and_then(|model| self.path.join(model).metadata().ok());
        for name in &partition.names {
            let draft = self.files.lock().remove(&format!("{directory}{name}")).expect("it has been written");
            draft.move_to(&staged.join(name), false)?;
            match &model {
                Some(model) => permissions::copy(model, &staged.join(name))?,
                None => permissions::inherit_group(staged, &staged.join(name)),
            }
        }
        // Schedulers wait for this file.
        if self.path.join(&partition.before).join(SUCCESS).exists() {
            File::create(staged.join(SUCCESS))?;
        }
        Ok(())
    }

    /// Creates a directory among the drafts that is to stand for `old`, in `parent`.
    fn stage_directory(&self, staged: &Path, old: &Path, parent: &Path) -> io::Result<()> {
        fs::create_dir(staged)?;
        permissions::inherit_group(parent, staged);
        old.metadata().iter().try_for_each(|old| permissions::copy(old, staged))
    }

    fn replace_whole(&self, change: &Change) -> io::Result<()> {
        let root = self.drafts.path().join("table");
        self.stage_directory(&root, &self.path, parent_of(&self.path))?;
        if self.path.join(SUCCESS).exists() {
            File::create(root.join(SUCCESS))?;
        }
        let mut made = vec![root.clone()];
        for (directory, partition) in &change.partitions {
            let (mut staged, mut old) = (root.clone(), self.path.clone());
            for (name, before) in directory.split_terminator('/').zip(partition.before.split('/')) {
                (staged, old) = (staged.join(name), old.join(before));
                if !staged.exists() {
                    self.stage_directory(&staged, &old, parent_of(&staged))?;
                    made.push(staged.clone());
                } else if staged.ends_with(directory) {
                    // The file system ignores letter case.
                    return Err(io::Error::other(format!("two partitions would be named {directory}")));
                }
            }
            self.stage(directory, partition, &staged)?;
        }
        self.sync(made)?;
        create_directories(parent_of(&self.path))?;
        match change.scope == Scope::WholeDirectory && self.path.exists() {
            true => swap(&root, &self.path)?,
            false => fs::rename(&root, &self.path)?,
        }
        sync_directory(parent_of(&self.path))
    }

    fn change_partitions(&self, change: &Change, done: &mut usize) -> io::Result<()> {
        let staged = |number: usize| self.drafts.path().join(format!("partition-{number}"));
        for (number, (directory, partition)) in change.partitions.iter().enumerate() {
            let target = self.path.join(directory);
            let parent = target.ancestors().skip(1).find(|above| above.exists()).unwrap_or(&self.path);
            self.stage_directory(&staged(number), &target, parent)?;
            self.stage(directory, partition, &staged(number))?;
        }
        self.sync((0..change.partitions.len()).map(staged))?;
        let mut changed = BTreeSet::new();
        for (number, (directory, partition)) in change.partitions.iter().enumerate() {
            let (staged, target) = (staged(number), PathBuf::from_iter(self.path.join(directory).components()));
            changed.extend(
                target
                    .ancestors()
                    .take_while(|above| above.starts_with(parent_of(partition_root(&self.path))))
                    .map(Path::to_owned),
            );
            let create = || fs::create_dir_all(parent_of(&target)).and_then(|()| fs::rename(&staged, &target));
            match if target.exists() { Err(io::ErrorKind::DirectoryNotEmpty.into()) } else { create() } {
                // Another job may have created it just now.
                Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => match change.scope {
                    Scope::WholePartitions if !directory.is_empty() => swap(&staged, &target.canonicalize()?)?,
                    _ => add_files(&staged, &partition.names, &target, directory.is_empty())?,
                },
                created => created?,
            }
            *done += 1;
        }
        // What is left lies outside those partitions: a table's empty file, or a second spelling of a key.
        let is_gone =
            |path: &str| path.match_indices('/').any(|(end, _)| change.partitions.contains_key(&path[..=end]));
        for path in change.obsolete.iter().filter(|path| !is_gone(path)).map(|path| self.path.join(path)) {
            fs::remove_file(&path)?;
            changed.insert(parent_of(&path).to_owned());
        }
        self.sync(changed)
    }

    fn sync(&self, directories: impl IntoIterator<Item = PathBuf>) -> io::Result<()> {
        match cfg!(target_os = "linux") && self.count.load(Relaxed) > UNNAMED_FILES {
            true => self.drafts.sync_file_system(),
            false => directories.into_iter().try_for_each(|directory| sync_directory(&directory)),
        }
    }
}

impl Destination for LocalDirectory {
    fn exists(&self) -> Result<bool> {
        Ok(self.path.exists())
    }

    fn entries(&self, directory: &str, _: bool) -> Result<Entries> {
        let (path, mut entries) = (self.path.join(directory), Entries::default());
        let listed = path.read_dir().and_then(|mut all| {
            all.try_for_each(|entry| {
                let entry = entry?;
                let name = entry.file_name().to_string_lossy().into_owned();
                match entry.metadata() {
                    Ok(metadata) if metadata.is_dir() => entries.directories.push(name),
                    Ok(metadata) => entries.files.push((name, metadata.len())),
                    // Another job has just replaced it.
                    Err(_) => {}
                }
                Ok(())
            })
        });
        match listed {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(io_error("list", &path, cause)),
            _ => Ok(entries),
        }
    }

    fn write(&self, path: &str, content: Content) -> Result<u64> {
        let (failed, is_early) =
            (|cause| io_error("write", &self.path.join(path), cause), self.count.fetch_add(1, Relaxed) < UNNAMED_FILES);
        let unnamed = is_early.then(|| DraftFile::unnamed_in(self.drafts.path())).flatten();
        let mut draft = unnamed.map_or_else(|| DraftFile::named_in(self.drafts.path()), Ok).map_err(failed)?;
        let file = draft.file().expect("it is new");
        let mut writer = WriteBack::new(file);
        content(&mut writer)?;
        let len = writer.len;
        if is_early || !cfg!(target_os = "linux") {
            file.sync_all().map_err(failed)?;
        }
        if let DraftFile::Named(_, file) = &mut draft {
            *file = None;
        }
        self.files.lock().insert(path.to_owned(), draft);
        Ok(len)
    }

    fn share_drafts(&self) -> (OsString, String) {
        (self.drafts.path().join("task-").into(), String::new())
    }

    fn adopt(&self, path: &str, draft: &Path) -> Result<()> {
        let draft = TempPath::try_from_path(draft).map_err(|cause| io_error("write", &self.path.join(path), cause))?;
        self.count.fetch_add(1, Relaxed);
        self.files.lock().insert(path.to_owned(), DraftFile::Named(draft, None));
        Ok(())
    }

    fn swaps_directories(&self) -> bool {
        true
    }

    fn publish(&self, change: &dyn Fn() -> Result<Change>) -> Result<()> {
        let failed = |cause| io_error("write", &self.path, cause);
        // The drafts are made durable before they get names that a reader might find.
        self.sync([]).map_err(failed)?;
        let _lock = lock_table(partition_root(&self.path));
        let (change, mut done) = (change()?, 0);
        let outcome = match change.scope {
            Scope::NewDirectory if self.path.exists() => Err(io::ErrorKind::DirectoryNotEmpty.into()),
            Scope::NewDirectory | Scope::WholeDirectory => self.replace_whole(&change),
            Scope::WholePartitions | Scope::Files => self.change_partitions(&change, &mut done),
        };
        outcome.map_err(|cause| match cause.kind() {
            io::ErrorKind::DirectoryNotEmpty if change.scope == Scope::NewDirectory => {
                table_exists(&self.path, change.partitions.keys().any(|directory| !directory.is_empty()))
            }
            _ if done > 0 => partly_written(&self.path, &change, done, cause),
            _ => failed(cause),
        })
    }
}

fn partly_written(path: &Path, change: &Change, done: usize, cause: io::Error) -> Error {
    let last = change.partitions.keys().nth(done - 1).map_or("", |last| last.trim_end_matches('/'));
    let message = format!(
        "cannot write {}: {cause}; the partitions up to {last:?} have the new rows, and the others are as they were",
        path.display()
    );
    let help = if change.scope == Scope::Files { "append the rows of the others only" } else { "run the job again" };
    Error::new(ErrorKind::Io, message).with_help(help).with_source(cause)
}

/// Jobs publish to a table one at a time, so that none deletes what another has just added.
fn lock_table(table: &Path) -> Option<File> {
    let start = Instant::now();
    loop {
        let directory = File::open(table).ok()?;
        match directory.try_lock() {
            Err(TryLockError::WouldBlock) if start.elapsed() < LONGEST_LOCK_WAIT => {
                std::thread::sleep(Duration::from_millis(2));
                continue;
            }
            locked => locked.ok()?,
        }
        // The job before may have swapped it.
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            if directory.metadata().ok()?.ino() != table.metadata().ok()?.ino() {
                continue;
            }
        }
        return Some(directory);
    }
}

/// Whether a rename leads from the drafts into the table. Only trying it shows two mounts of one file system.
fn can_move(drafts: &Path, table: &Path) -> bool {
    let probe = fs::rename(drafts.join("nothing"), table.join("nothing"));
    probe.is_err_and(|error| error.kind() != io::ErrorKind::CrossesDevices)
}

/// Several files join a partition in one step, by a swap with a directory that also has links to the old ones.
fn add_files(staged: &Path, names: &[String], target: &Path, is_table: bool) -> io::Result<()> {
    let bring_over = |bring: fn(&Path, &Path) -> io::Result<()>, from: &Path, to: &Path| {
        from.read_dir()?.try_for_each(|entry| {
            let name = entry?.file_name();
            if to.join(&name).exists() { Ok(()) } else { bring(&from.join(&name), &to.join(&name)) }
        })
    };
    let is_linked =
        || bring_over(|old, new| fs::hard_link(old, new), target, staged).and_then(|()| sync_directory(staged)).is_ok();
    if names.len() > 1 && !(is_table && staged.starts_with(target)) && is_linked() && exchange(staged, target)? {
        // Another engine may have added a file meanwhile.
        return bring_over(|old, new| fs::rename(old, new), staged, target);
    }
    names.iter().try_for_each(|name| fs::rename(staged.join(name), target.join(name)))
}

/// In one step where the system can. Elsewhere the path is missing for a moment.
fn swap(staged: &Path, path: &Path) -> io::Result<()> {
    if exchange(staged, path)? {
        return Ok(());
    }
    // The old rows must not wait among the drafts, which the next job would remove.
    let aside = parent_of(path).join(format!(".arrowset-old-{}", super::names::new_token()));
    fs::rename(path, &aside)?;
    fs::rename(staged, path).inspect_err(|_| drop(fs::rename(&aside, path)))?;
    fs::rename(&aside, staged)
}

/// Returns whether the system could do it.
fn exchange(first: &Path, second: &Path) -> io::Result<bool> {
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        use rustix::io::Errno;
        match renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE) {
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
            exchanged => return Ok(exchanged.map(|()| true)?),
        }
    }
    Ok(false)
}
