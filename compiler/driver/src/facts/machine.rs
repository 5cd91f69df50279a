//! What a machine instruction does, from its row of the target's tables, and what is live around it.

use passlens_codegen::Machine;
use passlens_codegen::mir::analysis::{Cfg, LiveUnits, Liveness, Numbering, before};
use passlens_codegen::mir::{BlockId, Generic, Inst, InstDesc, MachineFunction, PhysReg, Piece, UnitSet};
use passlens_ir::{Order, Origin};

fn rows(machine: &dyn Machine) -> impl Iterator<Item = &'static InstDesc> {
    machine.instruction_tables().into_iter().chain([Generic::table()]).flatten()
}

/// For the name of a row, as machine IR and the selected DAG print it.
pub fn about_opcode(machine: &dyn Machine, name: &str) -> Vec<String> {
    let Some(row) = rows(machine).find(|row| row.name == name) else { return Vec::new() };
    let names = |are_outputs| {
        let operands = row.operands.iter().filter(|operand| operand.is_def() == are_outputs);
        operands.map(|operand| operand.name).collect::<Vec<_>>().join(", ")
    };
    let form = format!("{} = {name} {}", names(true), names(false));
    vec![form.trim_start_matches(" = ").trim_end().to_owned(), row.explanation.to_owned()]
}

/// For a line of assembly: the row whose template has the most text in common with it.
pub fn about_assembly(machine: &dyn Machine, line: &str) -> Vec<String> {
    let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
    let scored = rows(machine).filter_map(|row| Some((likeness(row, &line)?, row)));
    let Some((_, row)) = scored.reduce(|best, next| if next.0 > best.0 { next } else { best }) else {
        return Vec::new();
    };
    let spell = |piece: &Piece| match piece {
        Piece::Text(text) => text.replace('\n', ";"),
        Piece::Operand { index, .. } => format!("‹{}›", row.operands[*index].name),
    };
    vec![row.template.iter().map(spell).collect(), row.explanation.to_owned()]
}

/// How much of the line the template's own text accounts for, if the line fits it. Operands match anything.
fn likeness(row: &InstDesc, line: &str) -> Option<usize> {
    let (mut rest, mut matched, mut pending) = (line, 0, None::<usize>);
    let mut has_address = false;
    for piece in &row.template {
        match piece {
            Piece::Operand { index, .. } => {
                let choice = row.operands[*index].choices.iter().filter(|&choice| rest.starts_with(choice));
                let length = choice.map(|choice| choice.len()).max();
                let is_in_mnemonic = !line[..line.len() - rest.len()].contains(' ') && matched > 0;
                has_address |= row.operands[*index].memory_bytes.is_some();
                (matched, pending) = (matched + length.filter(|_| is_in_mnemonic).unwrap_or(0), Some(*index));
            }
            Piece::Text(text) if text.is_empty() => {}
            Piece::Text(text) => {
                let text = text.replace('\t', " ");
                let start = rest.find(&text).filter(|&start| start == 0 || pending.is_some())?;
                (rest, matched, pending) = (&rest[start + text.len()..], matched + text.len(), None);
            }
        }
    }
    let is_whole = pending.is_some() || rest.is_empty() || rest.starts_with(' ');
    // A load and a store of one mnemonic differ from its register form only in having an address.
    (matched > 0 && is_whole).then(|| 2 * matched + usize::from(has_address == line.contains(['(', '['])))
}

/// For a line, counted from 0, of the function's own listing.
pub fn live_after(machine: &dyn Machine, func: &MachineFunction, listing: &str, line: usize) -> Option<String> {
    let lines: Vec<&str> = listing.lines().take(line + 1).collect();
    let position = lines.iter().rev().position(|line| line.starts_with("bb."))?;
    let block = *func.layout.get(lines.iter().filter(|line| line.starts_with("bb.")).count() - 1)?;
    if position > func[block].insts.len() {
        return None;
    }
    let mut names = live_virtual(func, block, position);
    let units = LiveUnits::new(func, &Cfg::new(func)).through(func, block)[position];
    names.extend(
        covering(func, units - machine.reserved_units(func)).map(|reg| format!("${}", machine.registers().name(reg))),
    );
    let place = if position == 0 { "on entry" } else { "after this" };
    Some(format!("Live {place}: {}.", if names.is_empty() { "nothing".into() } else { names.join(", ") }))
}

/// The virtual registers that are live before the instruction at `position`.
fn live_virtual(original: &MachineFunction, block: BlockId, position: usize) -> Vec<String> {
    // A phi reads each input at the end of the block that it comes from.
    let mut func = original.clone();
    for &block in &original.layout {
        func[block].insts.push(Inst::directive("", Origin::NONE));
        func[block].phis_mut().for_each(|phi| phi.operands.truncate(1));
    }
    for (reg, from) in original.insts().filter(|inst| inst.is_phi()).flat_map(Inst::incoming) {
        func[from].insts.push(Inst::directive("", Origin::NONE).with_use(reg.reg));
    }
    let numbering = Numbering::new(&func);
    let liveness = Liveness::new(&func, &Cfg::new(original), &numbering);
    let point = before(numbering.index(block, position));
    let live = func.vregs.iter().filter(|&(vreg, _)| liveness.spans(&func, vreg).contains(point));
    live.map(|(vreg, _)| format!("%{}", vreg.0)).collect()
}

/// Names units by the registers that the function itself uses for them, the widest first.
fn covering(func: &MachineFunction, mut units: UnitSet) -> impl Iterator<Item = PhysReg> {
    let mut used: Vec<PhysReg> = func.insts().flat_map(Inst::regs).filter_map(|reg| reg.phys()).collect();
    used.order_by_key(|reg| (reg.unit, std::cmp::Reverse((reg.width, reg.bytes))));
    used.into_iter().filter(move |&reg| {
        let is_live = reg.units().all(|unit| units.contains(unit));
        if is_live {
            units.remove_reg(reg);
        }
        is_live
    })
}
