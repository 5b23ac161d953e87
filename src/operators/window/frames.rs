//! Finds the frame of each row, as a start and an end position. Neither ever descends from one row to the next.

use std::ops::{Bound, Range};

use arrow::array::{ArrayRef, AsArray};
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::Decimal128Type;

use super::pieces::Pieces;
use super::runs::{Runs, for_each_row};
use crate::data::{Chunk, ColumnType, PoolVec, values};
use crate::error::Result;
use crate::expr::{Expr, Frame, RangeFrame, Scalar};
use crate::kernels::cast::cast;
use crate::kernels::decimal_width::widen;
use crate::kernels::gather::flatten;
use crate::kernels::sort::SortColumn;
use crate::kernels::word::{KeyWord, fill_nulls};
use crate::runtime::Job;

const NANOSECONDS_PER_DAY: i128 = 86_400 * 1_000_000_000;

pub(super) struct Frames<'a> {
    pub groups: &'a Runs,
    rows: &'a Pieces,
    bounds: Bounds<'a>,
}

enum Bounds<'a> {
    Rows([i64; 2]),
    Peers([Bound<()>; 2], Runs),
    Range(&'a RangeFrame, Ordinals),
}

/// The sort key of each row as a number that ascends within its group.
struct Ordinals {
    all: Pieces,
    last_of_piece: Vec<i128>,
}

impl<'a> Frames<'a> {
    /// `keys` are the columns of `rows` that the groups are sorted by, if the frame depends on those.
    pub fn new(job: &Job, frame: &'a Frame, rows: &'a Pieces, keys: &[SortColumn], groups: &'a Runs) -> Result<Self> {
        let bounds = match frame {
            Frame::Rows(offsets) => Bounds::Rows(*offsets),
            Frame::Peers(bounds) => Bounds::Peers(*bounds, Runs::find(job, rows, keys, Some(groups))?),
            Frame::Range(range) => {
                let all = rows.derive(job, |piece| {
                    let key = flatten(&rows.load(piece)?.column(keys[0].column));
                    Ok(Chunk::from_arrays([ordinals(&key, &keys[0].field.ty, range).into_array(None)], key.len()))
                })?;
                let last = |piece| Ok(values::<i128>(&load(&all, piece)?)[all.rows(piece).len() - 1]);
                Bounds::Range(range, Ordinals { last_of_piece: all.map(job, last)?, all })
            }
        };
        Ok(Self { groups, rows, bounds })
    }

    pub fn of(&self, piece: usize) -> Result<PoolVec<[usize; 2]>> {
        let (rows, groups) = (self.rows.rows(piece), self.groups.touching(piece)?);
        let mut frames = for_each_row(rows.clone(), &groups, |_, group| group);
        match &self.bounds {
            Bounds::Rows(offsets) => {
                for (row, frame) in rows.zip(&mut *frames) {
                    *frame = offsets.map(|offset| row.saturating_add_signed(offset as isize).clamp(frame[0], frame[1]));
                }
            }
            Bounds::Peers(bounds, peers) => {
                for (frame, peers) in frames.iter_mut().zip(&*for_each_row(rows, &peers.touching(piece)?, |_, run| run))
                {
                    *frame = [0, 1].map(|side| match bounds[side] {
                        Bound::Included(()) => peers[side],
                        Bound::Excluded(()) => peers[1 - side],
                        Bound::Unbounded => frame[side],
                    });
                }
            }
            Bounds::Range(range, ordinals) => {
                let (own, groups) = (load(&ordinals.all, piece)?, PoolVec::from_exact(frames.iter().copied()));
                for (side, bound) in range.bounds.iter().enumerate() {
                    let (Bound::Included(offset) | Bound::Excluded(offset)) = bound else { continue };
                    let (is_excluded, is_zero) =
                        (matches!(bound, Bound::Excluded(_)), RangeFrame::size_of(offset) == 0.0);
                    let (moved, mut cursor) = (mover(offset, range.descending), Cursor::new(ordinals));
                    for ((frame, &group), &own) in frames.iter_mut().zip(&*groups).zip(values::<i128>(&own)) {
                        let target = if own.unsigned_abs() == NULL as u128 { own } else { moved(own) };
                        // No offset moves a null or an infinity, and that must not exclude its own row.
                        let passes_equals = (is_excluded && (is_zero || target != own)) == (side == 0);
                        frame[side] = cursor.seek(target + i128::from(passes_equals), group)?;
                    }
                }
            }
        }
        frames.iter_mut().for_each(|[start, end]| *end = (*end).max(*start));
        Ok(frames)
    }
}

