//! Circuits of single bits, in which equal gates are one gate.

use std::ops::Not;

use passlens_ir::IndexSet;

/// The output of a gate, inverted if the lowest bit is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Wire(u32);

pub type Word = Vec<Wire>;

impl Wire {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn gate(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_inverted(self) -> bool {
        self.0 & 1 != 0
    }

    pub fn inverted_if(self, condition: bool) -> Self {
        Self(self.0 ^ u32::from(condition))
    }

    fn plain(self) -> Self {
        Self(self.0 & !1)
    }
}

impl Not for Wire {
    type Output = Self;

    fn not(self) -> Self {
        self.inverted_if(true)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Gate {
    False,
    Input(u32),
    And([Wire; 2]),
    Xor([Wire; 2]),
    Choose([Wire; 3]),
    Majority([Wire; 3]),
}

impl Gate {
    pub fn inputs(&self) -> &[Wire] {
        match self {
            Self::False | Self::Input(_) => &[],
            Self::And(inputs) | Self::Xor(inputs) => inputs,
            Self::Choose(inputs) | Self::Majority(inputs) => inputs,
        }
    }
}

pub struct Circuit {
    /// Each after its inputs.
    pub gates: IndexSet<Gate>,
}

impl Circuit {
    pub fn new() -> Self {
        Self { gates: [Gate::False].into_iter().collect() }
    }

    fn gate(&mut self, gate: Gate) -> Wire {
        Wire(2 * self.gates.insert_full(gate).0 as u32)
    }

    pub fn inputs(&mut self, width: u32) -> Word {
        (0..width).map(|_| self.gate(Gate::Input(self.gates.len() as u32))).collect()
    }

    pub fn and(&mut self, a: Wire, b: Wire) -> Wire {
        match (a.min(b), a.max(b)) {
            (a, b) if a == Wire::FALSE || a == !b => Wire::FALSE,
            (a, b) if a == Wire::TRUE || a == b => b,
            (a, b) => self.gate(Gate::And([a, b])),
        }
    }

    pub fn or(&mut self, a: Wire, b: Wire) -> Wire {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        let plain = match (a.min(b).plain(), a.max(b).plain()) {
            (a, b) if a == b => Wire::FALSE,
            (Wire::FALSE, b) => b,
            (a, b) => self.gate(Gate::Xor([a, b])),
        };
        plain.inverted_if(a.is_inverted() != b.is_inverted())
    }

    pub fn choose(&mut self, condition: Wire, a: Wire, b: Wire) -> Wire {
        match () {
            _ if condition.is_inverted() => self.choose(!condition, b, a),
            _ if condition == Wire::FALSE || a == b => b,
            _ if a == !b => self.xor(condition, b),
            _ if a == Wire::TRUE || a == condition => self.or(condition, b),
            _ if a == Wire::FALSE || a == !condition => self.and(!condition, b),
            _ if b == Wire::TRUE || b == !condition => self.or(!condition, a),
            _ if b == Wire::FALSE || b == condition => self.and(condition, a),
            _ if a.is_inverted() => !self.gate(Gate::Choose([condition, !a, !b])),
            _ => self.gate(Gate::Choose([condition, a, b])),
        }
    }

    fn majority(&mut self, mut inputs: [Wire; 3]) -> Wire {
        inputs.sort_unstable();
        match inputs {
            [Wire::FALSE, b, c] => self.and(b, c),
            [Wire::TRUE, b, c] => self.or(b, c),
            [a, b, c] if a.gate() == b.gate() => {
                if a == b {
                    a
                } else {
                    c
                }
            }
            [a, b, c] if b.gate() == c.gate() => {
                if b == c {
                    b
                } else {
                    a
                }
            }
            [a, b, c] if a.is_inverted() => !self.gate(Gate::Majority([!a, !b, !c])),
            _ => self.gate(Gate::Majority(inputs)),
        }
    }

    pub fn zip(&mut self, a: &[Wire], b: &[Wire], mut gate: impl FnMut(&mut Self, Wire, Wire) -> Wire) -> Word {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    pub fn equal(&mut self, a: &[Wire], b: &[Wire]) -> Wire {
        let differences = self.zip(a, b, Self::xor);
        differences.into_iter().fold(Wire::TRUE, |all, difference| self.and(all, !difference))
    }

    pub fn below(&mut self, a: &[Wire], b: &[Wire]) -> Wire {
        a.iter().zip(b).fold(Wire::FALSE, |borrow, (&a, &b)| self.majority([!a, b, borrow]))
    }

    /// Adds or subtracts in place, and gives the carry.
    pub fn accumulate(&mut self, sum: &mut [Wire], addend: &[Wire], subtract: bool) -> Wire {
        let mut carry = Wire::FALSE.inverted_if(subtract);
        for (sum, addend) in sum.iter_mut().zip(addend) {
            let (a, b) = (*sum, addend.inverted_if(subtract));
            let half = self.xor(a, b);
            (*sum, carry) = (self.xor(half, carry), self.majority([a, b, carry]));
        }
        carry
    }

    pub fn multiply(&mut self, a: &[Wire], b: &[Wire]) -> Word {
        let mut product = vec![Wire::FALSE; a.len()];
        let is_constant = b.iter().all(|wire| wire.gate() == 0);
        let mut carry = false;
        for (index, &bit) in b.iter().enumerate() {
            if !is_constant {
                let row = self.zip(&a[..a.len() - index], &vec![bit; a.len()], Self::and);
                self.accumulate(&mut product[index..], &row, false);
            } else if (bit == Wire::TRUE) != carry {
                // A run of ones is one subtraction and one addition.
                carry = b.get(index + 1) == Some(&Wire::TRUE);
                self.accumulate(&mut product[index..], a, carry);
            }
        }
        product
    }

    /// The quotient and the remainder, by long division.
    pub fn divide(&mut self, dividend: &[Wire], divisor: &[Wire]) -> (Word, Word) {
        let (mut quotient, mut remainder) = (dividend.to_vec(), dividend.to_vec());
        let mut too_large = vec![Wire::FALSE; divisor.len() + 1];
        for index in (0..divisor.len()).rev() {
            too_large[index] = self.or(too_large[index + 1], divisor[index]);
        }
        for index in (0..dividend.len()).rev() {
            let mut difference = remainder[index..].to_vec();
            let has_room = self.accumulate(&mut difference, divisor, true);
            let fits = self.and(has_room, !too_large[difference.len()]);
            let kept = self.zip(&difference, &remainder[index..], |circuit, a, b| circuit.choose(fits, a, b));
            remainder[index..].copy_from_slice(&kept);
            quotient[index] = fits;
        }
        (quotient, remainder)
    }

    pub fn shift_right(&mut self, mut value: Word, amount: &[Wire], fill: Wire) -> Word {
        let mut overshoots = Wire::FALSE;
        for (index, &bit) in amount.iter().enumerate() {
            if index >= 31 || 1 << index >= value.len() {
                overshoots = self.or(overshoots, bit);
                continue;
            }
            for position in 0..value.len() {
                value[position] =
                    self.choose(bit, *value.get(position + (1 << index)).unwrap_or(&fill), value[position]);
            }
        }
        value.into_iter().map(|wire| self.choose(overshoots, fill, wire)).collect()
    }

    /// The output of every gate, given those of the inputs.
    pub fn simulate(&self, input: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut values: Vec<bool> = Vec::with_capacity(self.gates.len());
        for (index, gate) in self.gates.iter().enumerate() {
            let read = |wire: Wire| values[wire.gate()] != wire.is_inverted();
            values.push(match *gate {
                Gate::False => false,
                Gate::Input(_) => input(index),
                Gate::And([a, b]) => read(a) && read(b),
                Gate::Xor([a, b]) => read(a) != read(b),
                Gate::Choose([condition, a, b]) => read(if read(condition) { a } else { b }),
                Gate::Majority([a, b, c]) => read(if read(a) == read(b) { a } else { c }),
            });
        }
        values
    }
}
