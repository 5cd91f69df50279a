//! What attributes and metadata demand of arguments and results.

use passlens_ir::{Align, ApInt, Attr, AttrSet, AttrValue, Attributes, InstData, Symbol, Type, Value};

use super::access::is_multiple;
use super::execute::{Caveat, Run};
use super::softfloat::Format;
use super::value::{Lanes, Scalar};
use super::world::World;
use super::{Modelled, unsupported};
use crate::interpret::metadata_demands;
use crate::solver::Term;

/// The promises that have no model. A target may keep those of its source, but not add any.
const UNMODELLED: &[Attr] = &[
    Attr::AllocKind,
    Attr::AllocSize,
    Attr::Convergent,
    Attr::DeadOnReturn,
    Attr::DeadOnUnwind,
    Attr::InAlloca,
    Attr::Initializes,
    Attr::NoAlias,
    Attr::NoCallback,
    Attr::NoCreateUndefOrPoison,
    Attr::NoRecurse,
    Attr::NoSync,
    Attr::Preallocated,
    Attr::ReturnsTwice,
    Attr::SRet,
    Attr::Speculatable,
    Attr::SwiftError,
];

/// These change how a value is passed, so both sides need the same.
pub const PASSING: [Attr; 4] = [Attr::ByVal, Attr::ZeroExt, Attr::SignExt, Attr::InReg];

/// Each with its position: 0 for the function, 1 for the result, and then the parameters.
pub fn unmodelled(attrs: &Attributes) -> Vec<(usize, Attr)> {
    let sets = [&attrs.function, &attrs.ret].into_iter().chain(&attrs.params).enumerate();
    sets.flat_map(|(position, set)| UNMODELLED.iter().filter(|&&attr| set.has(attr)).map(move |&attr| (position, attr)))
        .collect()
}

/// Whether a promise that has no model could make right what looks wrong.
pub fn could_excuse(attr: Attr) -> bool {
    !matches!(attr, Attr::NoRecurse | Attr::NoSync | Attr::NoCallback | Attr::SRet)
}

fn is_in_range<'t>(value: Term<'t>, start: &ApInt, end: &ApInt) -> Term<'t> {
    let terms = value.terms;
    (value - terms.number(start.clone())).below(terms.number(end.sub(start)))
}

impl<'t> Run<'t> {
    pub fn note_function_attributes(&mut self) -> Modelled<()> {
        let [source, own] = [self.world.sides[0], self.side].map(|side| &side.module.function(side.function).attrs);
        if own.function.has(Attr::NullPointerIsValid) {
            return unsupported("`null_pointer_is_valid`");
        }
        let passing = |attrs: &Attributes| {
            Vec::from_iter(attrs.params.iter().chain([&attrs.ret]).map(|set| PASSING.map(|attr| set.has(attr))))
        };
        if passing(source) != passing(own) {
            return unsupported("a change to how values are passed");
        }
        for (position, attr) in unmodelled(own).into_iter().filter(|&it| !matches!(it, (2.., Attr::NoAlias))) {
            if if self.is_source { could_excuse(attr) } else { !unmodelled(source).contains(&(position, attr)) } {
                self.overlook(&format!("`{}`", attr.name()));
            }
        }
        Ok(())
    }

