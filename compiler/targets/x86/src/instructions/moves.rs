//! Moves of whole vector registers, which copies and spills turn into.

use passlens_codegen::instructions;
use passlens_codegen::mir::table::{asm, def, mem, read};

use crate::registers::{FR32, FR64, GR32, GR64, VR128, VR256};

instructions! {
    pub enum Move;
    /// d = a, a whole vector register.
    Movaps("movaps", &VR128), Vmovaps("vmovaps", &VR128), Vmovaps256("vmovaps", &VR256) for (name, class) =
        asm(format!("{name} {{a}}, {{d}}"), [def("d", class), read("a", class)]);
    /// d = the value at m, which need not be aligned. The rest of the register becomes zero.
    MovssLoad("movss", &FR32), MovsdLoad("movsd", &FR64), MovupsLoad("movups", &VR128),
    VmovssLoad("vmovss", &FR32), VmovsdLoad("vmovsd", &FR64), VmovupsLoad("vmovups", &VR128),
    Vmovups256Load("vmovups", &VR256) for (name, class) =
        asm(format!("{name} {{m}}, {{d}}"), [def("d", class), mem("m", class.bytes)])
            .loads().rematerializable().latency(5);
    /// Stores a at m, which need not be aligned.
    MovssStore("movss", &FR32), MovsdStore("movsd", &FR64), MovupsStore("movups", &VR128),
    VmovssStore("vmovss", &FR32), VmovsdStore("vmovsd", &FR64), VmovupsStore("vmovups", &VR128),
    Vmovups256Store("vmovups", &VR256) for (name, class) =
        asm(format!("{name} {{a}}, {{m}}"), [mem("m", class.bytes), read("a", class)]).stores();
    /// d = the bits of a, moved between a general and a vector register.
    MovdToVector("movd", &FR32, &GR32), MovqToVector("movq", &FR64, &GR64),
    MovdFromVector("movd", &GR32, &FR32), MovqFromVector("movq", &GR64, &FR64),
    VmovdToVector("vmovd", &FR32, &GR32), VmovqToVector("vmovq", &FR64, &GR64),
    VmovdFromVector("vmovd", &GR32, &FR32), VmovqFromVector("vmovq", &GR64, &FR64) for (name, to, from) =
        asm(format!("{name} {{a}}, {{d}}"), [def("d", to), read("a", from)]).latency(2);
    /// Clears the upper halves of the ymm registers, so that code without AVX does not stall on them.
    Vzeroupper = asm("vzeroupper", []).side_effects();
}
