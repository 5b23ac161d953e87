//! Directories named `key=value`, as Hive and Spark write them. Stored files depend on these rules.
//!
//! Any byte but a letter, a digit and `-_.` is written as `%XX`, so no name has a separator or is `.` or `..`.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";
/// DuckDB's null. In a string it is text.
const NULL_WORD: &str = "NULL";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub name: String,
    pub value: Option<Vec<u8>>,
    /// Whether the value stands for a null in a column that cannot hold it.
    pub may_be_null: bool,
    /// Whether its directory was found below the path that the user gave, and is not part of that path.
    pub is_found: bool,
}

/// The keys of the directories above a file, innermost first. The first `depth` of those directories were found.
pub fn keys_above(file: &Path, depth: usize) -> Vec<Key> {
    let directories = file.iter().rev().skip(1).map(|name| name.as_encoded_bytes()).enumerate();
    let keys = directories.filter_map(|(level, directory)| {
        let (name, value) = directory.split_at(directory.iter().position(|&byte| byte == b'=')?);
        Some(Key {
            name: percent_decode(name).decode_utf8_lossy().into_owned(),
            value: (&value[1..] != NULL.as_bytes()).then(|| percent_decode(&value[1..]).collect()),
            may_be_null: &value[1..] == NULL_WORD.as_bytes(),
            is_found: level < depth,
        })
    });
    keys.collect()
}

pub fn directory_name(key: &str, value: Option<&[u8]>) -> String {
    let value = match value {
        None => NULL.to_owned(),
        Some(text) if text == NULL.as_bytes() => NULL.replacen('_', "%5F", 1),
        Some(text) if text == NULL_WORD.as_bytes() => NULL_WORD.replacen('N', "%4E", 1),
        Some(text) => percent_encode(text, ESCAPED).to_string(),
    };
    // A reader passes over a name that starts with a dot, and Windows drops one at the end.
    let key = percent_encode(key.as_bytes(), ESCAPED).to_string();
    let key = key.strip_prefix('.').map_or_else(|| key.clone(), |rest| format!("%2E{rest}"));
    value.strip_suffix('.').map_or_else(|| format!("{key}={value}"), |rest| format!("{key}={rest}%2E"))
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
            let (name, value) = (String::from_utf8_lossy(&text()).into_owned(), Some(text()));
            let directory = directory_name(&name, value.as_deref());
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
