//! Sums of floats that are rounded once, at the end, and so do not depend on the order of their terms.
//!
//! A sum is two floats, of which the second collects the rounding errors of the first. That is exact for most data.
//! What the second would lose goes into [`Digits`].

mod bins;
mod digits;

use arrow::array::ArrayRef;
pub use bins::Bins;
use digits::{Digits, Exact};
use hashbrown::HashMap;

use super::cache::{prefetch, read_ahead_of};
use super::list::ListParts;
use super::simd::vectorized;
use super::sliding;
use crate::data::{PoolVec, values};

/// So many sums for each group.
pub struct ExactSums {
    width: usize,
    pairs: PoolVec<[f64; 2]>,
    /// By the position of their pair.
    rests: HashMap<usize, Digits>,
}

impl ExactSums {
    pub fn new(width: usize) -> Self {
        Self { width, pairs: PoolVec::new(), rests: HashMap::new() }
    }

    /// A single sum, which is 0.
    pub fn one() -> Self {
        Self { pairs: PoolVec::filled([0.0; 2], 1), ..Self::new(1) }
    }

    /// How many arrays [`into_partial`](Self::into_partial) gives.
    pub fn partial_columns(width: usize) -> usize {
        2 * width + 1
    }

    pub fn grow(&mut self, groups: usize) {
        self.pairs.resize(groups * self.width, [0.0; 2]);
    }

    pub fn groups(&self) -> usize {
        self.pairs.len() / self.width
    }

    /// Sets every sum to 0.
    pub fn clear(&mut self) {
        self.pairs.fill([0.0; 2]);
        self.rests.values_mut().for_each(Digits::clear);
    }

    #[inline]
    pub fn add(&mut self, sum: usize, term: f64) {
        add_to(&mut self.pairs[sum], term, |lost| add_to_rest(&mut self.rests, sum, lost, 1.0));
    }

    /// Adds each term to the sum at `offset` among those of its group.
    pub fn add_each<T: Copy + Into<f64>>(&mut self, offset: usize, groups: &[u32], terms: &[T]) {
        /// Larger tables are fetched some rows before they are needed.
        const CACHED_BYTES: usize = 1 << 19;
        const BLOCK: usize = 32;
        let Self { width, pairs, rests } = self;
        let (width, pairs) = (*width, &mut **pairs);
        let ahead = if size_of_val(pairs) > CACHED_BYTES { groups.get(BLOCK..).unwrap_or_default() } else { &[] };
        let mut ahead = ahead.chunks(BLOCK);
        for (groups, terms) in groups.chunks(BLOCK).zip(terms.chunks(BLOCK)) {
            read_ahead_of(terms);
            ahead.next().into_iter().flatten().for_each(|&later| prefetch(pairs, later as usize * width + offset));
            for (&group, &term) in groups.iter().zip(terms) {
                let sum = group as usize * width + offset;
                add_to(&mut pairs[sum], term.into(), |lost| add_to_rest(rests, sum, lost, 1.0));
            }
        }
    }

    /// A group for each frame of the terms. `None` if two floats cannot hold some frame's sum exactly.
    pub fn of_frames<T: Copy + Into<f64>>(terms: &[T], frames: &[[u32; 2]]) -> Option<Self> {
        let pairs = sliding::totals(terms, frames, |[high, low]: [f64; 2], term, leaves| {
            let (high, error) = two_sum(high, if leaves { -term.into() } else { term.into() });
            let (low, lost) = two_sum(low, error);
            (lost == 0.0).then_some([high, low])
        })?;
        Some(Self { pairs, ..Self::new(1) })
    }

    /// Adds the product rounded to one sum, and what that leaves to another, which may be the same.
    #[inline]
    pub fn add_product(&mut self, sums: [usize; 2], a: f64, b: f64) {
        match two_product(a, b) {
            Some(parts) => sums.into_iter().zip(parts).for_each(|(sum, part)| self.add(sum, part)),
            None => add_to_rest(&mut self.rests, sums[0], a, b),
        }
    }

    /// The float nearest to a sum.
    #[inline]
    pub fn rounded(&self, sum: usize) -> f64 {
        let [high, low] = self.pairs[sum];
        let Some(rest) = self.rest(sum) else { return high + low };
        // The rest seldom decides which way the sum is rounded.
        let ((high, low), (near, size)) = (two_sum(high, low), rest.estimate());
        let doubt = (size + low.abs()) * 256.0 * f64::EPSILON;
        match [-doubt, doubt].map(|error| high + (low + near + error)) {
            [least, greatest] if least == greatest && least.is_finite() => least,
            _ => self.exact(sum).map_or_else(|not_finite| not_finite, |exact| exact.rounded()),
        }
    }

