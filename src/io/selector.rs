//! Which of the files below a directory a path stands for. It sees one name at a time, on a disk or in a store alike.

use glob::Pattern;

use crate::error::{Error, ErrorKind, Result};

pub struct Selector {
    /// What is left of the path below the directory. What they all match is taken, whole if it is a directory.
    parts: Vec<Pattern>,
    /// `None` unless the user has said.
    recursive: Option<bool>,
}

/// For the directory that a walk has reached, each number of parts that may have matched by then.
///
/// Numbers past the last part say where the walk has gone since: [`IN_PARTITION`] or [`IN_SUBDIRECTORY`].
pub type Progress = Vec<usize>;

/// Below a `key=value` directory, where all files are the table's.
const IN_PARTITION: usize = usize::MAX - 1;
/// In another subdirectory, whose files may or may not be.
const IN_SUBDIRECTORY: usize = usize::MAX;

#[derive(Clone, Copy, PartialEq)]
pub enum Entry {
    File,
    Directory,
    /// A link to a directory. It may form a cycle, so only a part other than `**` follows it.
    Link,
}

pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// The `_SUCCESS`, `_temporary`, `.crc` and `_$folder$` that engines put beside their output, but not a directory like `_0=a`.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name.starts_with('_') && !name.contains('=') || name.ends_with("_$folder$")
}

impl Selector {
    pub fn new<'a>(parts: impl Iterator<Item = &'a str>, recursive: Option<bool>) -> Result<Self> {
        let parse = |part| {
            let message = |cause| format!("there is no such file, and `{part}` is no valid pattern: {cause}");
            Pattern::new(part).map_err(|cause| Error::new(ErrorKind::Io, message(cause.msg)))
        };
        Ok(Self { parts: parts.map(parse).collect::<Result<_>>()?, recursive })
    }

    pub fn start(&self) -> Progress {
        self.past_wildcards(vec![0])
    }

    /// Empty if nothing in or below this entry can be taken.
    pub fn enter(&self, progress: &Progress, name: &str, entry: Entry) -> Progress {
        let next = progress.iter().filter_map(|&matched| match self.parts.get(matched) {
            Some(part) if part.as_str() != "**" => {
                let is_asked_for = !is_hidden(name) || part.as_str().starts_with(&name[..1]);
                (is_asked_for && part.matches(name)).then_some(matched + 1)
            }
            _ if is_hidden(name) => None,
            Some(_) => (entry == Entry::Directory).then_some(matched),
            None if entry == Entry::Link => self.recursive.is_none().then_some(IN_SUBDIRECTORY),
            None if entry == Entry::File || matched == IN_SUBDIRECTORY => Some(matched),
            None if name.contains('=') => Some(IN_PARTITION),
            None => match self.recursive {
                None if matched == IN_PARTITION => Some(matched),
                None => Some(IN_SUBDIRECTORY),
                Some(recursive) => recursive.then_some(matched),
            },
        });
        self.past_wildcards(next.collect())
    }

    /// Whether the file that led to `progress` is taken.
    pub fn takes(&self, progress: &Progress) -> bool {
        progress.contains(&self.parts.len()) || progress.contains(&IN_PARTITION)
    }

    /// Whether the user has yet to say if the file or link that led to `progress` is wanted.
    pub fn is_in_doubt(&self, progress: &Progress) -> bool {
        *progress == [IN_SUBDIRECTORY]
    }

    /// Whether no part of the path is left that would rule a subdirectory out.
    pub fn reaches_any_depth(&self, progress: &Progress) -> bool {
        progress.iter().any(|&matched| self.parts.get(matched).is_none_or(|part| part.as_str() == "**"))
    }

    /// `**` may stand for no directory at all.
    fn past_wildcards(&self, mut progress: Progress) -> Progress {
        for (position, _) in self.parts.iter().enumerate().filter(|(_, part)| part.as_str() == "**") {
            if progress.contains(&position) {
                progress.push(position + 1);
            }
        }
        progress.sort_unstable();
        progress.dedup();
        progress
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_glob_crate() {
        let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
        let (mut random, mut taken) = (fastrand::Rng::with_seed(5), 0);
        for _ in 0..5000 {
            let mut some =
                |parts: &[&'static str]| Vec::from_iter((0..random.usize(..4)).map(|_| *random.choice(parts).unwrap()));
            let pattern = [some(&["a", "*", "?b", "[ab]", "**"]), vec!["*.x"]].concat();
            let path = [some(&["a", "b", "ab"]), vec!["f.x"]].concat().join("/");
            let expected = Pattern::new(&pattern.join("/")).unwrap().matches_with(&path, options);
            let selector = Selector::new(pattern.iter().copied(), None).unwrap();
            let kind = |name: &str| if name == "f.x" { Entry::File } else { Entry::Directory };
            let progress =
                path.split('/').fold(selector.start(), |progress, name| selector.enter(&progress, name, kind(name)));
            assert_eq!(selector.takes(&progress), expected, "{pattern:?} {path}");
            taken += usize::from(expected);
        }
        assert!(taken > 500, "{taken}");
    }
}
