//! Makes the function that resumes or destroys a coroutine, from the blocks that can follow a suspend.

use passlens_ir::{
    Block, Body, DebugKind, DebugOperand, DebugRecord, GlobalId, HashMap, IdMap, Inst, InstData, IntPredicate, Module,
    Name, Op, Position, Type, Value,
};

use super::debug::Scopes;
use super::frame::Spill;
use super::reach::blocks_from;
use super::{Coroutine, shape};
use crate::passes::coro::calls::{self, Coro, Part};
use crate::transform::dead::{erase_dead, erase_unreachable_blocks};
use crate::transform::promote::static_allocas;
use crate::transform::ssa::SsaUpdater;

const FRAME: Value = Value::Arg(0);

struct Copy<'a> {
    module: &'a Module,
    coroutine: &'a Coroutine,
    source: &'a Body,
    body: Body,
    values: HashMap<Value, Value>,
    blocks: IdMap<Block, Option<Block>>,
    /// The offset of each moved slot, and of its field.
    offsets: HashMap<Value, u64>,
}

/// `source` is the coroutine [when resumed](shape::Shape::when_resumed), and `ids` are those of all its parts.
pub fn build(
    module: &Module,
    coroutine: &Coroutine,
    source: &Body,
    part: Part,
    ids: &[GlobalId],
    scopes: &mut Scopes,
) -> Body {
    let Coroutine { shape, frame, .. } = coroutine;
    let name = |text| Name::Text(module.ctx.symbol(text));
    let body = Body::new(module.ctx.clone(), &[(Type::PTR, name("frame"))]);
    let mut copy = Copy {
        module,
        coroutine,
        source,
        body,
        values: HashMap::default(),
        blocks: IdMap::default(),
        offsets: HashMap::default(),
    };
    let entry = copy.body.add_block(name("coro.entry"));
    let ways: Vec<(i64, Block)> =
        (0..).zip(&shape.points).filter_map(|(number, point)| Some((number, point.entry(part)?))).collect();
    let reached = blocks_from(source, ways.iter().map(|&(_, block)| block));
    let blocks: Vec<Block> = source.blocks().filter(|&block| reached.contains(block)).collect();
    let prologue = [&static_allocas(source)[..], &frame.fields].concat();
    copy.reserve(&prologue, &blocks);
    let prologue: Vec<Inst> = prologue.into_iter().map(|inst| copy.inst(inst, entry, scopes)).collect();
    copy.dispatch(entry, &ways);
    for block in source.blocks() {
        copy.block(block, entry, scopes);
    }
    frame.spills.iter().for_each(|spill| copy.reload(spill));
    copy.lower_intrinsics(part, ids);
    let seams = shape.points.iter().map(|point| point.suspended).chain(shape.seams.iter().copied());
    let Copy { mut body, blocks, .. } = copy;
    erase_unreachable_blocks(&mut body);
    seams.filter_map(|block| blocks[block]).for_each(|block| shape::merge_if_present(&mut body, block));
    erase_dead(module, &mut body, prologue);
    body
}

