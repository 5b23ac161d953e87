//! A join's table, whose index is chosen once all its keys are known.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::BooleanBuffer;

use super::dense::{DenseIndex, close_bounds};
use super::hashed::HashedIndex;
use super::matchable_rows;
use super::pairs::{Matches, PairSink, Pairs};
use super::repeated::RepeatedIndex;
use crate::data::{Column, ColumnType, PoolVec, Rows, View, are_same_long_texts};
use crate::error::Result;
use crate::kernels::bits::set_rows;
use crate::kernels::cache::prefetch;
use crate::kernels::gather::{flatten, gather_values};
use crate::kernels::hash::hash_rows;
use crate::kernels::list::key_bytes;
use crate::kernels::word::{wide_words, words};
use crate::kernels::workers::Workers;

/// The keys of a join's build side. It is never changed, so any number of threads can probe it.
pub struct JoinTable {
    index: Index,
    keys: Vec<ArrayRef>,
    types: Vec<ColumnType>,
    nulls_equal: bool,
    /// Whether the index finds only true matches. Otherwise the keys of each pair are compared.
    is_exact: bool,
}

enum Index {
    Dense(DenseIndex),
    Repeated(RepeatedIndex),
    Hashed(HashedIndex),
}

impl JoinTable {
    /// With no keys at all, every row matches every row.
    pub fn build(
        keys: Vec<ArrayRef>,
        types: Vec<ColumnType>,
        rows: usize,
        nulls_equal: bool,
        workers: &impl Workers,
    ) -> Result<Self> {
        let is_exact = types.is_empty() || matches!(&types[..], [only] if only.width() <= 8 && !nulls_equal);
        let matchable = matchable_rows(&keys, nulls_equal);
        let bounds = match &keys[..] {
            [key] if is_exact && matchable.is_none() => close_bounds(key, workers)?,
            _ => None,
        };
        let index = match bounds {
            Some(bounds) => match DenseIndex::build(&keys[0], bounds, workers)? {
                Some(dense) => Index::Dense(dense),
                None => Index::Repeated(RepeatedIndex::build(&keys[0], bounds, workers)?),
            },
            None => Index::Hashed(HashedIndex::build(&keys, rows, matchable.as_ref(), workers)?),
        };
        Ok(Self { index, keys, types, nulls_equal, is_exact })
    }

    /// The most rows that a probe row may have to be paired with.
    pub fn longest_run(&self) -> usize {
        match &self.index {
            Index::Dense(_) => 1,
            Index::Repeated(index) => index.directory.longest_slot(),
            Index::Hashed(index) => index.directory.longest_slot(),
        }
    }

    /// Lets the rows of each key be neighbours, and drops those that match nothing.
    ///
    /// `rearrange` gets the old rows in their new order, and returns the keys in that order.
    pub fn cluster(&mut self, rearrange: impl FnOnce(PoolVec<u32>) -> Result<Vec<ArrayRef>>) -> Result<()> {
        let order = match &mut self.index {
            Index::Dense(_) => return Ok(()),
            Index::Repeated(index) => index.renumber(),
            Index::Hashed(index) => index.renumber(),
        };
        self.keys.clear();
        rearrange(order).map(|keys| self.keys = keys)
    }

