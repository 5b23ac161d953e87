//! Reads and writes files and Arrow batches, and maps a record's leaves to their columns.

mod batches;
mod catalog;
mod commit;
mod csv;
#[cfg(feature = "delta")]
mod delta;
mod file_sink;
mod hive_output;
mod hive_table;
mod in_order;
mod inference;
mod ipc;
mod json;
mod keys;
mod layout;
mod memory;
pub(crate) mod parquet;
mod paths;
mod pinned;
mod pipes;
mod selector;
mod signature;
mod stored_file;
mod stores;
mod table_columns;
mod text;
mod walk;

use std::io::Write;
use std::sync::Arc;

pub(crate) use batches::{
    BatchDecoder, BatchEncoder, BatchTable, Binding, ReaderTable, ResultDecoder, infer_batches, infer_fields, recast,
};
pub(crate) use catalog::Catalog;
pub(crate) use commit::{
    DraftLocation, FileName, OutputDirectory, PendingDirectory, PendingFile, TaskDirectory, TaskFile, WriteMode,
    pending_file,
};
pub(crate) use csv::{CsvFormat, CsvTable, infer_csv};
pub use csv::{CsvReadOptions, CsvWriteOptions};
#[cfg(feature = "delta")]
pub(crate) use delta::{DeltaTable, PendingCommit, infer_delta};
pub(crate) use file_sink::{FileTarget, Format, PendingOutput, Split, check_paths_differ};
pub(crate) use hive_output::{DEFAULT_FILE_BYTES, Files, KeyedOutput};
pub(crate) use in_order::InOrder;
pub(crate) use inference::{MAX_ROW_COLUMNS, widest};
pub(crate) use ipc::{IpcForm, IpcFormat, IpcTable, infer_ipc};
pub(crate) use json::{JsonFormat, JsonTable, infer_json, json_converter};
pub use json::{JsonReadOptions, JsonWriteOptions};
pub(crate) use keys::is_partition;
pub(crate) use layout::names::{find_name, no_columns};
pub(crate) use layout::{FileColumn, Layout};
pub(crate) use memory::{MemoryTable, SequenceTable};
pub use parquet::{ParquetCompression, ParquetWriteOptions};
pub(crate) use parquet::{ParquetFormat, ParquetTable, infer_parquet};
pub use paths::Paths;
pub(crate) use paths::{io_error, local_path};
pub(crate) use pipes::Pipes;
pub(crate) use stores::Stores;
pub(crate) use table_columns::fitted_to_table;
pub use text::TextReadOptions;
pub(crate) use text::decode::Compression;
pub(crate) use text::output::write_bytes_in_order;
pub(crate) use text::{Cells, RowPrinter, TextFormat, TextTable, is_under_evcxr, without_commands};

use crate::error::Result;
use crate::expr::Expr;
use crate::runtime::{Job, Source, Stream};

/// What a scan reads. Making one touches nothing and cannot fail; each job opens it afresh.
pub trait Table: Send + Sync {
    /// A few words for a printed plan, such as `parquet "items/*.parquet"`.
    fn describe(&self) -> String;

    /// Finds the files and checks their columns against every field of the record, read or not. Those in a `key=value`
    /// directory are checked only once a scan needs it.
    fn open(&self, job: &Job) -> Result<Arc<dyn OpenTable>>;

    /// Whether a job that uses the table twice may scan it twice.
    fn can_repeat(&self) -> bool {
        true
    }

    /// Whether a scan has to parse all of its text, however little of it is wanted.
    fn is_parsed(&self) -> bool {
        false
    }

    /// Whether its rows are the program's own. On a cluster only the driver's count.
    fn is_in_memory(&self) -> bool {
        false
    }

    /// The same table with one more leaf, the path of each row's file. `None` if it cannot have that.
    fn with_source_file(&self) -> Option<Arc<dyn Table>> {
        None
    }
}

/// The estimate for a source that does not tell.
pub const ASSUMED_ROWS: u64 = 1_000_000;

/// In place of a last leaf, asks for each row's position in its table, as a `u64`.
pub const POSITION: usize = usize::MAX;

pub trait OpenTable: Send + Sync {
    /// Exact where that is free, and otherwise a guess.
    fn estimated_rows(&self) -> u64;

    /// If that is known without reading rows.
    fn exact_rows(&self) -> Option<u64> {
        None
    }

    /// Bounds for the values of a leaf of integers or dates, if they are known without reading rows.
    fn value_range(&self, _leaf: usize) -> Option<[i128; 2]> {
        None
    }

    /// The least and the greatest of the integers that a leaf holds, if those are known and no row lacks a value.
    fn exact_range(&self, _leaf: usize) -> Option<[i128; 2]> {
        None
    }

    /// Whether reading a morsel of it is cheap and has no effect, so that a planner may look.
    fn can_be_sampled(&self) -> bool {
        false
    }

    /// Whether that holds for its first morsel alone, since finding a later one may take reading all before it.
    fn is_sampled_at_its_start(&self) -> bool {
        false
    }

    /// A few of its parts that `filters` leave, if opening all would cost too much, and the share of it that they leave.
    fn parts_to_sample(&self, _leaves: &[usize], _filters: &[Expr], _job: &Job) -> Option<(Arc<dyn OpenTable>, f64)> {
        None
    }

    /// Whether [`scan_where`](Self::scan_where) has a use for its filters.
    fn can_skip(&self) -> bool {
        false
    }

    /// Whether a scan can give each row's [`POSITION`], and skip by it.
    fn has_positions(&self) -> bool {
        false
    }

    /// The given leaves of the record, which ascend and may be none. Any process can read any morsel.
    fn scan(self: Arc<Self>, leaves: &[usize], job: &Job) -> Result<Arc<dyn Source>>;

    /// The same, but it may leave out rows that fail one of `filters`, whose columns are positions in `leaves`.
    fn scan_where(self: Arc<Self>, leaves: &[usize], _filters: &[Expr], job: &Job) -> Result<Arc<dyn Source>> {
        self.scan(leaves, job)
    }

    /// The same, but it may leave out all rows after the first `limit`.
    fn scan_first(self: Arc<Self>, leaves: &[usize], _limit: usize, job: &Job) -> Result<Arc<dyn Source>> {
        self.scan(leaves, job)
    }
}

/// How records become the bytes of a file.
pub trait FileFormat: Send + Sync {
    /// Runs `stream`, whose columns are all the leaves of the record, and writes its rows to `file` in order.
    ///
    /// `path` is the file's final name, for messages.
    fn write(&self, job: &Job, stream: &Stream, file: &mut (dyn Write + Send), path: &std::path::Path) -> Result<()>;

    /// Whether it compresses a file whose name ends in `.gz` or `.zst`.
    fn compresses_by_name(&self) -> bool {
        false
    }
}
