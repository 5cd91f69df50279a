//! What one instruction reveals about the bytes that a load reads.

use passlens_ir::{AtomicOrdering, Body, Const, Inst, Intrinsic, Op, Symbol, Type};

use super::Walker;
use crate::analysis::alias::{FreshMemory, Region, fresh_memory, is_memset, is_transfer, is_volatile};
use crate::analysis::fold::{constant_memory, read_const};
use crate::transform::bytes::is_plain;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// What a load read or a store wrote, from this offset on.
    Access(Inst, u64),
    /// The byte of a `memset`.
    Fill(Inst),
    /// With the write that it comes from, unless the memory is fresh.
    Constant(Const, Option<Inst>),
}

impl Source {
    /// The access that reveals the contents.
    pub fn access(self) -> Option<Inst> {
        match self {
            Self::Access(access, _) | Self::Fill(access) => Some(access),
            Self::Constant(_, write) => write,
        }
    }
}

/// The load in question, or a load in place of the store in question.
#[derive(Clone, Copy)]
pub(super) struct Read {
    pub ty: Type,
    pub is_atomic: bool,
    pub is_invariant: bool,
}

/// Whether `inst` starts the life of the stack slot that `region` lies in.
pub fn starts_lifetime(body: &Body, inst: Inst, region: &Region) -> bool {
    body[inst].intrinsic() == Some(Intrinsic::LifetimeStart) && body[inst].operand(0) == region.address.base
}

impl Walker<'_> {
    pub(super) fn source_in(&self, body: &Body, inst: Inst, region: &Region, read: Read) -> Option<Source> {
        let module = self.aliases.module;
        let data = &body[inst];
        if region.address.base == inst.into() || starts_lifetime(body, inst, region) {
            return match fresh_memory(module, self.aliases.function, data) {
                Some(FreshMemory::Zeroed) => is_plain(module, read.ty).then(|| module.ctx.zero(read.ty)),
                None if region.address.base == inst.into() => None,
                _ => Some(module.ctx.undef(read.ty)),
            }
            .map(|constant| Source::Constant(constant, None));
        }
        if matches!(data.op, Op::Load | Op::Store) {
            return self.source_in_access(body, inst, region, read);
        }
        if !is_memset(data) && !is_transfer(data) || is_volatile(data) || read.is_atomic {
            return None;
        }
        let offset = self.region(body, inst)?.offset_of(region)?;
        if is_memset(data) {
            return is_plain(module, read.ty).then_some(Source::Fill(inst));
        }
        let (constant, start) = constant_memory(module, data.operand(1).as_const()?)?;
        read_const(module, constant, offset.checked_add_signed(start)?, read.ty)
            .map(|constant| Source::Constant(constant, Some(inst)))
    }

    fn source_in_access(&self, body: &Body, inst: Inst, region: &Region, read: Read) -> Option<Source> {
        let module = self.aliases.module;
        let data = &body[inst];
        let distance = region.address.distance_from(&self.region(body, inst)?.address)?;
        let value = body.accessed_value(inst);
        let ty = body.type_of(value);
        let ordering = data.access()?.ordering;
        let is_ordered_alike =
            ordering <= AtomicOrdering::Unordered && (!read.is_atomic || ordering != AtomicOrdering::NotAtomic);
        let offset = u64::try_from(distance).ok().filter(|_| is_ordered_alike)?;
        if ty == read.ty {
            return (offset == 0).then_some(Source::Access(inst, 0));
        }
        if let Some(constant) = value.as_const().and_then(|whole| read_const(module, whole, offset, read.ty)) {
            return Some(Source::Constant(constant, Some(inst)));
        }
        let bytes = |ty| {
            let size = is_plain(module, ty).then(|| module.layout.store_size(ty));
            size.filter(|&size| module.layout.size_in_bits(ty) == 8 * size)
        };
        let whole = bytes(ty)?;
        let part = bytes(read.ty)?;
        // One poison byte spoils all of a load, also the bytes that a narrower one would have read well.
        let spreads_poison = data.op == Op::Load
            && (part < whole || module.ctx.is_vector(read.ty))
            && !data.metadata.has(Symbol::NOUNDEF);
        (offset.checked_add(part)? <= whole && !spreads_poison).then_some(Source::Access(inst, offset))
    }
}
