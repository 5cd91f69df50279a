//! What is known about a value: that it is constant, which of its bits are fixed, and what an address is made of.
//! What is said of a vector holds for each of its lanes.

use passlens_ir::{self as ir, ApInt, Flags};
use passlens_opt::analysis::known_bits::KnownBits;

use super::{Dag, Data, Node, Op, Val};

const MAX_DEPTH: u32 = 6;
/// Longer vectors are not searched lane by lane for known bits.
const MAX_LANES: usize = 32;

/// Constants.
impl Dag {
    #[inline]
    pub fn is_undef(&self, value: Val) -> bool {
        self.op(value) == Op::Undef
    }

    /// A number, or a vector of numbers and undefined lanes.
    pub fn is_constant(&self, value: Val) -> bool {
        match self.op(value) {
            Op::Constant | Op::ConstantFp => true,
            Op::BuildVector => self.has_constant_lanes(self.node(value)),
            _ => false,
        }
    }

    pub(super) fn has_constant_lanes(&self, vector: &Node) -> bool {
        vector.operands.iter().all(|&lane| matches!(self.op(lane), Op::Constant | Op::ConstantFp | Op::Undef))
    }

    /// A scalar integer.
    pub fn constant(&self, value: Val) -> Option<ApInt> {
        self.as_int(value).cloned()
    }

    #[inline]
    fn as_int(&self, value: Val) -> Option<&ApInt> {
        if let Data::Int(int) = &self.node_if(value, Op::Constant)?.data { Some(int) } else { None }
    }

    /// A scalar integer, extended with its sign.
    pub fn small_constant(&self, value: Val) -> Option<i64> {
        self.as_int(value)?.to_i64()
    }

    /// The bits of one lane of an integer or float constant. `None` if the lane is undefined.
    pub fn constant_lane(&self, value: Val, index: u32) -> Option<ApInt> {
        let node = self.node(value);
        match (node.op, &node.data) {
            (Op::Constant, Data::Int(int)) => Some(int.clone()),
            (Op::ConstantFp, Data::Float(float)) => Some(float.to_bits()),
            (Op::BuildVector, _) => {
                Some(self.constant_lane(node.operands[index as usize], 0)?.zext_or_trunc(value.ty.bits()))
            }
            _ => None,
        }
    }

    /// A scalar, or the value that is in every defined lane of a `BuildVector`.
    pub fn splat_value(&self, value: Val) -> Option<Val> {
        if !value.ty.is_vector() {
            return Some(value);
        }
        let node = self.node_if(value, Op::BuildVector)?;
        let mut lanes = node.operands.iter().copied().filter(|&lane| !self.is_undef(lane));
        lanes.next().filter(|&first| lanes.all(|lane| lane == first))
    }

    /// A scalar integer, or the one that fills a vector.
    pub fn splat_constant(&self, value: Val) -> Option<ApInt> {
        Some(self.as_int(self.splat_value(value)?)?.zext_or_trunc(value.ty.bits()))
    }

    /// A constant shift amount that is below the width.
    pub fn shift_amount(&self, value: Val) -> Option<u32> {
        self.splat_constant(value)?.below(value.ty.bits())
    }

    /// All the bits of a constant, with zeros for undefined lanes.
    pub fn constant_bits(&self, value: Val) -> Option<ApInt> {
        let lane = |index| self.constant_lane(value, index).unwrap_or(ApInt::zero(value.ty.bits()));
        self.is_constant(value).then(|| (1..value.ty.lanes()).fold(lane(0), |low, index| lane(index).concat(&low)))
    }

    fn splat_bits(&self, value: Val) -> Option<ApInt> {
        Some(self.constant_lane(self.splat_value(value)?, 0)?.zext_or_trunc(value.ty.bits()))
    }

    /// Every bit is zero.
    pub fn is_zero(&self, value: Val) -> bool {
        self.splat_bits(value).is_some_and(|bits| bits.is_zero())
    }

    pub fn is_all_ones(&self, value: Val) -> bool {
        self.splat_bits(value).is_some_and(|bits| bits.is_all_ones())
    }
}

/// Patterns.
impl Dag {
    /// The operands of `value`, if it is `a op b`.
    pub fn as_binary(&self, value: Val, op: Op) -> Option<(Val, Val)> {
        self.node_if(value, op).map(|node| (node.operands[0], node.operands[1]))
    }

    /// The operand of `value`, if it is `op a`.
    pub fn as_unary(&self, value: Val, op: Op) -> Option<Val> {
        (self.op(value) == op).then(|| self.operand(value, 0))
    }

    /// `a` and `c`, if `value` is `a op c` for a constant `c`.
    pub fn as_with_constant(&self, value: Val, op: Op) -> Option<(Val, ApInt)> {
        let (a, b) = self.as_binary(value, op)?;
        Some((a, self.splat_constant(b)?))
    }

