//! Starts Spark's driver with `spark-submit`, after compiling our Scala with the compiler that Spark ships.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::Settings;
use super::client::Spark;
use crate::error::{Error, Result};
use crate::kernels::hash::hash_of;

const SOURCES: [(&str, &str); 5] = [
    ("Connection.scala", include_str!("Connection.scala")),
    ("Datasets.scala", include_str!("Datasets.scala")),
    ("Driver.scala", include_str!("Driver.scala")),
    ("StageRDD.scala", include_str!("StageRDD.scala")),
    ("Worker.scala", include_str!("Worker.scala")),
];

/// The user's options come after these, and so win.
const DEFAULTS: [&str; 10] = [
    // Compressing takes longer than a fast network does, and readers check our own digests.
    "spark.shuffle.compress=false",
    "spark.shuffle.spill.compress=false",
    "spark.shuffle.checksum.enabled=false",
    "spark.broadcast.compress=false",
    // A fault of the program's is never retried, so these count only lost processes.
    "spark.task.maxFailures=10",
    "spark.stage.maxConsecutiveAttempts=10",
    // A dead executor's output is made again sooner than it is waited for.
    "spark.shuffle.io.retryWait=1s",
    // Spark deletes a shuffle's files when its driver collects garbage, of which ours makes little.
    "spark.cleaner.periodicGC.interval=1min",
    "spark.driver.maxResultSize=0",
    "spark.ui.showConsoleProgress=false",
];

pub fn start(settings: &Settings, worker_memory: usize) -> Result<Spark> {
    let submit = find_spark_submit()?;
    let cannot =
        |cause: io::Error| Error::cluster(format!("cannot start {}: {cause}", submit.display())).with_source(cause);
    let mut private = tempfile::Builder::new();
    private.prefix("arrowset-spark-");
    let (_, log) = private.clone().suffix(".log").tempfile().and_then(|log| Ok(log.keep()?)).map_err(cannot)?;
    // The path of a socket may have only a hundred bytes, which the usual temporary directory can exceed.
    let directory = private.permissions(Permissions::from_mode(0o700)).tempdir_in("/tmp").map_err(cannot)?;
    let logged = || {
        let (log, mut command) = (File::options().append(true).open(&log)?, Command::new(&submit));
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        Ok(command)
    };
    let Some(jar) = compiled_jar(&submit, directory.path(), &logged).map_err(cannot)? else {
        return Err(failed(
            &format!("{} cannot compile arrowset's driver, which needs Spark 4 and Java 17 or later", submit.display()),
            &log,
        ));
    };
    let launch = || {
        let (program, listener) = (std::env::current_exe()?, UnixListener::bind(directory.path().join("socket"))?);
        // A copy stays the same if the program is built again while it runs.
        fs::copy(&program, directory.path().join("arrowset-program"))?;
        fs::write(directory.path().join("arrowset-launcher"), launcher(worker_memory)?)?;
        let overhead = format!("spark.executor.memoryOverhead={}m", (worker_memory >> 20) / 8 * 9 + 384);
        let mut child = logged()?
            .args(DEFAULTS.into_iter().chain([&*overhead]).flat_map(|setting| ["--conf", setting]))
            .args(["--name".as_ref(), program.file_name().unwrap_or_default()])
            .args(&settings.options)
            .args([
                "--master",
                &settings.master,
                "--deploy-mode",
                "client",
                "--class",
                "org.apache.spark.arrowset.Driver",
            ])
            .args([&jar, directory.path(), &log])
            // The program may survive Ctrl-C. If it does not, the JVM ends with its connection.
            .process_group(0)
            .spawn()?;
        listener.set_nonblocking(true)?;
        while child.try_wait()?.is_none() {
            match listener.accept() {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    std::thread::sleep(Duration::from_millis(20))
                }
                accepted => {
                    return accepted.and_then(|(socket, _)| socket.set_nonblocking(false).map(|()| Some(socket)));
                }
            }
        }
        Ok(None)
    };
    tracing::info!(master = settings.master, log = %log.display(), "starting Spark");
    let spark = match launch().map_err(cannot)? {
        Some(socket) => Spark::new(socket, log),
        None => Err(failed("`spark-submit` has ended", &log)),
    };
    let spark = spark.map_err(|error| error.at(format!("cannot start on the Spark master {:?}", settings.master)))?;
    // From here on the JVM removes it, as it outlives this process.
    let _ = directory.keep();
    Ok(spark)
}

