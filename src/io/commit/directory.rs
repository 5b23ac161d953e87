//! A directory that a job writes: what its files are called, and which of the old ones they replace.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::local::LocalDirectory;
use super::names::{EMPTY_TABLE, LOGGED, is_bookkeeping, is_empty_table, is_part, new_token};
use super::remote::RemoteDirectory;
use super::{
    Change, Destination, DraftLocation, Entries, FileContent, OutputDirectory, Partition, Scope, TaskFile, WriteMode,
    table_exists, would_delete,
};
use crate::error::{Error, ErrorKind, Result};
use crate::io::keys::{Key, is_partition};
use crate::io::paths::partition_root;
use crate::io::selector::is_hidden;
use crate::io::stores::Stores;
use crate::io::walk::TABLE_LOGS;
use crate::io::{FileColumn, Layout};

/// A directory whose new files vanish unless they are published.
pub struct PendingDirectory {
    path: PathBuf,
    destination: Box<dyn Destination>,
    mode: WriteMode,
    /// The columns that name its subdirectories, outermost first.
    keys: Vec<FileColumn>,
    /// Whether a log says which files count, so that those already there mean nothing.
    is_logged: bool,
    token: String,
    /// For each directory, its subdirectories by the names that we would give them.
    spellings: Mutex<HashMap<String, Arc<Spellings>>>,
    written: Mutex<BTreeMap<String, Partition>>,
}

type Spellings = BTreeMap<String, Vec<String>>;

/// Which of its directory's files one is.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum FileName {
    /// Its number from 1, and whether no other follows.
    Part(usize, bool),
    /// That of a logical partition.
    Numbered(usize),
    /// The only file of a partitioned table without rows.
    EmptyTable,
}

impl PendingDirectory {
    /// Fails now, before any work is done, if the path is taken or cannot be written.
    pub fn create(stores: &Stores, path: &Path, mode: WriteMode, keys: Vec<FileColumn>) -> Result<Self> {
        let directory = Self::open(stores, path, mode, keys, false)?;
        match mode {
            WriteMode::Create if directory.destination.exists()? => Err(table_exists(path, !directory.keys.is_empty())),
            WriteMode::Create => Ok(()),
            WriteMode::Append | WriteMode::OverwritePartitions => directory.check_keys(),
            WriteMode::Overwrite | WriteMode::OverwriteTable => directory.replaceable("").map(drop),
        }?;
        Ok(directory)
    }

    /// For a table with a log, to which files are only ever added.
    #[cfg(feature = "delta")]
    pub fn logged(stores: &Stores, path: &Path, keys: Vec<FileColumn>) -> Result<Self> {
        Self::open(stores, path, WriteMode::Append, keys, true)
    }

    fn open(stores: &Stores, path: &Path, mode: WriteMode, keys: Vec<FileColumn>, is_logged: bool) -> Result<Self> {
        let token = new_token() + if is_logged { LOGGED } else { "" };
        let destination: Box<dyn Destination> = match stores.holding(path)? {
            Some(store) => Box::new(RemoteDirectory::open(store, path, &token, mode)?),
            None => Box::new(LocalDirectory::open(path, mode)?),
        };
        let (spellings, written) = Default::default();
        Ok(Self { path: path.to_owned(), destination, mode, keys, is_logged, token, spellings, written })
    }

    pub fn draft_location(&self) -> DraftLocation {
        let (prefix, suffix) = self.destination.share_drafts();
        DraftLocation { path: self.path.clone().into(), prefix, suffix }
    }

    /// Takes the files of all tasks, in order, and numbers those of each partition. Returns their paths and sizes.
    pub fn adopt(&self, files: &[TaskFile]) -> Result<Vec<(String, u64)>> {
        let mut counts = HashMap::<&str, (usize, usize)>::new();
        files.iter().for_each(|file| counts.entry(&file.directory).or_default().1 += 1);
        let mut adopted = Vec::new();
        for TaskFile { directory, name, extension, draft, size } in files {
            let (number, count) = counts.entry(directory).or_default();
            *number += 1;
            let name = if let FileName::Part(..) = name { FileName::Part(*number, number == count) } else { *name };
            let adopt = |path: &str| self.destination.adopt(path, draft.as_ref()).map(|()| *size);
            adopted.push(self.add(directory, name, extension, adopt)?);
        }
        Ok(adopted)
    }

