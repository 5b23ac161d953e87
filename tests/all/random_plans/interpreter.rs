//! What each step means, a row at a time.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use super::condition::{Condition, Fails};
use super::row::{COLUMNS, Column, Key, Row};
use super::step::{Grouping, Join, JoinKind, Matching, Measure, Step};

pub struct Set {
    pub rows: Vec<Row>,
    /// Whether the order of the rows is promised.
    pub is_ordered: bool,
}

/// `sets` are the results of the earlier steps.
pub fn interpret(step: &Step, sets: &[Set]) -> Result<Set, Fails> {
    let of = |input: &usize| &sets[*input].rows;
    let is_ordered = match step {
        Step::Source(_) | Step::Sort(..) | Step::Summarize(_) => true,
        Step::Filter(input, _) | Step::Select(input, ..) | Step::First(input, _) => sets[*input].is_ordered,
        Step::Union(inputs) => inputs.iter().all(|&input| sets[input].is_ordered),
        _ => false,
    };
    let rows = match step {
        Step::Source(source) => source.rows(),
        Step::Filter(input, condition) => {
            kept(of(input).iter().map(|row| [row]), Some(condition))?.into_iter().map(|[row]| row.clone()).collect()
        }
        Step::Select(input, number, columns) => {
            let select = |row| Ok(Row { a: number.value(&[row])?, ..Row::default().with(columns, row) });
            of(input).iter().map(select).collect::<Result<_, _>>()?
        }
        Step::Join([left, right], join) => joined(of(left), of(right), join)?,
        Step::CrossThree([first, second, third], condition, columns) => {
            let pairs = of(first).iter().flat_map(|a| of(second).iter().map(move |b| (a, b)));
            let triples = kept(pairs.flat_map(|(a, b)| of(third).iter().map(move |c| [a, b, c])), Some(condition))?;
            triples.into_iter().map(|[a, b, c]| a.with(&columns[0], b).with(&columns[1], c)).collect()
        }
        Step::Group(input, grouping) => {
            groups(of(input), &grouping.keys()).map(|rows| aggregated(&rows, grouping)).collect::<Result<_, _>>()?
        }
        Step::Summarize(input) => {
            vec![Row { id: of(input).len() as i64, a: of(input).iter().filter_map(|r| r.a).max(), ..Row::default() }]
        }
        Step::Window(input, key) => groups(of(input), &[*key]).flat_map(|rows| ranked(&rows)).collect(),
        Step::Distinct(input) => groups(of(input), COLUMNS).map(|rows| rows[0].clone()).collect(),
        Step::Union([first, second]) => [&of(first)[..], of(second)].concat(),
        Step::Sort(input, order) => {
            let mut rows = of(input).clone();
            rows.sort_by(|a, b| {
                order.iter().fold(Ordering::Equal, |so_far, key| so_far.then_with(|| compare(a, b, *key)))
            });
            rows
        }
        Step::First(input, limit) => of(input).iter().take(*limit).cloned().collect(),
    };
    Ok(Set { rows, is_ordered })
}

fn kept<'a, const N: usize>(
    candidates: impl IntoIterator<Item = [&'a Row; N]>,
    condition: Option<&Condition>,
) -> Result<Vec<[&'a Row; N]>, Fails> {
    let test = |rows: [&'a Row; N]| Ok(condition.map_or(Ok(true), |it| it.holds(&rows))?.then_some(rows));
    candidates.into_iter().filter_map(|rows| test(rows).transpose()).collect()
}

fn joined(left: &[Row], right: &[Row], join: &Join) -> Result<Vec<Row>, Fails> {
    let matches = |a: &Row, b: &Row| match &join.matching {
        Matching::Key { column, nulls_equal } => {
            let key = a.key(*column);
            Ok(key == b.key(*column) && (*nulls_equal || key != Key::None))
        }
        Matching::On(condition) => condition.holds(&[a, b]),
    };
    let (blank, mut pairs) = (Row::default(), Vec::new());
    let (mut left_met, mut right_met) = (vec![false; left.len()], vec![false; right.len()]);
    for (a, a_met) in left.iter().zip(&mut left_met) {
        for (b, b_met) in right.iter().zip(&mut right_met) {
            if matches(a, b)? {
                pairs.push([a, b]);
                (*a_met, *b_met) = (true, true);
            }
        }
    }
    let left_where = |has_met| left.iter().zip(&left_met).filter(move |(_, met)| **met == has_met).map(|(row, _)| row);
    if let JoinKind::Semi | JoinKind::Anti = join.kind {
        return Ok(left_where(join.kind == JoinKind::Semi).cloned().collect());
    }
    if let JoinKind::Left | JoinKind::Full = join.kind {
        pairs.extend(left_where(false).map(|row| [row, &blank]));
    }
    if let JoinKind::Right | JoinKind::Full = join.kind {
        pairs.extend(right.iter().zip(right_met).filter(|(_, met)| !met).map(|(row, _)| [&blank, row]));
    }
    Ok(kept(pairs, join.filter.as_ref())?.into_iter().map(|[a, b]| a.with(&join.from_right, b)).collect())
}

fn groups<'a>(rows: &'a [Row], keys: &[Column]) -> impl Iterator<Item = Vec<&'a Row>> + use<'a> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    rows.iter().for_each(|row| groups.entry(row.keys(keys)).or_default().push(row));
    groups.into_values()
}

fn aggregated(rows: &[&Row], grouping: &Grouping) -> Result<Row, Fails> {
    let with_value = |column: Column| rows.iter().filter(move |row| row.key(column) != Key::None);
    let mut result = Row::default();
    for &column in &grouping.greatest {
        with_value(column).max_by_key(|row| row.key(column)).into_iter().for_each(|row| result.copy(column, row));
    }
    result.id = match &grouping.measure {
        Measure::Count => rows.len() as i64,
        Measure::SumOfB => rows.iter().filter_map(|row| row.b).map(i64::from).sum(),
        Measure::CountWhere(condition) => kept(rows.iter().map(|&row| [row]), Some(condition))?.len() as i64,
        Measure::CountDistinct(column) => BTreeSet::from_iter(with_value(*column).map(|r| r.key(*column))).len() as i64,
    };
    Ok(result.with(&grouping.keys(), rows[0]))
}

fn ranked(rows: &[&Row]) -> Vec<Row> {
    let a = rows.iter().filter_map(|row| row.a).max();
    let rank = |row: &Row| 1 + rows.iter().filter(|other| other.key(Column::B) < row.key(Column::B)).count() as i64;
    rows.iter().map(|&row| Row { id: rank(row), a, ..row.clone() }).collect()
}

fn compare(a: &Row, b: &Row, (column, descending, nulls_first): (Column, bool, bool)) -> Ordering {
    let (a, b) = (a.key(column), b.key(column));
    let is_reversed = if a == Key::None || b == Key::None { nulls_first } else { descending };
    if is_reversed { b.cmp(&a) } else { a.cmp(&b) }
}
