//! An array from words to their numbers, for words that lie close together. It needs no hash and no comparison.

use crate::data::PoolVec;

pub(super) struct DenseNumbers {
    least: u64,
    /// For each word from `least` on, its number plus one, or 0.
    cells: PoolVec<u32>,
    /// Whether the words have come as 0, 1, 2 and so on, as those of numbered strings do.
    are_own_numbers: bool,
}

impl DenseNumbers {
    /// Numbers the `known` words in their order. They lie between the bounds.
    pub fn new((least, greatest): (u64, u64), known: &[u64]) -> Self {
        let mut cells = PoolVec::filled(0, (greatest - least) as usize + 1);
        known.iter().zip(1..).for_each(|(word, number)| cells[(word - least) as usize] = number);
        Self { least, cells, are_own_numbers: least == 0 && known.iter().copied().eq(0..known.len() as u64) }
    }

    /// Makes room for the words between the bounds, with a margin so that creeping keys are seldom copied.
    pub fn cover(&mut self, (least, greatest): (u64, u64)) {
        if least < self.least {
            let added = (self.least - least.saturating_sub(self.cells.len() as u64 / 8)) as usize;
            let mut cells = PoolVec::filled(0, added + self.cells.len());
            cells[added..].copy_from_slice(&self.cells);
            *self = Self { least: self.least - added as u64, cells, are_own_numbers: false };
        }
        let needed = (greatest - self.least) as usize + 1;
        if needed > self.cells.len() {
            self.cells.resize(needed, 0);
        }
    }

    /// The number of each of `words`, which are covered. New ones are added to `known`.
    pub fn assign(&mut self, words: &[u64], known: &mut PoolVec<u64>) -> PoolVec<u32> {
        let (least, cells) = (self.least, &mut *self.cells);
        if self.are_own_numbers {
            let next = |len: u64, &word: &u64| (word <= len).then_some(len + u64::from(word == len));
            if let Some(len) = words.iter().try_fold(known.len() as u64, next) {
                let new = known.len() as u64..len;
                new.clone().for_each(|word| cells[word as usize] = word as u32 + 1);
                known.extend(new);
                return PoolVec::from_exact(words.iter().map(|&word| word as u32));
            }
            self.are_own_numbers = false;
        }
        let mut numbers = PoolVec::from_exact(words.iter().map(|word| cells[(word - least) as usize].wrapping_sub(1)));
        if !numbers.contains(&u32::MAX) {
            return numbers;
        }
        // The cells are in cache now, and a branch on which words are new would be guessed wrong too often.
        let mut len = known.len();
        known.resize_scratch(len + words.len());
        let all = &mut **known;
        for (number, &word) in numbers.iter_mut().zip(words) {
            let cell = &mut cells[(word - least) as usize];
            let is_new = *cell == 0;
            all[len] = word;
            len += usize::from(is_new);
            *cell = std::hint::select_unpredictable(is_new, len as u32, *cell);
            *number = *cell - 1;
        }
        known.truncate(len);
        numbers
    }

    pub fn find(&self, word: u64) -> Option<u32> {
        self.cells.get(usize::try_from(word.checked_sub(self.least)?).ok()?)?.checked_sub(1)
    }
}
