//! The one error type of the crate.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The result of an action.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any error of a program's own. A job that it stops fails with an [`Error`] whose source it is.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Why a job could not be planned or did not finish.
///
/// The message says where the fault is, what was expected and found, and what to try.
#[derive(Clone)]
pub struct Error(Arc<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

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

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Arc::new(Details { kind, message: message.into(), help: None, source: None }))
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
        Arc::make_mut(&mut self.0).source = Some(source.into().into());
        self
    }

    /// Puts the place of the fault, such as a file and a line, in front of the message.
    pub(crate) fn at(mut self, place: impl fmt::Display) -> Self {
        let details = Arc::make_mut(&mut self.0);
        details.message = format!("{place}: {}", details.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        self.0.help.iter().try_for_each(|help| write!(f, "\n  help: {help}"))
    }
}

/// The same text as `Display`, because `main` and `unwrap` show this form to people.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}

/// An error on its way to another process. Of its source only the text arrives.
#[derive(Clone, Serialize, Deserialize)]
pub struct SentError {
    #[serde(with = "SentKind")]
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    source: Option<String>,
}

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
        let Details { kind, message, help, source } = Details::clone(&error.0);
        Self { kind, message, help, source: source.map(|source| source.to_string()) }
    }

    pub fn into_error(self) -> Error {
        let Self { kind, message, help, source } = self;
        Error(Arc::new(Details { kind, message, help, source: source.map(|text| BoxError::from(text).into()) }))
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
