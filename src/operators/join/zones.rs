//! Zone maps of the buckets of a sorted side, by which a task finds the few that its own rows can match.
//!
//! A zone is two rows: the least keys and values of some rows, and then the greatest. A bucket has one for its least key,
//! one for the keys in between and one for its greatest key, since only those two keys go on in other buckets.

use std::sync::Arc;

use arrow::buffer::NullBuffer;

use super::{Join, JoinInput};
use crate::data::{Chunk, Column, ColumnType, Field, PoolVec, Rows, values};
use crate::error::Result;
use crate::kernels::bits::set_rows;
use crate::kernels::combine::concat_chunks;
use crate::kernels::compare::CompareOp;
use crate::kernels::gather::copy_of;
use crate::kernels::join::{Operands, comparable_rows, matchable_rows};
use crate::kernels::sort::{NormalizedKeys, SortColumn, sorted_rows};
use crate::kernels::workers::ThisThread;
use crate::operators::FromFn;
use crate::runtime::exchange::MaterializedRows;
use crate::runtime::{Job, Source, SpillableBatches};

/// The zones of a side's buckets.
pub(super) struct ZoneMap {
    buckets: Vec<usize>,
    zones: Zones,
}

/// Zones, in the forms in which they are compared.
pub(super) struct Zones {
    keys: NormalizedKeys,
    values: Vec<NormalizedKeys>,
    /// The order in which the side is sorted.
    keys_and_value: NormalizedKeys,
}

/// The columns of a zone map: the keys, the values, and the bucket. Those of both sides of a join are alike.
pub fn zone_fields(input: &JoinInput) -> Vec<Field> {
    let keys = input.keys.iter().map(|&key| Field { nullable: true, ..input.fields[key].clone() });
    let values = input.compared.iter().map(|value| Field { nullable: false, ..value.field() });
    keys.chain(values).chain([Field::new("bucket", ColumnType::UInt32, false)]).collect()
}

/// The zone map of the build side.
pub fn map_zones(job: &Job, join: &Arc<Join>, rows: Arc<MaterializedRows>) -> Arc<dyn Source> {
    let (job, join) = (job.clone(), join.clone());
    FromFn::source(rows.len(), move |bucket, output| {
        let zones = zones_of_batches(&job, &join, &join.build, rows.peek(bucket))?;
        let number = Column::Flat(PoolVec::filled(bucket as u32, zones.len()).into_array(None));
        output(Chunk::new(zones.columns().chain([number]).collect(), zones.len()))
    })
}

impl ZoneMap {
    pub fn new(input: &JoinInput, chunks: &[Chunk]) -> Result<Self> {
        let all = concat_chunks(chunks, &zone_fields(input), &ThisThread)?;
        let buckets = all.column(all.width() - 1);
        let buckets = values::<u32>(buckets.source()).iter().step_by(2).map(|&bucket| bucket as usize).collect();
        Ok(Self { buckets, zones: Zones::new(input, &all) })
    }

    /// The buckets that may have a match for a row of the `probe` zones, in order. `ops` have the build side on their left.
    pub fn overlapping(&self, probe: &Zones, ops: &[CompareOp]) -> Vec<usize> {
        let may_match = |own: usize, other: usize| {
            let holds = |op: CompareOp, build: &NormalizedKeys, probe: &NormalizedKeys| {
                let ordering = match op.is_less() {
                    true => build.compare(2 * own, probe, 2 * other + 1),
                    false => build.compare(2 * own + 1, probe, 2 * other).reverse(),
                };
                ordering.is_lt() || ordering.is_eq() && op == op.or_equal()
            };
            let mut values = ops.iter().zip(self.zones.values.iter().zip(&probe.values));
            [CompareOp::LessOrEqual, CompareOp::GreaterOrEqual]
                .iter()
                .all(|&op| holds(op, &self.zones.keys, &probe.keys))
                && values.all(|(&op, (build, probe))| holds(op, build, probe))
        };
        let zones = (0..self.buckets.len()).filter(|&own| (0..probe.len()).any(|other| may_match(own, other)));
        let mut buckets = Vec::from_iter(zones.map(|zone| self.buckets[zone]));
        buckets.dedup();
        buckets
    }

    /// The buckets that have the nearest rows on either side of each row of the `probe` zones, in order.
    ///
    /// Of the rows that are equal they have the first, or else the last.
    pub fn surrounding(&self, probe: &Zones, takes_first: bool) -> Vec<usize> {
        let (own, other) = (&self.zones.keys_and_value, &probe.keys_and_value);
        // The rows of each bucket's least and greatest.
        let mut ends = Vec::<[usize; 2]>::new();
        for zones in self.buckets.chunk_by(|a, b| a == b) {
            let least = ends.last().map_or(0, |[_, greatest]| greatest + 1);
            ends.push([least, least + 2 * zones.len() - 1]);
        }
        let are_equal = |a: usize, b: usize| b < own.rows() && own.compare(a, own, b).is_eq();
        let is_beaten = |&[least, greatest]: &[usize; 2]| {
            are_equal(least, greatest)
                && are_equal(least, if takes_first { least.wrapping_sub(1) } else { greatest + 1 })
        };
        ends.retain(|ends| !is_beaten(ends));
        let Some(last) = other.rows().checked_sub(1) else { return Vec::new() };
        let start = ends.partition_point(|&[least, _]| own.compare(least, other, 0).is_lt()).saturating_sub(1);
        let mut end = ends.partition_point(|&[_, greatest]| own.compare(greatest, other, last).is_le()) + 1;
        end += usize::from(ends.get(end).is_some_and(|&[least, _]| are_equal(least, ends[end - 1][1])));
        ends.iter().take(end).skip(start).map(|[least, _]| self.buckets[least / 2]).collect()
    }
}

