//! Compiles programs against the library that Cargo has built. Building it again in a scratch project would take minutes.

use std::path::{Path, PathBuf};
use std::process::Command;

/// The compiler, with `source` saved in `directory` and its output going there.
pub fn rustc(directory: &Path, source: &str) -> Command {
    let (path, library) = (directory.join("program.rs"), newest_library());
    std::fs::write(&path, source).unwrap();
    let mut command = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    command.args(["--edition=2024", "--color=never", "--out-dir"]).args([directory, &path]);
    command.arg(format!("--extern=arrowset={}", library.display()));
    command.arg(format!("-Ldependency={}", library.parent().unwrap().display()));
    command
}

/// Cargo leaves it beside this test's binary.
fn newest_library() -> PathBuf {
    let files =
        std::env::current_exe().unwrap().parent().unwrap().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let is_library = |name: &str| name.starts_with("libarrowset-") && name.ends_with(".rlib");
    let libraries = files.filter(|path| is_library(&path.file_name().unwrap().to_string_lossy()));
    libraries.max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap()
}
