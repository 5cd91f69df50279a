//! What each intrinsic takes and gives, and what it means. Names lack `llvm.aarch64.neon.` or the like, and the types.

use passlens_codegen::dag::{Op, Vt};

/// Signatures in the letters of [`type_of`] and [`range_of`], the result first, each with its intrinsics. `abc` is the
/// instruction `VAbc`, and `abc=Xyz` is `VXyz`. The instruction's row says which arrangements there are.
#[rustfmt::skip]
pub const INSTRUCTIONS: &[(&str, &str)] = &[
    ("ii", "cls sqabs sqneg urecpe ursqrte rbit aesmc aesimc sha1h"),
    ("iii", "\
        addp smaxp sminp umaxp uminp sabd uabd shadd uhadd srhadd urhadd shsub uhsub sqadd uqadd sqsub uqsub suqadd \
        usqadd sqdmulh sqrdmulh pmul sshl ushl srshl urshl sqshl uqshl sqrshl uqrshl aese aesd rax1 sha1su1 sha256su0 \
        sha512su0 sm4e sm4ekey"),
    ("iiii", "\
        sqrdmlah sqrdmlsh eor3s=Eor3 eor3u=Eor3 bcaxs=Bcax bcaxu=Bcax sha1su0 sha256h sha256h2 sha256su1 sha512h \
        sha512h2 sha512su1 sm3partw1 sm3partw2 sm3ss1"),
    ("iiWi", "sha1c sha1p sha1m"),
    ("iiii4", "sm3tt1a sm3tt1b sm3tt2a sm3tt2b"),
    ("ii<", "sqshlu"),
    ("iii<", "vsli=Sli xar"),
    ("iii>", "vsri=Sri"),
    ("inn", "smull umull pmull sqdmull sqdmulls.scalar=Sqdmull"),
    ("iXX", "pmull64"),
    ("ip", "saddlp uaddlp"),
    ("iibb", "sdot udot usdot smmla ummla usmmla"),
    ("iw", "sqxtn uqxtn sqxtun scalar.sqxtn=Sqxtn scalar.uqxtn=Uqxtn scalar.sqxtun=Sqxtun"),
    ("iw>", "rshrn sqshrn uqshrn sqshrun sqrshrn uqrshrn sqrshrun"),
    ("iww", "addhn subhn raddhn rsubhn"),
    ("bTb", "tbl1=Tbl"),
    ("bbTb", "tbx1=Tbx"),
    ("ff", "frecpe frecpx frsqrte frintn frint32x frint32z frint64x frint64z"),
    ("fff", "\
        fabd faddp fmax fmin fmaxnm fminnm fmaxp fminp fmaxnmp fminnmp fmulx frecps frsqrts vcadd.rot90=Fcadd90 \
        vcadd.rot270=Fcadd270"),
    ("ffff", "vcmla.rot0=Fcmla0 vcmla.rot90=Fcmla90 vcmla.rot180=Fcmla180 vcmla.rot270=Fcmla270"),
    ("ffhh", "fmlal fmlal2 fmlsl fmlsl2"),
    ("ffgg", "bfdot bfmlalb bfmlalt bfmmla"),
    ("fd", "fcvtxn"),
    ("iff", "facge facgt"),
    ("if", "fcvtas fcvtau fcvtms fcvtmu fcvtns fcvtnu fcvtps fcvtpu fcvtzs fcvtzu"),
    ("if>", "vcvtfp2fxs=FcvtzsFixed vcvtfp2fxu=FcvtzuFixed"),
    ("fi>", "vcvtfxs2fp=ScvtfFixed vcvtfxu2fp=UcvtfFixed"),
];

/// Those that mean just what an operation of the DAG does, with their signatures.
pub const OPERATIONS: &[(&str, &str, Op)] = &[
    ("abs", "ii", Op::Abs),
    ("smax", "iii", Op::SMax),
    ("smin", "iii", Op::SMin),
    ("umax", "iii", Op::UMax),
    ("umin", "iii", Op::UMin),
];

/// The shifts by a register, with the instructions for a constant amount to the left and to the right.
pub const SHIFTS: &[(&str, &str, &str)] = &[
    ("sshl", "Shl", "Sshr"),
    ("ushl", "Shl", "Ushr"),
    ("srshl", "Shl", "Srshr"),
    ("urshl", "Shl", "Urshr"),
    ("sqshl", "SqshlImm", "Sshr"),
    ("uqshl", "UqshlImm", "Ushr"),
    ("sqrshl", "SqshlImm", "Srshr"),
    ("uqrshl", "UqshlImm", "Urshr"),
];

/// The type that a letter stands for, where the result has the lanes of `shape`.
pub fn type_of(letter: char, shape: Vt) -> Option<Vt> {
    let (bits, total) = (shape.bits(), shape.total_bits());
    Some(match letter {
        'i' => shape.as_int(),
        'f' => shape.with_scalar([Vt::F16, Vt::F32, Vt::F64].into_iter().find(|float| float.bits() == bits)?),
        // As many lanes: wider, narrower, or doubles.
        'w' => shape.with_bits(2 * bits),
        'n' => shape.with_bits(bits / 2),
        'd' => shape.with_scalar(Vt::F64),
        // As many bits: in pairs of narrower lanes, bytes, halves or bfloats.
        'p' => Vt::int(bits / 2).vector(2 * shape.lanes()),
        'b' => Vt::I8.filling(total),
        'h' => Vt::F16.filling(total),
        'g' => Vt::BF16.filling(total),
        'W' => Vt::I32,
        'X' => Vt::I64,
        'T' => Vt::I8.vector(16),
        _ => return None,
    })
}

/// The least and the greatest constant that a letter stands for: a shift to the left or right, or one of four lanes.
pub fn range_of(letter: char, shape: Vt) -> Option<(u32, u32)> {
    match letter {
        '<' => Some((0, shape.bits() - 1)),
        '>' => Some((1, shape.bits())),
        '4' => Some((0, 3)),
        _ => None,
    }
}

/// The signature of the intrinsic `name`, and the name of its instruction.
pub fn instruction_for(name: &str) -> Option<(&'static str, &'static str)> {
    INSTRUCTIONS.iter().find_map(|&(signature, entries)| {
        let mut entries = entries.split(' ').map(|entry| entry.split_once('=').unwrap_or((entry, entry)));
        entries.find(|entry| entry.0 == name).map(|(_, instruction)| (signature, instruction))
    })
}
