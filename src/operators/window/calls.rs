//! Computes each window function for all the rows of some groups, a piece at a time.

use super::frames::Frames;
use super::holistic::{Holistic, numbers};
use super::mergeable::Merger;
use super::pieces::{NONE, Pieces};
use super::running::Running;
use super::runs::{Runs, for_each_row};
use crate::data::{Chunk, Column, ColumnType, Field, Native, PoolVec};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::aggregate::min_max::{Max, Min};
use crate::expr::aggregate::sum::Sum;
use crate::expr::{Aggregate, Expr, Frame, WindowCall, WindowFunction, evaluate};
use crate::kernels::sort::SortColumn;
use crate::operators::group::{Aggregation, Combiner};
use crate::runtime::{Job, Output, Pushed};

/// Whole groups in order, and the results of the calls so far.
pub(super) struct Groups {
    rows: Pieces,
    /// Computed keys may follow this many columns.
    payload: usize,
    runs: Runs,
    results: Vec<Pieces>,
}

impl Groups {
    pub fn new(rows: Pieces, payload: usize, runs: Runs) -> Self {
        Self { rows, payload, runs, results: Vec::new() }
    }

    pub fn with(mut self, job: &Job, calls: &[WindowCall]) -> Result<Self> {
        for call in calls {
            job.check_stop()?;
            self.results.push(Call { job, groups: &self, call }.run()?);
        }
        Ok(self)
    }

    pub fn pieces(&self) -> usize {
        self.rows.count()
    }

    pub fn load(&self, piece: usize) -> Result<Chunk> {
        let mut columns = Vec::from_iter(self.rows.load(piece)?.columns().take(self.payload));
        for results in &self.results {
            columns.push(results.load(piece)?.column(0));
        }
        Ok(Chunk::new(columns, self.rows.rows(piece).len()))
    }

    pub fn push_to(&self, output: Output) -> Pushed {
        (0..self.pieces()).try_for_each(|piece| output(self.load(piece)?))
    }
}

struct Call<'a> {
    job: &'a Job,
    groups: &'a Groups,
    call: &'a WindowCall,
}

