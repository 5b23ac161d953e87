//! Whatever is public stays working for good. These tests notice when it changes.

use std::process::Command;

const LISTING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/public-api.txt");

fn listing_from_rustdoc() -> String {
    let mut rustdoc = Command::new(env!("CARGO"));
    rustdoc.args([
        "rustdoc",
        "--lib",
        "--package=arrowset",
        "--all-features",
        "--",
        "-Zunstable-options",
        "--output-format=json",
    ]);
    // Only rustdoc's JSON has the whole interface, and a stable compiler writes it only when told so.
    assert!(rustdoc.env("RUSTC_BOOTSTRAP", "arrowset").status().unwrap().success());
    let json = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("doc/arrowset.json");
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build().unwrap();
    let promised = |line: &String| ["Freeze", "Unpin", "UnwindSafe"].iter().all(|marker| !line.contains(marker));
    let lines = api.items().map(|item| item.to_string()).map(|line| match line.strip_prefix("pub use ") {
        Some(_) => line + "\n",
        None => without_modules(&line) + "\n",
    });
    let mut seen = std::collections::HashSet::new();
    lines.filter(|line| promised(line) && seen.insert(line.clone())).collect()
}

/// A type's line then stays the same after any move that users cannot see.
fn without_modules(line: &str) -> String {
    let is_in_path = |char: char| char.is_alphanumeric() || "_:".contains(char);
    let shortened = |path: &'_ str| {
        let modules =
            path.split_inclusive("::").take_while(|step| step.starts_with(char::is_lowercase) && step.ends_with("::"));
        path[modules.map(str::len).sum()..].to_owned()
    };
    line.split_inclusive(|char| !is_in_path(char)).map(shortened).collect()
}

#[test]
#[ignore = "builds the documentation with every feature"]
fn the_listing_is_the_public_interface() {
    let (found, listed) = (listing_from_rustdoc(), std::fs::read_to_string(LISTING).unwrap());
    if std::env::var_os("UPDATE_PUBLIC_API").is_some() {
        return std::fs::write(LISTING, found).unwrap();
    }
    let only_in = |one: &str, other: &str| {
        let others: std::collections::HashSet<_> = other.lines().collect();
        Vec::from_iter(one.lines().filter(|line| !others.contains(line))).join("\n")
    };
    assert_eq!(only_in(&listed, &found), "", "these are gone or changed, which breaks users' programs");
    assert_eq!(only_in(&found, &listed), "", "these are new; if they are meant for good, run with UPDATE_PUBLIC_API=1");
}
