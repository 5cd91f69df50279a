//! The rows for integers, a table for each topic. `vocabulary` has their names.

use passlens_codegen::dag::patterns::Patterns;

use super::vocabulary::VOCABULARY;

/// In the order in which they are tried.
pub static TABLES: [&Patterns; 6] = [&CONDITIONAL, &FIELDS, &LOGIC, &SHIFTS, &PRODUCTS, &SUMS];

#[rustfmt::skip]
static CONDITIONAL: Patterns = passlens_codegen::patterns!(&VOCABULARY, &[
    ("change-if", "[i32,i64]: c ? {(x + 1),~x,-x} : x => {Cinc,Cinv,Cneg}[32,64](x, when(c))"),
    ("change-unless", "[i32,i64]: c ? x : {(x + 1),~x,-x} => {Cinc,Cinv,Cneg}[32,64](x, unless(c))"),
    ("select-unit", "[i32,i64]: c ? x : {1,-1} => {Csinc,Csinv}[32,64](x, 0, when(c))"),
    ("select-unit", "[i32,i64]: c ? {1,-1} : x => {Csinc,Csinv}[32,64](x, 0, unless(c))"),
    ("select-related", "[i32,i64]: c ? x : y => {Cinv,Cneg}[32,64](x, unless(c)) if {complement,negative}(x, y)"),
    ("select-changed", "[i32,i64]: c ? x : {(y + 1),~y,-y} => {Csinc,Csinv,Csneg}[32,64](x, y, when(c))"),
    ("select-changed", "[i32,i64]: c ? {(y + 1),~y,-y} : x => {Csinc,Csinv,Csneg}[32,64](x, y, unless(c))"),
    ("select", "[i32,i64]: c ? x : y => Csel[32,64](x, y, when(c))"),
    ("select-float", "[f16,f16 bf16 f32,f64]: c ? x : y => Fcsel[H,S,D](x, y, when(c))"),
    ("mask-if", "[i32,i64]: {-test(c),sext_inreg(test(c), 1)} => Csetm[32,64](when(c))"),
    ("mask-unless", "[i32,i64]: test(c) + -1 => Csetm[32,64](unless(c))"),
    ("count-if", "[i32,i64]: x + test(c) => Cinc[32,64](x, when(c))"),
    ("order", "[i32,i64]: test(x) - test(c) => Csinv[32,64](x, 0, unless(c)) if exclusive(x, c)"),
    ("keep-if", "[i32,i64]: x & -test(c) => Csel[32,64](x, 0, when(c))"),
    ("fill-if", "[i32,i64]: x | -test(c) => Csinv[32,64](x, 0, unless(c))"),
    ("flip-if", "[i32,i64]: x ^ -test(c) => Cinv[32,64](x, when(c))"),
    ("and-test", "[i32,i64]: x & test(c) => Csel[32,64](x, 0, when(c)) if zeros(x) u>= (N - 1)"),
    ("or-test", "[i32,i64]: x | test(c) => Csinc[32,64](x, 0, unless(c)) if zeros(x) u>= (N - 1)"),
]);

