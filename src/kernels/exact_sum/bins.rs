//! Cuts terms at two fixed binary places, so that plain additions of the parts are exact for a while.
//!
//! That takes one addition for each term, where [`ExactSums`] take twelve.

use super::ExactSums;
use crate::data::PoolVec;
use crate::kernels::cache::prefetch;
use crate::kernels::simd::vectorized;

const BATCH: usize = 1 << 13;
/// With fewer, emptying the bins costs more than they have saved.
const TERMS_PER_GROUP: usize = 4;
/// Room for more terms would leave the parts too few digits.
const MOST_TERMS: usize = 1 << 22;

/// Terms on their way into one of each group's [`ExactSums`].
pub struct Bins {
    /// Of that sum among those of its group.
    offset: usize,
    /// For each group, the sums of the high parts and of the low ones.
    bins: PoolVec<[f64; 2]>,
    /// Adding one of these and taking it away again rounds a term to that part's last place.
    rounders: [f64; 2],
    /// The greatest exponent that a term may have, as a float stores it.
    exponent: u32,
    /// How many more terms the bins can take.
    room: usize,
    /// Since the last term that was too large for the bins.
    terms_seen: usize,
}

impl Bins {
    pub fn new(offset: usize) -> Self {
        Self { offset, bins: PoolVec::new(), rounders: [0.0; 2], exponent: 0, room: 0, terms_seen: 0 }
    }

    /// What does not suit the bins goes straight to `sums`.
    pub fn add_each<T: Copy + Into<f64>>(&mut self, sums: &mut ExactSums, groups: &[u32], terms: &[T]) {
        for (groups, terms) in groups.chunks(BATCH).zip(terms.chunks(BATCH)) {
            match self.make_room(sums, terms) {
                true => self.add_parts(sums, groups, terms),
                false => sums.add_each(self.offset, groups, terms),
            }
        }
    }

    /// Returns whether the bins suit the terms. They do not if one is near an end of the floats' range, or not finite.
    fn make_room<T: Copy + Into<f64>>(&mut self, sums: &mut ExactSums, terms: &[T]) -> bool {
        let groups = sums.groups();
        self.terms_seen += terms.len();
        if self.terms_seen < TERMS_PER_GROUP * groups || TERMS_PER_GROUP * groups > MOST_TERMS {
            return false;
        }
        let exponent = vectorized(
            #[inline(always)]
            || terms.iter().map(|&term| (term.into().to_bits() >> 52) as u32 & 0x7ff).fold(0, u32::max),
        );
        if !(100..2000).contains(&exponent) {
            return false;
        }
        if self.room < terms.len() || exponent > self.exponent {
            if self.room >= terms.len() {
                self.terms_seen = 0;
            }
            self.empty_into(sums);
            (self.exponent, self.room) = (exponent + 1, (16 * groups).clamp(BATCH, MOST_TERMS).next_power_of_two());
            let coarse = 1.5 * f64::from_bits(u64::from(self.exponent + 1 + self.room.ilog2()) << 52);
            self.rounders = [coarse, coarse * self.room as f64 * (f64::EPSILON / 2.0)];
        }
        self.bins.resize(groups, [0.0; 2]);
        self.room -= terms.len();
        true
    }

    fn add_parts<T: Copy + Into<f64>>(&mut self, sums: &mut ExactSums, groups: &[u32], terms: &[T]) {
        let ([coarse, fine], mut parts) = (self.rounders, PoolVec::<[f64; 2]>::scratch(terms.len()));
        let has_remainders = vectorized(
            #[inline(always)]
            || {
                let mut has_remainders = false;
                for (parts, &term) in parts.iter_mut().zip(terms) {
                    let high = term.into() + coarse - coarse;
                    let low = term.into() - high + fine - fine;
                    has_remainders |= term.into() - high != low;
                    *parts = [high, low];
                }
                has_remainders
            },
        );
        add_to_bins(&mut self.bins, groups, &parts);
        // A term that is far smaller than the largest has digits below both parts.
        if has_remainders {
            let remainders = terms.iter().zip(&*parts).map(|(&term, [high, low])| term.into() - high - low);
            let left = groups.iter().zip(remainders).filter(|&(_, remainder)| remainder != 0.0);
            left.for_each(|(&group, remainder)| sums.add(group as usize * sums.width + self.offset, remainder));
        }
    }

    pub fn empty_into(&mut self, sums: &mut ExactSums) {
        for (group, bins) in self.bins.iter().enumerate() {
            bins.iter().for_each(|&bin| sums.add(group * sums.width + self.offset, bin));
        }
        self.bins.clear();
    }
}

fn add_to_bins(bins: &mut [[f64; 2]], groups: &[u32], parts: &[[f64; 2]]) {
    /// The rows of a lone group take turns at this many sums, so that their additions overlap.
    const LANES: usize = 4;
    const ROWS_AHEAD: usize = 32;
    let add = |bins: &mut [f64; 2], parts: &[f64; 2]| *bins = [bins[0] + parts[0], bins[1] + parts[1]];
    if let [only] = bins {
        let (mut lanes, (blocks, rest)) = ([[0.0; 2]; LANES], parts.as_chunks::<LANES>());
        blocks.iter().for_each(|block| lanes.iter_mut().zip(block).for_each(|(lane, parts)| add(lane, parts)));
        return lanes.iter().chain(rest).for_each(|parts| add(only, parts));
    }
    for (row, (&group, parts)) in groups.iter().zip(parts).enumerate() {
        groups.get(row + ROWS_AHEAD).into_iter().for_each(|&later| prefetch(bins, later as usize));
        add(&mut bins[group as usize], parts);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bins_that_fill_up_or_are_outgrown_lose_nothing() {
        let mut random = fastrand::Rng::with_seed(1);
        for (count, widest_shift) in [(1, 1), (3, 1), (700, 1), (1, 50), (700, 50)] {
            let (mut sums, mut bins, mut expected) = (ExactSums::new(1), Bins::new(0), vec![0_i128; count]);
            sums.grow(count);
            for batch in 0..12 {
                let term = |_| ((1 << 53) - random.i128(1..1 << 20)) << (random.u32(..widest_shift) + batch / 5 * 3);
                let terms = Vec::from_iter((0..5000).map(term));
                let groups = Vec::from_iter((0..5000).map(|_| random.u32(..count as u32)));
                groups.iter().zip(&terms).for_each(|(&group, term)| expected[group as usize] += term);
                bins.add_each(&mut sums, &groups, &Vec::from_iter(terms.iter().map(|&term| term as f64)));
            }
            bins.empty_into(&mut sums);
            for (group, expected) in expected.into_iter().enumerate() {
                sums.add(group, -(expected as f64));
                assert_eq!(sums.rounded(group), (expected - expected as f64 as i128) as f64);
            }
        }
    }
}
