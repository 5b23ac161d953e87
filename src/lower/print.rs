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
        match &self.step {
            Step::Scan { filters, .. } if !filters.is_empty() => f.write_str("may skip parts by the filter above; ")?,
            Step::First(_) | Step::TopK { .. } => f.write_str("per worker, then gather exchange; ")?,
            Step::Sort { .. } => f.write_str("range exchange, radix sort; ")?,
            Step::Aggregate { combiner, .. } if combiner.has_partial_form() => {
                f.write_str("per worker, then hash exchange; ")?
            }
            Step::Aggregate { .. }
            | Step::FirstPerGroup { .. }
            | Step::Window { .. }
            | Step::LookUp
            | Step::Closure { op: ClosureOp { body: Body::Groups { reach: Reach::WholeSet(_), .. }, .. }, .. } => {
                f.write_str("hash exchange; ")?
            }
            Step::Join(PlannedJoin { join, strategy, .. }) => {
                let side = if join.build_side == Side::Left { "first" } else { "second" };
                match strategy {
                    JoinStrategy::Broadcast => write!(f, "broadcast exchange, one table of the {side} input; ")?,
                    JoinStrategy::Repartition => write!(f, "hash exchange, tables of the {side} input; ")?,
                    JoinStrategy::SortMerge => f.write_str("range exchange, sort-merge; ")?,
                    JoinStrategy::RepartitionOrMerge => {
                        write!(f, "hash exchange, tables of the {side} input, or a merge if both are sorted; ")?;
                    }
                }
            }
            _ => {}
        }
        match self.rows.unwrap_or(1.0).round() {
            1.0 => f.write_str("about 1 row)"),
            rows => write!(f, "about {rows} rows)"),
        }
    }
}
