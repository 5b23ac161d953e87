//! Writes an object a line, which the reader takes back to the same rows.

use std::io::Write;
use std::path::Path;

use arrow::array::Array;

use super::JsonWriteOptions;
use crate::data::{Chunk, Column, ColumnType, ListType, Shape, Storage};
use crate::error::{Place, Result};
use crate::io::text::cells::Cells;
use crate::io::text::input::{MAX_ROW_BYTES, PADDING, too_long};
use crate::io::text::output::write_text_in_order;
use crate::io::text::strings::copy_padded;
use crate::io::{FileColumn, FileFormat, Layout};
use crate::kernels::gather::flatten;
use crate::kernels::json::{Scanner, needs_escapes, write_compact, write_string};
use crate::kernels::list::ListParts;
use crate::runtime::{Job, Stream};

const NULL: &[u8] = b"null";

pub struct JsonFormat {
    layout: Layout,
    options: JsonWriteOptions,
}

/// The JSON of a column. Strings without escapes get their quotes only with what stands around them, which saves a copy.
struct Values {
    cells: Cells,
    quote: &'static [u8],
}

/// Rows that have the same text between their values.
struct Objects {
    rows: usize,
    /// One before each column and one after the last.
    between: Cells,
    columns: Vec<Cells>,
}

impl FileFormat for JsonFormat {
    fn write(&self, job: &Job, stream: &Stream, file: &mut (dyn Write + Send), path: &Path) -> Result<()> {
        self.layout.check_names_differ()?;
        write_text_in_order(job, stream, file, path, b"", |chunk, draft| {
            self.layout.check_options(chunk, true)?;
            let (lines, mut start, mut longest) = (self.objects(&self.layout, &self.layout.columns, 0, chunk)?, 0, 0);
            draft.append_with(lines.padded_len(), |out| {
                lines.write(out, |end| longest = longest.max(end - std::mem::replace(&mut start, end)));
            });
            let help = "write Parquet, or split its values over several rows";
            if longest < MAX_ROW_BYTES { Ok(()) } else { Err(too_long("a row", MAX_ROW_BYTES).with_help(help)) }
        })
    }

    fn compresses_by_name(&self) -> bool {
        true
    }
}

impl JsonFormat {
    pub fn new(layout: Layout, options: JsonWriteOptions) -> Self {
        Self { layout, options }
    }

    /// The group of `columns`, whose paths agree in their first `depth` parts. At depth 0 it ends a line.
    fn objects(&self, layout: &Layout, columns: &[FileColumn], depth: usize, chunk: &Chunk) -> Result<Objects> {
        let members = Vec::from_iter(Layout::members(columns, depth));
        let values = members.iter().map(|member| self.field(layout, member, depth + 1, chunk));
        let values = values.collect::<Result<Vec<_>>>()?;
        let between = Cells::build(members.len() + 1, |next, out| {
            out.extend_from_slice(next.checked_sub(1).map_or(b"{", |previous| values[previous].quote));
            let Some(member) = members.get(next) else {
                return out.extend_from_slice(if depth == 0 { b"}\n" } else { b"}" });
            };
            out.extend((next > 0).then_some(b','));
            write_string(member[0].path[depth].as_bytes(), out);
            out.push(b':');
            out.extend_from_slice(values[next].quote);
        });
        Ok(Objects { rows: chunk.len(), between, columns: values.into_iter().map(|values| values.cells).collect() })
    }

    fn field(&self, layout: &Layout, columns: &[FileColumn], depth: usize, chunk: &Chunk) -> Result<Values> {
        let (values, presence) = match columns {
            [column] if column.path.len() == depth => {
                (self.values(&chunk.column(column.leaf), column)?, Some(column.leaf))
            }
            _ => {
                let cells = self.objects(layout, columns, depth, chunk)?.to_cells();
                (Values { cells, quote: b"" }, layout.presence_of(&columns[0].path[..depth]))
            }
        };
        let Some(valid) = presence.and_then(|leaf| chunk.column(leaf).validity()) else { return Ok(values) };
        let cells = Cells::build(chunk.len(), |row, out| match valid.is_valid(row) {
            true => values.write(row, out),
            false => out.extend_from_slice(NULL),
        });
        Ok(Values { cells, quote: b"" })
    }

