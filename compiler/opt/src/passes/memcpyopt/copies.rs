//! Copies whose source is known from an earlier instruction.

use passlens_ir::{Attr, Flags, Inst, Intrinsic, ModRef, Value};

use super::stores::repeated_byte;
use super::{Copier, Place};
use crate::Rule;
use crate::analysis::alias::{
    Alias, FreshMemory, Region, Tags, fresh_memory, is_memset, is_transfer, is_volatile, may_escape, underlying_object,
};
use crate::analysis::dereferenceable::known_alignment;
use crate::analysis::fold::constant_memory;
use crate::analysis::memory_ssa::starts_lifetime;

pub const RULES: &[Rule] = &[NO_EFFECT, NO_OVERLAP, UNDEFINED, OF_FILL, OF_COPY, BY_VALUE];

const NO_EFFECT: Rule = Rule::new("empty-copy", "copying no bytes, or bytes onto themselves, changes nothing");
const NO_OVERLAP: Rule = Rule::new("move-to-copy", "a memmove between ranges that cannot overlap is a memcpy");
const UNDEFINED: Rule =
    Rule::new("copy-of-undefined", "memory that was never written may as well equal the destination");
const OF_FILL: Rule = Rule::new("copy-of-fill", "a copy of memory that is filled with one byte is a memset");
const OF_COPY: Rule = Rule::new("copy-of-copy", "b = a; c = b is b = a; c = a, while a stays as it is");
const BY_VALUE: Rule = Rule::new("pass-original", "b = a; f(byval b) is b = a; f(byval a), while a stays as it is");

impl Copier<'_, '_> {
    pub(super) fn simplify_copy(&mut self, copy: Inst) -> Option<()> {
        let module = self.cx.module;
        let data = &self.body[copy];
        let to = self.region(copy, 0);
        let from = self.region(copy, 1);
        let length = data.operand(2);
        let may_replace = data.intrinsic() != Some(Intrinsic::MemCpyInline) && self.has_builtin("memset");
        let constant = data.operand(1).as_const().and_then(|pointer| constant_memory(module, pointer));
        if module.ctx.is_zero(length) || to.address.distance_from(&from.address) == Some(0) {
            self.fire(&NO_EFFECT, copy)?;
        } else if let Some(byte) = constant.and_then(|(all, _)| repeated_byte(module, all)).filter(|_| may_replace) {
            self.fire(&OF_FILL, copy)?;
            self.build_fill(copy, self.place(copy, 0), byte, length);
        } else {
            if data.intrinsic() != Some(Intrinsic::MemMove) || !self.are_apart(to, from) || !self.has_builtin("memcpy")
            {
                return None;
            }
            if self.moves_to_shared_heap(copy) {
                return None;
            }
            self.fire(&NO_OVERLAP, copy)?;
            self.build_bulk(copy, Intrinsic::MemCpy, [self.place(copy, 0), self.place(copy, 1)], length);
        }
        self.erase(copy);
        Some(())
    }

    /// Growing a container does that. It is a call either way, and no pass could forward the copy, so it stays as written.
    fn moves_to_shared_heap(&self, copy: Inst) -> bool {
        let (module, body) = (self.cx.module, &*self.body);
        let [to, from] = [0, 1].map(|index| underlying_object(module, body, body[copy].operand(index)));
        !body[copy].operand(2).is_const()
            && body.def(to).is_some_and(|allocation| allocation.op.is_call())
            && body.def(from).is_some_and(|source| source.op != passlens_ir::Op::Alloca && !source.op.is_call())
            && may_escape(module, body, to)
    }

    pub(super) fn are_apart(&self, a: Region, b: Region) -> bool {
        let [a, b] = [a, b].map(|region| Region { tags: Tags::default(), ..region });
        self.memory.aliases.is_constant_memory(self.body, b.address.base)
            || self.memory.aliases.region_alias(self.body, &a, &b) == Alias::No
    }

    pub(super) fn is_fresh(&self, inst: Inst, region: &Region) -> bool {
        starts_lifetime(self.body, inst, region)
            || region.address.base == inst.into()
                && fresh_memory(self.cx.module, self.cx.function, &self.body[inst]) == Some(FreshMemory::Undefined)
    }

