//! A table whose files lie in `key=value` directories, which give some of its columns.
//!
//! The files of one directory are a table of the other columns. It is opened only once a scan needs it.
//! Where the path of each row's file is a column too, every file is such a table.

use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayRef, StringViewArray};
use arrow::buffer::BooleanBuffer;

use super::keys::{Key, keys_above};
use super::stored_file::StoredFile;
use super::{Layout, OpenTable, Paths};
use crate::data::{Chunk, Column, ColumnType, Field, bool_array};
use crate::error::{ErrorKind, Place, Result};
use crate::expr::{Expr, filter};
use crate::operators::Chained;
use crate::runtime::{Job, Output, Pushed, Source};

/// How a format opens some files that hold all the columns of a layout.
pub trait OpenFiles: Fn(Vec<StoredFile>, Layout, &Job) -> Result<Arc<dyn OpenTable>> + Send + Sync + 'static {}

impl<F: Fn(Vec<StoredFile>, Layout, &Job) -> Result<Arc<dyn OpenTable>> + Send + Sync + 'static> OpenFiles for F {}

pub struct HiveTable {
    layout: Layout,
    open_files: Arc<dyn OpenFiles>,
    directories: Vec<Directory>,
    /// Whether the keys become columns of a scan. If not, the format scans something other than the record.
    adds_keys: bool,
    /// Whether a file's path is one more leaf, after those of the layout.
    adds_path: bool,
    estimated_rows: u64,
}

/// Consecutive files under the same keys.
#[derive(Clone)]
struct Directory {
    /// Those that the record has, innermost first, each with the position of its column in the layout.
    keys: Vec<(usize, Key)>,
    files: Vec<StoredFile>,
    opened: OnceLock<Result<Opened>>,
}

#[derive(Clone)]
struct Opened {
    table: Arc<dyn OpenTable>,
    /// The leaves that the files lack, and the one value of each.
    constants: Vec<(usize, ArrayRef)>,
}

/// Lists the files of `paths`, and opens them with `open_files`.
pub fn open_paths(
    paths: &Paths,
    layout: &Layout,
    adds_keys: bool,
    job: &Job,
    open_files: impl OpenFiles,
) -> Result<Arc<dyn OpenTable>> {
    let files =
        paths.list_for(job)?.into_iter().map(|listed| (keys_above(&listed.file.path, listed.depth), listed.file));
    HiveTable::new(files, layout, adds_keys, open_files).finish(paths, job)
}

fn columns_of(keys: Vec<Key>, layout: &Layout) -> Vec<(usize, Key)> {
    let mut columns: Vec<(usize, Key)> = Vec::new();
    let names: Vec<_> = layout.columns.iter().map(|column| column.name()).collect();
    for key in keys {
        if let Ok(Some(position)) = layout.find_names(&[&key.name], &names)[0]
            && layout.own_presences(&layout.columns[position]).is_some()
            && columns.iter().all(|&(taken, _)| taken != position)
        {
            columns.push((position, key));
        }
    }
    columns
}

impl HiveTable {
    /// Each file comes with its keys, innermost first.
    pub fn new(
        files: impl Iterator<Item = (Vec<Key>, StoredFile)>,
        layout: &Layout,
        adds_keys: bool,
        open_files: impl OpenFiles,
    ) -> Self {
        let mut directories: Vec<Directory> = Vec::new();
        for (keys, file) in files {
            let keys = columns_of(keys, layout);
            match directories.last_mut() {
                Some(last) if last.keys == keys => last.files.push(file),
                _ => directories.push(Directory { keys, files: vec![file], opened: OnceLock::new() }),
            }
        }
        let (layout, open_files) = (layout.clone(), Arc::new(open_files));
        Self { layout, open_files, directories, adds_keys, adds_path: false, estimated_rows: 0 }
    }

    /// The table of the files that `paths` stand for. If it adds no column to them, that is the format's own.
    pub fn finish(mut self, paths: &Paths, job: &Job) -> Result<Arc<dyn OpenTable>> {
        if paths.is_column {
            (self.adds_path, self.directories) = (true, self.directories.iter().flat_map(Directory::by_file).collect());
        } else if let [only] = &mut self.directories[..]
            && only.keys.is_empty()
        {
            return (self.open_files)(std::mem::take(&mut only.files), self.layout, job);
        }
        // A fault in this sample matters only if a scan needs the directory.
        let (sample, files) = (&self.directories[0], self.directories.iter().map(|each| each.files.len() as u64).sum());
        let rows = self.open(sample, job).map_or(0, |opened| opened.table.estimated_rows());
        self.estimated_rows = rows.div_ceil(sample.files.len() as u64).max(1).saturating_mul(files);
        Ok(Arc::new(self))
    }

