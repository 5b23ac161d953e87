//! The plans of one job, with what they share taken out so that it is computed once.

use std::sync::Arc;

use hashbrown::HashMap;

use super::{Node, Op, Plan};
use crate::io::Table;
use crate::runtime::CacheId;

/// The number of rows in a cache, if it is filled.
pub(crate) type CachedRows<'a> = &'a dyn Fn(&CacheId) -> Option<usize>;

/// Every plan here is a tree, so a rewrite never has to think of a second consumer.
pub(crate) struct Query {
    /// Each may reuse those before it.
    pub shared: Vec<SharedSet>,
    pub outputs: Vec<Plan>,
}

#[derive(Clone)]
pub(crate) struct SharedSet {
    pub plan: Plan,
    /// Which of the set's original columns the plan still yields.
    pub columns: Vec<usize>,
}

impl SharedSet {
    /// Where the plan has one of the set's original columns.
    pub fn position(&self, column: usize) -> usize {
        self.columns.partition_point(|&kept| kept < column)
    }
}

impl Query {
    /// A table is scanned for each use, unless it is among the `held` ones.
    pub fn new(outputs: &[Plan], cached: CachedRows, held: &[Arc<dyn Table>]) -> Self {
        let mut uses: HashMap<_, usize> = HashMap::new();
        let mut unvisited: Vec<_> = outputs.iter().collect();
        while let Some(plan) = unvisited.pop() {
            let count = uses.entry(plan.address()).or_default();
            *count += 1;
            if *count == 1 {
                unvisited.extend(&plan.inputs);
            }
        }
        let mut splitter = Splitter { cached, held, uses, reuses: HashMap::new(), shared: Vec::new() };
        let outputs = outputs.iter().map(|plan| splitter.split(plan)).collect();
        Self { shared: splitter.shared, outputs }
    }

    /// The table of each scan.
    pub fn tables(&self) -> Vec<&Arc<dyn Table>> {
        let mut unvisited: Vec<_> = self.shared.iter().map(|set| &set.plan).chain(&self.outputs).collect();
        let mut tables = Vec::new();
        while let Some(plan) = unvisited.pop() {
            unvisited.extend(&plan.inputs);
            if let Op::Scan { table, .. } = &plan.op {
                tables.push(table);
            }
        }
        tables
    }

    pub fn rewrite(&mut self, mut rule: impl FnMut(&Plan) -> Plan) {
        let shared = self.shared.iter_mut().map(|set| &mut set.plan);
        shared.chain(&mut self.outputs).for_each(|plan| *plan = rule(plan));
    }
}

struct Splitter<'a> {
    cached: CachedRows<'a>,
    held: &'a [Arc<dyn Table>],
    uses: HashMap<*const Node, usize>,
    reuses: HashMap<*const Node, Plan>,
    shared: Vec<SharedSet>,
}

impl Splitter<'_> {
    fn split(&mut self, plan: &Plan) -> Plan {
        match &plan.op {
            _ if is_repeated(plan, self.held) => return plan.clone(),
            Op::LoopState(_) | Op::SolutionSet { .. } => return plan.clone(),
            Op::Cache { id, .. } if let Some(rows) = (self.cached)(id) => {
                return plan.with_op(Op::Cache { id: id.clone(), rows: Some(rows) }).with_inputs(Vec::new());
            }
            _ => {}
        }
        if let Some(reuse) = self.reuses.get(&plan.address()) {
            return reuse.clone();
        }
        let tree = plan.map_inputs(|input| self.split(input));
        if self.uses[&plan.address()] == 1 {
            return tree;
        }
        let columns: Vec<_> = (0..plan.width()).collect();
        let reuse = Op::Reuse { set: self.shared.len(), columns: columns.clone(), varies: plan.varies };
        let reuse = Plan::new(reuse, Vec::new(), plan.fields.clone(), plan.partitions);
        self.shared.push(SharedSet { plan: tree, columns });
        self.reuses.insert(plan.address(), reuse.clone());
        reuse
    }
}

/// Scanning twice, each time just what is needed, is mostly cheaper than holding a file in memory.
fn is_repeated(plan: &Plan, held: &[Arc<dyn Table>]) -> bool {
    let scan = match &plan.op {
        Op::Project(exprs) if exprs.iter().all(|expr| expr.size() == 1 && !expr.calls_closure()) => &plan.inputs[0],
        _ => plan,
    };
    matches!(&scan.op, Op::Scan { table, .. } if table.can_repeat() && !held.iter().any(|own| Arc::ptr_eq(own, table)))
}