/// With the last lines of the log that are not a stack trace's.
pub fn failed(what: &str, log: &Path) -> Error {
    const SHOWN: usize = 3;
    let text = String::from_utf8_lossy(&fs::read(log).unwrap_or_default()).into_owned();
    let lines = Vec::from_iter(text.lines().filter(|line| line.starts_with(|first: char| !first.is_whitespace())));
    let errors = Vec::from_iter(lines.iter().copied().filter(|line| line.to_ascii_lowercase().contains("error")));
    let telling = if errors.is_empty() { lines } else { errors };
    let shown =
        String::from_iter(telling[telling.len().saturating_sub(SHOWN)..].iter().map(|line| format!("\n  {line}")));
    Error::cluster(format!("{what}{shown}")).with_help(format!("Spark's log is in {}", log.display()))
}

fn find_spark_submit() -> Result<PathBuf> {
    let (places, place_name) = match std::env::var_os("SPARK_HOME").filter(|home| !home.is_empty()) {
        Some(home) => (vec![Path::new(&home).join("bin")], format!("in the `bin` of SPARK_HOME, {}", home.display())),
        None => (std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect(), "on the PATH".into()),
    };
    places.iter().map(|place| place.join("spark-submit")).find(|path| path.is_file()).ok_or_else(|| {
        Error::cluster(format!("a Spark master is set, but there is no `spark-submit` {place_name}"))
            .with_help("install Spark 4, as with `pip install pyspark`, or set SPARK_HOME to its directory")
    })
}

/// `None` if the compiler has failed. It takes a while, so the user's cache keeps the jar for each Spark.
fn compiled_jar(
    submit: &Path,
    scratch: &Path,
    logged: &dyn Fn() -> io::Result<Command>,
) -> io::Result<Option<PathBuf>> {
    let version = hash_of((SOURCES, submit.canonicalize()?, submit.metadata()?.modified()?));
    let name = format!("arrowset-{version:016x}.jar");
    let caches = std::env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    let cache = caches.or_else(|| Some(std::env::home_dir()?.join(".cache"))).map(|caches| caches.join("arrowset"));
    if let Some(cached) = cache.as_ref().map(|cache| cache.join(&name)).filter(|cached| cached.is_file()) {
        return Ok(Some(cached));
    }
    let (jar, mut compiler) = (scratch.join(&name), logged()?);
    compiler
        .args(["--master", "local", "--class", "scala.tools.nsc.Main", "spark-internal", "-usejavacp", "-d"])
        .arg(&jar);
    for (name, source) in SOURCES {
        fs::write(scratch.join(name), source)?;
        compiler.arg(scratch.join(name));
    }
    if !compiler.status()?.success() {
        return Ok(None);
    }
    // A home that cannot be written only costs time.
    let _ = cache.map(|cache| {
        let draft = fs::create_dir_all(&cache).and_then(|()| tempfile::NamedTempFile::new_in(&cache))?;
        fs::copy(&jar, &draft).and_then(|_| Ok(draft.persist(cache.join(name))?))
    });
    Ok(Some(jar))
}

/// The script that starts a worker as this process was started. A JVM would change bytes that its locale lacks.
fn launcher(worker_memory: usize) -> io::Result<Vec<u8>> {
    let line = |start: &str, words: Vec<OsString>, end: &str| {
        let quoted = shlex::bytes::try_join(words.iter().map(|word| word.as_bytes())).map_err(io::Error::other)?;
        io::Result::Ok([start.as_bytes(), b" ", &quoted, end.as_bytes(), b"\n"].concat())
    };
    // Spark's options may hold a secret.
    let is_passed = |name: &OsString| name.as_bytes().starts_with(b"ARROWSET_") && name != "ARROWSET_SPARK_OPTIONS";
    let passed = std::env::vars_os().filter(|(name, _)| is_passed(name));
    let variables = passed.chain([("ARROWSET_MEMORY_LIMIT".into(), worker_memory.to_string().into())]);
    let settings = variables.map(|(name, value)| [name, value].join("=".as_ref()));
    Ok([
        line("cd", vec![std::env::current_dir()?.into()], " 2>/dev/null")?,
        line("export", settings.collect(), "")?,
        line("exec \"$1\"", std::env::args_os().skip(1).collect(), "")?,
    ]
    .concat())
}
