//! Gives each part a slot of its own, and points the accesses at those.

use passlens_ir::{Align, Attr, AttrValue, Body, Builder, Extra, Inst, Intrinsic, Module, Op, Symbol, Type, Value};

use super::offset_pointer;
use super::parts::{Part, overlapping};
use super::slices::{Kind, Slice, Slices};
use crate::transform::bytes::{assemble, extract, insert_lanes, is_plain, part_type, repeat_byte};
use crate::transform::dead::{erase_dead, erase_with_operands};
use crate::transform::variables::Variables;

/// The bytes that an access and a part have in common.
struct Piece {
    slot: Inst,
    slot_type: Option<Type>,
    in_slot: u64,
    in_access: u64,
    size: u64,
}

pub fn rewrite(
    body: &mut Body,
    module: &Module,
    variables: &mut Variables,
    old: Inst,
    slices: &Slices,
    parts: Vec<Part>,
) {
    let slots: Vec<Inst> = parts.iter().map(|part| new_slot(body, module, variables, old, part)).collect();
    let mut orphans = Vec::new();
    for slice in &slices.all {
        let piece = |index: usize| {
            let part = &parts[index];
            let start = slice.bytes.start.max(part.bytes.start);
            let end = slice.bytes.end.min(part.bytes.end);
            let (in_slot, in_access) = ((start - part.bytes.start) as u64, (start - slice.bytes.start) as u64);
            Piece { slot: slots[index], slot_type: part.ty, in_slot, in_access, size: (end - start) as u64 }
        };
        let pieces: Vec<Piece> = overlapping(&parts, &slice.bytes).map(piece).collect();
        rewrite_access(body, module, slice, &pieces);
        let stays = matches!(slice.kind, Kind::Fixed(_)) || slices.has_readers && slice.kind.writes();
        if !stays {
            orphans.extend(body[slice.inst].operands().iter().filter_map(|operand| operand.as_inst()));
            body.erase(slice.inst);
        }
    }
    if !slices.has_readers {
        for &marker in slices.lifetime_markers.iter() {
            parts.iter().zip(&slots).for_each(|(part, &slot)| copy_marker(body, marker, part, slot));
            body.erase(marker);
        }
        slices.assumptions.iter().for_each(|used| drop_assumption(body, used.user));
        slices.addresses.iter().rev().for_each(|&address| body.erase(address));
        erase_with_operands(module, body, old);
    }
    // Other slots are still on the pass's list, and an unused one is promoted in its turn.
    orphans.retain(|&inst| body[inst].op != Op::Alloca);
    erase_dead(module, body, orphans);
}

fn new_slot(body: &mut Body, module: &Module, variables: &mut Variables, old: Inst, part: &Part) -> Inst {
    let offset = part.bytes.start as u64;
    let ty = part.ty.unwrap_or_else(|| module.ctx.array_type(Type::I8, part.size()));
    let space = module.ctx.address_space(body[old].ty).unwrap_or(0);
    let align = slot_align(body, old).at_offset(offset);
    let slot = body.build_before(old).alloca(ty, align, space);
    body.inst_mut(slot).name = body.derived_name(body[old].name, &format!(".{offset}"));
    variables.split(body, old, slot, offset, part.size());
    slot
}

fn slot_align(body: &Body, slot: Inst) -> Align {
    body[slot].allocated().map(|(_, align)| align).unwrap_or_default()
}

fn copy_marker(body: &mut Body, marker: Inst, part: &Part, slot: Inst) {
    let starts = body[marker].intrinsic() == Some(Intrinsic::LifetimeStart);
    match part.ty {
        Some(ty) if starts => {
            let undefined = body.ctx.undef(ty);
            body.build_before(marker).store(undefined, slot.into(), Align::default());
        }
        None if body.type_of(body[marker].operand(0)) == body[slot].ty => {
            let copy = body[marker].clone();
            let copy = body.build_before(marker).insert(copy);
            body.set_operand(copy, 0, slot);
        }
        _ => {}
    }
}

/// Keeps the condition of an assumption, and drops its bundles.
fn drop_assumption(body: &mut Body, assume: Inst) {
    let data = &body[assume];
    let mut plain = data.clone().with_operands(&[data.operand(0), data.callee().expect("a call")]);
    plain.call_mut().expect("a call").bundles.clear();
    body.rewrite(assume, plain);
}

