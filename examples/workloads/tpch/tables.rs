//! The tables of TPC-H.

use arrowset::prelude::*;

/// Where the tables come from.
pub trait Database {
    fn read<T: Record>(&self, table: &str) -> DataSet<T>;
}

pub struct Tables {
    pub region: DataSet<Region>,
    pub nation: DataSet<Nation>,
    pub supplier: DataSet<Supplier>,
    pub customer: DataSet<Customer>,
    pub part: DataSet<Part>,
    pub partsupp: DataSet<Partsupp>,
    pub orders: DataSet<Order>,
    pub lineitem: DataSet<Lineitem>,
}

impl Tables {
    pub fn of(database: &impl Database) -> Self {
        Self {
            region: database.read("region"),
            nation: database.read("nation"),
            supplier: database.read("supplier"),
            customer: database.read("customer"),
            part: database.read("part"),
            partsupp: database.read("partsupp"),
            orders: database.read("orders"),
            lineitem: database.read("lineitem"),
        }
    }
}

#[derive(Record)]
pub struct Region {
    pub r_regionkey: i64,
    pub r_name: String,
}

#[derive(Record)]
pub struct Nation {
    pub n_nationkey: i64,
    pub n_name: String,
    pub n_regionkey: i64,
}

#[derive(Record)]
pub struct Supplier {
    pub s_suppkey: i64,
    pub s_name: String,
    pub s_address: String,
    pub s_nationkey: i64,
    pub s_phone: String,
    pub s_acctbal: Decimal<2>,
    pub s_comment: String,
}

#[derive(Record)]
pub struct Customer {
    pub c_custkey: i64,
    pub c_name: String,
    pub c_address: String,
    pub c_nationkey: i64,
    pub c_phone: String,
    pub c_acctbal: Decimal<2>,
    pub c_mktsegment: String,
    pub c_comment: String,
}

#[derive(Record)]
pub struct Part {
    pub p_partkey: i64,
    pub p_name: String,
    pub p_mfgr: String,
    pub p_brand: String,
    pub p_type: String,
    pub p_size: i32,
    pub p_container: String,
}

#[derive(Record)]
pub struct Partsupp {
    pub ps_partkey: i64,
    pub ps_suppkey: i64,
    pub ps_availqty: i32,
    pub ps_supplycost: Decimal<2>,
}

#[derive(Record)]
pub struct Order {
    pub o_orderkey: i64,
    pub o_custkey: i64,
    pub o_orderstatus: String,
    pub o_totalprice: Decimal<2>,
    pub o_orderdate: NaiveDate,
    pub o_orderpriority: String,
    pub o_shippriority: i32,
    pub o_comment: String,
}

#[derive(Record)]
pub struct Lineitem {
    pub l_orderkey: i64,
    pub l_partkey: i64,
    pub l_suppkey: i64,
    pub l_linenumber: i32,
    pub l_quantity: Decimal<2>,
    pub l_extendedprice: Decimal<2>,
    pub l_discount: Decimal<2>,
    pub l_tax: Decimal<2>,
    pub l_returnflag: String,
    pub l_linestatus: String,
    pub l_shipdate: NaiveDate,
    pub l_commitdate: NaiveDate,
    pub l_receiptdate: NaiveDate,
    pub l_shipinstruct: String,
    pub l_shipmode: String,
    pub l_comment: String,
}
