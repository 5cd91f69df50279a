//! Arithmetic on scalar floats, their conversions and their constants.

use passlens_codegen::dag::patterns::{Item, Patterns, Vocabulary};
use passlens_codegen::dag::{Data, Node, NodeId, Selector, Val, Vt};
use passlens_codegen::emit;
use passlens_ir::ApFloat;

use super::integer;
use crate::AArch64;
use crate::catalogue::{FULL_FP16, NEON};
use crate::constants::steps;
use crate::instructions::{Arrangement, Float, Mem, Simd, SimdFloat, SimdMove, SimdResize, float_of_code};
use crate::registers::{W, X};

/// A constant whose bits take more instructions than this is loaded from memory.
const MOST_MOVES: usize = 2;

static VOCABULARY: Vocabulary = Vocabulary {
    tables: &[Float::table, Simd::table, SimdFloat::table, SimdMove::table, SimdResize::table],
    functions: &[("exponent", exponent)],
    // A vector instruction serves for the float in its first lane.
    lane_type: |ty| Arrangement::code(ty.filling(128)),
    ..Vocabulary::EMPTY
};

/// The n of a constant that is 2^n.
fn exponent(s: &Selector, items: &[Item]) -> Option<i64> {
    let Data::Float(float) = &s.node(items[0].value()?).data else { return None };
    let bits = float.to_f64().to_bits();
    (bits << 12 == 0).then_some((bits >> 52) as i64 - 1023)
}

#[rustfmt::skip]
static ARITHMETIC: Patterns = passlens_codegen::patterns!(&VOCABULARY, &[
    ("float-negated-product", "[f16,f32,f64]: fneg(fmul(x, y)) => Fnmul[H,S,D](x, y)"),
    ("float-negated-factor", "[f16,f32,f64]: fmul(fneg(x), y) => Fnmul[H,S,D](x, y)"),
    ("float-distance", "[f16,f32,f64]: fabs(fsub(x, y)) => Fabd[H,S,D](x, y)"),
    ("fused-negated", "[f16,f32,f64]: fneg nsz(fma(x, y, z)) => Fnmadd[H,S,D](x, y, z)"),
    ("fused-both-negative", "[f16,f32,f64]: fma(fneg(x), y, fneg(z)) => Fnmadd[H,S,D](x, y, z) if shared"),
    ("fused-negative-product", "[f16,f32,f64]: fma(fneg(x), y, z) => Fmsub[H,S,D](x, y, z) if shared"),
    ("fused-negative-addend", "[f16,f32,f64]: fma(x, y, fneg(z)) => Fnmsub[H,S,D](x, y, z) if shared"),
    ("fused-multiply-add", "[f16,f32,f64]: fma(x, y, z) => Fmadd[H,S,D](x, y, z)"),
    ("float-from-fixed", "[f32,f64]: fmul({sitofp,uitofp}(x), y) => From{Fixed,Ufixed}W[S,D](x, -exponent(y)) if i32(x)"),
    ("float-from-fixed", "[f32,f64]: fmul({sitofp,uitofp}(x), y) => From{Fixed,Ufixed}X[S,D](x, -exponent(y)) if i64(x)"),
    ("float-from-fixed", "[f32,f64]: fdiv({sitofp,uitofp}(x), y) => From{Fixed,Ufixed}W[S,D](x, exponent(y)) if i32(x)"),
    ("float-from-fixed", "[f32,f64]: fdiv({sitofp,uitofp}(x), y) => From{Fixed,Ufixed}X[S,D](x, exponent(y)) if i64(x)"),
    ("float-double", "[f16,f32,f64]: fmul(x, 2.0) => Fadd[H,S,D](x, x)"),
    ("float-arithmetic", "[f16,f32,f64]: f{add,sub,mul,div}(x, y) => F{add,sub,mul,div}[H,S,D](x, y)"),
    ("float-unary", "[f16,f32,f64]: {fneg,fabs,sqrt}(x) => F{neg,abs,sqrt}[H,S,D](x)"),
    ("float-extreme", "[f16,f32,f64]: {minimum,maximum,minnum,maxnum}(x, y) => F{min,max,minnm,maxnm}[H,S,D](x, y)"),
    ("copy-sign", "[f16,bf16,f32]: copysign(x, y) => VBif(x, y, VMvni(128, [8,8,24]))"),
    ("copy-sign", "f64: copysign(x, y) => VBif(x, y, VFneg(VMoviMask(-1)))"),
    ("float-round", "[f16,f32,f64]: {floor,ceil,ftrunc,round,roundeven,nearbyint,rint}(x) => Frint{m,p,z,a,n,i,x}[H,S,D](x)"),
]);

