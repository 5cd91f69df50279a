//! The CPUs, and the instruction set extensions that each has.

/// The default comes first.
pub const CPUS: &[&str] = &["x86-64", "x86-64-v2", "x86-64-v3"];

/// SSE2 and `cmov` are always there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features {
    pub sse3: bool,
    pub ssse3: bool,
    pub sse41: bool,
    pub sse42: bool,
    pub avx: bool,
    pub avx2: bool,
    pub fma: bool,
    pub f16c: bool,
    pub popcnt: bool,
    pub cx16: bool,
    pub bmi: bool,
    pub bmi2: bool,
    pub lzcnt: bool,
    pub movbe: bool,
}

/// Each extension's name, the first CPU that has it, and the extension that it builds on.
const EXTENSIONS: [(&str, usize, Option<&str>); 14] = [
    ("sse3", 1, None),
    ("ssse3", 1, Some("sse3")),
    ("sse4.1", 1, Some("ssse3")),
    ("sse4.2", 1, Some("sse4.1")),
    ("avx", 2, Some("sse4.2")),
    ("avx2", 2, Some("avx")),
    ("fma", 2, Some("avx")),
    ("f16c", 2, Some("avx")),
    ("popcnt", 1, None),
    ("cx16", 1, None),
    ("bmi", 2, None),
    ("bmi2", 2, None),
    ("lzcnt", 2, None),
    ("movbe", 2, None),
];

impl Features {
    /// The features of `CPUS[cpu]`, changed by a list such as `+avx2,-fma`. Unknown names are ignored.
    pub fn new(cpu: usize, changes: &str) -> Self {
        let mut enabled = EXTENSIONS.map(|(_, first_cpu, _)| cpu >= first_cpu);
        for change in changes.split(',').map(str::trim) {
            let name = change.trim_start_matches(['+', '-']);
            for (enabled, &(other, ..)) in enabled.iter_mut().zip(&EXTENSIONS) {
                *enabled = if change.starts_with('-') {
                    *enabled && !implies(other, name)
                } else {
                    *enabled || implies(name, other)
                };
            }
        }
        let [sse3, ssse3, sse41, sse42, avx, avx2, fma, f16c, popcnt, cx16, bmi, bmi2, lzcnt, movbe] = enabled;
        Self { sse3, ssse3, sse41, sse42, avx, avx2, fma, f16c, popcnt, cx16, bmi, bmi2, lzcnt, movbe }
    }
}

fn implies(extension: &str, other: &str) -> bool {
    let base = |name: &&str| EXTENSIONS.iter().find(|row| row.0 == *name)?.2;
    std::iter::successors(Some(extension), base).any(|name| name == other)
}
