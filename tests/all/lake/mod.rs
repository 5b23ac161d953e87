//! Tables that jobs add to, day by day.

#[cfg(feature = "delta")]
pub mod delta;
mod drafts;
mod files;
pub mod modes;

use std::path::Path;

use arrowset::prelude::*;

#[derive(Record, Clone, Debug, PartialEq)]
pub struct Order {
    pub day: i32,
    pub id: i64,
}

/// A table of orders by day, on a disk or in a store.
pub struct Table {
    pub env: Environment,
    pub path: String,
}

impl Table {
    pub fn at(env: &Environment, path: impl AsRef<Path>) -> Self {
        Self { env: env.clone(), path: path.as_ref().display().to_string() }
    }

    pub fn orders(&self, rows: &[(i32, i64)]) -> DataSet<Order> {
        self.env.from_elements(rows.iter().map(|&(day, id)| Order { day, id }))
    }

    pub fn write(&self, rows: &[(i32, i64)]) -> Sink {
        self.orders(rows).write_parquet(&self.path).partitioned_by(["day"])
    }

    #[track_caller]
    pub fn rows(&self) -> Vec<(i32, i64)> {
        sorted(&self.env.read_parquet(&self.path))
    }
}

#[track_caller]
pub fn sorted(orders: &DataSet<Order>) -> Vec<(i32, i64)> {
    orders.select(|order| (order.day, order.id)).sort_by(|pair| pair).collect().unwrap()
}

/// Hidden ones too, in order, by their paths from `directory`.
pub fn files_below(directory: &Path) -> Vec<String> {
    let all = glob::glob(&format!("{}/**/*", directory.display())).unwrap().map(Result::unwrap);
    all.filter(|path| path.is_file()).map(|path| path.strip_prefix(directory).unwrap().display().to_string()).collect()
}
