//! Computes once what a program has spelt out twice, such as the sets that two calls of one function return.
//!
//! A text file that is used twice is parsed once, if there is ample room for its rows.

use std::sync::Arc;

use hashbrown::HashMap;

use super::Statistics;
use crate::data::Field;
use crate::expr::{Aggregate, Expr, SortExpr};
use crate::io::Table;
use crate::operators::join::JoinKind;
use crate::plan::{AsOf, JoinHint, Node, Op, Plan, Query};

pub(super) fn rewrite(query: &mut Query, statistics: &mut Statistics) {
    statistics.follow(query);
    let mut interner = Interner { query, by_address: HashMap::new(), by_content: HashMap::new(), scans: Vec::new() };
    let outputs: Vec<_> = query.outputs.iter().map(|plan| interner.intern(plan)).collect();
    let held = interner.scans.drain(..).filter(|(table, fields)| statistics.holding_pays(table, fields));
    let held = Vec::from_iter(held.map(|(table, _)| table.clone()));
    drop(interner);
    *query = Query::new(&outputs, &|_| None, &held);
}

/// Makes equal plans one node, which is how [`Query::new`] knows a shared set.
struct Interner<'a> {
    query: &'a Query,
    by_address: HashMap<*const Node, Plan>,
    by_content: HashMap<(Content<'a>, Vec<*const Node>, usize), Plan>,
    scans: Vec<(&'a Arc<dyn Table>, &'a [Field])>,
}

/// The operators that can be compared. Any other is equal only to itself.
#[derive(PartialEq, Eq, Hash)]
enum Content<'a> {
    Scan(*const (), &'a [usize]),
    Project(&'a [Expr]),
    Filter(&'a [Expr]),
    Union,
    First(usize),
    Sort(&'a [SortExpr], bool),
    Aggregate(&'a [Expr], &'a [Aggregate]),
    Join(JoinKind, &'a [Vec<Expr>; 2], &'a [Expr], bool, JoinHint, &'a Option<AsOf>),
}

impl<'a> Interner<'a> {
    fn intern(&mut self, plan: &'a Plan) -> Plan {
        if let Some(known) = self.by_address.get(&plan.address()) {
            return known.clone();
        }
        let interned = crate::stack::grow(|| self.intern_node(plan));
        self.by_address.insert(plan.address(), interned.clone());
        interned
    }

    fn intern_node(&mut self, plan: &'a Plan) -> Plan {
        if let Op::Reuse { set, .. } = plan.op {
            return self.intern(&self.query.shared[set].plan);
        }
        if let Op::Scan { table, .. } = &plan.op {
            self.scans.push((table, &plan.fields));
        }
        let rebuilt = plan.with_inputs(plan.inputs.iter().map(|input| self.intern(input)).collect());
        let Some(content) = content_of(&plan.op).filter(|_| plan.notes.are_empty()) else { return rebuilt };
        let inputs = rebuilt.inputs.iter().map(Plan::address).collect();
        self.by_content.entry((content, inputs, plan.partitions)).or_insert(rebuilt).clone()
    }
}

fn content_of(op: &Op) -> Option<Content<'_>> {
    Some(match op {
        Op::Scan { table, leaves } => Content::Scan(Arc::as_ptr(table).cast(), leaves),
        Op::Project(exprs) => Content::Project(exprs),
        Op::Filter(conjuncts) => Content::Filter(conjuncts),
        Op::Union => Content::Union,
        Op::First(limit) => Content::First(*limit),
        Op::Sort { order, per_partition } => Content::Sort(order, *per_partition),
        Op::Aggregate { keys, aggregates } => Content::Aggregate(keys, aggregates),
        Op::Join(join) if join.partitioner.is_none() => {
            Content::Join(join.kind, &join.keys, &join.condition, join.nulls_equal, join.hint, &join.as_of)
        }
        _ => return None,
    })
}