    pub fn argument(&mut self, index: usize) -> Modelled<Lanes<'t>> {
        let (world, attrs) = (self.world.clone(), self.module.function(self.side.function).attrs.param(index));
        let (argument, ty) = (&world.arguments[index], self.body.params()[index].ty);
        if let Some(copied) = attrs.ty(Attr::ByVal) {
            let (size, align) =
                (self.layout.alloc_size(copied), attrs.align().unwrap_or(self.layout.abi_align(copied)));
            let copy = world.place(World::copied_argument(index), world.address(size), align, false);
            return Ok(vec![Scalar { argument: argument.lanes[0].argument, ..copy }]);
        }
        let lane = |(&lane, &is_undef): (&Scalar<'t>, &Term<'t>)| {
            let undef = Scalar {
                poison: lane.poison,
                argument: lane.argument,
                ..self.undef(lane.bits.width(), is_undef.id).into()
            };
            Scalar::choose(is_undef, undef, lane)
        };
        let lanes = argument.lanes.iter().zip(&argument.is_undef).map(lane).collect();
        let lanes = self.apply_attributes(&[attrs], ty, lanes);
        if attrs.has(Attr::NoAlias) && self.is_source {
            let others =
                world.arguments.iter().enumerate().filter(|&(other, _)| other != index).flat_map(|(_, it)| &it.lanes);
            let is_shared =
                self.terms.any(others.map(|other| !other.object.is_zero() & other.object.equals(lanes[0].object)));
            self.undefined_if(world.otherwise("`noalias`", is_shared));
        }
        if attrs.has(Attr::Writable) {
            self.undefined_if(world.is_constant(lanes[0].object));
        }
        Ok(lanes)
    }

    pub fn returned(&mut self, lanes: Lanes<'t>) -> Modelled<Lanes<'t>> {
        let attrs = &self.module.function(self.side.function).attrs;
        let ty = self.ctx.signature(self.module[self.side.function].value_type).map_or(Type::VOID, |it| it.ret);
        self.undefined_if(self.terms.truth(attrs.function.has(Attr::NoReturn)));
        let lanes = self.apply_attributes(&[&attrs.ret], ty, lanes);
        for &lane in &lanes {
            self.promise_broken_if(!lane.poison & self.is_based_on(lane, |attrs| attrs.captures().ret.is_empty()));
            if attrs.ret.has(Attr::Dereferenceable) || attrs.ret.has(Attr::DereferenceableOrNull) {
                self.promise_broken_if(World::is_local(lane.object));
            }
        }
        if let Some(index) = attrs.params.iter().position(|param| param.has(Attr::Returned)) {
            let argument = self.value(Value::Arg(index as u32))?;
            for (a, b) in argument.into_iter().zip(&lanes).filter(|(a, b)| a.bits.width() == b.bits.width()) {
                self.undefined_if(!a.poison & !b.poison & !a.bits.equals(b.bits));
            }
        }
        Ok(lanes)
    }

    pub fn apply_metadata(&mut self, data: &InstData, mut lanes: Lanes<'t>) -> Lanes<'t> {
        let aliasing =
            [Symbol::TBAA, Symbol::ALIAS_SCOPE, Symbol::NOALIAS, Symbol::INVARIANT_LOAD, Symbol::INVARIANT_GROUP];
        if let Some(&kind) = aliasing.iter().find(|&&kind| data.metadata.has(kind)) {
            self.overlook(&format!("`!{}`", self.ctx.text(kind)));
        }
        if data.metadata.has(Symbol::FPMATH) {
            self.note(Caveat::Doubt, self.terms.truth(true), "`!fpmath` allows other results");
        }
        let (ranges, attrs) = metadata_demands(self.ctx, data);
        for lane in lanes.iter_mut().filter(|lane| ranges.first().is_some_and(|it| it.0.bits() == lane.bits.width())) {
            *lane =
                lane.poison_if(!self.terms.any(ranges.iter().map(|(start, end)| is_in_range(lane.bits, start, end))));
        }
        self.apply_attributes(&[&attrs], data.ty, lanes)
    }

    /// Applies those of a call and of its callee together.
    pub fn apply_attributes(&mut self, sets: &[&AttrSet], ty: Type, mut lanes: Lanes<'t>) -> Lanes<'t> {
        let has = |attr| sets.iter().any(|set| set.has(attr));
        let format = self.ctx.scalar_float_kind(ty).and_then(Format::of);
        for (attr, value) in sets.iter().flat_map(|set| set.iter()) {
            if attr == Attr::NoFpClass && format.is_none() {
                self.overlook("`nofpclass` on this type");
            }
            for lane in &mut lanes {
                *lane = lane.poison_if(match (attr, value, format) {
                    (Attr::NonNull, ..) => lane.bits.is_zero(),
                    (Attr::Align, &AttrValue::Int(align), _) if !has(Attr::ByVal) => {
                        !is_multiple(lane.bits, Align::new(align))
                    }
                    (Attr::Range, AttrValue::Range(start, end), _) => !is_in_range(lane.bits, start, end),
                    (Attr::NoFpClass, &AttrValue::Int(classes), Some(format)) => {
                        format.is_in_classes(lane.bits, classes)
                    }
                    _ => continue,
                });
            }
        }
        if [Attr::NoUndef, Attr::Dereferenceable, Attr::DereferenceableOrNull].into_iter().any(has) {
            lanes = lanes.into_iter().map(|lane| self.definite(lane)).collect();
        }
        for attr in [Attr::Dereferenceable, Attr::DereferenceableOrNull] {
            if let (Some(size @ 1..), &[pointer]) = (sets.iter().filter_map(|set| set.int(attr)).max(), &lanes[..]) {
                let is_excused = self.terms.truth(attr == Attr::DereferenceableOrNull) & pointer.bits.is_zero();
                let is_valid = self.is_dereferenceable(pointer, self.world.address(size));
                self.undefined_if(!is_excused & !is_valid);
            }
        }
        lanes
    }
}
