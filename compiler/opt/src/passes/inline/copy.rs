//! Putting a copy of the callee in the place of a call.

use passlens_ir::graph::reverse_postorder;
use passlens_ir::{
    Attr, AttrValue, Block, Body, DebugKind, DebugOperand, DebugRecord, Flags, GlobalId, IdMap, IdSet, Inst, Intrinsic,
    Op, Position, Symbol, Type, Value,
};

use super::locations::Locations;
use super::{funclets, unwinding};
use crate::PassContext;
use crate::transform::cfg::merge_values;

/// Returns the copied instructions.
pub fn inline(body: &mut Body, cx: &PassContext, call: Inst, callee_id: GlobalId) -> Vec<Inst> {
    let callee = cx.module.body(callee_id);
    let mut copier = Copier {
        cx,
        callee,
        args: Vec::new(),
        insts: IdMap::default(),
        blocks: IdMap::default(),
        locations: Locations::new(cx, &body[call], callee_id),
        stack_slots: Vec::new(),
        keeps_tail_marks: body[call].flags.contains(Flags::TAIL),
        copies: Vec::new(),
        funclet: funclets::bundle(cx.ctx, &body[call]),
        enclosed: IdSet::default(),
    };
    for index in 0..callee.params().len() {
        let arg = copier.argument(body, call, callee_id, index);
        copier.args.push(arg);
    }
    let is_dynamic = |inst| callee[inst].op == Op::Alloca && !copier.is_static_alloca(inst);
    let saved_stack = callee.all_insts().any(is_dynamic).then(|| {
        let ty = cx.ctx.ptr_type(cx.layout.alloca_space);
        body.build_before(call).intrinsic(cx.module, Intrinsic::StackSave, ty, &[])
    });

    let returns_at_once = callee[callee.terminator(callee.entry())].op == Op::Ret && body[call].op == Op::Call;
    let (result, end) = if returns_at_once {
        (copier.copy_in_line(body, call), Position::Before(call))
    } else {
        copier.copy_blocks(body, call)
    };
    // Outside the copy its stack slots are dead, and may share their space.
    for slot in copier.stack_slots {
        if !body[slot].flags.intersects(Flags::SWIFT_ERROR | Flags::INALLOCA)
            && !body.users(slot).any(|user| body[user].intrinsic().is_some_and(Intrinsic::is_lifetime_marker))
            && let Some(&first) = copier
                .copies
                .first()
                .filter(|&&first| body.contains(first) && Some(body.block_of(first)) == copier.blocks[callee.entry()])
        {
            let start = Position::Before(first);
            body.build_at(start, call).intrinsic(cx.module, Intrinsic::LifetimeStart, Type::VOID, &[slot.into()]);
            body.build_at(end, call).intrinsic(cx.module, Intrinsic::LifetimeEnd, Type::VOID, &[slot.into()]);
        }
    }
    if let Some(saved) = saved_stack {
        body.build_at(end, call).intrinsic(cx.module, Intrinsic::StackRestore, Type::VOID, &[saved.into()]);
    }
    if let Some(result) = result {
        body.replace_all_uses(call, result);
    }
    body.erase(call);
    copier.copies
}

struct Copier<'a> {
    cx: &'a PassContext<'a>,
    callee: &'a Body,
    args: Vec<Value>,
    insts: IdMap<Inst, Option<Inst>>,
    blocks: IdMap<Block, Option<Block>>,
    locations: Locations<'a>,
    /// The callee's fixed allocas, which go to the caller's entry block.
    stack_slots: Vec<Inst>,
    /// `tail` says that a call does not touch the function's stack, which is about to include the caller's.
    keeps_tail_marks: bool,
    copies: Vec<Inst>,
    /// The bundle of the funclet that the call lies in.
    funclet: Option<(Symbol, Value)>,
    /// The copies from which no exception gets out, because their funclet unwinds to another.
    enclosed: IdSet<Inst>,
}