    /// `a`, if `value` is `a + constant`.
    pub fn without_addend(&self, value: Val, constant: i64) -> Option<Val> {
        self.as_with_constant(value, Op::Add).filter(|(_, step)| step.to_i64() == Some(constant)).map(|(a, _)| a)
    }

    /// `a` and `b`, if `value` is `a + b + 1` in some order.
    pub fn as_sum_and_one(&self, value: Val) -> Option<(Val, Val)> {
        let (a, b) = self.as_binary(value, Op::Add)?;
        (self.without_addend(value, 1).and_then(|sum| self.as_binary(sum, Op::Add)))
            .or_else(|| Some((self.without_addend(a, 1)?, b)))
            .or_else(|| Some((a, self.without_addend(b, 1)?)))
    }

    /// What is shifted and how far, if `value` is the shift `op` by a constant.
    pub fn as_shift(&self, value: Val, op: Op) -> Option<(Val, u32)> {
        let (a, b) = self.as_binary(value, op)?;
        Some((a, self.shift_amount(b)?))
    }

    /// `a`, if `value` is `~a`.
    pub fn as_not(&self, value: Val) -> Option<Val> {
        self.as_binary(value, Op::Xor).filter(|&(_, ones)| self.is_all_ones(ones)).map(|(a, _)| a)
    }

    /// The terms of an addition, or of an `or` that acts as one.
    pub fn as_sum(&self, value: Val) -> Option<(Val, Val)> {
        let node = self.node(value);
        let adds = node.op == Op::Add || node.op == Op::Or && node.flags.contains(Flags::DISJOINT);
        adds.then(|| (node.operands[0], node.operands[1]))
    }

    /// `address` as a base and the constant that is added to it.
    pub fn base_and_offset(&self, address: Val) -> (Val, i64) {
        let mut base = address;
        let mut offset = 0i64;
        for _ in 0..MAX_DEPTH {
            let Some((inner, step)) = self.as_sum(base).and_then(|(a, b)| Some((a, self.small_constant(b)?))) else {
                break;
            };
            base = inner;
            offset = offset.wrapping_add(step);
        }
        let unused = 64u32.saturating_sub(address.ty.bits());
        (base, offset << unused >> unused)
    }
}

/// Bits.
impl Dag {
    pub fn known_bits(&self, value: Val) -> KnownBits {
        self.known_bits_at(value, 0)
    }

    pub fn leading_zeros(&self, value: Val) -> u32 {
        self.known_bits(value).leading_zeros()
    }

    /// Whether `value` stays the same number in `bits` bits.
    pub fn fits(&self, value: Val, bits: u32, is_signed: bool) -> bool {
        let spare = value.ty.bits().saturating_sub(bits);
        if is_signed { self.sign_bits(value) > spare } else { self.leading_zeros(value) >= spare }
    }

    /// Whether a scalar is 0 or 1, or each lane of a vector 0 or all ones.
    pub fn is_boolean(&self, value: Val) -> bool {
        let bits = value.ty.bits();
        if value.ty.is_vector() { self.sign_bits(value) == bits } else { self.leading_zeros(value) >= bits - 1 }
    }

    /// Whether every lane of a load's result is extended in this way, even one that is switched off.
    fn loads_extended(&self, load: &Node, extension: Op) -> bool {
        load.memory().extension == extension && (load.op == Op::Load || self.is_zero(load.operands[3]))
    }

    fn known_bits_at(&self, value: Val, depth: u32) -> KnownBits {
        let node = self.node(value);
        let known = match &node.data {
            Data::Int(int) if node.op == Op::Constant => Some(KnownBits::constant(int)),
            _ if depth >= MAX_DEPTH || !value.ty.is_int() => None,
            _ => self.derive_known_bits(value, node, depth + 1),
        };
        known.unwrap_or_else(|| KnownBits::unknown(value.ty.bits()))
    }

