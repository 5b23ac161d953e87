//! Names for the columns of a join's inputs that tell its sides apart, in plans and in errors.

use std::sync::Arc;

use hashbrown::HashSet;

use super::Plan;

/// Of the left input and then the right. A name gets its side if it is only a position, or the other input has it too.
///
/// Further joins count on, as in `right2.ts`, so that names stay short in a long chain.
pub fn side_names(inputs: [&Plan; 2]) -> Vec<Arc<str>> {
    let names_of = |side: usize| inputs[side].fields.iter().map(|field| &field.name);
    let plain = [0, 1].map(|side| HashSet::<&str>::from_iter(names_of(side).map(|name| without_side(name))));
    let (mut taken, mut names) = (HashSet::<Arc<str>>::from_iter(names_of(0).cloned()), Vec::new());
    for (side, word) in ["left", "right"].into_iter().enumerate() {
        for name in names_of(side) {
            let own = without_side(name);
            let is_clear = !own.starts_with('_') && !plain[1 - side].contains(own);
            if is_clear || side == 0 && own != &**name {
                names.push(name.clone());
                continue;
            }
            let numbered = (2..).map(|number| format!("{word}{number}.{own}"));
            let mut candidates = std::iter::once(format!("{word}.{own}")).chain(numbered).map(Arc::<str>::from);
            names.extend(candidates.find(|candidate| taken.insert(candidate.clone())));
        }
    }
    names
}

pub fn without_side(name: &str) -> &str {
    let is_side = |word: &str| ["left", "right"].contains(&word.trim_end_matches(|char: char| char.is_ascii_digit()));
    name.split_once('.').filter(|(word, _)| is_side(word)).map_or(name, |(_, own)| own)
}
