use std::collections::BTreeMap;

use arrowset::prelude::*;

use super::{Entry, Sale, Site, length, modulo};

cases! { case;
    named_keys_distinct_partition_sort => case.check_on(|a: DataSet<Site>| {
        a.distinct_by(|x| (x.site, x.n)).partition_by_hash(|x| x.site).partition_by_range(|x| x.lo).sort_partition(|x| x.lo)
    }),
    partition_by_hash => case.check_on(|a: DataSet<Sale>| a.partition_by_hash(|x| x.0).map_partition(totals)),
    partition_by_hash_key_selector => case.check_on(|a: DataSet<Sale>| {
        a.partition_by_hash(|x| length(x.0)).map_partition(totals)
    }),
    range_then_sort_is_total_order => case.check_on(|a: DataSet<Sale>| a.partition_by_range(|x| x.2).sort_partition(|x| x.2)),
    range_and_sort_key_selector => case.check_on(|a: DataSet<i32>| {
        a.partition_by_range(|x| x.apply(|n| -n)).sort_partition(|x| x.apply(|n| -n))
    }),
    partition_custom => case.check_on(|a: DataSet<Entry>| {
        a.partition_custom(|x| x.0, modulo).with_current_partition().map(|x, partition| (partition.index as i32, x.1))
    }),
    partition_custom_selector_local_sort => case.check_on(|a: DataSet<i32>| {
        a.partition_custom(|x| x + 1, modulo).sort_partition(|x| x.desc())
    }),
    rebalance_count_per_partition => case.check_on(|a: DataSet<i32>| a.rebalance().count_elements_per_partition()),
    sort_partition_two_fields => case.check_on(|a: DataSet<Sale>| {
        a.sort_partition(|x| x.1.desc()).sort_partition(|x| x.2).set_parallelism(1)
    }),
    zip_with_index => case.check_on(|a: DataSet<Entry>| {
        a.partition_custom(|x| x.0, modulo).sort_partition(|x| x.1).zip_with_index()
    }),
    zip_with_unique_id => case.check_on(|a: DataSet<Sale>| a.zip_with_unique_id().distinct_by(|x| x.0)),
}

fn totals(rows: Rows<Sale>, out: &mut Collector<(String, i64)>) {
    let mut totals = BTreeMap::new();
    rows.for_each(|x| *totals.entry(x.0).or_insert(0) += x.2);
    totals.into_iter().for_each(|total| out.collect(total));
}
