//! Writes rows into `key=value` directories, in order.
//!
//! Rows wait in memory, sorted by directory. Whenever too many do, each directory that has some gets its next file. So
//! memory stays bounded and few files are open, however many directories there are.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::keys::directory_name;
use super::layout::FileColumn;
use super::layout::names::find_name;
use super::text::cells::Cells;
use super::{FileFormat, Layout, PendingDirectory};
use crate::data::{Chunk, ColumnType, Field, PoolVec};
use crate::error::{Error, Result};
use crate::kernels::gather::retain;
use crate::kernels::group::GroupTable;
use crate::kernels::size::ARRAY_BYTES;
use crate::operators::{FromFn, Stored};
use crate::runtime::{Job, Kept, Pile, Pushed, Sink, Source, Stream};

const MOST_WAITING_BYTES: usize = 512 << 20;
/// The morsels that each thread reads between two looks at how much is waiting.
const MORSELS_PER_ROUND: usize = 2;

/// The columns of a record, split into those that name directories and those that stay in the files.
pub struct KeyedOutput {
    keys: Vec<FileColumn>,
    pub stored: Layout,
    /// The record with just the keys.
    in_names: Layout,
}

/// The rows of one chunk, by directory.
pub struct Piece {
    morsel: usize,
    directories: Vec<(String, Kept)>,
}

impl KeyedOutput {
    pub fn new(layout: &Layout, names: &[String]) -> Result<Self> {
        let refuse = |message: String, help: &str| Err(Error::plan(message).at("`partitioned_by`").with_help(help));
        let (mut keys, mut stored) = (Vec::new(), layout.clone());
        for name in names {
            let left: Vec<_> = stored.columns.iter().map(FileColumn::name).collect();
            let Ok(Some(position)) = find_name(name, &left) else {
                return refuse(
                    format!("expected one of `{}`, found `{name}`", left.join("`, `")),
                    "name each column once",
                );
            };
            let key = stored.columns.remove(position);
            if layout.own_presences(&key).is_none() || matches!(key.ty, ColumnType::List(_)) {
                let help = "select a single value into a field that is not inside an `Option` of a record";
                return refuse(format!("column `{name}` cannot name a directory"), help);
            }
            keys.push(key);
        }
        if keys.is_empty() || stored.columns.is_empty() {
            let message = format!("expected some of the {} columns, found {}", layout.columns.len(), keys.len());
            return refuse(message, "name at least one column, and leave at least one for the files");
        }
        let mut in_names = layout.clone();
        in_names.columns.retain(|column| keys.iter().any(|key| key.leaf == column.leaf));
        Ok(Self { keys, stored, in_names })
    }

    /// `format` writes the [`stored`](Self::stored) columns. Returns whether there was any row.
    pub fn write(
        &self,
        job: &Job,
        stream: Stream,
        format: &dyn FileFormat,
        extension: &str,
        target: &PendingDirectory,
    ) -> Result<bool> {
        let (stream, round) = (Arc::new(stream), MORSELS_PER_ROUND * job.threads());
        let most_waiting = MOST_WAITING_BYTES.min(job.memory().limit() / 4);
        let (mut waiting, mut waiting_bytes, mut files) = (Vec::new(), 0, 0);
        for first in (0..stream.morsels()).step_by(round) {
            let (morsels, input) = (round.min(stream.morsels() - first), stream.clone());
            let input = FromFn::source(morsels, move |morsel, output| input.read(first + morsel, output));
            let mut pieces: Vec<_> =
                job.run(&job.stream(input), &Sorting { job, output: self })?.into_iter().flatten().collect();
            pieces.sort_by_key(|piece| piece.morsel);
            waiting_bytes += pieces.iter().map(Piece::bytes).sum::<usize>();
            waiting.append(&mut pieces);
            if waiting_bytes > most_waiting || first + morsels == stream.morsels() && !waiting.is_empty() {
                (waiting_bytes, files) = (0, files + 1);
                write_files(job, &std::mem::take(&mut waiting), format, &file_name(files, extension), target)?;
            }
        }
        Ok(files > 0)
    }

    /// The directory of each row.
    fn directories(&self, chunk: &Chunk) -> Vec<String> {
        let mut paths = vec![String::new(); chunk.len()];
        for key in &self.keys {
            let (name, values) = (key.name(), chunk.column(key.leaf));
            let (cells, valid) = (Cells::format(&values, &key.ty, b""), values.validity());
            for (row, path) in paths.iter_mut().enumerate() {
                let value = valid.as_ref().is_none_or(|valid| valid.is_valid(row)).then(|| cells.get(row));
                *path += &(directory_name(&name, value) + "/");
            }
        }
        paths
    }
}

pub fn file_name(number: usize, extension: &str) -> String {
    format!("part-{number:05}.{extension}")
}

fn write_files(
    job: &Job,
    pieces: &[Piece],
    format: &dyn FileFormat,
    name: &str,
    target: &PendingDirectory,
) -> Result<()> {
    let mut by_directory: BTreeMap<&str, Pile> = BTreeMap::new();
    for (path, rows) in pieces.iter().flat_map(|piece| &piece.directories) {
        by_directory.entry(path).or_default().0.push(rows.clone());
    }
    // Threads that find no file left help with the rows of the others.
    let written = job.map(by_directory.into_iter().collect(), |(directory, rows)| {
        let (file, path) = target.file(&format!("{directory}{name}"))?;
        format.write(job, &job.stream(Arc::new(Stored::from_pile(rows, job.sizes().morsel_rows))), &file, &path)
    });
    written.map(drop)
}

impl Piece {
    fn bytes(&self) -> usize {
        self.directories.iter().map(|(name, rows)| name.len() + rows.bytes() + ARRAY_BYTES).sum()
    }
}

struct Sorting<'a> {
    job: &'a Job,
    output: &'a KeyedOutput,
}

impl Sink for Sorting<'_> {
    type Local = Vec<Piece>;

    fn start(&self) -> Vec<Piece> {
        Vec::new()
    }

    fn push(&self, pieces: &mut Vec<Piece>, morsel: usize, chunk: Chunk) -> Pushed {
        self.output.in_names.check_options(&chunk, false)?;
        let fields: Vec<_> =
            self.output.keys.iter().map(|key| Field::new("", key.ty.clone(), key.is_nullable())).collect();
        let keys: Vec<_> = self.output.keys.iter().map(|key| chunk.column(key.leaf)).collect();
        let mut table = GroupTable::for_bucket(&fields);
        let groups = table.assign(&keys, chunk.len());
        // A counting sort, after which `ranges` has the rows of each group.
        let mut counts = vec![0; table.len()];
        groups.iter().for_each(|&group| counts[group as usize] += 1);
        let starts = counts.iter().scan(0, |next, count| Some(std::mem::replace(next, *next + count)));
        let (mut ranges, mut order) = (Vec::from_iter(starts.map(|start| start..start)), PoolVec::scratch(chunk.len()));
        for (row, &group) in groups.iter().enumerate() {
            let range = &mut ranges[group as usize];
            order[range.end] = row as u32;
            range.end += 1;
        }
        let chunk = retain(&chunk.select(order.into_scalars()));
        let firsts = PoolVec::from_exact(ranges.iter().map(|range| range.start as u32)).into_scalars();
        let rows = ranges.iter().map(|range| Kept::from(chunk.slice(range.start, range.len())));
        let directories: Vec<_> =
            self.output.directories(&chunk.clone().select(firsts)).into_iter().zip(rows).collect();
        self.job.keep_together(directories.iter().map(|(_, rows)| rows))?;
        pieces.push(Piece { morsel, directories });
        Ok(())
    }
}
