//! Chains of calls in many calling conventions, with tail calls among them.

use super::{Effects, list};
use crate::random::Features;
use crate::random::builder::{Builder, Ty, Value};

#[derive(Clone, Copy)]
struct Parameter {
    ty: Ty,
    /// Passed `byval`.
    is_copied: bool,
}

#[derive(Clone)]
struct Prototype {
    convention: &'static str,
    result: Option<Ty>,
    params: Vec<Parameter>,
}

impl Parameter {
    fn written(self, name: &str) -> String {
        if self.is_copied { format!("ptr byval({}) {name}", self.ty) } else { format!("{} {name}", self.ty) }
    }
}

impl Prototype {
    fn start(&self) -> String {
        format!("{} {}", self.convention, self.result.map_or("void".into(), |ty| ty.to_string()))
    }

    fn pops_its_arguments(&self) -> bool {
        matches!(self.convention, "tailcc" | "swifttailcc")
    }

    /// Nothing is passed or returned through memory of the caller's.
    fn is_plain(&self) -> bool {
        self.result.is_none_or(is_small) && self.params.iter().all(|param| is_small(param.ty) && !param.is_copied)
    }

    fn can_be_jumped_to(&self) -> bool {
        match self.convention {
            // These must give the registers of their arguments back as they found them.
            "coldcc" | "preserve_mostcc" | "preserve_allcc" => false,
            // These pass some values as the address of a copy.
            "win64cc" | "preserve_nonecc" => self.is_plain(),
            _ => self.result.is_none_or(is_small) && self.params.iter().all(|param| param.ty.total_bits() <= 128),
        }
    }
}

fn is_small(ty: Ty) -> bool {
    ty.lanes == 0 && ty.bits <= 64
}

/// A global to which a function of the chain has written a parameter, with its type.
type Record = (String, Ty);

impl Builder<'_> {
    pub(super) fn chain_of_calls(&mut self, effects: Effects) -> Value {
        let convention = self.pick(effects.conventions);
        let result = if self.chance(70) { self.scalar_type() } else { self.any_value().ty };
        let prototype = self.prototype(convention, Some(result));
        let (mut records, length) = (Vec::new(), self.rng.u32(..3));
        let returned = self.call_chain(effects, &prototype, "", length, &mut records);
        for (global, ty) in records {
            let recorded = self.emit(ty, &format!("load {ty}, ptr {global}"));
            self.values.push(recorded);
        }
        returned.unwrap_or_else(|| self.any_value())
    }

    fn scalar_type(&mut self) -> Ty {
        let word = Ty::int(32);
        self.pick(&[
            word,
            word,
            Ty::int(64),
            Ty::int(64),
            Ty::int(8),
            word.with_float("float"),
            word.with_float("double"),
        ])
    }

    fn prototype(&mut self, convention: &'static str, result: Option<Ty>) -> Prototype {
        // GHC's convention has only registers, of which six take floats.
        let is_ghc = convention == "ghccc";
        let count = if is_ghc { self.rng.u32(..=6) } else { self.pick(&[1, 3, 6, 10, 16]) };
        let is_plain = is_ghc || self.chance(50);
        let param = |_| Parameter {
            ty: if is_plain || self.chance(60) { self.scalar_type() } else { self.any_value().ty },
            is_copied: !is_plain && self.chance(10),
        };
        Prototype { convention, result: result.filter(|_| !is_ghc), params: (0..count).map(param).collect() }
    }

    /// Defines a function that calls `length` more, and calls it with `marker` before `call`.
    fn call_chain(
        &mut self,
        effects: Effects,
        prototype: &Prototype,
        marker: &str,
        length: u32,
        records: &mut Vec<Record>,
    ) -> Option<Value> {
        let params: Vec<_> =
            prototype.params.iter().zip(0..).map(|(it, index)| it.written(&format!("%a{index}"))).collect();
        let mut callee =
            self.function(&prototype.start(), &params, |inner| inner.link(effects, prototype, length, records));
        if self.chance(20) {
            let cell = self.global("ptr");
            self.line(&format!("store volatile ptr {callee}, ptr {cell}"));
            callee = self.named(&format!("load volatile ptr, ptr {cell}"));
        }
        let mut args = Vec::new();
        for param in &prototype.params {
            let value = if self.chance(85) { self.variable(param.ty) } else { self.constant(param.ty) };
            let mut name = value.name.clone();
            if param.is_copied {
                name = self.local(param.ty);
                self.line(&format!("store {value}, ptr {name}"));
            }
            args.push(param.written(&name));
        }
        let call = format!("{marker}call {} {callee}({})", prototype.start(), list(&args));
        if prototype.result.is_none() {
            self.line(&call);
        }
        prototype.result.map(|ty| self.emit(ty, &call))
    }

    /// The body of one function of a chain.
    fn link(&mut self, effects: Effects, own: &Prototype, length: u32, records: &mut Vec<Record>) {
        if own.convention == "ghccc" {
            // Nothing may need a realigned frame, for want of a frame pointer.
            self.features = Features { max_lanes: 0, effects: None, ..self.features };
        }
        for (index, &Parameter { ty, is_copied }) in own.params.iter().enumerate() {
            let name = format!("%a{index}");
            let value = if is_copied { self.emit(ty, &format!("load {ty}, ptr {name}")) } else { Value { ty, name } };
            if self.chance(if length == 0 { 70 } else { 15 }) {
                let global = self.global(ty);
                self.line(&format!("store {value}, ptr {global}"));
                records.push((global, ty));
            }
            self.values.push(value);
        }
        let may_call_ghc = effects.has_ghc && length > 0 && own.is_plain();
        let result = if may_call_ghc && self.chance(if own.convention == "ghccc" { 70 } else { 25 }) {
            self.call_ghc(effects, own, length - 1, records)
        } else {
            self.a_few_statements(2, 1);
            match length {
                0 => own.result.map(|ty| self.variable(ty)),
                _ => self.call_on(effects, own, length - 1, records),
            }
        };
        self.line(&format!("ret {}", result.map_or("void".into(), |value| value.to_string())));
    }

    /// GHC's convention takes the frame pointer, so the caller has no other code, which might need one.
    fn call_ghc(&mut self, effects: Effects, own: &Prototype, length: u32, records: &mut Vec<Record>) -> Option<Value> {
        self.attributes = " noinline".into();
        let (next, marker) = (self.prototype("ghccc", None), self.pick(&["", "tail "]));
        self.call_chain(effects, &next, marker, length, records);
        own.result.map(|ty| self.variable(ty))
    }

    /// Calls the next function, and gives what this one returns.
    fn call_on(&mut self, effects: Effects, own: &Prototype, length: u32, records: &mut Vec<Record>) -> Option<Value> {
        let convention =
            if own.convention != "ghccc" && self.chance(50) { own.convention } else { self.pick(effects.conventions) };
        let mut next = self.prototype(convention, own.result);
        if convention == own.convention && self.chance(50) {
            if !own.pops_its_arguments() {
                next = own.clone();
            }
            let marker = if next.can_be_jumped_to() { "musttail " } else { "tail " };
            return self.call_chain(effects, &next, marker, length, records);
        }
        let marker = self.pick(&["", "tail ", "tail "]);
        let returned = self.call_chain(effects, &next, marker, length, records);
        if next.result == own.result && self.chance(60) {
            return returned;
        }
        self.values.extend(returned);
        self.a_few_statements(2, 0);
        own.result.map(|ty| self.variable(ty))
    }
}
