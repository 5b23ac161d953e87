//! Compiles and runs the Rust blocks of the README and of `docs/`.
//!
//! The blocks of a page are one program, in which each sees what the earlier ones have declared. It starts with the file
//! of the same name in `testdata/manual`, if there is one, and runs in a folder of its own that has `testdata`'s files.

use std::path::Path;
use std::process::Command;

use crate::compiler::rustc;

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

/// A module with a `main`.
fn program_of(page: &Path, name: &str) -> String {
    let text = std::fs::read_to_string(page).unwrap();
    let fenced = text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    let blocks: Vec<_> = fenced
        .inspect(|(language, _)| assert!(["rust", "sh", "text", "toml"].contains(language), "{name}: `{language}`"))
        .filter_map(|(language, code)| (language == "rust").then_some(code))
        .map(|code| format!("{{\n{code}{}", if code.contains("fn main(") { "main()?;" } else { "" }))
        .collect();
    let setup = std::fs::read_to_string(format!("{PROJECT}/testdata/manual/{name}.rs")).unwrap_or_default();
    let (body, ends) = (blocks.concat(), "}".repeat(blocks.len()));
    format!("mod {name} {{ pub fn main() -> Result<(), arrowset::BoxError> {{\n{setup}{body}{ends}\nOk(()) }} }}\n")
}

#[test]
fn every_block_of_rust_runs() {
    let (project, scratch) = (Path::new(PROJECT), tempfile::tempdir().unwrap());
    let docs = project.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<_> =
        docs.filter(|path| path.extension().unwrap() == "md").chain([project.join("README.md")]).collect();
    let names: Vec<_> = pages.iter().map(|page| page.file_stem().unwrap().to_str().unwrap().to_lowercase()).collect();

    let modules: String = pages.iter().zip(&names).map(|(page, name)| program_of(page, name)).collect();
    let arms: String = names.iter().map(|name| format!("{name:?} => {name}::main().unwrap(),")).collect();
    let main = format!("fn main() {{ match &*std::env::args().nth(1).unwrap() {{ {arms} _ => panic!() }} }}");
    let compiled = rustc(scratch.path(), &(modules + &main)).arg("--allow=unused").output().unwrap();
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));

    for name in names {
        let folder = scratch.path().join(&name);
        std::fs::create_dir_all(folder.join("testdata/items")).unwrap();
        for file in ["testdata/orders.csv", "testdata/items/part-1.parquet", "testdata/items/part-2.parquet"] {
            std::fs::copy(project.join(file), folder.join(file)).unwrap();
        }
        let ran = Command::new(scratch.path().join("program")).arg(&name).current_dir(folder).output().unwrap();
        assert!(ran.status.success(), "{name}: {}", String::from_utf8_lossy(&ran.stderr));
    }
}
