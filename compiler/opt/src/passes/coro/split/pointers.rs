//! What is done with the address of a slot. Nothing has been inlined yet, so it is followed into callees.

use passlens_ir::{Attr, AttrValue, Body, GlobalId, HashMap, IdSet, Inst, Intrinsic, Module, Op, Use, Value};

use crate::analysis::alias::{is_memset, is_transfer};

/// How many calls deep an address is followed.
const MAX_DEPTH: usize = 8;

#[derive(Default)]
pub struct Usage {
    /// The instructions whose results may point into the slot.
    pub pointers: Vec<Inst>,
    pub reads: Vec<Inst>,
    pub writes: Vec<Inst>,
    /// After these, any code may reach it. They count as reads and writes too.
    pub escapes: Vec<Inst>,
    pub lifetime_starts: Vec<Inst>,
    pub lifetime_ends: Vec<Inst>,
    is_returned: bool,
}

bitflags::bitflags! {
    /// What one instruction does with a pointer.
    #[derive(Clone, Copy)]
    struct Effect: u8 {
        const READ = 1;
        const WRITE = 2;
        const ESCAPE = 4;
        /// Its result may point to the same object.
        const PASS_ON = 8;
    }
}

pub struct Tracer<'a> {
    module: &'a Module,
    parameters: HashMap<(GlobalId, u32), Effect>,
}

impl<'a> Tracer<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, parameters: HashMap::default() }
    }

    pub fn usage(&mut self, body: &Body, slot: Inst) -> Usage {
        self.follow(body, slot.into(), 0)
    }

    fn follow(&mut self, body: &Body, pointer: Value, depth: usize) -> Usage {
        let mut usage = Usage::default();
        let mut seen = IdSet::default();
        let mut work = vec![pointer];
        while let Some(pointer) = work.pop() {
            for &used in body.uses(pointer) {
                let user = used.user;
                match body[user].intrinsic() {
                    Some(Intrinsic::LifetimeStart) => usage.lifetime_starts.push(user),
                    Some(Intrinsic::LifetimeEnd) => usage.lifetime_ends.push(user),
                    _ if body[user].op == Op::Ret => usage.is_returned = true,
                    _ => {
                        let effect = self.effect(body, used, depth);
                        usage.reads.extend(effect.contains(Effect::READ).then_some(user));
                        usage.writes.extend(effect.contains(Effect::WRITE).then_some(user));
                        usage.escapes.extend(effect.contains(Effect::ESCAPE).then_some(user));
                        if effect.contains(Effect::PASS_ON) && seen.insert(user) {
                            usage.pointers.push(user);
                            work.push(user.into());
                        }
                    }
                }
            }
        }
        usage
    }

    fn effect(&mut self, body: &Body, used: Use, depth: usize) -> Effect {
        let data = &body[used.user];
        match (data.op, used.index) {
            (Op::Load, _) => Effect::READ,
            (Op::Store, 1) => Effect::WRITE,
            (Op::CmpXchg | Op::AtomicRmw, 0) => Effect::READ | Effect::WRITE,
            (Op::ICmp, _) => Effect::empty(),
            (Op::GetElementPtr | Op::BitCast | Op::Phi | Op::Select, _)
                if data.ty == body.type_of(data.operand(used.index as usize)) =>
            {
                Effect::PASS_ON
            }
            (Op::Call, 0) if is_memset(data) || is_transfer(data) => Effect::WRITE,
            (Op::Call | Op::Invoke, index) if (index as usize) < data.args().len() => {
                self.effect_of_call(body, used, depth)
            }
            _ => UNKNOWN,
        }
    }

    fn effect_of_call(&mut self, body: &Body, used: Use, depth: usize) -> Effect {
        let (module, call) = (self.module, &body[used.user]);
        let attr = |attr| module.call_param_attr(call, used.index as usize, attr);
        if attr(Attr::ByVal).is_some() {
            return Effect::READ;
        }
        let keeps_nothing =
            matches!(attr(Attr::Captures), Some(AttrValue::Captures(kept)) if (kept.ret | kept.other).is_empty());
        if keeps_nothing && attr(Attr::Returned).is_none() {
            return if attr(Attr::ReadOnly).is_some() { Effect::READ } else { Effect::READ | Effect::WRITE };
        }
        let is_plain = |&callee: &GlobalId| {
            let attrs = &module.function(callee).attrs.function;
            !module[callee].is_interposable() && !attrs.has(Attr::Naked) && !attrs.has(Attr::PresplitCoroutine)
        };
        let callee = module.direct_callee(call).filter(is_plain).and_then(|id| Some((id, module[id].body()?)));
        let is_named = |&(_, body): &(_, &Body)| (used.index as usize) < body.params().len();
        let Some((callee, body)) = callee.filter(|_| depth < MAX_DEPTH).filter(is_named) else { return UNKNOWN };
        if let Some(&known) = self.parameters.get(&(callee, used.index)) {
            return known;
        }
        // That is the answer for a recursive call.
        self.parameters.insert((callee, used.index), UNKNOWN);
        let usage = self.follow(body, Value::Arg(used.index), depth + 1);
        let mut effect = Effect::empty();
        effect.set(Effect::READ, !usage.reads.is_empty());
        effect.set(Effect::WRITE, !usage.writes.is_empty());
        effect.set(Effect::ESCAPE, !usage.escapes.is_empty());
        effect.set(Effect::PASS_ON, usage.is_returned);
        self.parameters.insert((callee, used.index), effect);
        effect
    }
}

const UNKNOWN: Effect = Effect::READ.union(Effect::WRITE).union(Effect::ESCAPE);
