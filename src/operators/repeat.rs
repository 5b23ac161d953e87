//! Repeats each row a Poisson-distributed number of times, by the random id in its first column.

use std::sync::Arc;

use crate::data::{Chunk, PoolVec, values};
use crate::kernels::gather::flatten;
use crate::runtime::{Operator, Output, Pushed};

pub struct Repeat {
    /// The ids from which a row appears once more.
    thresholds: Vec<i64>,
}

impl Repeat {
    /// Beyond this the chance of no copy at all is too small for an `f64`.
    pub const LARGEST_MEAN: f64 = 700.0;

    pub fn operator(mean: f64) -> Arc<dyn Operator> {
        let (mut chance, mut cumulative) = ((-mean).exp(), 0.0);
        let thresholds = (1..(mean + 10.0 * mean.sqrt() + 20.0) as usize).map(|copies| {
            cumulative += chance;
            chance *= mean / copies as f64;
            (cumulative * i64::MAX as f64) as i64
        });
        Arc::new(Self { thresholds: thresholds.collect() })
    }
}

impl Operator for Repeat {
    fn push(&self, chunk: Chunk, output: Output) -> Pushed {
        let mut rows = PoolVec::new();
        for (row, id) in values::<i64>(&flatten(&chunk.column(0))).iter().enumerate() {
            rows.resize(rows.len() + self.thresholds.partition_point(|threshold| threshold < id), row as u32);
        }
        output(chunk.select(rows.into_scalars()))
    }
}
