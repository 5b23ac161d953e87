//! Tests a closure's claim to copy some fields unchanged. The planner relies on the claim, so every row is tested.
//!
//! A task's first calls are made one by one, so that each output is held against its own input. After that a batch of
//! outputs must have the values of its batch of inputs, and in their order, which is all that a plan relies on.

use std::sync::Arc;

use hashbrown::HashSet;

use super::{Prepared, Task};
use crate::data::{Chunk, PoolVec};
use crate::error::{Error, Result};
use crate::kernels::gather::flatten;
use crate::kernels::hash::hash_rows;
use crate::operators::group::Groups;
use crate::runtime::{Output, Pushed, SpillableBatches};

const CALLS_ONE_BY_ONE: usize = 256;

/// A column that a closure copies from the row or group that it is given to every row that it makes of it.
#[derive(Clone, Debug)]
pub struct Forwarded {
    /// Which of the closure's inputs.
    pub side: usize,
    pub from: usize,
    pub to: usize,
    /// As the user wrote it.
    pub claim: Arc<str>,
}

pub struct Checked<I> {
    pub closure: Arc<dyn Prepared<I>>,
    pub name: Arc<str>,
    pub forwarded: Vec<Forwarded>,
    /// Whether it makes exactly one row of each.
    pub is_map: bool,
}

/// What a closure is called with.
pub trait Calls: Sized {
    /// Whether a plan may rely on the order of what the calls make.
    const KEEPS_ORDER: bool;

    fn count(&self) -> usize;

    fn one_by_one(self) -> impl Iterator<Item = Self>;

    fn rows(&self, side: usize) -> SpillableBatches;
}

impl Calls for Chunk {
    const KEEPS_ORDER: bool = true;

    fn count(&self) -> usize {
        self.len()
    }

    fn one_by_one(self) -> impl Iterator<Item = Self> {
        (0..self.len()).map(move |row| self.slice(row, 1))
    }

    fn rows(&self, _: usize) -> SpillableBatches {
        SpillableBatches::from_iter([self.clone()])
    }
}

impl Calls for Groups {
    const KEEPS_ORDER: bool = false;

    fn count(&self) -> usize {
        self.sides[0].sizes().len()
    }

    fn one_by_one(self) -> impl Iterator<Item = Self> {
        self.split()
    }

    fn rows(&self, side: usize) -> SpillableBatches {
        self.sides[side].batches()
    }
}

impl<I: Calls> Prepared<I> for Checked<I> {
    fn open(&self, partition: usize) -> Result<Box<dyn Task<I> + '_>> {
        Ok(Box::new(CheckedTask { task: self.closure.open(partition)?, checked: self, calls: 0 }))
    }
}

struct CheckedTask<'a, I> {
    task: Box<dyn Task<I> + 'a>,
    checked: &'a Checked<I>,
    calls: usize,
}

/// The hashes of the forwarded fields of one input's rows.
enum Given {
    /// With the position of the row that the next output may come from.
    InOrder(PoolVec<u64>, usize),
    Any(HashSet<u64>),
}

impl<I: Calls> Task<I> for CheckedTask<'_, I> {
    fn push(&mut self, input: I, output: Output) -> Pushed {
        self.calls += input.count();
        if self.calls > CALLS_ONE_BY_ONE || self.checked.is_map {
            return self.call(input, output);
        }
        input.one_by_one().try_for_each(|call| self.call(call, output))
    }

    fn close(self: Box<Self>) -> Result<()> {
        self.task.close()
    }
}

impl<I: Calls> CheckedTask<'_, I> {
    fn call(&mut self, input: I, output: Output) -> Pushed {
        let Checked { name, forwarded, is_map, .. } = self.checked;
        // Each field on its own, to name the one at fault, and then those that must come from one row.
        let of_side = |side| Vec::from_iter(forwarded.iter().filter(|field| field.side == side));
        let together = [0, 1].map(of_side).into_iter().filter(|fields| fields.len() > 1 && !is_map);
        let claims = forwarded.iter().map(|field| vec![field]).chain(together);
        let claims = claims.map(|fields| Ok((Given::of(&input, &fields)?, fields)));
        let mut claims = claims.collect::<Result<Vec<_>>>()?;
        self.task.push(input, &mut |made| {
            for (given, fields) in &mut claims {
                if !given.has(&hashes(&made, fields.iter().map(|field| field.to)), *is_map) {
                    let mut claims = Vec::from_iter(fields.iter().map(|field| &*field.claim));
                    claims.dedup();
                    let message =
                        format!("{name} is said to forward `{}`, but it changed the value", claims.join("; "));
                    let help = "remove that field from the forwarded fields, or copy it unchanged";
                    return Err(Error::plan(message).with_help(help).into());
                }
            }
            output(made)
        })
    }
}

impl Given {
    fn of<I: Calls>(input: &I, fields: &[&Forwarded]) -> Result<Self> {
        let mut given = if I::KEEPS_ORDER { Self::InOrder(PoolVec::new(), 0) } else { Self::Any(HashSet::new()) };
        for rows in input.rows(fields[0].side).into_chunks() {
            let hashes = hashes(&rows?, fields.iter().map(|field| field.from));
            match &mut given {
                Self::InOrder(all, _) => all.extend_from_slice(&hashes),
                Self::Any(all) => all.extend(hashes.iter().copied()),
            }
        }
        Ok(given)
    }

    fn has(&mut self, made: &[u64], is_map: bool) -> bool {
        match self {
            Self::InOrder(given, next) if is_map => {
                given[std::mem::replace(next, *next + made.len())..].starts_with(made)
            }
            Self::InOrder(given, next) => made
                .iter()
                .all(|hash| given[*next..].iter().position(|own| own == hash).map(|step| *next += step).is_some()),
            Self::Any(given) => made.iter().all(|hash| given.contains(hash)),
        }
    }
}

fn hashes(chunk: &Chunk, columns: impl Iterator<Item = usize>) -> PoolVec<u64> {
    hash_rows(&Vec::from_iter(columns.map(|column| flatten(&chunk.column(column)))), chunk.len())
}
