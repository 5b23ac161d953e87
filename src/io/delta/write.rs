//! Writes to a table in one commit. Its files are published first, and count only once the log has them.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use arrow::array::StructArray;
use arrow::datatypes::{Fields, TimeUnit};
use delta_kernel::committer::FileSystemCommitter;
use delta_kernel::engine_data::FilteredEngineData;
use delta_kernel::expressions::Scalar;
use delta_kernel::schema::{DataType, PrimitiveType, SchemaRef};
use delta_kernel::table_features::ColumnMappingMode;
use delta_kernel::transaction::create_table::create_table;
use delta_kernel::transaction::data_layout::DataLayout;
use delta_kernel::transaction::{CommitResult, Transaction, UpdateTableOperation, WriteState};
use delta_kernel::{EngineData, FileMeta, KernelError, KernelResult, SnapshotRef};
use delta_kernel_default_engine::build_add_file_metadata;
use delta_kernel_default_engine::parquet::DataFileMetadata;

use super::log::{Log, files_in};
use super::{schema, statistics};
use crate::error::{Error, ErrorKind, Place, Result};
use crate::io::commit::{table_exists, would_delete};
use crate::io::keys::keys_above;
use crate::io::{
    BatchEncoder, FileColumn, FileFormat, Files, KeyedOutput, Layout, PendingDirectory, Stores, TaskFile, WriteMode,
    find_name,
};
use crate::runtime::{Job, Stream};

const ENGINE: &str = concat!("arrowset/", env!("CARGO_PKG_VERSION"));
/// Each try that fails is another job's success.
const MOST_TRIES: usize = 100;
const CHECKPOINT_INTERVAL: u64 = 10;

pub struct PendingCommit {
    table: Target,
    output: KeyedOutput,
    format: Arc<dyn FileFormat>,
    pub directory: PendingDirectory,
    /// The path and the size of each new file.
    written: Vec<(String, u64)>,
}

/// The table as the files are written for it.
struct Target {
    log: Log,
    mode: WriteMode,
    schema: SchemaRef,
    /// Of the record, under the table's names.
    fields: Fields,
    keys: Vec<String>,
}

struct NewFile {
    meta: FileMeta,
    /// In the order of the table's partition columns.
    values: Vec<Scalar>,
    statistics: StructArray,
}

impl PendingCommit {
    /// Fails now, before any work is done, if the table cannot take these rows. `keys` are those that the user gave.
    pub fn start(
        stores: &Stores,
        path: &Path,
        mode: WriteMode,
        layout: &Layout,
        keys: Option<&[String]>,
        format: &dyn Fn(Layout) -> Arc<dyn FileFormat>,
    ) -> Result<Self> {
        let (table, output) = Self::open_table(stores, path, mode, layout, keys)?;
        let directory = PendingDirectory::logged(stores, path, output.keys().to_vec())?;
        Ok(Self { format: format(output.stored.clone()), table, output, directory, written: Vec::new() })
    }

    /// How the rows of such a commit are split into files, for a task that writes some of them.
    pub fn output(
        stores: &Stores,
        path: &Path,
        mode: WriteMode,
        layout: &Layout,
        keys: Option<&[String]>,
    ) -> Result<KeyedOutput> {
        Ok(Self::open_table(stores, path, mode, layout, keys)?.1)
    }

