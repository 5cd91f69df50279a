//! Finds every access of a slot, with the bytes that it touches.

use std::ops::Range;

use passlens_ir::{
    Attr, AttrValue, Body, CaptureParts, Flags, IndexSet, Inst, Intrinsic, ModRef, Op, Order, Type, Use,
};

use crate::PassContext;
use crate::analysis::alias::{Size, is_memset, is_transfer, is_volatile, object_size};
use crate::analysis::gep::Gep;

/// Offsets stay far enough from the ends of `i64` to be added freely.
const MAX_OFFSET: i64 = 1 << 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Load(Type),
    Store(Type),
    Fill,
    CopyIn,
    CopyOut,
    /// Must stay one access of memory, through this operand: it is volatile, say, or has no fixed length.
    Fixed(u32),
}

pub struct Slice {
    pub inst: Inst,
    pub kind: Kind,
    /// May reach outside the slot, in code that is undefined if it runs.
    pub bytes: Range<i64>,
}

#[derive(Default)]
pub struct Slices {
    pub size: i64,
    pub all: Vec<Slice>,
    pub lifetime_markers: Vec<Inst>,
    /// The instructions that compute addresses within the slot.
    pub addresses: Vec<Inst>,
    /// Operands of assumptions, which can be given up.
    pub assumptions: Vec<Use>,
    /// The phis and selects that an address flows into, the nearest first.
    pub choices: IndexSet<Inst>,
    /// Calls read the slot, so it must stay, and its stores too.
    pub has_readers: bool,
}

impl Slices {
    /// The error names the use that keeps the slot in memory, if one does.
    pub fn of(cx: &PassContext, body: &Body, slot: Inst) -> Result<Self, Option<Inst>> {
        let size = object_size(cx.module, cx.function, body, slot.into()).filter(|&size| size < MAX_OFFSET as u64);
        let is_special = body[slot].flags.intersects(Flags::INALLOCA | Flags::SWIFT_ERROR);
        let mut slices = Self { size: size.filter(|_| !is_special).ok_or(None)? as i64, ..Self::default() };
        let mut work = vec![(slot, 0)];
        let mut steps = 0;
        while let Some((pointer, offset)) = work.pop() {
            for &used in body.uses(pointer) {
                slices.add(cx, body, used, offset, &mut work).ok_or(Some(used.user))?;
            }
            // In unreachable code, an address can be an offset from itself.
            steps += 1;
            if steps > body.size() {
                return Err(None);
            }
        }
        slices.all.order_by_key(|slice| (slice.inst, slice.bytes.start));
        slices.pin_copies_within();
        Ok(slices)
    }

    fn add(&mut self, cx: &PassContext, body: &Body, used: Use, at: i64, work: &mut Vec<(Inst, i64)>) -> Option<()> {
        let inst = used.user;
        let data = &body[used.user];
        let (kind, size) = match data.op {
            Op::Load => (Kind::Load(data.ty), Size::of_type(cx.module, data.ty).exact()),
            Op::Store if used.index == 1 => {
                let ty = body.type_of(data.operand(0));
                (Kind::Store(ty), Size::of_type(cx.module, ty).exact())
            }
            Op::Call if (is_memset(data) || is_transfer(data)) && used.index < 2 => {
                let copy = if used.index == 0 { Kind::CopyIn } else { Kind::CopyOut };
                (if is_memset(data) { Kind::Fill } else { copy }, Size::of_length(cx.module, data.operand(2)).exact())
            }
            Op::GetElementPtr | Op::BitCast | Op::AddrSpaceCast if cx.ctx.is_ptr(data.ty) => {
                let step = match data.op {
                    Op::GetElementPtr => self.constant_step(cx, body, inst)?,
                    _ => 0,
                };
                self.addresses.push(inst);
                work.push((inst, at.saturating_add(step).clamp(-MAX_OFFSET, MAX_OFFSET)));
                return Some(());
            }
            Op::Phi | Op::Select => {
                work.extend(self.choices.insert(inst).then_some((inst, at)));
                return Some(());
            }
            Op::Call | Op::Invoke => return self.add_call(cx, body, used, at, work),
            _ => return None,
        };
        let is_fixed = size.is_none() || is_volatile(data);
        let end = size.map_or(self.size.max(at), |size| at + size.min(MAX_OFFSET as u64) as i64);
        self.all.push(Slice { inst, kind: if is_fixed { Kind::Fixed(used.index) } else { kind }, bytes: at..end });
        Some(())
    }

    /// An index that is a choice of constants counts as a choice of addresses.
    fn constant_step(&mut self, cx: &PassContext, body: &Body, inst: Inst) -> Option<i64> {
        let gep = Gep::of(cx.module, body, inst.into())?;
        if !gep.scaled.is_empty() {
            super::choices::chosen_index(body, inst)?;
            self.choices.insert(inst);
        }
        Some(gep.offset)
    }

    fn add_call(
        &mut self,
        cx: &PassContext,
        body: &Body,
        used: Use,
        at: i64,
        work: &mut Vec<(Inst, i64)>,
    ) -> Option<()> {
        let call = &body[used.user];
        let index = used.index as usize;
        match call.intrinsic().filter(|_| call.op == Op::Call) {
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => self.lifetime_markers.push(used.user),
            Some(Intrinsic::Assume) => self.assumptions.push(used),
            Some(Intrinsic::LaunderInvariantGroup | Intrinsic::StripInvariantGroup) => {
                self.addresses.push(used.user);
                work.push((used.user, at));
            }
            _ => {
                let attr = |attr| cx.module.call_param_attr(call, index, attr);
                let keeps_nothing = matches!(attr(Attr::Captures), Some(AttrValue::Captures(kept))
                    if kept.ret.is_empty() && !kept.other.contains(CaptureParts::PROVENANCE));
                let only_reads = attr(Attr::ReadOnly).or(attr(Attr::ReadNone)).is_some()
                    || !cx.module.call_memory(call).overall().contains(ModRef::WRITE);
                let may_return_it = attr(Attr::Returned).is_some();
                if index >= call.args().len() || !keeps_nothing || !only_reads || may_return_it {
                    return None;
                }
                self.has_readers = true;
            }
        }
        Some(())
    }

    /// A copy from the slot to itself has two slices, and neither can be rewritten alone.
    fn pin_copies_within(&mut self) {
        for index in 1..self.all.len() {
            if self.all[index - 1].inst == self.all[index].inst {
                for slice in &mut self.all[index - 1..=index] {
                    slice.kind = match slice.kind {
                        Kind::CopyIn => Kind::Fixed(0),
                        Kind::CopyOut => Kind::Fixed(1),
                        kind => kind,
                    };
                }
            }
        }
    }
}

impl Kind {
    pub fn value_type(self) -> Option<Type> {
        if let Self::Load(ty) | Self::Store(ty) = self { Some(ty) } else { None }
    }

    pub fn writes(self) -> bool {
        !matches!(self, Self::Load(_) | Self::CopyOut)
    }

    pub fn reads(self) -> bool {
        !matches!(self, Self::Store(_) | Self::Fill | Self::CopyIn)
    }
}
