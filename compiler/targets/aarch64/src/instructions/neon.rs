//! The NEON instructions that mostly intrinsics ask for.

use passlens_codegen::instructions;
use passlens_codegen::mir::InstDesc;

use super::vector::*;
use crate::catalogue::{BF16, COMPLEX, DOT_PRODUCT, FLOAT_TO_INT_RANGE, FP16_FML, I8MM, NEON, RDM};

const HALVES_AND_WORDS: &str = "4h 8h 2s 4s 1h 1s";
const SEVERAL_FLOATS: &str = "4h 8h 2s 4s 2d";
const DOT_BY_LANE: &str = "{d:same}, {a:bytes}, {b:v}.4b[{i:bare}]";

/// The operands and the arrangements of the forms of a multiplication.
type Form = (&'static str, &'static str);
const WHOLE: Form = (BINARY, HALVES_AND_WORDS);
const LANE: Form = (BY_LANE, "2s 4s 1s");
const HALF_LANE: Form = (BY_HALF_LANE, "4h 8h 1h");
const LOW: Form = (LONG, "4s 2d 1s 1d");
const LOW_LANE: Form = (LONG_BY_LANE, "2d 1d");
const LOW_HALF_LANE: Form = (LONG_BY_HALF_LANE, "4s 1s");
const HIGH: Form = (LONG_HIGH, "4s 2d");
const HIGH_LANE: Form = (LONG_HIGH_BY_LANE, "2d");
const HIGH_HALF_LANE: Form = (LONG_HIGH_BY_HALF_LANE, "4s");

fn product(mnemonic: &str, (form, allowed): Form) -> InstDesc {
    let row = if form.contains('[') { plain } else { commuting };
    row(mnemonic, form, allowed).latency(4)
}

fn accumulating(mnemonic: &str, (form, allowed): (&str, &str)) -> InstDesc {
    keeping(mnemonic, form, allowed).latency(4)
}

fn float(mnemonic: &str, form: &str, allowed: &str) -> InstDesc {
    plain(mnemonic, form, allowed).flagged(ON_FLOATS).latency(3)
}

fn half_product(mnemonic: &str, form: &str) -> InstDesc {
    accumulating(mnemonic, (form, "2s 4s")).needs(FP16_FML)
}

fn complex_product(form: &str, degrees: u32, allowed: &str) -> InstDesc {
    accumulating("fcmla", (&format!("{form}, #{degrees}"), allowed)).flagged(ON_FLOATS).needs(COMPLEX)
}

