//! Spellings that the parser and the printer share.

use crate::{CaptureParts, Flags, ModRef};

/// The kind given to the bare `{…}` list of a `GenericDINode`.
pub(crate) const BARE_LIST: &str = "{}";

/// The bytes of a name that needs no quotes.
pub(crate) const NAME_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_');
        byte += 1;
    }
    table
};

/// In the order of printing. A word that covers later ones comes before them.
pub(crate) const FLAG_WORDS: &[(&str, Flags)] = &[
    ("inbounds", Flags::INBOUNDS),
    ("nusw", Flags::NUSW),
    ("nuw", Flags::NUW),
    ("nsw", Flags::NSW),
    ("exact", Flags::EXACT),
    ("disjoint", Flags::DISJOINT),
    ("nneg", Flags::NNEG),
    ("samesign", Flags::SAMESIGN),
    ("fast", Flags::FAST),
    ("reassoc", Flags::REASSOC),
    ("nnan", Flags::NNAN),
    ("ninf", Flags::NINF),
    ("nsz", Flags::NSZ),
    ("arcp", Flags::ARCP),
    ("contract", Flags::CONTRACT),
    ("afn", Flags::AFN),
    ("inalloca", Flags::INALLOCA),
    ("swifterror", Flags::SWIFT_ERROR),
    ("weak", Flags::WEAK),
    ("volatile", Flags::VOLATILE),
];

pub(crate) const TAIL_WORDS: &[(&str, Flags)] =
    &[("tail", Flags::TAIL), ("musttail", Flags::MUST_TAIL), ("notail", Flags::NO_TAIL)];

pub(crate) const ACCESS_WORDS: &[(&str, ModRef)] =
    &[("none", ModRef::empty()), ("read", ModRef::READ), ("write", ModRef::WRITE), ("readwrite", ModRef::all())];

pub(crate) const CAPTURE_WORDS: &[(&str, CaptureParts)] = &[
    ("address", CaptureParts::ADDRESS),
    ("address_is_null", CaptureParts::ADDRESS_IS_NULL),
    ("provenance", CaptureParts::PROVENANCE),
    ("read_provenance", CaptureParts::READ_PROVENANCE),
];

#[rustfmt::skip]
pub(crate) const FLOAT_CLASSES: &[(&str, u64)] = &[
    ("all", 1023), ("nan", 3), ("snan", 1), ("qnan", 2), ("inf", 516), ("ninf", 4), ("pinf", 512),
    ("zero", 96), ("nzero", 32), ("pzero", 64), ("sub", 144), ("nsub", 16), ("psub", 128),
    ("norm", 264), ("nnorm", 8), ("pnorm", 256),
];

#[rustfmt::skip]
pub(crate) const CONVENTIONS: &[(&str, u32)] = &[
    ("ccc", 0), ("fastcc", 8), ("coldcc", 9), ("ghccc", 10), ("anyregcc", 13), ("preserve_mostcc", 14),
    ("preserve_allcc", 15), ("swiftcc", 16), ("cxx_fast_tlscc", 17), ("tailcc", 18), ("cfguard_checkcc", 19),
    ("swifttailcc", 20), ("preserve_nonecc", 21), ("x86_stdcallcc", 64), ("x86_fastcallcc", 65), ("arm_apcscc", 66),
    ("arm_aapcscc", 67), ("arm_aapcs_vfpcc", 68), ("msp430_intrcc", 69), ("x86_thiscallcc", 70), ("ptx_kernel", 71),
    ("ptx_device", 72), ("spir_func", 75), ("spir_kernel", 76), ("intel_ocl_bicc", 77), ("x86_64_sysvcc", 78),
    ("win64cc", 79), ("x86_vectorcallcc", 80), ("hhvmcc", 81), ("hhvm_ccc", 82), ("x86_intrcc", 83),
    ("avr_intrcc", 84), ("avr_signalcc", 85), ("amdgpu_vs", 87), ("amdgpu_gs", 88), ("amdgpu_ps", 89),
    ("amdgpu_cs", 90), ("amdgpu_kernel", 91), ("x86_regcallcc", 92), ("amdgpu_hs", 93), ("amdgpu_ls", 95),
    ("amdgpu_es", 96), ("aarch64_vector_pcs", 97), ("aarch64_sve_vector_pcs", 98), ("amdgpu_gfx", 100),
    ("aarch64_sme_preservemost_from_x0", 102), ("aarch64_sme_preservemost_from_x2", 103), ("amdgpu_cs_chain", 104),
    ("amdgpu_cs_chain_preserve", 105), ("m68k_rtdcc", 106), ("graalcc", 107), ("riscv_vector_cc", 110),
    ("aarch64_sme_preservemost_from_x1", 111), ("amdgpu_gfx_whole_wave", 124), ("cheriot_compartmentcallcc", 125),
    ("cheriot_compartmentcalleecc", 126), ("cheriot_librarycallcc", 127), ("x86_64_win64cc", 79),
];

pub(crate) fn meaning<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    if word.is_empty() {
        return None;
    }
    table.iter().find(|(spelling, _)| *spelling == word).map(|&(_, value)| value)
}

pub(crate) fn spelling<T: PartialEq>(table: &[(&'static str, T)], value: T) -> Option<&'static str> {
    table.iter().find(|(_, meaning)| *meaning == value).map(|&(word, _)| word)
}
