//! The names of a table's files: those that we give, and those of other engines that may be replaced.

use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use chrono::{DateTime, Utc};

use crate::io::text::decode::Compression;

/// Stands in a table without rows, to give it columns, until it gets some.
pub const EMPTY_TABLE: &str = "part-empty";
/// Starts the names of our markers and drafts in a store.
pub const MARKER: &str = "_arrowset-";
/// Ends the token of a job that writes to a table with a log.
pub const LOGGED: &str = "xlog";
pub const SUCCESS: &str = "_SUCCESS";

/// Tells a job's files from all others. Later ones sort later.
pub fn new_token() -> String {
    let time = DateTime::<Utc>::from(SystemTime::now()).format("%Y%m%dT%H%M%S%3f");
    format!("{time}x{:08x}", RandomState::new().hash_one(()) as u32)
}

pub fn is_empty_table(name: &str) -> bool {
    name.starts_with(EMPTY_TABLE)
}

/// Whether a file is one that engines leave beside their rows. `path` starts from the table.
pub fn is_bookkeeping(path: &str) -> bool {
    const STARTS: [&str; 7] =
        [SUCCESS, "_committed_", "_started_", "_metadata", "_common_metadata", ".DS_Store", MARKER];
    let name = path.rsplit('/').next().unwrap_or(path);
    STARTS.iter().any(|start| name.starts_with(start))
        || name.starts_with('.') && name.ends_with(".crc")
        || name.ends_with("_$folder$")
        || path
            .split('/')
            .any(|part| part == "_temporary" || part.starts_with(".hive-staging") || part.starts_with(".spark-staging"))
}

/// Whether an engine wrote this file as a part of a table. In a partition, any CSV, Parquet or IPC file counts.
pub fn is_part(name: &str, is_in_partition: bool) -> bool {
    let plain = Compression::without_suffix(name);
    let (stem, extension) =
        plain.split_once('.').map_or((plain, ""), |(stem, _)| (stem, plain.rsplit('.').next().unwrap_or("")));
    // Hive's `000000_0_copy_1`, DuckDB's `data_0`, and our `1` or `1-20240304T093000000x0a1b2c3d`.
    let number = stem.trim_start_matches("data_").split(['_', '-']).next().unwrap_or(stem);
    let is_data = matches!(extension, "parquet" | "csv" | "arrow" | "arrows");
    let is_numbered = !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit());
    let is_dated = stem.split('-').nth(1).is_some_and(|next| !next.contains('x'));
    name.starts_with("part-")
        || is_data && is_in_partition
        || (is_data || matches!(extension, "" | "json")) && is_numbered && !is_dated
}

/// Whether a name is one that a job gives the files of a new directory.
pub fn is_first_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name);
    stem == EMPTY_TABLE || stem.trim_start_matches("part-").parse::<u32>().is_ok()
}

/// Whether a name is one that a job gives the files that it adds to a table with a log.
#[cfg(feature = "delta")]
pub fn is_appended(name: &str) -> bool {
    name.starts_with("part-") && name.contains(LOGGED)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_a_person_named_is_no_part() {
        let ours = format!("3-{}.csv.gz", new_token());
        for name in
            ["7", "7.gz", "7.parquet", &ours, "000000_0_copy_1", "data_0.parquet", "part-00000-a1.c000.snappy.parquet"]
        {
            assert!(is_part(name, false), "{name}");
        }
        for name in ["one.parquet", "2024-03-04.csv", "2024.xlsx", "notes.txt", "data_.csv"] {
            assert!(!is_part(name, false), "{name}");
        }
        assert!(is_part("one.parquet", true) && !is_part("notes.txt", true));
    }
}
