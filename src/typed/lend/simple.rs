//! The lenders that report nothing back.

use std::sync::Arc;

use super::Lender;
use crate::data::{Chunk, RowShapes};
use crate::error::{BoxError, Error, Result};
use crate::operators::closure::ClosureContext;
use crate::typed::guard::guard_closure;
use crate::typed::rows::rows_of;
use crate::typed::{Record, opaque_debug};

/// One logical partition of an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Partition {
    /// Counted from 0.
    pub index: usize,
    /// The operator's parallelism.
    pub count: usize,
}

/// The items of a [`Lender`] that has nothing of its own in each task.
macro_rules! lend_shared {
    (|$shared:ident| $loan:expr) => {
        type Local = ();

        fn open(_: &Self::Shared, _: Partition) -> Result<()> {
            Ok(())
        }

        #[inline]
        fn lend<'a>($shared: &'a Self::Shared, (): &'a mut ()) -> Self::Loan<'a> {
            $loan
        }
    };
}

/// Lends `&V`, made from all the rows of another set.
pub struct Broadcast<V: ?Sized>(Arc<FromRows<V>>);

/// Takes the operator's name too.
type FromRows<V> = dyn Fn(&[Chunk], &str) -> Result<Box<V>> + Send + Sync;

impl<V: ?Sized> Broadcast<V> {
    pub(crate) fn new<B: Record>(
        shapes: RowShapes,
        convert: impl Fn(Vec<B>) -> Box<V> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(move |chunks, operator| {
            let rows = rows_of(chunks, &shapes)?;
            guard_closure(operator, || Ok(convert(rows)))
        }))
    }
}

impl<V: ?Sized + Send + Sync + 'static> Lender for Broadcast<V> {
    type Loan<'a> = &'a V;
    type Shared = Box<V>;

    fn prepare(&self, context: &mut ClosureContext) -> Result<Box<V>> {
        let chunks = context.broadcast_sets.next().ok_or_else(|| Error::internal("a broadcast set is missing"))?;
        self.0(&chunks, &context.name)
    }

    lend_shared!(|value| value);
}

impl<V: ?Sized> Clone for Broadcast<V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// Lends `&P`.
pub struct Parameters<P>(pub(crate) Arc<P>);

impl<P: Send + Sync + 'static> Lender for Parameters<P> {
    type Loan<'a> = &'a P;
    type Shared = Arc<P>;

    fn prepare(&self, _: &mut ClosureContext) -> Result<Arc<P>> {
        Ok(self.0.clone())
    }

    lend_shared!(|parameters| parameters);
}

impl<P> Clone for Parameters<P> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// Lends the number of the loop's current round.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Superstep;

impl Lender for Superstep {
    type Loan<'a> = usize;
    type Shared = usize;

    fn prepare(&self, context: &mut ClosureContext) -> Result<usize> {
        Ok(context.superstep)
    }

    lend_shared!(|superstep| *superstep);
}

/// Lends the number of bytes that the memory budget has set aside for the operator.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GrantedMemory;

impl Lender for GrantedMemory {
    type Loan<'a> = usize;
    type Shared = usize;

    fn prepare(&self, context: &mut ClosureContext) -> Result<usize> {
        Ok(context.memory.bytes())
    }

    lend_shared!(|bytes| *bytes);
}

/// Lends the [`Partition`] that a row is in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CurrentPartition;

impl Lender for CurrentPartition {
    type Loan<'a> = Partition;
    type Shared = ();
    type Local = Partition;

    fn prepare(&self, _: &mut ClosureContext) -> Result<()> {
        Ok(())
    }

    fn open((): &(), partition: Partition) -> Result<Partition> {
        Ok(partition)
    }

    #[inline]
    fn lend<'a>((): &'a (), partition: &'a mut Partition) -> Partition {
        *partition
    }
}

/// Lends `&mut S`, of which each partition has its own.
pub struct State<S> {
    pub(crate) open: Arc<dyn Fn(Partition) -> Result<S, BoxError> + Send + Sync>,
    pub(crate) close: Arc<dyn Fn(S) -> Result<(), BoxError> + Send + Sync>,
}

impl<S: 'static> Lender for State<S> {
    type Loan<'a> = &'a mut S;
    type Shared = (Self, Arc<str>);
    type Local = S;

    fn prepare(&self, context: &mut ClosureContext) -> Result<Self::Shared> {
        Ok((self.clone(), context.name.clone()))
    }

    fn open((this, operator): &Self::Shared, partition: Partition) -> Result<S> {
        guard_closure(operator, || (this.open)(partition))
    }

    #[inline]
    fn lend<'a>(_: &'a Self::Shared, state: &'a mut S) -> &'a mut S {
        state
    }

    fn close((this, operator): &Self::Shared, state: S) -> Result<()> {
        guard_closure(operator, || (this.close)(state))
    }
}

impl<S> Clone for State<S> {
    fn clone(&self) -> Self {
        Self { open: self.open.clone(), close: self.close.clone() }
    }
}

opaque_debug!([V: ?Sized] Broadcast<V>, [P] Parameters<P>, [S] State<S>);
