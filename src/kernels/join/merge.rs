//! Matches two sorted sides in one pass over each.

use std::cmp::Ordering;

use arrow::buffer::NullBuffer;

use super::pairs::{Matches, PairBuffer, PairSink};
use crate::data::PoolVec;
use crate::kernels::sort::NormalizedKeys;

/// Gives the pairs of equal keys, about `batch` at a time. Both sides ascend; `matchable` is about the probe side.
pub fn merge_pairs<E>(
    probe: &NormalizedKeys,
    build: &NormalizedKeys,
    matchable: Option<&NullBuffer>,
    matches: Matches,
    batch: usize,
    sink: PairSink<E>,
) -> Result<(), E> {
    let merge = Merge { probe_rows: probe.rows(), build_rows: build.rows(), matchable, matches, batch };
    match (probe.as_single_word(), build.as_single_word()) {
        (Some(probe), Some(build)) => merge.run(|p, b| probe[p].cmp(&build[b]), sink),
        _ => merge.run(|p, b| probe.compare(p, build, b), sink),
    }
}

struct Merge<'a> {
    probe_rows: usize,
    build_rows: usize,
    matchable: Option<&'a NullBuffer>,
    matches: Matches,
    batch: usize,
}

impl Merge<'_> {
    fn run<E>(&self, compare: impl Fn(usize, usize) -> Ordering, sink: PairSink<E>) -> Result<(), E> {
        // Which side advances is a coin toss, so this pass does it by arithmetic and leaves the matching to the next.
        let mut first_not_less = PoolVec::<u32>::scratch(self.probe_rows);
        let firsts = &mut *first_not_less;
        let (mut probe, mut build) = (0, 0);
        while probe < self.probe_rows && build < self.build_rows {
            firsts[probe] = build as u32;
            let build_is_less = compare(probe, build).is_gt();
            build += usize::from(build_is_less);
            probe += usize::from(!build_is_less);
        }

        let mut pairs = PairBuffer::new(self.batch);
        for (probe, &first) in firsts[..probe].iter().enumerate() {
            if self.matchable.is_some_and(|rows| rows.is_null(probe)) {
                continue;
            }
            pairs.make_room(sink)?;
            pairs.offer(probe, first, compare(probe, first as usize).is_eq());
            let mut build = first as usize + 1;
            while self.matches == Matches::All && build < self.build_rows && compare(probe, build).is_eq() {
                pairs.make_room(sink)?;
                pairs.offer(probe, build as u32, true);
                build += 1;
            }
        }
        pairs.finish(sink)
    }
}
