//! Rewrites that make a plan cheaper and leave its rows as they are. One rule a file.

mod prune_columns;
mod push_down_filters;
mod reuse_arrangement;
mod top_k;

use crate::plan::Query;

pub(crate) fn optimize(query: &mut Query) {
    query.rewrite(push_down_filters::rewrite);
    query.rewrite(reuse_arrangement::rewrite);
    query.rewrite(top_k::rewrite);
    prune_columns::rewrite(query);
}
