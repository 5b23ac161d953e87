//! Writes the Rust source of a struct that has the columns of a schema.

use std::collections::HashSet;
use std::fmt::Write;

use crate::data::{ColumnType, ListKind, Member, Shape};

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern false final \
    fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct super trait \
    true try type typeof unsafe unsized use virtual where while yield";

/// The structs so far, outer ones first.
#[derive(Default)]
struct Source {
    structs: Vec<String>,
    type_names: HashSet<String>,
    is_as_read: bool,
}

pub fn structs(name: &str, members: &[Member], is_as_read: bool) -> String {
    let mut source = Source { is_as_read, ..Source::default() };
    source.add_struct(name.to_owned(), members);
    source.structs.join("\n")
}

impl Source {
    /// Returns the name that it got.
    fn add_struct(&mut self, name: String, members: &[Member]) -> String {
        let (name, place, mut fields) = (unused(name, "", &mut self.type_names), self.structs.len(), HashSet::new());
        self.structs.push(String::new());
        let mut text = format!("#[derive(Record, Clone, Debug, PartialEq)]\nstruct {name} {{\n");
        for member in members {
            let field = unused(identifier(&member.name), "_", &mut fields);
            let rename = (field != member.name).then(|| format!("rename = {:?}", member.name));
            let default = member.default.map(|_| "default".to_owned());
            let unit = member.storage.has_nanoseconds().then(|| "nanoseconds".to_owned());
            let options: Vec<_> = [rename, default, unit].into_iter().flatten().collect();
            if !options.is_empty() {
                let _ = writeln!(text, "    #[record({})]", options.join(", "));
            }
            let inner_name = field.split('_').fold(name.clone(), |name, word| name + &capitalized(word));
            let is_complete = self.is_as_read && member.storage.is_complete && member.default.is_none();
            let shape = if is_complete { member.shape.without_option() } else { &member.shape };
            let _ = writeln!(text, "    {field}: {},", self.type_of(shape, &inner_name));
        }
        self.structs[place] = text + "}\n";
        name
    }

    /// Any struct in it is added under `name`.
    fn type_of(&mut self, shape: &Shape, name: &str) -> String {
        let mut list = |items: &[Shape]| Vec::from_iter(items.iter().map(|item| self.type_of(item, name))).join(", ");
        match shape {
            Shape::Leaf(ColumnType::List(ty)) => match (ty.kind, &ty.item) {
                (kind, Shape::Tuple(pair)) if kind.is_map() => format!("std::collections::BTreeMap<{}>", list(pair)),
                (ListKind::Array(len), item) => format!("[{}; {len}]", self.type_of(item, name)),
                (_, item) => format!("Vec<{}>", self.type_of(item, name)),
            },
            Shape::Leaf(ColumnType::Uuid) => "uuid::Uuid".to_owned(),
            Shape::Leaf(ty) => ty.to_string(),
            Shape::Optional(inner) => format!("Option<{}>", self.type_of(inner, name)),
            Shape::Tuple(items) => format!("({}{})", list(items), if items.len() == 1 { "," } else { "" }),
            Shape::Struct { members, .. } => self.add_struct(name.to_owned(), members),
        }
    }
}

/// In snake case.
fn identifier(name: &str) -> String {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for letter in name.chars() {
        spaced.extend((letter.is_uppercase() && previous.is_lowercase()).then_some(' '));
        spaced.push(if letter.is_alphabetic() || letter.is_ascii_digit() { letter } else { ' ' });
        previous = letter;
    }
    let snake = Vec::from_iter(spaced.to_lowercase().split_whitespace()).join("_");
    match snake.starts_with(char::is_alphabetic) {
        true if KEYWORDS.split(' ').any(|keyword| keyword == snake) => snake + "_",
        true => snake,
        false => format!("column_{snake}").trim_end_matches('_').to_owned(),
    }
}

fn capitalized(word: &str) -> String {
    word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
}

fn unused(name: String, separator: &str, taken: &mut HashSet<String>) -> String {
    let mut candidates = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}{separator}{number}")));
    candidates.find(|candidate| taken.insert(candidate.clone())).unwrap_or_default()
}
