//! Arithmetic in each mode for denormals, against the host.

use anyhow::{Result, ensure};
use fastrand::Rng;
use passlens_harness::check_all;
use passlens_harness::machine::{GPUS, Machine};
use passlens_harness::route::{BACK_END, LLVM_O2};
use passlens_tests::gpu::{load, run};

use super::assembly;

const LANES: usize = 512;

type Operation = (&'static str, fn(f32, f32) -> f32);

/// A product follows each division, and shows whether the mode was put back.
const OPERATIONS: [Operation; 6] = [
    ("fdiv float %x, %y", |x, y| x / y),
    ("fmul float %x, %y", |x, y| x * y),
    ("call float @llvm.sqrt.f32(float %x)", |x, _| x.sqrt()),
    ("call float @llvm.canonicalize.f32(float %x)", |x, _| x),
    ("fadd float %x, %y", |x, y| x + y),
    ("frem float %x, %y", |x, y| x % y),
];

fn program(operations: &[Operation], kernel_mode: &str, function_mode: &str) -> String {
    let step = |(index, (text, _)): (usize, &Operation)| {
        let at = format!("%at{index} = getelementptr [{LANES} x float], ptr addrspace(1) %to, i32 {index}");
        format!("%r{index} = {text}\n{at}\nstore volatile float %r{index}, ptr addrspace(1) %at{index}\n")
    };
    format!(
        r#"define void @compute(ptr addrspace(1) %to, float %x, float %y) "denormal-fp-math-f32"="{function_mode}" {{
          {}
          ret void
        }}
        define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) "denormal-fp-math-f32"="{kernel_mode}" {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %from = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id
          %next = getelementptr float, ptr addrspace(1) %from, i32 1
          %x = load float, ptr addrspace(1) %from
          %y = load float, ptr addrspace(1) %next
          %to = getelementptr float, ptr addrspace(1) %out, i32 %id
          call void @compute(ptr addrspace(1) %to, float %x, float %y)
          ret void
        }}"#,
        operations.iter().enumerate().map(step).collect::<String>()
    )
}

/// Most are tiny, so that the errors of the steps are denormal.
fn inputs() -> Vec<u32> {
    let mut rng = Rng::with_seed(1);
    let mut next = || {
        let exponent = [0, rng.u32(1..4), rng.u32(20..50), rng.u32(110..140)][rng.usize(..4)];
        rng.u32(..) & 0x807f_ffff | exponent << 23
    };
    (0..2 * LANES).map(|_| next()).collect()
}

#[test]
fn denormals_are_flushed_as_the_attributes_say_and_the_rest_is_exact() -> Result<()> {
    let flush = "preserve-sign,preserve-sign";
    let modes = [flush, "preserve-sign,ieee", "ieee,preserve-sign", "ieee,ieee"].map(|mode| (mode, mode));
    let modes = modes.into_iter().chain([(flush, "dynamic,dynamic"), ("ieee,ieee", "dynamic,dynamic")]);
    let ours = modes.flat_map(|modes| GPUS.map(|gpu| (gpu, &BACK_END, &OPERATIONS[..], modes)));
    // LLVM's code checks the emulator's idea of the mode.
    let theirs = GPUS.map(|gpu| (gpu, &LLVM_O2, &OPERATIONS[..5], (flush, flush)));
    check_all(ours.chain(theirs), |(gpu, route, operations, (mode, function_mode))| {
        let (mut device, inputs) = (load(&program(operations, mode, function_mode), gpu, route)?, inputs());
        let output = run(&mut device, "k", 1, [LANES as u16, 1, 1], &inputs, LANES * operations.len())?;
        let flushed = |x: f32, flushes: bool| if flushes && x.is_subnormal() { 0f32.copysign(x) } else { x };
        for ((text, compute), results) in operations.iter().zip(output.chunks(LANES)) {
            for (pair, &result) in inputs.as_chunks::<2>().0.iter().zip(results) {
                let [x, y] = pair.map(|bits| flushed(f32::from_bits(bits), mode.ends_with("sign")));
                let (exact, result) = (compute(x, y), f32::from_bits(result));
                // Inputs must be flushed, and results may be.
                let allowed = [exact, flushed(exact, mode.starts_with("preserve"))].map(f32::to_bits);
                ensure!(
                    allowed.contains(&result.to_bits()) || exact.is_nan() && result.is_nan(),
                    "{} {} under {mode} and {function_mode}: {text} of {pair:x?} is {result:e}, not {exact:e}",
                    gpu.cpu(),
                    route.name
                );
            }
        }
        Ok(())
    })
}

#[test]
fn a_descriptor_has_the_modes_that_llvm_gives_it() -> Result<()> {
    let attributes = [
        "",
        r#""denormal-fp-math"="preserve-sign""#,
        r#""denormal-fp-math"="preserve-sign,ieee" "denormal-fp-math-f32"="ieee,preserve-sign""#,
        r#""denormal-fp-math"="dynamic,dynamic" "amdgpu-ieee"="false""#,
        r#""amdgpu-dx10-clamp"="false""#,
    ];
    let kernel = |(index, attributes)| format!("define amdgpu_kernel void @k{index}() {attributes} {{\nret void\n}}\n");
    let ir: String = attributes.iter().enumerate().map(kernel).collect();
    let modes = |route| -> Result<Vec<String>> {
        let is_mode = |line: &&str| ["denorm_mode", "ieee_mode", "dx10_clamp"].iter().any(|key| line.contains(key));
        Ok(assembly(&ir, GPUS[1], route)?.lines().filter(is_mode).map(str::to_owned).collect())
    };
    let (ours, theirs) = (modes(&BACK_END)?, modes(&LLVM_O2)?);
    ensure!(ours.len() == 4 * attributes.len() && ours == theirs, "{ours:#?} against {theirs:#?}");
    Ok(())
}