    /// Names a new file. `draft` gets its path from the table, and returns its size.
    fn add(
        &self,
        directory: &str,
        name: FileName,
        extension: &str,
        draft: impl FnOnce(&str) -> Result<u64>,
    ) -> Result<(String, u64)> {
        let before = self.spelt_as_before(directory)?.into_iter().next().unwrap_or_else(|| directory.to_owned());
        // Where just some partitions change, each keeps its name and so changes in one step.
        let directory = if self.scope() == Scope::WholeDirectory { directory.to_owned() } else { before.clone() };
        let name = self.name(&directory, name, extension)?;
        let path = format!("{directory}{name}");
        let size = draft(&path)?;
        self.written.lock().entry(directory).or_insert(Partition { before, ..Partition::default() }).names.push(name);
        Ok((path, size))
    }

    /// Fails if publishing would. Another sink of the job may then be held back too.
    pub fn check(&self) -> Result<()> {
        if self.mode == WriteMode::Overwrite { self.change().map(drop) } else { Ok(()) }
    }

    pub fn publish(self) -> Result<()> {
        self.destination.publish(&|| self.change())
    }

    fn scope(&self) -> Scope {
        match self.mode {
            WriteMode::Create => Scope::NewDirectory,
            WriteMode::Append => Scope::Files,
            WriteMode::OverwritePartitions if !self.keys.is_empty() => Scope::WholePartitions,
            _ => Scope::WholeDirectory,
        }
    }

    fn name(&self, directory: &str, name: FileName, extension: &str) -> Result<String> {
        let is_in_place =
            !self.destination.swaps_directories() && !matches!(self.scope(), Scope::NewDirectory | Scope::Files);
        let old = if is_in_place { self.parts_in(directory)? } else { Vec::new() };
        let token =
            if self.mode == WriteMode::Append || !old.is_empty() { format!("-{}", self.token) } else { String::new() };
        Ok(match (name, &old[..]) {
            // One file takes the place of another in one step.
            (FileName::Part(1, true), [only]) if only.ends_with(extension) && !is_empty_table(only) => only.clone(),
            (FileName::Part(number, _), _) => format!("part{token}-{number:05}{extension}"),
            (FileName::Numbered(number), _) => format!("{number}{token}{extension}"),
            (FileName::EmptyTable, _) => format!("{EMPTY_TABLE}{extension}"),
        })
    }

    fn parts_in(&self, directory: &str) -> Result<Vec<String>> {
        let files = self.destination.entries(directory, false)?.files.into_iter();
        Ok(files.filter(|(name, size)| *size > 0 && !is_hidden(name)).map(|(name, _)| name).collect())
    }

    /// The directories that have the same keys as one of ours. Spark may have written `month=03`, and we `month=3`.
    fn spelt_as_before(&self, directory: &str) -> Result<Vec<String>> {
        if self.mode == WriteMode::Create || self.is_logged {
            return Ok(Vec::new());
        }
        let mut found = vec![String::new()];
        for (name, key) in directory.split_terminator('/').zip(&self.keys) {
            let mut below = Vec::new();
            for parent in &found {
                let spellings = self.spellings_in(parent, key)?;
                below.extend(spellings.get(name).into_iter().flatten().map(|own| format!("{parent}{own}/")));
            }
            found = if below.is_empty() { vec![format!("{}{name}/", found[0])] } else { below };
        }
        Ok(found)
    }

    fn spellings_in(&self, parent: &str, key: &FileColumn) -> Result<Arc<Spellings>> {
        let mut known = self.spellings.lock();
        if !known.contains_key(parent) {
            let mut spellings = Spellings::new();
            for name in self.destination.entries(parent, false)?.directories {
                Key::respelt(&name, key)
                    .into_iter()
                    .for_each(|ours| spellings.entry(ours).or_default().push(name.clone()));
            }
            spellings.values_mut().for_each(|names| names.sort_unstable());
            known.insert(parent.to_owned(), spellings.into());
        }
        Ok(known[parent].clone())
    }

    /// Fails unless the table has the same levels of directories. One path down to a file shows that.
    fn check_keys(&self) -> Result<()> {
        let (mut directory, mut found) = (String::new(), Vec::new());
        let has_files = loop {
            let Entries { directories, .. } = self.destination.entries(&directory, false)?;
            self.refuse_log(&directories)?;
            let has_files = self.parts_in(&directory)?.iter().any(|name| !is_empty_table(name));
            match directories.iter().filter(|name| is_partition(name)).min() {
                Some(name) if !has_files => {
                    found.extend(Key::of(name.as_bytes(), true).map(|key| key.name));
                    directory += &format!("{name}/");
                }
                _ => break has_files,
            }
        };
        let wanted = Vec::from_iter(self.keys.iter().map(FileColumn::name));
        let is_same = |(found, wanted): (&String, &String)| Layout::plain_name(found) == Layout::plain_name(wanted);
        if found.iter().zip(&wanted).all(is_same)
            && (found.len() == wanted.len() || !has_files && found.len() < wanted.len())
        {
            return Ok(());
        }
        let message =
            format!("cannot add to {}: it is partitioned by {found:?}, not by {wanted:?}", self.path.display());
        let same = if found.is_empty() {
            "leave `partitioned_by` out".into()
        } else {
            format!("use `.partitioned_by({found:?})`")
        };
        Err(Error::new(ErrorKind::Io, message)
            .with_help(format!("{same}, or delete all its rows with `.overwrite_table()`")))
    }