    /// A null gives any text.
    fn values(&self, values: &Column, column: &FileColumn) -> Result<Values> {
        if let ColumnType::List(list) = &column.ty {
            let cells = self.lists(&flatten(values), list, &column.storage);
            return cells
                .map(|cells| Values { cells, quote: b"" })
                .map_err(|error| error.at(Place::column(&column.name())));
        }
        let cells = Cells::format(values, &column.ty, b"");
        let rewritten =
            |write: &dyn Fn(&[u8], &mut Vec<u8>)| Cells::build(cells.rows(), |row, out| write(cells.get(row), out));
        let cells = match &column.ty {
            ColumnType::String if column.storage.is_json => rewritten(&write_embedded),
            // Both `NaN` and `inf` have a letter that no number has.
            ty if ty.is_float() && memchr::memchr2(b'N', b'i', cells.concatenated()).is_some() => {
                rewritten(&|float, out| out.extend_from_slice(self.spelling(float)))
            }
            ty if ty.is_number() || *ty == ColumnType::Bool => cells,
            _ => return Ok(Values::of_strings(cells)),
        };
        Ok(Values { cells, quote: b"" })
    }

    fn spelling<'a>(&self, float: &'a [u8]) -> &'a [u8] {
        match float {
            b"NaN" | b"inf" | b"-inf" if self.options.non_finite_as_null => NULL,
            b"NaN" => br#""NaN""#,
            b"inf" => br#""Infinity""#,
            b"-inf" => br#""-Infinity""#,
            finite => finite,
        }
    }

    /// A map is an object if its keys are single values, and otherwise an array like any other list.
    fn lists(&self, lists: &dyn Array, ty: &ListType, storage: &Storage) -> Result<Cells> {
        let (parts, layout) = (ListParts::of(lists), Layout::of_items(&ty.item, ty.kind.is_map(), storage));
        let items = Chunk::from_arrays(parts.leaves.iter().cloned(), parts.items());
        layout.check_options(&items, true)?;
        let (keys, values) = match (&ty.item, &layout.columns[..]) {
            (Shape::Tuple(pair), [key, value @ ..]) if ty.kind.is_map() && is_key(&pair[0]) && !value.is_empty() => {
                let keys = Values::of_strings(Cells::format(&items.column(key.leaf), &key.ty, b""));
                (Some(keys), self.field(&layout, value, 2, &items)?)
            }
            (_, columns) => (None, self.field(&layout, columns, 1, &items)?),
        };
        let [open, close] = if keys.is_some() { *b"{}" } else { *b"[]" };
        Ok(Cells::build(lists.len(), |row, out| {
            out.push(open);
            for (position, item) in parts.range(row).enumerate() {
                out.extend((position > 0).then_some(b','));
                if let Some(keys) = &keys {
                    keys.write(item, out);
                    out.push(b':');
                }
                values.write(item, out);
            }
            out.push(close);
        }))
    }
}

fn is_key(shape: &Shape) -> bool {
    matches!(shape.without_newtypes(), Shape::Leaf(ty) if !matches!(ty, ColumnType::List(_)))
}

/// Text that was read as JSON. Any that is not JSON any more is a string.
fn write_embedded(text: &[u8], out: &mut Vec<u8>) {
    let mut scanner = Scanner::new(text);
    if scanner.value().is_ok() && scanner.is_at_end() { write_compact(text, out) } else { write_string(text, out) }
}

impl Values {
    fn of_strings(cells: Cells) -> Self {
        match needs_escapes(cells.concatenated()) {
            true => {
                Self { cells: Cells::build(cells.rows(), |row, out| write_string(cells.get(row), out)), quote: b"" }
            }
            false => Self { cells, quote: b"\"" },
        }
    }

    fn write(&self, row: usize, out: &mut Vec<u8>) {
        out.extend(self.quote.first());
        out.extend_from_slice(self.cells.get(row));
        out.extend(self.quote.first());
    }
}

impl Objects {
    /// The room that [`write`](Self::write) needs.
    fn padded_len(&self) -> usize {
        let values: usize = self.columns.iter().map(|cells| cells.concatenated().len()).sum();
        self.rows * self.between.concatenated().len() + values + PADDING
    }

    /// Writes the rows end to end, and calls `end_row` with the bytes written so far after each.
    fn write(&self, out: &mut [u8], mut end_row: impl FnMut(usize)) {
        let (between, mut at) = (Vec::from_iter((0..self.between.rows()).map(|next| self.between.padded(next))), 0);
        let mut put = |(padded, len): (&[u8], usize)| {
            copy_padded(padded, len, &mut out[at..]);
            at += len;
            at
        };
        for row in 0..self.rows {
            for (cells, &before) in self.columns.iter().zip(&between) {
                put(before);
                put(cells.padded(row));
            }
            end_row(put(between[self.columns.len()]));
        }
    }

    fn to_cells(&self) -> Cells {
        let (mut bytes, mut offsets) = (vec![0; self.padded_len()], vec![0]);
        self.write(&mut bytes, |end| offsets.push(end));
        Cells::new(bytes, offsets)
    }
}
