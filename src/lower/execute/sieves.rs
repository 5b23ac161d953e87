//! Sends the keys of one side of a join down the other side's plan, before that runs.

use std::sync::Arc;

use super::Execution;
use crate::data::{Column, ColumnType};
use crate::error::Result;
use crate::expr::Expr;
use crate::lower::physical::{Physical, Step};
use crate::operators::join::{Join, Side, Sieve};
use crate::runtime::exchange::{Parcel, broadcast};
use crate::runtime::{Job, Pile, Stream};

/// A sieve is made only if it will see this many rows for each of its keys.
const ROWS_PER_KEY: f64 = 3.0;
/// How many operators below a join its sieve may pass.
const SEARCHED_NODES: usize = 64;
/// Comparisons cost less than a sieve's lookups, so they run first if they keep at most this share of a scan's rows.
const FEW_KEPT: f64 = 0.1;

impl Execution<'_> {
    /// `parcels` are this rank's share of the `rows` on one `side` of the join.
    pub(super) fn send_sieves(
        &mut self,
        node: &Physical,
        join: &Join,
        side: Side,
        parcels: &[Parcel],
        rows: usize,
    ) -> Result<()> {
        if join.nulls_equal || !join.kind.drops_unmatched(side.other()) {
            return Ok(());
        }
        let other = &node.inputs[side.other() as usize];
        for (&own_key, &other_key) in join.input(side).keys.iter().zip(&join.input(side.other()).keys) {
            let mut places = Vec::new();
            // A computed key is no column of the plan.
            if other_key < other.logical.width() {
                find_places(other, other_key, &mut places, &mut { SEARCHED_NODES });
            }
            places.retain(|(place, _)| unfiltered(place).rows >= Some(ROWS_PER_KEY * rows as f64));
            if places.is_empty() {
                continue;
            }
            let Some(keys) = keys_everywhere(self.job, parcels, own_key, &other.fields[other_key].ty)? else {
                continue;
            };
            let sieve = Arc::new(Sieve::new(self.job, keys, &other.fields[other_key].ty)?);
            for (place, column) in places {
                if let scan @ Physical { step: Step::Scan { .. }, .. } = unfiltered(place) {
                    let conditions = sieve.conditions(&place.logical.column(column));
                    self.sieve_conditions.entry(scan.id).or_default().extend(conditions);
                }
                self.sieves.entry(place.id).or_default().push((column, sieve.clone()));
                self.findings(place).is_sifted = true;
            }
        }
        Ok(())
    }

    pub(super) fn sifted(&mut self, node: &Physical, stream: Stream) -> Stream {
        let sieves = self.sieves.remove(&node.id).into_iter().flatten();
        sieves.fold(stream, |stream, (column, sieve)| stream.then(sieve.operator(column)))
    }
}

/// One column of the parcels of all ranks, unless some rank lacks the memory for it.
fn keys_everywhere(job: &Job, parcels: &[Parcel], key: usize, ty: &ColumnType) -> Result<Option<Vec<Column>>> {
    let bytes_of = |parcel: &Parcel| match ty {
        ColumnType::String | ColumnType::List(_) => parcel.rows.bytes(),
        _ => parcel.rows.len() * ty.width(),
    };
    if !job.can_pin_everywhere(parcels.iter().map(bytes_of).sum())? {
        return Ok(None);
    }
    let own = job.map(parcels.iter().collect(), |parcel| {
        job.make_room(0)?;
        Ok(Parcel { rows: parcel.rows.load_column(key)?.into(), ..*parcel })
    })?;
    Ok(Some(Pile::from_iter(broadcast(job, own)?).load()?.iter().map(|keys| keys.column(0)).collect()))
}

/// The lowest nodes at which rows may be dropped by the value that they have in `column` of `node`.
fn find_places<'a>(node: &'a Physical, column: usize, places: &mut Vec<(&'a Physical, usize)>, nodes_left: &mut usize) {
    let origins = node.logical.origins(column);
    match nodes_left.checked_sub(origins.len()) {
        Some(fewer) if !origins.is_empty() && !filters_first(node) => {
            *nodes_left = fewer;
            origins
                .into_iter()
                .for_each(|(input, column)| find_places(&node.inputs[input], column, places, nodes_left));
        }
        _ => places.push((node, column)),
    }
}

fn filters_first(node: &Physical) -> bool {
    let (Step::Filter(conjuncts), [input @ Physical { step: Step::Scan { .. }, .. }]) = (&node.step, &node.inputs[..])
    else {
        return false;
    };
    node.rows.zip(input.rows).is_some_and(|(kept, read)| kept <= FEW_KEPT * read)
        && conjuncts.iter().all(Expr::only_compares)
}

/// A sieve that waits for a filter still lets the scan below skip rows.
fn unfiltered(place: &Physical) -> &Physical {
    if filters_first(place) { &place.inputs[0] } else { place }
}