    fn refuse_log(&self, directories: &[String]) -> Result<()> {
        let Some((_, format)) = TABLE_LOGS.iter().find(|(log, _)| directories.iter().any(|name| name == log)) else {
            return Ok(());
        };
        let message = format!("cannot write plain files to {}: it is a {format} table", self.path.display());
        Err(Error::new(ErrorKind::Io, message)
            .with_help("write a Delta table with `write_delta`, or choose another path"))
    }

    /// All files below a directory, and whether each has rows. Only what an engine wrote is ever deleted.
    fn replaceable(&self, directory: &str) -> Result<Vec<(String, bool)>> {
        let Entries { files, directories } = self.destination.entries(directory, true)?;
        self.refuse_log(&directories)?;
        let is_in_partition =
            directory.split('/').next().is_some_and(is_partition) || partition_root(&self.path) != self.path;
        let mut found = Vec::new();
        for (name, size) in files {
            let path = format!("{directory}{name}");
            // A store may mark an empty directory with an empty object.
            let is_spare = is_bookkeeping(&path) || size == 0 && is_partition(&name);
            if !is_spare && !(is_part(&name, is_in_partition) && (is_in_partition || directory.is_empty())) {
                let message =
                    format!("cannot replace {}: it holds {path:?}, which is no partition's file", self.path.display());
                return Err(Error::new(ErrorKind::Io, message).with_help("move that away, or choose another path"));
            }
            found.push((path, !is_spare && size > 0));
        }
        for name in directories {
            found.append(&mut self.replaceable(&format!("{directory}{name}/"))?);
        }
        Ok(found)
    }

    fn change(&self) -> Result<Change> {
        let (scope, mut partitions, mut old) = (self.scope(), self.written.lock().clone(), Vec::new());
        self.spellings.lock().clear();
        let mut rewritten = HashSet::new();
        for (directory, partition) in partitions.iter_mut().filter(|_| scope != Scope::NewDirectory && !self.is_logged)
        {
            partition.model =
                self.parts_in(&partition.before)?.first().map(|name| format!("{}{name}", partition.before));
            if !directory.is_empty() {
                let ours =
                    directory.split_terminator('/').zip(&self.keys).filter_map(|(name, key)| Key::respelt(name, key));
                rewritten.extend(self.spelt_as_before(&String::from_iter(ours.map(|name| name + "/")))?);
            }
        }
        match scope {
            Scope::WholeDirectory => old = self.replaceable("")?,
            Scope::WholePartitions => {
                rewritten.iter().try_for_each(|directory| self.replaceable(directory).map(|files| old.extend(files)))?
            }
            Scope::NewDirectory | Scope::Files => {}
        }
        if matches!(scope, Scope::Files | Scope::WholePartitions) && !rewritten.is_empty() {
            old.extend(self.parts_in("")?.into_iter().filter(|name| is_empty_table(name)).map(|name| (name, false)));
        }
        let is_rewritten = |path: &str| path.match_indices('/').any(|(end, _)| rewritten.contains(&path[..=end]));
        let mut vanishing =
            old.iter().filter(|(path, has_rows)| *has_rows && path.contains('/') && !is_rewritten(path));
        if let Some((path, _)) = vanishing.next() {
            if self.mode == WriteMode::Overwrite {
                return Err(would_delete(&self.path, path));
            }
            // Its rows may now be in any file.
            partitions
                .values_mut()
                .for_each(|partition| partition.model = partition.model.take().or(Some(path.clone())));
        }
        Ok(Change { scope, partitions, obsolete: old.into_iter().map(|(path, _)| path).collect() })
    }
}

impl OutputDirectory for PendingDirectory {
    fn path(&self) -> &Path {
        &self.path
    }

    fn write(&self, directory: &str, name: FileName, extension: &str, content: FileContent) -> Result<(String, u64)> {
        let write = |path: &str| self.destination.write(path, &mut |file| content(file, &self.path.join(path)));
        self.add(directory, name, extension, write)
    }

    fn lacks_files(&self) -> Result<bool> {
        let stays = matches!(self.scope(), Scope::Files | Scope::WholePartitions);
        let Entries { files, directories } =
            if stays { self.destination.entries("", false)? } else { Entries::default() };
        let has_old = files.iter().map(|(name, _)| name).chain(&directories).any(|name| !is_hidden(name));
        Ok(self.written.lock().is_empty() && !has_old && !self.is_logged)
    }
}