    fn open_table(
        stores: &Stores,
        path: &Path,
        mode: WriteMode,
        layout: &Layout,
        keys: Option<&[String]>,
    ) -> Result<(Target, KeyedOutput)> {
        let log = Log::at(stores, path)?;
        let (snapshot, mut layout) = (log.snapshot(None)?, layout.clone());
        // A `Row` may have been read in another unit.
        layout.columns.iter_mut().for_each(|column| column.storage.unit = Some(TimeUnit::Microsecond));
        if let Some(snapshot) = &snapshot {
            adopt(&mut layout, &snapshot.schema());
        }
        let of_table = snapshot.as_ref().map(|snapshot| snapshot.table_configuration().logical_partition_columns());
        let output = KeyedOutput::new(&layout, keys.or(of_table).unwrap_or_default(), Path::new(""))?;
        let fields = BatchEncoder::for_parquet(&layout)?.schema().fields().clone();
        let schema = snapshot
            .as_ref()
            .map_or_else(|| schema::of_fields(&fields).map(Arc::new), |snapshot| Ok(snapshot.schema()));
        let keys = Vec::from_iter(output.keys().iter().map(FileColumn::name));
        let table = Target { log, mode, schema: schema.map_err(|error| error.at(Place::file(path)))?, fields, keys };
        if mode == WriteMode::OverwritePartitions && table.keys.is_empty() {
            return Err(Error::plan("`overwrite_partitions` is used on a table without partitions")
                .with_help("use `.overwrite()`"));
        }
        match &snapshot {
            Some(snapshot) => table
                .check(snapshot)
                .and_then(|()| table.log.run(|| table.update(snapshot)?.write_state()).map(drop))?,
            None if table.log.holds_plain_files()? && table.log.snapshot(None)?.is_none() => {
                let message = format!("cannot create a Delta table in {}: it holds other files", path.display());
                return Err(Error::new(ErrorKind::Io, message).with_help("choose another path, or move them away"));
            }
            None => {}
        }
        Ok((table, output))
    }

    pub fn adopt(&mut self, files: &[TaskFile]) -> Result<()> {
        self.directory.adopt(files).map(|written| self.written = written)
    }

    pub fn write(&mut self, job: &Job, stream: Stream, target_bytes: u64) -> Result<()> {
        let files = Files { directory: &self.directory, format: &*self.format, extension: ".parquet", target_bytes };
        self.output.write(job, stream, &files).map(|written| self.written = written)
    }

    pub fn publish(self) -> Result<()> {
        let Self { table, directory, written, .. } = self;
        directory.publish()?;
        let files = written.iter().map(|(path, size)| table.describe(path, *size)).collect::<Result<Vec<_>>>()?;
        for _ in 0..MOST_TRIES {
            if table.commit(&files)? {
                return Ok(());
            }
        }
        let message = format!(
            "cannot write {}: other jobs came first {MOST_TRIES} times; it has none of the new rows",
            table.log.path.display()
        );
        Err(Error::new(ErrorKind::Io, message).with_help("run the job again"))
    }
}

/// Gives the columns the table's spelling of their names, and its precision.
fn adopt(layout: &mut Layout, table: &SchemaRef) {
    for column in &mut layout.columns {
        let mut fields = Some(&**table);
        for name in &mut column.path {
            let names = Vec::from_iter(fields.into_iter().flat_map(|fields| fields.fields()).map(|field| field.name()));
            let Some(own) =
                find_name(name, &names).ok().flatten().and_then(|position| fields?.field_at_index(position))
            else {
                break;
            };
            name.clone_from(own.name());
            let mut ty = own.data_type();
            fields = if let DataType::Struct(inner) = ty { Some(inner) } else { None };
            while let Some(inner) = items_of(ty) {
                ty = inner;
            }
            if let DataType::Primitive(PrimitiveType::Decimal(decimal)) = ty {
                column.storage.precision = Some(decimal.precision());
            }
        }
    }
    layout.rename_groups();
}

fn items_of(ty: &DataType) -> Option<&DataType> {
    match ty {
        DataType::Array(list) => Some(list.element_type()),
        DataType::Map(map) => Some(map.value_type()),
        _ => None,
    }
}

impl Target {
    fn refuse(&self, what: String, help: &str) -> Result<()> {
        Err(Error::new(ErrorKind::Schema, what).with_help(help).at(Place::file(&self.log.path)))
    }