    /// The float nearest to `factor * (a + b) - c * d`, for the sums at those four places.
    ///
    /// The two sides of a variance nearly cancel, so neither may be rounded. `scratch` is [one](Self::one) sum.
    pub fn difference_of_products(&self, factor: f64, sums @ [a, b, c, d]: [usize; 4], scratch: &mut Self) -> f64 {
        if sums.iter().any(|&sum| self.rest(sum).is_some()) {
            let [Ok(a), Ok(b), Ok(c), Ok(d)] = sums.map(|sum| self.exact(sum)) else { return f64::NAN };
            return Exact::of(factor).times(&a.plus(b)).plus(c.times(&d).times(&Exact::of(-1.0))).rounded();
        }
        // Whole numbers seldom need more than one float.
        let [a_pair, b_pair, c_pair, d_pair] = sums.map(|sum| self.pairs[sum]);
        if [a_pair[1], b_pair[0], b_pair[1], c_pair[1], d_pair[1]] == [0.0; 5]
            && let (Some([left, 0.0]), Some([right, 0.0])) =
                (two_product(factor, a_pair[0]), two_product(c_pair[0], d_pair[0]))
        {
            return left - right + 0.0;
        }
        scratch.clear();
        for part in 0..2 {
            self.pairs[d].into_iter().for_each(|other| scratch.add_product([0; 2], -self.pairs[c][part], other));
            [a, b].into_iter().for_each(|sum| scratch.add_product([0; 2], factor, self.pairs[sum][part]));
        }
        scratch.rounded(0)
    }

    /// The two floats of each sum, and for each group a list of its sums' digits.
    pub fn into_partial(self) -> Vec<ArrayRef> {
        let part = |column: usize| {
            let groups = self.pairs.chunks_exact(self.width);
            PoolVec::from_exact(groups.map(|sums| sums[column / 2][column % 2])).into_array(None)
        };
        let (mut offsets, mut items) = (PoolVec::filled(0, self.groups() + 1), Vec::new());
        let mut rests = Vec::from_iter(&self.rests);
        rests.sort_unstable_by_key(|&(sum, _)| sum);
        for (sum, rest) in rests {
            items.extend(rest.parts().map(|[place, low, high]| [(sum % self.width) as i64, place, low, high]));
            offsets[sum / self.width + 1] = items.len() as i64;
        }
        if !items.is_empty() {
            (1..offsets.len()).for_each(|group| offsets[group] = offsets[group].max(offsets[group - 1]));
        }
        let leaves = (0..4).map(|leaf| PoolVec::from_exact(items.iter().map(|item| item[leaf])).into_array(None));
        let rests = ListParts { offsets: offsets.into_scalars(), leaves: leaves.collect(), nulls: None };
        (0..2 * self.width).map(part).chain([rests.into_array()]).collect()
    }

    /// Adds what [`into_partial`](Self::into_partial) gave.
    pub fn merge(&mut self, groups: &[u32], partial: &[ArrayRef]) {
        (0..2 * self.width).for_each(|column| self.add_each::<f64>(column / 2, groups, values(&partial[column])));
        let rests = ListParts::of(&partial[2 * self.width]);
        if rests.items() > 0 {
            let [offsets, parts @ ..] = [0, 1, 2, 3].map(|leaf| values::<i64>(&rests.leaves[leaf]));
            for (item, &row) in rests.owners().iter().enumerate() {
                let sum = groups[row as usize] as usize * self.width + offsets[item] as usize;
                self.rests.entry(sum).or_default().add_part(parts.map(|leaf| leaf[item]));
            }
        }
    }

    #[inline]
    fn rest(&self, sum: usize) -> Option<&Digits> {
        if self.rests.is_empty() { None } else { self.rests.get(&sum).filter(|rest| !rest.is_empty()) }
    }

    /// The error is the sum, if that is infinite or NaN.
    fn exact(&self, sum: usize) -> Result<Exact, f64> {
        let rest = self.rest(sum).map_or(Ok(Exact::of(0.0)), Digits::exact)?;
        Ok(self.pairs[sum].into_iter().map(Exact::of).fold(rest, Exact::plus))
    }
}

/// The rounded products, and unless all are 0 their errors. `None` if some factor is near an end of the floats' range.
pub fn split_products(left: &[f64], right: &[f64]) -> Option<Vec<PoolVec<f64>>> {
    let (mut products, mut errors) = (PoolVec::scratch(left.len()), PoolVec::scratch(left.len()));
    let (are_moderate, has_errors) = vectorized(
        #[inline(always)]
        || {
            let (mut are_moderate, mut has_errors) = (true, false);
            for ((product, error), (&a, &b)) in products.iter_mut().zip(errors.iter_mut()).zip(left.iter().zip(right)) {
                [*product, *error] = dekker_product(a, b);
                (are_moderate, has_errors) =
                    (are_moderate & is_moderate(a) & is_moderate(b), has_errors | (*error != 0.0));
            }
            (are_moderate, has_errors)
        },
    );
    are_moderate.then(|| [products].into_iter().chain(has_errors.then_some(errors)).collect())
}