#[rustfmt::skip]
static FIELDS: Patterns = passlens_codegen::patterns!(&VOCABULARY, &[
    ("swap-in-halves", "i32: rotr(bswap(x), {16,-16}) => RevHalves32(x)"),
    ("swap-in-halves", "i32: bswap(x) u>> 16 => RevHalves32(x) if zeros(x) u>= 16"),
    ("swap-in-halves", "[i32,i64]: ((x u>> 8) & M) | ((x << 8) & K) => RevHalves[32,64](x) if M == [16711935,71777214294589695], K == (M << 8)"),
    ("swap-in-words", "i64: rotr(bswap(x), {32,-32}) => RevWords(x)"),
    ("extract", "[i32,i64]: (x {u>>,s>>} C) & M => Ubfx[32,64](x, C, popcount(M)) if lowmask(M), (C + popcount(M)) u<= N, shared"),
    ("extract", "[i32,i64]: (x & M) u>> C => Ubfx[32,64](x, C, popcount(M u>> C)) if lowmask(M u>> C), shared"),
    ("extract", "[i32,i64]: [trunc,anyext](x u>> C) & M => Ubfx[64,32](x, C, popcount(M)) if lowmask(M), (C + popcount(M)) u<= bits(x), shared"),
    ("extract", "[i32,i64]: (x << C) {u>>,s>>} D => {U,S}bfx[32,64](x, D - C, N - D) if D u>= C, shared"),
    ("extract", "[i32,i64]: signed(x, W) s>> C => Sbfx[32,64](x, C, W - C) if C u< W"),
    ("extract", "i64: zext(x) u>> C => LsrImm32(x, C)"),
    ("extract", "[i32,i64]: sext_inreg(x u>> C, W) => Sbfx[32,64](x, C, W) if (C + W) u<= N, shared"),
    ("extract", "i32: sext_inreg(trunc(x u>> C), W) => Sbfx64(x, C, W) if (C + W) u<= 64, shared"),
    ("extract", "i64: sext(x s>> C) => Sbfx64(x, C, 32 - C)"),
    ("place", "[i32,i64]: (x << C) {u>>,s>>} D => {U,S}bfiz[32,64](x, C - D, N - C) if D u< C, shared"),
    ("place", "[i32,i64]: {unsigned,signed}(x, W) << C => {U,S}bfiz[32,64](x, C, W) if (C + W) u< N"),
    ("place", "[i32,i64]: (x << C) & M => Ubfiz[32,64](x, C, popcount(M u>> C)) if lowmask(M u>> C), shared"),
    ("place", "i64: anyext(x << C) & M => Ubfiz64(x, C, popcount(M u>> C)) if lowmask(M u>> C), (M u>> 32) == 0, shared"),
    ("place", "[i32,i64]: sext_inreg(x << C, W) => Sbfiz[32,64](x, C, W - C) if C u< W"),
    ("place", "i64: sext(x << C) => Sbfiz64(x, C, 32 - C)"),
    ("spread-bit", "[i32,i64]: {-(x & 1),((x ^ 1) & 1) + -1} => Sbfx[32,64](x, 0, 1)"),
    ("insert-low", "[i32,i64]: (x & M) | extracted(y, C, W) => Bfxil[32,64](x, y, C, W) if clears(x, M, 0, W)"),
    ("insert", "[i32,i64]: (x & M) | placed(y, C, W) => Bfi[32,64](x, y, C, W) if clears(x, M, C, W)"),
    ("insert-low", "[i32,i64]: (x & M) | y => Bfxil[32,64](x, y, 0, N - zeros(y)) if !const(y), clears(x, M, 0, N - zeros(y))"),
    ("insert", "[i32,i64]: (x & M) | (y & K) => Bfi[32,64](x, LsrImm[32,64](y, lowest(K)), lowest(K), popcount(K)) if lowmask(K u>> lowest(K)), clears(x, M, lowest(K), popcount(K))"),
    ("insert-above", "i64: zext(x) | (y << 32) => Bfi64(x, y, 32, 32)"),
    ("insert-in-zeros", "[i32,i64]: x | (unsigned(y, W) << C) => Bfi[32,64](x, y, C, W) if !const(x), (C + W) u<= N, vacant(x, C, W)"),
    ("insert-in-zeros", "[i32,i64]: x | ((y << C) & M) => Bfi[32,64](x, y, C, popcount(M u>> C)) if !const(x), lowmask(M u>> C), vacant(x, C, popcount(M u>> C))"),
    ("insert-in-zeros", "[i32,i64]: x | ((y u>> C) & M) => Bfxil[32,64](x, y, C, popcount(M)) if !const(x), lowmask(M), (C + popcount(M)) u<= N, vacant(x, 0, popcount(M))"),
    ("insert-in-zeros", "[i32,i64]: x | (y & M) => Bfxil[32,64](x, y, 0, popcount(M)) if !const(x), lowmask(M), vacant(x, 0, popcount(M))"),
    ("extend-sign", "[i32,i64]: sext_inreg(x, {8,16}) => Sxt{b,h}[32,64](x)"),
    ("extend-sign", "i64: sext(sext_inreg(x, {8,16})) => Sxt{b,h}64(x) if shared"),
    ("extend-sign", "i64: sext(sext_inreg(x, W)) => Sbfx64(x, 0, W) if shared"),
    ("extend-sign", "i64: {sext_inreg(x, 32),sext(x)} => Sxtw(x)"),
    ("extend-sign", "[i32,i64]: sext_inreg(x, W) => Sbfx[32,64](x, 0, W)"),
    ("extend-zero", "i64: zext(x & M) => AndImm32(x, M) if logical(M, 32)"),
    ("extend-zero", "i64: {zext(x),x & 4294967295} => Uxtw(x)"),
]);

