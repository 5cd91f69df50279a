//! Integer expressions and conditions. None is ever poison.

use super::writer::{Section, Ty, Writer};

impl Writer {
    pub fn invariant(&mut self, bits: u32) -> String {
        if self.chance(50) {
            let any = self.rng.i32(-128..128);
            return self.pick(&[0, 1, -1, 3, 100, any, any]).to_string();
        }
        let parameter = self.pick(&["%x", "%x", "%y"]);
        self.within(Section::Entry, |writer| writer.resize(parameter, 32, bits, true))
    }

    /// An element, converted if no array of this width is to be had.
    pub fn integer_element(&mut self, bits: u32) -> String {
        let wanted = if self.chance(85) { Ty::Int(bits) } else { self.likely_type() };
        let (value, ty) = self.element(wanted);
        if ty.is_float() {
            return self.value(format!("fptosi {ty} {value} to i{bits}"));
        }
        let is_signed = self.chance(50);
        self.resize(&value, ty.bits(), bits, is_signed)
    }

    pub fn integer(&mut self, bits: u32, depth: u32) -> String {
        let ty = Ty::Int(bits);
        if depth == 0 {
            return match self.rng.u32(..24) {
                0 => self.position(bits),
                1 => self.induction(bits),
                2 => self.recurrence(ty, |writer| writer.integer_element(bits)),
                _ => self.integer_element(bits),
            };
        }
        let kind = self.rng.u32(..40);
        if kind < 9 && bits < 64 {
            return self.idiom(bits);
        }
        if kind == 9 {
            let float = self.any_float(Ty::Float(32), depth - 1);
            let wide = self.value(format!("fptosi float {float} to i32"));
            return self.resize(&wide, 32, bits, true);
        }
        let lhs = self.integer(bits, depth - 1);
        match kind {
            10..13 => {
                let (op, amount) = (self.pick(&["shl", "lshr", "ashr"]), self.shift_amount(bits));
                self.binary(op, ty, &lhs, &amount)
            }
            13..17 => {
                let (condition, rhs) = (self.condition(), self.operand(bits));
                self.select(&condition, ty, &lhs, &rhs)
            }
            17 | 18 => {
                let condition = self.condition();
                self.guarded(&condition, ty, &lhs, |writer| writer.integer(bits, depth - 1))
            }
            19..23 if !self.is_plain => self.division(ty, &lhs),
            19..26 => self.integer_intrinsic(ty, &lhs),
            _ => {
                let (op, rhs) =
                    (self.pick(&["add", "add", "sub", "mul", "mul", "and", "or", "xor"]), self.operand(bits));
                self.binary(op, ty, &lhs, &rhs)
            }
        }
    }

    fn operand(&mut self, bits: u32) -> String {
        if self.chance(40) { self.invariant(bits) } else { self.integer(bits, 0) }
    }

    fn shift_amount(&mut self, bits: u32) -> String {
        if self.chance(60) {
            return self.rng.u32(1..bits).to_string();
        }
        let any = self.operand(bits);
        self.binary("and", Ty::Int(bits), &any, &(bits - 1).to_string())
    }

    /// By a constant, or by data under a test that keeps it from trapping.
    fn division(&mut self, ty: Ty, dividend: &str) -> String {
        let op = self.pick(&["udiv", "sdiv", "urem", "srem"]);
        if self.chance(60) {
            let divisor = self.pick(&["2", "3", "7", "8", "10", "127"]);
            return self.binary(op, ty, dividend, divisor);
        }
        let divisor = self.operand(ty.bits());
        let is_safe = self.binary(if op.starts_with('u') { "icmp ne" } else { "icmp sgt" }, ty, &divisor, "0");
        self.guarded(&is_safe, ty, dividend, |writer| writer.binary(op, ty, dividend, &divisor))
    }

