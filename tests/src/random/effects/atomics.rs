//! Atomic accesses of integers and floats, in every ordering, by one thread.

use super::Effects;
use crate::random::builder::{Builder, Ty, Value};

const LOAD_ORDERINGS: [&str; 4] = ["unordered", "monotonic", "acquire", "seq_cst"];
const STORE_ORDERINGS: [&str; 4] = ["unordered", "monotonic", "release", "seq_cst"];
const UPDATE_ORDERINGS: [&str; 5] = ["monotonic", "acquire", "release", "acq_rel", "seq_cst"];
#[rustfmt::skip]
const INTEGER_UPDATES: [&str; 15] = [
    "xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "uinc_wrap", "udec_wrap",
    "usub_cond", "usub_sat",
];
const FLOAT_UPDATES: [&str; 7] = ["xchg", "fadd", "fsub", "fmax", "fmin", "fmaximum", "fminimum"];

impl Builder<'_> {
    pub(super) fn atomic_accesses(&mut self, effects: Effects) -> Value {
        let bits = self.pick(&[8, 16, 16, 32, 32, 32, 64, 64, 64, 128]).min(effects.max_atomic_bits);
        let mut ty = Ty::int(bits);
        if let Some(name) =
            [(16, "half"), (32, "float"), (64, "double")].iter().find(|it| it.0 == bits).filter(|_| self.chance(40))
        {
            ty = ty.with_float(name.1);
        }
        // The cell lies between two others, which must stay as they are.
        let (whole, size) = (Ty::int(3 * bits), bits / 8);
        let memory = if self.chance(50) { self.global(whole) } else { self.local(format!("{whole}, align 16")) };
        let neighbours = self.constant(whole);
        self.line(&format!("store {neighbours}, ptr {memory}, align {size}"));
        let cell = self.named(&format!("getelementptr inbounds i8, ptr {memory}, i32 {size}"));
        let start = self.operand(ty);
        self.atomic_store(&start, &cell);
        for _ in 0..self.rng.u32(1..4) {
            let operand = self.operand(ty);
            let seen = match self.rng.u32(..10) {
                0 => {
                    let (scope, ordering) = (self.scope(), self.pick(&UPDATE_ORDERINGS[1..]));
                    self.line(&format!("fence{scope} {ordering}"));
                    self.atomic_load(ty, &cell)
                }
                1 => {
                    self.atomic_store(&operand, &cell);
                    continue;
                }
                2..5 if ty.float.is_none() => {
                    let expected = if self.chance(60) { start.clone() } else { self.operand(ty) };
                    self.compare_and_exchange(&cell, &expected, &operand)
                }
                _ => {
                    let name = self.pick(if ty.float.is_some() { &FLOAT_UPDATES[..] } else { &INTEGER_UPDATES });
                    let (scope, ordering) = (self.scope(), self.pick(&UPDATE_ORDERINGS));
                    self.emit(ty, &format!("atomicrmw {name} ptr {cell}, {operand}{scope} {ordering}, align {size}"))
                }
            };
            // An update whose result is unused, or only compared, has instructions of its own.
            match self.rng.u32(..4) {
                0 => {}
                1 if ty.float.is_none() => {
                    let (predicate, limit) = (self.pick(&["eq", "ne", "slt", "sgt", "ult", "ugt"]), self.constant(ty));
                    let limit = if self.chance(50) { operand } else { limit };
                    let holds = self.emit(Ty::int(1), &format!("icmp {predicate} {seen}, {}", limit.name));
                    self.values.push(holds);
                }
                _ => {
                    let seen = self.without_negative_zero(seen);
                    self.values.push(seen);
                }
            }
        }
        for offset in [0, 2 * size] {
            let address = self.named(&format!("getelementptr inbounds i8, ptr {memory}, i32 {offset}"));
            let neighbour = self.emit(Ty::int(bits), &format!("load i{bits}, ptr {address}, align {size}"));
            self.values.push(neighbour);
        }
        let last = self.atomic_load(ty, &cell);
        self.without_negative_zero(last)
    }

    fn scope(&mut self) -> &'static str {
        if self.chance(15) { " syncscope(\"singlethread\")" } else { "" }
    }

    fn atomic_load(&mut self, ty: Ty, cell: &str) -> Value {
        let (scope, ordering) = (self.scope(), self.pick(&LOAD_ORDERINGS));
        self.emit(ty, &format!("load atomic {ty}, ptr {cell}{scope} {ordering}, align {}", ty.bits / 8))
    }

    fn atomic_store(&mut self, value: &Value, cell: &str) {
        let (scope, ordering) = (self.scope(), self.pick(&STORE_ORDERINGS));
        self.line(&format!("store atomic {value}, ptr {cell}{scope} {ordering}, align {}", value.ty.bits / 8));
    }

    /// A weak one is tried again while it fails for no reason.
    fn compare_and_exchange(&mut self, cell: &str, expected: &Value, new: &Value) -> Value {
        let (ty, weak) = (new.ty, self.pick(&["", " weak"]));
        let (again, done) = (self.fresh("exchange"), self.fresh("done"));
        let orderings = format!("{} {}", self.pick(&UPDATE_ORDERINGS), self.pick(&LOAD_ORDERINGS[1..]));
        self.jump(&again);
        self.start_block(&again);
        let pair =
            self.named(&format!("cmpxchg{weak} ptr {cell}, {expected}, {new} {orderings}, align {}", ty.bits / 8));
        let old = self.emit(ty, &format!("extractvalue {{ {ty}, i1 }} {pair}, 0"));
        let succeeds = self.emit(Ty::int(1), &format!("extractvalue {{ {ty}, i1 }} {pair}, 1"));
        if weak.is_empty() {
            self.jump(&done);
        } else {
            let differs = self.named(&format!("icmp ne {old}, {}", expected.name));
            let is_final = self.named(&format!("or {succeeds}, {differs}"));
            self.line(&format!("br i1 {is_final}, label %{done}, label %{again}"));
        }
        self.start_block(&done);
        self.values.push(succeeds);
        old
    }

    /// `fmax` and `fmin` may pick either zero.
    fn without_negative_zero(&mut self, value: Value) -> Value {
        if value.ty.float.is_some() { self.emit(value.ty, &format!("fadd {value}, 0.0")) } else { value }
    }
}
