//! Keeps booleans as lane masks between blocks. Expects SSA.
//!
//! Selection turns a mask into a VGPR of zeros and ones where it leaves its block, and compares that with zero where
//! it is needed. This pass gives each such VGPR a mask as its twin, which is right in the lanes in which the VGPR is.

use passlens_codegen::inst;
use passlens_codegen::mir::analysis::Flow;
use passlens_codegen::mir::{BlockId, Generic, Inst, MachineFunction, Operand, VReg};
use passlens_codegen::pipeline::{Context, Outcome};
use passlens_ir::{HashMap, IdMap, Order, Origin};
use passlens_opt::Rule;

use super::control_flow::Parting;
use crate::features::Chip;
use crate::instructions::{Control, Salu, Valu};
use crate::registers::{SCC, VGPR32};

pub const KEEP_MASK: Rule = Rule::new("keep-mask", "(mask ? 1 : 0) != 0 = mask, in the lanes that are on");

#[derive(Clone, Copy, PartialEq, Eq)]
enum Truth {
    Unknown,
    Constant(bool),
    Mask(VReg),
    /// An SGPR that is 0 or 1.
    Scalar(VReg),
}

#[derive(Clone)]
enum Definition {
    Plain(Truth),
    Phi(BlockId, Vec<(VReg, BlockId)>, Origin),
}

struct Twins<'a> {
    func: &'a mut MachineFunction,
    chip: Chip,
    definitions: HashMap<VReg, Definition>,
    /// For a block where lanes meet: the block where they parted, and how.
    partings: IdMap<BlockId, Option<(BlockId, Parting)>>,
    flow: &'a Flow,
    twins: HashMap<VReg, VReg>,
    /// The phis whose twins have no definition yet.
    unfinished: Vec<VReg>,
    /// For a mask that is the opposite of another, that one.
    opposites: HashMap<VReg, VReg>,
    /// New instructions for the start and the end of each block.
    starts: IdMap<BlockId, Vec<Inst>>,
    ends: IdMap<BlockId, Vec<Inst>>,
}

pub fn run(func: &mut MachineFunction, cx: &mut Context) -> Outcome {
    if func.layout.len() == 1 {
        return Ok(false);
    }
    let flow = Flow::of(func);
    let definitions = find_booleans(func);
    let mut partings = IdMap::default();
    for (block, parting) in func.layout.iter().filter_map(|&block| Some((block, Parting::of(func, &flow, block)?))) {
        partings[parting.after] = Some((block, parting));
    }
    let chip = Chip::of(cx.target);
    let (twins, opposites, starts, ends) = Default::default();
    let mut all = Twins {
        func,
        chip,
        definitions,
        partings,
        flow: &flow,
        twins,
        unfinished: Vec::new(),
        opposites,
        starts,
        ends,
    };
    let mut changed = false;
    for &block in flow.order() {
        for position in 0..all.func[block].insts.len() {
            let test = &all.func[block].insts[position];
            let Some((result, boolean, is_ne)) = as_test(test).filter(|test| all.definitions.contains_key(&test.1))
            else {
                continue;
            };
            let origin = test.origin;
            if let Truth::Mask(mask) = all.truth(boolean)
                && cx.log.fire(&KEEP_MASK, origin)
            {
                all.finish_phis();
                let opcode = chip.on_masks(if is_ne { Salu::SAnd32 } else { Salu::SAndNot32 });
                all.func[block].insts[position] = inst!(origin, opcode, result, chip.exec(), mask);
                all.branch_directly(block, result, mask, is_ne);
                changed = true;
            }
        }
    }
    all.insert_new_code();
    Ok(changed)
}

/// The result, the boolean, and whether the test is for its being true.
fn as_test(inst: &Inst) -> Option<(VReg, VReg, bool)> {
    let [result, Operand::Imm(test @ (0 | 1)), Operand::Imm(0), Operand::Reg(boolean)] = &inst.operands[..] else {
        return None;
    };
    (inst.is(Valu::VCmpU32) && boolean.sub.is_whole()).then_some((result.vreg()?, boolean.vreg()?, *test == 1))
}