impl Zones {
    pub fn of_rows(join: &Join, input: &JoinInput, rows: &Chunk) -> Result<Self> {
        Ok(Self::new(input, &zones_of(input, &matchable(join, input.operands(rows)?))))
    }

    pub fn of_batches(job: &Job, join: &Join, input: &JoinInput, rows: SpillableBatches) -> Result<Self> {
        Ok(Self::new(input, &zones_of_batches(job, join, input, rows)?))
    }

    fn new(input: &JoinInput, zones: &Chunk) -> Self {
        let (order, keys) = (order_of(input), input.keys.len());
        Self {
            keys: NormalizedKeys::new(zones, &order[..keys]),
            values: order[keys..].chunks(1).map(|value| NormalizedKeys::new(zones, value)).collect(),
            keys_and_value: NormalizedKeys::new(zones, &order[..order.len().min(keys + 1)]),
        }
    }

    fn len(&self) -> usize {
        self.keys.rows() / 2
    }
}

/// The rows of a side, sorted by their keys and values.
pub(super) fn in_order(input: &JoinInput, rows: Chunk) -> Result<Chunk> {
    let Operands { keys, values, .. } = input.operands(&rows)?;
    let operands = Chunk::from_arrays(keys.into_iter().chain(values), rows.len());
    Ok(match sorted_rows(&NormalizedKeys::new(&operands, &order_of(input))) {
        Some(sorted) => rows.select(sorted),
        None => rows,
    })
}

fn order_of(input: &JoinInput) -> Vec<SortColumn> {
    let fields = zone_fields(input).into_iter().take(input.keys.len() + input.compared.len());
    fields.enumerate().map(|(column, field)| SortColumn::ascending(column, field)).collect()
}

/// The keys and the values of the rows that can match at all.
fn matchable(join: &Join, Operands { keys, values, rows }: Operands) -> Chunk {
    let kept = NullBuffer::union(matchable_rows(&keys, join.nulls_equal).as_ref(), comparable_rows(&values).as_ref());
    let all = Chunk::from_arrays(keys.into_iter().chain(values), rows);
    kept.map_or_else(|| all.clone(), |kept| all.clone().select(set_rows(kept.inner())))
}

/// The zones of the zones of some runs are those of all their rows.
fn zones_of_batches(job: &Job, join: &Join, input: &JoinInput, rows: SpillableBatches) -> Result<Chunk> {
    let of_run = |run: SpillableBatches| {
        let rows = concat_chunks(&run.load()?, &input.fields, &ThisThread)?;
        Ok(zones_of(input, &matchable(join, input.operands(&rows)?)))
    };
    let runs = rows.into_runs(job.sizes().task_bytes).into_iter().map(of_run).collect::<Result<Vec<_>>>()?;
    let fields = Vec::from_iter(order_of(input).into_iter().map(|column| column.field));
    Ok(zones_of(input, &concat_chunks(&runs, &fields, &ThisThread)?))
}

/// `rows` are keys and values.
fn zones_of(input: &JoinInput, rows: &Chunk) -> Chunk {
    let (order, key_count) = (order_of(input), input.keys.len());
    let keys = NormalizedKeys::new(rows, &order[..key_count]);
    let mut parts = [(); 3].map(|()| PoolVec::new());
    if let Some([least, greatest]) = extremes(&keys, &PoolVec::from_exact(0..rows.len() as u32)) {
        for row in 0..rows.len() {
            let has_key_of = |other: u32| keys.compare(row, &keys, other as usize).is_eq();
            parts[if has_key_of(least) { 0 } else { 1 + usize::from(has_key_of(greatest)) }].push(row as u32);
        }
    }
    let ends = |by: &NormalizedKeys| Rows::from_iter(parts.iter().filter_map(|part| extremes(by, part)).flatten());
    let of_keys = ends(&keys);
    let columns = rows.columns().enumerate().map(|(position, column)| match position < key_count {
        true => column.select(&of_keys),
        false => column.select(&ends(&NormalizedKeys::new(rows, &order[position..=position]))),
    });
    copy_of(&Chunk::new(columns.collect(), of_keys.len()))
}

/// The least and the greatest of some rows.
fn extremes(keys: &NormalizedKeys, rows: &[u32]) -> Option<[u32; 2]> {
    let order = |a: &&u32, b: &&u32| keys.compare(**a as usize, keys, **b as usize);
    Some([*rows.iter().min_by(order)?, *rows.iter().max_by(order)?])
}