    fn derive_known_bits(&self, value: Val, node: &Node, depth: u32) -> Option<KnownBits> {
        let bits = value.ty.bits();
        let of = |index: usize| self.known_bits_at(node.operands[index], depth);
        let fits = |width: u32| KnownBits::with_zeros(ApInt::high_mask(bits, bits.saturating_sub(width)));
        let resized = |known: KnownBits| known.map(|mask| mask.zext_or_trunc(bits));
        let binary = |op| KnownBits::binary(op, Flags::empty(), &of(0), &of(1));
        if node.op.is_conversion() && node.input_type().lanes() < value.ty.lanes() {
            return None;
        }
        Some(match node.op {
            Op::ICmp | Op::FCmp | Op::ICmpParts if !value.ty.is_vector() => fits(1),
            op if op.reports_overflow() && value.index == 1 && !value.ty.is_vector() => fits(1),
            Op::AssertZext => of(0).combined(&fits(node.bits())),
            Op::AssertSext => of(0),
            Op::Load | Op::MaskedLoad if self.loads_extended(node, Op::ZExt) => fits(node.memory().ty.bits()),
            Op::ZExt => of(0).zext(bits),
            Op::SExt => of(0).sext(bits),
            Op::Trunc | Op::AnyExt | Op::ExtractElement => resized(of(0)),
            Op::SExtInReg => of(0).trunc(node.bits()).sext(bits),
            Op::Parts if node.input_type().is_int() && !value.ty.is_vector() && node.operands.len() == 1 => {
                resized(of(0))
            }
            Op::Parts | Op::BuildPair if !value.ty.is_vector() => {
                let (low, high) = (of(0), of(1));
                KnownBits { zero: high.zero.concat(&low.zero), one: high.one.concat(&low.one) }
            }
            Op::BuildVector if node.operands.len() <= MAX_LANES => {
                (0..node.operands.len()).map(|lane| resized(of(lane))).reduce(|a, b| a.common(&b))?
            }
            Op::Shuffle if node.mask().iter().all(|&lane| lane >= 0) => {
                if self.is_undef(node.operands[1]) {
                    of(0)
                } else {
                    of(0).common(&of(1))
                }
            }
            Op::Select => of(1).common(&of(2)),
            Op::UMin => fits(bits - of(0).leading_zeros().max(of(1).leading_zeros())),
            Op::UMax | Op::SMin | Op::SMax => of(0).common(&of(1)),
            Op::CtPop | Op::Ctlz | Op::Cttz => fits(bits.ilog2() + 1),
            Op::BSwap => of(0).map(ApInt::swap_bytes),
            Op::And => binary(ir::Op::And),
            Op::Or => binary(ir::Op::Or),
            Op::Xor => binary(ir::Op::Xor),
            Op::Add => binary(ir::Op::Add),
            Op::Sub => binary(ir::Op::Sub),
            Op::Mul => binary(ir::Op::Mul),
            Op::UDiv => binary(ir::Op::UDiv),
            Op::URem => binary(ir::Op::URem),
            Op::Shl => of(0).shifted(ir::Op::Shl, self.shift_amount(node.operands[1])?),
            Op::AShr => of(0).shifted(ir::Op::AShr, self.shift_amount(node.operands[1])?),
            Op::LShr => match self.shift_amount(node.operands[1]) {
                Some(amount) => of(0).shifted(ir::Op::LShr, amount),
                None => fits(bits - of(0).leading_zeros()),
            },
            _ => return None,
        })
    }

    /// How many of the top bits equal the sign bit, itself included.
    pub fn sign_bits(&self, value: Val) -> u32 {
        self.sign_bits_at(value, 0).max(self.known_bits(value).sign_bits())
    }

    fn sign_bits_at(&self, value: Val, depth: u32) -> u32 {
        let node = self.node(value);
        let bits = value.ty.bits();
        if depth >= MAX_DEPTH || !value.ty.is_int() {
            return 1;
        }
        let of = |index: usize| self.sign_bits_at(node.operands[index], depth + 1);
        let truncated = |index: usize| (of(index) + bits).saturating_sub(node.operands[index].ty.bits());
        let amount = || self.shift_amount(node.operands[1]);
        let count = match node.op {
            op if op.is_conversion() && node.input_type().lanes() < value.ty.lanes() => 1,
            Op::ICmp | Op::FCmp | Op::ActiveLaneMask if value.ty.is_vector() => bits,
            Op::AssertSext | Op::SExtInReg => (bits - node.bits() + 1).max(of(0)),
            Op::Load | Op::MaskedLoad if self.loads_extended(node, Op::SExt) => bits - node.memory().ty.bits() + 1,
            Op::SExt | Op::Trunc => truncated(0),
            Op::ExtractElement if node.input_type().bits() == bits => of(0),
            Op::Parts if value.ty.is_vector() && node.input_type().bits() >= bits => {
                (0..node.operands.len().min(MAX_LANES))
                    .map(truncated)
                    .min()
                    .filter(|_| node.operands.len() <= MAX_LANES)
                    .unwrap_or(1)
            }
            Op::BitCast
                if node.input_type().is_int()
                    && node.input_type().bits() > bits
                    && of(0) == node.input_type().bits() =>
            {
                bits
            }
            Op::BuildVector if node.operands.len() <= MAX_LANES => {
                (0..node.operands.len()).map(truncated).min().unwrap_or(1)
            }
            Op::Shuffle if node.mask().iter().all(|&lane| lane >= 0) => {
                if self.is_undef(node.operands[1]) {
                    of(0)
                } else {
                    of(0).min(of(1))
                }
            }
            Op::AShr => of(0) + amount().unwrap_or(0),
            Op::Shl => amount().map_or(1, |amount| of(0).saturating_sub(amount)),
            Op::And | Op::Or | Op::Xor | Op::SMin | Op::SMax => of(0).min(of(1)),
            Op::Add | Op::Sub => of(0).min(of(1)) - 1,
            Op::Select => of(1).min(of(2)),
            _ => self.known_bits_at(value, depth).sign_bits(),
        };
        count.clamp(1, bits)
    }
}
