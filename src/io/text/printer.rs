//! Prints rows as Flink does: `(1,a)`, `Student(16,lisi,194.5)`, `[1,2]`, `{a=1}`, or a bare value.

use std::io::Write;
use std::path::Path;

use arrow::array::Array;

use super::cells::{Cells, FORMAT_ROWS, Joined};
use super::output::write_text_in_order;
use crate::data::{Chunk, ListKind, ListType, Member, Shape, values};
use crate::error::Result;
use crate::io::FileFormat;
use crate::kernels::gather::flatten;
use crate::kernels::list::ListParts;
use crate::runtime::{Job, Stream};

const NONE: &[u8] = b"None";

/// Prints chunks whose columns are all the leaves of a record.
pub struct RowPrinter {
    shape: Shape,
}

impl RowPrinter {
    pub fn new(shape: &Shape) -> Self {
        Self { shape: shape.clone() }
    }

    /// Appends a line per row, each starting with `prefix`.
    pub fn print(&self, chunk: &Chunk, prefix: &str, out: &mut Vec<u8>) {
        for batch in chunk.batches(FORMAT_ROWS) {
            self.with_lines(&batch, prefix, |lines| out.extend_from_slice(lines.to_cells().concatenated()));
        }
    }

    fn with_lines(&self, chunk: &Chunk, prefix: &str, take: impl FnOnce(&Joined)) {
        let columns = &[format(&self.shape, chunk, &mut 0)];
        take(&Joined { rows: chunk.len(), open: prefix.as_bytes(), columns, separator: b"", close: b"\n" });
    }
}

/// Formats the part of the record that starts at `leaf`, and moves `leaf` past it.
fn format(shape: &Shape, chunk: &Chunk, leaf: &mut usize) -> Cells {
    let mut next_column = || {
        *leaf += 1;
        chunk.column(*leaf - 1)
    };
    let (name, columns): (_, Vec<_>) = match shape {
        Shape::Leaf(ty) => return Cells::format(&next_column(), ty, NONE),
        Shape::Optional(inner) => {
            let present = inner.needs_presence().then(next_column).and_then(|presence| presence.validity());
            let cells = format(inner, chunk, leaf);
            return present.map(|present| cells.or_else(&present, NONE)).unwrap_or(cells);
        }
        Shape::Tuple(items) => ("", items.iter().map(|item| format(item, chunk, leaf)).collect()),
        Shape::Struct { members, .. } if members.iter().any(|member| member.variant.is_some()) => {
            return format_variants(members, chunk, leaf);
        }
        Shape::Struct { name, members } => {
            (*name, members.iter().map(|member| format(&member.shape, chunk, leaf)).collect())
        }
    };
    let open = format!("{name}(");
    Joined { rows: chunk.len(), open: open.as_bytes(), columns: &columns, separator: b",", close: b")" }.to_cells()
}

/// `Circle(1.5)`, or `Empty` for a variant without data.
fn format_variants(members: &[Member], chunk: &Chunk, leaf: &mut usize) -> Cells {
    let variants = flatten(&chunk.column(*leaf));
    let (variants, cells) = (values::<u32>(&variants), members.iter().map(|member| format(&member.shape, chunk, leaf)));
    let cells: Vec<_> = cells.collect();
    Cells::build(chunk.len(), |row, out| {
        out.extend_from_slice(cells[0].get(row));
        let mut before = b'(';
        for (_, field) in
            members.iter().zip(&cells).filter(|(member, _)| member.variant == Some(variants[row] as usize))
        {
            out.push(std::mem::replace(&mut before, b','));
            out.extend_from_slice(field.get(row));
        }
        out.extend((before == b',').then_some(b')'));
    })
}

pub(super) fn format_lists(lists: &dyn Array, ty: &ListType) -> Cells {
    let parts = ListParts::of(lists);
    let (items, leaf) = (Chunk::from_arrays(parts.leaves.iter().cloned(), parts.items()), &mut 0);
    let ([open, close], cells) = match (ty.kind, &ty.item) {
        (ListKind::Map | ListKind::Entries, Shape::Tuple(pair)) => {
            let columns = &[format(&pair[0], &items, leaf), format(&pair[1], &items, leaf)];
            (*b"{}", Joined { rows: items.len(), open: b"", columns, separator: b"=", close: b"" }.to_cells())
        }
        (_, item) => (*b"[]", format(item, &items, leaf)),
    };
    Cells::build(lists.len(), |row, out| {
        out.push(open);
        for (position, item) in parts.range(row).enumerate() {
            out.extend((position > 0).then_some(b','));
            out.extend_from_slice(cells.get(item));
        }
        out.push(close);
    })
}

/// A file of printed rows.
pub struct TextFormat {
    printer: RowPrinter,
}

impl TextFormat {
    pub fn new(shape: Shape) -> Self {
        Self { printer: RowPrinter { shape } }
    }
}

impl FileFormat for TextFormat {
    fn write(&self, job: &Job, stream: &Stream, file: &mut (dyn Write + Send), path: &Path) -> Result<()> {
        write_text_in_order(job, stream, file, path, b"", |chunk, draft| {
            self.printer.with_lines(chunk, "", |lines| draft.append(lines));
            Ok(())
        })
    }

    fn compresses_by_name(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::{ArrayRef, BooleanArray, Float64Array, Int32Array, StringViewArray};

    use super::*;
    use crate::data::ColumnType::{Float64, Int32, String as Text};
    use crate::data::testing::{named_record, optional};

    #[test]
    fn prints_nested_and_absent_records() {
        let student =
            named_record("Student", [("name", Shape::Leaf(Text)), ("height", optional(Shape::Leaf(Float64)))]);
        let shape = Shape::Tuple(vec![Shape::Leaf(Int32), optional(student), Shape::Tuple(Vec::new())]);
        let arrays: [ArrayRef; 4] = [
            Arc::new(Int32Array::from(vec![1, -2, 3])),
            Arc::new(BooleanArray::from(vec![Some(true), None, Some(true)])),
            Arc::new(StringViewArray::from(vec![Some("li,si"), None, Some("")])),
            Arc::new(Float64Array::from(vec![Some(194.0), None, None])),
        ];
        let mut out = Vec::new();
        RowPrinter::new(&shape).print(&Chunk::from_arrays(arrays, 3).select(vec![2, 1, 0].into()), "> ", &mut out);
        let expected = "> (3,Student(,None),())\n> (-2,None,())\n> (1,Student(li,si,194.0),())\n";
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }
}
