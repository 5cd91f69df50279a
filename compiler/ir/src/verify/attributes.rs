//! Where each attribute can stand, and on which types.

use super::typing::{holds_floats, is_sized};
use super::{Check, Verifier};
use crate::Attr::{self, *};
use crate::{AttrSet, AttrValue, Attributes, MemoryKind, ModRef, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Function,
    Result,
    Parameter,
}

/// No position has two of one row.
const EXCLUSIVE: &[&[Attr]] = &[
    &[ByVal, InAlloca, Preallocated, Nest, ByRef, SRet],
    &[ByVal, InAlloca, Preallocated, Nest, ByRef, InReg],
    &[ReadNone, ReadOnly, WriteOnly],
    &[ReadNone, ReadOnly, Writable],
    &[InAlloca, ReadOnly],
    &[SRet, Returned],
    &[ZeroExt, SignExt, NoExt],
    &[NoInline, AlwaysInline],
    &[OptNone, OptSize, OptDebug],
    &[OptNone, MinSize, OptDebug],
    &[SanitizeRealtime, SanitizeRealtimeBlocking],
];

/// At most one parameter has each.
const UNIQUE: &[Attr] = &[Nest, Returned, SRet, SwiftSelf, SwiftAsync, SwiftError];

const BOOLEAN: &[&str] = &["", "true", "false"];
const STRING_VALUES: &[(&str, &[&str])] = &[
    ("frame-pointer", &["all", "non-leaf", "non-leaf-no-reserve", "reserved", "none"]),
    ("sign-return-address", &["none", "all", "non-leaf"]),
    ("sign-return-address-key", &["a_key", "b_key"]),
    ("branch-target-enforcement", BOOLEAN),
    ("less-precise-fpmad", BOOLEAN),
    ("no-infs-fp-math", BOOLEAN),
    ("no-inline-line-tables", BOOLEAN),
    ("no-jump-tables", BOOLEAN),
    ("no-nans-fp-math", BOOLEAN),
    ("no-signed-zeros-fp-math", BOOLEAN),
    ("profile-sample-accurate", BOOLEAN),
    ("use-sample-profile", BOOLEAN),
];

fn can_stand(attr: Attr, place: Place) -> bool {
    match attr {
        AllocAlign | AllocPtr | ByRef | ByVal | Captures | DeadOnReturn | DeadOnUnwind | ElementType | ImmArg
        | InAlloca | Initializes | Nest | ReadNone | ReadOnly | WriteOnly | Returned | SRet | SwiftAsync
        | SwiftError | SwiftSelf | Writable => place == Place::Parameter,
        Align
        | Dereferenceable
        | DereferenceableOrNull
        | InReg
        | NoAlias
        | NoExt
        | NoFpClass
        | NoUndef
        | NonNull
        | Range
        | SignExt
        | ZeroExt => place != Place::Function,
        NoFree | Preallocated => place != Place::Result,
        AlignStack => true,
        _ => place == Place::Function,
    }
}

