; What the target cannot do is named.
; test: llc
target triple = "amdgcn-amd-amdhsa"

@huge = addrspace(3) global [70000 x i8] poison

define amdgpu_ps float @shader(float %x) {
  ret float %x
}

define <4 x float> @matrix(float %a, <4 x float> %sum) {
  %product = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %a, float %a, <4 x float> %sum, i32 0, i32 0, i32 0)
  ret <4 x float> %product
}

define double @sine(double %x) {
  %y = call double @llvm.sin.f64(double %x)
  ret double %y
}

define amdgpu_kernel void @greedy() {
  store i8 1, ptr addrspace(3) @huge
  ret void
}

declare <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float, float, <4 x float>, i32, i32, i32)

define i64 @wrong_result_type() {
  %lane = call i64 @llvm.amdgcn.workitem.id.x()
  ret i64 %lane
}
