//! Rewrites that make a plan cheaper and leave its rows as they are. One rule a file.
//!
//! No rule may show a row to a closure, or to an expression that can fail, which the program as written would not.

mod aggregate_below_join;
mod check;
mod count_distinct;
mod cross_to_join;
mod disjunctions;
mod filter_shared_sets;
mod find_inequalities;
mod flatten_unions;
mod fold_constants;
mod key_equivalence;
mod materialize_late;
mod merge_selects;
mod order_joins;
mod outer_to_inner;
mod prune_columns;
mod push_down_filters;
mod push_down_limits;
mod reuse_arrangement;
mod share_subplans;
mod statistics;
mod summarize_from_footers;
mod top_k;

pub(crate) use statistics::Statistics;

use crate::error::Result;
use crate::plan::{Plan, Query};

enum Rule {
    OnEachPlan(fn(&Plan) -> Plan),
    ByCost(fn(&Plan, &mut Statistics) -> Plan),
    OnTheQuery(fn(&mut Query, &mut Statistics)),
}

const RULES: [(&str, Rule); 19] = [
    ("flatten_unions", Rule::OnEachPlan(flatten_unions::rewrite)),
    ("fold_constants", Rule::OnEachPlan(fold_constants::rewrite)),
    ("outer_to_inner", Rule::OnEachPlan(outer_to_inner::rewrite)),
    ("push_down_filters", Rule::OnEachPlan(push_down_filters::rewrite)),
    ("filter_shared_sets", Rule::OnTheQuery(|query, _| filter_shared_sets::rewrite(query))),
    // These two may use an input twice, which the next rule settles.
    ("cross_to_join", Rule::OnEachPlan(cross_to_join::rewrite)),
    ("count_distinct", Rule::OnEachPlan(count_distinct::rewrite)),
    // Sharing comes after the filters have moved, since none moves into a shared set.
    ("share_subplans", Rule::OnTheQuery(share_subplans::rewrite)),
    ("reuse_arrangement", Rule::OnEachPlan(reuse_arrangement::rewrite)),
    // Costs depend on how wide the rows really are.
    ("prune_columns", Rule::OnTheQuery(|query, _| prune_columns::rewrite(query))),
    ("order_joins", Rule::ByCost(order_joins::rewrite)),
    ("merge_selects", Rule::OnEachPlan(merge_selects::rewrite)),
    ("aggregate_below_join", Rule::ByCost(aggregate_below_join::rewrite)),
    ("summarize_from_footers", Rule::ByCost(summarize_from_footers::rewrite)),
    ("top_k", Rule::OnEachPlan(top_k::rewrite)),
    ("push_down_limits", Rule::OnEachPlan(push_down_limits::rewrite)),
    ("materialize_late", Rule::ByCost(materialize_late::rewrite)),
    ("prune_columns", Rule::OnTheQuery(|query, _| prune_columns::rewrite(query))),
    // No other rule knows of what this notes in a join.
    ("find_inequalities", Rule::OnEachPlan(find_inequalities::rewrite)),
];

pub(crate) fn optimize(query: &mut Query, statistics: &mut Statistics) -> Result<()> {
    for (name, rule) in RULES {
        let before = cfg!(debug_assertions).then(|| query.outputs.clone());
        match rule {
            Rule::OnEachPlan(rewrite) => query.rewrite(rewrite),
            Rule::ByCost(rewrite) => {
                statistics.follow(query);
                query.rewrite(|plan| rewrite(plan, statistics));
            }
            Rule::OnTheQuery(rewrite) => rewrite(query, statistics),
        }
        if let Some(before) = before {
            check::check(query, &before).map_err(|error| error.at(format!("after the rule {name}")))?;
        }
    }
    Ok(())
}