fn find_booleans(func: &MachineFunction) -> HashMap<VReg, Definition> {
    let mut definitions = HashMap::default();
    let mut users = HashMap::<VReg, Vec<VReg>>::default();
    for (block, inst) in func.layout.iter().flat_map(|&block| func[block].insts.iter().map(move |inst| (block, inst))) {
        let Some(result) = inst.defined_vregs().next().filter(|&vreg| func.vregs[vreg].width == 1) else { continue };
        let definition = match &inst.operands[1..] {
            _ if inst.is_phi() && func.vregs[result] == &VGPR32 => {
                let incoming: Vec<_> = inst.incoming().filter_map(|(reg, from)| Some((reg.vreg()?, from))).collect();
                incoming.iter().for_each(|&(input, _)| users.entry(input).or_default().push(result));
                Definition::Phi(block, incoming, inst.origin)
            }
            [] if inst.is(Generic::ImplicitDef) => Definition::Plain(Truth::Unknown),
            [Operand::Imm(value @ (0 | 1))] if inst.is(Valu::VMov) => Definition::Plain(Truth::Constant(*value == 1)),
            [Operand::Imm(0), Operand::Imm(1), mask] if inst.is(Valu::VSelect) => {
                Definition::Plain(mask.vreg().map_or(Truth::Unknown, Truth::Mask))
            }
            [Operand::Imm(1), Operand::Imm(0), ..] if inst.is(Salu::SSelect32) => {
                Definition::Plain(Truth::Scalar(result))
            }
            _ => continue,
        };
        definitions.insert(result, definition);
    }
    // A phi is a boolean unless one of its inputs is not.
    let mut others: Vec<VReg> = users.keys().copied().filter(|input| !definitions.contains_key(input)).collect();
    while let Some(other) = others.pop() {
        others.extend(users.get(&other).into_iter().flatten().filter(|phi| definitions.remove(phi).is_some()));
    }
    definitions
}

