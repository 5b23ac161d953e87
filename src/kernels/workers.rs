//! Lets a kernel split its work without knowing the scheduler.

use crate::error::Result;

/// Runs independent tasks, on one thread or on many.
pub trait Workers {
    /// Applies `task` to every item. The results keep the items' order.
    fn map<I: Send, T: Send>(&self, items: Vec<I>, task: impl Fn(I) -> Result<T> + Sync) -> Result<Vec<T>>;

    /// How many of `rows` are worth a task of their own.
    fn task_rows_among(&self, rows: usize) -> usize;
}

/// For work that is already one task among many, such as a bucket.
pub struct ThisThread;

impl Workers for ThisThread {
    fn map<I: Send, T: Send>(&self, items: Vec<I>, task: impl Fn(I) -> Result<T> + Sync) -> Result<Vec<T>> {
        items.into_iter().map(task).collect()
    }

    fn task_rows_among(&self, _: usize) -> usize {
        usize::MAX
    }
}

/// Cuts `whole` into consecutive pieces of the given lengths, for tasks to fill.
pub fn split_mut<T>(mut whole: &mut [T], lengths: impl IntoIterator<Item = usize>) -> Vec<&mut [T]> {
    lengths.into_iter().filter_map(|len| whole.split_off_mut(..len)).collect()
}
