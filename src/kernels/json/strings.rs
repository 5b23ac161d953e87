//! Strings to and from their quoted form. What is read here has been through a [`Scanner`].

use std::borrow::Cow;

use super::Scanner;

/// The text between the quotes, without escapes. `None` if it has half a surrogate pair, which no `String` can hold.
pub fn unquoted(quoted: &[u8]) -> Option<Cow<'_, [u8]>> {
    let (mut rest, mut text) = (&quoted[1..quoted.len() - 1], Vec::new());
    if !rest.contains(&b'\\') {
        return Some(rest.into());
    }
    text.reserve(rest.len());
    while let Some(backslash) = memchr::memchr(b'\\', rest) {
        text.extend_from_slice(&rest[..backslash]);
        rest = &rest[backslash..];
        let (letter, len) = match rest[1] {
            b'b' => ('\u{8}', 2),
            b'f' => ('\u{c}', 2),
            b'n' => ('\n', 2),
            b'r' => ('\r', 2),
            b't' => ('\t', 2),
            b'u' => {
                let units = rest.chunks_exact(6).map_while(code_unit);
                char::decode_utf16(units).next()?.ok().map(|letter| (letter, 6 * letter.len_utf16()))?
            }
            itself => (itself.into(), 2),
        };
        text.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes());
        rest = &rest[len..];
    }
    text.extend_from_slice(rest);
    Some(text.into())
}

fn code_unit(escape: &[u8]) -> Option<u16> {
    u16::from_str_radix(str::from_utf8(escape.strip_prefix(br"\u")?).ok()?, 16).ok()
}

fn is_special(byte: u8) -> bool {
    (byte < b' ') | (byte == b'"') | (byte == b'\\')
}

pub fn needs_escapes(text: &[u8]) -> bool {
    // With no early exit the loop is vectorized.
    text.iter().fold(false, |any, &byte| any | is_special(byte))
}

pub fn write_string(mut text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    let is_plain = !needs_escapes(text);
    while !is_plain && let Some(special) = text.iter().position(|&byte| is_special(byte)) {
        out.extend_from_slice(&text[..special]);
        match text[special] {
            b'\n' => out.extend_from_slice(br"\n"),
            b'\r' => out.extend_from_slice(br"\r"),
            b'\t' => out.extend_from_slice(br"\t"),
            itself @ b' '.. => out.extend_from_slice(&[b'\\', itself]),
            control => out.extend_from_slice(format!("\\u{control:04x}").as_bytes()),
        }
        text = &text[special + 1..];
    }
    out.extend_from_slice(text);
    out.push(b'"');
}

/// Appends a value without the white space between its tokens.
pub fn write_compact(value: &[u8], out: &mut Vec<u8>) {
    let mut scanner = Scanner::new(value);
    while let first @ 1.. = scanner.peek() {
        let start = scanner.at;
        if first != b'"' || scanner.value().is_err() {
            scanner.at = start + 1;
        }
        out.extend_from_slice(&value[start..scanner.at]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::testing::written;

    #[test]
    fn strings_agree_with_serde_json() {
        let pieces = ["a", "é", r"\n", r"\b", r"\f", r"\/", r"\\", r#"\""#, r"\u0001", r"\u00E9", r"\ud83e", r"\udd80"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let inside: String = (0..random.usize(..5)).map(|_| random.choice(pieces).unwrap()).collect();
            let quoted = format!("\"{inside}\"");
            let stock = serde_json::from_str::<String>(&quoted).ok();
            assert_eq!(unquoted(quoted.as_bytes()).as_deref(), stock.as_deref().map(str::as_bytes), "{quoted}");
            let text = stock.unwrap_or_default();
            assert_eq!(serde_json::from_str::<String>(&written(text.as_bytes(), write_string)).unwrap(), text);
        }
    }
}
