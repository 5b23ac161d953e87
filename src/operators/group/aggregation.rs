//! Which running states a list of aggregates needs.
//!
//! Aggregates share states: a mean is the sum and the count that others may want too. No accumulator sees a null; a
//! count of the values tells afterwards which groups had none.

use arrow::array::ArrayRef;
use arrow::buffer::{BooleanBuffer, NullBuffer};

use super::{Combiner, States};
use crate::data::{Chunk, Column, ColumnType, PoolVec, values};
use crate::error::Result;
use crate::expr::aggregate::count::Count;
use crate::expr::aggregate::{Accumulator, Nulls};
use crate::expr::{Aggregate, AggregateFunction, Expr};
use crate::kernels::gather::{flatten, gather_values, without_nulls};
use crate::kernels::sliding::frames_among;
use crate::runtime::{Job, SpillableBatches};

pub struct Aggregation {
    /// The keys, then each distinct argument.
    inputs: Vec<Expr>,
    key_columns: usize,
    states: Vec<State>,
    results: Vec<Outcome>,
}

#[derive(PartialEq)]
struct State {
    function: AggregateFunction,
    input: Option<usize>,
}

struct Outcome {
    aggregate: Aggregate,
    state: usize,
    /// The state that counts the argument's values, where the result depends on it.
    count: Option<usize>,
}

impl Aggregation {
    pub fn new(keys: &[Expr], aggregates: &[Aggregate]) -> Self {
        Self::with_empty_groups(keys, aggregates, false)
    }

    /// If it `has_empty_groups`, those get the result that a group of nulls does.
    pub fn with_empty_groups(keys: &[Expr], aggregates: &[Aggregate], has_empty_groups: bool) -> Self {
        let mut this = Self { inputs: keys.to_vec(), key_columns: keys.len(), states: Vec::new(), results: Vec::new() };
        for aggregate in aggregates {
            let (function, argument, base) =
                (&aggregate.function, aggregate.argument.as_ref(), aggregate.function.derived_from());
            let is_nullable = aggregate.nullable() || has_empty_groups && aggregate.of_no_values().nullable();
            let needs_count = base.is_some() || function.nulls() == Nulls::WithoutValues && is_nullable;
            let state = this.state(base.unwrap_or_else(|| function.clone()), argument);
            let count = needs_count.then(|| this.state(Count.into(), argument));
            this.results.push(Outcome { aggregate: aggregate.clone(), state, count });
        }
        this
    }

    /// What to compute from each row before it is aggregated.
    pub fn inputs(&self) -> &[Expr] {
        &self.inputs
    }

    /// Gives each state, by its position, the rows whose argument it is to see: their groups, and that argument.
    fn for_each_input(
        &self,
        groups: &[u32],
        chunk: &Chunk,
        mut visit: impl FnMut(usize, &[u32], &[ArrayRef]) -> Result<()>,
    ) -> Result<()> {
        let mut prepared = vec![None; chunk.width()];
        for (position, state) in self.states.iter().enumerate() {
            match state.input {
                None => visit(position, groups, &[])?,
                Some(input) if state.function.nulls() == Nulls::Seen => {
                    visit(position, groups, &[flatten(&chunk.column(input))])?
                }
                Some(input) => {
                    let (values, of_values) = prepared[input].get_or_insert_with(|| {
                        let (values, rows) = without_nulls(&chunk.column(input));
                        (values, rows.map(|rows| gather_values(groups, &rows).into_scalars()))
                    });
                    visit(position, of_values.as_deref().unwrap_or(groups), std::slice::from_ref(values))?;
                }
            }
        }
        Ok(())
    }

    /// A group for each frame of `rows`, if every state can be had in one pass. Frames never move back.
    pub fn slide(&self, frames: &[[u32; 2]], rows: &Chunk) -> Option<Box<dyn States + '_>> {
        let mut slid = self.accumulators();
        for (state, accumulator) in self.states.iter().zip(&mut slid.accumulators) {
            let (values, valid) = state.input.map(|input| without_nulls(&rows.column(input))).unzip();
            let among_values = valid.flatten().map(|valid| frames_among(&valid, frames));
            accumulator.slide(among_values.as_deref().unwrap_or(frames), values.as_slice())?;
        }
        Some(Box::new(slid))
    }

    fn accumulators(&self) -> Accumulators<'_> {
        let accumulator = |state: &State| state.function.accumulator(&self.input_of(state));
        Accumulators { aggregation: self, accumulators: self.states.iter().map(accumulator).collect() }
    }

    /// A state without one counts rows, as it would the values of a constant.
    fn input_of(&self, state: &State) -> Expr {
        state.input.map_or_else(|| Expr::boolean(true), |input| self.inputs[input].clone())
    }

    fn partial_columns(&self, state: &State) -> Option<usize> {
        state.function.partial_columns(state.input.map_or(&ColumnType::Bool, |input| self.inputs[input].ty()))
    }

    fn state(&mut self, function: AggregateFunction, argument: Option<&Expr>) -> usize {
        let input = argument
            .and_then(|argument| function.input(argument))
            .map(|argument| position_or_push(&mut self.inputs, argument));
        position_or_push(&mut self.states, State { function, input })
    }
}

