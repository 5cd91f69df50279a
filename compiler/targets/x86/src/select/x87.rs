//! `x86_fp80`. Between operations such a value rests in a vector register, so the allocator needs no register stack.
//! A tree of operations is evaluated on the x87 stack in one go, from memory and to memory where it can be.

use passlens_codegen::dag::{Data, Node, NodeId, Op, Selector, Val, Vt};
use passlens_codegen::emit;
use passlens_codegen::mir::{Address, Inst, MemoryAccess, Opcode, Operand, SlotId, VReg};

use crate::X86;
use crate::features::SSE3;
use crate::instructions::{Condition, Fpu, Op as I, Sse};
use crate::registers::{FR64, GR8, GR32, GR64, VR128, X87};

/// The stack has eight registers, and each level of a tree holds one.
const MOST_LEVELS: u32 = 5;
const SCRATCH: &str = "x87-scratch-slot";

pub struct Stack<'s, 'a> {
    pub s: &'s Selector<'a>,
    pub x86: &'s X86,
}

impl Stack<'_, '_> {
    /// `None` if the node has nothing to do with the x87.
    pub fn select(&self, id: NodeId, node: &Node) -> Option<()> {
        let s = self.s;
        match node.op {
            Op::Machine if node.opcode() == Fpu::CompareF80.into() => self.compare(s.result(id, 0), node)?,
            Op::Machine if node.opcode() == Sse::Movaps.into() => s.copy(s.def(s.result(id, 0)), node.operands[0]),
            Op::Return if node.registers().contains(&X87) => self.return_from_function(node),
            _ if node.ty() != Vt::F80 && node.input_type() != Vt::F80 => return None,
            Op::Load => self.load(s.def(s.result(id, 0)), node),
            Op::Store => self.store(node),
            Op::ConstantFp => {
                let address = Address::pc_relative(s.pool_symbol(s.result(id, 0))?);
                emit!(s, self.sse(Sse::MovapsLoad), s.result(id, 0), address);
            }
            Op::FpTrunc if node.ty() != Vt::F80 => {
                self.push(node.operands[0], 0);
                self.pop(s.result(id, 0));
            }
            Op::FpToSi => self.truncate(s.def(s.result(id, 0)), node.operands[0]),
            _ => {
                self.compute(node, 0)?;
                self.pop(s.result(id, 0));
            }
        }
        Some(())
    }

    fn return_from_function(&self, node: &Node) {
        let results = node.registers().iter().copied().zip(node.inputs().iter().copied());
        let (on_stack, others): (Vec<_>, Vec<_>) = results.partition(|&(reg, _)| reg == X87);
        on_stack.iter().rev().for_each(|&(_, value)| self.push(value, 1));
        let (registers, values): (Vec<_>, Vec<_>) = others.into_iter().unzip();
        self.s.emit_reading(self.s.inst(I::Ret.into(), &mut []).with_use(X87), &registers, &values);
    }

    fn sse(&self, op: Sse) -> Opcode {
        self.x86.sse(op, 16)
    }

    /// The one stack slot that values pass through on their way in and out.
    fn scratch(&self, offset: i64) -> Operand {
        let mut func = self.s.env.func();
        let slot = func.note(SCRATCH).map_or_else(|| func.frame.add_local(16, 16), |number| SlotId(number as u32));
        func.set_note(SCRATCH, slot.0.into());
        Address::slot(slot, offset).into()
    }

    fn access<const N: usize>(&self, opcode: impl Into<Opcode>, operands: [Operand; N]) {
        self.s.push(Inst::new(opcode, operands, self.s.origin()).with_memory(MemoryAccess::PLAIN));
    }

    fn address(&self, access: &Node, offset: i64) -> Operand {
        let address = self.s.env.lowering.select_address(self.s, access.address(), Fpu::Fld80.into());
        Address { offset: address.offset + offset, ..address }.into()
    }

    fn access_as<const N: usize>(&self, node: &Node, opcode: impl Into<Opcode>, operands: [Operand; N]) {
        self.s.push(Inst::new(opcode, operands, self.s.origin()).with_memory(node.memory().for_machine()));
    }

    /// Reads exactly ten bytes.
    fn load(&self, to: VReg, load: &Node) {
        let low = self.s.temporary(&FR64);
        self.access_as(load, self.sse(Sse::MovsdLoad), [low.into(), self.address(load, 0)]);
        self.access_as(load, self.sse(Sse::Pinsrw), [to.into(), low.into(), self.address(load, 8), 4.into()]);
    }

    fn store(&self, store: &Node) {
        let s = self.s;
        let value = store.operands[1];
        if self.is_subtree(value, 0) {
            self.push(value, 0);
            return self.access_as(store, Fpu::Fstp80, [self.address(store, 0)]);
        }
        let high = s.temporary(&GR32);
        emit!(s, self.sse(Sse::Pextrw), high, s.reg(value), 4);
        self.access_as(store, self.sse(Sse::MovsdStore), [self.address(store, 0), s.reg(value).into()]);
        self.access_as(store, I::Store16, [self.address(store, 8), high.into()]);
    }

    fn is_subtree(&self, value: Val, level: u32) -> bool {
        let op = self.s.op(value);
        let is_computed = matches!(
            op,
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FNeg | Op::FAbs | Op::Sqrt | Op::FpExt | Op::SiToFp
        );
        is_computed && level < MOST_LEVELS && self.s.has_one_use(value)
    }