    /// Fails unless this version of the table can take the files.
    fn check(&self, snapshot: &SnapshotRef) -> Result<()> {
        let (table, schema) = (snapshot.table_configuration(), snapshot.schema());
        if self.mode == WriteMode::Create {
            return Err(table_exists(&self.log.path, !table.logical_partition_columns().is_empty()));
        }
        if table.column_mapping_mode() != ColumnMappingMode::None {
            return self
                .refuse("a table with the feature `columnMapping` cannot be written".into(), "write it with Spark");
        }
        if table.logical_partition_columns() != self.keys {
            let what =
                format!("the table is partitioned by {:?}, not by {:?}", table.logical_partition_columns(), self.keys);
            return self.refuse(what, "leave `partitioned_by` out, or write a new table");
        }
        for field in &self.fields {
            let Some(own) = schema.field(field.name()) else {
                let names = Vec::from_iter(schema.fields().map(|own| own.name()));
                return self.refuse(
                    format!("the table has no column `{}`, only {names:?}", field.name()),
                    "leave it out or rename it with `select`",
                );
            };
            if !schema::fits(field, own.data_type(), own.is_nullable()) {
                let what = format!(
                    "column `{}` must be {}{}",
                    own.name(),
                    own.data_type(),
                    if own.is_nullable() { "" } else { " and no `Option`" }
                );
                return self.refuse(what, "convert it with `select`, as with `cast`");
            }
        }
        match schema.fields().find(|own| !own.is_nullable() && self.fields.find(own.name()).is_none()) {
            Some(own) => self.refuse(
                format!("column `{}` cannot be null, and the rows lack it", own.name()),
                "add it with `select`",
            ),
            None => Ok(()),
        }
    }

