//! Sources that are made from other sources or from a function.

use std::ops::Range;
use std::sync::Arc;

use crate::runtime::{Job, Output, Pushed, Source, Stream};

/// Some morsels of a stream, as one partition.
pub fn slice(job: &Job, stream: &Arc<Stream>, morsels: Range<usize>) -> Stream {
    let stream = stream.clone();
    job.stream(FromFn::source(morsels.len(), move |morsel, output| stream.read(morsels.start + morsel, output)))
}

/// Sources one after the other.
pub struct Chained {
    sources: Vec<Arc<dyn Source>>,
    /// The first morsel of each source, and then their number.
    starts: Vec<usize>,
}

impl Chained {
    pub fn new(sources: Vec<Arc<dyn Source>>) -> Self {
        let mut starts = vec![0];
        sources.iter().for_each(|source| starts.push(starts[starts.len() - 1] + source.morsels()));
        Self { sources, starts }
    }
}

impl Source for Chained {
    fn morsels(&self) -> usize {
        self.starts[self.sources.len()]
    }

    fn read(&self, morsel: usize, output: Output) -> Pushed {
        let source = self.starts.partition_point(|&start| start <= morsel) - 1;
        self.sources[source].read(morsel - self.starts[source], output)
    }
}

/// A function that reads one morsel, such as the one that finishes a bucket of a sort, join or grouping.
pub struct FromFn<F> {
    morsels: usize,
    read: F,
}

impl<F: Fn(usize, Output) -> Pushed + Send + Sync + 'static> FromFn<F> {
    pub fn source(morsels: usize, read: F) -> Arc<dyn Source> {
        Arc::new(Self { morsels, read })
    }
}

impl<F: Fn(usize, Output) -> Pushed + Send + Sync> Source for FromFn<F> {
    fn morsels(&self) -> usize {
        self.morsels
    }

    fn read(&self, morsel: usize, output: Output) -> Pushed {
        (self.read)(morsel, output)
    }
}
