//! The public items for as-of joins, joins by name and set operations. It is only compiled.

#![expect(dead_code, reason = "nothing calls it")]

use arrowset::AsOfJoinBuilder;
use arrowset::prelude::*;

type Tick = (String, DateTime<Utc>);

fn as_of(ticks: &DataSet<Tick>) {
    let join: AsOfJoinBuilder<Tick, Tick, (Tick, Option<Tick>)> = ticks.left_outer_join(ticks).as_of(|a| a.1, |b| b.1);
    let _: DataSet<(Tick, Option<Tick>)> = join.clone().forward().strict().where_(|a| a.0).equal_to(|b| b.0);
    let _: DataSet<(Tick, Option<Tick>)> = join.clone().nearest().within(TimeDelta::seconds(1)).without_keys();
    let _: String = format!("{join:?}");
    let _: DataSet<Row> = join.on_fields(["_0"]);
}

fn flat(ticks: &DataSet<Tick>, numbers: &DataSet<i64>) {
    let _: DataSet<Row> = ticks.full_outer_join(ticks).on_fields(vec!["_0".to_owned()]);
    let _: DataSet<Row> = ticks.join(ticks).on_shared_fields();
    let _: DataSet<(i64, Tick, i64, Tick)> = numbers.cross(ticks).cross(numbers).flat().cross(ticks).flat();
}

fn set_operations(a: &DataSet<Tick>, b: &DataSet<Tick>) -> [DataSet<Tick>; 4] {
    [a.intersect(b), a.intersect_all(b), a.except(b), a.except_all(b)]
}
