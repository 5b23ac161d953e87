//! Walks over expressions. Each takes time in proportion to the distinct nodes, however often they are shared.

use hashbrown::{HashMap, HashSet};

use super::Expr;
use super::node::{Op, SMALL};
use crate::kernels::hash::hash_of;
use crate::stack::grow;

impl Expr {
    /// The conditions that this one joins with AND, from left to right. A repeated one is listed once.
    pub fn conjuncts(&self) -> Vec<Expr> {
        self.joined_by(&Op::And)
    }

    /// As [`conjuncts`](Self::conjuncts), for OR.
    pub fn disjuncts(&self) -> Vec<Expr> {
        self.joined_by(&Op::Or)
    }

    fn joined_by(&self, connective: &Op) -> Vec<Expr> {
        let (mut conditions, mut pending, mut met) = (Vec::new(), vec![self], HashSet::new());
        while let Some(expr) = pending.pop() {
            match expr.op() {
                _ if !met.insert(expr) => {}
                op if op == connective => pending.extend(expr.args().iter().rev()),
                _ => conditions.push(expr.clone()),
            }
        }
        conditions
    }

    /// Whether this is short and computes nothing but comparisons, which makes it about as cheap as a condition gets.
    pub fn only_compares(&self) -> bool {
        let is_comparison =
            matches!(self.op(), Op::Compare(_) | Op::IsIn { .. } | Op::IsNull | Op::And | Op::Or | Op::Not);
        self.args().is_empty() && !self.can_fail()
            || is_comparison && self.size() <= SMALL && self.args().iter().all(Self::only_compares)
    }

    /// Visits every column that this reads, some perhaps more than once.
    pub fn for_each_column(&self, visit: &mut dyn FnMut(usize)) {
        self.for_each_read(&mut |index, _| visit(index));
    }

    pub(super) fn for_each_read(&self, visit: &mut dyn FnMut(usize, &Expr)) {
        let (mut pending, mut met) = (vec![self], HashSet::new());
        while let Some(expr) = pending.pop() {
            if let Some(index) = expr.as_column() {
                visit(index, expr);
            } else if self.size() <= SMALL || met.insert(expr.address()) {
                pending.extend(expr.args().iter().rev());
            }
        }
    }

    /// A hash of all of it that is the same in every process, and so has of a closure only its name.
    pub fn digest(&self) -> u64 {
        self.digest_once(&mut HashMap::new())
    }

    fn digest_once(&self, known: &mut HashMap<usize, u64>) -> u64 {
        if let Some(&digest) = known.get(&self.address()) {
            return digest;
        }
        let op = match self.op() {
            Op::Call { function, output } => hash_of((function.0.name(), output)),
            Op::Lambda(lambda) => hash_of(&lambda.purpose),
            op => hash_of(op),
        };
        let parts = self.args().iter().chain(self.op().body());
        let digest = hash_of((op, self.ty(), grow(|| Vec::from_iter(parts.map(|part| part.digest_once(known))))));
        known.insert(self.address(), digest);
        digest
    }

    /// This expression with each column replaced by an expression of the same type.
    pub fn substitute(&self, replacement: &dyn Fn(usize) -> Expr) -> Expr {
        self.substitute_once(replacement, &mut HashMap::new())
    }

    fn substitute_once(&self, replacement: &dyn Fn(usize) -> Expr, done: &mut HashMap<usize, Expr>) -> Expr {
        match self.op() {
            Op::Column { index, .. } => replacement(*index),
            Op::Literal { .. } => self.clone(),
            _ if done.contains_key(&self.address()) => done[&self.address()].clone(),
            op => {
                let args = grow(|| self.args().iter().map(|arg| arg.substitute_once(replacement, done)).collect());
                let rebuilt = Expr::new(op.clone(), args, self.ty().clone());
                done.insert(self.address(), rebuilt.clone());
                rebuilt
            }
        }
    }
}
