//! The header and the blocks of a function.

use std::rc::Rc;

use smallvec::SmallVec;

use super::Printer;
use super::names::{Local, Locals};
use crate::listing::{BlockShown, Entity, SpanKind, Subject};
use crate::{Block, Body, Function, GlobalId, IdMap, Inst, Name, Order, Origin};

/// Where the comment after a label starts.
const COMMENT_COLUMN: usize = 50;

impl Printer<'_> {
    pub(super) fn function(&mut self, id: GlobalId, function: &Function) {
        let global = &self.module[id];
        if function.printed_attrs().function.iter().next().is_some() {
            self.put("; Function Attrs:");
            self.keyword_attributes(&function.printed_attrs().function, false);
            self.put("\n");
        }
        self.out.mark(Entity::Global, "", global.origin);
        let Some(body) = global.body() else {
            self.put("declare");
            self.attachments(&global.metadata, " ");
            self.function_header(id, function);
            return self.put("\n");
        };
        self.locals = Rc::new(Locals::new(body, self.numbering));
        self.put("define");
        self.function_header(id, function);
        self.attachments(&global.metadata, " ");
        self.put(" {\n");
        self.blocks(body);
        self.put("}\n");
    }

    fn function_header(&mut self, id: GlobalId, function: &Function) {
        let global = &self.module[id];
        self.linkage_words(global);
        self.calling_convention(function.conv);
        self.attributes(&function.printed_attrs().ret);
        self.put(" ");
        self.signature(id, function);
        if let Some(unnamed) = global.unnamed_addr {
            write!(self.out, " {}", unnamed.name());
        }
        self.code_address_space(global.address_space);
        self.group(&function.printed_attrs().function);
        self.section_and_partition(global, " ");
        self.comdat_and_alignment(global, " ");
        self.named_string(" ", "gc", function.gc);
        let constants =
            [(" prefix ", function.prefix), (" prologue ", function.prologue), (" personality ", function.personality)];
        for (word, constant) in constants {
            if let Some(constant) = constant {
                self.put(word);
                self.typed_constant(constant);
            }
        }
    }

    pub(super) fn code_address_space(&mut self, space: u32) {
        if space != 0 || self.module.layout.program_space != 0 {
            write!(self.out, " addrspace({space})");
        }
    }

    fn signature(&mut self, id: GlobalId, function: &Function) {
        let Some(signature) = self.ctx.signature(self.module[id].value_type) else { return };
        self.is_variadic = signature.variadic;
        self.ty(signature.ret);
        self.put(" ");
        self.global_name(id);
        self.put("(");
        self.list(signature.params.iter().enumerate(), |printer, (index, &ty)| {
            printer.ty(ty);
            printer.attributes(function.printed_attrs().param(index));
            if let Some(body) = &function.body {
                printer.put(" ");
                printer.local(body, Local::Arg(index as u32));
            }
        });
        if signature.variadic {
            self.put(if signature.params.is_empty() { "..." } else { ", ..." });
        }
        self.put(")");
    }

    fn blocks(&mut self, body: &Body) {
        let mut places = IdMap::<Block, u32>::default();
        body.blocks().zip(0..).for_each(|(block, place)| places[block] = place);
        for block in body.blocks() {
            self.put_if(places[block] > 0, "\n");
            if !self.is_whole_module {
                self.start_block(body, block);
            }
            if places[block] > 0 || self.entry_needs_label(body) {
                self.block_label(body, block, &places);
            }
            body.insts(block).for_each(|inst| self.instruction_with_records(body, inst));
        }
        self.out.end_blocks();
    }

    fn start_block(&mut self, body: &Body, block: Block) {
        let mut name = String::new();
        self.locals.write(&mut name, body, Local::Block(block));
        let successors = body.successors(block).iter().map(|next| next.0).collect();
        self.out.start_block(BlockShown { id: block.0, name, successors });
    }

    fn instruction_with_records(&mut self, body: &Body, inst: Inst) {
        let wanted = self.wanted;
        for record in body.debug_records_before(inst).iter().filter(|record| wanted(record.origin)) {
            self.out.mark(Entity::Metadata, "", record.origin);
            self.put("    ");
            self.debug_record(body, record);
            self.put("\n");
        }
        let start = self.out.text.len();
        let origin = body[inst].origin;
        if wanted(origin) {
            self.put("  ");
            self.instruction(body, inst);
            self.put("\n");
            let entity = Entity::Inst(body.serial(inst));
            self.out.mark_since(start, Subject { entity, opcode: body[inst].op.name(), origin });
        }
    }

    /// A reader gives an entry with no label the number after the parameters'.
    fn entry_needs_label(&self, body: &Body) -> bool {
        let bound = |index| match self.locals.get(body, Local::Arg(index)) {
            Name::Number(number) => number + 1,
            _ => 0,
        };
        let implied = (0..body.params().len() as u32).map(bound).max().unwrap_or(0);
        self.locals.get(body, Local::Block(body.entry())) != Name::Number(implied)
    }

    fn block_label(&mut self, body: &Body, block: Block, places: &IdMap<Block, u32>) {
        let start = self.out.text.len();
        self.out.mark(Entity::Label(block.0), "", Origin::NONE);
        self.locals.write(&mut self.out.text, body, Local::Block(block));
        self.put(":");
        if places[block] > 0 {
            let comment = self.out.text.len();
            let padding = COMMENT_COLUMN.saturating_sub(comment - start).max(1);
            self.put(&"                                                  "[..padding]);
            let mut predecessors = SmallVec::<[Block; 8]>::from_slice(body.predecessors(block));
            predecessors.order_by_key(|&from| std::cmp::Reverse(places[from]));
            self.put(if predecessors.is_empty() { "; No predecessors!" } else { "; preds = " });
            self.list(predecessors, |printer, from| printer.local(body, Local::Block(from)));
            self.out.span_since(comment, SpanKind::Aside);
        }
        self.put("\n");
    }
}
