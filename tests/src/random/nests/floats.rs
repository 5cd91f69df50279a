//! Float expressions. Whole numbers below 2^24 are exact in any order, fused or not, and never NaN or subnormal.

use super::writer::{Section, Ty, Writer};

/// Whatever is read from memory is at most 2 to this power.
const SMALL: u32 = 5;

/// A whole number of at most 2 to the power `magnitude`.
pub struct Whole {
    pub name: String,
    magnitude: u32,
}

impl Writer {
    pub fn invariant_float(&mut self, ty: Ty) -> String {
        if self.chance(50) {
            return self.pick(&["0.0", "1.0", "-2.0", "3.0", "17.0"]).into();
        }
        self.within(Section::Entry, |writer| writer.value(format!("sitofp i32 %y to {ty}")))
    }

    fn float_element(&mut self, ty: Ty) -> String {
        let wanted = if self.chance(85) { ty } else { self.likely_type() };
        match self.element(wanted) {
            (value, found) if found == ty => value,
            (value, found @ Ty::Int(_)) => self.small_float_of(ty, &value, found),
            (value, found) => {
                self.value(format!("{} {found} {value} to {ty}", if ty.bits() > 32 { "fpext" } else { "fptrunc" }))
            }
        }
    }

    fn small_float_of(&mut self, ty: Ty, integer: &str, from: Ty) -> String {
        let (shift, conversion) = self.pick(&[("ashr", "sitofp"), ("lshr", "uitofp")]);
        let small = self.binary(shift, from, integer, &(from.bits() - SMALL).to_string());
        self.value(format!("{conversion} {from} {small} to {ty}"))
    }

    pub fn float_operand(&mut self, ty: Ty) -> Whole {
        if self.chance(40) {
            Whole { name: self.invariant_float(ty), magnitude: SMALL }
        } else {
            self.whole_float(ty, 0)
        }
    }

    /// Each level multiplies by at most a small number, so two levels stay exact, and so does a
    /// sum of 256 values of one level.
    pub fn whole_float(&mut self, ty: Ty, depth: u32) -> Whole {
        if depth == 0 {
            let is_delayed = self.chance(5);
            let name = if is_delayed { self.recurrence(ty, |it| it.float_element(ty)) } else { self.float_element(ty) };
            return Whole { name, magnitude: SMALL };
        }
        let (lhs, rhs) = (self.whole_float(ty, depth - 1), self.float_operand(ty));
        let (same, product) = (lhs.magnitude, lhs.magnitude + rhs.magnitude);
        let (lhs, rhs) = (lhs.name.as_str(), rhs.name.as_str());
        let (name, magnitude) = match self.rng.u32(..12) {
            0 | 1 => (self.binary("fadd", ty, lhs, rhs), same + 1),
            2 => (self.binary("fsub", ty, rhs, lhs), same + 1),
            3..6 => (self.binary("fmul", ty, lhs, rhs), product),
            6 | 7 => {
                let addend = self.float_operand(ty).name;
                (self.intrinsic("fmuladd", ty, &[lhs, rhs, &addend]), product + 1)
            }
            8 => (self.intrinsic("fabs", ty, &[lhs]), same),
            9 => (self.value(format!("fneg {ty} {lhs}")), same),
            _ => {
                let condition = self.condition();
                (self.select(&condition, ty, lhs, rhs), same)
            }
        };
        Whole { name, magnitude }
    }

    /// One that is rounded, or has a fraction. It fits an `i32`.
    pub fn any_float(&mut self, ty: Ty, depth: u32) -> String {
        const THREE_TENTHS: &str = "0x3FD3333340000000";
        let whole = self.whole_float(ty, depth).name;
        match self.rng.u32(..12) {
            0 => self.binary("fdiv", ty, &whole, "7.0"),
            1 => {
                let size = self.intrinsic("fabs", ty, &[&whole]);
                self.intrinsic("sqrt", ty, &[&size])
            }
            2 => {
                let quarter = self.binary("fmul", ty, &whole, "0.25");
                let name = self.pick(&["floor", "ceil", "trunc", "rint", "round"]);
                self.intrinsic(name, ty, &[&quarter])
            }
            3 => {
                let (initial, step) = (self.invariant_float(ty), if self.chance(80) { "fadd fast" } else { "fadd" });
                let slot = self.variable(ty, &initial);
                let ramp = self.within(Section::Top, |writer| {
                    let now = writer.load(ty, &slot);
                    let next = writer.binary(step, ty, &now, "0.375");
                    writer.store(ty, &next, &slot);
                    next
                });
                self.binary("fadd", ty, &whole, &ramp)
            }
            4..8 => self.binary("fmul", ty, &whole, THREE_TENTHS),
            _ => whole,
        }
    }

    pub fn made_small(&mut self, ty: Ty, value: Whole) -> String {
        if value.magnitude <= SMALL { value.name } else { self.clamped(ty, &value.name) }
    }

    pub fn clamped(&mut self, ty: Ty, value: &str) -> String {
        let uses_intrinsics = self.chance(50);
        let bounds = [("minnum", "fcmp ogt", "32.0"), ("maxnum", "fcmp olt", "-32.0")];
        bounds.iter().fold(value.into(), |value, (name, test, bound)| {
            if uses_intrinsics {
                return self.intrinsic(name, ty, &[&value, bound]);
            }
            let is_beyond = self.binary(test, ty, &value, bound);
            self.select(&is_beyond, ty, bound, &value)
        })
    }
}