fn position_or_push<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|known| *known == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}

impl Combiner for Aggregation {
    fn states(&self) -> Box<dyn States + '_> {
        Box::new(self.accumulators())
    }

    fn has_partial_form(&self) -> bool {
        self.states.iter().all(|state| self.partial_columns(state).is_some())
    }

    fn allows_empty_groups(&self) -> bool {
        self.states.iter().all(|state| state.function.allows_empty_groups(self.input_of(state).ty()))
    }
}

struct Accumulators<'a> {
    aggregation: &'a Aggregation,
    accumulators: Vec<Box<dyn Accumulator>>,
}

impl States for Accumulators<'_> {
    fn grow(&mut self, groups: usize) {
        self.accumulators.iter_mut().for_each(|accumulator| accumulator.grow(groups));
    }

    fn update(&mut self, groups: &[u32], chunk: &Chunk) -> Result<()> {
        self.aggregation
            .for_each_input(groups, chunk, |state, groups, input| self.accumulators[state].update(groups, input))
    }

    fn update_large_group(&mut self, job: &Job, rows: SpillableBatches) -> Result<()> {
        let mut kept = vec![SpillableBatches::default(); self.accumulators.len()];
        for chunk in rows.into_chunks() {
            job.check_stop()?;
            let chunk = chunk?;
            self.aggregation.for_each_input(&PoolVec::filled(0, chunk.len()), &chunk, |state, groups, input| {
                if self.aggregation.partial_columns(&self.aggregation.states[state]).is_some() {
                    return self.accumulators[state].update(groups, input);
                }
                if !groups.is_empty() {
                    kept[state].0.push(job.keep(Chunk::from_arrays(input.to_vec(), groups.len()))?);
                }
                Ok(())
            })?;
        }
        let mut kept = self.accumulators.iter_mut().zip(kept).filter(|(_, values)| !values.is_empty());
        kept.try_for_each(|(accumulator, values)| accumulator.update_large_group(job, values))
    }

    fn merge(&mut self, groups: &[u32], chunk: &Chunk) -> Result<()> {
        let mut columns = chunk.columns().skip(self.aggregation.key_columns).map(|column| flatten(&column));
        for (state, accumulator) in self.aggregation.states.iter().zip(&mut self.accumulators) {
            accumulator.merge(
                groups,
                &columns.by_ref().take(self.aggregation.partial_columns(state).unwrap_or(0)).collect::<Vec<_>>(),
            )?;
        }
        Ok(())
    }

    fn into_partial(self: Box<Self>) -> Result<Vec<ArrayRef>> {
        Ok(self.accumulators.into_iter().map(Accumulator::into_partial).collect::<Result<Vec<_>>>()?.concat())
    }

    fn finish(self: Box<Self>) -> Result<Vec<ArrayRef>> {
        let states = self.accumulators.into_iter().map(Accumulator::finish).collect::<Result<Vec<_>>>()?;
        let mut arrays = Vec::new();
        for Outcome { aggregate, state, count } in &self.aggregation.results {
            let counts = count.map(|count| values::<i64>(&states[count]));
            let result = aggregate.function.finish(aggregate, &states[*state], counts)?;
            arrays.push(match counts.filter(|counts| counts.contains(&0)) {
                Some(counts) => {
                    let has_values =
                        NullBuffer::new(BooleanBuffer::collect_bool(counts.len(), |group| counts[group] > 0));
                    let every_row = PoolVec::from_exact(0..counts.len() as u32).into_scalars();
                    flatten(&Column::Indexed { values: result, rows: every_row, nulls: Some(has_values) })
                }
                None => result,
            });
        }
        Ok(arrays)
    }
}