fn rewrite_access(body: &mut Body, module: &Module, slice: &Slice, pieces: &[Piece]) {
    let inst = slice.inst;
    let stored = body[slice.inst].operand(0);
    let b = &mut body.build_before(inst);
    let typed = |piece: &Piece, ty| match piece.slot_type {
        _ if piece.size == module.layout.store_size(ty) => ty,
        Some(slot_type) if module.ctx.lanes(ty).is_none() => part_type(module, slot_type, piece.in_slot, piece.size),
        _ => part_type(module, ty, piece.in_access, piece.size),
    };
    match slice.kind {
        Kind::Load(ty) => {
            let parts: Vec<_> = pieces.iter().map(|p| (p.in_access, p.read(b, module, typed(p, ty)))).collect();
            let value = assemble(b, module, ty, &parts);
            body.replace_all_uses(inst, value);
        }
        Kind::Store(ty) => {
            for piece in pieces {
                let value = extract(b, module, stored, piece.in_access, typed(piece, ty));
                piece.write(b, module, value);
            }
        }
        Kind::Fixed(operand) => pieces.iter().for_each(|piece| piece.repoint(body, module, inst, operand as usize)),
        _ => pieces.iter().for_each(|piece| rewrite_bulk(body, module, slice, piece)),
    }
}

/// One piece of a `memset`, `memcpy` or `memmove`.
fn rewrite_bulk(body: &mut Body, module: &Module, slice: &Slice, piece: &Piece) {
    let mut call = body[slice.inst].clone();
    let ours = usize::from(slice.kind == Kind::CopyOut);
    let other_align = call.call().and_then(|info| info.attrs.param(1 - ours).align()).unwrap_or_default();
    let other_align = other_align.at_offset(piece.in_access);
    let b = &mut body.build_before(slice.inst);
    let mut other = call.operand(1 - ours);
    if slice.kind != Kind::Fill {
        other = offset_pointer(b, module, other, piece.in_access as i64);
    }
    let Some(slot_type) = piece.slot_type else {
        // What was promised of the whole ranges does not hold for these.
        call.metadata.retain(|kind, _| kind == Symbol::DBG);
        call.call_mut().expect("a call").attrs.params.fill(Default::default());
        let length = module.ctx.int(b.body.type_of(call.operand(2)), piece.size as i64);
        let copy = b.insert(call);
        body.set_operand(copy, 1 - ours, other);
        body.set_operand(copy, 2, length);
        if slice.kind != Kind::Fill {
            set_align(body, copy, 1 - ours, other_align);
        }
        return piece.repoint(body, module, copy, ours);
    };
    let ty =
        if is_plain(module, slot_type) { part_type(module, slot_type, piece.in_slot, piece.size) } else { slot_type };
    // A copy moves every bit, also those that an `i1` or `i17` leaves over.
    let has_spare_bits = module.layout.size_in_bits(ty) != piece.size * 8 && is_plain(module, ty);
    let ty = if has_spare_bits { module.ctx.int_type(piece.size as u32 * 8) } else { ty };
    let value = match slice.kind {
        Kind::Fill => repeat_byte(b, module, other, ty),
        Kind::CopyIn => b.load(ty, other, other_align).into(),
        _ => {
            let value = piece.read(b, module, ty);
            b.store(value, other, other_align);
            return;
        }
    };
    piece.write(b, module, value);
}

fn set_align(body: &mut Body, inst: Inst, operand: usize, align: Align) {
    match &mut body.inst_mut(inst).extra {
        Extra::Access(access) => access.align = align,
        Extra::Call(call) => call.attrs.params[operand].set(Attr::Align, AttrValue::Int(align.bytes())),
        _ => {}
    }
}

impl Piece {
    fn address(&self, b: &mut Builder, module: &Module) -> (Value, Align) {
        let pointer = offset_pointer(b, module, self.slot.into(), self.in_slot as i64);
        (pointer, slot_align(b.body, self.slot).at_offset(self.in_slot))
    }

    fn read(&self, b: &mut Builder, module: &Module, ty: Type) -> Value {
        let Some(slot_type) = self.slot_type else {
            let (pointer, align) = self.address(b, module);
            return b.load(ty, pointer, align).into();
        };
        let whole = b.load(slot_type, self.slot.into(), slot_align(b.body, self.slot));
        extract(b, module, whole.into(), self.in_slot, ty)
    }

    fn write(&self, b: &mut Builder, module: &Module, value: Value) {
        let Some(slot_type) = self.slot_type else {
            let (pointer, align) = self.address(b, module);
            b.store(value, pointer, align);
            return;
        };
        let align = slot_align(b.body, self.slot);
        let is_whole = self.size == module.layout.store_size(slot_type);
        let old = if is_whole {
            module.ctx.poison(slot_type).into()
        } else {
            b.load(slot_type, self.slot.into(), align).into()
        };
        let new = insert_lanes(b, module, old, self.in_slot, value);
        b.store(new, self.slot.into(), align);
    }

    /// Makes an operand of `inst` the address of this piece.
    fn repoint(&self, body: &mut Body, module: &Module, inst: Inst, operand: usize) {
        let ty = body.type_of(body[inst].operand(operand));
        let b = &mut body.build_before(inst);
        let (pointer, align) = self.address(b, module);
        let pointer = b.cast(Op::AddrSpaceCast, pointer, ty);
        body.set_operand(inst, operand, pointer);
        if let Some(call) = body.inst_mut(inst).call_mut() {
            call.attrs.params[operand] = Default::default();
        }
        set_align(body, inst, operand, align);
    }
}