instructions! {
    pub enum Neon needs NEON;
    /// d = a without its sign, saturated, in each lane.
    VSqabs = plain("sqabs", UNARY, WITH_SCALARS);
    /// d = -a, saturated, in each lane.
    VSqneg = plain("sqneg", UNARY, WITH_SCALARS);
    /// d = the signed t + the unsigned a, saturated to signed lanes.
    VSuqadd = keeping("suqadd", UNARY, WITH_SCALARS);
    /// d = the unsigned t + the signed a, saturated to unsigned lanes.
    VUsqadd = keeping("usqadd", UNARY, WITH_SCALARS);
    /// d = how many bits after the sign bit equal it, in each lane of a.
    VCls = plain("cls", UNARY, UP_TO_WORDS);

    /// d = a << b in signed or unsigned lanes, where a negative b shifts to the right and rounds to nearest.
    VSrshl("srshl"), VUrshl("urshl") for mnemonic = plain(mnemonic, BINARY, ALL);
    /// d = a << b, saturated to signed or unsigned lanes, where a negative b shifts to the right.
    VSqshl("sqshl"), VUqshl("uqshl") for mnemonic = plain(mnemonic, BINARY, WITH_SCALARS);
    /// d = a << b, saturated to signed or unsigned lanes, where a negative b shifts to the right and rounds to nearest.
    VSqrshl("sqrshl"), VUqrshl("uqrshl") for mnemonic = plain(mnemonic, BINARY, WITH_SCALARS);
    /// d = a << n, saturated to signed or unsigned lanes.
    VSqshlImm("sqshl"), VUqshlImm("uqshl") for mnemonic = plain(mnemonic, SHIFT, WITH_SCALARS);
    /// d = the signed lanes of a << n, saturated to unsigned ones.
    VSqshlu = plain("sqshlu", SHIFT, WITH_SCALARS);
    /// d = the signed or unsigned lanes of a >> n, rounded to nearest and saturated to half their width.
    VSqrshrn("sqrshrn"), VUqrshrn("uqrshrn") for mnemonic = narrowing(mnemonic, NARROW_SHIFT);
    /// d = the low half of t, then the lanes of a >> n, rounded to nearest and saturated to half their width.
    VSqrshrn2("sqrshrn2"), VUqrshrn2("uqrshrn2") for mnemonic = narrowing(mnemonic, NARROW_SHIFT);
    /// d = the signed lanes of a >> n, rounded to nearest and saturated to unsigned ones of half their width.
    VSqrshrun = narrowing("sqrshrun", NARROW_SHIFT);
    /// d = the low half of t, then the signed lanes of a >> n, rounded and saturated to narrower unsigned ones.
    VSqrshrun2 = narrowing("sqrshrun2", NARROW_SHIFT);
    /// d = the upper half of each lane of a + b, or of a - b, rounded to nearest.
    VRaddhn("raddhn"), VRsubhn("rsubhn") for mnemonic = narrowing(mnemonic, NARROW_BOTH);
    /// d = the low half of t, then the upper half of each lane of a + b, or of a - b, rounded to nearest.
    VRaddhn2("raddhn2"), VRsubhn2("rsubhn2") for mnemonic = narrowing(mnemonic, NARROW_BOTH);

    /// d = the high half of 2 * a * one lane of the last register, saturated.
    VSqdmulhLane(LANE), VSqdmulhHalfLane(HALF_LANE) for form = product("sqdmulh", form);
    /// d = the high half of 2 * a * one lane of the last register, rounded and saturated.
    VSqrdmulhLane(LANE), VSqrdmulhHalfLane(HALF_LANE) for form = product("sqrdmulh", form);
    /// d = t + the high half of 2 * a * the last operand, rounded and saturated.
    VSqrdmlah(WHOLE), VSqrdmlahLane(LANE), VSqrdmlahHalfLane(HALF_LANE) for form =
        accumulating("sqrdmlah", form).needs(RDM);
    /// d = t - the high half of 2 * a * the last operand, rounded and saturated.
    VSqrdmlsh(WHOLE), VSqrdmlshLane(LANE), VSqrdmlshHalfLane(HALF_LANE) for form =
        accumulating("sqrdmlsh", form).needs(RDM);
    /// d = 2 * a * the last operand, twice as wide and saturated.
    VSqdmull(LOW), VSqdmullLane(LOW_LANE), VSqdmullHalfLane(LOW_HALF_LANE) for form = product("sqdmull", form);
    /// d = t + 2 * a * the last operand, twice as wide and saturated at each step.
    VSqdmlal(LOW), VSqdmlalLane(LOW_LANE), VSqdmlalHalfLane(LOW_HALF_LANE) for form = accumulating("sqdmlal", form);
    /// d = t - 2 * a * the last operand, twice as wide and saturated at each step.
    VSqdmlsl(LOW), VSqdmlslLane(LOW_LANE), VSqdmlslHalfLane(LOW_HALF_LANE) for form = accumulating("sqdmlsl", form);
    /// d = 2 * the high half of a * that of b or one lane, twice as wide and saturated.
    VSqdmull2(HIGH), VSqdmull2Lane(HIGH_LANE), VSqdmull2HalfLane(HIGH_HALF_LANE) for form = product("sqdmull2", form);
    /// d = t + 2 * the high half of a * that of b or one lane, twice as wide and saturated at each step.
    VSqdmlal2(HIGH), VSqdmlal2Lane(HIGH_LANE), VSqdmlal2HalfLane(HIGH_HALF_LANE) for form =
        accumulating("sqdmlal2", form);
    /// d = t - 2 * the high half of a * that of b or one lane, twice as wide and saturated at each step.
    VSqdmlsl2(HIGH), VSqdmlsl2Lane(HIGH_LANE), VSqdmlsl2HalfLane(HIGH_HALF_LANE) for form =
        accumulating("sqdmlsl2", form);
    /// d = a * b without carries, in each byte.
    VPmul = commuting("pmul", BINARY, BYTES);
    /// d = the products without carries of the bytes of a and b, twice as wide.
    VPmull = commuting("pmull", LONG, "8h");
    /// d = the products without carries of the bytes of the high halves of a and b, twice as wide.
    VPmull2 = commuting("pmull2", LONG_HIGH, "8h");

    /// d = t + the products of the bytes of a with four bytes of b, four to each lane, all signed or all unsigned.
    VSdotLane("sdot"), VUdotLane("udot") for mnemonic =
        accumulating(mnemonic, (DOT_BY_LANE, "2s 4s")).needs(DOT_PRODUCT);
    /// d = t + the products of the unsigned bytes of a and the signed ones of b, four to each lane.
    VUsdot(DOT), VUsdotLane(DOT_BY_LANE) for form = accumulating("usdot", (form, "2s 4s")).needs(I8MM);
    /// d = t + the products of the signed bytes of a with four unsigned ones of b, four to each lane.
    VSudotLane = accumulating("sudot", (DOT_BY_LANE, "2s 4s")).needs(I8MM);
    /// d = the 2 by 2 matrix t + a * b transposed, which are 2 by 8 matrices of bytes.
    VSmmla("smmla"), VUmmla("ummla"), VUsmmla("usmmla") for mnemonic = accumulating(mnemonic, (DOT, "4s")).needs(I8MM);

    /// d = an estimate of 1 / a, in lanes of unsigned fractions.
    VUrecpe = plain("urecpe", UNARY, "2s 4s");
    /// d = an estimate of 1 / sqrt(a), in lanes of unsigned fractions.
    VUrsqrte = plain("ursqrte", UNARY, "2s 4s");
    /// d = an estimate of 1 / a, in each lane.
    VFrecpe = float("frecpe", UNARY, FLOAT_LANES);
    /// d = 2 - a * b in each lane, the factor that improves an estimate of a reciprocal.
    VFrecps = float("frecps", BINARY, FLOAT_LANES);
    /// d = a with its exponent inverted and its fraction cleared.
    VFrecpx = float("frecpx", UNARY, "1h 1s 1d");
    /// d = an estimate of 1 / sqrt(a), in each lane.
    VFrsqrte = float("frsqrte", UNARY, FLOAT_LANES);
    /// d = (3 - a * b) / 2 in each lane, the factor that improves an estimate of a reciprocal square root.
    VFrsqrts = float("frsqrts", BINARY, FLOAT_LANES);
    /// d = a * the last operand, where zero times infinity is 2.
    VFmulx(BINARY, FLOAT_LANES), VFmulxLane(BY_LANE, "2s 4s 2d 1s 1d"), VFmulxHalfLane(BY_HALF_LANE, "4h 8h 1h")
        for (form, allowed) = float("fmulx", form, allowed);
    /// d = the lesser or the greater of each two neighbouring lanes: those of a, then those of b. A NaN wins.
    VFminp("fminp"), VFmaxp("fmaxp") for mnemonic = float(mnemonic, BINARY, SEVERAL_FLOATS);
    /// d = the lesser or the greater of each two neighbouring lanes: those of a, then those of b. A quiet NaN loses.
    VFminnmp("fminnmp"), VFmaxnmp("fmaxnmp") for mnemonic = float(mnemonic, BINARY, SEVERAL_FLOATS);
    /// d = a rounded in the current mode, or the least integer of 32 or 64 bits if it is out of their range.
    VFrint32x("frint32x"), VFrint64x("frint64x") for mnemonic =
        float(mnemonic, UNARY, "2s 4s 2d 1s 1d").needs(FLOAT_TO_INT_RANGE);
    /// d = a rounded towards zero, or the least integer of 32 or 64 bits if it is out of their range.
    VFrint32z("frint32z"), VFrint64z("frint64z") for mnemonic =
        float(mnemonic, UNARY, "2s 4s 2d 1s 1d").needs(FLOAT_TO_INT_RANGE);

    /// d = the floats of t + the halves in the low half of a * those of b, or one lane, rounded once.
    VFmlal(LONG), VFmlalLane(LONG_BY_HALF_LANE) for form = half_product("fmlal", form);
    /// d = the floats of t + the halves in the high half of a * those of b, or one lane, rounded once.
    VFmlal2(LONG), VFmlal2Lane(LONG_BY_HALF_LANE) for form = half_product("fmlal2", form);
    /// d = the floats of t - the halves in the low half of a * those of b, or one lane, rounded once.
    VFmlsl(LONG), VFmlslLane(LONG_BY_HALF_LANE) for form = half_product("fmlsl", form);
    /// d = the floats of t - the halves in the high half of a * those of b, or one lane, rounded once.
    VFmlsl2(LONG), VFmlsl2Lane(LONG_BY_HALF_LANE) for form = half_product("fmlsl2", form);

    /// d = a + b turned by this many degrees, where each two lanes are a complex number.
    VFcadd90(90), VFcadd270(270) for degrees =
        float("fcadd", &format!("{BINARY}, #{degrees}"), SEVERAL_FLOATS).needs(COMPLEX);
    /// d = t + b turned by this many degrees * the real parts of a, or the imaginary ones for 90 and 270.
    VFcmla0(0), VFcmla90(90), VFcmla180(180), VFcmla270(270) for degrees =
        complex_product(BINARY, degrees, SEVERAL_FLOATS);
    /// d = t + complex number i of b, turned, * the real parts of a, or the imaginary ones for 90 and 270 degrees.
    VFcmla0Lane(0), VFcmla90Lane(90), VFcmla180Lane(180), VFcmla270Lane(270) for degrees =
        complex_product(BY_LANE, degrees, "4h 8h 4s");

    /// d = the floats of a, rounded to bfloats.
    VBfcvtn = plain("bfcvtn", NARROW, "4h").needs(BF16);
    /// d = the low half of t, then the floats of a, rounded to bfloats.
    VBfcvtn2 = keeping("bfcvtn2", NARROW, "8h").needs(BF16);
    /// d = the floats of t + the products of the bfloats of a and b, two to each lane.
    VBfdot(LONG_HIGH), VBfdotLane("{d:same}, {a:halves}, {b:v}.2h[{i:bare}]") for form =
        accumulating("bfdot", (form, "2s 4s")).needs(BF16);
    /// d = the floats of t + the even bfloats of a * those of b, or one lane.
    VBfmlalb(HIGH), VBfmlalbLane(HIGH_HALF_LANE) for (form, _) = accumulating("bfmlalb", (form, "4s")).needs(BF16);
    /// d = the floats of t + the odd bfloats of a * those of b, or one lane.
    VBfmlalt(HIGH), VBfmlaltLane(HIGH_HALF_LANE) for (form, _) = accumulating("bfmlalt", (form, "4s")).needs(BF16);
    /// d = the 2 by 2 matrix t + a * b transposed, which are 2 by 4 matrices of bfloats.
    VBfmmla = accumulating("bfmmla", (LONG_HIGH, "4s")).needs(BF16);
}
