; Stack addresses that escape become values in VGPRs, also in another block and at an offset too far for an immediate.
; An unused load through such an address is dropped, and an external global is reached through the GOT.
; test: llc -mcpu=gfx1100
target triple = "amdgcn-amd-amdhsa"

@slot = external addrspace(1) global ptr addrspace(5)

define amdgpu_kernel void @escape(ptr addrspace(1) %out, i32 %k) {
  %local = alloca i32, align 4, addrspace(5)
  %other = load volatile ptr addrspace(5), ptr addrspace(1) @slot, align 4
  %element = getelementptr inbounds i32, ptr addrspace(5) %other, i32 %k
  %unused = load i32, ptr addrspace(5) %element, align 4
  store volatile ptr addrspace(5) %local, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @far_slot(ptr addrspace(1) %out, i1 %late) {
entry:
  %big = alloca [6000 x i32], align 4, addrspace(5)
  %last = getelementptr [6000 x i32], ptr addrspace(5) %big, i32 0, i32 5999
  store volatile i32 7, ptr addrspace(5) %last
  br i1 %late, label %publish, label %exit
publish:
  store volatile ptr addrspace(5) %last, ptr addrspace(1) %out
  br label %exit
exit:
  ret void
}
