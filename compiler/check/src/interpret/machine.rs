//! The state of a run, and the loop that executes one instruction after another.

use passlens_ir::{
    Align, ApInt, Block, Body, Const, Context, DataLayout, Flags, GlobalId, Id, IdMap, IndexSet, Inst, InstData,
    Intrinsic, Module, Op, Origin, Type, Value,
};
use smallvec::SmallVec;

use super::constants::FIRST_BLOCK_ADDRESS;
use super::promises::{Mark, Promises};
use super::regions::ArgumentObject;
use super::unwind::Exceptions;
use super::varargs::Variadic;
use super::{
    Environment, Limits, Memory, ObjectKind, Outcome, Result, Scalar, Stop, StopKind, Val, stop, undefined, unsupported,
};

pub(super) type Operands = SmallVec<[Val; 3]>;

pub(super) struct Frame<'m> {
    pub function: GlobalId,
    pub body: &'m Body,
    /// The instruction that is running, or about to.
    pub at: Inst,
    /// Where its registers start: one for each instruction, then the arguments.
    pub base: usize,
    pub stack_depth: usize,
    pub promises: Mark,
    pub variadic: Option<Box<Variadic>>,
}

pub struct Machine<'m> {
    pub memory: Memory,
    pub environment: Option<&'m mut dyn Environment>,
    /// Takes the output, which is otherwise kept for the [`Outcome`].
    pub(super) console: Option<super::Console>,
    /// Where the outermost function of the last call was when it ended.
    pub last_inst: Option<Inst>,
    pub(super) module: &'m Module,
    pub(super) ctx: &'m Context,
    pub(super) layout: &'m DataLayout,
    pub(super) frames: Vec<Frame<'m>>,
    pub(super) registers: Vec<Val>,
    pub(super) constants: IdMap<Const, Option<Val>>,
    pub(super) globals: IdMap<GlobalId, Option<Scalar>>,
    pub(super) uninitialised: Vec<(Scalar, Const)>,
    pub(super) argument_objects: Vec<ArgumentObject>,
    pub(super) block_addresses: IndexSet<(GlobalId, Block)>,
    pub(super) promises: Promises,
    pub(super) exceptions: Exceptions,
    /// Functions to call when the program ends, last first, with their arguments.
    pub(super) at_exit: Vec<(GlobalId, Vec<Val>)>,
    pub(super) errno: Option<Scalar>,
    /// Standard output and standard error.
    pub(super) streams: [Vec<u8>; 2],
    /// Of the instruction that is running.
    pub(super) origin: Origin,
    pub(super) steps: u64,
    pub(super) made_choices: bool,
    step_limit: u64,
}

impl<'m> Machine<'m> {
    pub fn new(module: &'m Module, limits: Limits) -> Self {
        Self {
            memory: Memory::new(limits.memory),
            environment: None,
            last_inst: None,
            module,
            ctx: &module.ctx,
            layout: &module.layout,
            frames: Vec::new(),
            registers: Vec::new(),
            constants: IdMap::default(),
            globals: IdMap::default(),
            uninitialised: Vec::new(),
            argument_objects: Vec::new(),
            block_addresses: IndexSet::default(),
            promises: Promises::default(),
            exceptions: Exceptions::default(),
            at_exit: Vec::new(),
            errno: None,
            streams: Default::default(),
            console: None,
            origin: Origin::NONE,
            steps: 0,
            made_choices: false,
            step_limit: limits.steps,
        }
    }

    /// Runs a function to its end. The arguments must have the types of its parameters.
    pub fn call(&mut self, function: GlobalId, args: &[Val]) -> Result<Val> {
        let result = self.enter_from_outside(function, args).and_then(|()| self.run());
        let result = result.map_err(|stop| self.locate(stop));
        while !self.frames.is_empty() {
            self.pop_frame();
        }
        result
    }

    pub fn finish(self, result: Result<Val>, result_type: Type) -> Outcome {
        let [stdout, stderr] = self.streams;
        let (steps, made_choices) = (self.steps, self.made_choices);
        Outcome { result, result_type, stdout, stderr, memory: Vec::new(), pointees: Vec::new(), steps, made_choices }
    }

