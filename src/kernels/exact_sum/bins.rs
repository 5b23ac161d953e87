//! Cuts the terms of a batch at two fixed binary places, so that plain additions of the parts are exact.

use crate::data::PoolVec;
use crate::kernels::simd::vectorized;

/// So many parts of 40 bits fit a float.
pub(super) const MOST_TERMS: usize = 1 << 13;

pub(super) struct Binned {
    pub parts: PoolVec<[f64; 2]>,
    /// Whether some term is so much smaller than the largest that its parts do not add up to it.
    pub has_remainders: bool,
}

/// `None` if a term is not finite, or the largest is near an end of the floats' range.
pub(super) fn binned<T: Copy + Into<f64>>(terms: &[T]) -> Option<Binned> {
    vectorized(
        #[inline(always)]
        || {
            let exponent_of = |&term: &T| (term.into().to_bits() >> 52) as u32 & 0x7ff;
            let exponent =
                Some(terms.iter().map(exponent_of).fold(0, u32::max)).filter(|at| (100..2000).contains(at))?;
            // Adding one of these and taking it away again rounds to its last place.
            let coarse = 1.5 * f64::from_bits(u64::from(exponent + 1 + MOST_TERMS.ilog2()) << 52);
            let (fine, mut has_remainders) = (coarse / (1_u64 << 40) as f64, false);
            let mut parts = PoolVec::scratch(terms.len());
            for (parts, &term) in parts.iter_mut().zip(terms) {
                let high = term.into() + coarse - coarse;
                let low = term.into() - high + fine - fine;
                has_remainders |= term.into() - high != low;
                *parts = [high, low];
            }
            Some(Binned { parts, has_remainders })
        },
    )
}

/// The sums of the parts in each of `count` groups.
pub(super) fn totals(parts: &[[f64; 2]], groups: &[u32], count: usize) -> PoolVec<[f64; 2]> {
    /// The rows of a lone group take turns at this many sums, so that their additions overlap.
    const LANES: usize = 4;
    let add = |total: &mut [f64; 2], part: &[f64; 2]| *total = [total[0] + part[0], total[1] + part[1]];
    let mut totals = PoolVec::filled([0.0; 2], count);
    match &mut *totals {
        [only] => {
            let (mut lanes, (blocks, rest)) = ([[0.0; 2]; LANES], parts.as_chunks::<LANES>());
            blocks.iter().for_each(|block| lanes.iter_mut().zip(block).for_each(|(lane, part)| add(lane, part)));
            lanes.iter().chain(rest).for_each(|part| add(only, part));
        }
        totals => groups.iter().zip(parts).for_each(|(&group, part)| add(&mut totals[group as usize], part)),
    }
    totals
}
