//! Finds the groups of a regular expression's matches.
//!
//! That is several times slower for each byte than finding a match. So where a pattern goes on after its last group, as
//! in `//([^/]+)/.*`, the groups are taken from the head alone, and the tail is only matched.

use std::ops::Range;

use regex_automata::meta::{Cache, Regex};
use regex_automata::util::captures::Captures;
use regex_automata::util::interpolate;
use regex_automata::{Anchored, Input, PatternID};
use regex_syntax::hir::{Hir, HirKind};

pub struct Pattern {
    whole: Regex,
    head_and_tail: Option<[Regex; 2]>,
}

/// One thread's memory for searching.
pub struct Searcher<'a> {
    pattern: &'a Pattern,
    whole: Option<(Cache, Captures)>,
    head_and_tail: Option<(Cache, Captures, Cache)>,
}

pub struct Match<'a> {
    span: Range<usize>,
    groups: &'a Captures,
}

/// Plain texts, each with the group that follows it.
pub struct Replacement(Vec<(String, Option<usize>)>);

impl Pattern {
    /// The error says what is wrong with it.
    pub fn new(pattern: &str) -> Result<Self, String> {
        let syntax = regex_syntax::parse(pattern).map_err(|error| error.to_string())?;
        let compile = |syntax: &Hir| Regex::builder().build_from_hir(syntax).ok();
        let halves = if let HirKind::Concat(parts) = syntax.kind() {
            let last_group = parts.iter().rposition(|part| part.properties().explicit_captures_len() > 0);
            last_group.map(|last| <[_; 2]>::from(parts.split_at(last + 1)).map(|half| Hir::concat(half.to_vec())))
        } else {
            None
        };
        let halves = halves.filter(|[_, tail]| tail.properties().maximum_len().is_none());
        Ok(Self {
            whole: compile(&syntax).ok_or("it is too large")?,
            head_and_tail: halves.and_then(|[head, tail]| Some([compile(&head)?, compile(&tail)?])),
        })
    }

    pub fn regex(&self) -> &Regex {
        &self.whole
    }

    pub fn searcher(&self) -> Searcher<'_> {
        let caches = |[head, tail]: &[Regex; 2]| (head.create_cache(), head.create_captures(), tail.create_cache());
        Searcher { pattern: self, whole: None, head_and_tail: self.head_and_tail.as_ref().map(caches) }
    }

    /// In `text`, `${1}` or `${name}` stands for a group.
    pub fn replacement(&self, text: &str) -> Replacement {
        let (mut parts, mut rest) = (Vec::new(), String::new());
        let group_named = |name: &str| self.whole.group_info().to_index(PatternID::ZERO, name);
        interpolate::string(
            text,
            |group, plain| parts.push((std::mem::take(plain), Some(group))),
            group_named,
            &mut rest,
        );
        parts.push((rest, None));
        Replacement(parts)
    }
}

impl Searcher<'_> {
    /// The first match from `start` on.
    pub fn find(&mut self, text: &str, start: usize) -> Option<Match<'_>> {
        let (input, Pattern { whole, head_and_tail }) = (Input::new(text).range(start..), self.pattern);
        if let (Some([head, tail]), Some((cache, groups, tail_cache))) = (head_and_tail, &mut self.head_and_tail) {
            head.search_captures_with(cache, &input, groups);
            let found = groups.get_match()?;
            // If the tail cannot follow the head's best match, it may still follow another.
            let rest = Input::new(text).range(found.end()..).anchored(Anchored::Yes);
            if let Some(end) = tail.search_half_with(tail_cache, &rest) {
                return Some(Match { span: found.start()..end.offset(), groups });
            }
        }
        let (cache, groups) = self.whole.get_or_insert_with(|| (whole.create_cache(), whole.create_captures()));
        whole.search_captures_with(cache, &input, groups);
        Some(Match { span: groups.get_match()?.range(), groups })
    }

    pub fn replace_all(&mut self, text: &str, replacement: &Replacement, out: &mut String) {
        let (mut start, mut last_end) = (0, None);
        while start <= text.len()
            && let Some(found) = self.find(text, start)
        {
            // An empty match does not count right after another match.
            if last_end == Some(found.span.end) {
                start += text[start..].chars().next().map_or(1, char::len_utf8);
                continue;
            }
            out.push_str(&text[last_end.unwrap_or(0)..found.span.start]);
            for (plain, group) in &replacement.0 {
                out.push_str(plain);
                out.push_str(group.and_then(|group| found.group(group)).map_or("", |span| &text[span]));
            }
            (start, last_end) = (found.span.end, Some(found.span.end));
            if start == text.len() {
                break;
            }
        }
        out.push_str(&text[last_end.unwrap_or(0)..]);
    }
}

impl Match<'_> {
    /// Group 0 is the whole match.
    pub fn group(&self, group: usize) -> Option<Range<usize>> {
        if group == 0 { Some(self.span.clone()) } else { self.groups.get_group(group).map(|span| span.range()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_regex_crate() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text =
            |parts: &[&str]| String::from_iter((0..random.usize(..6)).map(|_| *random.choice(parts).unwrap()));
        for _ in 0..150 {
            let written = text(&["(a*)", "(a|ab)", "([^/]+?)", "(é)?", "^", "$", ".*", "b+", "/", r"\b", "a*?", "|"]);
            let (ours, theirs) = (Pattern::new(&written).unwrap(), regex::Regex::new(&written).unwrap());
            let (mut searcher, with) = (ours.searcher(), "<${2}$$${0}:$1>");
            for _ in 0..30 {
                let (text, mut replaced) = (text(&["a", "b", "ab", "é", "/", "\n"]), String::new());
                searcher.replace_all(&text, &ours.replacement(with), &mut replaced);
                assert_eq!(replaced, theirs.replace_all(&text, with), "{written:?} on {text:?}");
            }
        }
    }
}
