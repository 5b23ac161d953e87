//! Prints rows to the standard streams.

use std::io::{Write, stderr, stdout};

use super::{Sink, Target};
use crate::api::DataSet;
use crate::error::{Result, cannot_print};
use crate::io::RowPrinter;
use crate::runtime::exchange::collect;
use crate::runtime::{Job, Stream};
use crate::typed::Record;

pub(super) struct PrintTarget {
    printer: RowPrinter,
    prefix: Option<String>,
    to_err: bool,
}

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
        self.sink(Target::Print(PrintTarget { printer: RowPrinter::new(&self.shape()), prefix, to_err }))
    }
}

impl PrintTarget {
    pub fn write(&self, job: &Job, stream: &Stream) -> Result<()> {
        let mut lines = Vec::new();
        for parcel in collect(job, stream)? {
            job.check_stop()?;
            let prefix = match (&self.prefix, stream.partitions()) {
                (None, _) => String::new(),
                (Some(prefix), [_]) => format!("{prefix}> "),
                (Some(prefix), partitions) => {
                    format!("{prefix}:{}> ", partitions.partition_point(|morsels| morsels.end <= parcel.morsel) + 1)
                }
            };
            lines.clear();
            self.printer.print(&parcel.rows.load()?, &prefix, &mut lines);
            let written = if self.to_err { stderr().write_all(&lines) } else { stdout().write_all(&lines) };
            written.map_err(cannot_print)?;
        }
        Ok(())
    }
}
