//! Totals that closures add to. Each task has a total of its own, which is added to the shared one when it ends.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::{Lender, Partition};
use crate::data::Chunk;
use crate::error::Result;
use crate::operators::closure::{ClosureContext, Phase, Tallies, Tally};
use crate::typed::guard::guard_closure;
use crate::typed::{Record, chunk_of_values, values_of_chunk};

/// A total that is built in pieces and then added up, in no particular order. Each piece starts as the default.
///
/// Numbers are sums, a `Vec` collects, and a `BTreeMap` keeps a total per key, which makes it a histogram.
///
/// ```
/// #[derive(Clone, Default)]
/// struct Longest(u64);
///
/// impl arrowset::Accumulate for Longest {
///     type Part = u64;
///
///     fn into_parts(self) -> impl Iterator<Item = u64> {
///         std::iter::once(self.0)
///     }
///
///     fn add_part(&mut self, length: u64) {
///         self.0 = self.0.max(length);
///     }
/// }
/// ```
pub trait Accumulate: Clone + Default + Send + Sync + 'static {
    /// The form in which a piece travels between threads and processes.
    type Part: Record;

    /// Takes a piece apart.
    fn into_parts(self) -> impl Iterator<Item = Self::Part>;

    /// Adds a part of another piece.
    fn add_part(&mut self, part: Self::Part);
}

macro_rules! sums {
    ($($number:ty),*: |$total:ident, $part:ident| $sum:expr) => {$(
        impl Accumulate for $number {
            type Part = Self;

            fn into_parts(self) -> impl Iterator<Item = Self> {
                std::iter::once(self)
            }

            fn add_part(&mut self, $part: Self) {
                let $total = *self;
                *self = $sum;
            }
        }
    )*};
}

sums!(i32, i64, u32, u64: |total, part| total.checked_add(part).expect("overflow in an accumulator"));
sums!(f64: |total, part| total + part);

impl<T: Record + Clone> Accumulate for Vec<T> {
    type Part = T;

    fn into_parts(self) -> impl Iterator<Item = T> {
        self.into_iter()
    }

    fn add_part(&mut self, item: T) {
        self.push(item);
    }
}

impl<K: Record + Clone + Ord, A: Accumulate> Accumulate for BTreeMap<K, A> {
    type Part = (K, A::Part);

    fn into_parts(self) -> impl Iterator<Item = Self::Part> {
        self.into_iter().flat_map(|(key, total)| total.into_parts().map(move |part| (key.clone(), part)))
    }

    fn add_part(&mut self, (key, part): Self::Part) {
        self.entry(key).or_default().add_part(part);
    }
}

/// Names a total over one job. Closures add to it, and [`JobResult::accumulator`](crate::JobResult::accumulator) has it.
pub struct Accumulator<A> {
    id: u64,
    total: PhantomData<fn() -> A>,
}

/// Names a total over one round of a loop. Closures add to it, and can read that of the round before.
pub struct Aggregator<A> {
    id: u64,
    criterion: Option<Criterion<A>>,
}

type Criterion<A> = Arc<dyn Fn(usize, &A) -> bool + Send + Sync>;

/// What an [`Aggregator`] lends.
#[derive(Debug)]
#[non_exhaustive]
pub struct Aggregated<'a, A> {
    /// This task's piece of the current round's total.
    pub current: &'a mut A,
    /// The total of the round before, or `None` in the first.
    pub previous: Option<&'a A>,
}

fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Relaxed)
}

impl<A: Accumulate> Accumulator<A> {
    /// A name that differs from every other. Its copies name the same total.
    pub fn new() -> Self {
        Self { id: next_id(), total: PhantomData }
    }

    pub(crate) fn total_in(&self, tallies: &Tallies) -> Option<A> {
        tallies.get::<Total<A>>(self.id)?.settled.lock().as_deref().cloned()
    }
}

impl<A: Accumulate> Aggregator<A> {
    /// A name that differs from every other. Its clones name the same total.
    pub fn new() -> Self {
        Self { id: next_id(), criterion: None }
    }

    /// An aggregator that ends its loop after the first round whose superstep and total meet `criterion`.
    pub fn converging(criterion: impl Fn(usize, &A) -> bool + Send + Sync + 'static) -> Self {
        Self { id: next_id(), criterion: Some(Arc::new(criterion)) }
    }
}

pub struct Total<A> {
    running: Mutex<A>,
    settled: Mutex<Option<Arc<A>>>,
    criterion: Option<Criterion<A>>,
}

