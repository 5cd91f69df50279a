//! What C writes in a wider type, and a vector unit does in one instruction.

use super::writer::{Ty, Writer};

impl Writer {
    pub fn widened(&mut self, narrow: u32, wide: u32, is_signed: bool) -> String {
        let value = if self.chance(12) { self.invariant(narrow) } else { self.integer_element(narrow) };
        // A few mix the signs, and so only look like the idiom.
        let is_signed = is_signed != self.chance(5);
        self.resize(&value, narrow, wide, is_signed)
    }

    pub fn absolute_difference(&mut self, narrow: u32, wide: u32, is_signed: bool) -> String {
        let (ty, [lhs, rhs]) = (Ty::Int(wide), [(); 2].map(|()| self.widened(narrow, wide, is_signed)));
        let difference = self.binary("sub nsw", ty, &lhs, &rhs);
        if self.chance(60) {
            return self.intrinsic("abs", ty, &[&difference, "false"]);
        }
        let (is_greater, opposite) = (self.binary("icmp sgt", ty, &lhs, &rhs), self.binary("sub nsw", ty, &rhs, &lhs));
        self.select(&is_greater, ty, &difference, &opposite)
    }

    pub fn idiom(&mut self, bits: u32) -> String {
        let (wide, is_signed, kind) = ((2 * bits).max(32), self.chance(55), self.rng.u32(..9));
        let (ty, shift) = (Ty::Int(wide), if is_signed { "ashr" } else { "lshr" });
        let mut combine = |op: &str, narrow: u32| {
            let [lhs, rhs] = [(); 2].map(|()| self.widened(narrow, wide, is_signed));
            self.binary(op, ty, &lhs, &rhs)
        };
        let result = match kind {
            0 | 1 => {
                let exact = combine(["add nsw", "sub nsw"][kind as usize], bits);
                self.saturated(ty, &exact, bits, is_signed)
            }
            2 | 3 => {
                let exact = combine(["add nsw", "sub nsw"][kind as usize - 2], bits);
                let rounding = self.pick(&["0", "1"]);
                let rounded = self.binary("add nsw", ty, &exact, rounding);
                self.binary(shift, ty, &rounded, "1")
            }
            4 | 5 => {
                let product = combine("mul", bits);
                self.fixed_point(ty, &product, bits, is_signed)
            }
            6 => combine("mul", (bits / 2).max(8)),
            7 => self.absolute_difference(bits, wide, is_signed),
            _ => {
                let (value, amount) = (self.integer_element(2 * bits), self.pick(&[0, 0, 3, bits - 1]));
                let value = self.resize(&value, 2 * bits, wide, true);
                let scaled = self.binary("ashr", ty, &value, &amount.to_string());
                self.saturated(ty, &scaled, bits, is_signed)
            }
        };
        self.resize(&result, wide, bits, is_signed)
    }

    /// The high half of a product or of its double, perhaps rounded and saturated.
    fn fixed_point(&mut self, ty: Ty, product: &str, bits: u32, is_signed: bool) -> String {
        let amount = bits - self.rng.u32(..2);
        let rounding = if self.chance(30) { 1u64 << (amount - 1) } else { 0 };
        let rounded = self.binary("add", ty, product, &rounding.to_string());
        let high = self.binary(if is_signed { "ashr" } else { "lshr" }, ty, &rounded, &amount.to_string());
        if self.chance(50) { self.saturated(ty, &high, bits, is_signed) } else { high }
    }

    /// A few have a bound that is off by one.
    fn saturated(&mut self, ty: Ty, value: &str, bits: u32, is_signed: bool) -> String {
        let least = if is_signed { -1i64 << (bits - 1) } else { 0 };
        let greatest = least + (1 << bits) - 1;
        let mut bounds = [("smax", least + i64::from(self.chance(6))), ("smin", greatest - i64::from(self.chance(6)))];
        self.rng.shuffle(&mut bounds);
        bounds.iter().fold(value.into(), |value, (name, bound)| self.extreme(name, ty, &value, &bound.to_string()))
    }
}
