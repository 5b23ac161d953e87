//! Column names that tell the sides of a join apart, in plans and in errors: `left.ts` and `right.ts`.
//!
//! Further joins count on, as in `right2.ts`, so that names stay short in a long chain.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::Field;

const SIDES: [&str; 2] = ["left", "right"];

/// Of a join's left input and then its right. A name gets its side if it is only a position, or the other input has it too.
pub fn side_names(inputs: [&[Field]; 2]) -> Vec<Arc<str>> {
    let plain = inputs.map(|fields| HashSet::<&str>::from_iter(fields.iter().map(|field| without_side(&field.name))));
    let mut last_numbers = HashMap::<_, usize>::new();
    for (side, number, own) in inputs[0].iter().filter_map(|field| split(&field.name)) {
        let last = last_numbers.entry((side, own)).or_default();
        *last = number.max(*last);
    }
    let mut names = Vec::new();
    for (side, fields) in inputs.into_iter().enumerate() {
        for Field { name, .. } in fields {
            let own = without_side(name);
            let is_clear = !own.starts_with('_') && !plain[1 - side].contains(own);
            if is_clear || side == 0 && own != &**name {
                names.push(name.clone());
            } else {
                let number = last_numbers.entry((side, own)).or_default();
                *number += 1;
                names.push(with_side(side, *number, own));
            }
        }
    }
    names
}

/// Gives a name that comes twice in a tuple the sides that it has in a chain of joins.
pub(super) fn tell_apart(leaves: &mut [Field]) {
    let mut positions = HashMap::<_, Vec<usize>>::new();
    leaves.iter().enumerate().for_each(|(at, leaf)| positions.entry(leaf.name.clone()).or_default().push(at));
    for (name, positions) in positions.into_iter().filter(|(_, positions)| positions.len() > 1) {
        for (earlier, at) in positions.into_iter().enumerate() {
            leaves[at].name = with_side(earlier.min(1), earlier.max(1), &name);
        }
    }
}

pub fn without_side(name: &str) -> &str {
    split(name).map_or(name, |(_, _, own)| own)
}

fn with_side(side: usize, number: usize, own: &str) -> Arc<str> {
    let word = SIDES[side];
    if number == 1 { format!("{word}.{own}").into() } else { format!("{word}{number}.{own}").into() }
}

/// The inverse of [`with_side`].
fn split(name: &str) -> Option<(usize, usize, &str)> {
    let (word, own) = name.split_once('.')?;
    let (side, digits) = (0..2).find_map(|side| Some((side, word.strip_prefix(SIDES[side])?)))?;
    Some((side, if digits.is_empty() { 1 } else { digits.parse::<u32>().ok()? as usize }, own))
}
