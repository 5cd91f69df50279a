//! What each CPU has.

/// The default comes first.
pub const CPUS: &[&str] = &["cortex-m55", "cortex-m4", "cortex-m3", "cortex-a15"];

/// The nearest CPU to what a triple names.
pub fn cpu_for_triple(triple: &str) -> &'static str {
    let has = |versions: &[&str]| versions.iter().any(|version| triple.contains(version));
    match () {
        _ if triple.is_empty() || has(&["v8.1m"]) => "cortex-m55",
        _ if has(&["v7em", "v8m.main"]) => "cortex-m4",
        _ if has(&["v7m", "v6m", "v8m.base"]) => "cortex-m3",
        _ => "cortex-a15",
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Features {
    /// Saturating and 16-bit arithmetic.
    pub dsp: bool,
    /// Float registers, and arithmetic in single precision.
    pub vfp: bool,
    pub double: bool,
    /// Low-overhead loops, conditional selects, and rounding of floats.
    pub v8_1m: bool,
    pub mve: bool,
    pub mve_float: bool,
    /// Armv7-A under Linux: code is position independent, and vectors are passed as NEON code expects them.
    pub linux: bool,
    /// Floats are passed in float registers.
    pub hard_float: bool,
}

impl Features {
    pub fn new(cpu: &str, list: &str, triple: &str) -> Self {
        // The last mention of a feature counts.
        let setting = |name| list.rsplit(',').find(|entry| entry.get(1..) == Some(name)).map(|on| on.starts_with('+'));
        let keeps = |name| setting(name) != Some(false);
        let (v8_1m, linux) = (cpu == "cortex-m55", cpu == "cortex-a15");
        let vfp = cpu != "cortex-m3" && keeps("fpregs") && keeps("vfp2sp") && setting("soft-float") != Some(true);
        let mve = v8_1m && vfp && keeps("mve");
        let is_ours = triple.starts_with("arm") || triple.starts_with("thumb");
        Self {
            dsp: cpu != "cortex-m3",
            vfp,
            double: vfp && (v8_1m || linux) && keeps("fp64"),
            v8_1m,
            mve,
            mve_float: mve && keeps("mve.fp"),
            linux,
            hard_float: vfp && (!is_ours || triple.starts_with("arm64") || triple.ends_with("hf")),
        }
    }
}
