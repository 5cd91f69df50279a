//! The shared machine passes on random code for a toy machine: each must leave what the code does unchanged.

mod toy;

use fastrand::Rng;
use passlens_codegen::inst;
use passlens_codegen::mir::{BlockId, Class, Clause, Form, Generic, Inst, MachineFunction, RegOperand, SubReg, VReg};
use passlens_codegen::pipeline::{FunctionCompiler, Options, stages_for};
use passlens_ir::listing::EVERYTHING;
use passlens_ir::{GlobalId, Origin};
use passlens_opt::{Log, OptLevel};
use toy::{CALL, LOW, PAIR, QUAD, SINGLE, TRIPLE, Toy, ToyMachine};

const AT: Origin = Origin::NONE;

/// Any block may jump to any other. Each has a phi for each variable, and can use the entry's values too.
struct Generator {
    rng: Rng,
    func: MachineFunction,
    variables: Vec<VReg>,
    invariants: Vec<VReg>,
    code: Vec<Inst>,
}

impl Generator {
    fn function(seed: u64, global: GlobalId) -> MachineFunction {
        let func = MachineFunction::new(global, AT);
        let mut this =
            Self { rng: Rng::with_seed(seed), func, variables: Vec::new(), invariants: Vec::new(), code: Vec::new() };
        let blocks: Vec<BlockId> = (0..this.rng.usize(4..14)).map(|_| this.func.add_block()).collect();
        let classes = [&SINGLE, &SINGLE, &SINGLE, &LOW, &PAIR, &PAIR, &TRIPLE, &QUAD];
        let mut some_values =
            |most| (0..this.rng.usize(1..most)).filter_map(|_| this.rng.choice(classes)).collect::<Vec<Class>>();
        let (invariants, variables) = (some_values(9), some_values(7));
        this.invariants = invariants.into_iter().map(|class| this.compute(class)).collect();
        this.variables = variables.iter().map(|&class| this.compute(class)).collect();
        for &block in &blocks[1..] {
            let phis = variables.iter().map(|&class| inst!(AT, Generic::Phi, this.func.new_vreg(class))).collect();
            this.func[block].insts = phis;
        }
        let (pad, ordinary) = (blocks[1], &blocks[2..]);
        this.func[pad].clauses.push(Clause::Cleanup);
        this.func[pad].insts.push(inst!(AT, Generic::LandingPad));
        for (position, &block) in blocks.iter().enumerate() {
            if position > 0 {
                this.variables = this.func[block].phis().flat_map(Inst::defined_vregs).collect();
            }
            let next = blocks.get(position.max(1) + 1).copied();
            this.fill(block, pad, ordinary, next);
        }
        this.func
    }

    fn fill(&mut self, block: BlockId, pad: BlockId, ordinary: &[BlockId], next: Option<BlockId>) {
        for _ in 0..self.rng.usize(0..8) {
            let variable = self.rng.usize(..self.variables.len());
            self.variables[variable] = self.compute(self.func.vregs[self.variables[variable]]);
        }
        let shown = [self.pick(&SINGLE), self.pick(&PAIR), self.pick(&QUAD)];
        self.code.push(shown.into_iter().fold(inst!(AT, Toy::Output), Inst::with));
        if self.rng.u8(..3) == 0 {
            let (argument, result) = (self.pick(&PAIR), self.func.new_vreg(&SINGLE));
            let mut call = inst!(AT, Toy::Call).with_clobbers(&CALL).with_use(PAIR.at(0)).with_def(SINGLE.at(1));
            if self.rng.bool() {
                call = call.unwinds_to(pad);
                self.feed(block, pad);
            }
            self.code.extend([Inst::copy(PAIR.at(0), argument, AT), call, Inst::copy(result, SINGLE.at(1), AT)]);
            self.variables
                .iter_mut()
                .find(|vreg| self.func.vregs[**vreg] == &SINGLE)
                .into_iter()
                .for_each(|vreg| *vreg = result);
        }
        if let Some(to) = self.rng.choice(ordinary).copied().filter(|&to| Some(to) != next && self.rng.u8(..4) != 0) {
            let condition = self.pick(&SINGLE);
            self.code.push(inst!(AT, Toy::Branch, to, condition));
            self.feed(block, to);
        }
        self.code.push(next.map_or(inst!(AT, Toy::Return), |next| inst!(AT, Toy::Jump, next)));
        next.into_iter().for_each(|next| self.feed(block, next));
        self.func[block].insts.append(&mut self.code);
    }

