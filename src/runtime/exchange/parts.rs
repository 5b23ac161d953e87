//! Cuts a bucket that is too large for one task's memory into parts that fit, by a fresh hash of the same keys.
//!
//! No hash parts the rows of one key. So each cut also sets aside the key that seems most common, and the part that
//! holds nothing else is handed over whatever its size.

use super::split_into_buckets;
use crate::data::{Field, PoolVec};
use crate::error::Result;
use crate::kernels::hash::{hash_chunk, mix};
use crate::kernels::sort::{Digits, SortColumn, Splitters};
use crate::runtime::{Job, Pile, Pushed};

const MOST_PARTS: usize = 64;

/// The keys that the piles of a bucket were exchanged by.
pub struct BucketKeys {
    order: Vec<SortColumn>,
    /// Where each pile has them.
    columns: Vec<Vec<usize>>,
    /// How many of the first piles a task holds whole. The others stream by.
    held: usize,
}

/// A pile for each of the bucket's, with all the rows of some keys in the order in which they came.
pub struct Part {
    pub piles: Vec<Pile>,
    /// Whether it is too large to load. All its rows then have one key.
    pub is_oversized: bool,
}

impl BucketKeys {
    pub fn new(fields: impl IntoIterator<Item = Field>, columns: Vec<Vec<usize>>, held: usize) -> Self {
        let key = |(column, field)| SortColumn::ascending(column, Field { nullable: true, ..field });
        Self { order: fields.into_iter().enumerate().map(key).collect(), columns, held }
    }

    /// A bucket that fits is its own only part.
    pub fn in_parts(&self, job: &Job, piles: Vec<Pile>, finish: &mut dyn FnMut(Part) -> Pushed) -> Pushed {
        self.visit(job, piles, self.order.is_empty(), 1, finish)
    }

    fn visit(
        &self,
        job: &Job,
        piles: Vec<Pile>,
        is_one_key: bool,
        depth: u64,
        finish: &mut dyn FnMut(Part) -> Pushed,
    ) -> Pushed {
        let (weight, most) = (piles[..self.held].iter().map(Pile::weight).sum::<usize>(), job.sizes().task_bytes);
        if weight <= most || is_one_key {
            job.check_stop()?;
            job.make_room(2 * weight.min(most))?;
            return finish(Part { piles, is_oversized: weight > most });
        }
        let parts = self.cut(job, piles, (2 * weight / most).min(MOST_PARTS), depth)?;
        let mut parts = parts.into_iter().enumerate().filter(|(_, piles)| !piles.iter().all(Pile::is_empty));
        parts.try_for_each(|(part, piles)| crate::stack::grow(|| self.visit(job, piles, part == 0, depth + 1, finish)))
    }

    /// The common key's part, and then `count` others.
    fn cut(&self, job: &Job, piles: Vec<Pile>, count: usize, depth: u64) -> Result<Vec<Vec<Pile>>> {
        let common = self.common_key(&piles)?;
        let mut parts = vec![vec![Pile::default(); piles.len()]; count + 1];
        for (side, pile) in piles.into_iter().enumerate() {
            for block in pile.into_blocks(job.sizes().task_bytes / 2) {
                job.check_stop()?;
                let (chunks, mut part_of_row) = (block.load()?, PoolVec::new());
                for keys in chunks.iter().map(|chunk| chunk.project(&self.columns[side])) {
                    let standings = common.standings(&Digits::new(&keys, &self.order));
                    part_of_row.extend(hash_chunk(&keys).iter().zip(&*standings).map(|(&hash, &[less, not_more])| {
                        let fresh = mix(hash ^ mix(depth)) >> 32;
                        if less < not_more { 0 } else { 1 + ((fresh * count as u64) >> 32) as u8 }
                    }));
                }
                for parcel in split_into_buckets(job, 0, &chunks, &part_of_row, count + 1)? {
                    parts[parcel.bucket][side].0.push(parcel.rows);
                }
            }
        }
        Ok(parts)
    }

    /// A key that has more than half the rows of the largest chunk has their median hash.
    fn common_key(&self, piles: &[Pile]) -> Result<Splitters> {
        let held = piles[..self.held].iter().zip(&self.columns);
        let chunks = held.flat_map(|(pile, columns)| pile.0.iter().map(move |kept| (kept, columns)));
        let (largest, columns) = chunks.max_by_key(|(kept, _)| kept.len()).expect("only rows have weight");
        let keys = largest.load()?.project(columns);
        let (hashes, mut rows) = (hash_chunk(&keys), Vec::from_iter(0..keys.len()));
        let (_, &mut median, _) = rows.select_nth_unstable_by_key(keys.len() / 2, |&row| hashes[row]);
        Ok(Splitters::new(Digits::new(&keys.slice(median, 1), &self.order)))
    }
}