    /// Pushes a float of any size, or an `i64`.
    fn push(&self, value: Val, level: u32) {
        let s = self.s;
        let (load, store) = match value.ty {
            Vt::F32 => (Fpu::Fld32, self.sse(Sse::MovssStore)),
            Vt::F64 => (Fpu::Fld64, self.sse(Sse::MovsdStore)),
            Vt::F80 => (Fpu::Fld80, self.sse(Sse::MovapsStore)),
            _ => (Fpu::Fild, I::Store64.into()),
        };
        if value.ty == Vt::F80 && self.is_subtree(value, level) {
            s.absorb(value);
            self.compute(s.node(value), level + 1);
        } else if s.is_zero(value) {
            emit!(s, Fpu::Fldz);
        } else if let Some(symbol) = s.pool_symbol(value) {
            emit!(s, load, Address::pc_relative(symbol));
        } else if let Some(folded) = s.foldable_load(value).filter(|folded| folded.memory().ty == value.ty) {
            s.absorb(value);
            self.access_as(folded, load, [self.address(folded, 0)]);
        } else {
            self.access(store, [self.scratch(0), s.reg(value).into()]);
            self.access(load, [self.scratch(0)]);
        }
    }

    /// Leaves the result of `node` on the stack.
    fn compute(&self, node: &Node, level: u32) -> Option<()> {
        let opcode = match node.op {
            Op::FAdd => Some(Fpu::Faddp),
            Op::FSub => Some(Fpu::Fsubp),
            Op::FMul => Some(Fpu::Fmulp),
            Op::FDiv => Some(Fpu::Fdivp),
            Op::FNeg => Some(Fpu::Fchs),
            Op::FAbs => Some(Fpu::Fabs),
            Op::Sqrt => Some(Fpu::Fsqrt),
            Op::FpExt | Op::SiToFp => None,
            _ => return None,
        };
        node.operands.iter().rev().for_each(|&operand| self.push(operand, level));
        opcode.into_iter().for_each(|opcode| emit!(self.s, opcode));
        Some(())
    }

    /// Pops the top of the stack into the current node's result `value`.
    pub fn pop(&self, value: Val) {
        if !self.s.is_wanted(value) {
            return emit!(self.s, Fpu::Fpop);
        }
        if value.ty != Vt::F80 {
            let (pop, load) =
                if value.ty == Vt::F32 { (Fpu::Fstp32, Sse::MovssLoad) } else { (Fpu::Fstp64, Sse::MovsdLoad) };
            self.access(pop, [self.scratch(0)]);
            return self.access(self.sse(load), [self.s.def(value).into(), self.scratch(0)]);
        }
        // Two loads, each within the store, since one of all 16 bytes would have to wait for it to reach the cache.
        let low = self.s.temporary(&VR128);
        self.access(Fpu::Fstp80, [self.scratch(0)]);
        self.access(self.sse(Sse::MovsdLoad), [low.into(), self.scratch(0)]);
        self.access(self.sse(Sse::Pinsrw), [self.s.def(value).into(), low.into(), self.scratch(8), 4.into()]);
    }

    fn truncate(&self, to: VReg, value: Val) {
        let s = self.s;
        self.push(value, 0);
        if self.x86.has(SSE3) {
            self.access(Fpu::Fisttp, [self.scratch(0)]);
        } else {
            const TOWARDS_ZERO: i64 = 0xc00;
            let (usual, changed) = (s.temporary(&GR32), s.temporary(&GR64));
            self.access(Fpu::Fnstcw, [self.scratch(8)]);
            self.access(I::Movzx16, [usual.into(), self.scratch(8)]);
            emit!(s, I::Or32, changed, usual, TOWARDS_ZERO);
            self.access(I::Store16, [self.scratch(10), changed.into()]);
            self.access(Fpu::Fldcw, [self.scratch(10)]);
            self.access(Fpu::Fistp, [self.scratch(0)]);
            self.access(Fpu::Fldcw, [self.scratch(8)]);
        }
        self.access(I::Mov64, [to.into(), self.scratch(0)]);
    }

    fn compare(&self, result: Val, node: &Node) -> Option<()> {
        use Condition::*;
        let s = self.s;
        let choice = self.s.node(node.operands[2]);
        let Data::Int(choice) = &choice.data else { return None };
        self.push(node.operands[1], 1);
        self.push(node.operands[0], 1);
        emit!(s, if s.signals_on_nan(node.operands[0]) { Fpu::Fcomip } else { Fpu::Fucomip });
        emit!(s, Fpu::Fpop);
        // A NaN sets the zero flag too.
        match *[Above, AboveOrEqual, Equal, NotEqual, Parity].get(choice.low_u64() as usize)? {
            Equal => {
                let (equal, ordered) = (s.temporary(&GR8), s.temporary(&GR8));
                emit!(s, I::Setcc, equal, Operand::from(Equal));
                emit!(s, I::Setcc, ordered, Operand::from(NoParity));
                emit!(s, I::And8, result, equal, ordered);
            }
            condition => emit!(s, I::Setcc, result, Operand::from(condition)),
        }
        Some(())
    }
}