    fn describe(&self, path: &str, size: u64) -> Result<NewFile> {
        let (mut location, file) = (self.log.url.clone(), self.log.open(self.log.path.join(path))?);
        location
            .path_segments_mut()
            .map_err(|()| Error::internal("a table's URL has no path"))?
            .pop_if_empty()
            .extend(path.split('/'));
        let keys = keys_above(path.as_ref(), usize::MAX);
        let texts = keys.iter().rev().map(|key| String::from_utf8_lossy(key.value.as_deref().unwrap_or_default()));
        let values =
            self.log.run(|| self.keys.iter().zip(texts).map(|(name, text)| self.value(name, &text)).collect())?;
        let last_modified = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as i64);
        // As in Spark, the first columns stand for the rest, so that the log of a wide table stays small.
        let is_indexed = |name: &str| self.schema.index_of(name).is_some_and(|position| position < 32);
        Ok(NewFile {
            meta: FileMeta { location, last_modified, size },
            values,
            statistics: statistics::of_file(&file, is_indexed)?,
        })
    }

    /// An empty text is null.
    fn value(&self, column: &str, text: &str) -> KernelResult<Scalar> {
        match self.schema.field(column).map(|field| field.data_type()) {
            Some(DataType::Primitive(ty)) => ty.parse_scalar(text),
            _ => Err(KernelError::generic(format!("column `{column}` cannot be a partition column"))),
        }
    }

    fn update(&self, snapshot: &SnapshotRef) -> KernelResult<Transaction> {
        let builder = snapshot.clone().update_table(UpdateTableOperation::Write, ENGINE, true);
        let builder = if self.mode == WriteMode::Append { builder.with_blind_append() } else { builder };
        let mode = if self.mode == WriteMode::Append { "Append" } else { "Overwrite" };
        builder
            .with_operation_parameters([("mode", Some(mode))])
            .build(&self.log.engine, Box::new(FileSystemCommitter::new()))
    }

    /// Returns whether it succeeded, or else another job took the version.
    fn commit(&self, files: &[NewFile]) -> Result<bool> {
        let Some(snapshot) = self.log.snapshot(None)? else {
            return self.log.run(|| {
                let layout = if self.keys.is_empty() { DataLayout::None } else { DataLayout::partitioned(&self.keys) };
                let builder = create_table(&self.log.url, self.schema.clone(), ENGINE, true).with_data_layout(layout);
                let mut transaction = match builder.build(&self.log.engine, Box::new(FileSystemCommitter::new())) {
                    Err(_) if self.log.snapshot(None).is_ok_and(|table| table.is_some()) => return Ok(false),
                    transaction => transaction?,
                };
                self.additions(&transaction.write_state()?, files)?
                    .into_iter()
                    .for_each(|file| transaction.add_files(file));
                self.finish(transaction.commit(&self.log.engine)?)
            });
        };
        self.check(&snapshot)?;
        let removals = self.removals(&snapshot, files)?;
        self.log.run(|| {
            let mut transaction = self.update(&snapshot)?;
            self.additions(&transaction.write_state()?, files)?
                .into_iter()
                .for_each(|file| transaction.add_files(file));
            removals.into_iter().for_each(|files| transaction.remove_files(files));
            self.finish(transaction.commit(&self.log.engine)?)
        })
    }

    fn additions(&self, state: &Arc<WriteState>, files: &[NewFile]) -> KernelResult<Vec<Box<dyn EngineData>>> {
        let addition = |file: &NewFile| {
            let values: HashMap<_, _> = self.keys.iter().cloned().zip(file.values.iter().cloned()).collect();
            let builder = state.write_context_builder();
            let context = if values.is_empty() { builder } else { builder.with_partition_values(values) }.build()?;
            if self.keys.iter().any(|key| context.physical_data_schema().field(key).is_some()) {
                return Err(KernelError::unsupported("the feature `materializePartitionColumns` cannot be written"));
            }
            build_add_file_metadata(DataFileMetadata::new(file.meta.clone(), file.statistics.clone()), &context)
        };
        files.iter().map(addition).collect()
    }

    /// The files of this version that the new ones replace.
    fn removals(&self, snapshot: &SnapshotRef, new: &[NewFile]) -> Result<Vec<FilteredEngineData>> {
        if self.mode == WriteMode::Append {
            return Ok(Vec::new());
        }
        // Partitions are compared by value, however their writers spelt them.
        let (written, mut vanishing) =
            (HashSet::<_>::from_iter(new.iter().map(|file| format!("{:?}", file.values))), None);
        let removals = self.log.run(|| {
            let (scan, mut removals) = (snapshot.clone().scan_builder().build()?, Vec::new());
            for batch in scan.scan_metadata(&self.log.engine)? {
                let batch = batch?;
                let mut files = files_in(&batch)?.into_iter();
                let (rows, mut is_removed) = batch.scan_files.into_parts();
                is_removed.resize(rows.len(), true);
                for (is_removed, file) in is_removed.iter_mut().filter(|is_file| **is_file).zip(&mut files) {
                    let value =
                        |key: &String| self.value(key, file.partition_values.get(key).map_or("", String::as_str));
                    let values = self.keys.iter().map(value).collect::<KernelResult<Vec<_>>>()?;
                    if !self.keys.is_empty() && !written.contains(&format!("{values:?}")) {
                        *is_removed = self.mode != WriteMode::OverwritePartitions;
                        vanishing.get_or_insert(file.path);
                    }
                }
                if is_removed.contains(&true) {
                    removals.push(FilteredEngineData::try_new(rows, is_removed)?);
                }
            }
            Ok(removals)
        })?;
        match vanishing.filter(|_| self.mode == WriteMode::Overwrite) {
            Some(file) => Err(would_delete(&self.log.path, &file)),
            None => Ok(removals),
        }
    }

    fn finish<S>(&self, result: CommitResult<S>) -> KernelResult<bool> {
        let committed = match result {
            CommitResult::Committed(committed) => committed,
            CommitResult::Conflicted(_) => return Ok(false),
            // Trying again could add the rows twice.
            CommitResult::Retryable(failure) => {
                return Err(KernelError::generic(format!(
                    "{}; the table has either all of the new rows or none",
                    failure.error
                )));
            }
        };
        // A checkpoint only spares readers time, so the job has succeeded without it too.
        if let Some(snapshot) = committed.post_commit_snapshot() {
            let interval =
                snapshot.table_properties().checkpoint_interval.map_or(CHECKPOINT_INTERVAL, |interval| interval.get());
            if snapshot.version() > 0
                && snapshot.version() % interval == 0
                && let Err(cause) = snapshot.checkpoint(&self.log.engine, None)
            {
                tracing::warn!(%cause, "the Delta table got no checkpoint");
            }
        }
        Ok(true)
    }
}
