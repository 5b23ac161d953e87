//! Following jobs while they run.

use std::fmt;
use std::sync::Arc;

use super::EnvironmentBuilder;
use crate::runtime::{OnProgress, Progress};

#[derive(Clone, Default)]
pub(super) struct Follower(pub Option<OnProgress>);

impl EnvironmentBuilder {
    /// Calls `report` as each job advances, at most ten times a second, and once more when it is over.
    ///
    /// It is called on the job's threads, and the calls for one job never overlap. It replaces any earlier callback.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let env = Environment::builder()
    ///     .on_progress(|progress| eprintln!("stage {}: {:.0}%", progress.stage, 100.0 * progress.fraction))
    ///     .build();
    /// assert_eq!(env.generate_sequence(1, 1000).distinct().count()?, 1000);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn on_progress(mut self, report: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        self.progress = Follower(Some(Arc::new(report)));
        self
    }

    /// An [`on_progress`](Self::on_progress) that draws a bar on standard error, if that is a terminal.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let env = Environment::builder().progress_bar().build();
    /// assert_eq!(env.generate_sequence(1, 1000).count()?, 1000);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[cfg(feature = "progress-bar")]
    pub fn progress_bar(self) -> Self {
        use indicatif::{ProgressBar, ProgressStyle};
        let style = ProgressStyle::with_template("{prefix} {bar:24} {percent:>3}% {wide_msg}");
        let (style, shown) = (style.expect("the template is valid"), parking_lot::Mutex::new(None));
        self.on_progress(move |progress| {
            let mut shown = shown.lock();
            if progress.is_over {
                return shown.take().iter().for_each(ProgressBar::finish_and_clear);
            }
            let bar = shown.get_or_insert_with(|| ProgressBar::new(1000).with_style(style.clone()));
            bar.set_prefix(format!("{:>5.1} s  stage {}", progress.elapsed.as_secs_f64(), progress.stage));
            bar.set_message(super::insight::on_one_line(&progress.operator));
            bar.set_position((progress.fraction * 1000.0) as u64);
        })
    }
}

impl fmt::Debug for Follower {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().map(|_| "callback").fmt(f)
    }
}