    /// A key in the path that the user gave may be there by chance, so as few of those count as the files need.
    fn open(&self, directory: &Directory, job: &Job) -> Result<Opened> {
        let open = |count: usize| -> Result<Opened> {
            let is_key = |position| directory.keys[..count].iter().any(|&(key, _)| key == position);
            // A key comes before a default.
            let mut layout = directory.keys.iter().fold(self.layout.clone(), |layout, &(key, _)| layout.requiring(key));
            let columns = layout.columns.into_iter().enumerate().filter(|&(position, _)| !is_key(position));
            layout.columns = columns.map(|(_, column)| column).collect();
            let constants = self.constants(directory, count)?;
            Ok(Opened { table: (self.open_files)(directory.files.clone(), layout, job)?, constants })
        };
        let with_fewest_keys = || {
            let mut attempts = (directory.found_keys()..directory.keys.len()).map(open);
            let fits = |outcome: &Result<_>| !outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Schema);
            attempts.find(fits).unwrap_or_else(|| open(directory.keys.len()))
        };
        directory.opened.get_or_init(with_fewest_keys).clone()
    }

    /// The leaves and values of the innermost `count` keys, and of the path.
    fn constants(&self, directory: &Directory, count: usize) -> Result<Vec<(usize, ArrayRef)>> {
        let mut constants = Vec::new();
        for (position, key) in &directory.keys[..count] {
            let (column, file) = (&self.layout.columns[*position], &directory.files[0].path);
            let place = || Place::file(file).and(format_args!("directory `{}=`", key.name));
            let value = key.value_as(column).map_err(|error| error.at(place()))?;
            let presence = |leaf| (leaf, bool_array(BooleanBuffer::new_set(1), value.nulls().cloned()));
            constants.extend(self.layout.own_presences(column).into_iter().flatten().map(presence));
            constants.push((column.leaf, value));
        }
        if self.adds_path {
            let path = StringViewArray::from_iter_values([directory.files[0].path.to_string_lossy()]);
            constants.push((self.layout.leaf_count, Arc::new(path)));
        }
        Ok(constants)
    }

    /// Whether its keys meet those of the filters that need nothing else.
    fn may_match(&self, directory: &Directory, leaves: &[usize], filters: &[Expr]) -> Result<bool> {
        let constants = self.constants(directory, directory.found_keys())?;
        let value_of = |position: usize| constants.iter().position(|&(leaf, _)| leaf == leaves[position]);
        let on_keys = filters_on(filters, |position| value_of(position).is_some());
        let keys = (0..leaves.len()).map(|position| match value_of(position) {
            Some(key) => Column::Flat(constants[key].1.clone()),
            None => Column::nulls(&ColumnType::Bool, 1),
        });
        // Whether a failure counts depends on the rows that the other filters leave.
        Ok(!filter(&on_keys, Chunk::new(keys.collect(), 1)).is_ok_and(|kept| kept.is_empty()))
    }

    /// The filters that need only the `stored` ones of `leaves`, as a scan of those wants them.
    fn for_files(&self, filters: &[Expr], leaves: &[usize], stored: &[usize]) -> Vec<Expr> {
        let column_at = |position: usize| {
            let column = self.layout.columns.iter().find(|column| column.leaf == leaves[position])?;
            let field = Field::new(column.name(), column.ty.clone(), column.is_nullable());
            Some(Expr::column(stored.binary_search(&column.leaf).ok()?, &field))
        };
        let mut filters = filters_on(filters, |position| column_at(position).is_some());
        filters.retain(|filter| !filter.can_fail());
        let moved = |position| column_at(position).expect("the filters that need another column are gone");
        filters.iter().map(|filter| filter.substitute(&moved)).collect()
    }
}

fn filters_on(filters: &[Expr], is_known: impl Fn(usize) -> bool) -> Vec<Expr> {
    let needs_no_other = |filter: &&Expr| {
        let mut are_known = true;
        filter.for_each_column(&mut |position| are_known &= is_known(position));
        are_known
    };
    filters.iter().filter(needs_no_other).cloned().collect()
}

