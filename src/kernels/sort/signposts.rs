//! Says from a digit's leading bits where among sorted ones to search for it. Evenly spread ones then take a single step.

const CELLS: usize = 1 << 10;

pub struct Signposts {
    least: u64,
    shift: u32,
    starts: [u16; CELLS],
    /// How many digits from its start a search must cover.
    pub stretch: usize,
}

impl Signposts {
    /// `None` if the digits are not sorted, or if it would not pay for so few `searches`.
    pub fn new(digits: &[u64], searches: usize) -> Option<Self> {
        if digits.len() < 8 || searches < 2 * CELLS || !digits.is_sorted() {
            return None;
        }
        let span_bits = u64::BITS - (digits[digits.len() - 1] - digits[0]).leading_zeros();
        let shift = span_bits.saturating_sub(CELLS.ilog2());
        let mut posts = Self { least: digits[0], shift, starts: [0; CELLS], stretch: 0 };
        digits.iter().for_each(|&digit| posts.starts[posts.cell_of(digit)] += 1);
        posts.stretch = usize::from(*posts.starts.iter().max()?);
        let (mut before, last_start) = (0, (digits.len() - posts.stretch) as u16);
        posts.starts.iter_mut().for_each(|start| before += std::mem::replace(start, before.min(last_start)));
        Some(posts)
    }

    /// All digits before this position are less than `digit`, and all that lie a stretch past it are greater.
    #[inline(always)]
    pub fn start_for(&self, digit: u64) -> usize {
        usize::from(self.starts[self.cell_of(digit)])
    }

    #[inline(always)]
    fn cell_of(&self, digit: u64) -> usize {
        (digit.saturating_sub(self.least) >> self.shift).min(CELLS as u64 - 1) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stretch_holds_what_a_whole_search_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..300 {
            let (count, least_shift, is_skewed) = (random.usize(8..300), round % 64, round % 3 == 0);
            let mut draw = || random.u64(..) >> if is_skewed { random.u32(least_shift..64) } else { least_shift };
            let mut digits: Vec<_> = (0..count).map(|_| draw()).collect();
            digits.sort_unstable();
            let posts = Signposts::new(&digits, usize::MAX).unwrap();
            for digit in (0..200).map(|_| draw()).chain(digits.clone()).chain([0, u64::MAX]) {
                let place_in = |digits: &[u64]| digits.partition_point(|&other| other < digit);
                let start = posts.start_for(digit);
                assert_eq!(start + place_in(&digits[start..][..posts.stretch]), place_in(&digits));
            }
        }
    }
}