    pub(super) fn copy_from_origin(&mut self, copy: Inst) -> Option<()> {
        let from = self.region(copy, 1);
        let length = self.body[copy].operand(2);
        let writer = self.memory.last_write(self.body, copy, &from)?;
        if self.is_fresh(writer, &from) {
            self.fire(&UNDEFINED, copy)?;
            self.erase(copy);
            return Some(());
        }
        let earlier = &self.body[writer];
        let may_replace = self.body[copy].intrinsic() != Some(Intrinsic::MemCpyInline);
        if !is_memset(earlier) && !is_transfer(earlier) || is_volatile(earlier) || !may_replace {
            return None;
        }
        let written = self.region(writer, 0);
        let is_same_range = written.address.distance_from(&from.address) == Some(0) && earlier.operand(2) == length;
        let offset = if is_same_range { 0 } else { written.offset_of(&from)? };
        if is_memset(earlier) {
            let byte = earlier.operand(1);
            if !self.has_builtin("memset") {
                return None;
            }
            self.fire(&OF_FILL, copy)?;
            self.build_fill(copy, self.place(copy, 0), byte, length);
        } else {
            let original = self.unchanged_original(writer, copy, offset, &from)?;
            let kind =
                if self.are_apart(self.region(copy, 0), original) { Intrinsic::MemCpy } else { Intrinsic::MemMove };
            let source = self.place(writer, 1);
            if !self.has_builtin(kind.name()) {
                return None;
            }
            let callable = if kind == Intrinsic::MemCpy { Ok(()) } else { self.cx.costs.may_call_library() };
            let permission = callable.and(self.cx.costs.may_reshape_access(self.body, source.pointer));
            self.cx.log.permitted(permission, self.body[copy].origin)?;
            self.fire(&OF_COPY, copy)?;
            let step = self.cx.ctx.int(self.cx.layout.index_type(self.body.type_of(source.pointer)), offset as i64);
            let pointer = self.body.build_before(copy).ptr_add(Flags::INBOUNDS, source.pointer, step);
            self.build_bulk(
                copy,
                kind,
                [self.place(copy, 0), Place { pointer, align: source.align.at_offset(offset) }],
                length,
            );
        }
        self.erase(copy);
        Some(())
    }

    /// Where `copy` took the bytes of `part` from, if they are still there when `user` runs.
    fn unchanged_original(&self, copy: Inst, user: Inst, offset: u64, part: &Region) -> Option<Region> {
        let mut original = Region { size: part.size, ..self.region(copy, 1).of_any_type() };
        original.address.advance(offset as i64);
        // A memcpy that overlaps copies onto itself, but a memmove can change its own source.
        let is_move = self.body[copy].intrinsic() == Some(Intrinsic::MemMove);
        let is_circular = original.address.distance_from(&part.address) == Some(0);
        (!is_move && !is_circular && self.is_kept(&original, copy, user)).then_some(original)
    }

    pub(super) fn pass_origin_by_value(&mut self, call: Inst) -> Option<()> {
        self.memory.ssa.role(call)?;
        (0..self.body[call].args().len()).filter_map(|index| self.pass_original(call, index)).last()
    }

    fn pass_original(&mut self, call: Inst, index: usize) -> Option<()> {
        let data = &self.body[call];
        let module = self.cx.module;
        let attrs = data.call()?.attrs.param(index);
        let (align, argument): (_, Value) = (attrs.align().filter(|_| attrs.has(Attr::ByVal))?, data.operand(index));
        let passed = self.region(call, index);
        let copy = self.memory.last_write(self.body, call, &passed)?;
        if !is_transfer(&self.body[copy]) || is_volatile(&self.body[copy]) {
            return None;
        }
        let source = self.place(copy, 1);
        let known = known_alignment(module, self.cx.function, self.body, source.pointer);
        let fits = source.align.max(known) >= align && self.body.type_of(source.pointer) == self.body.type_of(argument);
        if !fits || self.region(copy, 0).offset_of(&passed) != Some(0) {
            return None;
        }
        let original = self.unchanged_original(copy, call, 0, &passed)?;
        let is_shared = self.memory.aliases.region_mod_ref(self.body, call, &original).contains(ModRef::WRITE);
        // The callee may be promised that its other arguments are the only way to that memory.
        let has_exclusive = (0..self.body[call].args().len())
            .any(|i| module.call_param_attr(&self.body[call], i, Attr::NoAlias).is_some());
        if is_shared && has_exclusive {
            return None;
        }
        self.fire(&BY_VALUE, call)?;
        self.body.set_operand(call, index, source.pointer);
        self.forget_tags(call);
        Some(())
    }
}
