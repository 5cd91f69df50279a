//! The memory that an instruction names.

use passlens_ir::{Body, Flags, InstData, Intrinsic, MdNode, Module, Op, Symbol, Type, Value};

use super::Address;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Size {
    Exact(u64),
    AtMost(u64),
    /// Any number of bytes from the pointer on.
    After,
    /// Any part of the object, before the pointer too.
    Anywhere,
}

impl Size {
    pub fn of_type(module: &Module, ty: Type) -> Self {
        if module.layout.has_fixed_size(ty) { Self::Exact(module.layout.store_size(ty)) } else { Self::After }
    }

    pub fn of_length(module: &Module, length: Value) -> Self {
        let bytes = module.ctx.as_int(length).and_then(|length| length.to_u64());
        bytes.filter(|&bytes| bytes < 1 << 62).map_or(Self::After, Self::Exact)
    }

    pub fn exact(self) -> Option<u64> {
        if let Self::Exact(bytes) = self { Some(bytes) } else { None }
    }

    pub fn limit(self) -> Option<u64> {
        if let Self::Exact(bytes) | Self::AtMost(bytes) = self { Some(bytes) } else { None }
    }
}

/// The aliasing metadata of an access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tags {
    pub tbaa: Option<MdNode>,
    pub scopes: Option<MdNode>,
    pub excluded_scopes: Option<MdNode>,
}

impl Tags {
    pub fn of(inst: &InstData) -> Self {
        let get = |kind| inst.metadata.get(kind);
        Self { tbaa: get(Symbol::TBAA), scopes: get(Symbol::ALIAS_SCOPE), excluded_scopes: get(Symbol::NOALIAS) }
    }

    pub fn has_scopes(self) -> bool {
        self.scopes.is_some() || self.excluded_scopes.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub pointer: Value,
    pub size: Size,
    pub tags: Tags,
}

/// A location with its pointer taken apart: worth keeping for many questions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    pub address: Address,
    pub size: Size,
    pub tags: Tags,
}

impl Location {
    pub fn new(pointer: Value, size: Size) -> Self {
        Self { pointer, size, tags: Tags::default() }
    }

    /// What a load, store, `cmpxchg` or `atomicrmw` accesses.
    pub fn of(module: &Module, body: &Body, inst: &InstData) -> Option<Self> {
        let pointer = inst.pointer()?;
        let ty = match inst.op {
            Op::Load => inst.ty,
            Op::Store => body.type_of(inst.operand(0)),
            _ => body.type_of(inst.operand(1)),
        };
        Some(Self { pointer, size: Size::of_type(module, ty), tags: Tags::of(inst) })
    }

    /// What a call may access through one of its pointer arguments.
    pub fn of_argument(module: &Module, body: &Body, call: &InstData, index: usize) -> Self {
        let at_most = |ty| Size::of_type(module, ty).exact().map_or(Size::After, Size::AtMost);
        let size = match call.intrinsic() {
            _ if is_memset(call) || is_transfer(call) => Size::of_length(module, call.operand(2)),
            Some(Intrinsic::MaskedLoad | Intrinsic::MaskedExpandLoad) => at_most(call.ty),
            Some(Intrinsic::MaskedStore | Intrinsic::MaskedCompressStore) => at_most(body.type_of(call.operand(0))),
            _ => match module.call_param_attr(call, index, passlens_ir::Attr::ByVal) {
                Some(&passlens_ir::AttrValue::Type(ty)) if module.layout.has_fixed_size(ty) => {
                    Size::AtMost(module.layout.alloc_size(ty))
                }
                _ => Size::Anywhere,
            },
        };
        Self { pointer: call.operand(index), size, tags: Tags::of(call) }
    }

    /// For asking what may write it. A write gives memory a new type, so types keep none apart from an earlier access.
    pub fn of_any_type(self) -> Self {
        Self { tags: Tags { tbaa: None, ..self.tags }, ..self }
    }

    pub fn region(&self, module: &Module, body: &Body) -> Region {
        Region { address: Address::of(module, body, self.pointer), size: self.size, tags: self.tags }
    }
}

impl Region {
    /// As [`Location::of_any_type`].
    pub fn of_any_type(self) -> Self {
        Self { tags: Tags { tbaa: None, ..self.tags }, ..self }
    }

    /// For comparing it with the accesses of another iteration, if the loop declares scopes anew in each.
    pub fn in_any_scope(self) -> Self {
        Self { tags: Tags { tbaa: self.tags.tbaa, ..Tags::default() }, ..self }
    }

    /// Where `inner` starts within this region, if it lies wholly inside.
    pub fn offset_of(&self, inner: &Self) -> Option<u64> {
        let offset = u64::try_from(inner.address.distance_from(&self.address)?).ok()?;
        (offset.checked_add(inner.size.limit()?)? <= self.size.exact()?).then_some(offset)
    }
}

/// `[destination, byte, length, volatile]`
pub fn is_memset(inst: &InstData) -> bool {
    inst.op == Op::Call && matches!(inst.intrinsic(), Some(Intrinsic::MemSet | Intrinsic::MemSetInline))
}

/// A `memcpy` or `memmove`: `[destination, source, length, volatile]`.
pub fn is_transfer(inst: &InstData) -> bool {
    use Intrinsic::*;
    inst.op == Op::Call && matches!(inst.intrinsic(), Some(MemCpy | MemCpyInline | MemMove))
}

/// The argument that holds the address, or the addresses, of a masked access.
pub fn masked_address(inst: &InstData) -> Option<usize> {
    use Intrinsic::*;
    match inst.intrinsic()? {
        MaskedLoad | MaskedExpandLoad | MaskedGather => Some(0),
        MaskedStore | MaskedCompressStore | MaskedScatter => Some(1),
        _ => None,
    }
}

/// The operand that says where a load or store goes, masked or not, or where a `memset` or a copy writes.
pub fn address_operand(inst: &InstData) -> Option<usize> {
    match inst.op {
        Op::Load => Some(0),
        Op::Store => Some(1),
        _ if is_memset(inst) || is_transfer(inst) => Some(0),
        _ => masked_address(inst),
    }
}

/// Also for the memory intrinsics, which say so in an argument.
pub fn is_volatile(inst: &InstData) -> bool {
    inst.flags.contains(Flags::VOLATILE) || (is_memset(inst) || is_transfer(inst)) && inst.operand(3) != Value::FALSE
}
