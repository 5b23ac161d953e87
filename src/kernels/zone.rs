//! Time zones, as tables of the instants at which their offsets change.

use arrow::array::ArrayRef;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::clock::map_all_nanos;
use super::decimal_width::{is_narrow, narrow, widen};
use super::elementwise::{OnFailure, map_checked, map_with, zip_checked};
use crate::data::time::{NANOS_PER_SECOND, split_nanos};

/// The calendar, with its weekdays, repeats after 400 years. So do a zone's rules, once its last law is in force.
const CYCLE: i64 = 146_097 * 86_400;
/// The year 2500, in seconds. A later time is looked up in the cycle before it.
const TABLE_END: i64 = 16_725_225_600;

#[derive(Hash)]
pub struct Zone {
    /// For each period, the seconds that its clocks are ahead of UTC.
    offsets: Vec<i64>,
    by_instant: Periods,
    /// A local time that two periods have counts for the later, and one that neither has for the earlier.
    by_local_time: Periods,
}

/// What a local time is in a zone, with the offsets that may be meant.
enum Reading {
    Once(i64),
    Twice {
        first: i64,
        second: i64,
    },
    /// The clocks jumped over it, from `seconds_ago` before it.
    Skipped {
        before: i64,
        seconds_ago: i64,
    },
}

/// Which instant a local time stands for, when it was computed from another instant and is repeated or skipped.
#[derive(Clone, Copy)]
pub enum Choice {
    /// The one with the other's offset, or else the second. A skipped time moves on by the length of the gap.
    SameOffset,
    /// The second, unless the first is the other instant itself. A skipped time moves on by the length of the gap.
    Second,
    /// The first, or the end of the gap.
    FirstStart,
    /// The last that is not after the other, or the end of the gap.
    LatestStart,
}

impl Zone {
    pub fn new(rules: &TimeZone) -> Self {
        let (mut starts, mut offsets) = (Vec::new(), vec![i64::from(rules.to_offset(Timestamp::MIN).seconds())]);
        let changes = rules.following(Timestamp::MIN).map(|change| (change.timestamp().as_second(), change.offset()));
        for (start, offset) in changes.take_while(|&(start, _)| start < TABLE_END + 2 * 86_400) {
            if offsets.last() != Some(&offset.seconds().into()) {
                starts.push(start);
                offsets.push(offset.seconds().into());
            }
        }
        let local_starts = Vec::from_iter(starts.iter().zip(&offsets[1..]).map(|(start, offset)| start + offset));
        Self { offsets, by_instant: Periods::new(starts), by_local_time: Periods::new(local_starts) }
    }

    pub fn local_times(&self, instants: &ArrayRef) -> ArrayRef {
        map_times(
            instants,
            #[inline(always)]
            |instant| instant.wrapping_add(nanos(self.offset_at(instant))),
        )
    }

    /// A repeated time is the second, and a skipped one moves on by the length of the gap.
    pub fn instants(&self, locals: &ArrayRef) -> ArrayRef {
        map_times(
            locals,
            #[inline(always)]
            |local| {
                let (Reading::Once(offset)
                | Reading::Twice { second: offset, .. }
                | Reading::Skipped { before: offset, .. }) = self.read(local);
                local.wrapping_sub(nanos(offset))
            },
        )
    }

    /// A repeated or skipped time gives a null.
    pub fn unambiguous_instants(&self, locals: &ArrayRef) -> ArrayRef {
        let instant = |local: i128| match self.read(local) {
            Reading::Once(offset) => (local.wrapping_sub(nanos(offset)), false),
            _ => (0, true),
        };
        narrow(map_with(&widen(locals), OnFailure::Null, instant).expect("a failure gives a null"))
    }

    /// The instants of local times, each of which was computed from one of `origins`.
    pub fn instants_from(&self, locals: &ArrayRef, origins: &ArrayRef, choice: Choice) -> ArrayRef {
        if is_narrow(locals)
            && is_narrow(origins)
            && let Ok(instants) = zip_checked(
                locals,
                origins,
                #[inline(always)]
                |local: i64, origin| narrowed(self.instant_from(local.into(), origin.into(), choice)),
            )
        {
            return instants;
        }
        let instant = |local, origin| (self.instant_from(local, origin, choice), false);
        narrow(zip_checked(&widen(locals), &widen(origins), instant).expect("nothing is flagged"))
    }

    #[inline(always)]
    fn instant_from(&self, local: i128, origin: i128, choice: Choice) -> i128 {
        let at = |offset| local.wrapping_sub(nanos(offset));
        match self.read(local) {
            Reading::Once(offset) => at(offset),
            Reading::Twice { first, second } => {
                let is_first = match choice {
                    Choice::SameOffset => self.offset_at(origin) == first,
                    Choice::Second => at(first) == origin,
                    Choice::FirstStart => true,
                    Choice::LatestStart => at(second) > origin,
                };
                at(if is_first { first } else { second })
            }
            Reading::Skipped { before, seconds_ago } => match choice {
                Choice::SameOffset | Choice::Second => at(before),
                Choice::FirstStart | Choice::LatestStart => {
                    at(before + seconds_ago).wrapping_sub(split_nanos(local, NANOS_PER_SECOND).1.into())
                }
            },
        }
    }

