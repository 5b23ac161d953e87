//! A user's own aggregate.

use std::marker::PhantomData;
use std::sync::Arc;

use arrow::array::ArrayRef;

use super::Group;
use crate::data::{ColumnType, RowShapes, Shape};
use crate::error::Result;
use crate::expr::aggregate::custom::Custom;
use crate::expr::aggregate::custom::CustomStates;
use crate::expr::{Expr, Scalar, bundle_array};
use crate::typed::arena;
use crate::typed::col::Nullness;
use crate::typed::guard::guard_closure;
use crate::typed::record::{Reader, leaves_of};
use crate::typed::rows::{guarded_leaves, reader_of};
use crate::typed::{Cols, Columns, Record, View, closed_shape};

const NAME: &str = "`aggregate`";

impl<T: Record, K: Copy, N: Nullness> Group<T, K, N> {
    /// An aggregate of your own: the state that `add` makes of the rows' `input`, which may be `None`.
    ///
    /// Threads aggregate parts of a group, in any order and each from `initial`, and `merge` joins their states. So
    /// merging with `initial` must change nothing. The state is any record, and expressions or `apply` can finish it.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let grants = Environment::new().from_elements([(1, 0b001_u8), (1, 0b100)]);
    /// let rights = grants
    ///     .group_by(|r| r.0)
    ///     .select(|g| g.aggregate(|r| r.1, 0_u8, |all, bits| *all |= bits, |all, other| *all |= other));
    /// assert_eq!(rights.collect()?, [0b101]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn aggregate<C: Columns, S: Record + Clone>(
        &self,
        input: impl FnOnce(Cols<T>) -> C,
        initial: S,
        add: impl Fn(&mut S, View<'_, C::Record>) + Send + Sync + 'static,
        merge: impl Fn(&mut S, S) + Send + Sync + 'static,
    ) -> Cols<S> {
        let literal = match closed_shape::<S>() {
            Ok(shape) => bundled_literal(shape, leaves_of(&initial)),
            Err(error) => return Columns::take_handles(&mut arena::add_all(Err(error.at(NAME)))),
        };
        let recipe = Arc::new((initial, add, merge));
        let input = self.trace(input);
        let rows = input.as_ref().map(|input| RowShapes::of(&input.shape)).unwrap_or_default();
        let states = move || {
            Box::new(States {
                recipe: recipe.clone(),
                rows: rows.clone(),
                states: Vec::new(),
                input: PhantomData::<fn(C::Record)>,
            }) as _
        };
        let function = Custom { initial: literal, states: Arc::new(states) }.into();
        let state = self.over(function, input.map(|input| Expr::bundle(input.exprs)));
        Columns::take_handles(&mut arena::add_all(arena::expr(state).map(|state| state.unbundle())))
    }
}

fn bundled_literal(shape: Shape, leaves: Vec<ArrayRef>) -> Expr {
    let ty = ColumnType::list_of(shape);
    Expr::literal(Scalar::first_of(&bundle_array(&ty, leaves, 1), &ty), &ty)
}

struct States<I, S, A, M> {
    /// The initial state, `add` and `merge`.
    recipe: Arc<(S, A, M)>,
    rows: RowShapes,
    states: Vec<S>,
    input: PhantomData<fn(I)>,
}

impl<I: Record, S: Record + Clone, A, M> CustomStates for States<I, S, A, M>
where
    A: Fn(&mut S, View<'_, I>) + Send + Sync,
    M: Fn(&mut S, S) + Send + Sync,
{
    fn grow(&mut self, groups: usize) {
        self.states.resize_with(groups, || self.recipe.0.clone());
    }

    fn add(&mut self, groups: &[u32], inputs: &[ArrayRef]) -> Result<()> {
        let (reader, add) = (reader_of::<I>(inputs, &self.rows)?, &self.recipe.1);
        guard_closure(NAME, || {
            groups.iter().enumerate().for_each(|(row, &group)| add(&mut self.states[group as usize], reader.view(row)));
            Ok(())
        })
    }

    fn merge(&mut self, groups: &[u32], states: &[ArrayRef]) -> Result<()> {
        let (reader, merge) = (reader_of::<S>(states, RowShapes::NONE)?, &self.recipe.2);
        guard_closure(NAME, || {
            groups
                .iter()
                .enumerate()
                .for_each(|(row, &group)| merge(&mut self.states[group as usize], reader.read(row)));
            Ok(())
        })
    }

    fn into_leaves(self: Box<Self>) -> Result<Vec<ArrayRef>> {
        guarded_leaves(self.states.len(), self.states.into_iter())
    }
}
