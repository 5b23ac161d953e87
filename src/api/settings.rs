//! The defaults that come from environment variables and from the machine.

use std::path::PathBuf;
use std::sync::LazyLock;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::error::{Error, Result};

pub(super) fn threads() -> Result<Option<usize>> {
    read("ARROWSET_THREADS", "a whole number above 0, such as 8", |text| text.parse().ok().filter(|&count| count > 0))
}

pub(super) fn memory_limit() -> Result<Option<usize>> {
    read("ARROWSET_MEMORY_LIMIT", "a size above 0, such as 256MiB or 4GB", parse_size)
}

pub(super) fn half_the_memory() -> usize {
    static HALF: LazyLock<usize> = LazyLock::new(|| allowed_memory().map_or(usize::MAX, |bytes| bytes / 2));
    *HALF
}

pub(super) fn spark_master() -> Result<Option<String>> {
    read("ARROWSET_SPARK_MASTER", "a master", |text| Some(text.to_owned()))
}

#[cfg(feature = "cluster")]
pub(super) fn spark_options() -> Result<Vec<String>> {
    // The message leaves the value out, since that may hold a secret.
    shlex::split(&std::env::var_os("ARROWSET_SPARK_OPTIONS").unwrap_or_default().to_string_lossy()).ok_or_else(|| {
        Error::plan("ARROWSET_SPARK_OPTIONS: a quote is not closed").with_help("write the options as for a shell")
    })
}

pub(super) fn temp_dir() -> PathBuf {
    std::env::var_os("ARROWSET_TEMP_DIR").filter(|path| !path.is_empty()).map_or_else(std::env::temp_dir, Into::into)
}

/// Several processes that were meant to share a job would each run all of it, and write over each other.
pub(super) fn refuse_hosts() -> Result<()> {
    read("ARROWSET_HOSTS", "hosts", |_| Some(()))?.map_or(Ok(()), |()| {
        Err(Error::cluster("ARROWSET_HOSTS is set, but jobs on several machines run on Spark")
            .with_help("unset it, set ARROWSET_SPARK_MASTER, and start the program once"))
    })
}

/// What the machine has or this process's control group allows, whichever is less, if the system tells.
fn allowed_memory() -> Option<usize> {
    let (mut system, pid) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, ProcessRefreshKind::nothing());
    let allowed = system.process(pid).and_then(sysinfo::Process::cgroup_limits).map(|limits| limits.total_memory);
    let bytes = allowed.into_iter().chain([system.total_memory()]).filter(|&bytes| bytes > 0).min()?;
    Some(bytes.try_into().unwrap_or(usize::MAX))
}

/// An empty variable counts as unset.
fn read<T>(name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
    let value = std::env::var_os(name).unwrap_or_default();
    match value.to_string_lossy().trim() {
        "" => Ok(None),
        text => parse(text).map(Some).ok_or_else(|| {
            Error::plan(format!("{name}: expected {expected}, found {text:?}"))
                .with_help("correct the variable or unset it")
        }),
    }
}

fn parse_size(text: &str) -> Option<usize> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = match &*text[number.len()..].to_ascii_lowercase() {
        "" | "b" => 1.0,
        "kb" => 1e3,
        "mb" => 1e6,
        "gb" => 1e9,
        "tb" => 1e12,
        "k" | "kib" => 2_f64.powi(10),
        "m" | "mib" => 2_f64.powi(20),
        "g" | "gib" => 2_f64.powi(30),
        "t" | "tib" => 2_f64.powi(40),
        _ => return None,
    };
    let bytes = number.trim_end().parse::<f64>().ok()? * unit;
    (bytes >= 1.0).then_some(bytes as usize)
}

#[cfg(test)]
mod tests {
    use super::{allowed_memory, parse_size};

    #[test]
    fn the_system_tells_how_much_memory_is_allowed() {
        assert!(allowed_memory().is_some_and(|bytes| (1 << 26..usize::MAX).contains(&bytes)));
    }

    #[test]
    fn sizes_take_binary_and_decimal_units() {
        assert_eq!(parse_size("256MiB"), Some(256 << 20));
        assert_eq!(parse_size("1.5 gb"), Some(1_500_000_000));
        assert_eq!(parse_size("2g"), Some(2 << 30));
        assert_eq!(parse_size("4096"), Some(4096));
    }

    #[test]
    fn nonsense_is_no_size() {
        for text in ["MiB", "0", "-1GB", "12 parsecs", "1,5GB", "inf"] {
            assert_eq!(parse_size(text), None, "{text}");
        }
    }
}
