//! The tables of TPC-H, generated in memory.

use std::collections::HashMap;

use arrowset::arrow::array::RecordBatch;
use arrowset::arrow::error::ArrowError;
use arrowset::prelude::*;
use tpchgen::generators::*;
use tpchgen_arrow::*;

use crate::queries::tables::Database;

pub struct Generated {
    pub env: Environment,
    tables: HashMap<&'static str, Vec<RecordBatch>>,
}

impl Generated {
    pub fn new(scale: f64) -> Result<Self, ArrowError> {
        let tables = HashMap::from([
            ("region", RegionArrow::new(RegionGenerator::new(scale, 1, 1)).collect::<Result<_, _>>()?),
            ("nation", NationArrow::new(NationGenerator::new(scale, 1, 1)).collect::<Result<_, _>>()?),
            ("supplier", SupplierArrow::new(SupplierGenerator::new(scale, 1, 1)).collect::<Result<_, _>>()?),
            ("customer", CustomerArrow::new(CustomerGenerator::new(scale, 1, 1)).collect::<Result<_, _>>()?),
            ("part", PartArrow::new(PartGenerator::new(scale, 1, 1)).collect::<Result<_, _>>()?),
            ("partsupp", PartSuppArrow::new(PartSuppGenerator::new(scale, 1, 1)).collect::<Result<_, _>>()?),
            ("orders", OrderArrow::new(OrderGenerator::new(scale, 1, 1)).collect::<Result<_, _>>()?),
            ("lineitem", LineItemArrow::new(LineItemGenerator::new(scale, 1, 1)).collect::<Result<_, _>>()?),
        ]);
        Ok(Self { env: Environment::new(), tables })
    }
}

impl Database for Generated {
    fn read<T: Record>(&self, table: &str) -> DataSet<T> {
        self.env.from_batches(self.tables[table].clone())
    }
}
