//! The rows of a file, mostly those at its top, one at a time and in whichever dialect is being tried.

use std::ops::{ControlFlow, Range};

use super::faults;
use super::index::{Index, Record};
use super::syntax::Syntax;
use crate::error::{Error, ErrorKind, Result};
use crate::io::text::input::{GLANCE_BYTES, MAX_RECORD_BYTES, TextFile};
use crate::io::text::window::{Walk, Window};

const MAX_HEADER_COLUMNS: usize = 100_000;

pub struct Top<'a> {
    pub file: &'a TextFile,
    window: Window<'a>,
}

pub struct TopRow<'a> {
    /// From its first byte to that of the next row.
    pub place: Range<u64>,
    bytes: &'a [u8],
    index: &'a Index,
    record: Record,
    syntax: &'a Syntax,
}

impl<'a> Top<'a> {
    pub fn open(file: &'a TextFile) -> Result<Self> {
        Ok(Self { file, window: Window::open(file)? })
    }

    /// Shows `visit` the rows from `start` on, until it breaks.
    pub fn rows(
        &mut self,
        start: u64,
        syntax: &Syntax,
        mut visit: impl FnMut(TopRow) -> ControlFlow<()>,
    ) -> Result<()> {
        let (mut walk, mut index) =
            (Walk::new(&mut self.window, start..self.file.body.end, GLANCE_BYTES), Index::default());
        while let Some((window, _)) = walk.load()? {
            index.fill(syntax, window);
            for (position, &record) in index.records.iter().enumerate() {
                let next = index.records.get(position + 1).map_or(index.consumed, |&next| index.span(next).start);
                let place = window.offset_of(index.span(record).start)..window.offset_of(next);
                if visit(TopRow { place, bytes: window.bytes(), index: &index, record, syntax }).is_break() {
                    return Ok(());
                }
            }
            if !walk.advance(index.consumed) {
                return Err(faults::endless_record(self.file, syntax, walk.window(), &index, MAX_RECORD_BYTES));
            }
        }
        Ok(())
    }
}

impl TopRow<'_> {
    pub fn text(&self) -> &[u8] {
        &self.bytes[self.index.span(self.record)]
    }

    pub fn width(&self) -> usize {
        self.record.fields as usize
    }

    /// The fields up to the last that holds anything.
    pub fn filled_width(&self) -> usize {
        (0..self.width()).rfind(|&field| !self.syntax.is_empty(self.field(field))).map_or(0, |last| last + 1)
    }

    /// How many fields hold anything.
    pub fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }

    /// A field without its quotes and spaces.
    pub fn cell(&self, field: usize) -> Option<&[u8]> {
        (field < self.width()).then(|| self.syntax.bare(self.field(field)))
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.width()).map(|field| self.syntax.bare(self.field(field)))
    }

    /// Whether a quote stands where this dialect gives it no meaning.
    pub fn has_stray_quote(&self) -> bool {
        let is_stray =
            |field: &[u8]| self.syntax.quote.is_some_and(|quote| field.contains(&quote) && field[0] != quote);
        self.index.flaw(self.record).is_some() || (0..self.width()).any(|field| is_stray(self.field(field)))
    }

    /// What is inside the quotes of each field, or `None` for one without them.
    pub fn quoted(&self) -> impl Iterator<Item = Option<&[u8]>> {
        (0..self.width()).map(|field| self.syntax.inside_quotes(self.field(field)))
    }

    /// Whether there are spaces around some field, as in `id, name`.
    pub fn is_padded(&self) -> bool {
        (0..self.width()).map(|field| self.field(field)).any(|field| matches!(field, [b' ', ..] | [.., b' ']))
    }

    /// The fields as the names of columns.
    pub fn names(&self) -> Result<Vec<String>> {
        if self.width() > MAX_HEADER_COLUMNS {
            let message = format!("expected at most {MAX_HEADER_COLUMNS} columns, found {}", self.width());
            return Err(Error::new(ErrorKind::Limit, message)
                .with_help("if rows end in something other than a line break, set `row_delimiter`"));
        }
        let name = |field| {
            let mut name = Vec::new();
            let is_quoted = self.syntax.unquote(self.field(field), &mut name);
            String::from_utf8_lossy(if is_quoted { &name } else { name.trim_ascii() }).into_owned()
        };
        Ok((0..self.width()).map(name).collect())
    }

    /// The error, if text follows a closing quote.
    pub fn flaw(&self) -> Option<Error> {
        self.index.flaw(self.record).map(|flaw| faults::text_after_quote(&self.bytes[flaw..], self.syntax))
    }

    fn field(&self, field: usize) -> &[u8] {
        &self.bytes[self.index.field(self.record, field)]
    }
}
