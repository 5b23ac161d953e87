//! Paths to one value inside a JSON text, such as `$.items[0].name`.

use super::{Scanned, Scanner, Span, unquoted};

pub struct JsonPath(Vec<Step>);

enum Step {
    Key(Vec<u8>),
    /// A negative one counts from the end.
    Position(i64),
}

impl JsonPath {
    /// `None` unless it is made of `.key`, `."key"`, `["key"]`, `['key']` and `[position]`. `$` or `$.` may be left out.
    pub fn parse(path: &str) -> Option<Self> {
        let path = match path.strip_prefix('$').unwrap_or(path) {
            steps if steps.starts_with(['.', '[']) || path == "$" => steps.to_owned(),
            _ if path.starts_with('/') => return None,
            _ => format!(".{path}"),
        };
        let (mut rest, mut steps) = (path.as_str(), Vec::new());
        while !rest.is_empty() {
            let (step, after) = match rest.split_at_checked(1)? {
                (".", inside) => quoted_key(inside).or_else(|| bare_key(inside))?,
                ("[", inside) => {
                    let (step, after) = quoted_key(inside).or_else(|| position(inside))?;
                    (step, after.strip_prefix(']')?)
                }
                _ => return None,
            };
            steps.push(step);
            rest = after;
        }
        Some(Self(steps))
    }

    /// The value at this path, or the empty span. `None` unless all of `text` is one valid value.
    pub fn find(&self, text: &[u8]) -> Option<Span> {
        let mut scanner = Scanner::new(text);
        follow(&self.0, &mut scanner).ok().filter(|_| scanner.is_at_end())
    }
}

fn quoted_key(text: &str) -> Option<(Step, &str)> {
    if let Some(inside) = text.strip_prefix('\'') {
        return inside.split_once('\'').map(|(key, rest)| (Step::Key(key.into()), rest));
    }
    let end = Scanner::new(text.as_bytes()).value().ok().filter(|_| text.starts_with('"'))?.range().end;
    Some((Step::Key(unquoted(&text.as_bytes()[..end])?.into()), &text[end..]))
}

fn bare_key(text: &str) -> Option<(Step, &str)> {
    let (key, rest) = text.split_at(text.find(['.', '[', ']', '*', '"', '\'']).unwrap_or(text.len()));
    (!key.is_empty()).then(|| (Step::Key(key.into()), rest))
}

fn position(text: &str) -> Option<(Step, &str)> {
    let (number, rest) = text.split_at(text.find(']')?);
    Some((Step::Position(number.parse().ok()?), rest))
}

/// Passes a whole value. Of two equal keys the first counts.
fn follow(steps: &[Step], scanner: &mut Scanner) -> Scanned<Span> {
    let Some((step, rest)) = steps.split_first() else { return scanner.value() };
    let mut found = None;
    let mut visit = |scanner: &mut Scanner, is_match: bool| match is_match && found.is_none() {
        true => follow(rest, scanner).map(|span| found = Some(span)),
        false => scanner.value().map(drop),
    };
    match (step, scanner.peek()) {
        (Step::Key(wanted), b'{') => scanner.each(|scanner| {
            let key = scanner.key()?;
            visit(scanner, unquoted(&scanner.text[key.range()]).is_some_and(|key| *key == **wanted))
        })?,
        (&Step::Position(mut wanted), b'[') => {
            if wanted < 0 {
                scanner.clone().each(|scanner| scanner.value().map(|_| wanted += 1))?;
            }
            let mut positions = 0..;
            scanner.each(|scanner| visit(scanner, positions.next() == Some(wanted)))?;
        }
        _ => visit(scanner, false)?,
    }
    Ok(found.unwrap_or_default())
}
