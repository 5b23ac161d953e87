//! What a row closure can be lent beside its rows. This is the one mechanism behind all of Flink's rich functions.
//!
//! A [`Lender`] has a part that all tasks share, made once per job or loop round, and a part for each task.

mod accumulators;
mod simple;

pub use accumulators::{Accumulate, Accumulator, Aggregated, Aggregator};
pub use simple::{Broadcast, CurrentPartition, GrantedMemory, Parameters, Partition, State, Superstep};

use crate::error::Result;
use crate::operators::closure::{ClosureContext, Tallies};

/// What a [`Rich`](crate::Rich) operator lends its closure: one thing, or a tuple of up to eight in the order of their calls.
///
/// Only arrowset implements it.
pub trait Lender: Clone + Send + Sync + 'static {
    /// What the closure receives.
    type Loan<'a>;

    #[doc(hidden)]
    type Shared: Send + Sync + 'static;

    #[doc(hidden)]
    type Local: 'static;

    #[doc(hidden)]
    fn declare(&self, _tallies: &Tallies) {}

    #[doc(hidden)]
    fn prepare(&self, context: &mut ClosureContext) -> Result<Self::Shared>;

    #[doc(hidden)]
    fn open(shared: &Self::Shared, partition: Partition) -> Result<Self::Local>;

    #[doc(hidden)]
    fn lend<'a>(shared: &'a Self::Shared, local: &'a mut Self::Local) -> Self::Loan<'a>;

    #[doc(hidden)]
    fn close(_shared: &Self::Shared, _local: Self::Local) -> Result<()> {
        Ok(())
    }
}

/// What a closure receives from a tuple of [`Lender`]s: the loan itself if there is one, and otherwise a tuple of them.
pub type Loan<'a, L> = <L as Lender>::Loan<'a>;

/// A tuple of [`Lender`]s that can take one more.
#[diagnostic::on_unimplemented(
    message = "a closure can be lent at most eight things",
    note = "put several values into one struct for `with_parameters` or `with_state`"
)]
pub trait RoomToLend: Lender {
    /// These lenders, and then `Next`.
    type With<Next: Lender>: Lender;

    #[doc(hidden)]
    fn with<Next: Lender>(self, next: Next) -> Self::With<Next>;
}

macro_rules! tuples {
    ($(($($L:ident $index:tt)*))*) => {$(
        #[allow(unused, clippy::unused_unit, reason = "the empty tuple and the tuple of one")]
        impl<$($L: Lender),*> Lender for ($($L,)*) {
            // With no trailing comma, the loan of one lender is no tuple.
            type Loan<'a> = ($($L::Loan<'a>),*);
            type Shared = ($($L::Shared,)*);
            type Local = ($($L::Local,)*);

            fn declare(&self, tallies: &Tallies) {
                $(self.$index.declare(tallies);)*
            }

            fn prepare(&self, context: &mut ClosureContext) -> Result<Self::Shared> {
                Ok(($(self.$index.prepare(context)?,)*))
            }

            fn open(shared: &Self::Shared, partition: Partition) -> Result<Self::Local> {
                Ok(($($L::open(&shared.$index, partition)?,)*))
            }

            #[inline]
            fn lend<'a>(shared: &'a Self::Shared, local: &'a mut Self::Local) -> Self::Loan<'a> {
                ($($L::lend(&shared.$index, &mut local.$index)),*)
            }

            fn close(shared: &Self::Shared, local: Self::Local) -> Result<()> {
                $($L::close(&shared.$index, local.$index)?;)*
                Ok(())
            }
        }
    )*};
}

macro_rules! tuples_with_room {
    ($(($($L:ident $index:tt)*))*) => {$(
        tuples!(($($L $index)*));

        impl<$($L: Lender),*> RoomToLend for ($($L,)*) {
            type With<Next: Lender> = ($($L,)* Next,);

            fn with<Next: Lender>(self, next: Next) -> Self::With<Next> {
                ($(self.$index,)* next,)
            }
        }
    )*};
}

tuples_with_room! {
    ()
    (A 0)
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
}
tuples!((A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7));