/// It, or its negative, lies beyond every value that an offset can reach.
const NULL: i128 = i128::MAX - 1;

fn ordinals(key: &ArrayRef, ty: &ColumnType, range: &RangeFrame) -> PoolVec<i128> {
    let sign = if range.descending { -1 } else { 1 };
    let exact = |key: &ArrayRef, unit: i128| {
        PoolVec::from_exact(values::<i128>(&widen(key)).iter().map(|value| value.wrapping_mul(unit)))
    };
    let whole = || cast(key, ty, &ColumnType::Decimal(0)).expect("every integer is a decimal");
    let mut ordinals = match ty {
        ColumnType::Float64 => {
            PoolVec::from_exact(values::<f64>(key).iter().map(|value| sign * i128::from(value.word())))
        }
        ColumnType::Date => exact(&whole(), sign * NANOSECONDS_PER_DAY),
        _ if ty.has_two_widths() => exact(key, sign),
        _ => exact(&whole(), sign),
    };
    fill_nulls(&mut ordinals, key, if range.nulls_first { -NULL } else { NULL });
    ordinals
}

/// Moves an ordinal by an offset in the direction of the sort.
fn mover(offset: &Expr, descending: bool) -> impl Fn(i128) -> i128 {
    let (offset, sign) = (offset.as_literal().cloned(), if descending { -1 } else { 1 });
    move |ordinal| match offset {
        Some(Scalar::Float(bits)) => {
            let moved = f64::from_word((sign * ordinal) as u64) + sign as f64 * f64::from_bits(bits);
            sign * i128::from(moved.word())
        }
        Some(Scalar::Exact(offset)) => ordinal.saturating_add(offset).clamp(1 - NULL, NULL - 1),
        _ => unreachable!("an offset is a plain number"),
    }
}

fn load(ordinals: &Pieces, piece: usize) -> Result<ArrayRef> {
    Ok(flatten(&ordinals.load(piece)?.column(0)))
}

/// A position that only moves forwards, and loads just the pieces that it stops in.
struct Cursor<'a> {
    ordinals: &'a Ordinals,
    position: usize,
    /// A piece's ordinals, and the positions that they span.
    loaded: (ScalarBuffer<i128>, Range<usize>),
}

impl<'a> Cursor<'a> {
    fn new(ordinals: &'a Ordinals) -> Self {
        Self { ordinals, position: 0, loaded: (Vec::new().into(), 0..0) }
    }

    /// The first position in the group whose ordinal is not below the target, or else its end.
    #[inline]
    fn seek(&mut self, target: i128, [start, end]: [usize; 2]) -> Result<usize> {
        self.position = self.position.max(start);
        while self.position < end {
            let (ordinals, rows) = &self.loaded;
            if self.position >= rows.end {
                self.enter_piece(target, end)?;
            } else if ordinals[self.position - rows.start] < target {
                self.position += 1;
            } else {
                break;
            }
        }
        Ok(self.position)
    }

    #[cold]
    fn enter_piece(&mut self, target: i128, end: usize) -> Result<()> {
        let Ordinals { all, last_of_piece } = self.ordinals;
        let (first, last) = (all.piece_at(self.position), all.piece_at(end - 1));
        let piece = first + last_of_piece[first..last].partition_point(|&ordinal| ordinal < target);
        self.position = self.position.max(all.rows(piece).start);
        self.loaded = (load(all, piece)?.as_primitive::<Decimal128Type>().values().clone(), all.rows(piece));
        Ok(())
    }
}