impl Copier<'_> {
    /// A `byval` argument is the callee's own copy.
    fn argument(&mut self, body: &mut Body, call: Inst, callee: GlobalId, index: usize) -> Value {
        let cx = self.cx;
        let arg = body[call].operand(index);
        let Some(&AttrValue::Type(ty)) = cx.module.call_param_attr(&body[call], index, Attr::ByVal) else { return arg };
        let align = cx
            .module
            .function(callee)
            .attrs
            .param(index)
            .align()
            .unwrap_or_default()
            .max(cx.layout.preferred_align(ty));
        let slot = body.build_at(body.start_of(body.entry()), call).alloca(ty, align, cx.layout.alloca_space);
        let size = cx.ctx.int(Type::I64, cx.layout.store_size(ty) as i64);
        body.build_before(call).intrinsic(
            cx.module,
            Intrinsic::MemCpy,
            Type::VOID,
            &[slot.into(), arg, size.into(), Value::FALSE],
        );
        self.keeps_tail_marks = false;
        slot.into()
    }

    fn is_static_alloca(&self, inst: Inst) -> bool {
        let data = &self.callee[inst];
        data.op == Op::Alloca && data.operand(0).is_const() && self.callee.block_of(inst) == self.callee.entry()
    }

    /// Poison for a value of unreachable code.
    fn value(&self, value: Value) -> Value {
        match value {
            Value::Arg(index) => self.args[index as usize],
            Value::Inst(inst) => {
                self.insts[inst].map_or_else(|| self.cx.ctx.poison(self.callee[inst].ty).into(), Value::Inst)
            }
            Value::Const(_) => value,
        }
    }

    fn reserve(&mut self, body: &mut Body, block: Block) {
        for inst in self.callee.insts(block) {
            self.insts[inst] = Some(body.reserve_inst(self.callee[inst].ty));
        }
    }

    fn copy_inst(&mut self, body: &mut Body, inst: Inst, position: Position) {
        let source = &self.callee[inst];
        // Scopes speak of one call of the callee. Two copies would claim that their accesses are apart.
        let Some(copy) = self.insts[inst].filter(|_| source.intrinsic() != Some(Intrinsic::NoAliasScopeDecl)) else {
            return;
        };
        let mut data = source.mapped(|value| self.value(value), |block| self.blocks[block].unwrap_or(block));
        if source.op == Op::Phi {
            let pairs = source.incoming().filter_map(|(from, value)| Some((self.blocks[from]?, self.value(value))));
            let (blocks, values): (Vec<_>, Vec<_>) = pairs.unzip();
            data = data.with_operands(&values).with_blocks(&blocks);
        }
        if let Some(funclet) = self.funclet {
            data = funclets::nest(self.cx.ctx, data, funclet);
        }
        if (source.op == Op::CatchSwitch || source.bundles().next().is_some())
            && funclets::stays_inside(self.callee, inst)
        {
            self.enclosed.insert(copy);
        }
        data.name = body.derived_name(source.name, ".i");
        data.metadata.retain(|kind, _| !matches!(kind, Symbol::ALIAS_SCOPE | Symbol::NOALIAS | Symbol::DI_ASSIGN_ID));
        self.locations.move_inst(&mut data);
        if !self.keeps_tail_marks {
            data.flags.remove(Flags::TAIL);
        }
        if self.is_static_alloca(inst) {
            body.define(copy, body.start_of(body.entry()), data);
            return self.stack_slots.push(copy);
        }
        body.define(copy, position, data);
        self.copies.push(copy);
        for record in self.callee.debug_records_before(inst) {
            if let Some(record) = self.debug_record(record) {
                body.add_debug_record(Position::Before(copy), record);
            }
        }
    }

    fn debug_record(&mut self, record: &DebugRecord) -> Option<DebugRecord> {
        let (&DebugOperand::Node(location), operands) = record.operands.split_last()? else { return None };
        let value = |&value: &Value| self.value(self.callee.current_value(value).unwrap_or(value));
        // An assignment's id belongs to one function, so only its value is kept.
        let (kind, operands) = if record.kind == DebugKind::Assign {
            (DebugKind::Value, operands.get(..3)?)
        } else {
            (record.kind, operands)
        };
        let mut operands: Vec<_> = operands
            .iter()
            .map(|operand| match operand {
                DebugOperand::Value(single) => DebugOperand::Value(value(single)),
                DebugOperand::ArgList(values) => DebugOperand::ArgList(values.iter().map(value).collect()),
                DebugOperand::Node(node) => DebugOperand::Node(*node),
            })
            .collect();
        operands.push(DebugOperand::Node(self.locations.moved(location)?));
        Some(DebugRecord { kind, operands, origin: record.origin })
    }

    /// Copies a callee of one block to just before the call, and gives its result.
    fn copy_in_line(&mut self, body: &mut Body, call: Inst) -> Option<Value> {
        let callee = self.callee;
        let entry = self.callee.entry();
        self.blocks[entry] = Some(body.block_of(call));
        self.reserve(body, entry);
        let ret = callee.terminator(entry);
        for inst in callee.insts(entry).filter(|&inst| inst != ret) {
            self.copy_inst(body, inst, Position::Before(call));
        }
        callee[ret].operands().first().map(|&value| self.value(value))
    }

    /// Gives the result, and the place where the caller goes on.
    fn copy_blocks(&mut self, body: &mut Body, call: Inst) -> (Option<Value>, Position) {
        let callee = self.callee;
        let head = body.block_of(call);
        let name = body.derived_name(body.block_name(head), ".exit");
        let exit = body.split_block(call, name);
        body.erase(body.terminator(head));

        let order = reverse_postorder(callee);
        for &block in &order {
            self.reserve(body, block);
            self.blocks[block] = Some(if block == callee.entry() {
                head
            } else {
                body.reserve_block(body.derived_name(callee.block_name(block), ".i"))
            });
        }
        let mut results = Vec::new();
        for block in callee.blocks() {
            let Some(copy) = self.blocks[block] else { continue };
            if copy != head {
                body.place_block(copy, Some(exit));
            }
            for inst in callee.insts(block) {
                if callee[inst].op == Op::Ret {
                    results.extend(callee[inst].operands().first().map(|&value| (copy, self.value(value))));
                    body.append_jump(copy, exit, callee[inst].origin);
                } else {
                    self.copy_inst(body, inst, Position::End(copy));
                }
            }
        }
        let result = (!results.is_empty()).then(|| merge_values(body, exit, &results, call));
        if body[call].op != Op::Invoke {
            return (result, Position::Before(call));
        }
        let (normal, pad) = (body[call].blocks()[0], body[call].blocks()[1]);
        let exposed: Vec<Inst> = self.copies.iter().copied().filter(|&copy| !self.enclosed.contains(copy)).collect();
        unwinding::redirect(self.cx.module, body, call, &exposed);
        body.remove_phi_edge(pad, exit);
        if let Some(result) = result {
            body.replace_all_uses(call, result);
        }
        body.erase(call);
        (None, Position::Before(body.build_at(Position::End(exit), call).jump(normal)))
    }
}
