//! Directories named `key=value`, as Hive and Spark write them. Stored files depend on these rules.
//!
//! Hive's special characters are written as `%XX`, so no name has a separator or is `.` or `..`. Other letters stand as they
//! are, since Spark takes each `%XX` for a letter of its own. Any `%XX` is read as a byte of UTF-8.

use std::path::Path;

use arrow::array::ArrayRef;
use percent_encoding::percent_decode;

use super::csv::parse_cell;
use super::text::cells::Cells;
use super::{FileColumn, Layout};
use crate::data::{Column, ColumnType};
use crate::error::{Error, ErrorKind, Result};

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";
/// DuckDB's null. In a string it is text.
const NULL_WORD: &str = "NULL";
/// Beside the control characters.
const ESCAPED: &str = "\"#%'*/:=?\\{[]^";

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub name: String,
    pub value: Option<Vec<u8>>,
    /// Whether the value stands for a null in a column that cannot hold it.
    pub may_be_null: bool,
    /// Whether its directory was found below the path that the user gave, and is not part of that path.
    pub is_found: bool,
}

impl Key {
    pub fn of(directory: &[u8], is_found: bool) -> Option<Self> {
        let (name, value) = directory.split_at(directory.iter().position(|&byte| byte == b'=')?);
        Some(Self {
            name: percent_decode(name).decode_utf8_lossy().into_owned(),
            value: (&value[1..] != NULL.as_bytes()).then(|| percent_decode(&value[1..]).collect()),
            may_be_null: &value[1..] == NULL_WORD.as_bytes(),
            is_found,
        })
    }

    /// An array of its one value.
    pub fn value_as(&self, column: &FileColumn) -> Result<ArrayRef> {
        parse_cell(self.value.as_deref(), column).or_else(|error| match column.ty {
            _ if self.may_be_null => parse_cell(None, column),
            // Spark writes no zone.
            ColumnType::UtcTimestamp => {
                parse_cell(self.value.as_deref(), &FileColumn { ty: ColumnType::Timestamp, ..column.clone() })
                    .or(Err(error))
            }
            _ => Err(error),
        })
    }

    /// The name that we give a directory, if it holds a value of `column`.
    pub fn respelt(directory: &str, column: &FileColumn) -> Option<String> {
        let key = Self::of(directory.as_bytes(), true)
            .filter(|key| Layout::plain_name(&key.name) == Layout::plain_name(&column.name()))?;
        directory_names(&key.value_as(column).ok()?.into(), column).ok()?.pop()
    }
}

pub fn is_partition(name: &str) -> bool {
    name.contains('=') && !super::selector::is_hidden(name)
}

/// The keys of the directories above a file, innermost first. The first `depth` of those directories were found.
pub fn keys_above(file: &Path, depth: usize) -> Vec<Key> {
    let directories = file.iter().rev().skip(1).enumerate();
    directories.filter_map(|(level, directory)| Key::of(directory.as_encoded_bytes(), level < depth)).collect()
}

/// The directory for each value of a column.
pub fn directory_names(values: &Column, column: &FileColumn) -> Result<Vec<String>> {
    let (key, cells, valid) = (column.name(), Cells::format(values, &column.ty, b""), values.validity());
    let name = |row| match String::from_utf8_lossy(cells.get(row)) {
        _ if valid.as_ref().is_some_and(|valid| valid.is_null(row)) => Ok(directory_name(&key, None)),
        text if text.is_empty() => Err(empty_key(&key)),
        // As Spark writes them: `2024-03-04 09:30:00.25`, in UTC.
        text if matches!(column.ty, ColumnType::Timestamp | ColumnType::UtcTimestamp) => {
            let text = text.trim_end_matches('Z').replace('T', " ");
            Ok(directory_name(&key, Some(if text.contains('.') { text.trim_end_matches('0') } else { &text })))
        }
        text => Ok(directory_name(&key, Some(&text))),
    };
    (0..cells.rows()).map(name).collect()
}

fn empty_key(key: &str) -> Error {
    let message =
        format!("column `{key}` has an empty string, which Spark and Hive cannot have as the name of a partition");
    Error::new(ErrorKind::Data, message).with_help(r#"they store it as a null, which `.none_if("")` makes of it"#)
}

fn directory_name(key: &str, value: Option<&str>) -> String {
    let escaped = |text: &str, is_special: &dyn Fn(usize, char) -> bool| {
        String::from_iter(text.char_indices().map(|(place, letter)| {
            match letter.is_ascii_control() || ESCAPED.contains(letter) || is_special(place, letter) {
                true => format!("%{:02X}", letter as u8),
                false => letter.to_string(),
            }
        }))
    };
    // A reader passes over a name that starts with a dot, and Windows drops one or a space at the end.
    let value = value.map_or(NULL.to_owned(), |text| {
        let looks_null = text == NULL || text.eq_ignore_ascii_case(NULL_WORD);
        escaped(text, &|place, letter| {
            place == 0 && looks_null
                || place + 1 == text.len() && matches!(letter, '.' | ' ')
                || letter == '$' && text.ends_with("_$folder$")
        })
    });
    format!("{}={value}", escaped(key, &|place, letter| place == 0 && letter == '.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_key_is_one_visible_name_and_comes_back() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..3000 {
            let mut text =
                || Vec::from_iter((0..random.usize(..4)).map(|_| random.choice(*b"./\\=%2F_a\0 \xff").unwrap()));
            let (name, value) =
                (String::from_utf8_lossy(&text()).into_owned(), String::from_utf8_lossy(&text()).into_owned());
            let (directory, value) = (directory_name(&name, Some(&value)), Some(value.into_bytes()));
            assert!(
                !directory.contains(['/', '\\', '\0']) && !crate::io::selector::is_hidden(&directory),
                "{directory}"
            );
            assert!(
                keys_above(&Path::new(&directory).join("file"), 1)
                    == [Key { name, value, may_be_null: false, is_found: true }],
                "{directory}"
            );
        }
    }
}
