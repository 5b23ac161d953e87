//! A finished job as a web page. All text from the program goes through [`escaped`].

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use super::figures::{count, counted, shortened, size, time};
use super::graph::{GridCell, places};
use crate::api::JobResult;
use crate::execute::{OperatorMetrics, RoundLog};

/// In pixels. The style sheet fits a box's text into this.
const BOX: [usize; 2] = [250, 70];
const CELL: [usize; 2] = [BOX[0] + 24, BOX[1] + 34];
const LISTED_OPERATORS: usize = 5;
/// Far more than a box shows.
const LONGEST_TITLE: usize = 120;

pub struct Page<'a> {
    job: &'a JobResult,
    operators: &'a [OperatorMetrics],
    places: Vec<GridCell>,
    total_time: Duration,
    longest_time: Duration,
}

impl<'a> Page<'a> {
    pub fn of(job: &'a JobResult) -> Self {
        let operators = job.operators();
        let times = || operators.iter().map(|operator| operator.time);
        let (total_time, longest_time) = (times().sum(), times().max().unwrap_or_default());
        Self { job, operators, places: places(operators), total_time, longest_time }
    }

    fn write_summary(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let spilled = size(self.operators.iter().map(|operator| operator.spilled_bytes).sum());
        let (elapsed, work) = (time(self.job.elapsed()), time(self.total_time));
        writeln!(f, "<h1>Ran in {elapsed}</h1><p>{work} of work over all threads, {spilled} spilled.")?;
        writeln!(f, "Rows flow upwards. Click an operator for its details.</p><h2>Slowest</h2><ol>")?;
        let mut slowest: Vec<_> = self.operators.iter().enumerate().collect();
        slowest.sort_by_key(|(_, operator)| std::cmp::Reverse(operator.time));
        for (id, operator) in slowest.into_iter().take(LISTED_OPERATORS) {
            let (share, title) = (self.share_of(operator), title_of(operator));
            writeln!(f, r##"<li><a href="#details-{id}"><b>{share}</b> {}</a>"##, escaped(&title))?;
        }
        writeln!(f, "</ol>")
    }

    fn write_graph(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let extent = |axis: usize| (0..self.places.len()).map(|id| self.corner(id)[axis] + CELL[axis]).max();
        let [width, height] = [0, 1].map(|axis| extent(axis).unwrap_or(0));
        writeln!(f, r#"<svg width="{width}" height="{height}">"#)?;
        for (id, operator) in self.operators.iter().enumerate() {
            operator.inputs.iter().try_for_each(|&input| self.write_edge(f, input, id))?;
        }
        writeln!(f, "</svg>")?;
        (0..self.operators.len()).try_for_each(|id| self.write_box(f, id))
    }

    fn write_edge(&self, f: &mut Formatter<'_>, from: usize, to: usize) -> fmt::Result {
        let ([from_x, from_y], [to_x, to_y]) = (self.corner(from), self.corner(to));
        let (from_x, to_x, to_y) = (from_x + BOX[0] / 2, to_x + BOX[0] / 2, to_y + BOX[1]);
        let (rows, bend) = (self.operators[from].rows_out, CELL[1] - BOX[1]);
        let is_reuse = self.places[from].consumer != Some(to);
        let class = match (is_reuse, self.operators[to].is_exchange) {
            (true, _) => "reuse",
            (false, true) => "exchange",
            (false, false) => "pipe",
        };
        writeln!(
            f,
            r#"<path class="{class}" stroke-width="{:.1}" d="M{from_x} {from_y} C{from_x} {} {to_x} {} {to_x} {to_y}"/>"#,
            1.0 + (rows.max(1) as f64).log10() * 0.7,
            from_y.saturating_sub(bend / 2),
            to_y + bend / 2,
        )?;
        match is_reuse {
            true => Ok(()),
            false => writeln!(f, r#"<text x="{}" y="{}">{}</text>"#, from_x + 9, from_y - 5, counted(rows, "row")),
        }
    }

    fn write_box(&self, f: &mut Formatter<'_>, id: usize) -> fmt::Result {
        let (operator, [left, top], [width, height]) = (&self.operators[id], self.corner(id), BOX);
        let heat = fraction(operator.time, self.longest_time);
        let place = format!("left:{left}px;top:{top}px;width:{width}px;height:{height}px");
        let (title, remarks) = (title_of(operator), operator.remarks().join("; "));
        let spilled = if operator.spilled_bytes > 0 {
            format!(", {} spilled", size(operator.spilled_bytes))
        } else {
            String::new()
        };
        writeln!(f, r##"<a class="operator" href="#details-{id}" style="{place};--heat:{heat:.2}">"##)?;
        writeln!(f, "<b>{}</b><i>{}</i>", escaped(&title), escaped(&remarks))?;
        writeln!(f, "<span>{}, {}{spilled}</span></a>", time(operator.time), self.share_of(operator))
    }

    fn write_details(&self, f: &mut Formatter<'_>, id: usize) -> fmt::Result {
        let operator = &self.operators[id];
        let facts = [
            ("Name", operator.name.clone()),
            ("Made at", operator.location.map(|location| location.to_string())),
            ("Strategy", Some(operator.remarks().join("; ")).filter(|remarks| !remarks.is_empty())),
            ("Rows in", Some(count(operator.rows_in)).filter(|_| !operator.inputs.is_empty())),
            ("Rows out", Some(count(operator.rows_out))),
            ("Expected", operator.estimated_rows.map(count)),
            ("Time", Some(format!("{}, {}", time(operator.time), self.share_of(operator)))),
            ("Peak memory", Some(size(operator.peak_memory))),
            ("Spilled", Some(size(operator.spilled_bytes))),
        ];
        writeln!(
            f,
            r#"<section id="details-{id}"><h2>Operator</h2><pre>{}</pre><dl>"#,
            escaped(&operator.description)
        )?;
        for (term, value) in facts {
            value.iter().try_for_each(|value| writeln!(f, "<dt>{term}<dd>{}", escaped(value)))?;
        }
        writeln!(f, "</dl></section>")
    }

    fn corner(&self, id: usize) -> [usize; 2] {
        [self.places[id].column * CELL[0], self.places[id].row * CELL[1]]
    }

    fn share_of(&self, operator: &OperatorMetrics) -> String {
        format!("{:.0}%", 100.0 * fraction(operator.time, self.total_time))
    }
}

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, r#"<!doctype html><html lang="en"><meta charset="utf-8"><title>arrowset job</title>"#)?;
        writeln!(
            f,
            r#"<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"#
        )?;
        writeln!(f, "<style>{}</style><main><div>", include_str!("page.css"))?;
        self.write_graph(f)?;
        writeln!(f, "</div></main><aside>")?;
        self.write_summary(f)?;
        (0..self.operators.len()).try_for_each(|id| self.write_details(f, id))?;
        for operator in self.operators {
            operator.rounds.iter().try_for_each(|log| write_rounds(f, operator, log))?;
        }
        writeln!(f, r#"<p class="key"><span class="exchange">━</span> exchange <span class="pipe">━</span> pipeline"#)?;
        writeln!(f, r#"<span class="reuse">┅</span> shared set</p></aside></html>"#)
    }
}

/// A bar for each round's time, and another for its rows. In a long loop a bar is the mean of several rounds.
fn write_rounds(f: &mut Formatter<'_>, operator: &OperatorMetrics, log: &RoundLog) -> fmt::Result {
    writeln!(f, "<h2>Rounds of {}</h2>", escaped(operator.name.as_deref().unwrap_or("a loop")))?;
    let seconds = log.spans.iter().map(|span| span.time.as_secs_f64() / span.rounds as f64).collect();
    write_bars(f, log, "Time", seconds, |seconds| time(Duration::from_secs_f64(seconds)))?;
    let rows = log.spans.iter().map(|span| span.rows as f64 / span.rounds as f64).collect();
    write_bars(f, log, "Rows passed on", rows, |rows| count(rows.round() as u64))
}

fn write_bars(
    f: &mut Formatter<'_>,
    log: &RoundLog,
    what: &str,
    values: Vec<f64>,
    show: fn(f64) -> String,
) -> fmt::Result {
    let (most, mut round) = (values.iter().copied().fold(f64::MIN_POSITIVE, f64::max), 0);
    writeln!(f, "<figure><div>")?;
    for (span, value) in log.spans.iter().zip(values) {
        let (height, tip) = (100.0 * value / most, format!("round {}: {}", round + 1, show(value)));
        writeln!(f, r#"<span style="height:{height:.1}%" title="{tip}"></span>"#)?;
        round += span.rounds as u64;
    }
    writeln!(
        f,
        "</div><figcaption>{what} in each of {}, at most {}</figcaption></figure>",
        counted(round, "round"),
        show(most)
    )
}

fn title_of(operator: &OperatorMetrics) -> String {
    let name = operator.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
    shortened(&(name + &operator.description), LONGEST_TITLE)
}

fn fraction(part: Duration, whole: Duration) -> f64 {
    part.div_duration_f64(whole.max(Duration::from_nanos(1)))
}

pub fn escaped(text: &str) -> Cow<'_, str> {
    html_escape::encode_quoted_attribute(text)
}
