//! Linear inequalities over whole numbers, and Fourier–Motzkin elimination.

pub const MAX_VARIABLES: usize = 20;
/// An inequality that does not fit is dropped, which only loses knowledge.
const MAX_ROWS: usize = 128;

/// A set of the assumptions that something was derived from.
pub type Premises = u64;

/// A constant plus multiples of variables.
#[derive(Clone, Copy)]
pub struct Sum {
    factors: [i32; MAX_VARIABLES],
    constant: i128,
}

/// `sum <= 0`.
#[derive(Clone, Copy)]
pub struct Row {
    pub sum: Sum,
    pub premises: Premises,
}

impl Sum {
    pub fn constant(constant: i128) -> Self {
        Self { factors: [0; MAX_VARIABLES], constant }
    }

    pub fn variable(index: usize) -> Self {
        let mut sum = Self::constant(0);
        sum.factors[index] = 1;
        sum
    }

    pub fn plus_multiple(mut self, other: &Self, times: i32) -> Option<Self> {
        for (factor, other) in self.factors.iter_mut().zip(other.factors) {
            *factor = factor.checked_add(other.checked_mul(times)?)?;
        }
        self.constant = self.constant.checked_add(other.constant.checked_mul(times.into())?)?;
        Some(self)
    }

    pub fn times(&self, times: i32) -> Option<Self> {
        Self::constant(0).plus_multiple(self, times)
    }

    pub fn minus(self, other: &Self) -> Option<Self> {
        self.plus_multiple(other, -1)
    }

    pub fn offset(self, by: i128) -> Option<Self> {
        Some(Self { constant: self.constant.checked_add(by)?, ..self })
    }

    /// `2x + 1 <= 0` is `x + 1 <= 0`, since x is whole.
    fn reduced(mut self) -> Self {
        if self.factors.iter().any(|factor| factor.unsigned_abs() == 1) {
            return self;
        }
        let divisor = self.factors.iter().fold(0, |divisor, factor| num_integer::gcd(divisor, factor.unsigned_abs()));
        if let Ok(divisor @ 2..) = i32::try_from(divisor) {
            self.factors = self.factors.map(|factor| factor / divisor);
            self.constant = -self.constant.saturating_neg().div_euclid(divisor.into());
        }
        self
    }
}

/// What some rows that no numbers satisfy were derived from.
pub fn contradiction(given: &[Row]) -> Option<Premises> {
    let mut rows = Vec::with_capacity(given.len());
    if let Some(premises) = given.iter().find_map(|&row| include(&mut rows, row)) {
        return Some(premises);
    }
    let mut bounds = Vec::new();
    while let Some(variable) = cheapest_variable(&rows) {
        bounds.clear();
        bounds.extend(rows.extract_if(.., |row| row.sum.factors[variable] != 0));
        for upper in bounds.iter().filter(|row| row.sum.factors[variable] > 0) {
            for lower in bounds.iter().filter(|row| row.sum.factors[variable] < 0) {
                if let Some(premises) = without(variable, upper, lower).and_then(|row| include(&mut rows, row)) {
                    return Some(premises);
                }
            }
        }
    }
    None
}

fn without(variable: usize, upper: &Row, lower: &Row) -> Option<Row> {
    let times = lower.sum.factors[variable].checked_neg()?;
    let scaled = if times == 1 { upper.sum } else { upper.sum.times(times)? };
    let sum = scaled.plus_multiple(&lower.sum, upper.sum.factors[variable])?;
    Some(Row { sum, premises: upper.premises | lower.premises })
}

/// Keeps the stronger of two rows with the same factors. Returns the premises of a row that is false by itself.
fn include(rows: &mut Vec<Row>, row: Row) -> Option<Premises> {
    if row.sum.factors == [0; MAX_VARIABLES] {
        return (row.sum.constant > 0).then_some(row.premises);
    }
    let row = Row { sum: row.sum.reduced(), ..row };
    let has_room = rows.len() < MAX_ROWS;
    // Most rows differ in their first few factors, and comparing all of them is a call.
    let is_parallel = |known: &Sum| known.factors[..4] == row.sum.factors[..4] && known.factors == row.sum.factors;
    match rows.iter_mut().find(|known| is_parallel(&known.sum)) {
        Some(known) if known.sum.constant < row.sum.constant => *known = row,
        None if has_room => rows.push(row),
        _ => {}
    }
    None
}

/// The one whose elimination makes the fewest rows.
fn cheapest_variable(rows: &[Row]) -> Option<usize> {
    let mut counts = [(0u32, 0u32); MAX_VARIABLES];
    for row in rows {
        for ((uppers, lowers), factor) in counts.iter_mut().zip(row.sum.factors) {
            *uppers += u32::from(factor > 0);
            *lowers += u32::from(factor < 0);
        }
    }
    (0..MAX_VARIABLES).filter(|&index| counts[index] != (0, 0)).min_by_key(|&index| counts[index].0 * counts[index].1)
}