    /// Gives the matches of `rows` probe rows, about `batch` at a time.
    pub fn probe<E>(
        &self,
        keys: &[ArrayRef],
        rows: usize,
        matches: Matches,
        batch: usize,
        sink: PairSink<E>,
    ) -> Result<(), E> {
        // To an index a null looks like some value, whose rows would all be candidates.
        if let Some(matchable) = matchable_rows(keys, self.nulls_equal) {
            let kept = set_rows(matchable.inner());
            let keys: Vec<_> = keys.iter().map(|key| pick(key, &kept)).collect();
            return self.probe(&keys, kept.len(), matches, batch, &mut |Pairs { probe, build }| {
                sink(Pairs { probe: gather_values(&kept, &probe).into_scalars(), build })
            });
        }
        let mut collided = PoolVec::new();
        self.candidates(keys, rows, matches, batch, &mut |pairs| {
            let Some(is_true) = self.true_matches(&pairs, keys) else { return sink(pairs) };
            if matches == Matches::First {
                collided.extend((!&is_true).set_indices().map(|pair| pairs.probe[pair]));
            }
            sink(pairs.select(&is_true.set_indices_u32().collect::<PoolVec<_>>()))
        })?;
        // The first row with an equal hash had another key, which takes a collision in all 64 bits.
        collided.iter().try_for_each(|&row| {
            let key: Vec<_> = keys.iter().map(|key| key.slice(row as usize, 1)).collect();
            let mut found = false;
            self.probe(&key, 1, Matches::All, batch, &mut |pairs| match pairs.len() > 0 && !found {
                true => {
                    found = true;
                    sink(Pairs { probe: vec![row].into(), build: pairs.build.slice(0, 1) })
                }
                false => Ok(()),
            })
        })
    }

    fn candidates<E>(
        &self,
        keys: &[ArrayRef],
        rows: usize,
        matches: Matches,
        batch: usize,
        sink: PairSink<E>,
    ) -> Result<(), E> {
        match &self.index {
            Index::Dense(index) => index.probe(&keys[0], sink),
            Index::Repeated(index) => index.probe(&keys[0], matches, batch, sink),
            Index::Hashed(index) => index.probe(&hash_rows(keys, rows), matches, batch, sink),
        }
    }

    /// Which candidates really match, or `None` if all do.
    fn true_matches(&self, pairs: &Pairs, keys: &[ArrayRef]) -> Option<BooleanBuffer> {
        let compared = keys.iter().zip(&self.keys).zip(&self.types).filter(|_| !self.is_exact);
        let equal = compared
            .map(|((probe, build), ty)| equal_as_keys(&pick(probe, &pairs.probe), &pick(build, &pairs.build), ty));
        equal.reduce(|a, b| &a & &b).filter(BooleanBuffer::has_false)
    }
}

fn pick(key: &ArrayRef, rows: &Rows) -> ArrayRef {
    flatten(&Column::Flat(key.clone()).select(rows))
}

/// Row by row, with a null equal to a null.
fn equal_as_keys(left: &ArrayRef, right: &ArrayRef, ty: &ColumnType) -> BooleanBuffer {
    let equal_words =
        |left: &[u64], right: &[u64]| BooleanBuffer::collect_bool(left.len(), |row| left[row] == right[row]);
    let equal = match ty {
        ColumnType::String => {
            let (left, right) = (left.as_string_view(), right.as_string_view());
            BooleanBuffer::collect_bool(left.len(), |row| match (&left.views()[row], &right.views()[row]) {
                (a, b) if a.is_inline() => a == b,
                (a, b) => {
                    // The build side's texts lie all over the memory.
                    right
                        .views()
                        .get(row + 16)
                        .into_iter()
                        .for_each(|view| prefetch(view.text(right.data_buffers()), 0));
                    are_same_long_texts(a.text(left.data_buffers()), b.text(right.data_buffers()))
                }
            })
        }
        ColumnType::List(_) => key_bytes(left).iter().zip(&key_bytes(right)).map(|(a, b)| a == b).collect(),
        _ if ty.is_wide() => {
            let (left, right) = (wide_words(left), wide_words(right));
            &equal_words(&left[0], &right[0]) & &equal_words(&left[1], &right[1])
        }
        _ => equal_words(&words(left), &words(right)),
    };
    if left.null_count() + right.null_count() == 0 {
        return equal;
    }
    BooleanBuffer::collect_bool(left.len(), |row| match (left.is_null(row), right.is_null(row)) {
        (false, false) => equal.value(row),
        (left, right) => left == right,
    })
}
