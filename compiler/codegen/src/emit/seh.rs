//! A function's code as Windows' unwinder wants it: between `.seh_proc` and `.seh_endproc`, each funclet by itself, and
//! with the name of the routine that handles its exceptions.

use passlens_ir::listing::Entity;
use passlens_ir::{Diagnostic, Origin};

use super::Writer;
use super::handlers::Call;
use super::writer::quoted_if_needed;
use crate::funclets::states::States;
use crate::funclets::{Funclet, Personality, Scopes, escape_symbol};
use crate::mir::{BlockId, Inst, MachineFunction};
use crate::pipeline::Context;

impl Writer<'_> {
    #[inline(never)]
    pub(super) fn blocks_for_windows(&mut self, func: &MachineFunction, cx: &Context) -> Result<(), Diagnostic> {
        func.insts().filter(|inst| inst.is(Funclet::Escape)).for_each(|escape| self.escaped_locals(func, escape));
        let has_funclets = func.layout.iter().any(|&block| Funclet::starting(&func[block]).is_some());
        if let Some(personality) =
            Personality::of(self.module, func.global).filter(|_| self.needs_exception_table(func))
        {
            return match has_funclets {
                true => self.scopes(func, cx, personality),
                false => Err(cx.error(Origin::NONE, "this personality takes funclets, and no `landingpad`")),
            };
        }
        let has_handlers = self.needs_exception_table(func);
        if has_handlers {
            let begin = self.function_label("func_begin");
            writeln!(self, "{begin}:");
        }
        self.start_procedure(func, &self.name(func.global), has_handlers);
        let sites = self.blocks(func, cx)?;
        if has_handlers {
            self.push("\t.seh_handlerdata\n");
            self.call_site_table(func, &sites);
            self.section_of(func.global);
        }
        self.push("\t.seh_endproc\n");
        Ok(())
    }

    fn escaped_locals(&mut self, func: &MachineFunction, escape: &Inst) {
        for (position, value) in escape.operands.iter().filter_map(|operand| operand.as_imm()).enumerate() {
            let name = quoted_if_needed(escape_symbol(self.module, func.global, position).as_bytes());
            writeln!(self, "\t.set {name}, {value}");
        }
    }

    fn start_procedure(&mut self, func: &MachineFunction, name: &str, has_handler: bool) {
        writeln!(self, "\t.seh_proc {name}");
        if let Some(routine) = self.personality(func.global).filter(|_| has_handler) {
            let routine = self.name(routine);
            writeln!(self, "\t.seh_handler {routine}, @unwind, @except");
        }
    }

    /// As Microsoft's compiler names a funclet, so that debuggers show whose it is.
    pub(super) fn scope_name(&self, func: &MachineFunction, start: BlockId) -> String {
        let kind = match Funclet::starting(&func[start]) {
            None => return self.name(func.global),
            Some((Funclet::CatchPad, _)) => "catch",
            Some(_) => "dtor",
        };
        quoted_if_needed(
            &[format!("?{kind}${}@?0?", start.0).as_bytes(), &self.raw_name(func.global), b"@4HA"].concat(),
        )
    }

    fn scopes(&mut self, func: &MachineFunction, cx: &Context, personality: Personality) -> Result<(), Diagnostic> {
        let Scopes(scopes) = Scopes::of(func);
        let states = States::new(func);
        let mut targets = self.jump_targets(func);
        targets.extend(func.layout.iter().copied().filter(|&block| func[block].is_landing_pad()));
        let mut calls = Vec::new();
        for (index, (start, blocks)) in scopes.iter().enumerate() {
            let name = self.scope_name(func, *start);
            let is_cleanup = func[*start].insts[0].is(Funclet::CleanupPad);
            if index > 0 {
                self.listing.mark(Entity::None, "", func[*start].insts[0].origin);
                writeln!(self, "{name}:");
            }
            self.start_procedure(func, &name, !is_cleanup);
            let mut state = states.of_call(func, *start, None);
            calls.extend((!is_cleanup).then_some(Call { start: name, end: String::new(), state }));
            for &block in blocks {
                self.block_start(func, block, targets.contains(block));
                for (position, inst) in func[block].insts.iter().enumerate() {
                    let own = (inst.is_call() && !inst.is_return() && !is_cleanup)
                        .then(|| states.of_call(func, *start, inst.landing_pad()));
                    // C++ asks only at calls, so a state may last until the next. A fault can come anywhere.
                    let is_range =
                        personality == Personality::Structured && own.is_some() && inst.landing_pad().is_some();
                    let [start, end] = ["try", "tried"].map(|kind| self.local_label(kind, calls.len() as u32));
                    if let Some(own) = own.filter(|&own| is_range || personality == Personality::Cxx && own != state) {
                        writeln!(self, "{start}:");
                        state = own;
                        calls.push(Call { start, end: end.clone(), state });
                    }
                    self.inst(func, block, position).map_err(|cause| cx.error(inst.origin, cause))?;
                    if is_range {
                        writeln!(self, "{end}:");
                    }
                }
            }
            self.listing.end_blocks();
            let is_last = index + 1 == scopes.len();
            if !is_cleanup || is_last && personality == Personality::Cxx {
                self.push("\t.seh_handlerdata\n");
                match personality {
                    Personality::Structured => self.scope_table(func, &states, &calls),
                    Personality::Cxx => self.function_info(func, &states, is_last.then_some(&calls)),
                }
                self.section_of(func.global);
            }
            self.push("\t.seh_endproc\n");
        }
        Ok(())
    }
}
