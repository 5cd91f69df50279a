; Making two stack addresses must not overwrite SCC between the comparison and the select.
; test: llc -mcpu=gfx1100
; test: llc -mcpu=gfx942
; test: llc -O0 -mcpu=gfx1100
; exits: 135
target triple = "amdgcn-amd-amdhsa"

define i32 @choose(i32 inreg %mode) {
  %ballast = alloca [96 x i32], align 4, addrspace(5)
  %left = alloca i32, align 4, addrspace(5)
  %right = alloca i32, align 4, addrspace(5)
  store volatile i32 0, ptr addrspace(5) %ballast
  store volatile i32 11, ptr addrspace(5) %left
  store volatile i32 25, ptr addrspace(5) %right
  %first = icmp eq i32 %mode, 0
  %from = select i1 %first, ptr addrspace(5) %left, ptr addrspace(5) %right
  %v = load volatile i32, ptr addrspace(5) %from
  ret i32 %v
}

define i32 @main() {
  %left = call i32 @choose(i32 inreg 0)
  %right = call i32 @choose(i32 inreg 7)
  %tens = mul i32 %left, 10
  %sum = add i32 %tens, %right
  ret i32 %sum
}
