//! The table of some Parquet files, and the source that cuts them into morsels.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::footer::{Footer, TableLog};
use super::positions::with_wanted_positions;
use super::probe::Probe;
use super::row_group::{LazyChunk, RowGroupReader};
use super::sizing::Sizing;
use super::skip::unskipped_rows;
use super::statistics::ColumnStatistics;
use crate::data::{BufferPool, ColumnType, values};
use crate::error::{Place, Result};
use crate::expr::{Bounds, Expr};
use crate::io::hive_table::open_paths;
use crate::io::stored_file::StoredFile;
use crate::io::{Layout, OpenTable, POSITION, Paths, Table};
use crate::kernels::cast::cast;
use crate::kernels::decimal_width::widen;
use crate::runtime::{Job, Output, Pushed, Source};

/// Keeps the list of morsels short, whatever number of rows a footer claims.
const MAX_MORSELS_PER_ROW_GROUP: usize = 1024;
/// Stock readers share no pages, so every further morsel may decompress the same one again.
const MAX_STOCK_MORSELS_PER_ROW_GROUP: usize = 8;

pub struct ParquetTable {
    paths: Paths,
    layout: Layout,
}

struct OpenParquet {
    layout: Arc<Layout>,
    footers: Vec<Footer>,
}

struct ParquetScan {
    table: Arc<OpenParquet>,
    leaves: Vec<usize>,
    job: Job,
    probe: Option<Probe>,
    /// Whether the latest probe has found rows to skip.
    is_skipping: AtomicBool,
    /// A morsel has one split, or all those in a row whose pages are huge.
    morsels: Vec<Vec<Split>>,
    /// Morsels are taken in rising order, so only the latest row group can have some still to come, and those after it.
    open: Mutex<BTreeMap<RowGroupId, Arc<[LazyChunk]>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RowGroupId {
    file: usize,
    index: usize,
}

struct Split {
    row_group: RowGroupId,
    rows: Range<usize>,
    first_position: Option<usize>,
    sizing: Arc<Sizing>,
}

impl ParquetTable {
    pub fn new(paths: impl Into<Paths>, layout: Layout) -> Self {
        Self { paths: paths.into(), layout }
    }
}

impl Table for ParquetTable {
    fn describe(&self) -> String {
        format!("parquet {:?}", self.paths)
    }

    fn open(&self, job: &Job) -> Result<Arc<dyn OpenTable>> {
        open_paths(&self.paths, &self.layout, true, job, |files, layout, job: &Job| {
            open_files(files, layout, None, job)
        })
    }

    fn with_source_file(&self) -> Option<Arc<dyn Table>> {
        Some(Arc::new(Self::new(self.paths.as_column()?, self.layout.clone())))
    }
}

pub fn open_files(
    files: Vec<StoredFile>,
    layout: Layout,
    log: Option<&dyn TableLog>,
    job: &Job,
) -> Result<Arc<dyn OpenTable>> {
    let footers = job.map(files, |file| Footer::read(file, &layout, log))?;
    Ok(Arc::new(OpenParquet { layout: Arc::new(layout), footers }))
}

impl OpenParquet {
    fn range_of(
        &self,
        leaf: usize,
        has_range: fn(&ColumnType) -> bool,
        will_do: fn(&ColumnStatistics) -> bool,
    ) -> Option<[i128; 2]> {
        let column = self.layout.columns.iter().position(|column| column.leaf == leaf)?;
        let ty = Some(&self.layout.columns[column].ty).filter(|ty| has_range(ty))?;
        let mut ends = Vec::new();
        for footer in &self.footers {
            let statistics = ColumnStatistics::of(footer, column, ty).filter(will_do)?;
            let Bounds { least, greatest, .. } = statistics.of_row_groups()?;
            for known in [least, greatest] {
                let known = if ty.is_wide() { known } else { cast(&known, ty, &ColumnType::Decimal(0)).ok()? };
                ends.extend_from_slice(values::<i128>(&widen(Some(&known).filter(|known| known.null_count() == 0)?)));
            }
        }
        Some([*ends.iter().min()?, *ends.iter().max()?])
    }
}

impl OpenTable for OpenParquet {
    fn estimated_rows(&self) -> u64 {
        self.footers.iter().flat_map(|footer| &footer.row_groups).fold(0, |sum, &rows| sum.saturating_add(rows as u64))
    }

