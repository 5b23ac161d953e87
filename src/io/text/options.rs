//! What a user can say about a text file.

/// How to read text files.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TextReadOptions {
    pub(crate) recursive: bool,
}

impl TextReadOptions {
    /// The defaults, which each method states.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether a directory includes the files of its subdirectories. By default it does not.
    pub fn recursive(mut self, recursive: bool) -> Self {
        self.recursive = recursive;
        self
    }
}