impl Copy<'_> {
    fn reserve(&mut self, prologue: &[Inst], blocks: &[Block]) {
        let (source, frame) = (self.source, &self.coroutine.frame);
        for &block in blocks {
            self.blocks[block] = Some(self.body.add_block(source.block_name(block)));
        }
        let insts = prologue.iter().copied().chain(blocks.iter().flat_map(|&block| source.insts(block)));
        // A value that only the ramp computes gets an id too, which stands in until its uses read the frame.
        for value in insts.map(Value::Inst).chain(frame.spills.iter().map(|spill| spill.value)) {
            self.values.entry(value).or_insert_with(|| self.body.reserve_inst(source.type_of(value)).into());
        }
        self.values.insert(self.coroutine.shape.begin.into(), FRAME);
        for &(slot, field) in &frame.slots {
            let offset = self.module.ctx.as_int(source[field].operand(1)).map_or(0, |offset| offset.low_u64());
            self.offsets.extend([slot, field].map(|inst| (Value::Inst(inst), offset)));
        }
    }

    fn value(&self, value: Value) -> Value {
        let missing = || match self.source.type_of(value) {
            _ if value.is_const() => value,
            Type::TOKEN => self.module.ctx.zero(Type::TOKEN).into(),
            ty => self.module.ctx.poison(ty).into(),
        };
        self.values.get(&value).copied().unwrap_or_else(missing)
    }

    fn copy_of(&self, value: impl Into<Value>) -> Inst {
        self.value(value.into()).as_inst().expect("an id that was reserved")
    }

    fn inst(&mut self, inst: Inst, block: Block, scopes: &mut Scopes) -> Inst {
        let original = &self.source[inst];
        let mut data = original.mapped(|value| self.value(value), |block| self.blocks[block].unwrap_or(block));
        if original.op == Op::Phi {
            let pairs = original.incoming().filter_map(|(from, value)| Some((self.blocks[from]?, self.value(value))));
            let (blocks, values): (Vec<_>, Vec<_>) = pairs.unzip();
            data = data.with_operands(&values).with_blocks(&blocks);
        }
        scopes.move_inst(&mut data);
        let copy = self.copy_of(inst);
        self.body.define(copy, Position::End(block), data);
        copy
    }

    /// Of a block that the part does not have, only the declarations of the variables in the frame are copied.
    fn block(&mut self, block: Block, entry: Block, scopes: &mut Scopes) {
        let source = self.source;
        for inst in source.insts(block) {
            let copy = self.blocks[block].map(|block| self.inst(inst, block, scopes));
            for record in source.debug_records_before(inst) {
                let (position, record) = match (self.declaration_in_frame(record), copy) {
                    (Some(declaration), _) => (copy.map_or(self.body.end_of(entry), Position::Before), declaration),
                    (None, Some(copy)) => (Position::Before(copy), self.record(record)),
                    (None, None) => continue,
                };
                self.body.add_debug_record(position, scopes.move_record(record));
            }
        }
    }

    fn record(&self, record: &DebugRecord) -> DebugRecord {
        let mut record = record.clone();
        for value in record.operands.iter_mut().flat_map(DebugOperand::values_mut) {
            *value = self.value(self.source.current_value(*value).unwrap_or(*value));
        }
        record
    }

    fn declaration_in_frame(&self, record: &DebugRecord) -> Option<DebugRecord> {
        let (DebugKind::Declare, [DebugOperand::Value(slot), variable, DebugOperand::Node(expression), location]) =
            (record.kind, &record.operands[..])
        else {
            return None;
        };
        let expression = super::debug::at_offset(&self.module.ctx, *expression, *self.offsets.get(slot)?);
        let operands =
            vec![DebugOperand::Value(FRAME), variable.clone(), DebugOperand::Node(expression), location.clone()];
        Some(DebugRecord { operands, ..*record })
    }

    /// Goes to the block for the suspend that the frame names.
    fn dispatch(&mut self, entry: Block, ways: &[(i64, Block)]) {
        let (ctx, frame) = (&self.module.ctx, &self.coroutine.frame);
        let field = self.copy_of(frame.index);
        let mut blocks: Vec<Block> = ways.iter().filter_map(|&(_, block)| self.blocks[block]).collect();
        let mut b = self.body.build_at(Position::End(entry), field);
        match blocks[..] {
            [] => b.unreachable(),
            [only] => b.jump(only),
            _ => {
                let index = b.load(frame.index_type, field.into(), self.module.layout.abi_align(frame.index_type));
                b.body.inst_mut(index).name = Name::Text(ctx.symbol("index"));
                // The last needs no test.
                let cases = ways[..ways.len() - 1].iter().map(|&(number, _)| ctx.int(frame.index_type, number).into());
                let operands: Vec<Value> = [index.into()].into_iter().chain(cases).collect();
                blocks.rotate_right(1);
                b.insert(InstData::new(Op::Switch, Type::VOID, &operands).with_blocks(&blocks))
            }
        };
    }

    /// Loads a value where the part starts, since the frame may have been freed by the time of a use.
    fn reload(&mut self, spill: &Spill) {
        let (value, field) = (self.copy_of(spill.value), self.copy_of(spill.field));
        let ty = self.body[value].ty;
        let name = match spill.value {
            Value::Inst(inst) => self.source[inst].name,
            Value::Arg(index) => self.source.params()[index as usize].name,
            Value::Const(_) => Name::None,
        };
        let mut updater = SsaUpdater::new(self.module.ctx.poison(ty).into(), ty, name, self.body[field].origin);
        let home = self.body.contains(value).then(|| self.body.block_of(value));
        home.into_iter().for_each(|home| updater.define(home, value));
        for entry in spill.entries.iter().filter_map(|&entry| self.blocks[entry]) {
            let end = self.body.end_of(entry);
            let load = self.body.build_at(end, field).load(ty, field.into(), self.module.layout.abi_align(ty));
            self.body.inst_mut(load).name = self.body.derived_name(name, ".reload");
            updater.define(entry, load);
        }
        for used in self.body.uses(value).to_vec() {
            if self.body[used.user].op == Op::Phi || Some(self.body.block_of(used.user)) != home {
                updater.rewrite_use(&mut self.body, used);
            }
        }
    }

    fn lower_intrinsics(&mut self, part: Part, ids: &[GlobalId]) {
        let (module, body) = (self.module, &mut self.body);
        for (inst, kind) in calls::all(module, body) {
            match kind {
                Coro::End | Coro::IsInRamp => shape::answer_place(module, body, inst, kind, false),
                Coro::Free if body[inst].operand(0).is_const() => {
                    let memory = body[inst].operand(1);
                    let answer = match part {
                        Part::Cleanup => calls::null(module),
                        // A coroutine that runs off its end frees itself, unless its frame is on a caller's stack.
                        Part::Resume if ids.len() == Part::ALL.len() => {
                            let mut b = body.build_before(inst);
                            let destroy = calls::load_part(&mut b, module, FRAME, Part::Destroy);
                            let is_allocated =
                                b.icmp(IntPredicate::Eq, destroy, module.address_of(ids[Part::Destroy as usize]));
                            b.select(is_allocated, memory, calls::null(module))
                        }
                        _ => memory,
                    };
                    body.replace(inst, answer);
                }
                _ => {}
            }
        }
    }
}
