//! What the page says about a line of machine IR or assembly when it is pointed at.

use super::analysis::{Cfg, LiveUnits, Liveness, Numbering, before};
use super::{BlockId, Generic, InstDesc, MachineFunction, PhysReg, Piece, RegOperand, UnitSet};
use crate::{Machine, inst};

/// Register names as machine IR prints them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Live {
    pub before: Vec<String>,
    pub after: Vec<String>,
}

/// What is live around the instruction on `line`, counted from 0, of `listing`, which is `func` as it was printed.
pub fn live_at_line(func: &MachineFunction, machine: &dyn Machine, listing: &str, line: usize) -> Option<Live> {
    let code = listing.lines().enumerate().skip_while(|(_, text)| !text.starts_with("bb."));
    let count = code.filter(|(_, text)| text.starts_with(' ')).position(|(number, _)| number == line)?;
    let mut places = func.layout.iter().flat_map(|&block| (0..func[block].insts.len()).map(move |position| (block, position)));
    places.nth(count).map(|(block, position)| live_around(func, machine, block, position))
}

pub fn live_around(func: &MachineFunction, machine: &dyn Machine, block: BlockId, position: usize) -> Live {
    let cfg = Cfg::new(func);
    let units = LiveUnits::new(func, &cfg).through(func, block);
    let reserved = machine.reserved_units(func);
    let flat = with_phi_inputs_read_in_predecessors(func);
    let numbering = Numbering::new(&flat);
    let liveness = Liveness::new(&flat, &cfg, &numbering);
    let [before, after] = [position, position + 1].map(|position| {
        let point = before(numbering.index(block, position));
        let vregs = flat.vregs.ids().filter(|&vreg| liveness.is_live(&flat, &RegOperand::read(vreg), point));
        vregs.map(|vreg| format!("%{}", vreg.0)).chain(unit_names(units[position] - reserved, machine)).collect()
    });
    Live { before, after }
}

/// Each block gets one more instruction at its very end, which reads what the phis of its successors take from it.
fn with_phi_inputs_read_in_predecessors(func: &MachineFunction) -> MachineFunction {
    let mut flat = func.clone();
    for &block in &func.layout {
        flat[block].phis_mut().for_each(|phi| phi.operands.truncate(1));
        flat[block].insts.push(inst!(func.origin, Generic::Barrier));
    }
    for (reg, from) in func.layout.iter().flat_map(|&block| func[block].phis()).flat_map(|phi| phi.incoming()) {
        flat[from].insts.last_mut().into_iter().for_each(|end| end.operands.push(reg.into()));
    }
    flat
}

/// Names each unit by the largest register that is just that unit, short of the widest vectors.
fn unit_names(units: UnitSet, machine: &dyn Machine) -> impl Iterator<Item = String> {
    let registers = machine.registers();
    units.iter().filter_map(move |unit| {
        let exact = registers.all().filter(|reg| reg.same_units(PhysReg::new(unit, 0)) && reg.bytes <= 16);
        exact.max_by_key(|reg| reg.bytes).map(|reg| format!("${}", registers.name(reg)))
    })
}

/// The row for an opcode of machine IR, such as `Add32`, or the first for a mnemonic, such as `addl` or `jne`.
pub fn find_row(machine: &dyn Machine, word: &str) -> Option<&'static InstDesc> {
    let rows = || machine.instruction_tables().into_iter().chain([Generic::table()]).flatten();
    rows().find(|row| row.name == word).or_else(|| rows().find(|row| spells(row, &row.template, word)))
}

/// The row's assembly with its operands' names, which are those that its explanation uses: `addl b, d`.
pub fn synopsis(row: &InstDesc) -> String {
    let pieces = row.template.iter().map(|piece| match piece {
        Piece::Text(text) => text.as_str(),
        Piece::Operand { index, .. } => row.operands[*index].name,
    });
    pieces.collect::<String>().replace("\n\t", "; ")
}

/// Whether `pieces` can start with the mnemonic `word`.
fn spells(row: &InstDesc, pieces: &[Piece], word: &str) -> bool {
    match pieces {
        [] => word.is_empty() && !row.template.is_empty(),
        [Piece::Text(text), rest @ ..] => match text.split_once([' ', '\t', '\n']) {
            Some((mnemonic, _)) => mnemonic == word,
            None => word.strip_prefix(text.as_str()).is_some_and(|word| spells(row, rest, word)),
        },
        [Piece::Operand { index, .. }, rest @ ..] => {
            let mut tails = row.operands[*index].choices.iter().filter_map(|choice| word.strip_prefix(choice));
            tails.any(|word| spells(row, rest, word))
        }
    }
}
