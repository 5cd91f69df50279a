//! Makes a coroutine keep in its frame what it needs after a suspend, and the number of that suspend.

use passlens_ir::graph::DomTree;
use passlens_ir::{
    Align, Block, Body, Flags, IdSet, IndexMap, Inst, IntPredicate, Intrinsic, Module, Name, Op, Position, Type, Value,
};

use super::Obstacle;
use super::layout::{self, Field};
use super::reach::live_entries;
use super::shape::{MALFORMED, Shape};
use super::slots::{self, Slot};
use crate::passes::coro::calls::{self, Coro};
use crate::transform::promote::static_allocas;
use crate::transform::ssa::SsaUpdater;
use crate::{Log, Rule};

pub const SLOT: Rule = Rule::required("slot-in-frame", "a variable that is in use across a suspend lives in the frame");
pub const VALUE: Rule =
    Rule::required("value-in-frame", "a value that is needed after a suspend is stored in the frame");

pub struct Frame {
    pub size: u64,
    pub align: Align,
    /// The address of each field, computed where the frame is set up.
    pub fields: Vec<Inst>,
    /// Each slot that has moved, with its field. The slot stays if the ramp uses it before there is a frame.
    pub slots: Vec<(Inst, Inst)>,
    pub spills: Vec<Spill>,
    /// The field with the number of the last suspend.
    pub index: Inst,
    pub index_type: Type,
}

pub struct Spill {
    pub value: Value,
    pub field: Inst,
    /// The entries of parts at which it is needed.
    pub entries: Vec<Block>,
}

struct Framer<'a> {
    module: &'a Module,
    body: &'a mut Body,
    shape: &'a Shape,
    dominators: DomTree,
    fields: Vec<Field>,
}

impl Frame {
    pub fn new(module: &Module, body: &mut Body, shape: &Shape, shares: bool, log: &mut Log) -> Result<Self, Obstacle> {
        let chosen = slots::choose(module, body, shape)?;
        if let Some(slot) = chosen.iter().find(|slot| body[slot.alloca].ty != Type::PTR) {
            let help = "keep the variable in a value, or its address within one stretch between suspends";
            return Err(Obstacle::new(body, slot.alloca, "a variable would have to change its address space", help));
        }
        let origins: Vec<_> = chosen.iter().map(|slot| body[slot.alloca].origin).collect();
        let dominators = DomTree::new(body);
        let mut framer = Framer { module, body, shape, dominators, fields: Vec::new() };
        let slots = framer.move_slots(chosen, shares);
        let spills = framer.spill_values()?;
        origins.into_iter().for_each(|origin| log.fired(&SLOT, origin));
        spills.iter().for_each(|spill| log.fired(&VALUE, framer.body[spill.field].origin));
        let index_type = if shape.points.len() <= 256 { Type::I8 } else { Type::I32 };
        let index = framer.note_suspends(index_type);
        let slack = framer.align_memory();

        let Framer { mut fields, .. } = framer;
        let addresses = fields.iter().map(|field| field.address).collect();
        let promise = slots.iter().position(|&(slot, _)| Some(slot) == shape.promise).map(|index| fields.remove(index));
        let (size, align) = layout::arrange(module, body, promise, fields, log);
        for (kind, number) in [(Coro::Size, size.saturating_add(slack)), (Coro::Align, align.bytes())] {
            for call in shape.all(kind) {
                if number.leading_zeros() <= 64 - module.ctx.int_bits(body[call].ty).unwrap_or(64) {
                    return Err(Obstacle::new(
                        body,
                        call,
                        "its frame is too large",
                        "put the large variables on the heap",
                    ));
                }
                body.replace(call, module.ctx.int(body[call].ty, number as i64));
            }
        }
        Ok(Self { size, align, fields: addresses, slots, spills, index, index_type })
    }
}

