//! Opens a file: settles how its rows are separated, and which key holds each column of the record.

use super::JsonReadOptions;
use super::decoder::Decoder;
use super::rows::{Form, each_window};
use super::seen::Seen;
use crate::data::ColumnType;
use crate::error::{Error, ErrorKind, Place, Result};
use crate::io::keys::keys_above;
use crate::io::stored_file::StoredFile;
use crate::io::text::decode::encoding_named;
use crate::io::text::input::{GLANCE_BYTES, TextFile};
use crate::io::text::window::Window;
use crate::io::{Layout, find_name, no_columns};
use crate::kernels::json::{Expected, Scanner};

pub struct JsonFile {
    pub text: TextFile,
    pub form: Form,
    /// Its first rows, which stand in for a header.
    pub sample: Seen,
    pub estimated_rows: u64,
}

impl JsonFile {
    pub fn open(stored: StoredFile, layout: &Layout, options: &JsonReadOptions) -> Result<Self> {
        let text = TextFile::open(stored, encoding_named(options.encoding.as_deref())?)?;
        let form = Form::of(&head(&text)?, layout, options.multiline);
        let (mut sample, mut bytes) = (Seen::default(), 0);
        let first = text.body.start..text.body.end.min(text.body.start + GLANCE_BYTES as u64);
        // A fault is left for the scan, which first passes on the rows before it.
        let _ = each_window(&text, form, first, 2 * GLANCE_BYTES, false, &mut |rows| {
            while let Some(row) = rows.next(|scanner| scanner.value().map(drop))? {
                bytes += row.span.len() + 1;
                if row.flaw.is_none() {
                    sample.add(&rows.window.bytes()[row.span]);
                }
            }
            Ok(())
        });
        let estimated_rows = text.estimate_rows(sample.count.max(1) as usize, bytes.max(3));
        Ok(Self { text, form, sample, estimated_rows })
    }

    pub fn morsel_count(&self, morsel_bytes: usize) -> usize {
        self.text.morsel_count(morsel_bytes).min(if self.form == Form::Lines { usize::MAX } else { 1 })
    }

    /// For the given columns of `layout`.
    pub fn decoder(&self, layout: &Layout, columns: &[usize]) -> Result<Decoder> {
        let decoder =
            self.bind(layout).and_then(|own| Decoder::new(&own, columns, &self.sample, self.has_bare_rows(layout)));
        decoder.map_err(|error| error.at(Place::file(&self.text.stored.path)))
    }

    /// Whether each row is the value of the record's one column, with no key or brackets around it.
    fn has_bare_rows(&self, layout: &Layout) -> bool {
        let ([column], sample @ Seen { count: 1.., .. }) = (&layout.columns[..], &self.sample) else { return false };
        layout.by_position
            && match &column.ty {
                ColumnType::List(list) if list.kind.is_map() => !sample.keys().contains(&column.name().as_str()),
                ColumnType::List(_) => sample.objects == 0,
                _ => sample.objects == 0 && sample.items.is_none(),
            }
    }

    /// The layout with the file's own keys, if it is a tuple's and takes them by position.
    fn bind(&self, layout: &Layout) -> Result<Layout> {
        let keys = self.sample.keys();
        let is_numbered = |key: &&str| matches!(key.as_bytes(), [b'_', b'0'..=b'9', ..]);
        if self.sample.objects == 0 || self.has_bare_rows(layout) {
            return Ok(layout.clone());
        }
        let has_first = |layout: &Layout| layout.columns.first().is_none_or(|first| keys.contains(&&*first.path[0]));
        if !layout.by_position || has_first(layout) || keys.iter().any(is_numbered) {
            layout.check_names_differ().map_err(|error| error.with_help("read a struct whose fields differ"))?;
            return self.check_directory_keys(layout, &keys).map(|()| layout.clone());
        }
        let problem = match keys.get(..layout.columns.len()) {
            _ if !self.sample.has_regular_keys() => "the rows differ in their keys, which so have no positions".into(),
            Some(names) => return layout.clone().renamed(&Vec::from_iter(names.iter().map(|&name| name.to_owned()))),
            None => format!("expected {} keys, found {}", layout.columns.len(), keys.len()),
        };
        Err(Error::new(ErrorKind::Schema, problem).with_help("read a struct or a `Row`, which takes them by name"))
    }

    /// A row may lack any key, so only this error tells a table to take a column from a `key=value` directory instead.
    fn check_directory_keys(&self, layout: &Layout, keys: &[&str]) -> Result<()> {
        let above = Vec::from_iter(keys_above(&self.text.stored.path, 0).into_iter().map(|key| key.name));
        let columns = layout.columns.iter().filter(|column| !layout.is_row && layout.own_presences(column).is_some());
        let is_above = |name: &String| matches!(find_name(name, &above), Ok(Some(_)));
        let is_lacking = |name: &String| matches!(find_name(name, keys), Ok(None));
        let lacking = columns.map(|column| column.name()).find(|name| is_above(name) && is_lacking(name));
        lacking.map_or(Ok(()), |name| Err(no_columns(&[name], keys)))
    }
}

/// Some bytes from the first that is not white space.
fn head(text: &TextFile) -> Result<Vec<u8>> {
    let (mut window, mut start) = (Window::open(text)?, text.body.start);
    loop {
        let bytes = window.load(start, GLANCE_BYTES)?;
        match bytes.len() - bytes.trim_ascii_start().len() {
            0 => return Ok(bytes.to_vec()),
            blank => start += blank as u64,
        }
    }
}

impl Form {
    fn of(head: &[u8], layout: &Layout, multiline: Option<bool>) -> Self {
        if head.starts_with(b"[") && is_array_of_rows(head, layout) {
            return Self::Array;
        }
        let mut scanner = Scanner::new(head).on_one_line(true);
        let goes_on = scanner.value().is_err_and(|expected| expected != Expected::ClosingQuote)
            && matches!(scanner.peek(), b'\n' | b'\r');
        // If the next line starts as a row does, the first is just a broken one.
        let next = head[scanner.at..].iter().find(|byte| !matches!(byte, b'\n' | b'\r'));
        let spans_lines = goes_on && (next != head.first() || Scanner::new(head).value().is_ok());
        if multiline.unwrap_or(spans_lines) { Self::Multiline } else { Self::Lines }
    }
}

/// Whether a `[` opens all the rows, and not just the first line, such as `[1, "a"]` for a tuple or the `[INFO]` of a log.
fn is_array_of_rows(head: &[u8], layout: &Layout) -> bool {
    let (mut whole, mut first) = (Scanner::new(head), Scanner::new(&head[1..]));
    let holds_rows = matches!(first.peek(), b'{' | b'[' | b']' | 0);
    match &layout.columns[..] {
        _ if !layout.by_position => holds_rows || first.value().is_ok() && matches!(first.peek(), b',' | b']'),
        [only] if !matches!(only.ty, ColumnType::List(_)) => true,
        _ => holds_rows && (whole.value().is_err() || whole.is_at_end()),
    }
}
