//! Counts the words of a text file, or of two built-in lines: `cargo run --example word_count [FILE]`.

use arrowset::prelude::*;

/// Each word with the number of its occurrences. Words are separated by ASCII white space.
pub fn word_count(lines: &DataSet<String>) -> DataSet<(String, i64)> {
    lines
        .flat_map_into(|line, out| line.split_ascii_whitespace().for_each(|word| out.collect((word, 1_i64))))
        .group_by(|(word, _)| word)
        .sum(|(_, count)| count)
        .into()
}

fn main() -> arrowset::Result<()> {
    let env = Environment::new();
    let lines = match std::env::args_os().nth(1) {
        Some(path) => env.read_text(path),
        None => env.from_elements(["one row at a time is slow", "one column at a time is fast"]),
    };
    word_count(&lines).sort_by(|(word, count)| (count.desc(), word)).first(20).print()
}
