//! Places rows among a few sorted ones, a digit at a time, so that each loop handles one type.

use super::normalized_keys::{Digit, MOST_TEXT_DIGITS, NormalizedKeys, TextKeys};
use super::signposts::Signposts;
use crate::data::PoolVec;
use crate::kernels::bits::test_each;

/// The searches that go in step, since each step of one waits for its last.
const LANES: usize = 8;

/// Some rows in order, which cut all others into ranges.
pub struct Splitters(NormalizedKeys);

/// How many splitters are less than a row, and how many are less than or equal to it.
pub type Standing = [u16; 2];

impl Splitters {
    pub fn new(sorted: NormalizedKeys) -> Self {
        assert!(sorted.rows() <= usize::from(u16::MAX));
        Self(sorted)
    }

    pub fn standings(&self, rows: &NormalizedKeys) -> PoolVec<Standing> {
        self.standings_of(rows, PoolVec::from_exact(0..rows.rows() as u32))
    }

    /// The rows that are less than the first splitter. Quick when they are few.
    pub fn rows_before_all(&self, rows: &NormalizedKeys) -> PoolVec<u32> {
        let mut candidates = PoolVec::from_exact(0..rows.rows() as u32);
        if let (Some(Digit::Word(first)), Some(Digit::Word(words))) = (self.0.keys.first(), rows.keys.first()) {
            let least = first[0];
            let may_be_before = test_each(words, move |&word| word <= least);
            candidates = may_be_before.set_indices_u32().collect();
        }
        let standings = self.standings_of(rows, PoolVec::from_exact(candidates.iter().copied()));
        candidates.iter().copied().filter(|&row| standings[row as usize][1] == 0).collect()
    }

    /// Settles the `tied` rows: those that equal some splitters in every digit so far.
    fn standings_of(&self, rows: &NormalizedKeys, mut tied: PoolVec<u32>) -> PoolVec<Standing> {
        let mut standings = PoolVec::filled([0, self.0.rows() as u16], rows.rows());
        for pair in self.0.keys.iter().zip(&rows.keys) {
            tied = match pair {
                (Digit::Word(splitters), Digit::Word(words)) => {
                    narrow(splitters, |row| words[row], tied, &mut standings)
                }
                (Digit::Text(splitters), Digit::Text(texts)) => {
                    self.narrow_by_text(splitters, texts, tied, &mut standings)
                }
                _ => unreachable!("digits of different orders"),
            };
        }
        standings
    }

    fn narrow_by_text(
        &self,
        splitters: &TextKeys,
        texts: &TextKeys,
        mut tied: PoolVec<u32>,
        standings: &mut [Standing],
    ) -> PoolVec<u32> {
        let mut equal = PoolVec::new();
        let mut digits: Vec<u64> = (0..self.0.rows()).map(|row| splitters.digit(row, 0)).collect();
        for depth in 0..MOST_TEXT_DIGITS {
            tied = narrow(&digits, |row| texts.digit(row, depth), tied, standings);
            let mut going_on = 0;
            for position in 0..tied.len() {
                let row = tied[position];
                if splitters.goes_on_after(digits[usize::from(standings[row as usize][0])]) {
                    tied[going_on] = row;
                    going_on += 1;
                } else {
                    equal.push(row);
                }
            }
            tied.truncate(going_on);
            if tied.is_empty() {
                break;
            }
            // No row is still tied with a splitter that has ended, so its digit may stay as it is.
            for (row, digit) in digits.iter_mut().enumerate().filter(|(_, digit)| splitters.goes_on_after(**digit)) {
                *digit = splitters.digit(row, depth + 1);
            }
        }
        for &row in &*tied {
            let standing = &mut standings[row as usize];
            let candidates = Vec::from_iter(standing[0]..standing[1]);
            let order = |splitter: &u16| splitters.compare(usize::from(*splitter), texts, row as usize);
            let less = candidates.partition_point(|splitter| order(splitter).is_lt());
            let not_more = candidates.partition_point(|splitter| order(splitter).is_le());
            *standing = [standing[0] + less as u16, standing[0] + not_more as u16];
            equal.extend((less < not_more).then_some(row));
        }
        equal
    }
}

/// Narrows the standing of each tied row by one digit, and returns the rows that are still tied.
#[inline]
fn narrow(
    splitters: &[u64],
    digit_of: impl Fn(usize) -> u64,
    mut tied: PoolVec<u32>,
    standings: &mut [Standing],
) -> PoolVec<u32> {
    let mut end_of_equals = vec![0_u16; splitters.len()];
    for at in (0..splitters.len()).rev() {
        let equals_next = splitters.get(at + 1) == Some(&splitters[at]);
        end_of_equals[at] = if equals_next { end_of_equals[at + 1] } else { at as u16 + 1 };
    }
    let (signposts, all) = (Signposts::new(splitters, tied.len()), [0, splitters.len() as u16]);
    let rows = &mut *tied;
    let mut still_tied = 0;
    for first in (0..rows.len()).step_by(LANES) {
        let (len, last) = (LANES.min(rows.len() - first), rows.len() - 1);
        let lanes: [u32; LANES] = std::array::from_fn(|lane| rows[last.min(first + lane)]);
        let (digits, before) = (lanes.map(|row| digit_of(row as usize)), lanes.map(|row| standings[row as usize]));
        let found = match &signposts {
            Some(posts) if before == [all; LANES] => {
                search_in_step(splitters, &digits, digits.map(|digit| posts.start_for(digit)), posts.stretch)
            }
            _ => first_not_less(splitters, &digits, &before),
        };
        for lane in 0..len {
            let (less, end) = (found[lane], before[lane][1]);
            let is_tied = less < usize::from(end) && splitters[less] == digits[lane];
            standings[lanes[lane] as usize] =
                [less as u16, if is_tied { end_of_equals[less].min(end) } else { less as u16 }];
            rows[still_tied] = lanes[lane];
            still_tied += usize::from(is_tied);
        }
    }
    tied.truncate(still_tied);
    tied
}

/// A binary search for each digit, among the splitters of its standing.
#[inline(always)]
fn first_not_less(splitters: &[u64], digits: &[u64; LANES], standings: &[Standing; LANES]) -> [usize; LANES] {
    let found = standings.map(|[start, _]| usize::from(start));
    if standings.iter().any(|standing| standing != &standings[0]) {
        let search = |lane: usize| {
            let candidates = &splitters[found[lane]..usize::from(standings[lane][1])];
            found[lane] + candidates.partition_point(|&splitter| splitter < digits[lane])
        };
        return std::array::from_fn(search);
    }
    search_in_step(splitters, digits, found, usize::from(standings[0][1] - standings[0][0]))
}

/// A binary search for each digit, among `len` splitters from where `found` says.
#[inline(always)]
fn search_in_step(
    splitters: &[u64],
    digits: &[u64; LANES],
    mut found: [usize; LANES],
    mut len: usize,
) -> [usize; LANES] {
    while len > 0 {
        let step = len.div_ceil(2);
        for (found, &digit) in found.iter_mut().zip(digits) {
            let is_less = splitters[*found + step - 1] < digit;
            *found = std::hint::select_unpredictable(is_less, *found + step, *found);
        }
        len -= step;
    }
    found
}
