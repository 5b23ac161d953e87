//! Approximate distinct counts and quantiles, from a sketch of bounded size for each group.

use arrow::array::ArrayRef;
use datasketches::hll::{HllSketch, HllType, HllUnion};
use datasketches::tdigest::TDigestMut;

use super::quantile::quantile;
use super::{Accumulator, Definition};
use crate::data::{BufferPool, ColumnType, Native, PoolVec, Reservation, Shape, values};
use crate::error::{Error, Result};
use crate::expr::{Expr, Scalar};
use crate::kernels::hash::hash_rows;
use crate::kernels::list::{ListParts, list_array};
use crate::kernels::sliding::Statistic;
use crate::kernels::word::{KeyWord, words};

#[derive(Debug, PartialEq)]
pub struct ApproxCountDistinct;

impl Definition for ApproxCountDistinct {
    fn name(&self) -> &'static str {
        "approx_count_distinct"
    }

    fn result_type(&self, _: &ColumnType) -> ColumnType {
        ColumnType::Int64
    }

    fn accumulator(&self, _: &Expr) -> Box<dyn Accumulator> {
        /// 2^14 registers of a byte give a standard error of 0.8%.
        const REGISTER_BITS: u8 = 14;
        Sketches::of(HllUnion::new(REGISTER_BITS).expect("the size is within the library's range"))
    }

    fn of_no_values(&self, result: &ColumnType) -> Expr {
        Expr::literal(Scalar::Exact(0), result)
    }

    fn statistic(&self) -> Option<Statistic> {
        Some(Statistic::CountDistinct)
    }
}

/// At a fraction from 0 to 1.
#[derive(Debug, PartialEq)]
pub struct ApproxQuantile(pub f64);

impl Definition for ApproxQuantile {
    fn name(&self) -> &'static str {
        "approx_quantile"
    }

    fn result_type(&self, _: &ColumnType) -> ColumnType {
        ColumnType::Float64
    }

    fn accumulator(&self, _: &Expr) -> Box<dyn Accumulator> {
        Sketches::of(Digest { fraction: self.0, finite: TDigestMut::default(), others: [0; 3] })
    }

    fn constants(&self) -> String {
        format!(", {}", self.0)
    }

    fn input(&self, argument: &Expr) -> Option<Expr> {
        Some(argument.cast(&ColumnType::Float64))
    }

    fn statistic(&self) -> Option<Statistic> {
        Some(Statistic::Quantile(self.0))
    }
}

trait Sketch: Clone + Send + 'static {
    type Estimate: Native;

    /// What stands for each value.
    fn words(input: &[ArrayRef]) -> PoolVec<u64>;

    fn exactly(&self, words: Vec<u64>) -> Self::Estimate;

    fn add(&mut self, word: u64);

    fn save(&mut self) -> Vec<u8>;

    fn merge_saved(&mut self, bytes: &[u8]) -> Result<()>;

    fn estimate(&mut self) -> Self::Estimate;

    fn bytes(&self) -> usize;
}

impl Sketch for HllUnion {
    type Estimate = i64;

    fn words(input: &[ArrayRef]) -> PoolVec<u64> {
        hash_rows(input, input[0].len())
    }

    fn exactly(&self, mut hashes: Vec<u64>) -> i64 {
        hashes.sort_unstable();
        hashes.dedup();
        hashes.len() as i64
    }

    fn add(&mut self, hash: u64) {
        self.update_value(hash);
    }

    fn save(&mut self) -> Vec<u8> {
        self.serialize(HllType::Hll8)
    }

    fn merge_saved(&mut self, bytes: &[u8]) -> Result<()> {
        HllSketch::deserialize(bytes).map(|other| self.update(&other)).map_err(Error::internal)
    }

    /// Unlike the library's default, this one does not depend on the order of the values.
    fn estimate(&mut self) -> i64 {
        self.composite_estimate().round() as i64
    }

    fn bytes(&self) -> usize {
        self.estimated_size()
    }
}

#[derive(Clone)]
struct Digest {
    fraction: f64,
    finite: TDigestMut,
    /// How many values are -inf, inf and NaN, which a t-digest would drop.
    others: [u64; 3],
}

impl Sketch for Digest {
    type Estimate = f64;

    fn words(input: &[ArrayRef]) -> PoolVec<u64> {
        words(&input[0])
    }

    fn exactly(&self, mut words: Vec<u64>) -> f64 {
        quantile(&mut words, self.fraction)
    }

    fn add(&mut self, word: u64) {
        let value = f64::from_word(word);
        match value.is_finite() {
            true => self.finite.update(value),
            false => self.others[if value.is_nan() { 2 } else { usize::from(value > 0.0) }] += 1,
        }
    }

    fn save(&mut self) -> Vec<u8> {
        [bytemuck::bytes_of(&self.others), &self.finite.serialize()].concat()
    }

