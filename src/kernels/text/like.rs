//! SQL's `LIKE`.
//!
//! A pattern is cut at each `%` into segments of a fixed number of characters. The first is tied to the start of the
//! string and the last to its end. Each of the others takes its leftmost match, so nothing is ever tried again.

use arrow::array::{Array, ArrayRef, AsArray};
use memchr::memmem::Finder;

use super::search::{Anchor, containing, search_constant, test_texts};
use crate::data::bool_array;

pub struct LikePattern {
    first: Segment,
    /// The segment after each `%`.
    rest: Vec<Segment>,
}

/// Runs of plain bytes, with a `_` between each two.
struct Segment {
    head: Finder<'static>,
    tail: Vec<Vec<u8>>,
}

impl LikePattern {
    /// `None` if the pattern ends in a backslash that escapes nothing.
    pub fn parse(pattern: &str) -> Option<Self> {
        let (mut segments, mut runs, mut run) = (Vec::new(), Vec::new(), Vec::new());
        let mut bytes = pattern.bytes();
        while let Some(byte) = bytes.next() {
            match byte {
                b'%' => segments.push(Segment::new(std::mem::take(&mut runs), std::mem::take(&mut run))),
                b'_' => runs.push(std::mem::take(&mut run)),
                b'\\' => run.push(bytes.next()?),
                _ => run.push(byte),
            }
        }
        segments.push(Segment::new(runs, run));
        Some(Self { first: segments.remove(0), rest: segments })
    }

    pub fn test(&self, array: &ArrayRef) -> ArrayRef {
        let texts = array.as_string_view();
        let matches = match (self.first.plain(), &self.rest.iter().map(Segment::plain).collect::<Vec<_>>()[..]) {
            (Some(prefix), [Some([])]) => search_constant(Anchor::Start, texts, prefix),
            (Some([]), [Some(suffix)]) => search_constant(Anchor::End, texts, suffix),
            (Some([]), [Some(middle), Some([])]) => search_constant(Anchor::Anywhere, texts, middle),
            (Some([]), [_, _, ..]) => containing(texts, &self.rest[0].head, |text| self.matches(text).is_some()),
            _ => test_texts(texts, |text| self.matches(text).is_some()),
        };
        bool_array(matches, array.nulls().cloned())
    }

    #[inline]
    fn matches(&self, text: &[u8]) -> Option<()> {
        let text = self.first.strip_start(text)?;
        let Some((last, middle)) = self.rest.split_last() else { return text.is_empty().then_some(()) };
        middle.iter().try_fold(last.strip_end(text)?, |text, segment| segment.strip_through(text)).map(drop)
    }
}

impl Segment {
    fn new(mut runs: Vec<Vec<u8>>, last: Vec<u8>) -> Self {
        runs.push(last);
        Self { head: Finder::new(&runs.remove(0)).into_owned(), tail: runs }
    }

    fn plain(&self) -> Option<&[u8]> {
        self.tail.is_empty().then(|| self.head.needle())
    }

    #[inline]
    fn strip_start<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        match self.head.needle() {
            [] => self.strip_tail(text),
            head => self.strip_tail(text.strip_prefix(head)?),
        }
    }

    #[inline]
    fn strip_tail<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        self.tail.iter().try_fold(text, |text, run| without_first_char(text)?.strip_prefix(&run[..]))
    }

    #[inline]
    fn strip_end<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        let text = self.tail.iter().try_rfold(text, |text, run| without_last_char(text.strip_suffix(&run[..])?))?;
        match self.head.needle() {
            [] => Some(text),
            head => text.strip_suffix(head),
        }
    }

    /// What follows the leftmost match.
    #[inline]
    fn strip_through<'a>(&self, mut text: &'a [u8]) -> Option<&'a [u8]> {
        loop {
            text = &text[self.head.find(text)?..];
            if let Some(rest) = self.strip_tail(&text[self.head.needle().len()..]) {
                return Some(rest);
            }
            text = without_first_char(text)?;
        }
    }
}

fn without_first_char(text: &[u8]) -> Option<&[u8]> {
    text.get(text.first()?.leading_ones().max(1) as usize..)
}

fn without_last_char(text: &[u8]) -> Option<&[u8]> {
    Some(&text[..text.iter().rposition(|byte| byte.leading_ones() != 1)?])
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::StringViewArray;
    use arrow::compute::kernels::comparison::like;

    use super::*;

    #[test]
    fn agrees_with_arrow() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = |parts: &[&str], longest: usize| -> String {
            (0..random.usize(..=longest)).map(|_| *random.choice(parts).unwrap()).collect()
        };
        let texts: Vec<_> = (0..300).map(|row| text(&["a", "b", "ab", "é", "𝄞", "%", "_", "\n"], row % 16)).collect();
        let texts: ArrayRef = Arc::new(StringViewArray::from_iter_values(texts));
        for _ in 0..500 {
            let pattern = text(&["a", "b", "ab", "é", "%", "%", "%", "_", "_", "\\%", "\\_"], 6);
            let expected = like(&texts, &StringViewArray::new_scalar(&pattern)).unwrap();
            assert_eq!(LikePattern::parse(&pattern).unwrap().test(&texts).as_boolean(), &expected, "{pattern}");
        }
    }
}
