//! Tests a closure's claim to copy some fields unchanged. The planner trusts the claim, so debug builds do not.

use std::sync::Arc;

use hashbrown::HashSet;

use super::{Prepared, Task};
use crate::data::{Chunk, PoolVec};
use crate::error::{Error, Result};
use crate::kernels::gather::flatten;
use crate::kernels::hash::hash_rows;
use crate::operators::group::Groups;
use crate::runtime::{Output, Pile, Pushed};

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

/// A closure that is given one row or group at a time, so that each output can be held against its own input.
pub struct Checked<I> {
    pub closure: Arc<dyn Prepared<I>>,
    pub name: Arc<str>,
    pub forwarded: Vec<Forwarded>,
}

/// What a closure is called with.
pub trait Calls: Sized {
    fn one_by_one(self) -> impl Iterator<Item = Self>;

    fn rows(&self, side: usize) -> Pile;
}

impl Calls for Chunk {
    fn one_by_one(self) -> impl Iterator<Item = Self> {
        (0..self.len()).map(move |row| self.slice(row, 1))
    }

    fn rows(&self, _: usize) -> Pile {
        Pile::from_iter([self.clone()])
    }
}

impl Calls for Groups {
    fn one_by_one(self) -> impl Iterator<Item = Self> {
        self.split()
    }

    fn rows(&self, side: usize) -> Pile {
        self.sides[side].pile()
    }
}

impl<I: Calls> Prepared<I> for Checked<I> {
    fn open(&self, partition: usize) -> Result<Box<dyn Task<I> + '_>> {
        Ok(Box::new(CheckedTask { task: self.closure.open(partition)?, checked: self }))
    }
}

struct CheckedTask<'a, I> {
    task: Box<dyn Task<I> + 'a>,
    checked: &'a Checked<I>,
}

impl<I: Calls> Task<I> for CheckedTask<'_, I> {
    fn push(&mut self, input: I, output: Output) -> Pushed {
        let Checked { name, forwarded, .. } = self.checked;
        input.one_by_one().try_for_each(|call| {
            let values_of = |field: &Forwarded| {
                let mut values = HashSet::new();
                for rows in call.rows(field.side).into_chunks() {
                    values.extend(hashes(&rows?, field.from).iter().copied());
                }
                Ok(values)
            };
            let given = forwarded.iter().map(values_of).collect::<Result<Vec<HashSet<u64>>>>()?;
            self.task.push(call, &mut |made| {
                let is_false = |(field, given): &(&Forwarded, &HashSet<u64>)| {
                    hashes(&made, field.to).iter().any(|hash| !given.contains(hash))
                };
                match forwarded.iter().zip(&given).find(is_false) {
                    Some((field, _)) => Err(Error::plan(format!(
                        "{name} is said to forward `{}`, but it changed the value",
                        field.claim
                    ))
                    .with_help("remove that field from the forwarded fields, or copy it unchanged")
                    .into()),
                    None => output(made),
                }
            })
        })
    }

    fn close(self: Box<Self>) -> Result<()> {
        self.task.close()
    }
}

fn hashes(chunk: &Chunk, column: usize) -> PoolVec<u64> {
    hash_rows(&[flatten(&chunk.column(column))], chunk.len())
}