#[rustfmt::skip]
static LOGIC: Patterns = passlens_codegen::patterns!(&VOCABULARY, &[
    ("xor-not", "[i32,i64]: ~(x ^ moved(y, K, C)) => EonShifted[32,64](x, y, K, C)"),
    ("xor-not", "[i32,i64]: ~(x ^ y) => Eon[32,64](x, y)"),
    ("not", "[i32,i64]: ~moved(x, K, C) => MvnShifted[32,64](x, K, C)"),
    ("not", "[i32,i64]: ~x => Mvn[32,64](x)"),
    ("logic-immediate", "[i32,i64]: x {&,|,^} C => {And,Orr,Eor}Imm[32,64](x, C) if logical(C, N)"),
    ("mask-word", "i64: x & C => AndImm32(x, C) if (C u>> 32) == 0, logical(C, 32)"),
    ("mask-fitted", "[i32,i64]: x & C => AndImm[32,64](x, fitted(x, C))"),
    ("mask-twice", "[i32,i64]: x & C => AndImm[32,64](AndImm[32,64](x, span(C)), gaps(C, N)) if logical(span(C), N), logical(gaps(C, N), N), moves(C, N) u> 1"),
    ("or-by-adding", "[i32,i64]: x |disjoint C => AddImm[32,64](x, C) if twelve(C)"),
    ("logic-not", "[i32,i64]: x {&,|,^} ~moved(y, K, C) => {Bic,Orn,Eon}Shifted[32,64](x, y, K, C)"),
    ("logic-not", "[i32,i64]: x {&,|,^} ~y => {Bic,Orn,Eon}[32,64](x, y) if shared"),
    ("logic-shifted", "[i32,i64]: x {&,|,^} moved(y, K, C) => {And,Orr,Eor}Shifted[32,64](x, y, K, C)"),
    ("logic", "[i32,i64]: x {&,|,^} y => {And,Orr,Eor}[32,64](x, y)"),
]);

#[rustfmt::skip]
static SHIFTS: Patterns = passlens_codegen::patterns!(&VOCABULARY, &[
    ("shift-immediate", "[i32,i64]: {shl,lshr,ashr,rotr}(x, C) => {Lsl,Lsr,Asr,Ror}Imm[32,64](x, C & (N - 1))"),
    ("shift-by-rest", "[i32,i64]: {shl,lshr,ashr,rotr}(x, amount(C - y)) => {Lsl,Lsr,Asr,Ror}[32,64](x, Neg32(y)) if (C & (N - 1)) == 0"),
    ("shift-by-rest", "[i32,i64]: {shl,lshr,ashr,rotr}(x, amount(C - y)) => {Lsl,Lsr,Asr,Ror}[32,64](x, Mvn32(y)) if (C & (N - 1)) == (N - 1)"),
    ("shift", "[i32,i64]: {shl,lshr,ashr,rotr}(x, amount(y)) => {Lsl,Lsr,Asr,Ror}[32,64](x, y)"),
    ("funnel-shift", "[i32,i64]: {fshl,fshr}(x, y, C) => Extr[32,64](x, y, {-C,C} & (N - 1))"),
    ("count-signs", "[i32,i64]: ctlz(((x ^ (x s>> [31,63])) << 1) | 1) => Cls[32,64](x)"),
    ("count-signs", "[i32,i64]: ctlz(x ^ (x s>> [31,63])) + -1 => Cls[32,64](x)"),
    ("bits", "[i32,i64]: {ctlz,bswap,bitreverse}(x) => {Clz,Rev,Rbit}[32,64](x)"),
]);

