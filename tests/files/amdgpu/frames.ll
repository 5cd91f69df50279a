; A frame that is realigned, one that grows, variable arguments, and a remainder that becomes a loop.
; test: llc -mcpu=gfx1100
; test: llc -mcpu=gfx942
; exits: 65
target triple = "amdgcn-amd-amdhsa"

define i32 @second(i32 %first, ...) noinline {
  %list = alloca ptr, addrspace(5)
  call void @llvm.va_start.p5(ptr addrspace(5) %list)
  %buffer = load ptr, ptr addrspace(5) %list
  %place = getelementptr i8, ptr %buffer, i32 8
  %value = load i32, ptr %place
  ret i32 %value
}

define i32 @grown(i32 %count) noinline {
  %aligned = alloca i32, align 128, addrspace(5)
  %words = alloca i32, i32 %count, addrspace(5)
  %last = getelementptr i32, ptr addrspace(5) %words, i32 4
  store volatile i32 40, ptr addrspace(5) %last
  store volatile i32 9, ptr addrspace(5) %aligned
  %passed = call i32 (i32, ...) @second(i32 1, i64 2, i32 20)
  %kept = load volatile i32, ptr addrspace(5) %last
  %address = ptrtoint ptr addrspace(5) %aligned to i32
  %misalignment = and i32 %address, 127
  %sum = add i32 %passed, %kept
  %result = add i32 %sum, %misalignment
  ret i32 %result
}

define i32 @remainder(float %x, float %y) noinline {
  %rest = frem float %x, %y
  %whole = fptosi float %rest to i32
  ret i32 %whole
}

define i32 @main() {
  %a = call i32 @grown(i32 5)
  %b = call i32 @remainder(float 1.0e10, float 7.0)
  %c = add i32 %a, %b
  %d = add i32 %c, 1
  ret i32 %d
}