#[rustfmt::skip]
static CONVERSIONS: Patterns = passlens_codegen::patterns!(&VOCABULARY, &[
    ("float-to-fixed", "i32: {fptosi,fptoui}(fmul(x, y)) => To{Fixed,Ufixed}W[S,D](x, exponent(y)) if [f32,f64](x)"),
    ("float-to-fixed", "i64: {fptosi,fptoui}(fmul(x, y)) => To{Fixed,Ufixed}X[S,D](x, exponent(y)) if [f32,f64](x)"),
    ("round-to-signed", "i32: fptosi({floor,ceil,ftrunc,round,roundeven}(x)) => ToWord[H,S,D](x, {ms,ps,zs,as,ns}) if shared, [f16,f32,f64](x)"),
    ("round-to-signed", "i64: fptosi({floor,ceil,ftrunc,round,roundeven}(x)) => ToLong[H,S,D](x, {ms,ps,zs,as,ns}) if shared, [f16,f32,f64](x)"),
    ("round-to-unsigned", "i32: fptoui({floor,ceil,ftrunc,round,roundeven}(x)) => ToWord[H,S,D](x, {mu,pu,zu,au,nu}) if shared, [f16,f32,f64](x)"),
    ("round-to-unsigned", "i64: fptoui({floor,ceil,ftrunc,round,roundeven}(x)) => ToLong[H,S,D](x, {mu,pu,zu,au,nu}) if shared, [f16,f32,f64](x)"),
    ("float-to-integer", "i32: {fptosi,fptoui,lround}(x) => ToWord[H,S,D](x, {zs,zu,as}) if [f16,f32,f64](x)"),
    ("float-to-integer", "i64: {fptosi,fptoui,lround}(x) => ToLong[H,S,D](x, {zs,zu,as}) if [f16,f32,f64](x)"),
    ("float-to-integer-by-mode", "{i32,i64}: lrint(x) => To{Word,Long}[H,S,D](Frintx[H,S,D](x), zs) if [f16,f32,f64](x)"),
    ("float-from-signed", "[f16,f32,f64]: sitofp(x) => Scvtf{W,X}[H,S,D](x) if {i32,i64}(x)"),
    ("float-from-unsigned", "[f16,f32,f64]: uitofp(x) => Ucvtf{W,X}[H,S,D](x) if {i32,i64}(x)"),
    ("float-widen", "{f32,f64,f64,f32}: fpext(x) => {FcvtHS,FcvtHD,FcvtSD,VShll}(x) if {f16,f16,f32,bf16}(x)"),
    ("float-narrow", "{f16,f16,f32,bf16}: fptrunc(x) => {FcvtSH,FcvtDH,FcvtDS,ToBfloat}(x) if {f32,f64,f64,f32}(x)"),
    ("float-from-bits", "[f32,f64]: bitcast(x) => BitsTo[S,D](x) if [i32,i64](x)"),
    ("float-to-bits", "[i32,i64]: bitcast(x) => BitsOf[S,D](x) if [f32,f64](x)"),
]);

/// The eight bits from which `fmov` makes this float.
pub(super) fn code_of(float: ApFloat) -> Option<i64> {
    let number = float.to_f64();
    let bits = number.to_bits();
    let code = (bits >> 56 & 0x80 | bits >> 48 & 0x7f) as u8;
    (float_of_code(code) == number).then_some(code.into())
}

impl AArch64 {
    pub(super) fn select_float(&self, s: &Selector, id: NodeId, node: &Node) -> Option<()> {
        match &node.data {
            Data::Float(float) => self.float_constant(s, s.result(id, 0), **float),
            _ => ARITHMETIC.select(s, id).or_else(|| CONVERSIONS.select(s, id)),
        }
    }

    fn float_constant(&self, s: &Selector, result: Val, float: ApFloat) -> Option<()> {
        let ty = result.ty;
        let bits = float.to_bits();
        let has_immediates = ty == Vt::F32 || ty == Vt::F64 || ty == Vt::F16 && self.features.has(FULL_FP16);
        if bits.is_zero() && self.features.has(NEON) {
            emit!(s, SimdMove::VMoviMask, result, 0, Arrangement::code(Vt::I64.vector(2))?);
        } else if let Some(code) = code_of(float).filter(|_| has_immediates) {
            emit!(s, Float::FmovImmH.of_bits(ty.bits()), result, code);
        } else if ty != Vt::F128 && steps(bits.low_u64(), ty.bits().max(32)).len() <= MOST_MOVES {
            let (class, transfer) = if ty == Vt::F64 { (&X, Float::BitsToD) } else { (&W, Float::BitsToS) };
            let general = s.temporary(class);
            integer::constant(s, general, bits.low_u64(), ty.bits().max(32));
            emit!(s, transfer, result, general);
        } else {
            emit!(s, Mem::transfers(ty.bytes() as u8, false)[0], result, self.pool_address(s, result)?);
        }
        Some(())
    }
}
