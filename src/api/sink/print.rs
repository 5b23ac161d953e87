//! Prints rows to the standard streams.

use super::{Sink, Target};
use crate::api::DataSet;
use crate::error::Result;
use crate::execute::sinks::Print;
use crate::io::RowPrinter;
use crate::typed::Record;

impl<T: Record> DataSet<T> {
    /// Runs the job and prints a line per row to standard output, such as `(1,a)` or `Student(16,Ada)`.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// env.from_elements([(1, "a")]).print()?;
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn print(&self) -> Result<()> {
        self.print_sink(None, false).run().map(drop)
    }

    /// As [`print`](Self::print), to standard error.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// env.from_elements([(1, "a")]).print_to_err()?;
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn print_to_err(&self) -> Result<()> {
        self.print_sink(None, true).run().map(drop)
    }

    /// A sink that prints lines such as `prefix> (1,a)`, or with several partitions `prefix:1> (1,a)` for the first.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// env.from_elements([(1, "a")]).print_with_prefix("pairs").run()?;
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn print_with_prefix(&self, prefix: impl Into<String>) -> Sink {
        self.print_sink(Some(prefix.into()), false)
    }

    /// As [`print_with_prefix`](Self::print_with_prefix), to standard error.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// env.from_elements([(1, "a")]).print_to_err_with_prefix("pairs").run()?;
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn print_to_err_with_prefix(&self, prefix: impl Into<String>) -> Sink {
        self.print_sink(Some(prefix.into()), true)
    }

    #[track_caller]
    fn print_sink(&self, prefix: Option<String>, to_err: bool) -> Sink {
        self.sink(Target::Print(Print {
            printer: RowPrinter::new(&self.shape()).into(),
            prefix,
            to_err,
            origin: Some(std::panic::Location::caller()),
        }))
    }
}
