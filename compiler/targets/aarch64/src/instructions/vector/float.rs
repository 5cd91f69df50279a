//! Arithmetic on lanes of floats, and conversions.

use passlens_codegen::instructions;

use super::*;
use crate::catalogue::NEON;

const VECTORS: &str = "4h 8h 2s 4s 2d";
const WITH_ZERO: &str = "{d:same}, {a:same}, #0.0";

fn float(mnemonic: &str, form: &str, allowed: &str) -> InstDesc {
    plain(mnemonic, form, allowed).flagged(ON_FLOATS).latency(3)
}

fn unary(mnemonic: &str) -> InstDesc {
    float(mnemonic, UNARY, FLOAT_LANES)
}

fn binary(mnemonic: &str) -> InstDesc {
    float(mnemonic, BINARY, FLOAT_LANES)
}

fn fused(mnemonic: &str, form: &str, allowed: &str) -> InstDesc {
    keeping(mnemonic, form, allowed).flagged(ON_FLOATS).latency(4)
}

instructions! {
    pub enum SimdFloat needs NEON;
    /// d = a + b, in each lane.
    VFadd = binary("fadd").commutes("a", "b");
    /// d = a - b, in each lane.
    VFsub = binary("fsub");
    /// d = a * b, in each lane.
    VFmul = binary("fmul").commutes("a", "b");
    /// d = a / b, in each lane.
    VFdiv = binary("fdiv").latency(12);
    /// d = the distance between a and b, in each lane.
    VFabd = binary("fabd");
    /// d = t + a * b in each lane, rounded once.
    VFmla = fused("fmla", BINARY, VECTORS);
    /// d = t - a * b in each lane, rounded once.
    VFmls = fused("fmls", BINARY, VECTORS);
    /// d = a * lane i of b.
    VFmulLane = float("fmul", BY_LANE, "2s 4s 2d 1s 1d");
    /// d = a * lane i of h.
    VFmulHalfLane = float("fmul", BY_HALF_LANE, "4h 8h 1h");
    /// d = t + a * lane i of b, rounded once.
    VFmlaLane = fused("fmla", BY_LANE, "2s 4s 2d 1s 1d");
    /// d = t + a * lane i of h, rounded once.
    VFmlaHalfLane = fused("fmla", BY_HALF_LANE, "4h 8h 1h");
    /// d = t - a * lane i of b, rounded once.
    VFmlsLane = fused("fmls", BY_LANE, "2s 4s 2d 1s 1d");
    /// d = t - a * lane i of h, rounded once.
    VFmlsHalfLane = fused("fmls", BY_HALF_LANE, "4h 8h 1h");
    /// d = -a, in each lane.
    VFneg = unary("fneg");
    /// d = a without its sign, in each lane.
    VFabs = unary("fabs");
    /// d = the square root of a, in each lane.
    VFsqrt = unary("fsqrt").latency(12);
    /// d = a rounded down, in each lane.
    VFrintm = unary("frintm");
    /// d = a rounded up, in each lane.
    VFrintp = unary("frintp");
    /// d = a rounded towards zero, in each lane.
    VFrintz = unary("frintz");
    /// d = a rounded to nearest, with ties away from zero, in each lane.
    VFrinta = unary("frinta");
    /// d = a rounded to nearest, with ties to even, in each lane.
    VFrintn = unary("frintn");
    /// d = a rounded in the current mode, in each lane.
    VFrinti = unary("frinti");
    /// d = a rounded in the current mode, signalling if that changes it, in each lane.
    VFrintx = unary("frintx");
    /// d = the lesser of a and b, in each lane. A NaN wins.
    VFmin = binary("fmin");
    /// d = the lesser of the two lanes of a. A NaN wins.
    VFminpScalar = float("fminp", TO_SCALAR, "2s 2d");
    /// d = the least lane of a. A NaN wins.
    VFminv = float("fminv", TO_SCALAR, "4h 8h 4s");
    /// d = the lesser of a and b, in each lane. A quiet NaN loses.
    VFminnm = binary("fminnm");
    /// d = the lesser of the two lanes of a. A quiet NaN loses.
    VFminnmpScalar = float("fminnmp", TO_SCALAR, "2s 2d");
    /// d = the least lane of a. A quiet NaN loses.
    VFminnmv = float("fminnmv", TO_SCALAR, "4h 8h 4s");
    /// d = the greater of a and b, in each lane. A NaN wins.
    VFmax = binary("fmax");
    /// d = the greater of the two lanes of a. A NaN wins.
    VFmaxpScalar = float("fmaxp", TO_SCALAR, "2s 2d");
    /// d = the greatest lane of a. A NaN wins.
    VFmaxv = float("fmaxv", TO_SCALAR, "4h 8h 4s");
    /// d = the greater of a and b, in each lane. A quiet NaN loses.
    VFmaxnm = binary("fmaxnm");
    /// d = the greater of the two lanes of a. A quiet NaN loses.
    VFmaxnmpScalar = float("fmaxnmp", TO_SCALAR, "2s 2d");
    /// d = the greatest lane of a. A quiet NaN loses.
    VFmaxnmv = float("fmaxnmv", TO_SCALAR, "4h 8h 4s");
    /// d = the sums of neighbouring lanes: those of a, then those of b.
    VFaddp = float("faddp", BINARY, VECTORS);
    /// d = the sum of the first two lanes of a.
    VFaddpScalar = float("faddp", "{d:scalar}, {a:v}.2{lanes:letter}", VECTORS);
    /// d = all ones in the lanes where a = b, and zero elsewhere.
    VFcmeq = binary("fcmeq");
    /// d = all ones in the lanes where a > b, and zero elsewhere.
    VFcmgt = binary("fcmgt");
    /// d = all ones in the lanes where a >= b, and zero elsewhere.
    VFcmge = binary("fcmge");
    /// d = all ones in the lanes where |a| > |b|, and zero elsewhere.
    VFacgt = binary("facgt");
    /// d = all ones in the lanes where |a| >= |b|, and zero elsewhere.
    VFacge = binary("facge");
    /// d = all ones in the lanes where a = 0, and zero elsewhere.
    VFcmeqZero = float("fcmeq", WITH_ZERO, FLOAT_LANES);
    /// d = all ones in the lanes where a > 0, and zero elsewhere.
    VFcmgtZero = float("fcmgt", WITH_ZERO, FLOAT_LANES);
    /// d = all ones in the lanes where a >= 0, and zero elsewhere.
    VFcmgeZero = float("fcmge", WITH_ZERO, FLOAT_LANES);
    /// d = all ones in the lanes where a < 0, and zero elsewhere.
    VFcmltZero = float("fcmlt", WITH_ZERO, FLOAT_LANES);
    /// d = all ones in the lanes where a <= 0, and zero elsewhere.
    VFcmleZero = float("fcmle", WITH_ZERO, FLOAT_LANES);
    /// d = the floats nearest to the signed lanes of a.
    VScvtf = unary("scvtf");
    /// d = the floats nearest to the unsigned lanes of a.
    VUcvtf = unary("ucvtf");
    /// d = the floats nearest to the signed lanes of a, divided by 2^n.
    VScvtfFixed = float("scvtf", SHIFT, FLOAT_LANES);
    /// d = the floats nearest to the unsigned lanes of a, divided by 2^n.
    VUcvtfFixed = float("ucvtf", SHIFT, FLOAT_LANES);
    /// d = the lanes of a, rounded towards zero and saturated to signed integers.
    VFcvtzs = unary("fcvtzs");
    /// d = the lanes of a, rounded down and saturated to signed integers.
    VFcvtms = unary("fcvtms");
    /// d = the lanes of a, rounded up and saturated to signed integers.
    VFcvtps = unary("fcvtps");
    /// d = the lanes of a, rounded to nearest, ties away from zero, and saturated to signed integers.
    VFcvtas = unary("fcvtas");
    /// d = the lanes of a, rounded to nearest, ties to even, and saturated to signed integers.
    VFcvtns = unary("fcvtns");
    /// d = the lanes of a * 2^n, rounded towards zero and saturated to signed integers.
    VFcvtzsFixed = float("fcvtzs", SHIFT, FLOAT_LANES);
    /// d = the lanes of a, rounded towards zero and saturated to unsigned integers.
    VFcvtzu = unary("fcvtzu");
    /// d = the lanes of a, rounded down and saturated to unsigned integers.
    VFcvtmu = unary("fcvtmu");
    /// d = the lanes of a, rounded up and saturated to unsigned integers.
    VFcvtpu = unary("fcvtpu");
    /// d = the lanes of a, rounded to nearest, ties away from zero, and saturated to unsigned integers.
    VFcvtau = unary("fcvtau");
    /// d = the lanes of a, rounded to nearest, ties to even, and saturated to unsigned integers.
    VFcvtnu = unary("fcvtnu");
    /// d = the lanes of a * 2^n, rounded towards zero and saturated to unsigned integers.
    VFcvtzuFixed = float("fcvtzu", SHIFT, FLOAT_LANES);
    /// d = the floats of a, made twice as wide.
    VFcvtl = plain("fcvtl", "{d:same}, {a:narrower}", "4s 2d");
    /// d = the floats in the high half of a, made twice as wide.
    VFcvtl2 = plain("fcvtl2", "{d:same}, {a:halves}", "4s 2d");
    /// d = the floats of a, rounded to half their width.
    VFcvtn = plain("fcvtn", NARROW, "4h 2s");
    /// d = the low half of t, then the floats of a, rounded to half their width.
    VFcvtn2 = keeping("fcvtn2", NARROW, "8h 4s");
    /// d = the doubles of a as floats, rounded to odd so that they can be rounded again.
    VFcvtxn = plain("fcvtxn", NARROW, "2s 1s");
    /// d = the low half of t, then the doubles of a as floats, rounded to odd.
    VFcvtxn2 = keeping("fcvtxn2", NARROW, "4s");
}