#[inline(always)]
fn add_to(pair: &mut [f64; 2], term: f64, lose: impl FnOnce(f64)) {
    let (high, error) = two_sum(pair[0], term);
    let (low, lost) = two_sum(pair[1], error);
    if lost == 0.0 {
        *pair = [high, low];
    } else if lost.is_finite() {
        *pair = [high, low];
        lose(lost);
    } else {
        // Later terms may yet cancel what would overflow here.
        lose(term);
    }
}

#[cold]
fn add_to_rest(rests: &mut HashMap<usize, Digits>, sum: usize, a: f64, b: f64) {
    rests.entry(sum).or_default().add_product(a, b);
}

/// Knuth's: the rounded sum and its error, which is not finite if anything has overflowed.
#[inline(always)]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let of_b = sum - a;
    (sum, (a - (sum - of_b)) + (b - of_b))
}

/// The rounded product and its error. `None` where a step might overflow or underflow.
#[inline(always)]
fn two_product(a: f64, b: f64) -> Option<[f64; 2]> {
    (is_moderate(a) & is_moderate(b)).then_some(dekker_product(a, b))
}

#[inline(always)]
fn is_moderate(factor: f64) -> bool {
    (factor == 0.0) | (factor.abs() >= 1e-120) & (factor.abs() < 1e120)
}

#[inline(always)]
fn dekker_product(a: f64, b: f64) -> [f64; 2] {
    let halves = |factor: f64| {
        let spread = factor * f64::from((1 << 27) + 1);
        let high = spread - (spread - factor);
        (high, factor - high)
    };
    let (product, (a_high, a_low), (b_high, b_low)) = (a * b, halves(a), halves(b));
    [product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum_of(terms: &[f64]) -> f64 {
        let mut all = ExactSums::one();
        for terms in terms.chunks(7) {
            let mut some = ExactSums::new(1);
            some.grow(3);
            some.add_each(0, &[0, 2, 2, 0, 2, 0, 0][..terms.len()], terms);
            all.merge(&[0; 3], &some.into_partial());
        }
        let (mut at_once, mut bins) = (ExactSums::one(), Bins::new(0));
        bins.add_each(&mut at_once, &vec![0; terms.len()], terms);
        bins.empty_into(&mut at_once);
        assert_eq!(at_once.rounded(0).to_bits(), all.rounded(0).to_bits());
        all.rounded(0)
    }

    #[test]
    fn terms_of_any_size_cancel_in_any_order() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..300 {
            let mut any = || f64::from_bits(random.u64(..) & !(1 << 52));
            let (left, mut terms) = (any(), Vec::from_iter((0..round % 40).map(|_| any())));
            terms.extend(terms.clone().iter().map(|term| -term).chain([left]));
            random.shuffle(&mut terms);
            assert_eq!(sum_of(&terms), left);
        }
    }

    #[test]
    fn a_sum_is_rounded_as_an_integer_would_be() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let terms = Vec::from_iter((0..20).map(|_| i128::from(random.i8(..)) << random.u32(..115)));
            let floats = Vec::from_iter(terms.iter().map(|&term| term as f64));
            assert_eq!(sum_of(&floats), terms.iter().sum::<i128>() as f64);
        }
        let tie = 2_f64.powi(53);
        assert_eq!([1e-300, 0.0, -1e-300].map(|hair| sum_of(&[tie, 1.0, hair])), [tie + 2.0, tie, tie]);
    }

    #[test]
    fn only_the_whole_sum_overflows() {
        assert_eq!(sum_of(&[f64::MAX, 0.0, 0.0, f64::MAX, -f64::MAX]), f64::MAX);
        assert_eq!(sum_of(&[-f64::MAX, -f64::MAX]), f64::NEG_INFINITY);
        assert_eq!(sum_of(&[-f64::MAX, f64::INFINITY, -f64::MAX]), f64::INFINITY);
        assert!(sum_of(&[f64::NEG_INFINITY, 1.0, f64::INFINITY]).is_nan() && sum_of(&[1.0, f64::NAN]).is_nan());
        assert_eq!(sum_of(&[5e-324, 1.0, 1e300, 5e-324, -1.0, -1e300]), 1e-323);
    }
}
