//! Rows as a table for a terminal.

use unicode_width::UnicodeWidthStr;

use super::figures::{counted, shortened};
use crate::data::Chunk;
use crate::io::{Cells, FileColumn, Layout};

const WIDEST_CELL: usize = 40;

/// At most `limit` of the rows.
pub fn of(layout: &Layout, chunks: &[Chunk], limit: usize) -> String {
    let rows: usize = chunks.iter().map(Chunk::len).sum();
    let columns: Vec<_> = layout.columns.iter().map(|column| lines_of(column, chunks, limit)).collect();
    let line =
        |row: usize| Vec::from_iter(columns.iter().map(|lines| &*lines[row])).join("  ").trim_end().to_owned() + "\n";
    let footer = if rows > limit {
        format!("(the first {})\n", counted(limit as u64, "row"))
    } else {
        format!("({})\n", counted(rows as u64, "row"))
    };
    (0..rows.min(limit) + 2).map(line).chain([footer]).collect()
}

/// The name, a rule and the values, all of one width.
fn lines_of(column: &FileColumn, chunks: &[Chunk], limit: usize) -> Vec<String> {
    let values = chunks.iter().flat_map(|chunk| {
        let cells = Cells::format(&chunk.column(column.leaf), &column.ty, b"None");
        (0..chunk.len()).map(move |row| String::from_utf8_lossy(cells.get(row)).into_owned())
    });
    let texts = [column.name()].into_iter().chain(values.take(limit));
    let mut lines: Vec<_> = texts.map(|text| shortened(&text, WIDEST_CELL)).collect();
    let width = lines.iter().map(|line| line.width()).max().unwrap_or(0);
    lines.insert(1, "-".repeat(width));
    let padded = |line: String| match " ".repeat(width - line.width()) {
        padding if column.ty.is_number() => padding + &line,
        padding => line + &padding,
    };
    lines.into_iter().map(padded).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::typed::{chunks_of, shape_of};

    #[test]
    fn columns_line_up_whatever_they_hold() {
        let rows = [("茶", Some(3)), ("a\nb", None), ("rye bread", Some(120_000)), ("unseen", None)];
        let (layout, chunks) = (Layout::of(&shape_of::<(String, Option<i32>)>()), chunks_of(rows.into_iter(), 2));
        let lines =
            ["_0             _1", "---------  ------", "茶              3", "a\\nb         None", "rye bread  120000"];
        assert_eq!(of(&layout, &chunks, 3), lines.join("\n") + "\n(the first 3 rows)\n");
        assert_eq!(of(&layout, &[], 3), "_0  _1\n--  --\n(0 rows)\n");
    }
}
