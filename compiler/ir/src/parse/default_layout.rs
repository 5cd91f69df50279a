//! The data layout that a triple implies, as far as sizes, alignments and address spaces go.

pub(super) fn of_triple(triple: &str) -> String {
    let arch = triple.split('-').next().unwrap_or("");
    let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| arch.starts_with(prefix));
    let has = |words: &[&str]| words.iter().any(|word| triple.contains(word));
    let is_apple = has(&["darwin", "macos", "-ios", "-tvos"]);
    let is_windows = has(&["windows", "win32", "mingw", "cygwin"]);
    let is_big = arch.ends_with("eb")
        || arch.ends_with("_be")
        || is(&["armeb", "thumbeb", "s390", "systemz", "m68k", "lanai"])
        || is(&["powerpc", "ppc", "mips", "sparc"]) && !arch.ends_with("le") && !arch.ends_with("el");
    let rest = match arch {
        _ if is(&["x86_64", "amd64"]) && has(&["x32"]) => "p:32:32-i64:64-i128:128-f80:128-n8:16:32:64",
        _ if is(&["x86_64", "amd64"]) => "p270:32:32-p271:32:32-i64:64-i128:128-f80:128-n8:16:32:64",
        "i386" | "i486" | "i586" | "i686" => match (is_windows, is_apple) {
            (true, _) if has(&["gnu", "mingw", "cygwin"]) => "p:32:32-i64:64-i128:128-f80:32-n8:16:32-a:0:32",
            (true, _) => "p:32:32-i64:64-i128:128-f80:128-n8:16:32-a:0:32",
            (_, true) => "p:32:32-i128:128-f64:32:64-f80:128-n8:16:32",
            _ => "p:32:32-i128:128-f64:32:64-f80:32-n8:16:32",
        },
        "arm64_32" | "aarch64_32" => "p:32:32-i64:64-i128:128-n32:64",
        _ if is(&["aarch64", "arm64"]) && (is_apple || is_windows) => "i64:64-i128:128-n32:64",
        _ if is(&["aarch64", "arm64"]) => "i8:8:32-i16:16:32-i64:64-i128:128-n32:64",
        _ if is(&["armv7k", "thumbv7k"]) => "p:32:32-i64:64-a:0:32-n32",
        _ if is(&["arm", "thumb"]) && is_apple && !has(&["v6m", "v7m", "v7em", "eabi"]) => {
            "p:32:32-f64:32:64-v64:32:64-v128:32:128-a:0:32-n32"
        }
        _ if is(&["arm", "thumb"]) => "p:32:32-i64:64-v128:64:128-a:0:32-n32",
        "amdgcn" => {
            "p2:32:32-p3:32:32-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-\
             i64:64-n32:64-A5-G1"
        }
        "r600" => "p:32:32-i64:64-n32:64-A5-G1",
        "avr" => "P1-p:16:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
        "msp430" => "p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16",
        "xcore" => "p:32:32-i1:8:32-i8:8:32-i16:16:32-i64:32-f64:32-a:0:32-n32",
        "hexagon" => "p:32:32-a:0-n16:32-i64:64",
        "s390x" | "systemz" => "i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
        "sparc" | "sparcel" => "p:32:32-i64:64-i128:128-f128:64-n32",
        "wasm32" | "nvptx" => "p:32:32-i64:64-i128:128-n32:64",
        _ if is(&["mips64", "mipsisa64"]) => "i8:8:32-i16:16:32-i64:64-i128:128-n32:64",
        _ if is(&["mips"]) => "p:32:32-i8:8:32-i16:16:32-i64:64-n32",
        _ if is(&["bpf", "powerpc64", "ppc64", "riscv64", "loongarch64", "wasm64", "nvptx64", "sparc"]) => {
            "i64:64-i128:128-n32:64"
        }
        _ if is(&["powerpc", "ppc", "riscv32", "loongarch32", "lanai", "xtensa"]) => "p:32:32-i64:64-n32",
        "spir" | "spirv32" => "p:32:32-i64:64-G1",
        _ if is(&["spir"]) => "i64:64-G1",
        "ve" => "i64:64-n32:64-v128:64-v256:64-v16384:64",
        _ => return String::new(),
    };
    format!("{}-{rest}", if is_big { 'E' } else { 'e' })
}
