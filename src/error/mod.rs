//! The one error type of the crate.

mod place;

use std::fmt;
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::place::Place;

/// The result of an action.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any error of a program's own. A job that it stops fails with an [`Error`] whose source it is.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Why a job could not be planned or did not finish.
///
/// The message says where the fault is, what was expected and found, and what to try.
#[derive(Clone, thiserror::Error)]
#[error(transparent)]
pub struct Error(Arc<Details>);

#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
#[error("{place}{message}{}", help.as_ref().map(|help| format!("\n  help: {help}")).unwrap_or_default(), place = place.prefix())]
struct Details {
    #[serde(with = "SentKind")]
    kind: ErrorKind,
    place: Place,
    message: String,
    help: Option<String>,
    source: Option<Cause>,
}

/// It is no error itself, so that `source` gives the program's own type. Another process gets only its text.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
struct Cause(Arc<dyn std::error::Error + Send + Sync>);

/// The broad class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The program or its settings ask for something that cannot run.
    Plan,
    /// A file could not be found, read or written.
    Io,
    /// The columns of an input do not fit the record type.
    Schema,
    /// An input holds a value that cannot be read, or is corrupt.
    Data,
    /// An overflow, a failed cast or a division by zero.
    Arithmetic,
    /// A row closure failed or panicked.
    Closure,
    /// The job needs more than the memory limit, or passes another stated limit.
    Limit,
    /// The job was cancelled through a [`CancelHandle`](crate::CancelHandle).
    Cancelled,
    /// The time-out of a [`CancelHandle`](crate::CancelHandle) passed before the job ended.
    TimedOut,
    /// The job was to run on several machines, and could not.
    Cluster,
    /// A fault in arrowset itself.
    Internal,
}

impl Error {
    /// The broad class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The path or URL of the file at fault, if there is one.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("pets.csv");
    /// #[derive(Record)]
    /// struct Pet {
    ///     legs: u8,
    /// }
    ///
    /// std::fs::write(&path, "kind,legs\ncat,4\neel,none\n")?;
    /// let error = Environment::new().read_csv::<Pet>(&path).print().unwrap_err();
    /// assert_eq!((error.file(), error.line(), error.column()), (Some(&*path), Some(3), Some("legs")));
    /// # Ok::<(), arrowset::BoxError>(())
    /// ```
    pub fn file(&self) -> Option<&Path> {
        self.0.place.file.as_deref().map(Path::new)
    }

    /// The line at fault in a file of CSV, JSON or text, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.place.line
    }

    /// The name of the column at fault, if the fault is in reading or writing a single one.
    pub fn column(&self) -> Option<&str> {
        self.0.place.column.as_deref()
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Arc::new(Details { kind, place: Place::default(), message: message.into(), help: None, source: None }))
    }

    pub(crate) fn plan(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Plan, message)
    }

    pub(crate) fn cluster(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Cluster, message)
    }

    pub(crate) fn internal(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, format!("internal error: {cause}"))
            .with_help("this is a bug in arrowset; please report it with the query that caused it")
    }

    /// Adds what to try.
    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.0).help = Some(help.into());
        self
    }

    pub(crate) fn with_source(mut self, source: impl Into<BoxError>) -> Self {
        Arc::make_mut(&mut self.0).source = Some(Cause(source.into().into()));
        self
    }

    /// Puts a place, such as a file and a line, in front of the message and of any place within it.
    pub(crate) fn at(mut self, place: impl Into<Place>) -> Self {
        let details = Arc::make_mut(&mut self.0);
        details.place = place.into().around(std::mem::take(&mut details.place));
        self
    }

    /// For a message that names the file itself.
    pub(crate) fn about(mut self, file: &Path) -> Self {
        Arc::make_mut(&mut self.0).place.file = Some(file.into());
        self
    }
}

/// The same text as `Display`, because `main` and `unwrap` show this form to people.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Deref for Cause {
    type Target = dyn std::error::Error + Send + Sync;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl From<String> for Cause {
    fn from(text: String) -> Self {
        Self(BoxError::from(text).into())
    }
}

impl From<Cause> for String {
    fn from(cause: Cause) -> Self {
        cause.to_string()
    }
}

/// An error on its way to another process.
#[derive(Clone, Serialize, Deserialize)]
pub struct SentError(Arc<Details>);

/// Keeps serde out of the public interface.
#[derive(Serialize, Deserialize)]
#[serde(remote = "ErrorKind")]
enum SentKind {
    Plan,
    Io,
    Schema,
    Data,
    Arithmetic,
    Closure,
    Limit,
    Cancelled,
    TimedOut,
    Cluster,
    Internal,
}

impl SentError {
    pub fn of(error: &Error) -> Self {
        Self(error.0.clone())
    }

    pub fn into_error(self) -> Error {
        Error(self.0)
    }
}

/// The message of a caught panic.
pub fn panic_text(panic: &(dyn std::any::Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("a panic without a message")
}

/// The error for a user's closure that was given to `operator`.
pub fn closure_panicked(operator: &str, panic: &(dyn std::any::Any + Send)) -> Error {
    Error::new(ErrorKind::Closure, format!("the closure panicked: {}", panic_text(panic))).at(operator)
}

pub fn cannot_print(cause: std::io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot print: {cause}")).with_source(cause)
}
