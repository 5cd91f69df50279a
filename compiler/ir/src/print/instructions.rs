//! Instructions.

use super::Printer;
use super::names::Local;
use crate::listing::SpanKind;
use crate::syntax::{FLAG_WORDS, TAIL_WORDS};
use crate::{Access, AtomicOrdering, Block, Body, CallInfo, Extra, Flags, Inst, InstData, Op, Type, TypeData, Value};

const CONTINUATION: &str = "          ";

impl Printer<'_> {
    pub(super) fn instruction(&mut self, body: &Body, inst: Inst) {
        let data = &body[inst];
        if data.ty != Type::VOID {
            self.local(body, Local::Inst(inst));
            self.put(" = ");
        }
        if let Some((word, _)) = TAIL_WORDS.iter().find(|&&(_, flag)| data.flags.contains(flag)) {
            self.word(word);
        }
        self.out.push_span(data.op.name(), SpanKind::Operation);
        let is_atomic = data.access().is_some_and(|access| access.ordering != AtomicOrdering::NotAtomic);
        self.put_if(is_atomic && matches!(data.op, Op::Load | Op::Store), " atomic");
        self.flags(data.flags);
        self.predicate(&data.extra);
        match &data.extra {
            Extra::Call(call) => self.call(body, data, call),
            Extra::Access(access) => self.access(body, data, access),
            _ if data.op == Op::Unreachable => {}
            _ => {
                self.put(" ");
                if data.op.is_terminator() { self.terminator(body, data) } else { self.computation(body, data) }
            }
        }
        if !data.metadata.is_empty() {
            self.attachments(&data.metadata, ", ");
        }
    }

    /// Each with a space before it.
    pub(super) fn flags(&mut self, mut flags: Flags) {
        for &(word, flag) in FLAG_WORDS {
            if flags.is_empty() {
                break;
            }
            if flags.contains(flag) {
                flags.remove(flag);
                self.put(" ");
                self.put(word);
            }
        }
    }

    pub(super) fn predicate(&mut self, extra: &Extra) {
        let name = match extra {
            Extra::ICmp(predicate) => predicate.name(),
            Extra::FCmp(predicate) => predicate.name(),
            _ => return,
        };
        self.put(" ");
        self.put(name);
    }

    fn typed_values(&mut self, body: &Body, values: &[Value]) {
        self.list(values, |printer, &value| printer.typed_value(body, value));
    }

    fn label(&mut self, body: &Body, block: Block) {
        self.put("label ");
        self.local(body, Local::Block(block));
    }

    fn labels(&mut self, body: &Body, blocks: &[Block]) {
        self.list(blocks, |printer, &block| printer.label(body, block));
    }

    fn label_list(&mut self, body: &Body, blocks: &[Block]) {
        self.put(" [");
        self.labels(body, blocks);
        self.put("]");
    }

    /// Goes on with the instruction on the next line.
    fn break_line(&mut self, indentation: &str) {
        self.put("\n");
        self.put(indentation);
    }

    fn computation(&mut self, body: &Body, data: &InstData) {
        let operands = data.operands();
        match (data.op, operands) {
            (op, &[left, right]) if op.is_binary() || matches!(op, Op::ICmp | Op::FCmp) => {
                self.typed_value(body, left);
                self.put(", ");
                return self.value(body, right);
            }
            (Op::Phi, _) => return self.phi(body, data),
            (Op::Alloca, &[count]) => return self.alloca(body, data, count),
            (Op::LandingPad, _) => return self.landing_pad(body, data),
            (Op::CatchPad | Op::CleanupPad, [parent, arguments @ ..]) => {
                self.put("within ");
                self.value(body, *parent);
                self.put(" [");
                self.typed_values(body, arguments);
                return self.put("]");
            }
            _ => {}
        }
        if let Some(source) = data.gep_source() {
            self.ty(source);
            self.put(", ");
        }
        self.typed_values(body, operands);
        if data.op.is_cast() || data.op == Op::VaArg {
            self.put(if data.op == Op::VaArg { ", " } else { " to " });
            self.ty(data.ty);
        } else if data.op == Op::ShuffleVector {
            self.shuffle_mask(data.ty, data.mask());
        }
        data.indices().iter().for_each(|index| write!(self.out, ", {index}"));
    }

    fn phi(&mut self, body: &Body, data: &InstData) {
        self.ty(data.ty);
        self.put(" ");
        self.list(data.incoming(), |printer, (block, value)| {
            printer.put("[ ");
            printer.value(body, value);
            printer.put(", ");
            printer.local(body, Local::Block(block));
            printer.put(" ]");
        });
    }

    fn alloca(&mut self, body: &Body, data: &InstData, count: Value) {
        let Some((ty, align)) = data.allocated() else { return };
        self.ty(ty);
        if !self.ctx.as_int(count).is_some_and(|count| count.bits() == 32 && count.is_one()) {
            self.put(", ");
            self.typed_value(body, count);
        }
        self.put(", align ");
        self.number(align.bytes());
        if let Some(space @ 1..) = self.ctx.address_space(data.ty) {
            write!(self.out, ", addrspace({space})");
        }
    }

    fn landing_pad(&mut self, body: &Body, data: &InstData) {
        self.ty(data.ty);
        if data.flags.contains(Flags::CLEANUP) {
            self.break_line(CONTINUATION);
            self.put("cleanup");
        }
        for &clause in data.operands() {
            self.break_line(CONTINUATION);
            let is_filter = matches!(self.ctx.type_data(body.type_of(clause)), TypeData::Array { .. });
            self.put(if is_filter { "filter " } else { "catch " });
            self.typed_value(body, clause);
        }
    }

    fn access(&mut self, body: &Body, data: &InstData, access: &Access) {
        self.put_if(data.op != Op::Fence, " ");
        self.word(access.rmw.map_or("", |op| op.name()));
        if data.op == Op::Load {
            self.ty(data.ty);
            self.put(", ");
        }
        self.typed_values(body, data.operands());
        if let Some(scope) = access.sync_scope {
            self.put(" syncscope(");
            self.string(scope);
            self.put(")");
        }
        for ordering in [access.ordering, access.failure_ordering] {
            if ordering != AtomicOrdering::NotAtomic {
                write!(self.out, " {}", ordering.name());
            }
        }
        if data.op != Op::Fence {
            self.put(", align ");
            self.number(access.align.bytes());
        }
    }

    fn terminator(&mut self, body: &Body, data: &InstData) {
        let (operands, blocks) = (data.operands(), data.blocks());
        match (data.op, operands) {
            (Op::Ret, []) => self.put("void"),
            (Op::Switch, [value, ..]) => {
                self.switch_pair(body, *value, blocks[0]);
                self.put(" [");
                for (case, target) in data.cases() {
                    self.break_line("    ");
                    self.switch_pair(body, case, target);
                }
                self.break_line("  ]");
            }
            (Op::IndirectBr, _) => {
                self.typed_values(body, operands);
                self.put(",");
                self.label_list(body, blocks);
            }
            (Op::CatchSwitch | Op::CatchRet | Op::CleanupRet, &[pad]) => self.funclet_terminator(body, data, pad),
            _ => {
                self.typed_values(body, operands);
                self.put_if(!operands.is_empty() && !blocks.is_empty(), ", ");
                self.labels(body, blocks);
            }
        }
    }

    fn switch_pair(&mut self, body: &Body, value: Value, target: Block) {
        self.typed_value(body, value);
        self.put(", ");
        self.label(body, target);
    }

    fn funclet_terminator(&mut self, body: &Body, data: &InstData, pad: Value) {
        let mut last = data.blocks();
        self.put(if data.op == Op::CatchSwitch { "within " } else { "from " });
        self.value(body, pad);
        if data.op == Op::CatchSwitch {
            let handlers;
            (handlers, last) = last.split_at(last.len() - usize::from(data.flags.contains(Flags::UNWINDS_TO_BLOCK)));
            self.label_list(body, handlers);
        }
        self.put(if data.op == Op::CatchRet { " to " } else { " unwind " });
        self.put_if(last.is_empty(), "to caller");
        self.labels(body, last);
    }

    fn call(&mut self, body: &Body, data: &InstData, call: &CallInfo) {
        let Some(callee) = data.callee() else { return };
        self.calling_convention(call.conv);
        self.attributes(&call.attrs.ret);
        if data.op != Op::CallBr {
            self.code_address_space(self.ctx.address_space(body.type_of(callee)).unwrap_or(0));
        }
        self.put(" ");
        let is_variadic = self.ctx.signature(call.signature).is_some_and(|signature| signature.variadic);
        self.ty(if is_variadic { call.signature } else { data.ty });
        self.put(" ");
        self.value(body, callee);
        self.put("(");
        self.list(data.args().iter().zip(&call.attrs.params), |printer, (&arg, attrs)| {
            printer.ty(body.type_of(arg));
            printer.attributes(attrs);
            printer.put(" ");
            printer.value(body, arg);
        });
        if data.flags.contains(Flags::MUST_TAIL) && self.is_variadic {
            self.put(if data.args().is_empty() { "..." } else { ", ..." });
        }
        self.put(")");
        self.group(&call.attrs.function);
        if !call.bundles.is_empty() {
            self.put(" [ ");
            self.list(data.bundles(), |printer, (tag, values)| {
                printer.string(tag);
                printer.put("(");
                printer.typed_values(body, values);
                printer.put(")");
            });
            self.put(" ]");
        }
        self.call_targets(body, data);
    }

    fn call_targets(&mut self, body: &Body, data: &InstData) {
        let Some((&normal, others)) = data.blocks().split_first() else { return };
        self.break_line(CONTINUATION);
        self.put("to ");
        self.label(body, normal);
        if data.op == Op::CallBr {
            self.label_list(body, others);
        } else {
            self.put(" unwind ");
            self.labels(body, others);
        }
    }
}
