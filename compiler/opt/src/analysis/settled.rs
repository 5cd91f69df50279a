//! Lets a pass skip what the rules have looked at and left alone, if nothing that they can see of it has changed since.
//!
//! The body keeps two fingerprints of each such instruction. Its shape covers what it computes, all the way down to
//! what rules do not look through. Its setting adds how it and its operands are used, and what branches and assumptions
//! say about them. Skipping wrongly would only miss a rewrite.

use std::hash::{Hash, Hasher};

use passlens_ir::graph::DomTree;
use passlens_ir::{Block, Body, Fingerprints, Id, Inst, InstData, Intrinsic, Op, Value};

/// How far below a condition the values are that it says something about.
const CONDITION_DEPTH: u8 = 4;

/// Always 64 bits wide, so that every host skips the same instructions.
#[derive(Clone, Copy)]
struct Mixer(u64);

#[inline]
fn mix(so_far: u64, word: u64) -> u64 {
    let product = (so_far ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 29
}

impl Hasher for Mixer {
    fn write_u64(&mut self, word: u64) {
        self.0 = mix(self.0, word);
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// The rules for the other instructions look at neighbours, users or callees.
#[inline]
fn depends_only_on_operands(data: &InstData) -> bool {
    match data.op {
        Op::Call => data.intrinsic().is_some_and(|intrinsic| intrinsic.is_pure()),
        op => op.is_binary() || op.is_cast() || matches!(op, Op::ICmp | Op::FCmp | Op::Select | Op::GetElementPtr),
    }
}

/// Show it the instructions in an order that has each after its operands, those of phis aside.
pub struct Shapes(Vec<u64>);

impl Shapes {
    pub fn new(body: &Body) -> Self {
        Self(vec![0; body.inst_id_bound()])
    }

    fn take(&mut self, body: &Body, inst: Inst) -> u64 {
        let data = &body[inst];
        let mut shape =
            Mixer(mix(u64::from(body.serial(inst)) << 32 | u64::from(data.flags.bits()), data.op as u64 + 1));
        let is_transparent = depends_only_on_operands(data);
        if is_transparent && data.op != Op::Call {
            data.extra.hash(&mut shape);
        }
        // What an address or an argument is made from says nothing about a load or a call.
        for &operand in data.operands().iter().filter(|_| is_transparent || data.op == Op::Phi) {
            shape.write_u64(identity(body, operand));
            if let Some(source) = operand.as_inst().filter(|_| is_transparent) {
                shape.write_u64(self.0.get(source.index()).copied().unwrap_or(0));
            }
        }
        if let Some(slot) = self.0.get_mut(inst.index()) {
            *slot = shape.0;
        }
        shape.0
    }

    /// Asks `simplify`, unless that has found nothing for an instruction of this shape before.
    pub fn unless_settled(
        &mut self,
        body: &mut Body,
        inst: Inst,
        simplify: impl FnOnce(&Body) -> Option<Value>,
    ) -> Option<Value> {
        let shape = self.take(body, inst);
        if !depends_only_on_operands(&body[inst]) {
            return simplify(body);
        }
        if body.fingerprints(inst).shape == shape {
            return None;
        }
        let simpler = simplify(body);
        if simpler.is_none() {
            body.set_fingerprints(inst, Fingerprints { shape, ..body.fingerprints(inst) });
        }
        simpler
    }
}

/// It outlasts the compacting of the body.
#[inline]
fn identity(body: &Body, value: Value) -> u64 {
    match value {
        Value::Inst(inst) => u64::from(body.serial(inst)),
        Value::Arg(index) => 1 << 32 | u64::from(index),
        Value::Const(constant) => 2 << 32 | constant.index() as u64,
    }
}

/// The fingerprints of a whole body at one moment.
pub struct Survey {
    shapes: Shapes,
    settings: Vec<u64>,
    /// For each instruction and then each argument: the conditions on the way to the present block that mention it.
    lessons: Vec<u64>,
    /// The slots of `lessons` that were written on that way, each with what it held.
    overwritten: Vec<(usize, u64)>,
}

impl Survey {
    /// `parameters` are those of the pass, which may switch rules on.
    pub fn new(body: &Body, dominators: &DomTree, parameters: &[String]) -> Self {
        let mut seed = Mixer(1);
        parameters.hash(&mut seed);
        let mut survey = Self {
            shapes: Shapes::new(body),
            settings: vec![0; body.inst_id_bound()],
            lessons: vec![0; body.inst_id_bound() + body.params().len()],
            overwritten: Vec::new(),
        };
        let mut way: Vec<(Block, usize)> = Vec::new();
        for &block in dominators.preorder() {
            let above = dominators.immediate_dominator(block);
            while let Some((_, kept)) = way.pop_if(|(last, _)| Some(*last) != above) {
                for (slot, old) in survey.overwritten.drain(kept..).rev() {
                    survey.lessons[slot] = old;
                }
            }
            way.push((block, survey.overwritten.len()));
            survey.walk(body, block, seed.0);
        }
        survey
    }

    fn walk(&mut self, body: &Body, block: Block, seed: u64) {
        let branch =
            body.single_predecessor(block).and_then(|from| body[body.terminator(from)].as_conditional_branch());
        if let Some((condition, if_true, _)) = branch {
            self.learn(body, condition, if_true == block);
        }
        // Each of the last eight instructions has left some bits in this.
        let mut recent = 0;
        for inst in body.insts(block) {
            let data = &body[inst];
            let shape = self.shapes.take(body, inst);
            let uses = body.uses(inst);
            let is_used_elsewhere = uses.first().is_some_and(|&used| body.use_block(used) != block);
            let mut setting = mix(shape ^ seed, 2 * uses.len().min(3) as u64 + u64::from(is_used_elsewhere));
            let is_access = matches!(data.op, Op::Load | Op::Store);
            if is_access || depends_only_on_operands(data) {
                for &operand in data.operands() {
                    setting = mix(setting, self.seen_from_here(body, operand));
                }
            }
            self.settings[inst.index()] = if is_access { mix(setting, recent) } else { setting };
            recent = recent << 8 ^ setting;
            if data.intrinsic() == Some(Intrinsic::Assume) {
                data.operands().iter().for_each(|&operand| self.learn(body, operand, true));
            }
        }
    }

    fn slot(&self, value: Value) -> Option<usize> {
        match value {
            Value::Inst(inst) => Some(inst.index()),
            Value::Arg(index) => Some(self.settings.len() + index as usize),
            Value::Const(_) => None,
        }
    }

    fn seen_from_here(&self, body: &Body, value: Value) -> u64 {
        let lesson = |value| self.slot(value).map_or(0, |slot| self.lessons[slot]);
        let Value::Inst(inst) = value else { return mix(identity(body, value), lesson(value)) };
        let data = &body[inst];
        if !depends_only_on_operands(data) {
            return mix(self.shapes.0[inst.index()] ^ lesson(value), body.uses(inst).len().min(3) as u64);
        }
        data.operands().iter().fold(self.settings[inst.index()] ^ lesson(value), |all, &below| mix(all, lesson(below)))
    }

    fn learn(&mut self, body: &Body, condition: Value, holds: bool) {
        let shape = condition.as_inst().map_or(identity(body, condition), |inst| self.shapes.0[inst.index()]);
        self.teach(body, condition, mix(shape, 1 + u64::from(holds)), CONDITION_DEPTH);
    }

    fn teach(&mut self, body: &Body, value: Value, lesson: u64, depth: u8) {
        let Some(slot) = self.slot(value) else { return };
        self.overwritten.push((slot, self.lessons[slot]));
        self.lessons[slot] = mix(self.lessons[slot], lesson);
        if let Some(data) = body.def(value).filter(|data| depth > 1 && depends_only_on_operands(data)) {
            data.operands().iter().take(3).for_each(|&operand| self.teach(body, operand, lesson, depth - 1));
        }
    }

    /// Whether instcombine has left the instruction alone in this very setting.
    pub fn is_settled(&self, body: &Body, inst: Inst) -> bool {
        let data = &body[inst];
        body.fingerprints(inst).setting == self.settings[inst.index()]
            && (matches!(data.op, Op::Load | Op::Store) || depends_only_on_operands(data))
    }

    /// Notes that instcombine has nothing more to do on the body, which must be as it was surveyed.
    pub fn settle(self, body: &mut Body) {
        let pairs = self.shapes.0.into_iter().zip(self.settings);
        body.set_all_fingerprints(pairs.map(|(shape, setting)| Fingerprints { shape, setting }).collect());
    }
}
