//! The 43 queries of ClickBench, on a web analytics log.

mod hit;

use arrowset::prelude::*;

use self::hit::Hit;
use crate::runner::{Outcome, Runner, unknown};

const LEAST_HITS: i64 = 5000;

pub fn run(name: &str, runner: &Runner) -> Outcome {
    let hits = || runner.file::<Hit>("hits");
    let searches = || hits().filter_by(|h| h.search_phrase.ne(""));
    let from_phones = || hits().filter_by(|h| h.mobile_phone_model.ne(""));
    let of_site = |first, last| {
        hits().filter_by(|h| h.counter_id.eq(62) & h.event_date.between(first, last) & h.is_refresh.eq(0))
    };
    let of_july = || of_site(date!(2013 - 07 - 01), date!(2013 - 07 - 31));
    let counted = || of_july().filter_by(|h| h.dont_count_hits.eq(0));
    match name {
        "q0" => runner.query(|| hits().summarize(|all| all.count())),
        "q1" => runner.query(|| hits().filter_by(|h| h.adv_engine_id.ne(0)).summarize(|all| all.count())),
        "q2" => runner.query(|| {
            hits().summarize(|all| (all.sum(|h| h.adv_engine_id), all.count(), all.mean(|h| h.resolution_width)))
        }),
        "q3" => runner.query(|| hits().summarize(|all| all.mean(|h| h.user_id))),
        "q4" => runner.query(|| hits().summarize(|all| all.count_distinct(|h| h.user_id))),
        "q5" => runner.query(|| hits().summarize(|all| all.count_distinct(|h| h.search_phrase))),
        "q6" => runner.query(|| hits().summarize(|all| (all.min(|h| h.event_date), all.max(|h| h.event_date)))),
        "q7" => runner.query(|| commonest(&hits().filter_by(|h| h.adv_engine_id.ne(0)), |h| h.adv_engine_id)),
        "q8" => runner.query(|| with_most_users(&hits(), |h| h.region_id)),
        "q9" => runner.query(|| {
            let regions = hits().group_by(|h| h.region_id).select(|g| {
                let (width, users) = (g.mean(|h| h.resolution_width), g.count_distinct(|h| h.user_id));
                (g.key, g.sum(|h| h.adv_engine_id), g.count(), width, users)
            });
            regions.sort_by(|(region, _, count, ..)| (count.desc(), region)).first(10)
        }),
        "q10" => runner.query(|| with_most_users(&from_phones(), |h| h.mobile_phone_model)),
        "q11" => runner.query(|| with_most_users(&from_phones(), |h| (h.mobile_phone, h.mobile_phone_model))),
        "q12" => runner.query(|| commonest(&searches(), |h| h.search_phrase).first(10)),
        "q13" => runner.query(|| with_most_users(&searches(), |h| h.search_phrase)),
        "q14" => runner.query(|| commonest(&searches(), |h| (h.search_engine_id, h.search_phrase)).first(10)),
        "q15" => runner.query(|| commonest(&hits(), |h| h.user_id).first(10)),
        "q16" => runner.query(|| commonest(&hits(), |h| (h.user_id, h.search_phrase)).first(10)),
        "q17" => runner.query(|| hits().group_by(|h| (h.user_id, h.search_phrase)).count().first(10)),
        "q18" => runner.query(|| commonest(&hits(), |h| (h.user_id, h.event_time.minute(), h.search_phrase)).first(10)),
        "q19" => runner.query(|| hits().filter_by(|h| h.user_id.eq(435090932899640449_i64)).select(|h| h.user_id)),
        "q20" => runner.query(|| hits().filter_by(|h| h.url.like("%google%")).summarize(|all| all.count())),
        "q21" => runner.query(|| {
            let found = hits().filter_by(|h| h.url.like("%google%") & h.search_phrase.ne(""));
            let phrases = found.group_by(|h| h.search_phrase).select(|g| (g.key, g.min(|h| h.url), g.count()));
            phrases.sort_by(|(phrase, _, count)| (count.desc(), phrase)).first(10)
        }),
        "q22" => runner.query(|| {
            hits()
                .filter_by(|h| h.title.like("%Google%") & !h.url.like("%.google.%") & h.search_phrase.ne(""))
                .group_by(|h| h.search_phrase)
                .select(|g| (g.key, g.min(|h| h.url), g.min(|h| h.title), g.count(), g.count_distinct(|h| h.user_id)))
                .sort_by(|(phrase, _, _, count, _)| (count.desc(), phrase))
                .first(10)
        }),
        "q23" => runner
            .query(|| hits().filter_by(|h| h.url.like("%google%")).sort_by(|h| (h.event_time, h.watch_id)).first(10)),
        "q24" => {
            runner.query(|| searches().sort_by(|h| (h.event_time, h.watch_id)).first(10).select(|h| h.search_phrase))
        }
        "q25" => runner.query(|| searches().sort_by(|h| h.search_phrase).first(10).select(|h| h.search_phrase)),
        "q26" => runner
            .query(|| searches().sort_by(|h| (h.event_time, h.search_phrase)).first(10).select(|h| h.search_phrase)),
        "q27" => runner.query(|| {
            hits()
                .filter_by(|h| h.url.ne(""))
                .group_by(|h| h.counter_id)
                .select(|g| (g.key, g.mean(|h| h.url.len()), g.count()))
                .filter_by(|(_, _, count)| count.gt(LEAST_HITS))
                .sort_by(|(site, length, _)| (length.desc(), site))
                .first(25)
        }),
        #[cfg(feature = "regex")]
        "q28" => runner.query(|| {
            hits()
                .filter_by(|h| h.referer.ne(""))
                .group_by(|h| h.referer.regex_replace(r"^https?://(?:www\.)?([^/]+)/.*$", "${1}"))
                .select(|g| (g.key, g.mean(|h| h.referer.len()), g.count(), g.min(|h| h.referer)))
                .filter_by(|(_, _, count, _)| count.gt(LEAST_HITS))
                .sort_by(|(host, length, ..)| (length.desc(), host))
                .first(25)
        }),
        #[cfg(not(feature = "regex"))]
        "q28" => Err("this query needs a runner that is built with `--features regex`".into()),
        "q29" => runner.query(|| {
            hits().summarize(|all| {
                let sum = |i: i16| all.sum(|h| h.resolution_width + i);
                let ten = |i| {
                    (
                        sum(i),
                        sum(i + 1),
                        sum(i + 2),
                        sum(i + 3),
                        sum(i + 4),
                        sum(i + 5),
                        sum(i + 6),
                        sum(i + 7),
                        sum(i + 8),
                        sum(i + 9),
                    )
                };
                (ten(0), ten(10), ten(20), ten(30), ten(40), ten(50), ten(60), ten(70), ten(80))
            })
        }),
        "q30" => runner.query(|| busiest(&searches(), |h| (h.search_engine_id, h.client_ip))),
        "q31" => runner.query(|| busiest(&searches(), |h| (h.watch_id, h.client_ip))),
        "q32" => runner.query(|| busiest(&hits(), |h| (h.watch_id, h.client_ip))),
        "q33" => runner.query(|| commonest(&hits(), |h| h.url).first(10)),
        "q34" => runner.query(|| commonest(&hits(), |h| (lit(1), h.url)).first(10)),
        "q35" => runner.query(|| {
            commonest(&hits(), |h| (h.client_ip, h.client_ip - 1, h.client_ip - 2, h.client_ip - 3)).first(10)
        }),
        "q36" => runner.query(|| commonest(&counted().filter_by(|h| h.url.ne("")), |h| h.url).first(10)),
        "q37" => runner.query(|| commonest(&counted().filter_by(|h| h.title.ne("")), |h| h.title).first(10)),
        "q38" => runner.query(|| {
            let links = of_july().filter_by(|h| h.is_link.ne(0) & h.is_download.eq(0));
            ten_after(100, &commonest(&links, |h| h.url))
        }),
        "q39" => runner.query(|| {
            let routes = commonest(&of_july(), |h| {
                let source = when(h.search_engine_id.eq(0) & h.adv_engine_id.eq(0), h.referer).otherwise("");
                (h.trafic_source_id, h.search_engine_id, h.adv_engine_id, source, h.url)
            });
            ten_after(1000, &routes)
        }),
        "q40" => runner.query(|| {
            let referred =
                of_july().filter_by(|h| h.trafic_source_id.is_in([-1, 6]) & h.referer_hash.eq(3594120000172545465_i64));
            ten_after(100, &commonest(&referred, |h| (h.url_hash, h.event_date)))
        }),
        "q41" => runner.query(|| {
            let of_page = counted().filter_by(|h| h.url_hash.eq(2868770270353813622_i64));
            ten_after(1000, &commonest(&of_page, |h| (h.window_client_width, h.window_client_height)))
        }),
        "q42" => runner.query(|| {
            let of_two_days =
                of_site(date!(2013 - 07 - 14), date!(2013 - 07 - 15)).filter_by(|h| h.dont_count_hits.eq(0));
            let minutes = of_two_days.group_by(|h| h.event_time.truncate(TimeDelta::minutes(1))).count();
            ten_after(100, &minutes.sort_by(|(minute, _)| minute))
        }),
        _ => unknown(name),
    }
}