#[rustfmt::skip]
static PRODUCTS: Patterns = passlens_codegen::patterns!(&VOCABULARY, &[
    ("multiply-by-adding", "[i32,i64]: x * C => AddShifted[32,64](x, x, lsl, log2(C - 1)) if pow2(C - 1)"),
    ("multiply-by-subtracting", "[i32,i64]: x * C => SubShifted[32,64](x, x, lsl, log2(1 - C)) if pow2(1 - C)"),
    ("multiply-long", "i64: {s,u}word(x) * {s,u}word(y) => {S,U}mull(x, y)"),
    ("multiply-by-subtracting", "[i32,i64]: x * C => Sub[32,64](LslImm[32,64](x, log2(C + 1)), x) if pow2(C + 1)"),
    ("multiply-by-adding", "[i32,i64]: x * C => LslImm[32,64](AddShifted[32,64](x, x, lsl, log2(C) - lowest(C)), lowest(C)) if popcount(C) == 2"),
    ("multiply-by-subtracting", "[i32,i64]: x * C => SubShifted[32,64](LslImm[32,64](x, log2(C) + 1), x, lsl, lowest(C)) if lowmask(C u>> lowest(C))"),
    ("multiply-negated", "i64: -({s,u}word(x) * {s,u}word(y)) => {S,U}mnegl(x, y)"),
    ("multiply-negated", "[i32,i64]: {-(x * y),-x * y} => Mneg[32,64](x, y)"),
    ("multiply", "[i32,i64]: x * y => Mul[32,64](x, y)"),
    ("multiply-high", "i64: mulh{s,u}(x, y) => {S,U}mulh(x, y)"),
    ("divide", "[i32,i64]: x {s/,u/} y => {S,U}div[32,64](x, y)"),
]);

#[rustfmt::skip]
static SUMS: Patterns = passlens_codegen::patterns!(&VOCABULARY, &[
    ("add-immediate", "[i32,i64]: x + C => {Add,Sub}Imm[32,64](x, {C,-C}) if twelve({C,-C})"),
    ("multiply-add", "i64: z [+,-] ({s,u}word(x) * {s,u}word(y)) => {S,U}m[add,sub]l(x, y, z)"),
    ("multiply-add", "[i32,i64]: z {+,-} (x * y) => M{add,sub}[32,64](x, y, z)"),
    ("add-twice", "[i32,i64]: x + C => {Add,Sub}Imm[32,64]({Add,Sub}Imm[32,64](x, {C,-C} & 16773120), {C,-C} & 4095) if {C,-C} u< 16777216, moves(C, N) u> 1"),
    ("negate", "[i32,i64]: -shifted(x, K, C) => NegShifted[32,64](x, K, C)"),
    ("negate", "[i32,i64]: -x => Neg[32,64](x)"),
    ("add-extended", "[i32,i64]: x {+,-} extended(y, K, C) => {Add,Sub}Extended[32,64](x, y, K, C)"),
    ("add-shifted", "[i32,i64]: x {+,-} shifted(y, K, C) => {Add,Sub}Shifted[32,64](x, y, K, C)"),
    ("add", "[i32,i64]: x {+,-} y => {Add,Sub}[32,64](x, y)"),
]);

/// Each variant of each row, for the test that runs them all.
pub fn integer_patterns() -> Vec<passlens_opt::Rule> {
    TABLES.iter().flat_map(|table| table.rules()).collect()
}
