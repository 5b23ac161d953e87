//! TPC-H queries, from Parquet files to a result in memory.

use arrowset::prelude::*;

use crate::runner::{Outcome, Runner, unknown};
use crate::tables::{Customer, Lineitem, Order};

pub fn run(name: &str, runner: &Runner) -> Outcome {
    let lineitem = || runner.file::<Lineitem>("lineitem");
    match name {
        "q1" => runner.query(|| pricing_summary(&lineitem())),
        "q3" => runner.query(|| shipping_priority(&runner.file("customer"), &runner.file("orders"), &lineitem())),
        "q6" => runner.query(|| forecast_revenue_change(&lineitem())),
        _ => unknown(name),
    }
}

#[derive(Record)]
struct PricingSummary {
    return_flag: String,
    line_status: String,
    quantity: Decimal<2>,
    base: Decimal<2>,
    discounted: Decimal<4>,
    charged: Decimal<6>,
    mean_quantity: f64,
    mean_price: f64,
    mean_discount: f64,
    items: i64,
}

fn pricing_summary(lineitem: &DataSet<Lineitem>) -> DataSet<PricingSummary> {
    lineitem
        .filter_by(|l| l.l_shipdate.le(date(1998, 9, 2)))
        .group_by(|l| (l.l_returnflag, l.l_linestatus))
        .select(|g| Cols::<PricingSummary> {
            return_flag: g.key.0,
            line_status: g.key.1,
            quantity: g.sum(|l| l.l_quantity),
            base: g.sum(|l| l.l_extendedprice),
            discounted: g.sum(revenue),
            charged: g.sum(|l| revenue(l) * (1 + l.l_tax)),
            mean_quantity: g.mean(|l| l.l_quantity),
            mean_price: g.mean(|l| l.l_extendedprice),
            mean_discount: g.mean(|l| l.l_discount),
            items: g.count(),
        })
        .sort_by(|s| (s.return_flag, s.line_status))
}

fn shipping_priority(
    customer: &DataSet<Customer>,
    orders: &DataSet<Order>,
    lineitem: &DataSet<Lineitem>,
) -> DataSet<(i64, Decimal<4>, NaiveDate, i32)> {
    let day = date(1995, 3, 15);
    let placed = customer.join(orders).where_(|c| c.c_custkey).equal_to(|o| o.o_custkey);
    let items = placed.join(lineitem).where_(|(_, o)| o.o_orderkey).equal_to(|l| l.l_orderkey);
    items
        .filter_by(|((c, o), l)| c.c_mktsegment.eq("BUILDING") & o.o_orderdate.lt(day) & l.l_shipdate.gt(day))
        .group_by(|((_, o), l)| (l.l_orderkey, o.o_orderdate, o.o_shippriority))
        .select(|g| (g.key.0, g.sum(|(_, l)| revenue(l)), g.key.1, g.key.2))
        .sort_by(|(_, revenue, ordered, _)| (revenue.desc(), ordered))
        .first(10)
}

fn forecast_revenue_change(lineitem: &DataSet<Lineitem>) -> AggregateDataSet<Decimal<4>> {
    lineitem
        .filter_by(|l| l.l_shipdate.ge(date(1994, 1, 1)) & l.l_shipdate.lt(date(1995, 1, 1)))
        .filter_by(|l| l.l_discount.ge(dec!(0.05)) & l.l_discount.le(dec!(0.07)) & l.l_quantity.lt(24))
        .select(|l| l.l_extendedprice * l.l_discount)
        .sum(|change| change)
}

fn revenue(l: Cols<Lineitem>) -> Col<Decimal<4>> {
    l.l_extendedprice * (1 - l.l_discount)
}

fn date(year: i32, month: u32, day: u32) -> NaiveDate {
    NaiveDate::from_ymd_opt(year, month, day).expect("a real date")
}
