//! Where a fault is, in words for the message and in parts for a program.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Place {
    text: String,
    /// A `PathBuf` could not be sent unless it were UTF-8.
    pub(super) file: Option<OsString>,
    pub(super) line: Option<u64>,
    pub(super) column: Option<String>,
}

impl Place {
    pub fn file(path: &Path) -> Self {
        Self { file: Some(path.into()), ..path.display().into() }
    }

    pub fn column(name: &str) -> Self {
        Self::default().and_column(name)
    }

    pub fn and(mut self, detail: impl fmt::Display) -> Self {
        self.text += &format!("{}{detail}", if self.text.is_empty() { "" } else { ", " });
        self
    }

    pub fn and_line(self, line: u64) -> Self {
        Self { line: Some(line), ..self.and(format_args!("line {line}")) }
    }

    pub fn and_column(self, name: &str) -> Self {
        self.and_named("column", name)
    }

    /// `word` is what the format calls a column.
    pub fn and_named(self, word: &str, name: &str) -> Self {
        Self { column: Some(name.to_owned()), ..self.and(format_args!("{word} `{name}`")) }
    }

    pub(super) fn around(self, inner: Self) -> Self {
        let text = if inner.text.is_empty() { self.text } else { self.prefix() + &inner.text };
        Self {
            text,
            file: inner.file.or(self.file),
            line: inner.line.or(self.line),
            column: self.column.or(inner.column),
        }
    }

    pub(super) fn prefix(&self) -> String {
        if self.text.is_empty() { String::new() } else { format!("{}: ", self.text) }
    }
}

impl<T: fmt::Display> From<T> for Place {
    fn from(words: T) -> Self {
        Self::default().and(words)
    }
}
