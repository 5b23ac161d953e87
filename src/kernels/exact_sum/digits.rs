//! Numbers with as many binary digits as they need.

use num_bigint::{BigInt, Sign};

/// Among the parts, the place of the terms that are not finite.
const NOT_FINITE: i64 = i64::MAX;

/// A sum in base 2^64. A digit has room for 2^63 terms, so adding carries nothing.
#[derive(Default)]
pub(super) struct Digits {
    lowest_place: i64,
    digits: Vec<i128>,
    /// The sum of the infinities and NaNs.
    not_finite: f64,
}

/// `mantissa * 2^exponent`.
pub(super) struct Exact {
    mantissa: BigInt,
    exponent: i64,
}

impl Digits {
    pub fn is_empty(&self) -> bool {
        self.digits.is_empty() && self.not_finite == 0.0
    }

    pub fn clear(&mut self) {
        self.digits.clear();
        self.not_finite = 0.0;
    }

    pub fn add_product(&mut self, a: f64, b: f64) {
        if !(a.is_finite() && b.is_finite()) {
            return self.not_finite += a * b;
        }
        let ((a, a_exponent), (b, b_exponent)) = (decoded(a), decoded(b));
        let (product, exponent) = (i128::from(a) * i128::from(b), a_exponent + b_exponent);
        let halves = |whole: u128| [whole & u128::from(u64::MAX), whole >> 64];
        for (place, half) in (exponent.div_euclid(64)..).zip(halves(product.unsigned_abs())) {
            let digits = (place..).zip(halves(half << exponent.rem_euclid(64)));
            digits.for_each(|(place, digit)| self.add(place, digit as i128 * product.signum()));
        }
    }

    /// A place, and the low and the high half of its digit.
    pub fn parts(&self) -> impl Iterator<Item = [i64; 3]> {
        let digits = self.placed().map(|(place, digit)| [place, digit as i64, (digit >> 64) as i64]);
        digits.chain((self.not_finite != 0.0).then(|| [NOT_FINITE, self.not_finite.to_bits() as i64, 0]))
    }

    pub fn add_part(&mut self, [place, low, high]: [i64; 3]) {
        match place {
            NOT_FINITE => self.not_finite += f64::from_bits(low as u64),
            _ => self.add(place, i128::from(high) << 64 | i128::from(low as u64)),
        }
    }

    /// A float near it, and a size of which its error is a few roundings. They are NaN where floats cannot say.
    pub fn estimate(&self) -> (f64, f64) {
        let weight = |place: i64| if place.abs() < 14 { power_of_two(64 * place) } else { f64::NAN };
        let terms = self.placed().map(|(place, digit)| digit as f64 * weight(place));
        terms.fold((self.not_finite, 0.0), |(near, size), term| (near + term, size + term.abs()))
    }

    /// The error is the sum, if that is infinite or NaN.
    pub fn exact(&self) -> Result<Exact, f64> {
        if self.not_finite != 0.0 {
            // Which NaN an addition gives depends on the order of its operands.
            return Err(if self.not_finite.is_nan() { f64::NAN } else { self.not_finite });
        }
        let mantissa = self.digits.iter().rev().fold(BigInt::ZERO, |higher, digit| (higher << 64) + digit);
        Ok(Exact { mantissa, exponent: 64 * self.lowest_place })
    }

    fn placed(&self) -> impl Iterator<Item = (i64, i128)> {
        (self.lowest_place..).zip(self.digits.iter().copied()).filter(|&(_, digit)| digit != 0)
    }

    fn add(&mut self, place: i64, amount: i128) {
        if amount == 0 {
            return;
        }
        if self.digits.is_empty() {
            self.lowest_place = place;
        } else if place < self.lowest_place {
            self.digits.splice(..0, (place..self.lowest_place).map(|_| 0));
            self.lowest_place = place;
        }
        let position = (place - self.lowest_place) as usize;
        self.digits.resize(self.digits.len().max(position + 1), 0);
        self.digits[position] += amount;
    }
}

impl Exact {
    /// `value` is finite.
    pub fn of(value: f64) -> Self {
        let (mantissa, exponent) = decoded(value);
        Self { mantissa: mantissa.into(), exponent }
    }

    pub fn plus(self, other: Self) -> Self {
        let exponent = self.exponent.min(other.exponent);
        let [a, b] = [self, other].map(|term| term.mantissa << (term.exponent - exponent));
        Self { mantissa: a + b, exponent }
    }

    pub fn times(&self, other: &Self) -> Self {
        Self { mantissa: &self.mantissa * &other.mantissa, exponent: self.exponent + other.exponent }
    }

    /// The nearest float, and of two the even one.
    pub fn rounded(&self) -> f64 {
        let (size, Some(zeros)) = (self.mantissa.magnitude(), self.mantissa.trailing_zeros()) else { return 0.0 };
        // The exponent of the float's last digit.
        let last = (self.exponent + size.bits() as i64 - i64::from(f64::MANTISSA_DIGITS)).max(LEAST_EXPONENT);
        let dropped = last - self.exponent;
        let kept = if dropped > 0 { size >> dropped } else { size << -dropped }.iter_u64_digits().next().unwrap_or(0);
        let is_up = dropped > 0 && size.bit(dropped as u64 - 1) && (kept % 2 == 1 || zeros < dropped as u64 - 1);
        let half = last.min(2046) / 2;
        let rounded = (kept + u64::from(is_up)) as f64 * power_of_two(half) * power_of_two(last.min(2046) - half);
        if self.mantissa.sign() == Sign::Minus { -rounded } else { rounded }
    }
}

const LEAST_EXPONENT: i64 = -1074;

/// The mantissa and the exponent of a finite float.
fn decoded(value: f64) -> (i64, i64) {
    let (biased, fraction) = ((value.to_bits() >> 52 & 0x7ff) as i64, (value.to_bits() & ((1 << 52) - 1)) as i64);
    let size = fraction | i64::from(biased > 0) << 52;
    (if value < 0.0 { -size } else { size }, if size == 0 { 0 } else { LEAST_EXPONENT + (biased - 1).max(0) })
}

/// For exponents from -1022 to 1023.
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