impl Directory {
    fn by_file(&self) -> impl Iterator<Item = Self> {
        self.files.iter().map(|file| Self {
            keys: self.keys.clone(),
            files: vec![file.clone()],
            opened: OnceLock::new(),
        })
    }

    fn found_keys(&self) -> usize {
        self.keys.partition_point(|(_, key)| key.is_found)
    }
}

impl OpenTable for HiveTable {
    fn estimated_rows(&self) -> u64 {
        self.estimated_rows
    }

    fn can_be_sampled(&self) -> bool {
        let allows =
            |directory: &Directory| matches!(directory.opened.get(), Some(Ok(own)) if own.table.can_be_sampled());
        self.adds_keys && self.directories.iter().all(allows)
    }

    fn is_sampled_at_its_start(&self) -> bool {
        let mut opened = self.directories.iter().filter_map(|directory| directory.opened.get()?.as_ref().ok());
        opened.any(|own| own.table.is_sampled_at_its_start())
    }

    fn parts_to_sample(&self, leaves: &[usize], filters: &[Expr], job: &Job) -> Option<(Arc<dyn OpenTable>, f64)> {
        const SAMPLED_DIRECTORIES: usize = 4;
        // A few directories say nothing of how many values a key has.
        let is_key = |&(key, _): &(usize, Key)| leaves.contains(&self.layout.columns[key].leaf);
        if !self.adds_keys || filters.is_empty() && self.directories[0].keys.iter().any(is_key) {
            return None;
        }
        let may_match = |directory: &&Directory| self.may_match(directory, leaves, filters).unwrap_or(true);
        let left = Vec::from_iter(self.directories.iter().filter(may_match));
        let stride = left.len().div_ceil(SAMPLED_DIRECTORIES).max(1);
        let sampled = Vec::from_iter(left.iter().copied().skip(stride / 2).step_by(stride));
        let rows = job.map(sampled.clone(), |directory| Ok(self.open(directory, job)?.table.estimated_rows())).ok()?;
        let (directories, estimated_rows) = (sampled.into_iter().cloned().collect(), rows.into_iter().sum());
        let (layout, open_files) = (self.layout.clone(), self.open_files.clone());
        let all_files: usize = self.directories.iter().map(|directory| directory.files.len()).sum();
        let share = left.iter().map(|directory| directory.files.len()).sum::<usize>() as f64 / all_files as f64;
        Some((Arc::new(Self { layout, open_files, directories, estimated_rows, ..*self }), share))
    }

    fn can_skip(&self) -> bool {
        self.adds_keys
    }

    fn scan(self: Arc<Self>, leaves: &[usize], job: &Job) -> Result<Arc<dyn Source>> {
        self.scan_where(leaves, &[], job)
    }

    fn scan_where(self: Arc<Self>, leaves: &[usize], filters: &[Expr], job: &Job) -> Result<Arc<dyn Source>> {
        let sources = job.map(self.directories.iter().collect(), |directory| {
            if !self.adds_keys {
                return self.open(directory, job)?.table.scan(leaves, job).map(Some);
            }
            if !self.may_match(directory, leaves, filters)? {
                return Ok(None);
            }
            let Opened { table, constants } = self.open(directory, job)?;
            let value_of = |leaf: usize| constants.iter().find(|(key, _)| *key == leaf).map(|(_, value)| value.clone());
            let stored: Vec<_> = leaves.iter().copied().filter(|&leaf| value_of(leaf).is_none()).collect();
            let keys = leaves.iter().copied().map(value_of).collect();
            let source = table.scan_where(&stored, &self.for_files(filters, leaves, &stored), job)?;
            Ok(Some(Arc::new(WithKeys { source, keys }) as Arc<dyn Source>))
        })?;
        Ok(Arc::new(Chained::new(sources.into_iter().flatten().collect())))
    }
}

struct WithKeys {
    source: Arc<dyn Source>,
    /// For each column of the result its one value, or `None` for the next column of `source`.
    keys: Vec<Option<ArrayRef>>,
}

impl Source for WithKeys {
    fn morsels(&self) -> usize {
        self.source.morsels()
    }

    fn read(&self, morsel: usize, output: Output) -> Pushed {
        self.source.read(morsel, &mut |chunk| {
            let (mut stored, len) = (chunk.columns(), chunk.len());
            let columns = self.keys.iter().filter_map(|key| match key {
                Some(value) => Some(Column::Constant { value: value.clone(), len }),
                None => stored.next(),
            });
            output(Chunk::new(columns.collect(), len))
        })
    }
}