    pub(super) fn run_program(&mut self) -> Result<Val> {
        let Some(main) = self.module.find("main").filter(|&id| self.module[id].body().is_some()) else {
            return stop(StopKind::Unsupported, "there is no function @main to run");
        };
        self.at_exit = self.listed_functions("llvm.global_dtors").into_iter().map(|id| (id, Vec::new())).collect();
        let constructors = self.listed_functions("llvm.global_ctors");
        let constructed = constructors.into_iter().try_for_each(|constructor| self.call(constructor, &[]).map(drop));
        let result = constructed.and_then(|()| self.call_main(main));
        if result.as_ref().err().is_none_or(|stop| matches!(stop.kind, StopKind::Exited(_))) {
            while let Some((function, args)) = self.at_exit.pop() {
                self.call(function, &args)?;
            }
        }
        result
    }

    fn call_main(&mut self, main: GlobalId) -> Result<Val> {
        let name = self.allocate_string(ObjectKind::Outside, b"main")?;
        let step = self.layout.alloc_size(Type::PTR);
        let argv = self.allocate(ObjectKind::Outside, 2 * step, Align::new(step), 0)?;
        self.fill_memory(&argv, &ApInt::zero(8).into(), 2 * step)?;
        self.store(&argv, Type::PTR, &name.into(), Align::ONE)?;
        let params = self.module.body(main).params().iter().enumerate();
        let args = params.map(|(index, param)| match param.ty {
            Type::PTR => Ok(argv.offset(if index == 1 { 0 } else { step }).into()),
            ty => self.filled(ty, |bits| ApInt::one(bits).into()),
        });
        let status = self.call(main, &args.collect::<Result<Vec<_>>>()?)?;
        status.require_definite(self.ctx, "the result of @main")?;
        Ok(status)
    }

    /// The constructors or destructors, by ascending priority.
    fn listed_functions(&self, list: &str) -> Vec<GlobalId> {
        let ctx = self.ctx;
        let init = self.module.find(list).and_then(|id| self.module[id].variable()?.init);
        let entry =
            |&entry| Some((ctx.as_int(ctx.member(entry, 0)?)?.low_u64(), ctx.as_global(ctx.member(entry, 1)?)?));
        let mut entries: Vec<_> = init.iter().flat_map(|&init| ctx.const_operands(init)).filter_map(entry).collect();
        entries.sort_by_key(|&(priority, _)| priority);
        entries.into_iter().map(|(_, function)| function).collect()
    }

    fn locate(&self, mut stop: Box<Stop>) -> Box<Stop> {
        stop.line = self.ctx.origin_line(self.origin);
        stop.function = self.frames.last().map(|frame| self.module.name_of(frame.function).into()).unwrap_or_default();
        stop
    }

