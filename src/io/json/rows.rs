//! Walks a morsel a window at a time, and finds the rows in each.

use std::ops::Range;

use super::faults;
use crate::error::{self, Error, Result};
use crate::io::text::input::{BYTE_ORDER_MARK, LineEnds, MAX_ROW_BYTES, TextFile, too_long};
use crate::io::text::lines::first_line_start;
use crate::io::text::window::{Walk, Window};
use crate::kernels::json::{Expected, Scanned, Scanner};
use crate::runtime::Pushed;

/// A scanner that stops this close to the end of a window may have met half a token.
const LONGEST_TOKEN: usize = "-Infinity".len();

/// How a file separates its rows. Only a line can be found without reading the file from its start.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Lines,
    /// One after another, on any number of lines each.
    Multiline,
    /// The items of an array, or of several in a row.
    Array,
}

/// Where a walk stands in a file of arrays. In any other it stays outside.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    AfterBracket,
    AfterItem,
    AfterComma,
}

pub struct Row {
    pub span: Range<usize>,
    /// What is wrong with its syntax, and where.
    pub flaw: Option<(Expected, usize)>,
}

/// The rows that lie wholly in a window.
pub struct Rows<'a> {
    pub window: &'a Window<'a>,
    /// Where the next row, or what comes before it, starts.
    pub consumed: usize,
    file: &'a TextFile,
    form: Form,
    place: Place,
    scanner: Scanner<'a>,
    /// A row must start before this.
    owned: usize,
    stops: bool,
}

/// The bytes that hold the rows of a file's `index`th morsel.
pub fn morsel_range(file: &TextFile, form: Form, index: usize, morsel_bytes: usize) -> Result<Range<u64>> {
    if form != Form::Lines || file.is_decoded() {
        return Ok(file.body.clone());
    }
    let (range, mut window) = (file.morsel_range(index, morsel_bytes), Window::open(file)?);
    let start = if index > 0 { first_line_start(&mut window, &range)? } else { range.start };
    // A line may hold several rows, which all belong to the morsel in which it starts.
    Ok(start..if start < range.end { first_line_start(&mut window, &(range.end..file.body.end))? } else { start })
}

/// `visit` must take all the rows of each window. If `stops`, a malformed one is an error.
pub fn each_window(
    file: &TextFile,
    form: Form,
    starts: Range<u64>,
    window_bytes: usize,
    stops: bool,
    visit: &mut dyn FnMut(&mut Rows) -> Pushed,
) -> Pushed {
    let (mut window, mut place) = (Window::open(file)?, Place::Outside);
    let mut walk = Walk::new(&mut window, starts, window_bytes);
    while let Some((window, owned)) = walk.load()? {
        let scanner = Scanner::new(window.bytes()).on_one_line(form == Form::Lines);
        let mut rows = Rows { window, consumed: 0, file, form, place, scanner, owned, stops };
        visit(&mut rows)?;
        let (consumed, len) = (rows.consumed, window.bytes().len());
        place = rows.place;
        if consumed == 0 && len >= MAX_ROW_BYTES {
            let help = "if it holds the rows in one of its values, make that array a file of its own";
            return Err(rows.located(too_long("a row", MAX_ROW_BYTES).with_help(help), 0).into());
        }
        if consumed == 0 || !walk.advance(consumed) {
            walk.widen(MAX_ROW_BYTES.min(4 * len));
        }
    }
    Ok(())
}

impl Rows<'_> {
    /// The next row, which `pass` must pass. What it has noted counts only if a row without a flaw is returned.
    #[inline(always)]
    pub fn next(&mut self, pass: impl FnOnce(&mut Scanner) -> Scanned) -> Result<Option<Row>> {
        if !self.find_start()? {
            return Ok(None);
        }
        let start = self.consumed;
        self.scanner.at = start;
        let mut outcome = pass(&mut self.scanner);
        let end = self.scanner.at;
        if outcome.is_ok() && self.form == Form::Lines && !matches!(self.scanner.peek(), b'\n' | b'\r' | b'{') {
            outcome = self.scanner.is_at_end().then_some(()).ok_or(Expected::LineEnd);
        }
        if self.may_be_cut(self.scanner.at) {
            return Ok(None);
        }
        if let Err(expected) = outcome {
            return self.malformed(expected, self.scanner.at);
        }
        self.consumed = end;
        if self.form == Form::Array {
            self.place = Place::AfterItem;
        }
        Ok(Some(Row { span: start..end, flaw: None }))
    }

    /// Passes what separates rows, and tells whether one follows.
    #[inline(always)]
    fn find_start(&mut self) -> Result<bool> {
        use Place::{AfterBracket, AfterComma, AfterItem, Outside};
        while self.consumed < self.owned && !self.may_be_cut(self.consumed) {
            let rest = &self.scanner.text[self.consumed..];
            self.place = match (rest[0], self.place) {
                (b'\n' | b'\r' | b' ' | b'\t', place) => place,
                // Files that were joined end to end may each have had one.
                (0xef, Outside) if rest.starts_with(BYTE_ORDER_MARK) => {
                    self.consumed += BYTE_ORDER_MARK.len();
                    continue;
                }
                _ if self.form != Form::Array => return Ok(true),
                (b'[', Outside) => AfterBracket,
                (b']', AfterBracket | AfterItem) => Outside,
                (b',', AfterItem) => AfterComma,
                (_, AfterBracket | AfterComma) => return Ok(true),
                (_, AfterItem) => return Err(self.report(Expected::CommaOrBracket, self.consumed)),
                (_, Outside) => return Err(self.located(faults::after_array(rest), self.consumed)),
            };
            self.consumed += 1;
        }
        match self.place != Outside && self.consumed == self.scanner.text.len() {
            true => Err(self.report(Expected::CommaOrBracket, self.consumed)),
            false => Ok(false),
        }
    }

    #[inline(always)]
    fn may_be_cut(&self, position: usize) -> bool {
        position + LONGEST_TOKEN >= self.scanner.text.len() && !self.window.ends_file()
    }

    /// Only a line can be passed over, since nothing else shows where the next row starts.
    #[cold]
    fn malformed(&mut self, expected: Expected, at: usize) -> Result<Option<Row>> {
        if self.stops || self.form != Form::Lines {
            return Err(self.report(expected, at));
        }
        let rest = &self.scanner.text[at..];
        let end = at + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        let row = || Row { span: std::mem::replace(&mut self.consumed, end)..end, flaw: Some((expected, at)) };
        Ok((end < self.scanner.text.len() || self.window.ends_file()).then(row))
    }

    pub fn explain(&self, expected: Expected, at: usize) -> Error {
        faults::malformed(expected, self.scanner.text, at, self.form)
    }

    #[cold]
    fn report(&self, expected: Expected, at: usize) -> Error {
        self.located(self.explain(expected, at), at)
    }

    fn located(&self, error: Error, position: usize) -> Error {
        error.at(self.place_of(position))
    }

    /// The file and line, for a message. An array may be all on one line, so there the byte is added.
    pub fn place_of(&self, position: usize) -> error::Place {
        let offset = self.window.offset_of(position);
        let line = self.file.place(offset, LineEnds::FeedOrReturn);
        if self.form == Form::Array { line.and(format_args!("byte {offset}")) } else { line }
    }
}
