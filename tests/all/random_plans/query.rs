//! Each step as a user would write it.

use std::path::{Path, PathBuf};

use arrowset::JoinBuilder;
use arrowset::prelude::*;

use super::row::{Column, Row, blank, or_blank, with, with_column};
use super::step::{Grouping, Join, JoinKind, Matching, Measure, Source, SourceKind, Step};

/// The set of the last step. Files are in `directory`.
pub fn query(env: &Environment, steps: &[Step], directory: &Path) -> DataSet<Row> {
    let mut sets = Vec::new();
    for step in steps {
        sets.push(build(env, step, &sets, directory));
    }
    sets.pop().unwrap()
}

pub fn file_of(source: &Source, directory: &Path) -> PathBuf {
    directory.join(format!("{}.parquet", source.seed))
}

fn build(env: &Environment, step: &Step, sets: &[DataSet<Row>], directory: &Path) -> DataSet<Row> {
    match step {
        Step::Source(source) => match source.kind {
            SourceKind::Collection => env.from_elements(source.rows()),
            SourceKind::Parquet => env.read_parquet(file_of(source, directory)),
            SourceKind::SlicedBatches => {
                let padded = [vec![Row::default(); 3], source.rows()].concat();
                let batch = Environment::new().from_elements(padded).collect_batches().unwrap().remove(0);
                env.from_batches((3..batch.num_rows()).step_by(13).map(|at| batch.slice(at, 13.min(batch.num_rows() - at))))
            }
        },
        Step::Filter(input, condition) => sets[*input].filter_by(|row| condition.column(&[row])),
        Step::Select(input, number, columns) => {
            sets[*input].select(|row| Cols::<Row> { a: number.column(&[row]), ..with(blank(), columns, row) })
        }
        Step::Join([left, right], join) => joined(&sets[*left], &sets[*right], join),
        Step::CrossThree([first, second, third], condition, columns) => sets[*first]
            .cross(&sets[*second])
            .cross(&sets[*third])
            .filter_by(|((a, b), c)| condition.column(&[a, b, c]))
            .select(|((a, b), c)| with(with(a, &columns[0], b), &columns[1], c)),
        Step::Group(input, grouping) => grouped(&sets[*input], grouping),
        Step::Summarize(input) => sets[*input].summarize(|all| Cols::<Row> { id: all.count(), a: all.max(|r| r.a), ..blank() }),
        Step::Window(input, key) => with_column!(key, field => {
            let groups = sets[*input].group_by(|mut row| *field(&mut row)).sort_group(|row| row.b);
            groups.window(|row, w| Cols::<Row> { id: w.rank(), a: w.max(row.a), ..row })
        }),
        Step::Distinct(input) => sets[*input].distinct(),
        Step::Union([first, second]) => sets[*first].union(&sets[*second]),
        Step::Sort(input, order) => sets[*input].sort_by(|mut row| {
            Vec::from_iter(order.iter().map(|&(column, descending, nulls_first)| {
                let key = with_column!(column, field => if descending { field(&mut row).desc() } else { field(&mut row).asc() });
                if nulls_first { key.nulls_first() } else { key }
            }))
        }),
        Step::First(input, limit) => sets[*input].first(*limit),
    }
}

fn joined(left: &DataSet<Row>, right: &DataSet<Row>, join: &Join) -> DataSet<Row> {
    let matching = &join.matching;
    match join.kind {
        JoinKind::Semi => matched(left.semi_join(right), matching),
        JoinKind::Anti => matched(left.anti_join(right), matching),
        JoinKind::Inner => merged(&matched(left.join(right), matching), join, |(a, b)| [a, b]),
        JoinKind::Left => merged(&matched(left.left_outer_join(right), matching), join, |(a, b)| [a, or_blank(b)]),
        JoinKind::Right => merged(&matched(left.right_outer_join(right), matching), join, |(a, b)| [or_blank(a), b]),
        JoinKind::Full => merged(&matched(left.full_outer_join(right), matching), join, |(a, b)| [a, b].map(or_blank)),
    }
}

fn matched<O>(join: JoinBuilder<Row, Row, O>, matching: &Matching) -> DataSet<O> {
    match matching {
        Matching::On(condition) => join.on(|a, b| condition.column(&[a, b])),
        Matching::Key { column, nulls_equal } => {
            let join = if *nulls_equal { join.nulls_equal() } else { join };
            with_column!(column, field => join.where_(|mut a| *field(&mut a)).equal_to(|mut b| *field(&mut b)))
        }
    }
}

fn merged<P: Record>(pairs: &DataSet<P>, join: &Join, sides: fn(Cols<P>) -> [Cols<Row>; 2]) -> DataSet<Row> {
    let kept = join.filter.iter().fold(pairs.clone(), |pairs, it| pairs.filter_by(|pair| it.column(&sides(pair))));
    kept.select(|pair| {
        let [left, right] = sides(pair);
        with(left, &join.from_right, right)
    })
}

/// A key of whole rows has constants in it, which plain keys do not, so both are tried.
fn grouped(input: &DataSet<Row>, grouping: &Grouping) -> DataSet<Row> {
    let keys = grouping.keys();
    match keys[..] {
        [Column::Id] => input.group_by(|r| r.id).select(|g| Cols::<Row> { id: g.key, ..aggregates(g, grouping) }),
        [Column::A] => input.group_by(|r| r.a).select(|g| Cols::<Row> { a: g.key, ..aggregates(g, grouping) }),
        [Column::B] => input.group_by(|r| r.b).select(|g| Cols::<Row> { b: g.key, ..aggregates(g, grouping) }),
        _ => input.group_by(|r| with(blank(), &keys, r)).select(|g| with(aggregates(g, grouping), &keys, g.key)),
    }
}

fn aggregates<K: Columns>(g: arrowset::Group<Row, K>, grouping: &Grouping) -> Cols<Row> {
    let mut result = blank();
    for column in &grouping.greatest {
        with_column!(column, field => *field(&mut result) = g.max(|mut row| *field(&mut row)));
    }
    result.id = match &grouping.measure {
        Measure::Count => g.count(),
        Measure::SumOfB => g.sum(|row| row.b).unwrap_or(0),
        Measure::CountWhere(condition) => g.filter(|row| condition.column(&[row])).count(),
        Measure::CountDistinct(column) => with_column!(column, field => g.count_distinct(|mut row| *field(&mut row))),
    };
    result
}
