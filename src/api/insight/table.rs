//! The first rows of a set as a table, for a terminal or a notebook.

use unicode_width::UnicodeWidthStr;

use super::figures::{counted, shortened};
use super::page::escaped;
use crate::data::Chunk;
use crate::io::{Cells, FileColumn, Layout, without_commands};

const WIDEST_CELL: usize = 40;

pub struct Table {
    columns: Vec<Column>,
    rows: usize,
    footer: String,
}

struct Column {
    /// The name, and then the values.
    cells: Vec<String>,
    is_number: bool,
}

impl Table {
    /// At most `limit` of the rows.
    pub fn of(layout: &Layout, chunks: &[Chunk], limit: usize) -> Self {
        let rows: usize = chunks.iter().map(Chunk::len).sum();
        let shown = counted(rows.min(limit) as u64, "row");
        let footer = if rows > limit { format!("(the first {shown})") } else { format!("({shown})") };
        let columns = layout.columns.iter().map(|column| Column::of(column, chunks, limit)).collect();
        Self { columns, rows: rows.min(limit), footer }
    }

    pub fn to_text(&self) -> String {
        let columns: Vec<_> = self.columns.iter().map(Column::lines).collect();
        let line = |row: usize| {
            Vec::from_iter(columns.iter().map(|lines| &*lines[row])).join("  ").trim_end().to_owned() + "\n"
        };
        (0..self.rows + 2).map(line).chain([format!("{}\n", self.footer)]).collect()
    }

    pub fn to_html(&self) -> String {
        let row = |tag: &str, row: usize| {
            let cell = |column: &Column| {
                let (side, text) = (if column.is_number { "right" } else { "left" }, escaped(&column.cells[row]));
                format!(r#"<{tag} style="text-align:{side};white-space:pre">{text}</{tag}>"#)
            };
            format!("<tr>{}</tr>", String::from_iter(self.columns.iter().map(cell)))
        };
        let (head, body) = (row("th", 0), String::from_iter((1..=self.rows).map(|number| row("td", number))));
        // Without these classes a notebook takes the text between two dollar signs for a formula.
        format!(
            r#"<table class="mathjax_ignore tex2jax_ignore"><thead>{head}</thead><tbody>{body}</tbody></table><p>{}</p>"#,
            self.footer
        )
    }
}

impl Column {
    fn of(column: &FileColumn, chunks: &[Chunk], limit: usize) -> Self {
        let values = chunks.iter().flat_map(|chunk| {
            let cells = Cells::format(&chunk.column(column.leaf), &column.ty, b"None");
            (0..chunk.len()).map(move |row| String::from_utf8_lossy(cells.get(row)).into_owned())
        });
        let texts = [column.name()].into_iter().chain(values.take(limit));
        Self { cells: texts.map(|text| shortened(&text, WIDEST_CELL)).collect(), is_number: column.ty.is_number() }
    }

    /// The name, a rule and the values, all of one width.
    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(self.cells.iter().map(|cell| without_commands(cell)));
        let width = lines.iter().map(|line| line.width()).max().unwrap_or(0);
        lines.insert(1, "-".repeat(width));
        let padded = |line: String| match " ".repeat(width - line.width()) {
            padding if self.is_number => padding + &line,
            padding => line + &padding,
        };
        lines.into_iter().map(padded).collect()
    }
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
        assert_eq!(Table::of(&layout, &chunks, 3).to_text(), lines.join("\n") + "\n(the first 3 rows)\n");
        assert_eq!(Table::of(&layout, &[], 3).to_text(), "_0  _1\n--  --\n(0 rows)\n");
    }

    #[test]
    fn a_cell_is_neither_markup_nor_a_command() {
        let chunks = chunks_of(["<b>&amp;</b>", "EVCXR_END_CONTENT"].into_iter(), 2);
        let table = Table::of(&Layout::of(&shape_of::<String>()), &chunks, 2);
        assert!(table.to_html().contains(">&lt;b&gt;&amp;amp;&lt;/b&gt;</td>") && !table.to_html().contains('\n'));
        assert!(!table.to_text().contains("EVCXR_"));
    }
}
