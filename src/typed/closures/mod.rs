//! The loops that call row closures. Each is compiled for its closure, which is inlined into it.
//!
//! Every closure here can fail and takes a loan. The plain forms of the API pass one that cannot, and lend `()`.

mod batch_format;
mod batches;
mod cursor;
mod formats;
mod groups;
mod partitioner;
mod reduce;
mod rows;

use std::sync::Arc;

pub use batch_format::{BatchInputFormat, ScanRequest};
pub(crate) use batch_format::{BatchInputTable, NAME as BATCH_INPUT};
pub(crate) use batches::{apply_arrays, map_batches};
pub use formats::{FileOutputFormat, InputFormat, OutputFormat};
pub(crate) use formats::{InputTable, RowsFormat};
pub use groups::Rows;
pub(crate) use groups::{co_groups, fold, groups};
pub(crate) use partitioner::partitioner;
pub(crate) use reduce::reducer;
pub(crate) use rows::{emit, emit_borrowed, filter, map};

use super::{Lender, Loan, Partition};
use crate::data::{Reservation, RowShapes};
use crate::error::Result;
use crate::operators::closure::{Closure, ClosureContext, Prepared, Tallies, Task};
use crate::runtime::{Output, Pushed};

/// Makes a closure of a loop over one input, which is a chunk of rows or some groups.
fn closure<I: 'static, L: Lender>(
    lenders: L,
    run: impl Fn(I, &str, &mut Loans<L>, Output) -> Pushed + Send + Sync + 'static,
) -> Arc<dyn Closure<I>> {
    Arc::new(Lending { lenders, run: Box::new(run) })
}

/// Takes the input, the operator's name, the loans and the output.
type Loop<I, L> = dyn Fn(I, &str, &mut Loans<L>, Output) -> Pushed + Send + Sync;

struct Lending<I, L: Lender> {
    lenders: L,
    run: Box<Loop<I, L>>,
}

struct Ready<I, L: Lender> {
    closure: Arc<Lending<I, L>>,
    shared: L::Shared,
    name: Arc<str>,
    partitions: usize,
    given: Vec<RowShapes>,
    _memory: Reservation,
}

struct Running<'a, I, L: Lender> {
    ready: &'a Ready<I, L>,
    local: L::Local,
}

struct Loans<'a, L: Lender> {
    shared: &'a L::Shared,
    local: &'a mut L::Local,
    /// Of each input.
    given: &'a [RowShapes],
}

impl<L: Lender> Loans<'_, L> {
    #[inline]
    fn lend(&mut self) -> Loan<'_, L> {
        L::lend(self.shared, self.local)
    }
}

impl<I: 'static, L: Lender> Closure<I> for Lending<I, L> {
    fn prepare(self: Arc<Self>, mut context: ClosureContext) -> Result<Arc<dyn Prepared<I>>> {
        let shared = self.lenders.prepare(&mut context)?;
        Ok(Arc::new(Ready {
            closure: self,
            shared,
            name: context.name,
            partitions: context.partitions,
            given: context.given.iter().map(RowShapes::of).collect(),
            _memory: context.memory,
        }))
    }

    fn declare(&self, tallies: &Tallies) {
        self.lenders.declare(tallies);
    }
}

impl<I, L: Lender> Prepared<I> for Ready<I, L> {
    fn open(&self, index: usize) -> Result<Box<dyn Task<I> + '_>> {
        Ok(Box::new(Running {
            ready: self,
            local: L::open(&self.shared, Partition { index, count: self.partitions })?,
        }))
    }
}

impl<I, L: Lender> Task<I> for Running<'_, I, L> {
    fn push(&mut self, input: I, output: Output) -> Pushed {
        let Ready { closure, shared, name, given, .. } = self.ready;
        (closure.run)(input, name, &mut Loans { shared, local: &mut self.local, given }, output)
    }

    fn close(self: Box<Self>) -> Result<()> {
        L::close(&self.ready.shared, self.local)
    }
}
