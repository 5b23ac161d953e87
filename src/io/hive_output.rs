//! Writes rows into `key=value` directories, in order, in files of about a target size.
//!
//! Rows wait, sorted by directory, and spill like any others. A directory gets a file once it has enough for one, and
//! another at the end. So the number of files follows the data, and few are open at a time.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use super::commit::{FileName, OutputDirectory};
use super::keys::{Key, directory_names};
use super::layout::FileColumn;
use super::layout::names::find_name;
use super::paths::partition_root;
use super::{FileFormat, Layout};
use crate::data::{Chunk, ColumnType, Field, PoolVec};
use crate::error::{Error, ErrorKind, Result};
use crate::kernels::combine::{BucketOrder, join_chunks, scatter_chunks};
use crate::kernels::gather::retain;
use crate::kernels::group::GroupTable;
use crate::kernels::size::bytes_of;
use crate::operators::slice;
use crate::runtime::exchange::MaterializedRows;
use crate::runtime::{Job, Pushed, Sink, Source, SpillableBatch, SpillableBatches, Stream};

pub const DEFAULT_FILE_BYTES: u64 = 256 << 20;
/// The morsels that each thread reads between two looks at how much is waiting.
const MORSELS_PER_ROUND: usize = 2;
/// No format takes more than this many times the memory of its rows, so fewer rows need not be measured.
const MOST_GROWTH: f64 = 8.0;
/// How much larger than its target a file may be, to spare a small one after it.
const SLACK: f64 = 1.1;

/// The columns of a record, split into those that name directories and those that stay in the files.
pub struct KeyedOutput {
    /// Those that the sink's path has values for come first.
    keys: Vec<FileColumn>,
    /// The names of those values, each with a `/` after it.
    in_path: String,
    pub stored: Layout,
    /// The record with just the keys.
    in_names: Layout,
}

/// How the files of one sink are made.
pub struct Files<'a> {
    pub directory: &'a dyn OutputDirectory,
    /// Of the [`stored`](KeyedOutput::stored) columns.
    pub format: &'a dyn FileFormat,
    pub extension: &'a str,
    pub target_bytes: u64,
}

/// The rows of a directory that are in no file yet.
#[derive(Default)]
struct Waiting {
    rows: VecDeque<SpillableBatch>,
    bytes: usize,
    files: usize,
}

impl KeyedOutput {
    /// `path` may end in `key=value` directories. The files leave those columns out too.
    pub fn new(layout: &Layout, names: &[String], path: &Path) -> Result<Self> {
        let refuse = |message: String, help: &str| Err(Error::plan(message).at("`partitioned_by`").with_help(help));
        let (mut keys, mut stored, mut in_path) = (Vec::new(), layout.clone(), String::new());
        let can_be_key =
            |key: &FileColumn| layout.own_presences(key).is_some() && !matches!(key.ty, ColumnType::List(_));
        for directory in
            path.strip_prefix(partition_root(path)).into_iter().flatten().map(|name| name.to_string_lossy())
        {
            let found = stored
                .columns
                .iter()
                .enumerate()
                .find_map(|(position, column)| Some((position, Key::respelt(&directory, column)?)));
            if let Some((position, name)) = found.filter(|&(position, _)| can_be_key(&stored.columns[position]))
                && stored.columns.len() > names.len() + 1
            {
                keys.push(stored.columns.remove(position));
                in_path += &format!("{name}/");
            }
        }
        for name in names {
            let left: Vec<_> = stored.columns.iter().map(FileColumn::name).collect();
            let Ok(Some(position)) = find_name(name, &left) else {
                let help = "name each column once, and none that the path has a value for";
                return refuse(format!("expected one of `{}`, found `{name}`", left.join("`, `")), help);
            };
            let key = stored.columns.remove(position);
            if !can_be_key(&key) {
                let help = "select a single value into a field that is not inside an `Option` of a record";
                return refuse(format!("column `{name}` cannot name a directory"), help);
            }
            keys.push(key);
        }
        if stored.columns.is_empty() && !keys.is_empty() {
            let message = format!("expected some of the {} columns, found {}", layout.columns.len(), keys.len());
            return refuse(message, "leave at least one for the files");
        }
        let mut in_names = layout.clone();
        in_names.columns.retain(|column| keys.iter().any(|key| key.leaf == column.leaf));
        Ok(Self { keys, in_path, stored, in_names })
    }