impl Verifier<'_> {
    /// Of a function or a call with this result and these parameters or arguments.
    pub(super) fn attributes(&mut self, attrs: &Attributes, result: Type, params: &[Type]) -> Check {
        self.attribute_set(&attrs.ret, Place::Result, result)?;
        let mut seen = [false; UNIQUE.len()];
        for (index, (set, &ty)) in attrs.params.iter().zip(params).enumerate().filter(|(_, (set, _))| !set.is_empty()) {
            self.attribute_set(set, Place::Parameter, ty)?;
            for (seen, attr) in seen.iter_mut().zip(UNIQUE).filter(|(_, attr)| set.has(**attr)) {
                require!(!std::mem::replace(seen, true), "only one parameter can be `{}`", attr.name());
            }
            require!(!set.has(SRet) || index < 2, "only the first or second parameter can be `sret`");
            require!(!set.has(InAlloca) || index + 1 == params.len(), "only the last parameter can be `inalloca`");
            let can_return = ty == result || self.ctx.is_vector(ty) && self.ctx.is_vector(result);
            require!(!set.has(Returned) || can_return, "a `returned` parameter must have the type of the result");
            let may_write = attrs.function.memory().on(MemoryKind::Argument).contains(ModRef::WRITE);
            require!(!set.has(Writable) || may_write, "`writable` contradicts this `memory` attribute");
        }
        self.attribute_set(&attrs.function, Place::Function, Type::VOID)?;
        self.function_attribute_values(&attrs.function, params)
    }

    fn attribute_set(&self, set: &AttrSet, place: Place, ty: Type) -> Check {
        let mut count = 0;
        for (attr, value) in set.iter() {
            let name = attr.name();
            let noun = ["a function", "a result", "a parameter"][place as usize];
            require!(can_stand(attr, place), "`{name}` is not an attribute of {noun}");
            require!(
                place == Place::Function || self.suits(attr, value, ty),
                "`{name}` does not suit {}",
                self.show(ty)
            );
            if let (&AttrValue::Type(pointee), true) = (value, attr != ElementType) {
                require!(is_sized(self.module, pointee), "`{name}` needs the size of {}", self.show(pointee));
                let is_small = attr == SRet || self.module.layout.alloc_size(pointee) < 1 << 32;
                require!(is_small, "a `{name}` argument is smaller than 4 GiB");
            }
            count += 1;
        }
        for row in EXCLUSIVE.iter().filter(|_| count > 1) {
            let mut present = row.iter().filter(|&&attr| set.has(attr));
            if let (Some(first), Some(second)) = (present.next(), present.next()) {
                fail!("`{}` and `{}` exclude each other", first.name(), second.name());
            }
        }
        let is_alone = || set.iter().all(|(attr, _)| matches!(attr, ImmArg | Range));
        require!(!set.has(ImmArg) || is_alone(), "`immarg` goes with no attribute but `range`");
        Ok(())
    }

    fn suits(&self, attr: Attr, value: &AttrValue, ty: Type) -> bool {
        match (attr, value) {
            (AllocAlign | SignExt | ZeroExt, _) => self.ctx.is_int(ty),
            (_, AttrValue::Range(start, _)) => self.ctx.scalar_int_bits(ty) == Some(start.bits()),
            (_, AttrValue::Type(_)) => self.ctx.is_ptr(ty),
            (NoFpClass, _) => holds_floats(self.ctx, ty),
            (NoUndef, _) => ty != Type::VOID,
            (AlignStack | ImmArg | InReg | NoExt | NoFree | Returned | SwiftAsync | SwiftSelf, _) => true,
            _ => self.ctx.is_ptr(self.ctx.scalar_type(ty)),
        }
    }

    fn function_attribute_values(&mut self, set: &AttrSet, params: &[Type]) -> Check {
        let text = |attr| if let AttrValue::Text(text) = set.get(attr)? { Some(self.ctx.text(*text)) } else { None };
        let numbers = |attr| text(attr).map(|text| text.split(',').flat_map(str::parse).collect::<Vec<usize>>());
        require!(!set.has(OptNone) || set.has(NoInline), "`optnone` needs `noinline`");
        for index in numbers(AllocSize).unwrap_or_default() {
            let is_integer = params.get(index).is_some_and(|&ty| self.ctx.is_int(ty));
            require!(is_integer, "`allocsize` names parameter {index}, which is not an integer parameter");
        }
        if let Some(&[low, high]) = numbers(VScaleRange).as_deref() {
            let is_valid = low.is_power_of_two() && (high == 0 || high.is_power_of_two() && high >= low);
            require!(is_valid, "the bounds of `vscale_range` are ascending powers of two");
        }
        if let Some(kinds) = text(AllocKind) {
            let count = |words: &[&str]| kinds.trim_matches('"').split(',').filter(|kind| words.contains(kind)).count();
            require!(count(&["alloc", "realloc", "free"]) == 1, "`allockind` has one of `alloc`, `realloc` and `free`");
            let contents = count(&["uninitialized", "zeroed"]);
            let is_coherent = contents <= 1 && (count(&["free"]) == 0 || contents + count(&["aligned"]) == 0);
            require!(is_coherent, "the words of this `allockind` contradict each other");
        }
        for &pair in set.strings() {
            if self.string_attributes.insert(pair) {
                string_attribute(&self.ctx.text(pair.0), &self.ctx.text(pair.1))?;
            }
        }
        Ok(())
    }
}

fn string_attribute(key: &str, value: &str) -> Check {
    let is_valid = match key {
        "warn-stack-size" | "patchable-function-entry" | "patchable-function-prefix" => value.parse::<u32>().is_ok(),
        "denormal-fp-math" | "denormal-fp-math-f32" => {
            value.splitn(2, ',').all(|mode| matches!(mode, "" | "ieee" | "preserve-sign" | "positive-zero" | "dynamic"))
        }
        "patchable-function-entry-section" => !value.is_empty(),
        _ => STRING_VALUES.iter().all(|(name, values)| *name != key || values.contains(&value)),
    };
    require!(is_valid, "`\"{key}\"` cannot be `\"{value}\"`");
    Ok(())
}
