//! The machine verifier. It checks that:
//!
//! - each block is laid out once, starts with its phis, and ends in terminators of which the last is a barrier;
//! - whatever an operand names exists, and suits the opcode's row, whose features the CPU has;
//! - only a block's last call has a landing pad, and nothing else leads to a pad or to the entry;
//! - in SSA form, each register has one definition, which dominates its uses, and phis list exactly the predecessors;
//! - before allocation, no fixed register is read after a call has overwritten it;
//! - after allocation, every register is physical, and tied operands are the same one.

use passlens_ir::{Diagnostic, IdSet, IdVec, Order, Origin};

use super::analysis::Flow;
use super::text::Printer;
use super::*;
use crate::pipeline::Context;

type Fault = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Fault {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// `when` completes "the machine IR is broken", as in "after `machine-cse`".
#[inline(never)] // Loads on first use.
pub fn verify(func: &MachineFunction, cx: &Context, when: &str) -> Result<(), Diagnostic> {
    let verifier = Verifier { func, laid_out: func.layout.iter().copied().collect() };
    let fail = |origin: Origin, fault: &str| cx.error(origin, format!("the machine IR is broken {when}: {fault}"));
    verifier.outline().map_err(|fault| fail(func.origin, fault))?;
    let each = |check: &mut dyn FnMut(BlockId, usize, &Inst) -> Fault, can_print: bool| {
        for &block in &func.layout {
            for (position, inst) in func[block].insts.iter().enumerate() {
                check(block, position, inst).map_err(|fault| {
                    let mut printer = Printer::new(func, cx.module, cx.machine());
                    if can_print {
                        printer.inst(inst)
                    } else {
                        printer.out.push(inst.opcode.name)
                    }
                    fail(inst.origin, &format!("{fault}, in `{}` in bb.{}", printer.out.text, block.0))
                })?;
            }
        }
        Ok(())
    };
    each(&mut |_, _, inst| verifier.names(inst), false)?;
    each(
        &mut |block, position, inst| verifier.place(&func[block], position).and_then(|()| verifier.operands(inst)),
        true,
    )?;
    verify_features(func, cx)?;
    if func.form != Form::Allocated {
        let reserved = cx.machine().reserved_units(func);
        let mut clobbered = UnitSet::EMPTY;
        let mut check = |_, position, inst: &Inst| {
            let before = if position == 0 { UnitSet::EMPTY } else { clobbered };
            clobbered = inst.clobber_mask().map_or(before, |mask| before | (mask.clobbered - reserved));
            inst.defs().filter_map(RegOperand::phys).for_each(|reg| clobbered.remove_reg(reg));
            let reads_clobbered = inst.uses().filter_map(RegOperand::phys).any(|reg| before.overlaps(reg));
            require(!reads_clobbered, "a register is read after a call overwrote it")
        };
        each(&mut check, true)?;
    }
    if func.form == Form::Ssa {
        let mut ssa = Ssa { func, flow: Flow::of(func), definitions: IdVec::filled(func.vregs.len(), None) };
        each(&mut |block, position, inst| ssa.define(block, position, inst), true)?;
        each(&mut |block, position, inst| ssa.uses(block, position, inst), true)?;
    }
    Ok(())
}

/// Runs before assembly is printed, whether or not the rest of the verifier does.
pub fn verify_features(func: &MachineFunction, cx: &Context) -> Result<(), Diagnostic> {
    let missing = func.insts().find_map(|inst| Some((inst, cx.target.missing_feature(inst)?)));
    let Some((inst, feature)) = missing else { return Ok(()) };
    let name = inst.opcode.name;
    let cpu = cx.target.cpu();
    Err(cx.error(inst.origin, format!("`{name}` needs the feature `{feature}`, which this function lacks on {cpu}")))
}

struct Verifier<'a> {
    func: &'a MachineFunction,
    laid_out: IdSet<BlockId>,
}

