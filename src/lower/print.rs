//! Physical plans as text: each logical line, with its algorithm, its exchange and its estimated size.

use std::fmt::{self, Display, Formatter};

use super::Program;
use super::physical::{JoinStrategy, Physical, PlannedJoin, Step};
use crate::operators::join::Side;
use crate::plan::{Body, ClosureOp, Reach, write_tree};

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (number, set) in self.shared.iter().enumerate() {
            writeln!(f, "  Shared set {}", number + 1)?;
            write_tree(f, set, 2, |node| &node.inputs)?;
        }
        self.outputs.iter().try_for_each(|output| write_tree(f, output, 1, |node| &node.inputs))
    }
}

impl Display for Physical {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}  (", self.logical)?;
        self.strategy().into_iter().try_for_each(|strategy| write!(f, "{strategy}; "))?;
        match self.rows.unwrap_or(1.0).round() {
            1.0 => f.write_str("about 1 row)"),
            rows => write!(f, "about {rows} rows)"),
        }
    }
}

impl Physical {
    /// The exchange and the algorithm, as planned.
    pub fn strategy(&self) -> Option<&'static str> {
        Some(match &self.step {
            Step::Scan { table, filters, .. } if table.can_skip() && !filters.is_empty() => {
                "may skip parts by the filter above"
            }
            Step::First(_) | Step::TopK { .. } => "per worker, then gather exchange",
            Step::Sort { .. } => "range exchange, radix sort",
            Step::Aggregate { combiner, .. } if combiner.has_partial_form() => "per worker, then hash exchange",
            Step::Aggregate { .. }
            | Step::FirstPerGroup { .. }
            | Step::Window { .. }
            | Step::LookUp
            | Step::Closure { op: ClosureOp { body: Body::Groups { reach: Reach::WholeSet(_), .. }, .. }, .. } => {
                "hash exchange"
            }
            Step::Join(PlannedJoin { join, strategy, .. }) => strategy.describe(join.build_side),
            _ => return None,
        })
    }
}

impl JoinStrategy {
    pub fn describe(self, build_side: Side) -> &'static str {
        match (self, build_side) {
            (Self::Broadcast, Side::Left) => "broadcast exchange, one table of the first input",
            (Self::Broadcast, Side::Right) => "broadcast exchange, one table of the second input",
            (Self::Repartition, Side::Left) => "hash exchange, tables of the first input",
            (Self::Repartition, Side::Right) => "hash exchange, tables of the second input",
            (Self::SortMerge, _) => "range exchange, sort-merge",
            (Self::RepartitionOrMerge, Side::Left) => {
                "hash exchange, tables of the first input, or a merge if both are sorted"
            }
            (Self::RepartitionOrMerge, Side::Right) => {
                "hash exchange, tables of the second input, or a merge if both are sorted"
            }
        }
    }
}