impl Call<'_> {
    fn run(&self) -> Result<Pieces> {
        use WindowFunction as F;
        match &self.call.function {
            F::RowNumber => self.by_place(|row, [start, _]| (row - start + 1) as i64),
            &F::Ntile(tiles) => self.by_place(|row, [start, end]| tile(row - start, end - start, tiles) as i64 + 1),
            F::Rank => self.by_peers(|_, [start, _], [first, _]| (first - start + 1) as i64),
            F::DenseRank => {
                self.running_sum(&self.by_peers(|row, _, [first, _]| i64::from(row == first))?, &ColumnType::Int64)
            }
            F::PercentRank => {
                self.by_peers(|_, [start, end], [first, _]| (first - start) as f64 / (end - start - 1).max(1) as f64)
            }
            F::CumeDist => self.by_peers(|_, [start, end], [_, after]| (after - start) as f64 / (end - start) as f64),
            &F::Lag(by) => self.shifted(|row, [start, _]| row.checked_sub(by).filter(|&row| row >= start)),
            &F::Lead(by) => self.shifted(|row, [_, end]| row.checked_add(by).filter(|&row| row < end)),
            F::FillForward => self.filled(true),
            F::FillBackward => self.filled(false),
            F::RunningSum => self.running_sum(&self.evaluate(&self.call.arguments)?, self.call.arguments[0].ty()),
            F::First(frame) => self.in_frames(frame, |frames| self.copied(frames, |[start, _]| start)),
            F::Last(frame) => self.in_frames(frame, |frames| self.copied(frames, |[_, end]| end - 1)),
            F::Aggregate(_, frame) => self.in_frames(frame, |frames| self.aggregate(frame, frames)),
        }
    }

    fn evaluate(&self, exprs: &[Expr]) -> Result<Pieces> {
        self.groups.rows.derive(self.job, |piece| {
            let rows = self.groups.load(piece)?;
            Ok(Chunk::new(evaluate(exprs, &rows)?, rows.len()))
        })
    }

    fn column(&self, of_piece: impl Fn(usize) -> Result<Column> + Sync) -> Result<Pieces> {
        let rows = &self.groups.rows;
        rows.derive(self.job, |piece| Ok(Chunk::new(vec![of_piece(piece)?], rows.rows(piece).len())))
    }

    /// Visits the rows of a piece in order, each with its group.
    fn for_each_row<T: bytemuck::Pod>(
        &self,
        piece: usize,
        value: impl FnMut(usize, [usize; 2]) -> T,
    ) -> Result<PoolVec<T>> {
        Ok(for_each_row(self.groups.rows.rows(piece), &self.groups.runs.touching(piece)?, value))
    }

    fn by_place<T: Native>(&self, value: impl Fn(usize, [usize; 2]) -> T + Sync) -> Result<Pieces> {
        self.column(|piece| Ok(self.for_each_row(piece, &value)?.into_array(None).into()))
    }

    /// `value` gets a row, its group and its peers.
    fn by_peers<T: Native>(&self, value: impl Fn(usize, [usize; 2], [usize; 2]) -> T + Sync) -> Result<Pieces> {
        let keys = &self.call.arguments;
        let peers = Runs::find(self.job, &self.evaluate(keys)?, &in_order(keys), Some(&self.groups.runs))?;
        self.column(|piece| {
            let (peers, mut run) = (peers.touching(piece)?, 0);
            let results = self.for_each_row(piece, |row, group| {
                run += usize::from(row == peers[run][1]);
                value(row, group, peers[run])
            });
            Ok(results?.into_array(None).into())
        })
    }

    fn shifted(&self, other: impl Fn(usize, [usize; 2]) -> Option<usize> + Sync) -> Result<Pieces> {
        let (values, ty) = (self.evaluate(&self.call.arguments)?, self.call.arguments[0].ty());
        self.column(|piece| {
            values.gather(&self.for_each_row(piece, |row, group| other(row, group).unwrap_or(NONE))?, ty)
        })
    }

    /// Takes the nearest value that is not null, from the rows before or from those after.
    fn filled(&self, is_forward: bool) -> Result<Pieces> {
        let values = self.evaluate(&self.call.arguments)?;
        let in_direction = |len: usize| (0..len).map(move |step| if is_forward { step } else { len - 1 - step });
        let nearest_in = |piece: usize, mut nearest: usize| {
            let (rows, valid) = (values.rows(piece), values.load(piece)?.column(0).validity());
            let mut positions = PoolVec::scratch(rows.len());
            for row in in_direction(rows.len()) {
                nearest =
                    if valid.as_ref().is_none_or(|valid| valid.is_valid(row)) { rows.start + row } else { nearest };
                positions[row] = nearest;
            }
            Ok((positions, nearest))
        };
        let (mut carried, mut nearest) = (vec![NONE; values.count()], NONE);
        if values.count() > 1 {
            let last = values.map(self.job, |piece| Ok(nearest_in(piece, NONE)?.1))?;
            for piece in in_direction(values.count()) {
                carried[piece] = nearest;
                nearest = if last[piece] == NONE { nearest } else { last[piece] };
            }
        }
        self.column(|piece| {
            let (nearest, first) = (nearest_in(piece, carried[piece])?.0, values.rows(piece).start);
            let in_group = |row: usize, [start, end]: [usize; 2]| {
                Some(nearest[row - first]).filter(|at| (start..end).contains(at))
            };
            let positions = self.for_each_row(piece, |row, group| in_group(row, group).unwrap_or(NONE))?;
            values.gather(&positions, self.call.arguments[0].ty())
        })
    }

    fn in_frames(&self, frame: &Frame, compute: impl FnOnce(&Frames) -> Result<Pieces>) -> Result<Pieces> {
        let keys = &self.call.arguments[1..];
        let rows = if keys.is_empty() { self.groups.rows.clone() } else { self.evaluate(keys)? };
        compute(&Frames::new(self.job, frame, &rows, &in_order(keys), &self.groups.runs)?)
    }

    fn copied(&self, frames: &Frames, pick: impl Fn([usize; 2]) -> usize + Sync) -> Result<Pieces> {
        let (values, ty) = (self.evaluate(&self.call.arguments[..1])?, self.call.arguments[0].ty());
        let position = |&frame: &[usize; 2]| if frame[0] < frame[1] { pick(frame) } else { NONE };
        self.column(|piece| values.gather(&PoolVec::from_exact(frames.of(piece)?.iter().map(position)), ty))
    }

    fn aggregate(&self, frame: &Frame, frames: &Frames) -> Result<Pieces> {
        let aggregate = self.call.as_aggregate().expect("the call is of an aggregate");
        let statistic = aggregate.function.statistic().filter(|_| *frame != Frame::GROUP);
        let is_max = aggregate.function.is::<Max>();
        let is_extreme_number = (is_max || aggregate.function.is::<Min>()) && aggregate.ty().physical().is_primitive();
        let aggregation = Aggregation::with_empty_groups(&[], &[aggregate], !frame.has_current_row());
        if aggregation.inputs().is_empty() {
            let lengths =
                |own: PoolVec<[usize; 2]>| PoolVec::from_exact(own.iter().map(|[start, end]| (end - start) as i64));
            return self.column(|piece| Ok(lengths(frames.of(piece)?).into_array(None).into()));
        }
        let inputs = &self.evaluate(aggregation.inputs())?;
        if statistic.is_some() || !aggregation.has_partial_form() {
            let holistic = Holistic { job: self.job, aggregation: &aggregation, inputs, result: self.call.field() };
            return if *frame == Frame::GROUP {
                holistic.of_groups(frames.groups)
            } else {
                holistic.of_frames(frames, statistic)
            };
        }
        let merger = Merger::new(self.job, &aggregation, inputs)?;
        if *frame == Frame::RUNNING && is_extreme_number {
            return self
                .column(|piece| Ok(Running::of(inputs, &self.groups.runs, piece, &merger)?.extremes(is_max).into()));
        }
        self.column(|piece| match *frame == Frame::GROUP {
            true => {
                let groups = frames.groups.touching(piece)?;
                Ok(Column::Flat(merger.over(&groups)?).select(&numbers(inputs.rows(piece), &groups).into_scalars()))
            }
            false => merger.over(&frames.of(piece)?).map(Column::Flat),
        })
    }

    fn running_sum(&self, terms: &Pieces, ty: &ColumnType) -> Result<Pieces> {
        let argument = Some(Expr::column(0, &Field::new("terms", ty.clone(), true)));
        let sum = Aggregation::new(&[], &[Aggregate { function: Sum.into(), argument }]);
        let merger = Merger::new(self.job, &sum, terms)?;
        let overflow = || {
            Error::new(ErrorKind::Arithmetic, format!("overflow in `{}`: the sum does not fit {ty}", self.call))
                .with_help("cast the column to a wider type first, such as `Decimal<0>` or `f64`")
        };
        self.column(|piece| {
            Ok(Running::of(terms, &self.groups.runs, piece, &merger)?.sums(ty)?.ok_or_else(overflow)?.into())
        })
    }
}

/// Where the rows do not divide evenly, the first tiles have one more.
fn tile(place: usize, rows: usize, tiles: usize) -> usize {
    let (size, larger) = (rows / tiles, rows % tiles);
    if place < larger * (size + 1) { place / (size + 1) } else { (place - larger) / size }
}

fn in_order(keys: &[Expr]) -> Vec<SortColumn> {
    keys.iter().enumerate().map(|(column, key)| SortColumn::ascending(column, key.field())).collect()
}
