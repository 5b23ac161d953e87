//! The table of some IPC files. A morsel is a run of one file's batches, or a whole stream.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::file::{IpcFile, columns_in};
use crate::data::Shape;
use crate::error::{Place, Result};
use crate::io::batches::{BatchDecoder, Binding};
use crate::io::hive_table::open_paths;
use crate::io::inference::{infer_row, read_each, union_of};
use crate::io::stored_file::StoredFile;
use crate::io::{Layout, OpenTable, Paths, Table};
use crate::operators::FromFn;
use crate::runtime::{Job, Source, even_runs};

/// Each morsel reads its file's footer and dictionaries again.
const MAX_MORSELS_PER_FILE: usize = 256;

pub struct IpcTable {
    paths: Paths,
    layout: Layout,
}

struct OpenIpc {
    layout: Arc<Layout>,
    files: Vec<(IpcFile, Arc<Binding>)>,
    estimated_rows: OnceLock<u64>,
}

pub fn infer_ipc(paths: &Paths, job: &Job) -> Result<Shape> {
    infer_row(paths, |listed| union_of(read_each(job, listed, |listed| columns_in(&listed.file))?))
}

impl IpcTable {
    pub fn new(paths: Paths, layout: Layout) -> Self {
        Self { paths, layout }
    }
}

impl Table for IpcTable {
    fn describe(&self) -> String {
        format!("ipc {:?}", self.paths)
    }

    fn open(&self, job: &Job) -> Result<Arc<dyn OpenTable>> {
        open_paths(&self.paths, &self.layout, true, job, open_files)
    }

    fn with_source_file(&self) -> Option<Arc<dyn Table>> {
        Some(Arc::new(Self::new(self.paths.as_column()?, self.layout.clone())))
    }
}

fn open_files(files: Vec<StoredFile>, layout: Layout, job: &Job) -> Result<Arc<dyn OpenTable>> {
    let files = job.map(files, |stored| {
        let file = IpcFile::open(stored)?;
        let binding = Binding::for_scan(&layout, file.schema.fields());
        let binding = binding.map_err(|error| error.at(Place::file(&file.stored.path)))?;
        Ok((file, Arc::new(binding)))
    })?;
    Ok(Arc::new(OpenIpc { layout: Arc::new(layout), files, estimated_rows: OnceLock::new() }))
}

/// No footer counts the rows, so the first batch of the largest file stands for all. A fault is left for the scan.
fn estimate_rows(files: &[&IpcFile]) -> u64 {
    let Some(largest) = files.iter().max_by_key(|file| file.version.len) else { return 0 };
    let all_bytes = files.iter().map(|file| file.version.len).sum::<u64>() as f64;
    // Without a count of batches, a value is taken to have eight bytes.
    let mut row_bytes = 8.0 * largest.schema.fields().len().max(1) as f64;
    if let Some(batches @ 1..) = largest.batches {
        let _ = largest.read(0..1, &[], &mut |_, first| {
            row_bytes = largest.version.len as f64 / first.num_rows().max(1) as f64 / batches as f64;
            Ok(())
        });
    }
    (all_bytes / row_bytes).ceil() as u64
}

impl OpenTable for OpenIpc {
    fn estimated_rows(&self) -> u64 {
        *self.estimated_rows.get_or_init(|| estimate_rows(&Vec::from_iter(self.files.iter().map(|(file, _)| file))))
    }

    fn can_be_sampled(&self) -> bool {
        true
    }

    fn is_sampled_at_its_start(&self) -> bool {
        self.files.iter().any(|(file, _)| file.batches.is_none())
    }

    fn scan(self: Arc<Self>, leaves: &[usize], job: &Job) -> Result<Arc<dyn Source>> {
        let (mut decoders, mut morsels) = (Vec::new(), Vec::new());
        for (index, (file, binding)) in self.files.iter().enumerate() {
            let decoder = BatchDecoder::new(&self.layout, binding, leaves);
            decoders.push(decoder.map_err(|error| error.at(Place::file(&file.stored.path)))?);
            morsels.extend(runs_of(file, job.sizes().morsel_bytes).into_iter().map(|batches| (index, batches)));
        }
        let job = job.clone();
        Ok(FromFn::source(morsels.len(), move |morsel, output| {
            let (index, batches) = morsels[morsel].clone();
            let (file, decoder) = (&self.files[index].0, &decoders[index]);
            file.read(batches, decoder.projection(), &mut |number, batch| {
                let place = || Place::file(&file.stored.path).and(format_args!("batch {number}"));
                decoder.push(&job, &batch, &place, output)
            })
        }))
    }
}

fn runs_of(file: &IpcFile, morsel_bytes: usize) -> Vec<Range<usize>> {
    match file.batches {
        Some(batches) => {
            let wanted = file.version.len.div_ceil(morsel_bytes as u64).min(MAX_MORSELS_PER_FILE as u64);
            even_runs(batches, batches.min(wanted as usize))
        }
        None => even_runs(usize::MAX, 1),
    }
}