impl Framer<'_> {
    /// Where the frame is set up.
    fn setup(&self) -> Position {
        self.body.end_of(self.body.block_of(self.shape.begin))
    }

    fn has_frame(&self, block: Block) -> bool {
        self.dominators.dominates(self.shape.with_frame, block)
    }

    fn add_field(&mut self, source: Inst, name: Name, size: u64, align: Align) -> Inst {
        let (setup, unset) = (self.setup(), calls::offset(self.module, 0));
        let address =
            self.body.build_at(setup, source).gep(Flags::INBOUNDS, Type::I8, self.shape.begin.into(), &[unset]);
        let address = address.as_inst().expect("an instruction");
        self.body.inst_mut(address).name = name;
        self.fields.push(Field { address, size, align, lifetime: None });
        address
    }

    fn add_field_for(&mut self, source: Inst, name: Name, ty: Type) -> Inst {
        self.add_field(source, name, self.module.layout.alloc_size(ty), self.module.layout.abi_align(ty))
    }

    fn store(&mut self, position: Position, source: Inst, value: Value, field: Inst) {
        let align = self.module.layout.abi_align(self.body.type_of(value));
        self.body.build_at(position, source).store(value, field.into(), align);
    }

    fn move_slots(&mut self, slots: Vec<Slot>, shares: bool) -> Vec<(Inst, Inst)> {
        let mut moved = Vec::new();
        // The addresses that are computed before there is a frame, and what takes over from each.
        let mut early: IndexMap<Inst, Value> = IndexMap::default();
        for slot in slots {
            let alloca = slot.alloca;
            let align = self.body[alloca].allocated().map(|(_, align)| align).unwrap_or_default();
            let field = self.add_field(alloca, self.body[alloca].name, slot.size, align);
            moved.push((alloca, field));
            if self.body.uses(alloca).iter().all(|&used| self.has_frame(self.body.use_block(used))) {
                self.body.replace(alloca, field);
                self.fields
                    .last_mut()
                    .into_iter()
                    .for_each(|field| field.lifetime = slot.lifetime.clone().filter(|_| shares));
            } else {
                self.copy_in(&slot, field, &mut early);
            }
        }
        early.iter().for_each(|(&old, &new)| self.take_over(old, new));
        let computed =
            early.iter().filter(|&(&old, _)| self.body[old].op != Op::Alloca).filter_map(|(_, new)| new.as_inst());
        let computed: Vec<Inst> = computed.collect();
        let fields: IdSet<Inst> = moved.iter().map(|&(_, field)| field).collect();
        for inst in computed.into_iter().filter(|&inst| !fields.contains(inst)) {
            if self.body.is_unused(inst) {
                self.body.erase(inst);
            }
        }
        moved
    }

    fn copy_in(&mut self, slot: &Slot, field: Inst, early: &mut IndexMap<Inst, Value>) {
        let (module, setup) = (self.module, self.setup());
        let size = calls::offset(module, slot.size as i64);
        if slot.usage.writes.iter().any(|&write| !self.has_frame(self.body.block_of(write))) {
            let args = [field.into(), slot.alloca.into(), size, Value::FALSE];
            self.body.build_at(setup, slot.alloca).intrinsic(module, Intrinsic::MemCpy, Type::VOID, &args);
        }
        early.insert(slot.alloca, field.into());
        for &pointer in &slot.usage.pointers {
            if !self.dominators.is_available(self.body, pointer.into(), self.shape.begin) {
                continue;
            }
            let is_sure =
                crate::analysis::alias::underlying_object(module, self.body, pointer.into()) == slot.alloca.into();
            let mut b = self.body.build_at(setup, pointer);
            let [address, start] = [pointer, slot.alloca].map(|it| b.cast(Op::PtrToInt, it, b.body.type_of(size)));
            let offset = b.binary(Op::Sub, address, start);
            let mut new = b.ptr_add(Flags::empty(), field.into(), offset);
            if !is_sure {
                let is_inside = b.icmp(IntPredicate::Ult, offset, size);
                new = b.select(is_inside, new, early.get(&pointer).copied().unwrap_or(pointer.into()));
            }
            early.insert(pointer, new);
        }
    }

    /// Uses `new` for `old` wherever the frame has been set up.
    fn take_over(&mut self, old: Inst, new: Value) {
        let (home, setup) = (self.body.block_of(old), self.body.block_of(self.shape.begin));
        let mut updater = SsaUpdater::like(self.body, old);
        updater.define(home, old);
        updater.define(setup, new);
        for used in self.body.uses(old).to_vec() {
            if self.body[used.user].op == Op::Phi || ![home, setup].contains(&self.body.block_of(used.user)) {
                updater.rewrite_use(self.body, used);
            }
        }
    }

    /// Each is stored as soon as it is computed, since the frame may be in other hands by the time of the suspend.
    fn spill_values(&mut self) -> Result<Vec<Spill>, Obstacle> {
        let shape = self.shape;
        let (resumed, entries) = (shape.when_resumed(self.body), shape.entries());
        let mut remade: IdSet<Inst> = static_allocas(self.body).into_iter().chain([shape.id, shape.begin]).collect();
        remade.extend(
            self.fields.iter().map(|field| field.address).chain(shape.all(Coro::Size)).chain(shape.all(Coro::Align)),
        );
        let arguments = (0..self.body.params().len() as u32).map(Value::Arg);
        let values = arguments.chain(resumed.all_insts().filter(|&inst| !remade.contains(inst)).map(Value::Inst));
        let is_early = |value: Value| value.as_inst().is_none_or(|inst| !self.has_frame(self.body.block_of(inst)));
        let crossing = values.map(|value| (value, live_entries(&resumed, &entries, value)));
        let crossing: Vec<_> =
            crossing.filter(|(_, entries)| !entries.is_empty()).map(|it| (is_early(it.0), it)).collect();
        let mut spills = Vec::new();
        for (is_early, (value, entries)) in crossing {
            let (ty, source) = (self.body.type_of(value), value.as_inst().unwrap_or(shape.begin));
            if ty == Type::TOKEN
                || !self.module.layout.has_fixed_size(ty)
                || self.body[source].intrinsic() == Some(Intrinsic::StackSave)
            {
                let reason = "a value that cannot be kept in memory is needed after a suspend";
                return Err(Obstacle::new(self.body, source, reason, MALFORMED));
            }
            let name = if let Value::Arg(index) = value {
                self.body.params()[index as usize].name
            } else {
                self.body[source].name
            };
            let field = self.add_field_for(source, self.body.derived_name(name, ".field"), ty);
            let position = if is_early { self.setup() } else { self.after_definition(source) };
            self.store(position, source, value, field);
            spills.push(Spill { value, field, entries });
        }
        Ok(spills)
    }

    fn after_definition(&mut self, inst: Inst) -> Position {
        let block = match self.body[inst].op {
            Op::Phi => self.body.block_of(inst),
            Op::Invoke => self.body.split_edge(inst, 0),
            _ => return self.body.after(inst),
        };
        self.body.after_phis(block).expect("no funclets")
    }

    /// A coroutine is done at its final suspend, and when an exception leaves it. It is destroyed alike in both cases.
    fn note_suspends(&mut self, ty: Type) -> Inst {
        let (module, shape) = (self.module, self.shape);
        let index = self.add_field_for(shape.begin, Name::Text(module.ctx.symbol("index.field")), ty);
        let last = shape.points.iter().position(|point| point.is_final);
        let saves = shape.points.iter().enumerate().map(|(number, point)| (point.save, Some(number), point.is_final));
        let ends = shape.unwinding_ends(self.body).into_iter().map(|end| (end, last, true));
        for (inst, number, is_done) in saves.chain(ends) {
            if is_done {
                self.store(Position::Before(inst), inst, calls::null(module), shape.begin);
            }
            if let Some(number) = number {
                self.store(Position::Before(inst), inst, module.ctx.int(ty, number as i64).into(), index);
            }
        }
        shape.all(Coro::Save).for_each(|save| self.body.erase(save));
        index
    }

    /// If a field needs more alignment than the allocator gives, the frame starts further in, and remembers the memory's
    /// own address. Gives the bytes that this may skip.
    fn align_memory(&mut self) -> u64 {
        let (module, shape) = (self.module, self.shape);
        let stated = module.ctx.as_int(self.body[shape.id].operand(0)).map_or(0, |bytes| bytes.low_u64());
        let given = Align::new(if stated == 0 { 2 * calls::pointer_size(module) } else { stated });
        let needed = self.fields.iter().map(|field| field.align).fold(calls::pointer_align(module), Align::max);
        // A front end that asks for the alignment passes it to the allocator.
        if needed <= given || shape.all(Coro::Align).next().is_some() {
            return 0;
        }
        let memory = self.body[shape.begin].operand(1);
        let mut b = self.body.build_before(shape.begin);
        let address = b.cast(Op::PtrToInt, memory, module.layout.index_type(Type::PTR));
        let negated = b.binary(Op::Sub, calls::offset(module, 0), address);
        let skipped = b.binary(Op::And, negated, calls::offset(module, needed.bytes() as i64 - 1));
        let aligned = b.ptr_add(Flags::empty(), memory, skipped);
        self.body.set_operand(shape.begin, 1, aligned);
        let field = self.add_field_for(shape.begin, Name::Text(module.ctx.symbol("memory.field")), Type::PTR);
        self.store(self.setup(), shape.begin, memory, field);
        for free in shape.all(Coro::Free) {
            if self.dominators.is_available(self.body, shape.begin.into(), free) {
                let memory = self.body.build_before(free).load(Type::PTR, field.into(), calls::pointer_align(module));
                self.body.set_operand(free, 1, memory);
            }
        }
        needed.bytes() - given.bytes()
    }
}
