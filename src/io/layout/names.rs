//! Finds columns by name, and words what a file lacks.

use std::collections::HashMap;

use super::{FileColumn, Layout};
use crate::error::{Error, ErrorKind, Result};

/// The forms in which names are compared, strictest first.
const FORMS: [fn(&str) -> String; 3] = [str::to_owned, str::to_lowercase, Layout::plain_name];

impl Layout {
    /// The position of each column among the flat `names` of a file. `None` where a default stands in.
    pub fn find_columns<S: AsRef<str>>(&self, names: &[S]) -> Result<Vec<Option<usize>>> {
        let found = self.find_names(&Vec::from_iter(self.columns.iter().map(FileColumn::name)), names);
        let lacking = self.lacking(&found.iter().map(|found| matches!(found, Ok(None))).collect::<Vec<_>>());
        let lacking: Vec<_> = lacking.into_iter().map(|column| self.columns[column].name()).collect();
        let clashes = found.iter().filter_map(|found| found.clone().err());
        all_at_once((!lacking.is_empty()).then(|| no_columns(&lacking, names)).into_iter().chain(clashes).collect())?;
        found.into_iter().collect()
    }

    /// As [`find_names`] for a struct. The names of a `Row` came from files, so only the same name is the same column.
    pub fn find_names(&self, wanted: &[impl AsRef<str>], names: &[impl AsRef<str>]) -> Vec<Result<Option<usize>>> {
        find_in_forms(wanted, names, &FORMS[..if self.is_row { 1 } else { FORMS.len() }])
    }

    /// The letters and digits of a name in lower case, so that `Body Mass (g)` is `body_mass_g`, or else the name.
    pub fn plain_name(name: &str) -> String {
        let plain: String = name.to_lowercase().chars().filter(|letter| letter.is_alphanumeric()).collect();
        if plain.is_empty() { name.to_owned() } else { plain }
    }
}

/// Finds each of `wanted` among a file's names: exactly, or else in any letter case, or else by its plain name.
///
/// A column goes only to the name that fits it best, so two different names never get the same one.
pub fn find_names(wanted: &[impl AsRef<str>], names: &[impl AsRef<str>]) -> Vec<Result<Option<usize>>> {
    find_in_forms(wanted, names, &FORMS)
}

fn find_in_forms(
    wanted: &[impl AsRef<str>],
    names: &[impl AsRef<str>],
    forms: &[fn(&str) -> String],
) -> Vec<Result<Option<usize>>> {
    let (mut found, mut is_taken) = (vec![Ok(None); wanted.len()], vec![false; names.len()]);
    for form in forms {
        // By the form of a name, the positions in `wanted` that still seek it and the free columns that have it.
        let mut alike = HashMap::<_, (Vec<_>, Vec<_>)>::new();
        for seeker in (0..wanted.len()).filter(|&seeker| matches!(found[seeker], Ok(None))) {
            alike.entry(form(wanted[seeker].as_ref())).or_default().0.push(seeker);
        }
        if alike.is_empty() {
            break;
        }
        for column in (0..names.len()).filter(|&column| !is_taken[column]) {
            alike.entry(form(names[column].as_ref())).and_modify(|(_, columns)| columns.push(column));
        }
        for (seekers, columns) in alike.into_values() {
            let name = wanted[seekers[0]].as_ref();
            let rival = seekers.iter().map(|&seeker| wanted[seeker].as_ref()).find(|&other| other != name);
            let outcome = match (&columns[..], rival) {
                (&[first, second, ..], _) => Err(named_alike(first, second, name)),
                (&[only], Some(rival)) => Err(fits_both(names[only].as_ref(), name, rival)),
                _ => Ok(columns.first().copied()),
            };
            seekers.iter().for_each(|&seeker| found[seeker] = outcome.clone());
            columns.iter().for_each(|&column| is_taken[column] = true);
        }
    }
    found
}

/// [`find_names`] for a single name.
pub fn find_name<S: AsRef<str>>(wanted: &str, names: &[S]) -> Result<Option<usize>> {
    find_names(&[wanted], names).remove(0)
}

fn named_alike(first: usize, second: usize, name: &str) -> Error {
    Error::new(ErrorKind::Schema, format!("columns {} and {} are both named `{name}`", first + 1, second + 1))
        .with_help("rename one of them, or read a tuple to take the columns by position")
}

fn fits_both(column: &str, first: &str, second: &str) -> Error {
    Error::new(ErrorKind::Schema, format!("column `{column}` fits both `{first}` and `{second}`"))
        .with_help(format!("give one of the fields its exact name, as with `#[record(rename = {column:?})]`"))
}