    fn feed(&mut self, from: BlockId, to: BlockId) {
        self.func[to]
            .phis_mut()
            .zip(&self.variables)
            .for_each(|(phi, &vreg)| phi.operands.extend([vreg.into(), from.into()]));
    }

    /// A value, or a part of one, that can stand where `class` is needed.
    fn pick(&mut self, class: Class) -> RegOperand {
        let parts =
            |&vreg: &VReg| {
                let outer = self.func.vregs[vreg];
                let offsets = 0..(outer.width + 1).saturating_sub(class.width);
                let subs = offsets.map(move |offset| {
                    if outer.width == class.width { SubReg::WHOLE } else { SubReg::new(offset, class.width) }
                });
                subs.filter(move |&sub| outer.fits(sub, class)).map(move |sub| RegOperand::part(vreg, sub))
            };
        let found: Vec<_> = self.variables.iter().chain(&self.invariants).flat_map(parts).collect();
        self.rng.choice(found).unwrap_or_else(|| RegOperand::read(self.assemble(class)))
    }

    /// A constant, or a tuple of values.
    fn assemble(&mut self, class: Class) -> VReg {
        let (result, mut offset) = (self.func.new_vreg(class), 0);
        let mut inst = if class.width == 1 {
            inst!(AT, Toy::Constant, result, self.rng.i64(0..9))
        } else {
            inst!(AT, Generic::RegSequence, result)
        };
        while class.width > 1 && offset < class.width {
            let part = if offset + 2 <= class.width && class.width > 2 && self.rng.bool() { &PAIR } else { &SINGLE };
            inst = inst.with(self.pick(part)).with(i64::from(offset));
            offset += part.width;
        }
        self.code.push(inst);
        result
    }

    fn compute(&mut self, class: Class) -> VReg {
        let suits = |op: &Toy| Toy::table()[*op as usize].operands[0].class == Some(class);
        let ops = [
            Toy::Mix,
            Toy::MixLow,
            Toy::MixPair,
            Toy::MixTriple,
            Toy::Update,
            Toy::UpdatePair,
            Toy::UpdateQuad,
            Toy::Early,
        ];
        let op = self.rng.choice(ops.into_iter().filter(suits).collect::<Vec<_>>()).filter(|_| self.rng.u8(..4) != 0);
        if op.is_none() && self.rng.bool() {
            return self.assemble(class);
        }
        let (a, b, result) = (self.pick(class), self.pick(&SINGLE), self.func.new_vreg(class));
        self.code.push(op.map_or(Inst::copy(result, a, AT), |op| inst!(AT, op, result, a, b)));
        result
    }
}

#[test]
fn machine_passes_keep_the_meaning_of_random_code() {
    let module = passlens_ir::parse("define void @f() nounwind { unreachable }").expect("valid IR").module;
    let (global, target) = (module.find("f").expect("@f"), ToyMachine(crate::machine::x86("x86-64")));
    for seed in 0..300 {
        let level = if seed % 4 == 0 { OptLevel::O0 } else { OptLevel::O2 };
        let mut stages = stages_for(&target, Form::Ssa);
        stages.retain(|stage| level != OptLevel::O0 || !stage.is_optional);
        let func = Generator::function(seed, global);
        let expected = toy::run(&func);
        let mut compiler =
            FunctionCompiler::resume(&module, func, &stages, &Options { level, verify: true, ..Options::default() });
        for stage in stages {
            let before = compiler.machine_function().cloned().expect("machine IR");
            let outcome = compiler.advance(&module, &target, &mut Log::default());
            let is_same = outcome.is_ok() && compiler.machine_function().map(toy::run).as_ref() == Some(&expected);
            let show = || {
                passlens_codegen::mir::text::print(&before, &module, &target, EVERYTHING).text
                    + &compiler.listing(&module, &target, EVERYTHING).text
            };
            assert!(is_same, "seed {seed}: `{}` gave {outcome:?}\n{}", stage.name, show());
        }
    }
}