    /// In seconds.
    #[inline(always)]
    pub fn offset_at(&self, instant: i128) -> i64 {
        self.offsets[self.by_instant.at(second_in_table(instant))]
    }

    #[inline(always)]
    fn read(&self, local: i128) -> Reading {
        let local = second_in_table(local);
        let period = self.by_local_time.at(local);
        let (starts, offset) = (&self.by_instant.starts, self.offsets[period]);
        let earlier = self.offsets[period.saturating_sub(1)];
        if local - offset >= starts[period + 1] {
            Reading::Skipped { before: offset, seconds_ago: local - offset - starts[period + 1] }
        } else if local - earlier < starts[period] {
            Reading::Twice { first: earlier, second: offset }
        } else {
            Reading::Once(offset)
        }
    }
}

/// Consecutive ranges of seconds, with an index that leaves a step or two to search.
#[derive(Hash)]
struct Periods {
    /// From `i64::MIN` to `i64::MAX`.
    starts: Vec<i64>,
    /// The period at the start of each block of seconds, counted from `origin`.
    blocks: Vec<u32>,
    origin: i64,
}

impl Periods {
    /// About 49 days.
    const BLOCK_BITS: u32 = 22;

    fn new(changes: Vec<i64>) -> Self {
        let (origin, last) = (changes.first().map_or(0, |first| first - 1), changes.last().copied().unwrap_or(0));
        let blocks = (origin..=last).step_by(1 << Self::BLOCK_BITS);
        let blocks = blocks.map(|second| changes.partition_point(|&change| change <= second) as u32).collect();
        Self { starts: [&[i64::MIN], &changes[..], &[i64::MAX]].concat(), blocks, origin }
    }

    #[inline(always)]
    fn at(&self, second: i64) -> usize {
        let block = ((second - self.origin) >> Self::BLOCK_BITS).clamp(0, self.blocks.len() as i64 - 1);
        let mut period = self.blocks[block as usize] as usize;
        while self.starts[period + 1] <= second {
            period += 1;
        }
        period
    }
}

#[inline(always)]
fn second_in_table(nanos: i128) -> i64 {
    // A null may hold anything.
    let second = split_nanos(nanos, NANOS_PER_SECOND).0.max(i64::MIN / 2);
    if second < TABLE_END { second } else { TABLE_END - CYCLE + (second - TABLE_END) % CYCLE }
}

#[inline(always)]
fn nanos(seconds: i64) -> i128 {
    (seconds * NANOS_PER_SECOND).into()
}

#[inline(always)]
fn narrowed(nanos: i128) -> (i64, bool) {
    (nanos as i64, i64::try_from(nanos).is_err())
}

#[inline(always)]
fn map_times(times: &ArrayRef, step: impl Fn(i128) -> i128) -> ArrayRef {
    if is_narrow(times)
        && let Ok(results) = map_checked(
            times,
            #[inline(always)]
            |nanos: i64| narrowed(step(nanos.into())),
        )
    {
        return results;
    }
    narrow(map_all_nanos(times, step))
}

#[cfg(test)]
mod tests {
    use jiff::tz::{AmbiguousOffset, Offset};

    use super::*;

    #[test]
    fn agrees_with_jiff_in_every_zone() {
        let mut random = fastrand::Rng::with_seed(1);
        for name in jiff::tz::db().available() {
            let rules = TimeZone::get(name.as_str()).unwrap();
            let zone = Zone::new(&rules);
            for _ in 0..200 {
                let reach = random.choice([5_000_000_000, 200_000_000_000]).unwrap();
                let from = Timestamp::from_second(random.i64(-reach..reach)).unwrap();
                let change = rules.following(from).next().map_or(from, |change| change.timestamp());
                let second = change.as_second() + random.i64(-3..3) * 1800 + random.i64(-1..=1);
                let instant = Timestamp::from_second(second).unwrap();
                let in_nanos = |second: i64| i128::from(second) * nanos(1);
                assert_eq!(zone.offset_at(in_nanos(second)), i64::from(rules.to_offset(instant).seconds()), "{name}");

                let local = second + i64::from(rules.to_offset(change).seconds());
                let civil = Offset::UTC.to_datetime(Timestamp::from_second(local).unwrap());
                let same = |own: i64, theirs: Offset| own == i64::from(theirs.seconds());
                let agrees = match (zone.read(in_nanos(local)), rules.to_ambiguous_timestamp(civil).offset()) {
                    (Reading::Once(own), AmbiguousOffset::Unambiguous { offset }) => same(own, offset),
                    (Reading::Skipped { before: own, .. }, AmbiguousOffset::Gap { before, .. }) => same(own, before),
                    (Reading::Twice { first, second }, AmbiguousOffset::Fold { before, after }) => {
                        same(first, before) && same(second, after)
                    }
                    _ => false,
                };
                assert!(agrees, "{civil} in {name}");
            }
        }
    }
}
