//! The first rows of a sort, in memory that does not grow with the input.
//!
//! Each worker keeps its best rows so far, and the last of them turns away almost every row that follows.

use super::{exchange_ranges, sort_ranges};
use crate::data::{Chunk, Column, ColumnType, Field, PoolVec};
use crate::error::Result;
use crate::kernels::combine::concat_chunks;
use crate::kernels::gather::{compact, copy_of, flatten};
use crate::kernels::size::bytes_of;
use crate::kernels::sort::{NormalizedKeys, SortColumn, Splitters, sort_chunk};
use crate::kernels::workers::ThisThread;
use crate::operators::first_rows;
use crate::runtime::exchange::MaterializedRows;
use crate::runtime::{Job, Pushed, Sink, Stream};

/// `limit` must be at least 1. If that many rows would not fit a task's memory, all are sorted.
pub fn top_k(
    job: &Job,
    input: Stream,
    fields: &[Field],
    order: &[SortColumn],
    limit: usize,
) -> Result<MaterializedRows> {
    let row_bytes: usize = fields.iter().map(|field| field.ty.width()).sum();
    if limit.saturating_mul(2 * row_bytes) > job.sizes().task_bytes {
        let ranges = exchange_ranges(job, input.in_partitions(1), order)?;
        return first_rows(job, &sort_ranges(job, ranges.into(), fields, order), limit, false);
    }
    // Kept rows note their morsel, so that ties between workers fall as in a stable sort.
    let morsel = Field::new("morsel", ColumnType::UInt64, false);
    let stable_order = [order, &[SortColumn::ascending(fields.len(), morsel.clone())]].concat();
    let sink = TopK { job, fields: [fields, &[morsel]].concat(), order, stable_order, limit };

    let kept = job.run(&input, &sink)?.into_iter().flat_map(|best| best.chunks);
    let best = sink.best_of(&Vec::from_iter(kept))?;
    let best = best.project(&(0..fields.len()).collect::<Vec<_>>());
    Ok(MaterializedRows::from_batches([best].into_iter().collect(), usize::MAX).reread())
}

struct TopK<'a> {
    job: &'a Job,
    fields: Vec<Field>,
    order: &'a [SortColumn],
    stable_order: Vec<SortColumn>,
    limit: usize,
}

#[derive(Default)]
struct Best {
    chunks: Vec<Chunk>,
    rows: usize,
    /// The last of `limit` rows. A row that only equals it came later, and so loses.
    to_beat: Option<Splitters>,
}

impl TopK<'_> {
    fn best_of(&self, chunks: &[Chunk]) -> Result<Chunk> {
        let sorted = sort_chunk(concat_chunks(chunks, &self.fields, &ThisThread)?, &self.stable_order);
        Ok(copy_of(&sorted.slice(0, self.limit.min(sorted.len()))))
    }
}

impl Sink for TopK<'_> {
    type Local = Best;

    fn start(&self) -> Best {
        Best::default()
    }

    fn push(&self, best: &mut Best, morsel: usize, mut chunk: Chunk) -> Pushed {
        if let Some(to_beat) = &best.to_beat {
            let better = to_beat.rows_before_all(&NormalizedKeys::new(&chunk, self.order));
            if better.is_empty() {
                return Ok(());
            }
            chunk = chunk.select(better.into_scalars());
        }
        let morsel = Column::Flat(PoolVec::filled(morsel as u64, chunk.len()).into_array(None));
        let columns = chunk.columns().map(|column| compact(&flatten(&column)).into());
        best.chunks.push(Chunk::new(columns.chain([morsel]).collect(), chunk.len()));
        best.rows += chunk.len();
        if best.rows >= 2 * self.limit {
            let kept = self.best_of(&best.chunks)?;
            let to_beat = Some(Splitters::new(NormalizedKeys::new(&kept.slice(self.limit - 1, 1), self.order)));
            let bytes = bytes_of(&kept);
            *best = Best { rows: kept.len(), chunks: vec![kept], to_beat };
            self.job.check_memory("a sort that is followed by `first`", 2 * bytes, 0)?;
        }
        Ok(())
    }
}