impl Verifier<'_> {
    fn outline(&self) -> Fault {
        let func = self.func;
        require(!func.layout.is_empty(), "the function has no blocks")?;
        require(self.laid_out.len() == func.layout.len(), "a block is laid out twice")?;
        require(func.layout.iter().all(|&block| !func[block].insts.is_empty()), "a block is empty")?;
        let clauses = func.layout.iter().flat_map(|&block| &func[block].clauses);
        let mut types = clauses.flat_map(|clause| match clause {
            Clause::Catch(id) => std::slice::from_ref(id),
            Clause::Filter(ids) => ids,
            Clause::Cleanup => &[],
        });
        require(types.all(|&id| (1..=func.caught_types.len()).contains(&(id as usize))), "a pad names no known type")
    }

    fn names(&self, inst: &Inst) -> Fault {
        let func = self.func;
        let row = &inst.opcode;
        require(
            inst.operands.len() >= row.operands.len() + row.implicit_defs.len() + row.implicit_uses.len(),
            "operands are missing",
        )?;
        let has_table = |&table: &JumpTableId| func.jump_tables.get(table).is_some();
        for operand in &inst.operands {
            require(operand.slot().is_none_or(|slot| func.frame.slots.get(slot).is_some()), "a slot does not exist")?;
            let exists = match (operand, operand.symbol().map(|symbol| &symbol.kind)) {
                (Operand::JumpTable(table), _) | (_, Some(SymbolKind::JumpTable(table))) => has_table(table),
                (_, Some(&SymbolKind::Constant(constant))) => func.constants.get(constant).is_some(),
                _ => true,
            };
            require(exists, "a table or constant does not exist")?;
        }
        require(func.destinations(inst).all(|to| self.laid_out.contains(to)), "a block does not exist")?;
        for reg in inst.regs() {
            let Some(vreg) = reg.vreg() else { continue };
            let class = func.vregs.get(vreg).ok_or("a register does not exist")?;
            require(reg.sub.lanes(class).end <= class.width, "a part lies outside its register")?;
        }
        Ok(())
    }

    fn place(&self, block: &Block, position: usize) -> Fault {
        let inst = &block.insts[position];
        let next = block.insts.get(position + 1);
        require(inst.has(Properties::BARRIER) == next.is_none(), "a block must end in a barrier, and have no other")?;
        require(
            !inst.is_terminator() || next.is_none_or(Inst::is_terminator),
            "a terminator is followed by other code",
        )?;
        let is_first = |inst: &Inst| inst.has(Properties::STARTS_BLOCK);
        require(!is_first(inst) || position == 0 || is_first(&block.insts[position - 1]), "this must start its block")?;
        if inst.is_phi() {
            require(
                inst.operands.len() == 1 + 2 * inst.incoming().count(),
                "a phi needs pairs of registers and blocks",
            )?;
            return require(self.func.form == Form::Ssa, "a phi is left after SSA form");
        }
        let is_unwinding = inst.landing_pad().is_some();
        require(
            !is_unwinding || block.unwinding_call() == Some(position),
            "a call with a landing pad is not the last",
        )?;
        for to in self.func.destinations(inst) {
            require(is_unwinding || inst.is_terminator(), "only terminators and calls may name blocks")?;
            require(
                self.func[to].is_landing_pad() == (is_unwinding || inst.has(Properties::UNWINDS)),
                "calls unwind to landing pads, and nothing else leads there",
            )?;
            require(to != self.func.entry(), "the entry has a predecessor")?;
        }
        Ok(())
    }

    fn operands(&self, inst: &Inst) -> Fault {
        for (operand, desc) in inst.operands.iter().zip(&inst.opcode.operands) {
            require(
                operand.as_reg().is_some_and(RegOperand::is_def) == desc.is_def(),
                "an output is not marked as its row says",
            )?;
            let is_allowed = desc.is_any
                || match operand {
                    Operand::Reg(reg) => desc.class.is_some_and(|class| self.suits(reg, class)),
                    Operand::Imm(value) => desc.accepts_imm(*value),
                    Operand::Address(_) => desc.memory_bytes.is_some(),
                    Operand::Slot(_) => true,
                    Operand::Symbol(_) => desc.allows_symbol,
                    Operand::Block(_) => desc.allows_block,
                    _ => false,
                };
            require(is_allowed, "an operand does not suit the opcode")?;
        }
        let is_allocated = self.func.form == Form::Allocated;
        for reg in inst.regs() {
            require(!is_allocated || reg.phys().is_some(), "a virtual register is left after allocation")?;
            let Some(output) = reg.tied_to else { continue };
            let output =
                inst.operands.get(usize::from(output)).and_then(Operand::as_reg).filter(|output| output.is_def());
            let output = output.ok_or("an input is tied to no output")?;
            let is_same = output.phys().zip(reg.phys()).is_some_and(|(output, input)| output.same_units(input));
            require(!is_allocated || is_same, "tied operands have different registers")?;
        }
        Ok(())
    }

    /// A reserved register such as the stack pointer is in no class, so physical ones are checked only for width.
    fn suits(&self, reg: &RegOperand, class: Class) -> bool {
        match reg.reg {
            Reg::Virtual(vreg) => self.func.vregs[vreg].fits(reg.sub, class),
            Reg::Physical(reg) => reg.width == class.width,
        }
    }
}

struct Ssa<'a> {
    func: &'a MachineFunction,
    flow: std::rc::Rc<Flow>,
    definitions: IdVec<VReg, Option<(BlockId, usize)>>,
}

impl Ssa<'_> {
    fn define(&mut self, block: BlockId, position: usize, inst: &Inst) -> Fault {
        let mut is_first = |vreg| self.definitions[vreg].replace((block, position)).is_none();
        require(inst.defined_vregs().all(&mut is_first), "a register is defined twice")
    }

    fn uses(&self, block: BlockId, position: usize, inst: &Inst) -> Fault {
        if !inst.is_phi() {
            return inst.used_vregs().try_for_each(|vreg| self.is_available(vreg, block, position));
        }
        let mut listed: Vec<_> = inst.blocks().collect();
        let mut actual = self.flow.cfg.predecessors[block].to_vec();
        listed.order();
        actual.order();
        require(listed == actual, "a phi does not list each predecessor once")?;
        for (reg, from) in inst.incoming() {
            let call = self.func[from].unwinding_call().filter(|_| self.func[block].is_landing_pad());
            self.is_available(reg.vreg().ok_or("a phi reads a physical register")?, from, call.unwrap_or(usize::MAX))?;
        }
        Ok(())
    }

    fn is_available(&self, vreg: VReg, block: BlockId, position: usize) -> Fault {
        let (home, at) = self.definitions[vreg].ok_or("a register is never defined")?;
        let dominates = if home == block { at < position } else { self.flow.dominates(home, block) };
        require(dominates || !self.flow.dominators.is_reachable(block), "a definition does not dominate its use")
    }
}