pub fn no_columns<S: AsRef<str>>(wanted: &[String], names: &[S]) -> Error {
    let with_hint = |wanted: &String| match nearest(wanted, names) {
        Some(near) => format!("`{wanted}` (did you mean `{}`?)", near.escape_debug()),
        None => format!("`{wanted}`"),
    };
    let (plural, wanted) = (if wanted.len() == 1 { "" } else { "s" }, Vec::from_iter(wanted.iter().map(with_hint)));
    Error::new(ErrorKind::Schema, format!("no column{plural} {}; found {}", wanted.join(", "), listing(names)))
        .with_help(
            "name the field after a column, or give it `#[record(rename = \"..\")]` or `#[record(default)]`; \
         a tuple takes columns by position",
        )
}

/// One error for all the problems of a schema, so that they take one round to fix.
pub fn all_at_once(mut problems: Vec<Error>) -> Result<()> {
    // The columns of a group fail alike, as do the rivals for a column.
    problems.dedup_by_key(|problem| problem.to_string());
    if problems.len() < 2 {
        return problems.into_iter().next().map_or(Ok(()), Err);
    }
    let items = problems.iter().map(|problem| format!("\n- {problem}").replace('\n', "\n  "));
    let message = format!("the columns do not fit the record, in {} ways:{}", problems.len(), String::from_iter(items));
    Err(Error::new(ErrorKind::Schema, message))
}

/// The name that a few slips of the hand would turn into `wanted`, or else one that contains it or is a part of it.
fn nearest<'a, S: AsRef<str>>(wanted: &str, names: &'a [S]) -> Option<&'a str> {
    const LONGEST: usize = 100;
    let wanted = Layout::plain_name(wanted);
    let rank = |name: &'a str| {
        let plain = Layout::plain_name(name);
        let (slips, shorter) = (slips(wanted.as_bytes(), plain.as_bytes()), wanted.len().min(plain.len()));
        let is_part = shorter >= 3 && (plain.contains(&wanted) || wanted.contains(&plain));
        (slips <= (shorter + 1) / 3 || is_part).then_some((slips, name))
    };
    names.iter().map(S::as_ref).filter(|name| name.len() <= LONGEST).filter_map(rank).min().map(|(_, name)| name)
}

/// How many letters must be added, dropped, changed or swapped with the next to turn one text into the other.
fn slips(from: &[u8], to: &[u8]) -> usize {
    let mut costs = vec![vec![0; to.len() + 1]; from.len() + 1];
    for i in 0..=from.len() {
        for j in 0..=to.len() {
            costs[i][j] = if i == 0 || j == 0 {
                i + j
            } else {
                let changed = costs[i - 1][j - 1] + usize::from(from[i - 1] != to[j - 1]);
                let is_swap = i > 1 && j > 1 && (from[i - 2], from[i - 1]) == (to[j - 1], to[j - 2]);
                let swapped = if is_swap { costs[i - 2][j - 2] + 1 } else { changed };
                changed.min(swapped).min(costs[i - 1][j] + 1).min(costs[i][j - 1] + 1)
            };
        }
    }
    costs[from.len()][to.len()]
}

fn listing<S: AsRef<str>>(names: &[S]) -> String {
    const SHOWN: usize = 40;
    let shown = names.iter().take(SHOWN).map(|name| format!("`{:.60}`", name.as_ref().escape_debug().to_string()));
    let rest = (names.len() > SHOWN).then(|| format!("and {} more", names.len() - SHOWN));
    if names.is_empty() { "none".to_owned() } else { shown.chain(rest).collect::<Vec<_>>().join(", ") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exact_name_wins_over_another_letter_case() {
        assert_eq!(find_name("id", &["ID", "id"]).unwrap(), Some(1));
        assert_eq!(find_name("id", &["x", "ID"]).unwrap(), Some(1));
        assert_eq!(find_name("id", &["x"]).unwrap(), None);
        assert!(find_name("id", &["ID", "Id"]).unwrap_err().to_string().contains("both named"));
    }

    #[test]
    fn a_column_goes_to_the_name_that_fits_it_best() {
        let find = |wanted: &[&str], names: &[&str]| find_names(wanted, names).into_iter().collect::<Result<Vec<_>>>();
        assert_eq!(find(&["ab", "a_b"], &["A_B"]).unwrap(), [None, Some(0)]);
        assert_eq!(find(&["ab", "a_b"], &["a_b", "A B"]).unwrap(), [Some(1), Some(0)]);
        assert_eq!(find(&["ab", "ab"], &["AB"]).unwrap(), [Some(0), Some(0)]);
        assert!(find(&["ab", "a_b"], &["A B"]).unwrap_err().to_string().contains("fits both"));
    }

    #[test]
    fn only_a_near_name_is_suggested() {
        let names = ["Name", "x", "l_quantity", "price"];
        let near = ["nmae", "y", "quantity", "prize", "total"].map(|wanted| nearest(wanted, &names));
        assert_eq!(near, [Some("Name"), None, Some("l_quantity"), Some("price"), None]);
    }
}
