//! Window functions over one group that does not fit in memory. Each call is a pass that adds a column to its rows.

use arrow::array::ArrayRef;

use super::Runs;
use crate::data::{Chunk, Column, Field, PoolVec, null_array, values};
use crate::error::Result;
use crate::expr::{Expr, WindowCall, WindowFunction, evaluate};
use crate::kernels::combine::{concat, concat_chunks};
use crate::kernels::gather::{flatten, retain};
use crate::kernels::workers::ThisThread;
use crate::operators::group::{Aggregation, Combiner};
use crate::runtime::{Job, SpillableBatches};

/// `rows` are in order, and there is at least one.
pub(super) fn with_call(
    job: &Job,
    rows: SpillableBatches,
    width: usize,
    call: &WindowCall,
) -> Result<SpillableBatches> {
    let evaluated = |exprs: &[Expr]| {
        let keep = |chunk: Chunk| job.keep(retain(&Chunk::new(evaluate(exprs, &chunk)?, chunk.len())));
        rows.clone().into_chunks().map(|chunk| keep(chunk?)).collect::<Result<SpillableBatches>>()
    };
    let add = |column: &mut dyn FnMut(usize, &Chunk) -> Result<Column>| {
        let (mut result, mut position) = (SpillableBatches::default(), 0);
        for chunk in rows.clone().into_chunks() {
            job.check_stop()?;
            let chunk = chunk?;
            let columns = chunk.columns().take(width).chain([column(position, &chunk)?]).collect();
            result.0.push(job.keep(retain(&Chunk::new(columns, chunk.len())))?);
            position += chunk.len();
        }
        Ok(result)
    };
    let add_constant =
        |value: ArrayRef| add(&mut |_, chunk| Ok(Column::Constant { value: value.clone(), len: chunk.len() }));
    let argument_in = |row: Chunk| evaluate(&call.arguments, &row).map(|arguments| flatten(&arguments[0]));

    if let Some(aggregate) = call.as_aggregate() {
        let aggregation = Aggregation::new(&[], &[aggregate]);
        let mut states = aggregation.states();
        states.grow(1);
        states.update_large_group(job, evaluated(aggregation.inputs())?)?;
        return add_constant(states.finish()?.remove(0));
    }
    match call.function {
        WindowFunction::First => add_constant(argument_in(rows.0[0].load()?.slice(0, 1))?),
        WindowFunction::Last => add_constant(argument_in(last_row(&rows.0[rows.0.len() - 1].load()?))?),
        WindowFunction::Lag(by) | WindowFunction::Lead(by) => {
            let (nulls, skipped) = if call.function == WindowFunction::Lag(by) { (by, 0) } else { (0, by) };
            let mut shifted = Shifted::new(evaluated(&call.arguments)?, call.field(), nulls, skipped);
            add(&mut |_, chunk| shifted.take(chunk.len()).map(Column::Flat))
        }
        WindowFunction::RunningSum => {
            let mut total = None;
            add(&mut |_, chunk| {
                let terms = Vec::from_iter(total.take().into_iter().chain([argument_in(chunk.clone())?]));
                let terms = concat(&terms)?;
                let sums = Runs::one(terms.len()).running_sum(call, &terms)?;
                total = Some(sums.slice(sums.len() - 1, 1));
                Ok(sums.slice(sums.len() - chunk.len(), chunk.len()).into())
            })
        }
        WindowFunction::Rank | WindowFunction::DenseRank => {
            let mut before = None;
            add(&mut |position, chunk| ranks(call, chunk, position, &mut before))
        }
        _ => add(&mut |position, chunk| {
            Ok(PoolVec::from_exact((position..position + chunk.len()).map(|row| row as i64 + 1))
                .into_array(None)
                .into())
        }),
    }
}

fn last_row(chunk: &Chunk) -> Chunk {
    chunk.slice(chunk.len() - 1, 1)
}

/// `before` is the keys and the rank of the previous row, which is ranked again in front of these.
fn ranks(call: &WindowCall, rows: &Chunk, position: usize, before: &mut Option<(Chunk, i64)>) -> Result<Column> {
    let keys = Chunk::new(evaluate(&call.arguments, rows)?, rows.len());
    let (first_keys, first_rank) = before.take().unwrap_or_else(|| (keys.slice(0, 1), 1));
    let fields: Vec<_> = call.arguments.iter().map(Expr::field).collect();
    let keys = concat_chunks(&[first_keys, keys], &fields, &ThisThread)?;
    let local = Runs::one(keys.len()).ranks(call, keys.columns().collect());
    let offset = if call.function == WindowFunction::DenseRank { first_rank - 1 } else { position as i64 - 1 };
    let ranks = values::<i64>(&local)[1..].iter().map(|&rank| if rank == 1 { first_rank } else { rank + offset });
    let ranks = PoolVec::from_exact(ranks);
    *before = Some((last_row(&keys), ranks[ranks.len() - 1]));
    Ok(ranks.into_array(None).into())
}

/// Some nulls, then a column without its first rows, and then nulls without end.
struct Shifted {
    field: Field,
    nulls: usize,
    skipped: usize,
    current: Option<ArrayRef>,
    rest: Box<dyn Iterator<Item = Result<Chunk>>>,
}

impl Shifted {
    fn new(column: SpillableBatches, field: Field, nulls: usize, skipped: usize) -> Self {
        Self { field, nulls, skipped, current: None, rest: Box::new(column.into_chunks()) }
    }

    fn take(&mut self, len: usize) -> Result<ArrayRef> {
        let nulls = self.nulls.min(len);
        self.nulls -= nulls;
        let (mut parts, mut wanted) = (vec![null_array(&self.field.ty, nulls)], len - nulls);
        while wanted > 0 {
            let Some(array) = self.next_array()? else { break };
            let start = self.skipped.min(array.len());
            let end = array.len().min(start + wanted);
            parts.push(array.slice(start, end - start));
            self.current = (end < array.len()).then(|| array.slice(end, array.len() - end));
            self.skipped -= start;
            wanted -= end - start;
            parts.retain(|part| !part.is_empty());
        }
        parts.push(null_array(&self.field.ty, wanted));
        concat(&parts)
    }

    fn next_array(&mut self) -> Result<Option<ArrayRef>> {
        match self.current.take() {
            None => Ok(self.rest.next().transpose()?.map(|chunk| flatten(&chunk.column(0)))),
            current => Ok(current),
        }
    }
}
