//! What attributes and metadata demand of arguments and results.

use passlens_ir::{Align, ApInt, Attr, AttrSet, AttrValue, CaptureParts, Captures, Flags, InstData, Type, Value};

use super::access::is_multiple;
use super::annotations::{Annotation, Meaning, Position, annotations, changed_setting, metadata_meaning};
use super::execute::Run;
use super::softfloat::Format;
use super::value::{Lanes, Scalar};
use super::world::World;
use super::{Modelled, Side, unsupported};
use crate::interpret::metadata_demands;
use crate::solver::Term;

fn is_in_range<'t>(value: Term<'t>, start: &ApInt, end: &ApInt) -> Term<'t> {
    let terms = value.terms;
    (value - terms.number(start.clone())).below(terms.number(end.sub(start)))
}

fn own_annotations(Side { module, function }: Side) -> Vec<Annotation> {
    let function = module.function(function);
    let mut all = annotations(module, &function.attrs);
    // These have a model in the function that has them, though not at a call.
    all.retain(|it| {
        !matches!(
            (it.position, it.keyword),
            (Position::Parameter(_), Some(Attr::NoAlias | Attr::Returned | Attr::Writable))
        )
    });
    all.extend(Annotation::convention(function.conv));
    all
}

impl<'t> Run<'t> {
    pub fn note_function_attributes(&mut self) -> Modelled<()> {
        let (global, function) = (&self.module[self.side.function], self.module.function(self.side.function));
        let refused = [
            ("null_pointer_is_valid", function.attrs.function.has(Attr::NullPointerIsValid)),
            ("gc", function.gc.is_some()),
            ("prologue", function.prologue.is_some()),
        ];
        if let Some((word, _)) = refused.iter().find(|(_, is_present)| *is_present) {
            return unsupported(format_args!("`{word}`"));
        }
        let [source, own] = [self.world.sides[0], self.side].map(own_annotations);
        if let Some(setting) = changed_setting(&source, &own) {
            return unsupported(format_args!("a change to {}", setting.quoted()));
        }
        for annotation in &own {
            let is_overlooked = match annotation.meaning {
                Meaning::Unknown => return unsupported(annotation.quoted()),
                Meaning::FragilePromise if self.is_source => true,
                _ if self.is_source => annotation.keyword == Some(Attr::ByRef),
                _ => !source.contains(annotation),
            };
            if is_overlooked {
                self.overlook(&annotation.quoted());
            }
        }
        let source = &self.world.sides[0].module[self.world.sides[0].function];
        let shares_nodes = std::ptr::eq(self.ctx, &*self.world.sides[0].module.ctx);
        for (kind, node) in global.metadata.iter() {
            let is_kept = !self.is_source && shares_nodes && source.metadata.get(kind) == Some(node);
            if !is_kept && metadata_meaning(&self.ctx.text(kind)) != Meaning::Harmless {
                self.overlook(&format!("`!{}`", self.ctx.text(kind)));
            }
        }
        Ok(())
    }

    /// Metadata can always be dropped, so what the source has is no obstacle to a proof.
    pub fn note_metadata(&mut self, data: &InstData) {
        for (kind, _) in data.metadata.iter() {
            if metadata_meaning(&self.ctx.text(kind)) == Meaning::Unknown {
                self.overlook(&format!("`!{}`", self.ctx.text(kind)));
            }
        }
        if data.flags.contains(Flags::INALLOCA) {
            self.overlook("`inalloca`");
        }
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
        self.check_initialised(None);
        let lanes = self.apply_attributes(&[&attrs.ret], ty, lanes);
        for &lane in &lanes {
            self.promise_broken_if(!lane.poison & self.is_based_on(lane, |attrs| attrs.captures() == Captures::NONE));
            self.reveal(lane, Captures { ret: CaptureParts::all(), other: CaptureParts::empty() });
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
