//! Sources that are made from rows in memory or from other sources.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::data::Chunk;
use crate::runtime::exchange::{Parcel, owner};
use crate::runtime::{Job, Output, Pile, Pushed, Source};

/// Rows by morsel. They can be read any number of times.
pub struct Stored(Vec<Pile>);

impl Stored {
    /// Keeps the morsel numbers that the parcels had in a stream of `morsels`.
    pub fn from_parcels(parcels: Vec<Parcel>, morsels: usize) -> Self {
        let mut stored = vec![Pile::default(); morsels];
        parcels.into_iter().for_each(|parcel| stored[parcel.morsel].0.push(parcel.rows));
        Self(stored)
    }

    /// The same rows for a single reading, which frees each morsel as it goes.
    pub fn once(self) -> Arc<dyn Source> {
        let morsels: Vec<_> = self.0.into_iter().map(Mutex::new).collect();
        FromFn::source(morsels.len(), move |morsel, output| {
            std::mem::take(&mut *morsels[morsel].lock()).push_to(output)
        })
    }

    /// Cuts the chunks into morsels of about `rows` rows.
    pub fn from_chunks(chunks: impl IntoIterator<Item = Chunk>, rows: usize) -> Self {
        Self::from_pile(chunks.into_iter().flat_map(|chunk| Vec::from_iter(chunk.batches(rows))).collect(), rows)
    }

    /// Joins the chunks into morsels of about `rows` rows.
    pub fn from_pile(pile: Pile, rows: usize) -> Self {
        let mut morsels: Vec<Pile> = Vec::new();
        let mut filled = rows;
        for kept in pile.0 {
            if filled >= rows {
                morsels.push(Pile::default());
                filled = 0;
            }
            filled += kept.len();
            morsels.last_mut().into_iter().for_each(|morsel| morsel.0.push(kept.clone()));
        }
        Self(morsels)
    }
}

impl Source for Stored {
    fn morsels(&self) -> usize {
        self.0.len()
    }

    fn read(&self, morsel: usize, output: Output) -> Pushed {
        self.0[morsel].clone().push_to(output)
    }
}

/// A source that every rank could read whole, of which each reads only its share.
pub struct Dealt {
    pub source: Arc<dyn Source>,
    pub job: Job,
}

impl Source for Dealt {
    fn morsels(&self) -> usize {
        self.source.morsels()
    }

    fn read(&self, morsel: usize, output: Output) -> Pushed {
        let is_ours = owner(&self.job, morsel, self.morsels()) == self.job.transport().rank();
        if is_ours { self.source.read(morsel, output) } else { Ok(()) }
    }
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
