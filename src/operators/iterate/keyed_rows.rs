//! One bucket of a solution set: an index from each key to its current row.
//!
//! Arrow arrays cannot change, so new rows are appended as a run and the index is pointed at them. Whenever a run has
//! grown to half the one before it, the two are merged and their replaced rows dropped. That keeps the runs few, the
//! dead rows fewer than the live ones, and the copying per changed row logarithmic.

use arrow::buffer::BooleanBuffer;

use crate::data::{Chunk, Column, Field, PoolVec, Rows};
use crate::error::Result;
use crate::kernels::bits::set_rows;
use crate::kernels::combine::concat_chunks;
use crate::kernels::gather::{copy_of, gather_values};
use crate::kernels::group::GroupTable;
use crate::kernels::workers::ThisThread;
use crate::runtime::SpillableBatches;

pub(super) struct KeyedRows {
    fields: Vec<Field>,
    keys: GroupTable,
    /// For each key, the place of its row among the rows of all runs.
    places: PoolVec<u32>,
    runs: Vec<Run>,
}

struct Run {
    first_place: u32,
    rows: Chunk,
    key_of_row: PoolVec<u32>,
}

impl Run {
    fn end(&self) -> u32 {
        self.first_place + self.rows.len() as u32
    }
}

impl KeyedRows {
    pub fn new(fields: &[Field], key_fields: &[Field]) -> Self {
        // The keys that are looked up may be null even if these never are.
        let key_fields: Vec<_> = key_fields.iter().map(|key| Field { nullable: true, ..key.clone() }).collect();
        Self {
            fields: fields.to_vec(),
            keys: GroupTable::for_bucket(&key_fields),
            places: PoolVec::new(),
            runs: Vec::new(),
        }
    }

    pub fn insert(&mut self, chunks: &[Chunk], keys: &[usize]) -> Result<()> {
        let mut key_of_row = PoolVec::new();
        for chunk in chunks {
            key_of_row
                .extend_from_slice(&self.keys.assign(&chunk.project(keys).columns().collect::<Vec<_>>(), chunk.len()));
        }
        self.places.resize(self.keys.len(), 0);
        self.append(chunks, key_of_row)?;
        while let [.., earlier, last] = &self.runs[..]
            && 2 * last.rows.len() >= earlier.rows.len()
        {
            let (mut chunks, mut key_of_row) = (Vec::new(), PoolVec::new());
            for run in self.runs.split_off(self.runs.len() - 2) {
                let live = self.live_rows(&run);
                key_of_row.extend_from_slice(&gather_values(&run.key_of_row, &live));
                chunks.push(run.rows.select(live.into_scalars()));
            }
            self.append(&chunks, key_of_row)?;
        }
        Ok(())
    }

    /// The rows with any of the given keys, once each.
    pub fn find(&mut self, keys: SpillableBatches) -> Result<Vec<Chunk>> {
        let mut places = Vec::new();
        for chunk in keys.into_chunks() {
            let chunk = chunk?;
            let found = self.keys.find(&chunk.columns().collect::<Vec<_>>(), chunk.len());
            places.extend(found.iter().map(|&key| self.places[key as usize]));
        }
        let places = ascending_once(places, self.runs.last().map_or(0, Run::end) as usize);
        let rows_of = |run: &Run| {
            let own = &places[places.partition_point(|&place| place < run.first_place)
                ..places.partition_point(|&place| place < run.end())];
            run.rows.clone().select(PoolVec::from_exact(own.iter().map(|place| place - run.first_place)).into_scalars())
        };
        Ok(self.runs.iter().map(rows_of).collect())
    }

    pub fn all(&self) -> Vec<Chunk> {
        self.runs.iter().map(|run| run.rows.clone().select(self.live_rows(run).into_scalars())).collect()
    }

    /// The current rows, each with its keys after its fields.
    pub fn into_rows_and_keys(self) -> Vec<Chunk> {
        let live: Vec<_> = self.runs.iter().map(|run| self.live_rows(run)).collect();
        let keys = self.keys.into_keys();
        let with_keys = |(run, live): (Run, PoolVec<u32>)| {
            let key_of_row = gather_values(&run.key_of_row, &live).into_scalars();
            let keys = keys.iter().map(|key| Column::Flat(key.clone()).select(&key_of_row));
            Chunk::new(run.rows.select(live.into_scalars()).columns().chain(keys).collect(), key_of_row.len())
        };
        self.runs.into_iter().zip(live).map(with_keys).collect()
    }

    fn append(&mut self, chunks: &[Chunk], key_of_row: PoolVec<u32>) -> Result<()> {
        let first_place = self.runs.last().map_or(0, Run::end);
        key_of_row.iter().zip(first_place..).for_each(|(&key, place)| self.places[key as usize] = place);
        // Strings are copied, or each round would leave behind the buffers that its few rows came from.
        let rows = copy_of(&concat_chunks(chunks, &self.fields, &ThisThread)?);
        self.runs.push(Run { first_place, rows, key_of_row });
        Ok(())
    }

    fn live_rows(&self, run: &Run) -> PoolVec<u32> {
        let rows = run.key_of_row.iter().zip(0..);
        rows.filter(|&(&key, row)| self.places[key as usize] == run.first_place + row).map(|(_, row)| row).collect()
    }
}

/// `places` are below `end`. The time is in proportion to their number either way.
fn ascending_once(mut places: Vec<u32>, end: usize) -> Rows {
    if places.len() < end / 256 {
        places.sort_unstable();
        places.dedup();
        return places.into();
    }
    let mut bits = PoolVec::filled(0_u64, end.div_ceil(64));
    places.into_iter().for_each(|place| bits[place as usize / 64] |= 1 << (place % 64));
    set_rows(&BooleanBuffer::new(bits.into_buffer(), 0, end))
}