const NAME: &str = "an accumulator or aggregator";

impl<A: Accumulate> Total<A> {
    fn new(criterion: Option<Criterion<A>>) -> Self {
        Self { running: Mutex::default(), settled: Mutex::default(), criterion }
    }

    fn add(&self, piece: A) -> Result<()> {
        add_to(&mut *self.running.lock(), || piece.into_parts())
    }
}

fn add_to<A: Accumulate, P: IntoIterator<Item = A::Part>>(total: &mut A, parts: impl FnOnce() -> P) -> Result<()> {
    guard_closure(NAME, || {
        parts().into_iter().for_each(|part| total.add_part(part));
        Ok(())
    })
}

impl<A: Accumulate> Tally for Total<A> {
    fn settle(&self, superstep: usize) -> Result<bool> {
        let total = std::mem::take(&mut *self.running.lock());
        let total = self.settled.lock().insert(Arc::new(total)).clone();
        let has_converged = || Ok(self.criterion.as_ref().is_some_and(|criterion| criterion(superstep, &total)));
        guard_closure("a convergence criterion", has_converged)
    }

    fn blank(&self) -> Arc<dyn Tally> {
        Arc::new(Self::new(self.criterion.clone()))
    }

    fn parts(&self, total: Phase) -> Result<Option<Chunk>> {
        let total = match total {
            Phase::Running => Some(self.running.lock().clone()),
            Phase::Settled => self.settled.lock().as_deref().cloned(),
        };
        total.map(|total| chunk_of_values(guard_closure(NAME, || Ok(total.into_parts().collect()))?)).transpose()
    }

    fn add_parts(&self, total: Phase, parts: Chunk) -> Result<()> {
        let parts = values_of_chunk::<A::Part>(parts)?;
        match total {
            Phase::Running => add_to(&mut *self.running.lock(), || parts),
            Phase::Settled => add_to(Arc::make_mut(self.settled.lock().get_or_insert_default()), || parts),
        }
    }
}

impl<A: Accumulate> Lender for Accumulator<A> {
    type Loan<'a> = &'a mut A;
    type Shared = Arc<Total<A>>;
    type Local = A;

    fn declare(&self, tallies: &Tallies) {
        tallies.declare(self.id, || Total::<A>::new(None));
    }

    fn prepare(&self, context: &mut ClosureContext) -> Result<Self::Shared> {
        Ok(context.accumulators.lend(self.id, || Total::new(None)))
    }

    fn open(_: &Self::Shared, _: Partition) -> Result<A> {
        Ok(A::default())
    }

    #[inline]
    fn lend<'a>(_: &'a Self::Shared, piece: &'a mut A) -> &'a mut A {
        piece
    }

    fn close(total: &Self::Shared, piece: A) -> Result<()> {
        total.add(piece)
    }
}

impl<A: Accumulate> Lender for Aggregator<A> {
    type Loan<'a> = Aggregated<'a, A>;
    type Shared = (Arc<Total<A>>, Option<Arc<A>>);
    type Local = A;

    fn declare(&self, tallies: &Tallies) {
        tallies.declare(self.id, || Total::new(self.criterion.clone()));
    }

    fn prepare(&self, context: &mut ClosureContext) -> Result<Self::Shared> {
        let total = context.aggregators.lend(self.id, || Total::new(self.criterion.clone()));
        let previous = total.settled.lock().clone();
        Ok((total, previous))
    }

    fn open(_: &Self::Shared, _: Partition) -> Result<A> {
        Ok(A::default())
    }

    #[inline]
    fn lend<'a>((_, previous): &'a Self::Shared, current: &'a mut A) -> Aggregated<'a, A> {
        Aggregated { current, previous: previous.as_deref() }
    }

    fn close((total, _): &Self::Shared, piece: A) -> Result<()> {
        total.add(piece)
    }
}

impl<A> Clone for Accumulator<A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A> Copy for Accumulator<A> {}

impl<A> Clone for Aggregator<A> {
    fn clone(&self) -> Self {
        Self { id: self.id, criterion: self.criterion.clone() }
    }
}

macro_rules! handles {
    ($($Handle:ident),*) => {$(
        impl<A: Accumulate> Default for $Handle<A> {
            fn default() -> Self {
                Self::new()
            }
        }

        impl<A> fmt::Debug for $Handle<A> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}<{}>", stringify!($Handle), std::any::type_name::<A>())
            }
        }
    )*};
}

handles!(Accumulator, Aggregator);
