//! Reads a version of a table: the log gives its files, their partition values, statistics and deleted rows.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::{AsArray, StructArray};
use arrow::datatypes::{DataType, Fields};
use delta_kernel::SnapshotRef;
use delta_kernel::engine::arrow_data::ArrowEngineData;
use delta_kernel::scan::StatsOptions;
use delta_kernel::scan::state::ScanFile;

use super::log::{Log, files_in};
use super::schema::{arrow_fields, physical_name, renamed};
use super::statistics;
use crate::data::Shape;
use crate::error::{Place, Result};
use crate::expr::{Expr, ruled_out};
use crate::io::batches::{Binding, columns_of};
use crate::io::hive_table::HiveTable;
use crate::io::inference::{row_of, union_of};
use crate::io::keys::Key;
use crate::io::parquet::{TableLog, open_files};
use crate::io::stored_file::StoredFile;
use crate::io::{Layout, OpenTable, Stores, Table};
use crate::runtime::{Job, Source};

/// A guess for a file without statistics.
const BYTES_PER_ROW: u64 = 32;

pub struct DeltaTable {
    pub stores: Stores,
    pub path: PathBuf,
    pub version: Option<u64>,
    pub layout: Layout,
}

struct OpenDelta {
    log: Log,
    snapshot: SnapshotRef,
    /// With the names that the table has for its columns.
    layout: Layout,
    binding: Binding,
    files: Vec<ScanFile>,
    /// The positions in `files`, by path.
    positions: HashMap<PathBuf, usize>,
    /// A row for each of `files`.
    statistics: Vec<StructArray>,
}

pub fn infer(stores: &Stores, path: &Path, version: Option<u64>) -> Result<Shape> {
    let snapshot = Log::at(stores, path)?.existing(version)?;
    row_of(union_of([columns_of(&arrow_fields(&snapshot.schema())?)])?)
}

impl Table for DeltaTable {
    fn describe(&self) -> String {
        format!(
            "delta {:?}{}",
            self.path,
            self.version.map(|version| format!(" at version {version}")).unwrap_or_default()
        )
    }

    fn open(&self, job: &Job) -> Result<Arc<dyn OpenTable>> {
        let log = Log::at(&self.stores, &self.path)?;
        let latest = log.existing(self.version)?;
        let version = job.as_on_driver(|| self.describe(), || Ok(latest.version()))?;
        let snapshot = if version == latest.version() { latest } else { log.existing(Some(version))? };
        let fields = arrow_fields(&snapshot.schema())?;
        let binding = Binding::for_scan(&self.layout, &fields).map_err(|error| error.at(Place::file(&self.path)))?;
        let (mut files, mut statistics) = (Vec::new(), Vec::new());
        log.run(|| {
            let scan = snapshot.clone().scan_builder().with_stats(StatsOptions::all()).build()?;
            scan.scan_metadata(&log.engine)?.try_for_each(|batch| {
                let batch = batch?;
                files.append(&mut files_in(&batch)?);
                let rows = ArrowEngineData::try_from_engine_data(batch.scan_files.apply_selection_vector()?)?;
                statistics.extend(
                    rows.record_batch()
                        .column_by_name("stats_parsed")
                        .and_then(|column| column.as_struct_opt())
                        .cloned(),
                );
                Ok(())
            })
        })?;
        let positions = files.iter().enumerate().map(|(position, file)| (log.path_of(&file.path), position)).collect();
        let layout = with_table_names(self.layout.clone(), &binding, &fields);
        Ok(Arc::new(OpenDelta { log, snapshot, layout, binding, files, positions, statistics }))
    }
}

/// A record is matched to the table once, and then finds its columns in each file by their exact names.
fn with_table_names(mut layout: Layout, binding: &Binding, table: &Fields) -> Layout {
    for (column, bound) in layout.columns.iter_mut().zip(&binding.columns) {
        let (Some(bound), mut fields) = (bound, table) else { continue };
        let name_at = |&position: &usize| {
            let field = &fields[position];
            fields = if let DataType::Struct(inner) = field.data_type() { inner } else { fields };
            field.name().clone()
        };
        column.path = bound.path.iter().map(name_at).collect();
    }
    (layout.by_position, layout.is_row) = (false, true);
    layout.with_absent_as_none()
}

impl OpenDelta {
    /// Innermost first.
    fn keys_of(&self, file: &ScanFile) -> Vec<Key> {
        let (schema, names) = (self.snapshot.schema(), self.snapshot.table_configuration().logical_partition_columns());
        let key = |name: &String| {
            let value = file.partition_values.get(schema.field(name).map_or(name.as_str(), physical_name));
            let value = value.filter(|value| !value.is_empty()).map(|value| value.as_bytes().to_vec());
            Key { name: name.clone(), value, may_be_null: false, is_found: true }
        };
        names.iter().rev().map(key).collect()
    }
}

impl OpenTable for OpenDelta {
    fn estimated_rows(&self) -> u64 {
        self.files
            .iter()
            .map(|file| file.stats.as_ref().map_or(file.size as u64 / BYTES_PER_ROW, |stats| stats.num_records))
            .sum()
    }

    fn can_skip(&self) -> bool {
        true
    }

    fn scan(self: Arc<Self>, leaves: &[usize], job: &Job) -> Result<Arc<dyn Source>> {
        self.scan_where(leaves, &[], job)
    }

    fn scan_where(self: Arc<Self>, leaves: &[usize], filters: &[Expr], job: &Job) -> Result<Arc<dyn Source>> {
        self.binding.check(&self.layout.columns_for(leaves)).map_err(|error| error.at(Place::file(&self.log.path)))?;
        let schema = self.snapshot.schema();
        let bounds_of = |scanned: usize| {
            let position = self.layout.columns.iter().position(|column| column.leaf == leaves[scanned])?;
            let (column, bound) = (&self.layout.columns[position], self.binding.columns[position].as_ref()?);
            let name = physical_name(schema.field(&column.path[0]).filter(|_| column.path.len() == 1)?);
            statistics::bounds(&self.statistics, name, &column.ty, &bound.conversion)
                .filter(|bounds| bounds.least.len() == self.files.len())
        };
        let is_skipped = ruled_out(filters, self.files.len(), &bounds_of);
        let kept = self.files.iter().zip(&is_skipped).filter(|(_, is_skipped)| !is_skipped);
        let mut files = Vec::from_iter(kept.map(|(file, _)| (self.keys_of(file), file)));
        files.sort_by_cached_key(|(keys, file)| {
            (Vec::from_iter(keys.iter().rev().map(|key| key.value.clone())), file.modification_time, &file.path)
        });
        let (files, table) =
            (files.into_iter().map(|(keys, file)| (keys, self.log.path_of(&file.path).into())), self.clone());
        let open = move |files: Vec<StoredFile>, layout, job: &Job| {
            open_files(job.map(files, |file| table.log.open(file.path))?, layout, Some(&*table), job)
        };
        Arc::new(HiveTable::new(files, &self.layout, true, open)).scan_where(leaves, filters, job)
    }
}

impl TableLog for OpenDelta {
    fn fields(&self, stored: &Fields) -> Fields {
        renamed(stored, &self.snapshot.schema())
    }

    fn deleted_rows(&self, file: &StoredFile) -> Result<Vec<u64>> {
        let vector = &self.files[self.positions[&file.path]].dv_info;
        if !vector.has_vector() {
            return Ok(Vec::new());
        }
        Ok(self.log.run(|| vector.get_row_indexes(&self.log.engine, &self.log.url))?.unwrap_or_default())
    }
}