    /// The columns that name directories below the sink's path.
    pub fn keys(&self) -> &[FileColumn] {
        &self.keys[self.in_path.matches('/').count()..]
    }

    /// Whether the rows can go to their files as they come.
    pub fn is_plain(&self) -> bool {
        self.keys.is_empty()
    }

    /// Returns the path and the size of each file.
    pub fn write(&self, job: &Job, stream: Stream, files: &Files) -> Result<Vec<(String, u64)>> {
        let (stream, round) = (Arc::new(stream), MORSELS_PER_ROUND * job.threads());
        let (mut waiting, mut written, mut growth) = (BTreeMap::<String, Waiting>::new(), Vec::new(), None);
        for first in (0..stream.morsels()).step_by(round) {
            let morsels = round.min(stream.morsels() - first);
            let sorted = job.run(&slice(job, &stream, first..first + morsels), &Sorting { job, output: self })?;
            let mut pieces: Vec<_> = sorted.into_iter().flat_map(|sorted| sorted.pieces).collect();
            pieces.sort_by_key(|piece| piece.0);
            for (directory, rows) in pieces.into_iter().flat_map(|piece| piece.1) {
                let own = waiting.entry(directory).or_default();
                own.bytes += rows.bytes();
                own.rows.push_back(rows);
            }
            let large = waiting.values().find(|own| own.bytes as f64 * MOST_GROWTH > files.target_bytes as f64);
            if let Some(large) = large.filter(|_| growth.is_none()) {
                growth = Some(files.growth_of(job, large)?);
            }
            let (file_bytes, is_last) =
                (files.target_bytes as f64 / growth.unwrap_or(MOST_GROWTH), first + morsels == stream.morsels());
            let mut due = Vec::new();
            for (directory, own) in &mut waiting {
                due.extend(own.cut(file_bytes, is_last)?.into_iter().map(|(name, rows)| (directory, name, rows)));
            }
            // Threads that find no file left help with the rows of the others.
            let sizes = job.map(due, |(directory, name, rows)| {
                let bytes: usize = rows.0.iter().map(SpillableBatch::bytes).sum();
                let stream = job.stream(Arc::new(MaterializedRows::from_batches(rows, job.sizes().morsel_rows)));
                let file = files.directory.write(directory, name, files.extension, &mut |file, path| {
                    files.format.write(job, &stream, file, path)
                })?;
                Ok((bytes, file))
            })?;
            if let Some((bytes, (_, size))) = sizes.last() {
                growth = Some(*size as f64 / (*bytes).max(1) as f64);
            }
            written.extend(sizes.into_iter().map(|(_, file)| file));
        }
        Ok(written)
    }

    /// The directory of each row, from the sink's path.
    fn directories(&self, chunk: &Chunk) -> Result<Vec<String>> {
        let mut paths = vec![String::new(); chunk.len()];
        for key in &self.keys {
            paths
                .iter_mut()
                .zip(directory_names(&chunk.column(key.leaf), key)?)
                .for_each(|(path, name)| *path += &(name + "/"));
        }
        let below_path = |path: String| {
            path.strip_prefix(&self.in_path).map(str::to_owned).ok_or_else(|| {
                Error::new(ErrorKind::Data, format!("a row of {path} is written to {}", self.in_path)).with_help(
                    "filter the rows first, or write to the table with `.partitioned_by(..).overwrite_partitions()`",
                )
            })
        };
        paths.into_iter().map(below_path).collect()
    }
}

impl Files<'_> {
    /// The bytes in a file for each byte in memory, by a trial with the first rows.
    fn growth_of(&self, job: &Job, waiting: &Waiting) -> Result<f64> {
        let (mut sample, mut rows) = (SpillableBatches::default(), 0);
        for kept in &waiting.rows {
            sample.0.push(kept.clone());
            rows += kept.len();
            if rows >= job.sizes().morsel_rows {
                break;
            }
        }
        let (bytes, mut counter) = (sample.0.iter().map(SpillableBatch::bytes).sum::<usize>(), Counter(0));
        let stream = job.stream(Arc::new(MaterializedRows::from_batches(sample, job.sizes().morsel_rows)));
        self.format.write(
            job,
            &stream,
            &mut counter,
            &self.directory.path().join(format!("part{}", self.extension)),
        )?;
        Ok(counter.0 as f64 / bytes.max(1) as f64)
    }
}

