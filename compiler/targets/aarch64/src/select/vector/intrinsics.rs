//! The rows that fold lanes, high halves and sums into the instructions of `arm_neon.h`.

use passlens_codegen::dag::patterns::Patterns;

use super::VOCABULARY;

#[rustfmt::skip]
pub(super) static ROWS: Patterns = passlens_codegen::patterns!(&VOCABULARY, &[
    ("doubling-add", "[v4i32,v2i64]: VSq{add,sub}(x, VSqdmull(high(y), lane(z, C))) => VSqdml{a,s}l2[HalfLane,Lane](x, y, z, C)"),
    ("doubling-add", "[v4i32,v2i64]: VSq{add,sub}(x, VSqdmull(y, lane(z, C))) => VSqdml{a,s}l[HalfLane,Lane](x, y, z, C)"),
    ("doubling-add", "wide: VSq{add,sub}(x, VSqdmull(high(y), high(z))) => VSqdml{a,s}l2(x, y, z)"),
    ("doubling-add", "[v4i32,v2i64]: VSq{add,sub}(x, VSqdmull(high(y), splat(z))) => VSqdml{a,s}l2(x, y, VDup(z, [v8i16,v4i32]))"),
    ("doubling-add", "f64: VSq{add,sub}(x, VSqdmull(y, element(z, C))) => VSqdml{a,s}lLane(x, y, z, C)"),
    ("doubling-add", "wide f64: VSq{add,sub}(x, VSqdmull(y, z)) => VSqdml{a,s}l(x, y, z)"),
    ("doubling-add", "f32: VSq{add,sub}(x, element(bitcast(VSqdmull(y, lane(z, C))), 0)) => VSqdml{a,s}lHalfLane(x, y, z, C) if v4i16(y)"),
    ("doubling-add", "f32: VSq{add,sub}(x, element(bitcast(VSqdmull(y, z)), 0)) => VSqdml{a,s}l(x, y, z) if v4i16(y)"),
    ("doubling-long", "[v4i32,v2i64]: VSqdmull({high(x),x}, lane(y, C)) => VSqdmull{2,}[HalfLane,Lane](x, y, C)"),
    ("doubling-long", "wide: VSqdmull(high(x), high(y)) => VSqdmull2(x, y)"),
    ("doubling-long", "[v4i32,v2i64]: VSqdmull(high(x), splat(y)) => VSqdmull2(x, VDup(y, [v8i16,v4i32]))"),
    ("doubling-long", "f64: VSqdmull(x, element(y, C)) => VSqdmullLane(x, y, C)"),
    ("doubling-high", "[shorts,words]: VSq{,r}dmulh(x, lane(y, C)) => VSq{,r}dmulh[HalfLane,Lane](x, y, C)"),
    ("doubling-high", "f32: VSq{,r}dmulh(x, element(y, C)) => VSq{,r}dmulhLane(x, y, C)"),
    ("doubling-high-add", "[shorts,words]: VSqrdml{a,s}h(x, y, lane(z, C)) => VSqrdml{a,s}h[HalfLane,Lane](x, y, z, C)"),
    ("doubling-high-add", "f32: VSqrdml{a,s}h(x, y, element(z, C)) => VSqrdml{a,s}hLane(x, y, z, C)"),
    ("narrow-into-high", "joined: concat(t, V{Sqrshrn,Uqrshrn,Sqrshrun}(x, C)) => V{Sqrshrn,Uqrshrn,Sqrshrun}2(t, x, C)"),
    ("narrow-into-high", "joined: concat(t, V{Add,Sub,Radd,Rsub}hn(x, y)) => V{Add,Sub,Radd,Rsub}hn2(t, x, y)"),
    ("narrow-into-high", "v8i16: concat(t, VBfcvtn(x)) => VBfcvtn2(t, x)"),

    ("dot-product-lane", "words: V{S,U,Us}dot(x, y, bitcast(lane(z, C))) => V{S,U,Us}dotLane(x, y, z, C) if shared, bits(z) == 32"),
    ("dot-product-lane", "words: V{S,U,Us}dot(x, bitcast(lane(z, C)), y) => V{S,U,Su}dotLane(x, y, z, C) if shared, bits(z) == 32"),
    ("dot-product-lane", "reals: VBfdot(x, y, bitcast(lane(z, C))) => VBfdotLane(x, y, z, C) if shared, bits(z) == 32"),
    ("fused-long-lane", "reals: V{Fmlal,Fmlal2,Fmlsl,Fmlsl2}(x, y, lane(z, C)) => V{Fmlal,Fmlal2,Fmlsl,Fmlsl2}Lane(x, y, z, C)"),
    ("fused-long-lane", "reals: VBfmlal{b,t}(x, y, lane(z, C)) => VBfmlal{b,t}Lane(x, y, z, C)"),
    ("complex-lane", "[v4f16,v8f16,v4f32]: VFcmla{0,90,180,270}(x, y, bitcast(lane(z, C))) => VFcmla{0,90,180,270}Lane(x, y, z, C) \
        if shared, bits(z) == (2 * N), C u< [2,4,2]"),
    ("extended-multiply-lane", "[halves,reals]: VFmulx(x, lane(y, C)) => VFmulx[HalfLane,Lane](x, y, C)"),
    ("extended-multiply-lane", "[f16,f32 f64]: VFmulx(x, element(y, C)) => VFmulx[HalfLane,Lane](x, y, C)"),

    ("carryless-high", "v8i16: VPmull(high(x), high(y)) => VPmull2(x, y)"),
    ("carryless-high", "v16i8: VPmull64({element(x, 1),high(x)}, [element(y, 1),high(y)]) => VPmull64High(x, y)"),
    ("xor-cleared", "ints: x ^ (y & ~z) => VBcax(x, y, z) if !const(x)"),
    ("xor-of-three", "ints: (x ^ y) ^ z => VEor3(x, y, z) if !const(y), !const(z)"),
]);
