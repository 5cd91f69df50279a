//! Variables that gather something over the loop, and are used after it.

use super::writer::{Section, Ty, Writer};

impl Writer {
    pub fn write_reduction(&mut self, ty: Ty, is_sum: bool) {
        if ty.is_float() {
            return self.write_float_reduction(ty, is_sum);
        }
        let kind = self.rng.u32(..if is_sum { 10 } else { 20 });
        let bits = if kind < 10 { self.pick(&[ty.bits(), 32, 32, 32, 64]).max(ty.bits()) } else { ty.bits() };
        let (narrow, ty, initial) = (ty.bits(), Ty::Int(bits), self.invariant(bits));
        let slot = self.variable(ty, &initial);
        let old = self.load(ty, &slot);
        let new = match kind {
            0..10 => {
                let (op, term) = (self.pick(&["add", "add", "add", "add", "sub"]), self.term(narrow, bits));
                let sum = self.binary(op, ty, &old, &term);
                if self.chance(15) {
                    let second = self.term(narrow, bits);
                    self.binary("add", ty, &second, &sum)
                } else {
                    sum
                }
            }
            10..13 => self.bitwise_or_product(ty, &old),
            13..17 => {
                let (name, value) = (self.pick(&["smin", "smax", "umin", "umax"]), self.integer(bits, 1));
                self.extreme(name, ty, &old, &value)
            }
            17 | 18 => {
                let (found, any, position) = (self.rare_condition(), self.invariant(bits), self.position(bits));
                let mark = self.pick(&[&any, &any, &position]);
                self.select(&found, ty, mark, &old)
            }
            _ => self.integer(bits, 1),
        };
        self.store(ty, &new, &slot);
        self.observe_variable(&slot, ty);
    }

    /// What a sum adds, from data that may be narrower.
    fn term(&mut self, narrow: u32, bits: u32) -> String {
        let is_signed = self.chance(60);
        match self.rng.u32(..8) {
            0..3 => {
                let width = self.pick(&[bits, bits.min(32).max(narrow)]);
                let [lhs, rhs] = [(); 2].map(|()| self.widened(narrow, width, is_signed));
                let product = self.binary("mul", Ty::Int(width), &lhs, &rhs);
                self.resize(&product, width, bits, is_signed)
            }
            3 if narrow < bits => self.absolute_difference(narrow, bits, is_signed),
            4 => {
                let condition = self.condition();
                self.resize(&condition, 1, bits, false)
            }
            _ => {
                let depth = self.rng.u32(..2);
                let value = self.integer(narrow, depth);
                self.resize(&value, narrow, bits, is_signed)
            }
        }
    }

    /// The operand is shaped so that the result does not settle at once.
    fn bitwise_or_product(&mut self, ty: Ty, old: &str) -> String {
        let (op, value) = (self.pick(&["xor", "mul", "or", "and"]), self.integer(ty.bits(), 1));
        let operand = match op {
            "xor" => value,
            "mul" => self.binary("or", ty, &value, "1"),
            _ => {
                let is_rare = self.rare_condition();
                self.select(&is_rare, ty, &value, if op == "or" { "0" } else { "-1" })
            }
        };
        self.binary(op, ty, old, &operand)
    }

    fn write_float_reduction(&mut self, ty: Ty, is_sum: bool) {
        let initial = self.invariant_float(ty);
        let slot = self.variable(ty, &initial);
        let old = self.load(ty, &slot);
        let kind = if is_sum { 1 } else { self.rng.u32(..12) };
        let must_stay_in_order = kind == 0 && !self.has_hints;
        let new = match kind {
            _ if must_stay_in_order => {
                let term = self.any_float(ty, 1);
                self.binary("fadd", ty, &old, &term)
            }
            0..5 => {
                let (op, term) = (self.pick(&["fadd fast", "fadd reassoc nsz", "fsub fast"]), self.whole_float(ty, 1));
                self.binary(op, ty, &old, &term.name)
            }
            5 | 6 => {
                let [lhs, rhs] = [(); 2].map(|()| self.whole_float(ty, 0).name);
                self.intrinsic("fast fmuladd", ty, &[&lhs, &rhs, &old])
            }
            7 => {
                let condition = self.condition();
                let sign = self.select(&condition, ty, "-1.0", "1.0");
                self.binary("fmul fast", ty, &old, &sign)
            }
            8 | 9 => {
                let (name, value) = (self.pick(&["nnan nsz minnum", "fast maxnum"]), self.whole_float(ty, 1));
                self.intrinsic(name, ty, &[&old, &value.name])
            }
            _ => {
                let (test, value) = (self.pick(&["fcmp fast olt", "fcmp fast ogt"]), self.whole_float(ty, 1).name);
                let is_better = self.binary(test, ty, &value, &old);
                self.value(format!("select fast i1 {is_better}, {ty} {value}, {ty} {old}"))
            }
        };
        self.store(ty, &new, &slot);
        // The sign of a zero is free under `nsz`, and a conversion drops it.
        let (op, integer) = if must_stay_in_order { ("bitcast", Ty::Int(ty.bits())) } else { ("fptosi", Ty::Int(32)) };
        let result = self.within(Section::After, |writer| {
            let last = writer.load(ty, &slot);
            writer.value(format!("{op} {ty} {last} to {integer}"))
        });
        self.observe(&result, integer);
    }
}
