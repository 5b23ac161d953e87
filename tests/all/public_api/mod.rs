//! Whatever is public stays working for good. These tests notice when it changes.

mod arrow;
mod every_item;
mod joins;
mod json;
mod reports;
mod values;

use std::collections::HashSet;
use std::process::Command;

const LISTING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/public-api.txt");

fn listing_from_rustdoc() -> String {
    let mut rustdoc = Command::new(env!("CARGO"));
    rustdoc.args(["rustdoc", "--lib", "--package=arrowset", "--all-features"]);
    // The flag changes nothing, but keeps Cargo from taking the pages of `cargo doc` for this run's result.
    rustdoc.args(["--", "--cfg=listing"]).env("RUSTDOC", concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/rustdoc-json"));
    assert!(rustdoc.status().unwrap().success());
    let json = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("doc/arrowset.json");
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build().unwrap();
    // A trait's provided methods are listed with the trait, and need not be again for each size of tuple.
    let left_out = ["Freeze", "Unpin", "UnwindSafe", "pub fn ("];
    let lines =
        api.items().map(|item| item.to_string()).filter(|line| left_out.iter().all(|part| !line.contains(part)));
    let lines = lines.map(|line| if line.starts_with("pub use ") { line } else { without_modules(&line) } + "\n");
    let mut seen = HashSet::new();
    lines.filter(|line| seen.insert(line.clone())).collect()
}

/// A type's line then stays the same after any move that users cannot see.
fn without_modules(line: &str) -> String {
    let is_in_path = |char: char| char.is_alphanumeric() || "_:".contains(char);
    let shortened = |path: &str| {
        // The bound of an associated type is printed with nothing between the two, as in `Plainarrowset::Text`.
        let Some(start) = [
            "arrowset::",
            "core::",
            "alloc::",
            "std::",
            "chrono::",
            "arrow_array::",
            "arrow_schema::",
            "object_store::",
            "uuid::",
        ]
        .iter()
        .filter_map(|root| path.find(root))
        .min() else {
            return path.to_owned();
        };
        let is_module = |step: &&str| step.starts_with(char::is_lowercase) && step.ends_with("::");
        let modules: usize = path[start..].split_inclusive("::").take_while(is_module).map(str::len).sum();
        [&path[..start], if start > 0 { ": " } else { "" }, &path[start + modules..]].concat()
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
        let others: HashSet<_> = other.lines().collect();
        Vec::from_iter(one.lines().filter(|line| !others.contains(line))).join("\n")
    };
    assert_eq!(only_in(&listed, &found), "", "these are gone or changed, which breaks users' programs");
    assert_eq!(only_in(&found, &listed), "", "these are new; if they are meant for good, run with UPDATE_PUBLIC_API=1");
}

#[test]
fn every_listed_type_is_debug() {
    let listing = include_str!("../../../testdata/public-api.txt");
    let name_after = |line: &'static str, word| line.split_once(word)?.1.split(['<', '(', ' ']).next();
    let shown: HashSet<_> = listing.lines().filter_map(|line| name_after(line, " Debug for ")).collect();
    let types = listing.lines().filter_map(|line| name_after(line, "pub struct ").or(name_after(line, "pub enum ")));
    assert_eq!(Vec::from_iter(types.filter(|name| !shown.contains(name))), [""; 0]);
}

#[test]
fn the_programs_name_every_listed_item() {
    let words = |text: &'static str| text.split(|char: char| !char.is_alphanumeric() && char != '_');
    let programs = [
        include_str!("arrow.rs"),
        include_str!("every_item.rs"),
        include_str!("joins.rs"),
        include_str!("json.rs"),
        include_str!("reports.rs"),
        include_str!("values.rs"),
    ];
    let used: HashSet<_> = programs.into_iter().flat_map(words).collect();
    let name_in = |line: &'static str| match line.split_once(' ')? {
        ("#[non_exhaustive]", rest) => words(rest).nth(2),
        ("pub", rest) if rest.starts_with(char::is_uppercase) => words(rest.split_once("::")?.1).next(),
        ("pub", rest) if rest.contains("fn ") => {
            // Paths in the bounds that follow a method's name end in capitals.
            let head = rest.split('(').next()?;
            let method = head.split("::").skip(1).find(|step| step.starts_with(char::is_lowercase));
            words(method.unwrap_or(head)).find(|&word| word != "fn")
        }
        ("pub", rest) if rest.starts_with(['s', 'e', 'm']) || rest.starts_with("trait") => words(rest).nth(1),
        _ => None,
    };
    // These are reached through operators and through the standard library.
    let of_std = "add add_assign bitand bitor cmp default deref div fmt from_str hash mul neg not partial_cmp rem size_hint sub sub_assign";
    let names = include_str!("../../../testdata/public-api.txt").lines().filter_map(name_in);
    let unused =
        Vec::from_iter(names.filter(|name| !used.contains(name) && !words(of_std).any(|known| known == *name)));
    assert_eq!(unused, [""; 0], "add these to one of the programs");
}
