//! Statements that reach beyond their function. Each writes a global before it reads it, so a case can be run again.

mod alias_tags;
mod atomics;
mod conventions;
mod escapes;
mod exceptions;

use anyhow::Context;

use super::builder::{Builder, Ty, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Escapes,
    AliasTags,
    Atomics,
    Exceptions,
    Conventions,
}

impl Effect {
    pub const NAMES: [(&str, Self); 5] = [
        ("escapes", Self::Escapes),
        ("tags", Self::AliasTags),
        ("atomics", Self::Atomics),
        ("exceptions", Self::Exceptions),
        ("conventions", Self::Conventions),
    ];

    pub fn named(name: &str) -> anyhow::Result<Self> {
        let found = Self::NAMES.iter().find(|(known, _)| *known == name).map(|&(_, effect)| effect);
        found.with_context(|| format!("the effects are {}", list(&Self::NAMES.map(|(name, _)| name))))
    }
}

/// What a machine's runtime allows.
#[derive(Clone, Copy)]
pub struct Effects {
    /// `None` for a mixture.
    pub only: Option<Effect>,
    /// Of `size_t`.
    pub size_bits: u32,
    pub max_atomic_bits: u32,
    /// C++ exceptions.
    pub unwinds: bool,
    pub conventions: &'static [&'static str],
    /// `ghccc` too, which not every function can call.
    pub has_ghc: bool,
}

#[rustfmt::skip]
const CONVENTIONS: [&str; 11] = [
    "ccc", "fastcc", "coldcc", "tailcc", "tailcc", "swiftcc", "swifttailcc", "preserve_mostcc", "preserve_allcc",
    "preserve_nonecc", "win64cc",
];
const NOT_ON_ARM: usize = 2;

impl Effects {
    pub fn of(triple: &str, only: Option<Effect>) -> Self {
        if triple.starts_with("x86_64") {
            return Self {
                only,
                size_bits: 64,
                max_atomic_bits: 128,
                unwinds: true,
                conventions: &CONVENTIONS,
                has_ghc: true,
            };
        }
        if super::is_aarch64(triple) {
            let conventions = &CONVENTIONS[..CONVENTIONS.len() - 1];
            return Self { only, size_bits: 64, max_atomic_bits: 128, unwinds: true, conventions, has_ghc: true };
        }
        let has_runtime = triple.contains("linux");
        Self {
            only,
            size_bits: 32,
            max_atomic_bits: if has_runtime { 64 } else { 32 },
            unwinds: has_runtime,
            conventions: &CONVENTIONS[..CONVENTIONS.len() - NOT_ON_ARM],
            has_ghc: false,
        }
    }
}

impl Builder<'_> {
    pub fn effect(&mut self, effects: Effects, depth: u32) -> Value {
        let roll = self.rng.u32(..10);
        let effect = effects.only.unwrap_or(match roll {
            0..3 => Effect::Escapes,
            3 | 4 => Effect::AliasTags,
            5 | 6 => Effect::Atomics,
            7 => Effect::Exceptions,
            _ => Effect::Conventions,
        });
        match effect {
            Effect::Escapes if roll % 3 == 2 => {
                let (value, condition) = (self.any_value(), self.condition(Ty::int(1)));
                self.escape(value, &condition, depth)
            }
            Effect::Escapes => self.escape_in_callee(),
            Effect::AliasTags => self.tagged_accesses(),
            Effect::Atomics => self.atomic_accesses(effects),
            Effect::Exceptions if effects.unwinds => self.catch(effects),
            Effect::Exceptions | Effect::Conventions => self.chain_of_calls(effects),
        }
    }

    /// A new variable that starts as zeros.
    fn global(&mut self, ty: impl std::fmt::Display) -> String {
        let name = format!("@{}{}", self.name.clone(), self.fresh(".global"));
        let linkage = self.pick(&["", "internal "]);
        self.helper(format!("{name} = {linkage}global {ty} zeroinitializer, align 256\n"));
        name
    }

    fn local(&mut self, ty: impl std::fmt::Display) -> String {
        let name = self.fresh("%local");
        self.allocas += &format!("  {name} = alloca {ty}\n");
        name
    }

    /// An instruction whose result has a type that is no `Ty`. Gives its name.
    fn named(&mut self, text: &str) -> String {
        self.emit(Ty::int(1), text).name
    }

    /// Defines another function, and gives its name. `write` writes the body. `result` may start with a convention.
    fn function(&mut self, result: &str, params: &[String], write: impl FnOnce(&mut Builder)) -> String {
        let name = format!("{}{}", self.name.clone(), self.fresh(".f"));
        let (linkage, attribute) = (self.pick(&["", "internal "]), self.pick(&[" noinline", " noinline", ""]));
        let mut inner = Builder::new(self.rng, self.features, &name);
        inner.nesting = self.nesting + 1;
        inner.attributes = attribute.into();
        write(&mut inner);
        let text = inner.finish(&format!("{linkage}{result}"), &params.join(", "));
        inner.helpers.into_iter().chain([text]).for_each(|helper| self.helper(helper));
        format!("@{name}")
    }

    /// Up to `most` statements.
    fn a_few_statements(&mut self, most: u32, depth: u32) {
        let count = self.rng.u32(..=most);
        self.statements(count, depth);
    }

    fn jump(&mut self, label: &str) {
        self.line(&format!("br label %{label}"));
    }

    /// Makes a sum of all the values that have been added.
    fn mix(&mut self, sum: Value, next: Value) -> Value {
        let next = self.convert(next, sum.ty);
        let scaled = self.emit(sum.ty, &format!("mul {sum}, 33"));
        self.emit(sum.ty, &format!("add {scaled}, {}", next.name))
    }
}

fn list(items: &[impl ToString]) -> String {
    Vec::from_iter(items.iter().map(ToString::to_string)).join(", ")
}
