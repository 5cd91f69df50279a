//! Keeps track of source variables while the stack slots that hold them are split and promoted.

use passlens_ir::{
    Body, Context, DebugKind, DebugOperand, DebugRecord, HashMap, Inst, MdNode, MdNodeData, Metadata, Position, Value,
};

/// The `#dbg_declare` records of each `alloca`: `[address, variable, expression, location]`.
#[derive(Default)]
pub struct Variables {
    declared: HashMap<Inst, Vec<DebugRecord>>,
}

impl Variables {
    pub fn of(body: &Body) -> Self {
        let mut variables = Self::default();
        for record in body.all_insts().flat_map(|inst| body.debug_records_before(inst)) {
            if let Some(slot) = declared_slot(body, record) {
                variables.declared.entry(slot).or_default().push(record.clone());
            }
        }
        variables
    }

    /// Records that from `position` on, the variables that lived in `slot` have this value.
    pub fn assign(&self, body: &mut Body, slot: Inst, value: Value, position: Position) {
        for declare in self.declared.get(&slot).into_iter().flatten() {
            let mut record = DebugRecord { kind: DebugKind::Value, ..declare.clone() };
            record.operands[0] = DebugOperand::Value(value);
            body.add_debug_record(position, record);
        }
    }

    /// Records that `part` now holds `bytes` bytes of `whole`, from `offset` on.
    pub fn split(&mut self, body: &mut Body, whole: Inst, part: Inst, offset: u64, bytes: u64) {
        for mut record in self.declared.get(&whole).cloned().unwrap_or_default() {
            let [_, DebugOperand::Node(variable), DebugOperand::Node(expression), _] = record.operands[..] else {
                continue;
            };
            if let Some(fragment) = fragment(&body.ctx, variable, expression, offset * 8, bytes.saturating_mul(8)) {
                record.operands[0] = DebugOperand::Value(part.into());
                record.operands[2] = DebugOperand::Node(fragment);
                body.add_debug_record(body.after(part), record.clone());
                self.declared.entry(part).or_default().push(record);
            }
        }
    }

    /// Drops the declarations of the slots that are gone.
    pub fn finish(self, body: &mut Body) {
        if self.declared.is_empty() {
            return;
        }
        for position in body.all_insts().map(Position::Before).collect::<Vec<_>>() {
            for record in body.take_debug_records(position) {
                if record.kind != DebugKind::Declare || address(body, &record).is_some() {
                    body.add_debug_record(position, record);
                }
            }
        }
    }
}

fn address(body: &Body, record: &DebugRecord) -> Option<Value> {
    let &DebugOperand::Value(address) = record.operands.first()? else { return None };
    body.current_value(address).filter(|&address| !body.ctx.is_poison(address))
}

fn declared_slot(body: &Body, record: &DebugRecord) -> Option<Inst> {
    address(body, record).filter(|_| record.kind == DebugKind::Declare)?.as_inst()
}

fn number(ctx: &Context, field: Metadata) -> Option<u64> {
    std::str::from_utf8(field.as_text(ctx)?).ok()?.parse().ok()
}

/// Looks through typedefs and qualifiers.
fn variable_bits(ctx: &Context, variable: MdNode) -> Option<u64> {
    let first = ctx.node_field(variable, "type")?.as_node();
    let types = std::iter::successors(first, |&ty| ctx.node_field(ty, "baseType")?.as_node());
    types.take(32).find_map(|ty| number(ctx, ctx.node_field(ty, "size")?))
}

/// The expression for a range of bits within what `expression` describes. `None` for padding past the end.
fn fragment(ctx: &Context, variable: MdNode, expression: MdNode, offset: u64, bits: u64) -> Option<MdNode> {
    const FRAGMENT: &str = "DW_OP_LLVM_fragment";
    let node = ctx.node(expression);
    let (start, available) = match node.fields[..] {
        [] => (0, variable_bits(ctx, variable)?),
        [(_, op), (_, start), (_, size)] if op.as_text(ctx)? == FRAGMENT.as_bytes() => {
            (number(ctx, start)?, number(ctx, size)?)
        }
        _ => return None,
    };
    let bits = bits.min(available.checked_sub(offset).filter(|&left| left > 0)?);
    if bits == available {
        return Some(expression);
    }
    let words = [FRAGMENT.to_string(), start.checked_add(offset)?.to_string(), bits.to_string()];
    let fields = words.iter().map(|word| (None, Metadata::Word(ctx.symbol(word)))).collect();
    Some(ctx.new_node(MdNodeData { kind: node.kind, distinct: false, fields }))
}