    fn exact_rows(&self) -> Option<u64> {
        self.footers.iter().all(Footer::has_all_rows).then(|| self.estimated_rows())
    }

    fn value_range(&self, leaf: usize) -> Option<[i128; 2]> {
        self.range_of(leaf, |ty| ty.is_integer() || *ty == ColumnType::Date, |_| true)
    }

    fn exact_range(&self, leaf: usize) -> Option<[i128; 2]> {
        self.exact_rows().and(self.range_of(leaf, |ty| !ty.is_float(), |statistics| statistics.are_exact()))
    }

    fn can_be_sampled(&self) -> bool {
        true
    }

    fn can_skip(&self) -> bool {
        true
    }

    fn has_positions(&self) -> bool {
        true
    }

    fn scan(self: Arc<Self>, leaves: &[usize], job: &Job) -> Result<Arc<dyn Source>> {
        self.scan_where(leaves, &[], job)
    }

    fn scan_where(self: Arc<Self>, leaves: &[usize], filters: &[Expr], job: &Job) -> Result<Arc<dyn Source>> {
        let probe = Probe::new(&self.layout, leaves, filters);
        let (leaves, has_positions) = leaves.strip_suffix(&[POSITION]).map_or((leaves, false), |own| (own, true));
        let columns = self.layout.columns_for(leaves);
        for footer in &self.footers {
            footer.binding.check(&columns).map_err(|error| error.at(Place::file(&footer.file.path)))?;
        }
        let flat_rows = job.sizes().task_rows_among(self.estimated_rows() as usize);
        let firsts = starts(
            self.footers.iter().map(|footer| footer.row_groups.iter().copied().fold(0, usize::saturating_add)),
            0,
        );
        let splits = job.map(firsts.enumerate().collect(), |(file, first): (usize, usize)| {
            let footer = &self.footers[file];
            let (present, mut splits) = (Vec::from_iter(footer.binding.present(&columns)), Vec::new());
            let unskipped = unskipped_rows(job, footer, &self.layout, leaves, filters)?;
            let firsts = starts(footer.row_groups.iter().copied(), first);
            for (index, (mut ranges, first)) in unskipped.into_iter().zip(firsts).enumerate() {
                let first_position = has_positions.then_some(first);
                if has_positions {
                    ranges = with_wanted_positions(ranges, first, leaves.len(), filters);
                }
                if ranges.is_empty() {
                    continue;
                }
                let sizing = Arc::new(Sizing::of(job, footer, index, present.clone())?);
                let pieces = if !sizing.is_ordinary() {
                    cut(ranges, flat_rows, 1)
                } else if present.iter().all(|&column| footer.decoder(index, column).is_some()) {
                    cut(ranges, flat_rows, MAX_MORSELS_PER_ROW_GROUP)
                } else {
                    cut(ranges, job.sizes().morsel_rows, MAX_STOCK_MORSELS_PER_ROW_GROUP)
                };
                let row_group = RowGroupId { file, index };
                splits.extend(pieces.into_iter().map(|rows| Split {
                    row_group,
                    rows,
                    first_position,
                    sizing: sizing.clone(),
                }));
            }
            Ok(splits)
        })?;
        let mut morsels: Vec<Vec<Split>> = Vec::new();
        for split in splits.into_iter().flatten() {
            match morsels.last_mut() {
                Some(last) if last[0].sizing.has_huge_pages && split.sizing.has_huge_pages => last.push(split),
                _ => morsels.push(vec![split]),
            }
        }
        Ok(Arc::new(ParquetScan {
            table: self,
            leaves: leaves.to_vec(),
            job: job.clone(),
            probe,
            is_skipping: true.into(),
            morsels,
            open: Mutex::default(),
        }))
    }
}

/// Where each of some stretches starts, given their lengths.
fn starts(lens: impl Iterator<Item = usize>, first: usize) -> impl Iterator<Item = usize> {
    lens.scan(first, |next, len| Some(std::mem::replace(next, next.saturating_add(len))))
}

/// At most `most` pieces, which cover `ranges` and have at least `rows` rows where they can.
fn cut(mut ranges: Vec<Range<usize>>, rows: usize, most: usize) -> Vec<Range<usize>> {
    if ranges.len() > most {
        ranges[0].end = ranges[ranges.len() - 1].end;
        ranges.truncate(1);
    }
    let most_of_each = most / ranges.len().max(1);
    let pieces = ranges.into_iter().flat_map(|range| {
        let len = range.len().div_ceil((range.len() / rows).clamp(1, most_of_each));
        range.clone().step_by(len).map(move |start| start..range.end.min(start + len))
    });
    pieces.collect()
}

impl Source for ParquetScan {
    fn morsels(&self) -> usize {
        self.morsels.len()
    }