impl Twins<'_> {
    fn new_mask(&mut self) -> VReg {
        self.func.new_vreg(self.chip.lasting_mask_class())
    }

    fn truth(&mut self, boolean: VReg) -> Truth {
        if let Definition::Plain(truth) = self.definitions[&boolean] {
            return truth;
        }
        if !self.twins.contains_key(&boolean) {
            let twin = self.new_mask();
            self.twins.insert(boolean, twin);
            self.unfinished.push(boolean);
        }
        Truth::Mask(self.twins[&boolean])
    }

    /// A branch looks only at the lanes that are on, so it can do without `result`.
    fn branch_directly(&mut self, block: BlockId, result: VReg, mask: VReg, is_same: bool) {
        let is_user = |last: &&mut Inst| last.is(Control::BranchLanes) && last.operands[0].vreg() == Some(result);
        let Some(branch) = self.func[block].insts.last_mut().filter(is_user) else { return };
        let opposite = self.opposites.get(&mask).copied();
        branch.operands[0] = opposite.unwrap_or(mask).into();
        if is_same == opposite.is_some() {
            branch.operands.swap(1, 2);
        }
    }

    fn finish_phis(&mut self) {
        while let Some(phi) = self.unfinished.pop() {
            let Definition::Phi(block, incoming, origin) = self.definitions[&phi].clone() else { continue };
            let inputs: Vec<(Truth, BlockId)> =
                incoming.into_iter().map(|(input, from)| (self.truth(input), from)).collect();
            let twin = self.twins[&phi];
            let parting = self.partings[block];
            let skipped =
                parting.and_then(|(start, _)| inputs.iter().find(|input| input.1 == start)).map(|input| input.0);
            let inputs: Vec<(VReg, BlockId)> = match (parting, skipped) {
                (Some((latch, parting)), Some(last)) if parting.is_loop => {
                    vec![(self.gather(parting.inside, latch, last, origin), latch)]
                }
                (Some((start, _)), Some(Truth::Constant(skipped)))
                    if inputs.iter().all(|&(truth, from)| from == start || truth == Truth::Constant(!skipped)) =>
                {
                    self.by_arrival(block, twin, skipped, origin);
                    continue;
                }
                (Some((start, _)), Some(skipped)) => {
                    let before = self.place(start, skipped, origin);
                    let known = if matches!(skipped, Truth::Scalar(_)) { Truth::Mask(before) } else { skipped };
                    let input = |(truth, from)| {
                        (if from == start { before } else { self.blend(from, known, truth, origin) }, from)
                    };
                    inputs.into_iter().map(input).collect()
                }
                _ => inputs.into_iter().map(|(truth, from)| (self.place(from, truth, origin), from)).collect(),
            };
            self.add_phi(block, twin, &inputs, origin);
        }
    }

    fn add_phi(&mut self, block: BlockId, result: VReg, inputs: &[(VReg, BlockId)], origin: Origin) {
        let phi =
            inputs.iter().fold(inst!(origin, Generic::Phi, result), |phi, &(mask, from)| phi.with(mask).with(from));
        self.starts[block].push(phi);
    }

    /// The phi says only which way each lane came, as it does between the two sides of an `if`.
    fn by_arrival(&mut self, block: BlockId, twin: VReg, is_opposite: bool, origin: Origin) {
        let arrived = if is_opposite { self.new_mask() } else { twin };
        self.starts[block].push(inst!(origin, Salu::ArrivedLanes, arrived));
        if is_opposite {
            self.starts[block].push(inst!(origin, self.chip.on_masks(Salu::SNot32), twin, arrived));
            self.opposites.insert(twin, arrived);
        }
    }

    /// Collects what each lane had in its own last iteration.
    fn gather(&mut self, header: BlockId, latch: BlockId, last: Truth, origin: Origin) -> VReg {
        let so_far = self.new_mask();
        let preheader = self.flow.dominators.immediate_dominator(header).unwrap_or(latch);
        let start = self.place(preheader, Truth::Unknown, origin);
        let gathered = self.blend(latch, Truth::Mask(so_far), last, origin);
        self.add_phi(header, so_far, &[(start, preheader), (gathered, latch)], origin);
        gathered
    }

    fn emit(&mut self, block: BlockId, opcode: Salu, inputs: &[Operand], origin: Origin) -> VReg {
        let result = self.new_mask();
        let operands = [result.into()].into_iter().chain(inputs.iter().cloned());
        self.ends[block].push(Inst::new(self.chip.on_masks(opcode), operands, origin));
        result
    }

    /// A register that holds `truth` at the end of `block`.
    fn place(&mut self, block: BlockId, truth: Truth, origin: Origin) -> VReg {
        match truth {
            Truth::Mask(mask) => mask,
            Truth::Constant(value) => self.emit(block, Salu::SMov32, &[(-i64::from(value)).into()], origin),
            Truth::Scalar(word) => {
                self.ends[block].push(inst!(origin, Salu::SCmpU32, 1, word, 0));
                self.emit(block, Salu::SSelect32, &[(-1).into(), 0.into()], origin)
            }
            Truth::Unknown => {
                let mask = self.new_mask();
                self.ends[block].push(inst!(origin, Generic::ImplicitDef, mask));
                mask
            }
        }
    }

    /// `on` in the lanes that are on at the end of `block`, and `off` in the others.
    fn blend(&mut self, block: BlockId, off: Truth, on: Truth, origin: Origin) -> VReg {
        let exec = Operand::from(self.chip.exec());
        let with_exec = |this: &mut Self, opcode, truth| {
            let mask = if let Truth::Constant(value) = truth {
                (-i64::from(value)).into()
            } else {
                this.place(block, truth, origin).into()
            };
            this.emit(block, opcode, &[mask, exec.clone()], origin)
        };
        match (off, on) {
            (Truth::Unknown, only) | (only, Truth::Unknown) => self.place(block, only, origin),
            (Truth::Constant(value), _) => with_exec(self, if value { Salu::SOrNot32 } else { Salu::SAnd32 }, on),
            (_, Truth::Constant(value)) => with_exec(self, if value { Salu::SOr32 } else { Salu::SAndNot32 }, off),
            _ => {
                let parts = [with_exec(self, Salu::SAndNot32, off).into(), with_exec(self, Salu::SAnd32, on).into()];
                self.emit(block, Salu::SOr32, &parts, origin)
            }
        }
    }

    fn insert_new_code(&mut self) {
        for &block in self.flow.order() {
            let code = &mut self.func[block];
            // A comparison stays next to the branch that reads its SCC.
            let end = code.body_end() - usize::from(code.terminators().iter().any(|branch| branch.reads(SCC)));
            code.insts.splice(end..end, std::mem::take(&mut self.ends[block]));
            let mut first = std::mem::take(&mut self.starts[block]);
            first.order_by_key(|inst| !inst.is_phi());
            code.insts.splice(code.body_start()..code.body_start(), first);
        }
    }
}