    fn integer_intrinsic(&mut self, ty: Ty, value: &str) -> String {
        let rhs = self.operand(ty.bits());
        match self.rng.u32(..if self.is_plain { 7 } else { 10 }) {
            0..3 => {
                let name = self.pick(&["smin", "smax", "umin", "umax"]);
                self.extreme(name, ty, value, &rhs)
            }
            3..6 => {
                let name = self.pick(&["sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"]);
                self.intrinsic(name, ty, &[value, &rhs])
            }
            6 | 7 => {
                let name = self.pick(&["abs", "abs", "abs", "ctlz", "cttz"]);
                self.intrinsic(name, ty, &[value, "false"])
            }
            8 => {
                let name = self.pick(&["ctpop", "bitreverse", if ty.bits() > 8 { "bswap" } else { "ctpop" }]);
                self.intrinsic(name, ty, &[value])
            }
            _ => {
                let (name, amount) = (self.pick(&["fshl", "fshr"]), self.shift_amount(ty.bits()));
                let low = self.pick(&[value, &rhs]);
                self.intrinsic(name, ty, &[value, low, &amount])
            }
        }
    }

    /// `smin` or one of its kind, as the intrinsic or as a comparison.
    pub fn extreme(&mut self, name: &str, ty: Ty, lhs: &str, rhs: &str) -> String {
        if self.chance(40) {
            return self.intrinsic(name, ty, &[lhs, rhs]);
        }
        let test = format!("icmp {}{}", &name[..1], if name.ends_with("min") { "lt" } else { "gt" });
        let holds = self.binary(&test, ty, lhs, rhs);
        self.select(&holds, ty, lhs, rhs)
    }

    fn induction(&mut self, bits: u32) -> String {
        let (ty, initial, step) = (Ty::Int(bits), self.invariant(bits), self.invariant(bits));
        let slot = self.variable(ty, &initial);
        let (now, next) = self.within(Section::Top, |writer| {
            let now = writer.load(ty, &slot);
            let next = writer.binary("add", ty, &now, &step);
            writer.store(ty, &next, &slot);
            (now, next)
        });
        if self.chance(40) {
            self.observe_variable(&slot, ty);
        }
        if self.chance(20) {
            let previous = self.variable(ty, "0");
            self.within(Section::Top, |writer| writer.store(ty, &now, &previous));
            self.observe_variable(&previous, ty);
        }
        self.pick(&[now, next])
    }

    /// What `compute` gave one iteration ago, or two.
    pub fn recurrence(&mut self, ty: Ty, compute: impl FnOnce(&mut Self) -> String) -> String {
        let section = self.pick(&[Section::Top, Section::Top, Section::Latch]);
        let mut value = self.within(section, compute);
        for _ in 0..self.pick(&[1, 1, 1, 2]) {
            let initial = if ty.is_float() { self.invariant_float(ty) } else { self.invariant(ty.bits()) };
            let slot = self.variable(ty, &initial);
            let old = self.within(Section::Top, |writer| writer.load(ty, &slot));
            self.within(Section::Latch, |writer| writer.store(ty, &value, &slot));
            if !ty.is_float() && self.chance(30) {
                self.observe_variable(&slot, ty);
            }
            value = old;
        }
        value
    }

    pub fn condition(&mut self) -> String {
        let test = match self.likely_type() {
            ty @ Ty::Int(bits) => {
                let predicate = self.pick(&["slt", "sgt", "sgt", "sle", "sge", "ult", "ugt", "ule", "uge", "eq", "ne"]);
                let (mut lhs, mut rhs) = (self.integer(bits, 0), self.operand(bits));
                if predicate.len() == 2 {
                    [lhs, rhs] = [lhs, rhs].map(|side| self.binary("and", ty, &side, "3"));
                }
                self.binary(&format!("icmp {predicate}"), ty, &lhs, &rhs)
            }
            ty => {
                let predicate = self.pick(&["olt", "ogt", "ole", "oge", "ult", "uge", "une", "oeq", "one"]);
                let (lhs, rhs) = (self.whole_float(ty, 0), self.float_operand(ty));
                self.binary(&format!("fcmp {predicate}"), ty, &lhs.name, &rhs.name)
            }
        };
        if !self.chance(12) {
            return test;
        }
        if self.chance(50) {
            let (op, other) = (self.pick(&["and", "or", "xor"]), self.condition());
            return self.binary(op, Ty::Int(1), &test, &other);
        }
        let flag = self.value("icmp sgt i32 %y, 0".into());
        self.select(&test, Ty::Int(1), &flag, "false")
    }

    /// Holds in few iterations, and in many runs in none.
    pub fn rare_condition(&mut self) -> String {
        let bits = self.theme.bits();
        let value = self.integer_element(bits);
        let low = self.binary("and", Ty::Int(bits), &value, "31");
        self.binary("icmp eq", Ty::Int(bits), &low, "13")
    }
}
