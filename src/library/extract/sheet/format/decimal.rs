//! A number in decimal digits. Excel rounds these and not the binary value, so that 1.005 becomes 1.01.

/// Up to here a float holds every whole number exactly.
pub const EXACT: f64 = (1u64 << 53) as f64;

/// A number without a sign: 0.`digits` times ten to the power of `point`.
#[derive(Clone)]
pub struct Decimal {
    /// The digits in ASCII, with no zero at either end, so zero has none.
    digits: Vec<u8>,
    point: i32,
}

impl Decimal {
    /// Keeps the 15 digits that Excel keeps, or all 16 of a long id.
    pub fn new(value: f64) -> Decimal {
        let precision = if (1e15..EXACT).contains(&value.abs()) { 15 } else { 14 };
        let text = format!("{:.precision$e}", value.abs());
        let (digits, exponent) = text.split_once('e').unwrap_or_default();
        let digits = digits.trim_end_matches(['0', '.']).bytes().filter(u8::is_ascii_digit).collect();
        Decimal { digits, point: exponent.parse().unwrap_or(0) + 1 }
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    pub(super) fn significant_digits(&self) -> usize {
        self.digits.len()
    }

    /// Returns the power of ten of its first digit.
    pub(super) fn exponent(&self) -> i32 {
        if self.is_zero() { 0 } else { self.point - 1 }
    }

    pub(super) fn times_ten_to(self, power: i32) -> Decimal {
        Decimal { point: self.point + power, ..self }
    }

    /// Rounds to this many decimal places, and halves upwards.
    pub(super) fn rounded(mut self, places: i32) -> Decimal {
        let Ok(kept) = usize::try_from(self.point + places) else { return Decimal::new(0.0) };
        let goes_up = self.digits.get(kept).is_some_and(|next| *next >= b'5');
        self.digits.truncate(kept);
        while self.digits.pop_if(|last| *last == if goes_up { b'9' } else { b'0' }).is_some() {}
        match self.digits.last_mut() {
            Some(last) if goes_up => *last += 1,
            None if goes_up => return Decimal { digits: vec![b'1'], point: self.point + 1 },
            _ => {}
        }
        self
    }

    /// Returns the digits before the point, which are none for less than one.
    pub fn whole(&self) -> String {
        if self.is_zero() { String::new() } else { (0..self.point).map(|index| self.digit(index)).collect() }
    }

    /// Returns the digits after the point, up to the last that is not zero.
    pub fn fraction(&self) -> String {
        if self.is_zero() {
            String::new()
        } else {
            (self.point..self.digits.len() as i32).map(|index| self.digit(index)).collect()
        }
    }

    fn digit(&self, index: i32) -> char {
        usize::try_from(index).ok().and_then(|index| self.digits.get(index)).map_or('0', |digit| char::from(*digit))
    }
}
