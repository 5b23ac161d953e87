//! Tells from the least and greatest values of some zones of rows which zones a filter cannot match.
//!
//! A condition on rows becomes one on zones, which is true only if no row can pass. A null bound leaves it unknown.

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;

use super::node::Op;
use super::{CompareOp, Expr, evaluate};
use crate::data::{Chunk, Column, ColumnType, Field};
use crate::kernels::gather::flatten;
use crate::kernels::logic::rows_with;

/// A larger condition is not examined.
const LARGEST: usize = 256;
/// Neither is a longer list of values.
pub const LONGEST_SKIPPING_LIST: usize = 256;

/// What is known of one column in each zone. The bounds need not be values that occur, and may leave out NaN.
#[derive(Clone)]
pub struct Bounds {
    pub least: ArrayRef,
    pub greatest: ArrayRef,
    pub has_no_nulls: ArrayRef,
    pub has_only_nulls: ArrayRef,
}

/// The zones in which no row meets all of `conjuncts`, which cannot fail.
pub fn ruled_out(conjuncts: &[Expr], zones: usize, bounds_of: &dyn Fn(usize) -> Option<Bounds>) -> BooleanBuffer {
    let mut facts = Facts { bounds_of, columns: Vec::new(), places: Vec::new() };
    let examined = conjuncts.iter().filter(|conjunct| conjunct.size() <= LARGEST);
    let never = examined.filter_map(|conjunct| facts.never(conjunct)).reduce(|a, b| a.or(b));
    match never.and_then(|never| evaluate(&[never], &Chunk::new(facts.columns, zones)).ok()) {
        Some(outcome) if zones > 0 => rows_with(&flatten(&outcome[0]), true, zones),
        _ => BooleanBuffer::new_unset(zones),
    }
}

struct Facts<'a> {
    bounds_of: &'a dyn Fn(usize) -> Option<Bounds>,
    /// The parts of each column's bounds, in their order.
    columns: Vec<Column>,
    /// The column that each four of those are about.
    places: Vec<usize>,
}

struct Known {
    least: Expr,
    greatest: Expr,
    has_no_nulls: Expr,
    has_only_nulls: Expr,
}

impl Facts<'_> {
    fn never(&mut self, condition: &Expr) -> Option<Expr> {
        match (condition.op(), condition.args()) {
            (Op::Literal { .. }, _) => Some(condition.not()),
            (Op::And, sides) => sides.iter().filter_map(|side| self.never(side)).reduce(|a, b| a.or(b)),
            (Op::Or, [left, right]) => Some(self.never(left)?.and(self.never(right)?)),
            (Op::IsNull, [value]) => Some(self.known(value)?.has_no_nulls),
            (Op::Not, [inner]) if *inner.op() == Op::IsNull => Some(self.known(&inner.args()[0])?.has_only_nulls),
            (Op::Not, [flag]) => self.never_compares(flag, CompareOp::Equal, &Expr::boolean(false)),
            (Op::Column { .. }, _) => self.never_compares(condition, CompareOp::Equal, &Expr::boolean(true)),
            (Op::Compare(op), [value, literal]) if literal.is_literal() => self.never_compares(value, *op, literal),
            (Op::Compare(op), [literal, value]) if literal.is_literal() => {
                self.never_compares(value, op.flipped(), literal)
            }
            (Op::IsIn { values, .. }, [value]) if values.len() <= LONGEST_SKIPPING_LIST => {
                let literals = values.iter().map(|listed| Expr::literal(listed.clone(), value.ty()));
                let each = literals.map(|literal| self.never_compares(value, CompareOp::Equal, &literal));
                each.collect::<Option<Vec<_>>>()?.into_iter().reduce(|a, b| a.and(b))
            }
            _ => None,
        }
    }

    /// A bound that is NaN makes each of these false.
    fn never_compares(&mut self, value: &Expr, op: CompareOp, literal: &Expr) -> Option<Expr> {
        let Known { least, greatest, has_only_nulls, .. } = self.known(value)?;
        let is = |bound: &Expr, op| Expr::compare(op, bound.clone(), literal.clone());
        let by_bounds = match op {
            CompareOp::Less => is(&least, CompareOp::GreaterOrEqual),
            CompareOp::LessOrEqual => is(&least, CompareOp::Greater),
            CompareOp::Greater => is(&greatest, CompareOp::LessOrEqual),
            CompareOp::GreaterOrEqual => is(&greatest, CompareOp::Less),
            CompareOp::Equal => is(&least, CompareOp::Greater).or(is(&greatest, CompareOp::Less)),
            // A NaN that the bounds leave out is unequal to everything.
            CompareOp::NotEqual if value.ty().is_float() => return Some(has_only_nulls),
            CompareOp::NotEqual => is(&least, CompareOp::Equal).and(is(&greatest, CompareOp::Equal)),
        };
        Some(by_bounds.or(has_only_nulls))
    }

    fn known(&mut self, value: &Expr) -> Option<Known> {
        // A cast that cannot fail keeps the order of values.
        if let (Op::Cast, [narrow]) = (value.op(), value.args()) {
            let known = self.known(narrow)?;
            return Some(Known {
                least: known.least.cast(value.ty()),
                greatest: known.greatest.cast(value.ty()),
                ..known
            });
        }
        let column = value.as_column()?;
        if !self.places.contains(&column) {
            let Bounds { least, greatest, has_no_nulls, has_only_nulls } = (self.bounds_of)(column)?;
            self.columns.extend([least, greatest, has_no_nulls, has_only_nulls].map(Column::Flat));
            self.places.push(column);
        }
        let first = 4 * self.places.iter().position(|&place| place == column)?;
        let part =
            |offset: usize, ty: &ColumnType| Expr::column(first + offset, &Field::new("bound", ty.clone(), true));
        Some(Known {
            least: part(0, value.ty()),
            greatest: part(1, value.ty()),
            has_no_nulls: part(2, &ColumnType::Bool),
            has_only_nulls: part(3, &ColumnType::Bool),
        })
    }
}