    fn read(&self, morsel: usize, output: Output) -> Pushed {
        self.morsels[morsel].iter().try_for_each(|split| {
            let chunks = self.chunks_of(split);
            let earlier: Vec<_> = self.open.lock().extract_if(..split.row_group, |_, _| true).collect();
            drop(earlier);
            let mut reader = self.reader(split);
            if let Some(probe) = self.probe.as_ref().filter(|_| split.sizing.is_ordinary()) {
                if !self.is_skipping.load(Relaxed) {
                    self.decode_instead_of_waiting(morsel, &reader, &chunks);
                }
                reader.rows.start += probe.failing_rows(&reader, &chunks);
                self.is_skipping.store(reader.rows.start > split.rows.start + split.sizing.batch_rows, Relaxed);
            }
            if reader.rows.is_empty() {
                return Ok(self.job.check_stop()?);
            }
            self.decode_instead_of_waiting(morsel, &reader, &chunks);
            reader.read(&chunks, output)
        })
    }
}

impl ParquetScan {
    fn reader<'a>(&'a self, Split { row_group, rows, first_position, sizing }: &'a Split) -> RowGroupReader<'a> {
        RowGroupReader {
            job: &self.job,
            layout: &self.table.layout,
            leaves: &self.leaves,
            footer: &self.table.footers[row_group.file],
            row_group: row_group.index,
            rows: rows.clone(),
            first_position: *first_position,
            sizing,
        }
    }

    fn chunks_of(&self, split: &Split) -> Arc<[LazyChunk]> {
        let unlisted = || split.sizing.passes[0].iter().map(|_| LazyChunk::new()).collect();
        self.open.lock().entry(split.row_group).or_insert_with(unlisted).clone()
    }

    /// Some writers make one page of a whole chunk, and all morsels of a row group would then wait for it in turn.
    ///
    /// So each takes the columns that no other has, and while it still lacks one, those of the next row group.
    fn decode_instead_of_waiting(&self, morsel: usize, own: &RowGroupReader, chunks: &[LazyChunk]) {
        let split = &self.morsels[morsel][0];
        let is_shared = split.rows.len() < own.footer.row_groups[own.row_group];
        if !is_shared || !own.sizing.is_ordinary() || own.try_prepare(chunks, &|| false) || BufferPool::is_tight() {
            return;
        }
        let mut later = self.morsels[morsel + 1..].iter().map(|splits| &splits[0]);
        if let Some(next) =
            later.find(|next| next.row_group != split.row_group).filter(|next| next.sizing.is_ordinary())
        {
            self.reader(next).try_prepare(&self.chunks_of(next), &|| own.try_prepare(chunks, &|| false));
        }
    }
}
