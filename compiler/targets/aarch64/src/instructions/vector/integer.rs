//! Integer arithmetic whose lanes keep their width, and sums across lanes.

use passlens_codegen::instructions;

use super::*;
use crate::catalogue::{DOT_PRODUCT, NEON};

const WITH_ZERO: &str = "{d:same}, {a:same}, #0";
const PAIRS: &str = "{d:v}.{lanes}, {a:halves}";
const PAIR_SUMS: &str = "4h 8h 2s 4s 1d 2d";

instructions! {
    // Rows and machine IR name an opcode without its table, so the prefix tells `VAdd` from the scalar ones.
    #[allow(clippy::enum_variant_names)]
    pub enum Simd needs NEON;
    /// d = a + b, in each lane.
    VAdd = commuting("add", BINARY, ALL);
    /// d = a - b, in each lane.
    VSub = plain("sub", BINARY, ALL);
    /// d = a * b, in each lane.
    VMul = commuting("mul", BINARY, UP_TO_WORDS).latency(4);
    /// d = t + a * b, in each lane.
    VMla = keeping("mla", BINARY, UP_TO_WORDS).latency(4);
    /// d = t - a * b, in each lane.
    VMls = keeping("mls", BINARY, UP_TO_WORDS).latency(4);
    /// d = a * lane i of b.
    VMulLane = plain("mul", BY_LANE, "2s 4s").latency(4);
    /// d = a * lane i of h.
    VMulHalfLane = plain("mul", BY_HALF_LANE, "4h 8h").latency(4);
    /// d = t + a * lane i of b.
    VMlaLane = keeping("mla", BY_LANE, "2s 4s").latency(4);
    /// d = t + a * lane i of h.
    VMlaHalfLane = keeping("mla", BY_HALF_LANE, "4h 8h").latency(4);
    /// d = t - a * lane i of b.
    VMlsLane = keeping("mls", BY_LANE, "2s 4s").latency(4);
    /// d = t - a * lane i of h.
    VMlsHalfLane = keeping("mls", BY_HALF_LANE, "4h 8h").latency(4);
    /// d = -a, in each lane.
    VNeg = plain("neg", UNARY, ALL);
    /// d = a without its sign, in each lane.
    VAbs = plain("abs", UNARY, ALL);
    /// d = a + b, or the nearest signed number that fits the lane.
    VSqadd = commuting("sqadd", BINARY, WITH_SCALARS);
    /// d = a + b, or the nearest unsigned number that fits the lane.
    VUqadd = commuting("uqadd", BINARY, WITH_SCALARS);
    /// d = a - b, or the nearest signed number that fits the lane.
    VSqsub = plain("sqsub", BINARY, WITH_SCALARS);
    /// d = a - b, or the nearest unsigned number that fits the lane.
    VUqsub = plain("uqsub", BINARY, WITH_SCALARS);
    /// d = (a + b) >> 1 in signed lanes, with no overflow.
    VShadd = commuting("shadd", BINARY, UP_TO_WORDS);
    /// d = (a + b) >> 1 in unsigned lanes, with no overflow.
    VUhadd = commuting("uhadd", BINARY, UP_TO_WORDS);
    /// d = (a + b + 1) >> 1 in signed lanes, with no overflow.
    VSrhadd = commuting("srhadd", BINARY, UP_TO_WORDS);
    /// d = (a + b + 1) >> 1 in unsigned lanes, with no overflow.
    VUrhadd = commuting("urhadd", BINARY, UP_TO_WORDS);
    /// d = (a - b) >> 1 in signed lanes, with no overflow.
    VShsub = plain("shsub", BINARY, UP_TO_WORDS);
    /// d = (a - b) >> 1 in unsigned lanes, with no overflow.
    VUhsub = plain("uhsub", BINARY, UP_TO_WORDS);
    /// d = the distance between a and b, in signed lanes.
    VSabd = commuting("sabd", BINARY, UP_TO_WORDS);
    /// d = the distance between a and b, in unsigned lanes.
    VUabd = commuting("uabd", BINARY, UP_TO_WORDS);
    /// d = t + the distance between a and b, in signed lanes.
    VSaba = keeping("saba", BINARY, UP_TO_WORDS);
    /// d = t + the distance between a and b, in unsigned lanes.
    VUaba = keeping("uaba", BINARY, UP_TO_WORDS);
    /// d = the lesser of a and b, in signed lanes.
    VSmin = commuting("smin", BINARY, UP_TO_WORDS);
    /// d = the lesser of a and b, in unsigned lanes.
    VUmin = commuting("umin", BINARY, UP_TO_WORDS);
    /// d = the greater of a and b, in signed lanes.
    VSmax = commuting("smax", BINARY, UP_TO_WORDS);
    /// d = the greater of a and b, in unsigned lanes.
    VUmax = commuting("umax", BINARY, UP_TO_WORDS);
    /// d = the high half of 2 * a * b, saturated, in signed lanes.
    VSqdmulh = commuting("sqdmulh", BINARY, "4h 8h 2s 4s 1h 1s").latency(4);
    /// d = the high half of 2 * a * b, rounded and saturated, in signed lanes.
    VSqrdmulh = commuting("sqrdmulh", BINARY, "4h 8h 2s 4s 1h 1s").latency(4);

    /// d = a & b.
    VAnd = commuting("and", BITWISE, ALL);
    /// d = a | b.
    VOrr = commuting("orr", BITWISE, ALL);
    /// d = a ^ b.
    VEor = commuting("eor", BITWISE, ALL);
    /// d = a & ~b.
    VBic = plain("bic", BITWISE, ALL);
    /// d = a | ~b.
    VOrn = plain("orn", BITWISE, ALL);
    /// d = ~a.
    VMvn = plain("mvn", "{d:bytes}, {a:bytes}", ALL);
    /// d = the bits of a where t has ones, and those of b elsewhere.
    VBsl = keeping("bsl", BITWISE, ALL);
    /// d = the bits of a where b has ones, and those of t elsewhere.
    VBit = keeping("bit", BITWISE, ALL);
    /// d = the bits of a where b has zeros, and those of t elsewhere.
    VBif = keeping("bif", BITWISE, ALL);
    /// d = how many bits are set in each byte of a.
    VCnt = plain("cnt", UNARY, BYTES);
    /// d = how many zeros each lane of a starts with.
    VClz = plain("clz", UNARY, UP_TO_WORDS);
    /// d = a with the bits of each byte reversed.
    VRbit = plain("rbit", UNARY, BYTES);

    /// d = all ones in the lanes where a = b, and zero elsewhere.
    VCmeq = plain("cmeq", BINARY, ALL);
    /// d = all ones in the lanes where a > b, with signs, and zero elsewhere.
    VCmgt = plain("cmgt", BINARY, ALL);
    /// d = all ones in the lanes where a >= b, with signs, and zero elsewhere.
    VCmge = plain("cmge", BINARY, ALL);
    /// d = all ones in the lanes where a > b, without signs, and zero elsewhere.
    VCmhi = plain("cmhi", BINARY, ALL);
    /// d = all ones in the lanes where a >= b, without signs, and zero elsewhere.
    VCmhs = plain("cmhs", BINARY, ALL);
    /// d = all ones in the lanes where a and b share a bit, and zero elsewhere.
    VCmtst = plain("cmtst", BINARY, ALL);
    /// d = all ones in the lanes where a = 0, and zero elsewhere.
    VCmeqZero = plain("cmeq", WITH_ZERO, ALL);
    /// d = all ones in the lanes where a > 0, and zero elsewhere.
    VCmgtZero = plain("cmgt", WITH_ZERO, ALL);
    /// d = all ones in the lanes where a >= 0, and zero elsewhere.
    VCmgeZero = plain("cmge", WITH_ZERO, ALL);
    /// d = all ones in the lanes where a < 0, and zero elsewhere.
    VCmltZero = plain("cmlt", WITH_ZERO, ALL);
    /// d = all ones in the lanes where a <= 0, and zero elsewhere.
    VCmleZero = plain("cmle", WITH_ZERO, ALL);

    /// d = a << n, in each lane.
    VShl = plain("shl", SHIFT, ALL);
    /// d = a >> n, in signed lanes.
    VSshr = plain("sshr", SHIFT, ALL);
    /// d = a >> n, in unsigned lanes.
    VUshr = plain("ushr", SHIFT, ALL);
    /// d = a >> n, rounded to nearest, in signed lanes.
    VSrshr = plain("srshr", SHIFT, ALL);
    /// d = a >> n, rounded to nearest, in unsigned lanes.
    VUrshr = plain("urshr", SHIFT, ALL);
    /// d = t + (a >> n), in signed lanes.
    VSsra = keeping("ssra", SHIFT, ALL);
    /// d = t + (a >> n), in unsigned lanes.
    VUsra = keeping("usra", SHIFT, ALL);
    /// d = t + (a >> n, rounded to nearest), in signed lanes.
    VSrsra = keeping("srsra", SHIFT, ALL);
    /// d = t + (a >> n, rounded to nearest), in unsigned lanes.
    VUrsra = keeping("ursra", SHIFT, ALL);
    /// d = a << n, with the low n bits of t below it, in each lane.
    VSli = keeping("sli", SHIFT, ALL);
    /// d = a >> n, with the high n bits of t above it, in each lane.
    VSri = keeping("sri", SHIFT, ALL);
    /// d = a << b in signed lanes, where a negative b shifts to the right.
    VSshl = plain("sshl", BINARY, ALL);
    /// d = a << b in unsigned lanes, where a negative b shifts to the right.
    VUshl = plain("ushl", BINARY, ALL);

    /// d = the sums of neighbouring lanes: those of a, then those of b.
    VAddp = plain("addp", BINARY, SEVERAL);
    /// d = the lesser of each two neighbouring signed lanes: those of a, then those of b.
    VSminp = plain("sminp", BINARY, UP_TO_WORDS);
    /// d = the lesser of each two neighbouring unsigned lanes: those of a, then those of b.
    VUminp = plain("uminp", BINARY, UP_TO_WORDS);
    /// d = the greater of each two neighbouring signed lanes: those of a, then those of b.
    VSmaxp = plain("smaxp", BINARY, UP_TO_WORDS);
    /// d = the greater of each two neighbouring unsigned lanes: those of a, then those of b.
    VUmaxp = plain("umaxp", BINARY, UP_TO_WORDS);
    /// d = the sums of neighbouring signed lanes of a, twice as wide.
    VSaddlp = plain("saddlp", PAIRS, PAIR_SUMS);
    /// d = the sums of neighbouring unsigned lanes of a, twice as wide.
    VUaddlp = plain("uaddlp", PAIRS, PAIR_SUMS);
    /// d = t + the sums of neighbouring signed lanes of a, twice as wide.
    VSadalp = keeping("sadalp", PAIRS, PAIR_SUMS);
    /// d = t + the sums of neighbouring unsigned lanes of a, twice as wide.
    VUadalp = keeping("uadalp", PAIRS, PAIR_SUMS);
    /// d = the sum of the two lanes of a.
    VAddpScalar = plain("addp", TO_SCALAR, "2d");
    /// d = the sum of the lanes of a.
    VAddv = plain("addv", TO_SCALAR, ACROSS).latency(4);
    /// d = the sum of the signed lanes of a, twice as wide.
    VSaddlv = plain("saddlv", "{d:widescalar}, {a:same}", ACROSS).latency(4);
    /// d = the sum of the unsigned lanes of a, twice as wide.
    VUaddlv = plain("uaddlv", "{d:widescalar}, {a:same}", ACROSS).latency(4);
    /// d = the least of the signed lanes of a.
    VSminv = plain("sminv", TO_SCALAR, ACROSS).latency(4);
    /// d = the least of the unsigned lanes of a.
    VUminv = plain("uminv", TO_SCALAR, ACROSS).latency(4);
    /// d = the greatest of the signed lanes of a.
    VSmaxv = plain("smaxv", TO_SCALAR, ACROSS).latency(4);
    /// d = the greatest of the unsigned lanes of a.
    VUmaxv = plain("umaxv", TO_SCALAR, ACROSS).latency(4);
    /// d = t + the products of the signed bytes of a and b, four to each lane.
    VSdot = keeping("sdot", DOT, "2s 4s").needs(DOT_PRODUCT);
    /// d = t + the products of the unsigned bytes of a and b, four to each lane.
    VUdot = keeping("udot", DOT, "2s 4s").needs(DOT_PRODUCT);
}