/// Each key with its number of hits, the largest first.
fn commonest<K: Columns>(hits: &DataSet<Hit>, key: impl FnOnce(Cols<Hit>) -> K) -> DataSet<(K::Record, i64)> {
    hits.group_by(key).count().sort_by(|(key, count)| (count.desc(), key))
}

fn with_most_users<K: Columns>(hits: &DataSet<Hit>, key: impl FnOnce(Cols<Hit>) -> K) -> DataSet<(K::Record, i64)> {
    let users = hits.group_by(key).select(|g| (g.key, g.count_distinct(|h| h.user_id)));
    users.sort_by(|(key, users)| (users.desc(), key)).first(10)
}

fn busiest<K: Columns>(hits: &DataSet<Hit>, key: impl FnOnce(Cols<Hit>) -> K) -> DataSet<(K::Record, i64, i64, f64)> {
    let groups =
        hits.group_by(key).select(|g| (g.key, g.count(), g.sum(|h| h.is_refresh), g.mean(|h| h.resolution_width)));
    groups.sort_by(|(key, count, ..)| (count.desc(), key)).first(10)
}

fn ten_after<T: Record>(skipped: usize, sorted: &DataSet<T>) -> DataSet<T> {
    let numbered = sorted.first(skipped + 10).zip_with_index();
    numbered.filter_by(|(index, _)| index.ge(skipped as i64)).select(|(_, row)| row)
}
