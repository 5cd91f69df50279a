; A stack address is usually folded
; into the load or store that uses it.
; Here the address itself is stored,
; so it must become a number in a
; vector register, once the frame is
; laid out.

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @publish(ptr addrspace(1) %out) {
  %scratch = alloca [8 x i32], addrspace(5)
  %third = getelementptr [8 x i32], ptr addrspace(5) %scratch, i32 0, i32 2
  store volatile i32 7, ptr addrspace(5) %third
  store volatile ptr addrspace(5) %third, ptr addrspace(1) %out
  ret void
}
