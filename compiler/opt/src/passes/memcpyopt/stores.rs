//! Stores that amount to a `memset` or a `memcpy`.

use std::ops::Range;

use passlens_ir::{Const, ConstData, Inst, Intrinsic, Module, Op, Order, Type, Value};

use super::Copier;
use crate::Rule;
use crate::analysis::alias::{Location, Region, is_memset, is_volatile};

pub const RULES: &[Rule] = &[TO_FILL, TO_COPY];

const TO_FILL: Rule = Rule::new("stores-to-memset", "stores that fill a range with one byte value are a memset");
const TO_COPY: Rule = Rule::new("aggregate-to-memcpy", "storing a struct or array that was just loaded is a copy");

/// Fewer stores than this are as good as what a `memset` would become.
const MIN_STORES: usize = 4;
/// A longer run is merged in turns.
const MAX_STORES: usize = 160;

/// The byte that all of a constant consists of.
pub fn repeated_byte(module: &Module, constant: Const) -> Option<Value> {
    let ctx = &module.ctx;
    let bytes = match ctx.const_data(constant) {
        ConstData::Zero => vec![0],
        ConstData::Int(number) if number.bits().is_multiple_of(8) => number.to_le_bytes(),
        ConstData::Float(number) if number.bits == 0 => vec![0],
        ConstData::Bytes(bytes) if bytes.len() <= 4096 => bytes.to_vec(),
        _ => return None,
    };
    bytes.iter().all(|&byte| byte == bytes[0]).then(|| ctx.int(Type::I8, bytes[0].into()).into())
}

/// Writes that together fill a range, with the one that starts it first.
struct Run {
    bytes: Range<i64>,
    writes: Vec<Inst>,
}

impl Copier<'_, '_> {
    pub(super) fn aggregate_to_bulk(&mut self, store: Inst) -> Option<()> {
        let module = self.cx.module;
        let body = &*self.body;
        if body[store].op != Op::Store || !body[store].is_simple_access() {
            return None;
        }
        let load = body[store].operand(0).as_inst().filter(|&load| module.ctx.is_aggregate(body[load].ty))?;
        if body[load].op != Op::Load || !body[load].is_simple_access() || !body.has_one_use(load) {
            return None;
        }
        let region = |inst| Some(Location::of(module, body, &body[inst])?.region(module, body));
        let to = region(store)?;
        let from = region(load)?.of_any_type();
        let length = module.ctx.int(Type::I64, from.size.exact()? as i64);
        if !self.is_kept(&from, load, store) {
            return None;
        }
        let kind = if self.are_apart(to, from) { Intrinsic::MemCpy } else { Intrinsic::MemMove };
        self.cx.log.permitted(self.cx.may_call(kind.name()), body[store].origin)?;
        self.fire(&TO_COPY, store)?;
        self.build_bulk(store, kind, [self.place(store, 1), self.place(load, 0)], length.into());
        self.erase(store);
        Some(())
    }

    /// The byte and the memory of a write that fills it.
    fn as_fill(&self, inst: Inst) -> Option<(Value, Region)> {
        let module = self.cx.module;
        let data = &self.body[inst];
        if is_memset(data) && !is_volatile(data) && data.intrinsic() != Some(Intrinsic::MemSetInline) {
            return Some((data.operand(1), self.region(inst, 0)));
        }
        if data.op != Op::Store || !data.is_simple_access() || !module.layout.non_integral_spaces.is_empty() {
            return None;
        }
        let byte = repeated_byte(module, data.operand(0).as_const()?)?;
        Some((byte, Location::of(module, self.body, data)?.region(module, self.body)))
    }

    pub(super) fn stores_to_fill(&mut self, first: Inst) -> Option<()> {
        let (byte, start) = self.as_fill(first)?;
        let mut writes: Vec<(Range<i64>, Inst)> = Vec::new();
        let mut next = Some(first);
        while let Some(inst) = next.filter(|_| writes.len() < MAX_STORES) {
            let Some((_, region)) = self.as_fill(inst).filter(|&(other, _)| other == byte) else { break };
            let Some((at, size)) = region.address.distance_from(&start.address).zip(region.size.exact()) else { break };
            writes.push((at..at.checked_add(size as i64)?, inst));
            next = self.memory.ssa.next(self.body, inst);
        }
        let last = writes.last()?.1;
        writes.order_by_key(|(bytes, _)| bytes.start);
        let mut runs: Vec<Run> = Vec::new();
        for (bytes, inst) in writes {
            match runs.last_mut().filter(|run| bytes.start <= run.bytes.end) {
                Some(run) => {
                    run.bytes.end = run.bytes.end.max(bytes.end);
                    run.writes.push(inst);
                }
                None => runs.push(Run { bytes, writes: vec![inst] }),
            }
        }
        let extends_fill =
            |run: &Run| run.writes.len() > 1 && run.writes.iter().any(|&inst| is_memset(&self.body[inst]));
        let run = runs
            .into_iter()
            .find(|run| run.writes.contains(&first) && (run.writes.len() >= MIN_STORES || extends_fill(run)))?;
        let length = self.cx.ctx.int(Type::I64, run.bytes.end.checked_sub(run.bytes.start)?);
        self.cx.log.permitted(self.cx.may_call("memset"), self.body[first].origin)?;
        self.fire(&TO_FILL, first)?;
        let to = self.place(run.writes[0], usize::from(self.body[run.writes[0]].op == Op::Store));
        let fill = self.build_fill(last, to, byte, length.into());
        for inst in run.writes {
            self.body.merge_origin(fill, self.body[inst].origin);
            self.erase(inst);
        }
        Some(())
    }
}