    fn merge_saved(&mut self, bytes: &[u8]) -> Result<()> {
        let (others, finite) = bytes.split_at(size_of_val(&self.others));
        self.others
            .iter_mut()
            .zip(bytemuck::pod_read_unaligned::<[u64; 3]>(others))
            .for_each(|(own, more)| *own += more);
        TDigestMut::deserialize(finite).map(|other| self.finite.merge(&other)).map_err(Error::internal)
    }

    fn estimate(&mut self) -> f64 {
        let ([below, above, nans], finite) = (self.others.map(|count| count as f64), self.finite.total_weight() as f64);
        let place = self.fraction * (below + finite + above + nans - 1.0) - below;
        match place.round() {
            nearest if nearest < 0.0 => f64::NEG_INFINITY,
            nearest if nearest >= finite + above => f64::NAN,
            nearest if nearest >= finite => f64::INFINITY,
            _ => self
                .finite
                .quantile((place / (finite - 1.0).max(1.0)).clamp(0.0, 1.0))
                .ok()
                .flatten()
                .unwrap_or(f64::NAN),
        }
    }

    fn bytes(&self) -> usize {
        self.finite.estimated_size()
    }
}

/// Up to here a group's words are kept as they are, since a sketch would be larger and slower.
const MOST_WORDS: usize = 256;

#[derive(Clone)]
enum State<S> {
    Words(Vec<u64>),
    Sketch(Box<S>),
}

impl<S: Sketch> State<S> {
    fn add(&mut self, word: u64, empty: &S) {
        match self {
            Self::Words(words) if words.len() < MOST_WORDS => words.push(word),
            _ => self.as_sketch(empty).add(word),
        }
    }

    fn as_sketch(&mut self, empty: &S) -> &mut S {
        match self {
            Self::Sketch(sketch) => sketch,
            Self::Words(words) => {
                let mut sketch = Box::new(empty.clone());
                words.iter().for_each(|&word| sketch.add(word));
                *self = Self::Sketch(sketch);
                self.as_sketch(empty)
            }
        }
    }

    fn bytes(&self) -> usize {
        match self {
            Self::Words(words) => words.capacity() * size_of::<u64>(),
            Self::Sketch(sketch) => sketch.bytes(),
        }
    }
}

/// A partial state is a list of bytes, whose last says whether the others are words or a sketch.
struct Sketches<S> {
    empty: S,
    states: Vec<State<S>>,
    bytes: usize,
    /// They lie outside the pool, and handing them on copies them twice.
    charged: Option<Reservation>,
}

impl<S: Sketch> Sketches<S> {
    fn of(empty: S) -> Box<dyn Accumulator> {
        Box::new(Self { empty, states: Vec::new(), bytes: 0, charged: None })
    }

    fn change_each(&mut self, groups: &[u32], change: impl Fn(&mut State<S>, &S, usize) -> Result<()>) -> Result<()> {
        for (row, &group) in groups.iter().enumerate() {
            let state = &mut self.states[group as usize];
            let before = state.bytes();
            change(state, &self.empty, row)?;
            self.bytes = self.bytes + state.bytes() - before;
        }
        self.charged.take();
        self.charged = BufferPool::charge(3 * self.bytes + size_of_val(&*self.states));
        Ok(())
    }
}

impl<S: Sketch> Accumulator for Sketches<S> {
    fn grow(&mut self, groups: usize) {
        self.states.resize(groups, State::Words(Vec::new()));
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        let words = S::words(input);
        self.change_each(groups, |state, empty, row| {
            state.add(words[row], empty);
            Ok(())
        })
    }

    fn merge(&mut self, groups: &[u32], partial: &[ArrayRef]) -> Result<()> {
        let saved = ListParts::of(&partial[0]);
        let bytes = values::<u8>(&saved.leaves[0]);
        self.change_each(groups, |state, empty, row| match &bytes[saved.range(row)] {
            [sketch @ .., 1] => state.as_sketch(empty).merge_saved(sketch),
            words => {
                words.as_chunks().0.iter().for_each(|&word| state.add(u64::from_ne_bytes(word), empty));
                Ok(())
            }
        })
    }

    fn into_partial(self: Box<Self>) -> Result<Vec<ArrayRef>> {
        let (mut offsets, mut bytes) = (PoolVec::filled(0, 1), PoolVec::with_capacity(self.bytes));
        for mut state in self.states {
            match &mut state {
                State::Words(words) => bytes.extend_from_slice(bytemuck::cast_slice(words)),
                State::Sketch(sketch) => bytes.extend_from_slice(&sketch.save()),
            }
            bytes.push(u8::from(matches!(state, State::Sketch(_))));
            offsets.push(bytes.len() as i64);
        }
        Ok(vec![list_array(
            &Shape::Leaf(ColumnType::UInt8),
            offsets.into_scalars(),
            vec![bytes.into_array(None)],
            None,
        )])
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef> {
        let result = |state| match state {
            State::Words(words) => self.empty.exactly(words),
            State::<S>::Sketch(mut sketch) => sketch.estimate(),
        };
        Ok(PoolVec::from_exact(self.states.into_iter().map(result)).into_array(None))
    }
}
