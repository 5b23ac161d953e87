//! Optional columns, and closures inside expressions.

use std::collections::HashMap;
use std::sync::Arc;

use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::{check, check_fails};
use crate::harness::assert_ordered;

#[test]
fn none_is_replaced_made_or_refused() {
    let rows = [(Some(1), Some(2)), (None, Some(2)), (None, None)];
    check(rows, |(a, b)| (a.or(b), a.or(b).unwrap_or(9)), [(Some(1), 1), (Some(2), 2), (None, 9)]);
    check(["n/a", "x"], |s| s.none_if("n/a"), [None, Some("x")]);
    check([(Some(1), 0), (None, 2)], |(a, b)| a.unwrap_or(6 / b), [1, 3]);
    check_fails(rows, |(a, _)| a.expect("every row has one"), ErrorKind::Data, &["every row has one"]);
}

#[test]
fn a_need_guards_the_later_needs_and_the_result() {
    let rows = [(Some(2), "4"), (None, "not a number"), (Some(1), "-1"), (Some(3), "9")];
    assert_ordered(
        |env| {
            env.from_elements(rows).filter_select(|(divisor, text), need| {
                let divisor = need.some(divisor);
                need.some(text.parse::<i32>().try_cast::<u8>()) / divisor
            })
        },
        [2, 3],
    );
}

#[test]
fn a_needed_record_keeps_its_optional_fields() {
    let rows = [Some((1, Some("a"))), None, Some((2, None))];
    assert_ordered(
        |env| env.from_elements(rows).filter_select(|row, need| need.some(row)),
        [(1, Some("a")), (2, None)],
    );
}

#[test]
fn closures_return_borrows_and_are_lent_tables() {
    check([" a ", "b"], |s| s.apply_into(|s, out| out.set(s.trim())), ["a", "b"]);
    let prices = Arc::new(HashMap::from([("tea", 3)]));
    check(["tea", "gin"], |s| s.apply_with(&prices, |s, prices| prices.get(s).copied()), [Some(3), None]);
}
