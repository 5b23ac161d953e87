//! What a user can say about text files.

/// How to read text files.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TextReadOptions {
    pub(super) encoding: Option<String>,
}

impl TextReadOptions {
    /// The defaults, which each method states.
    pub fn new() -> Self {
        Self::default()
    }

    /// The encoding of files without a byte-order mark, as for [CSV](crate::CsvReadOptions::encoding). The default is UTF-8.
    pub fn encoding(mut self, label: impl Into<String>) -> Self {
        self.encoding = Some(label.into());
        self
    }
}
