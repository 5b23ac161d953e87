//! Arithmetic on unscaled decimal values, shared by the kernels and by the `Decimal` of row closures.

use super::MAX_DECIMAL_DIGITS;

/// Every integer up to this magnitude is an `f64`.
const EXACT_IN_F64: i64 = 1 << f64::MANTISSA_DIGITS;
/// The largest power of ten that is an `f64`.
const EXACT_F64_POWER: u8 = 22;

const POWERS: [(i128, f64); MAX_DECIMAL_DIGITS as usize + 1] = {
    let mut powers = [(1, 1.0); _];
    let mut exponent = 0;
    while exponent < powers.len() {
        let power = 10_i128.pow(exponent as u32);
        powers[exponent] = (power, power as f64);
        exponent += 1;
    }
    powers
};

#[inline]
pub const fn power_of_ten(exponent: u8) -> i128 {
    POWERS[exponent as usize].0
}

#[inline]
fn float_power_of_ten(exponent: u8) -> f64 {
    POWERS[exponent as usize].1
}

/// The value, if it has at most 38 digits.
#[inline]
pub const fn in_range(unscaled: i128) -> Option<i128> {
    if unscaled.unsigned_abs() < power_of_ten(MAX_DECIMAL_DIGITS) as u128 { Some(unscaled) } else { None }
}

#[inline]
pub fn add(left: i128, right: i128) -> Option<i128> {
    in_range(left.checked_add(right)?)
}

#[inline]
pub fn subtract(left: i128, right: i128) -> Option<i128> {
    in_range(left.checked_sub(right)?)
}

#[inline]
pub fn multiply(left: i128, right: i128) -> Option<i128> {
    match (i64::try_from(left), i64::try_from(right)) {
        // One instruction, and 2^126 has 38 digits.
        (Ok(left), Ok(right)) => Some(i128::from(left) * i128::from(right)),
        _ => in_range(left.checked_mul(right)?),
    }
}

/// Dividing before either scale is applied rounds once, so that 0.3 / 0.1 is 3.
#[inline]
pub fn divide(left: f64, left_scale: u8, right: f64, right_scale: u8) -> f64 {
    (left * float_power_of_ten(right_scale.saturating_sub(left_scale)))
        / (right * float_power_of_ten(left_scale.saturating_sub(right_scale)))
}

/// The value at another scale, rounded half away from zero.
#[inline]
pub fn rescale(unscaled: i128, from: u8, to: u8) -> Option<i128> {
    if to >= from {
        return multiply(unscaled, power_of_ten(to - from));
    }
    let divisor = power_of_ten(from - to);
    let rounds_away = (unscaled % divisor).abs() >= divisor / 2;
    Some(unscaled / divisor + if rounds_away { unscaled.signum() } else { 0 })
}

/// The nearest `f64`.
#[inline]
pub fn to_f64(unscaled: i128, scale: u8) -> f64 {
    match i64::try_from(unscaled) {
        Ok(small) if small.unsigned_abs() <= EXACT_IN_F64 as u64 && scale <= EXACT_F64_POWER => {
            small as f64 / float_power_of_ten(scale)
        }
        _ if scale == 0 => unscaled as f64,
        _ => to_f64_through_text(unscaled, scale),
    }
}

/// Float division would round twice here.
fn to_f64_through_text(unscaled: i128, scale: u8) -> f64 {
    let mut text = [0; 44];
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(unscaled).as_bytes();
    text[..digits.len()].copy_from_slice(digits);
    text[digits.len()..][..4].copy_from_slice(&[b'e', b'-', b'0' + scale / 10, b'0' + scale % 10]);
    fast_float2::parse(&text[..digits.len() + 4]).expect("digits with an exponent are a float")
}

/// The number that `value` prints as, rounded half away from zero to `scale`.
#[inline]
pub fn from_f64(value: f64, scale: u8) -> Option<i128> {
    let scaled = value * float_power_of_ten(scale);
    let is_clear_of_a_tie = (scaled.fract().abs() - 0.5).abs() > 0.01;
    if scaled.abs() < 1e13 && is_clear_of_a_tie {
        return Some((scaled.round() as i64).into());
    }
    let (digits, exponent) = shortest_digits(value)?;
    match exponent + i32::from(scale) {
        shift if shift >= 0 => multiply(digits, 10_i128.checked_pow(shift as u32)?),
        shift => rescale(digits, shift.unsigned_abs().min(MAX_DECIMAL_DIGITS.into()) as u8, 0),
    }
}

/// A finite float as it prints: digits, and the power of ten to multiply them by.
pub fn shortest_digits(value: impl zmij::Float) -> Option<(i128, i32)> {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(value);
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.trim_end_matches('0').len());
    let digits = super::parse_decimal(mantissa.as_bytes(), places as u8)?;
    Some((digits, exponent.parse::<i32>().ok()? - places as i32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rescaling_rounds_half_away_from_zero() {
        let rounded = [149, 150, -149, -150, 0].map(|unscaled| rescale(unscaled, 2, 0).unwrap());
        assert_eq!(rounded, [1, 2, -1, -2, 0]);
        assert_eq!(rescale(1, 0, 37), Some(power_of_ten(37)));
        assert_eq!(rescale(1, 0, 38), None);
    }

    #[test]
    fn a_float_converts_as_it_prints() {
        assert_eq!(from_f64(1.005, 2), Some(101));
        assert_eq!(from_f64(-0.1, 38), Some(-power_of_ten(37)));
        assert_eq!(from_f64(1e37, 0), Some(power_of_ten(37)));
        assert_eq!(from_f64(1e-300, 2), Some(0));
        assert_eq!([1e38, 1e300, f64::NAN, f64::NEG_INFINITY].map(|value| from_f64(value, 0)), [None; 4]);
    }

    #[test]
    fn converts_to_the_nearest_float() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let bound = power_of_ten(random.u8(1..=38));
            let (unscaled, scale) = (random.i128(1 - bound..bound), random.u8(..=38));
            assert_eq!(to_f64(unscaled, scale), format!("{unscaled}e-{scale}").parse::<f64>().unwrap());
        }
    }
}