struct Counter(usize);

impl Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Waiting {
    /// Takes the rows of the files that are due, each of about `file_bytes` in memory. At the end that is all of them.
    fn cut(&mut self, file_bytes: f64, is_last: bool) -> Result<Vec<(FileName, SpillableBatches)>> {
        let mut files = Vec::new();
        while !self.rows.is_empty() && (is_last || self.bytes as f64 > 1.5 * file_bytes) {
            let left = (self.bytes as f64 / (SLACK * file_bytes)).ceil();
            let rows = self.take(match is_last {
                true if left <= 1.0 => usize::MAX,
                true => self.bytes / left as usize,
                false => file_bytes as usize,
            })?;
            self.files += 1;
            files.push((FileName::Part(self.files, is_last && self.rows.is_empty()), rows));
        }
        Ok(files)
    }

    /// At least one row.
    fn take(&mut self, mut bytes: usize) -> Result<SpillableBatches> {
        let mut taken = SpillableBatches::default();
        while let Some(mut kept) = self.rows.pop_front_if(|_| bytes > 0 || taken.0.is_empty()) {
            self.bytes -= kept.bytes();
            let rows = (kept.len() as f64 * bytes as f64 / kept.bytes().max(1) as f64).ceil().max(1.0) as usize;
            if rows < kept.len() {
                let chunk = kept.load()?;
                let rest = SpillableBatch::from(chunk.slice(rows, chunk.len() - rows));
                self.bytes += rest.bytes();
                self.rows.push_front(rest);
                (kept, bytes) = (chunk.slice(0, rows).into(), 0);
            }
            bytes = bytes.saturating_sub(kept.bytes());
            taken.0.push(kept);
        }
        Ok(taken)
    }
}

/// Sorts a morsel's rows by directory, many chunks at a time, so that a small partition's pieces are not tiny.
struct Sorting<'a> {
    job: &'a Job,
    output: &'a KeyedOutput,
}

#[derive(Default)]
struct Sorted {
    unsorted: Vec<Chunk>,
    bytes: usize,
    /// Each with its morsel.
    pieces: Vec<(usize, Vec<(String, SpillableBatch)>)>,
}

impl Sink for Sorting<'_> {
    type Local = Sorted;

    fn start(&self) -> Sorted {
        Sorted::default()
    }

    fn push(&self, sorted: &mut Sorted, morsel: usize, chunk: Chunk) -> Pushed {
        self.output.in_names.check_options(&chunk, false)?;
        sorted.bytes += bytes_of(&chunk);
        sorted.unsorted.extend((!chunk.is_empty()).then(|| retain(&chunk)));
        if sorted.bytes > self.job.sizes().task_bytes / 4 {
            self.end_morsel(sorted, morsel)?;
        }
        Ok(())
    }

    fn end_morsel(&self, sorted: &mut Sorted, morsel: usize) -> Result<()> {
        let (chunks, keys) = (std::mem::take(&mut sorted.unsorted), &self.output.keys);
        sorted.bytes = 0;
        if chunks.is_empty() {
            return Ok(());
        }
        let (chunk, ranges) = if keys.is_empty() {
            let chunk = join_chunks(&chunks)?;
            (chunk.clone(), Vec::from_iter(std::iter::once(0..chunk.len())))
        } else {
            let fields = Vec::from_iter(keys.iter().map(|key| Field::new("", key.ty.clone(), key.is_nullable())));
            let (mut table, mut groups) = (GroupTable::for_bucket(&fields), PoolVec::<u32>::new());
            for chunk in &chunks {
                groups.extend_from_slice(
                    &table.assign(&Vec::from_iter(keys.iter().map(|key| chunk.column(key.leaf))), chunk.len()),
                );
            }
            let places = BucketOrder::new(&groups, table.len());
            (scatter_chunks(&chunks, &places)?, places.ranges().collect())
        };
        let firsts = PoolVec::from_exact(ranges.iter().map(|range| range.start as u32)).into_scalars();
        let rows = ranges.iter().map(|range| SpillableBatch::from(chunk.slice(range.start, range.len())));
        let directories: Vec<_> =
            self.output.directories(&chunk.clone().select(firsts))?.into_iter().zip(rows).collect();
        self.job.keep_together(directories.iter().map(|(_, rows)| rows))?;
        sorted.pieces.push((morsel, directories));
        Ok(())
    }
}
