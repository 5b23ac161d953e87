//! One bucket of a solution set, which is indexed while memory allows and a log that can spill afterwards.

use super::keyed_rows::KeyedRows;
use crate::data::{Chunk, Field};
use crate::error::Result;
use crate::kernels::gather::retain;
use crate::runtime::exchange::{BucketKeys, SubPartition};
use crate::runtime::{Halt, Job, Output, Pushed, SpillableBatches};

/// The columns of a solution set.
pub(super) struct Columns {
    pub fields: Vec<Field>,
    pub key_fields: Vec<Field>,
}

pub(super) enum Bucket {
    Indexed(Box<KeyedRows>),
    Logged(Log),
}

/// Each row has its keys after its fields, and replaces the earlier rows with those keys.
#[derive(Clone, Default)]
pub(super) struct Log {
    rows: SpillableBatches,
    /// The number of rows when the replaced ones were last dropped.
    compacted_len: usize,
}

impl Bucket {
    pub fn insert(&mut self, job: &Job, columns: &Columns, rows: SpillableBatches, keys: &[usize]) -> Result<()> {
        let mut log = match self {
            Self::Indexed(indexed) if job.can_pin(3 * rows.weight()) => return indexed.insert(&rows.load()?, keys),
            _ => std::mem::replace(self, Self::Logged(Log::default())).into_log(job)?,
        };
        let logged: Vec<_> = (0..columns.fields.len()).chain(keys.iter().copied()).collect();
        for chunk in rows.into_chunks() {
            log.rows.0.push(job.keep(chunk?.project(&logged))?);
        }
        if log.rows.len() > 2 * log.compacted_len {
            let mut live = SpillableBatches::default();
            let compacted = log.replay(job, columns, SpillableBatches::default(), &mut |indexed, _| {
                live.0.extend(keep_all(job, indexed)?.0);
                Ok(())
            });
            compacted.or_else(Halt::into_result)?;
            log = Log { compacted_len: live.len(), rows: live };
        }
        *self = Self::Logged(log);
        Ok(())
    }

    /// The rows with any of the given keys, once each.
    pub fn find(&mut self, job: &Job, columns: &Columns, keys: SpillableBatches, output: Output) -> Pushed {
        let mut find = |indexed: &mut KeyedRows, keys| indexed.find(keys)?.into_iter().try_for_each(&mut *output);
        match self {
            Self::Indexed(indexed) => find(indexed, keys),
            Self::Logged(log) => {
                log.clone().replay(job, columns, keys, &mut |mut indexed, keys| find(&mut indexed, keys))
            }
        }
    }

    pub fn all(&self, job: &Job, columns: &Columns, output: Output) -> Pushed {
        let mut push = |indexed: &KeyedRows| indexed.all().into_iter().try_for_each(&mut *output);
        match self {
            Self::Indexed(indexed) => push(indexed),
            Self::Logged(log) => {
                log.clone().replay(job, columns, SpillableBatches::default(), &mut |indexed, _| push(&indexed))
            }
        }
    }

    fn into_log(self, job: &Job) -> Result<Log> {
        match self {
            Self::Logged(log) => Ok(log),
            Self::Indexed(indexed) => keep_all(job, *indexed).map(|rows| Log { compacted_len: rows.len(), rows }),
        }
    }
}

impl Log {
    /// Indexes the log a part at a time, and hands each part over with those of `wanted` that may be in it.
    fn replay(
        self,
        job: &Job,
        columns: &Columns,
        wanted: SpillableBatches,
        visit: &mut dyn FnMut(KeyedRows, SpillableBatches) -> Pushed,
    ) -> Pushed {
        let Columns { fields, key_fields } = columns;
        let keys = Vec::from_iter(fields.len()..fields.len() + key_fields.len());
        let by_key = BucketKeys::new(key_fields.clone(), vec![keys.clone(), (0..keys.len()).collect()], 1);
        by_key.in_parts(job, vec![self.rows, wanted], &mut |SubPartition { mut inputs, is_oversized }| {
            let (wanted, mut rows) = (inputs.remove(1), inputs.remove(0));
            if is_oversized {
                rows.0.drain(..rows.0.len() - 1);
            }
            let mut indexed = KeyedRows::new(fields, key_fields);
            indexed.insert(&rows.load()?, &keys)?;
            visit(indexed, wanted)
        })
    }
}

fn keep_all(job: &Job, indexed: KeyedRows) -> Result<SpillableBatches> {
    let chunks = indexed.into_rows_and_keys();
    let batches = chunks.iter().flat_map(|chunk: &Chunk| chunk.batches(job.sizes().batch_rows));
    batches.map(|batch| job.keep(retain(&batch))).collect()
}
