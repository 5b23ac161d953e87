//! Changes the case of names.

use syn::Ident;
use syn::ext::IdentExt;

pub type Rule = fn(&str) -> String;

/// A value of `rename_all`. The rules are serde's to the letter, so that both agree on the names in a file.
#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    pub of_field: Rule,
    pub of_variant: Rule,
}

pub const CASES: [Case; 8] = [
    case("lowercase", str::to_owned, str::to_ascii_lowercase),
    case("UPPERCASE", str::to_ascii_uppercase, str::to_ascii_uppercase),
    case("PascalCase", pascal, str::to_owned),
    case(
        "camelCase",
        |field| with_first(&pascal(field), char::to_ascii_lowercase),
        |variant| with_first(variant, char::to_ascii_lowercase),
    ),
    case("snake_case", str::to_owned, snake),
    case("SCREAMING_SNAKE_CASE", str::to_ascii_uppercase, |variant| snake(variant).to_ascii_uppercase()),
    case("kebab-case", kebab, |variant| kebab(&snake(variant))),
    case(
        "SCREAMING-KEBAB-CASE",
        |field| kebab(field).to_ascii_uppercase(),
        |variant| kebab(&snake(variant)).to_ascii_uppercase(),
    ),
];

const fn case(name: &'static str, of_field: Rule, of_variant: Rule) -> Case {
    Case { name, of_field, of_variant }
}

fn pascal(snake: &str) -> String {
    snake.split('_').map(|word| with_first(word, char::to_ascii_uppercase)).collect()
}

fn snake(pascal: &str) -> String {
    let spaced =
        |(at, letter): (usize, char)| (at > 0 && letter.is_uppercase()).then_some('_').into_iter().chain([letter]);
    String::from_iter(pascal.char_indices().flat_map(spaced)).to_ascii_lowercase()
}

fn kebab(snake: &str) -> String {
    snake.replace('_', "-")
}

fn with_first(word: &str, change: fn(&char) -> char) -> String {
    let mut letters = word.chars();
    letters.next().iter().map(change).chain(letters).collect()
}

/// What the columns and the method of a variant are named after: `http_status` for `HTTPStatus`.
pub fn stem(variant: &Ident) -> String {
    let letters: Vec<char> = variant.unraw().to_string().chars().collect();
    let mut spaced = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let ends_capitals = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        if at > 0 && letter.is_uppercase() && (!letters[at - 1].is_uppercase() || ends_capitals) {
            spaced.push('_');
        }
        spaced.extend(letter.to_lowercase());
    }
    Vec::from_iter(spaced.split('_').filter(|word| !word.is_empty())).join("_")
}
