//! Corrects the estimate of a join whose filter on one side picks just the keys that the other side has.
//!
//! A calendar may have two centuries, of which the sales cover five years. One year of it is then a fifth of the sales.

use super::Statistics;
use super::tables::values_in;
use crate::expr::{CompareOp, Expr, Scalar};
use crate::plan::{Op, Plan};

const SEARCHED_NODES: usize = 32;

/// A key as a column of a scan.
struct ScannedKey {
    scan: Plan,
    column: usize,
    /// Those right above the scan.
    filters: Vec<Expr>,
    range: [i128; 2],
}

impl Statistics<'_> {
    /// For each of some equal keys, how many times more of its rows lie in the narrowest key's range than its width says.
    pub(super) fn crowding(&mut self, keys: &[(&Plan, &Expr)]) -> Vec<f64> {
        let scanned = Vec::from_iter(keys.iter().map(|(plan, key)| self.scanned_key(plan, key.as_column()?)));
        let ranges = scanned.iter().flatten().map(|key| key.range);
        let narrowest = ranges.min_by_key(|[least, greatest]| greatest - least);
        scanned
            .iter()
            .map(|key| self.crowding_in(key.as_ref()?, narrowest?))
            .map(|known| known.unwrap_or(1.0))
            .collect()
    }

    fn crowding_in(
        &mut self,
        ScannedKey { scan, column, filters, range }: &ScannedKey,
        narrow: [i128; 2],
    ) -> Option<f64> {
        let by_width = values_in(narrow) / values_in(*range);
        // A filter on the key itself is already counted among its values.
        if by_width > 0.5 || filters.is_empty() || Expr::columns_of(filters).contains(column) {
            return None;
        }
        let key = scan.column(*column);
        let ends = [CompareOp::GreaterOrEqual, CompareOp::LessOrEqual].into_iter().zip(narrow).map(|(op, end)| {
            Expr::compare(op, key.clone(), Expr::literal(Scalar::Exact(end.clamp(range[0], range[1])), key.ty()))
        });
        let within = self.kept_by_all(scan, &Vec::from_iter(filters.iter().cloned().chain(ends)));
        Some((within / self.kept_by_all(scan, filters)).min(1.0) / by_width).filter(|factor| factor.is_normal())
    }

    fn scanned_key(&mut self, plan: &Plan, mut column: usize) -> Option<ScannedKey> {
        let (mut plan, mut filters) = (plan.clone(), Vec::new());
        for _ in 0..SEARCHED_NODES {
            let (input, own) = match &plan.op {
                Op::Scan { table, leaves } => {
                    let range = self.tables.observe(|tables| tables.range(table, leaves[column]))?;
                    return Some(ScannedKey { scan: plan, column, filters, range });
                }
                Op::Reuse { set, columns, .. } => {
                    (&self.shared[*set].plan, self.shared[*set].position(columns[column]))
                }
                _ => plan.origins(column).first().map(|&(input, own)| (&plan.inputs[input], own))?,
            };
            filters = if let Op::Filter(conjuncts) = &plan.op { conjuncts.clone() } else { Vec::new() };
            (plan, column) = (input.clone(), own);
        }
        None
    }
}
