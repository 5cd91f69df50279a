; test: llc -mcpu=gfx942 -mattr=+xnack,-sramecc,+tgsplit
; test: llc -mcpu=gfx1100 -mattr=+cumode,+xnack,-trap-handler
; The target id and the descriptor say how the device must be set up. A split workgroup has no common L1 cache.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @acquire() "denormal-fp-math-f32"="positive-zero" {
  fence syncscope("workgroup") acquire
  ret void
}