    #[inline]
    pub(super) fn frame(&self) -> &Frame<'m> {
        &self.frames[self.frames.len() - 1]
    }

    #[inline]
    pub(super) fn move_to(&mut self, inst: Option<Inst>) {
        let top = self.frames.len() - 1;
        self.frames[top].at = inst.expect("a block ends with a terminator");
    }

    #[inline]
    pub(super) fn value(&mut self, value: Value) -> Result<Val> {
        let frame = self.frame();
        match value {
            Value::Inst(inst) => Ok(self.registers[frame.base + inst.index()].clone()),
            Value::Arg(index) => Ok(self.registers[frame.base + frame.body.inst_id_bound() + index as usize].clone()),
            Value::Const(constant) => self.constant(constant),
        }
    }

    #[inline]
    pub(super) fn values(&mut self, values: &[Value]) -> Result<Operands> {
        let mut operands = Operands::new();
        for &value in values {
            operands.push(self.value(value)?);
        }
        Ok(operands)
    }

    #[inline]
    pub(super) fn define(&mut self, inst: Inst, value: Val) {
        if let Some(environment) = &mut self.environment
            && self.frames.len() == 1
        {
            environment.observe(inst, &value);
        }
        let base = self.frame().base;
        self.registers[base + inst.index()] = value;
    }

    /// The running instruction may give other results than `usual`.
    pub(super) fn choose(&mut self, usual: Val) -> Val {
        self.made_choices = true;
        let inst = self.frames.last().map(|frame| frame.at);
        self.environment.as_mut().zip(inst).and_then(|(it, inst)| it.choose(inst, &usual)).unwrap_or(usual)
    }

    fn run(&mut self) -> Result<Val> {
        loop {
            let &Frame { body, at: inst, .. } = self.frame();
            let data = &body[inst];
            self.origin = data.origin;
            self.steps += 1;
            if self.steps > self.step_limit {
                return stop(StopKind::Limit, format!("the program has not ended after {} steps", self.step_limit));
            }
            match data.op {
                Op::Call | Op::Invoke => self.execute_call(inst, data)?,
                Op::Ret => {
                    if let Some(result) = self.execute_return(data)? {
                        return Ok(result);
                    }
                }
                Op::Resume => {
                    let exception = self.value(data.operand(0))?;
                    self.resume(&exception)?;
                }
                op if op.is_terminator() => {
                    let target = self.branch_target(data)?;
                    self.jump(target)?;
                }
                _ => {
                    let result = self.execute(body, inst, data)?;
                    self.define(inst, result);
                    self.move_to(body.next(inst));
                }
            }
        }
    }

    fn branch_target(&mut self, data: &InstData) -> Result<Block> {
        match data.op {
            Op::Br if data.operands().is_empty() => return Ok(data.blocks()[0]),
            Op::Br | Op::Switch | Op::IndirectBr => {}
            Op::Unreachable => return undefined("`unreachable` is reached"),
            op => return unsupported(format_args!("`{}`", op.name())),
        }
        let condition = self.value(data.operand(0))?;
        let condition = condition.scalar().definite(self.ctx, "the condition of a branch")?;
        match data.op {
            Op::Br => Ok(data.blocks()[usize::from(condition.is_zero())]),
            Op::Switch => {
                let case = data.cases().find(|&(case, _)| self.ctx.as_int(case) == Some(condition));
                Ok(case.map_or(data.blocks()[0], |(_, target)| target))
            }
            _ => {
                let index = usize::try_from(condition.low_u64().wrapping_sub(FIRST_BLOCK_ADDRESS)).ok();
                match index.and_then(|index| self.block_addresses.get_index(index)) {
                    Some(&(function, block)) if function == self.frame().function && data.blocks().contains(&block) => {
                        Ok(block)
                    }
                    _ => undefined("`indirectbr` goes to an address that it does not list"),
                }
            }
        }
    }

    /// Leaves the running block for `target`, whose phis all read their values before any is written.
    pub(super) fn jump(&mut self, target: Block) -> Result<()> {
        let &Frame { body, at, .. } = self.frame();
        let from = body.block_of(at);
        let mut incoming = SmallVec::<[(Inst, Val); 4]>::new();
        let mut next = body.first_inst(target);
        while let Some(phi) = next.filter(|&inst| body[inst].op == Op::Phi) {
            let mut value = self.value(body[phi].incoming_from(from).expect("a value for each edge"))?;
            if body[phi].flags.intersects(Flags::FAST) {
                self.move_to(next);
                value = self.apply_fast_math(&body[phi], &[], value);
            }
            incoming.push((phi, value));
            next = body.next(phi);
        }
        self.steps += incoming.len() as u64;
        incoming.into_iter().for_each(|(phi, value)| self.define(phi, value));
        self.move_to(next);
        Ok(())
    }

    fn execute(&mut self, body: &Body, inst: Inst, data: &InstData) -> Result<Val> {
        let args = self.values(data.operands())?;
        let align = data.access().map_or(Align::ONE, |access| access.align);
        let first_type = data.operands().first().map_or(Type::VOID, |&operand| body.type_of(operand));
        match data.op {
            Op::Load => {
                let value = self.load(args[0].scalar(), data.ty, align)?;
                self.apply_metadata(data, value)
            }
            Op::Store => self.store(args[1].scalar(), first_type, &args[0], align).map(|()| Val::Void),
            Op::Alloca => self.alloca(body, inst, args[0].scalar()),
            Op::Fence => Ok(Val::Void),
            Op::CmpXchg => self.compare_and_exchange(&args, body.type_of(data.operand(1)), align),
            Op::AtomicRmw => self.read_modify_write(data, &args, align),
            Op::VaArg => self.next_variadic(args[0].scalar(), data.ty),
            Op::LandingPad => self.land(data),
            Op::CatchPad | Op::CleanupPad => unsupported("Windows exception handling"),
            _ => self.operate(data, first_type, &args),
        }
    }

    fn alloca(&mut self, body: &Body, inst: Inst, count: &Scalar) -> Result<Val> {
        let (ty, align) = body[inst].allocated().expect("an alloca");
        if !self.layout.has_fixed_size(ty) {
            return unsupported("scalable vectors");
        }
        let count = count.definite(self.ctx, "the size of an `alloca`")?.to_u64().unwrap_or(u64::MAX);
        let size = self.layout.alloc_size(ty).saturating_mul(count);
        let pointer =
            self.allocate(ObjectKind::Stack, size, align, self.ctx.address_space(body[inst].ty).unwrap_or(0))?;
        if let Some(object) = self.memory.object_of(&pointer) {
            object.dormant = body.users(inst).any(|user| body[user].intrinsic() == Some(Intrinsic::LifetimeStart));
        }
        Ok(pointer.into())
    }
}
