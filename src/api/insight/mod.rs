//! Plans, finished jobs and rows, shown to people.

mod analysis;
mod evcxr;
mod figures;
mod graph;
mod page;
mod table;

use std::io::Write;
use std::path::Path;

#[cfg(feature = "progress-bar")]
pub(super) use figures::on_one_line;

use self::table::Table;
use super::actions::run_and_gather;
use super::{DataSet, JobResult};
use crate::data::Chunk;
use crate::error::{Result, cannot_print};
use crate::execute::sinks::Discard;
use crate::execute::{Detail, cluster};
use crate::io::{Stores, io_error, pending_file};
use crate::typed::Record;

impl<T: Record> DataSet<T> {
    /// The optimized logical plan and the physical plan, as text for people. Inputs are opened, but the job is not run.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let plan = Environment::new().from_elements([3, 1, 2]).sort_by(|n| n).first(2).explain()?;
    /// assert!(plan.contains("Top 2"));
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn explain(&self) -> Result<String> {
        let (plan, call) = (self.plan()?, std::panic::Location::caller());
        self.env.as_on_driver(|| format!("`explain` at {call}"), || self.env.engine()?.explain(plan))
    }

    /// Runs the job, drops its rows, and returns the plan with what each operator did beside what was expected of it.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let digits = Environment::new().generate_sequence(1, 1000).select(|n| n % 10).distinct();
    /// assert!(digits.explain_analyze()?.contains("1,000"));
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn explain_analyze(&self) -> Result<String> {
        let report = self.env.engine()?.run(
            std::slice::from_ref(self.plan()?),
            &[&Discard("Discard", None)],
            Detail::Estimates,
        )?;
        Ok(analysis::of(&JobResult::new(report)))
    }

    /// Runs the job and prints its first `n` rows as a table. Long values are cut short.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// Environment::new().from_elements([("tea", 3.5), ("rye bread", 12.0)]).show(10)?;
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn show(&self, n: usize) -> Result<()> {
        std::io::stdout().write_all(self.table(n)?.to_text().as_bytes()).map_err(cannot_print)
    }

    fn table(&self, rows: usize) -> Result<Table> {
        // One more tells whether there are more.
        let first = self.first(rows.saturating_add(1));
        let draw = |_: &_, chunks: Vec<Chunk>| Ok(Table::of(&self.layout(), &chunks, rows));
        Ok(run_and_gather(&self.env, first.plan()?, Detail::Nothing, None, draw)?.0)
    }
}

impl JobResult {
    /// Writes a page that shows the plan as a graph, with what each operator did. It replaces any file at `path`.
    ///
    /// The page is one file, with no script and nothing to load. On a cluster only the driver writes it.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let page = directory.path().join("job.html");
    /// let (_, job) = Environment::new().from_elements([2, 1, 2]).distinct().collect_with_result()?;
    /// job.write_html(&page)?;
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn write_html(&self, path: impl AsRef<Path>) -> Result<()> {
        if cluster::is_worker() {
            return Ok(());
        }
        let (path, page) = (path.as_ref(), page::Page::of(self).to_string());
        let mut pending = pending_file(&Stores::default(), path, true)?;
        pending.write(&mut |file| file.write_all(page.as_bytes()).map_err(|cause| io_error("write", path, cause)))?;
        pending.publish()
    }
}
