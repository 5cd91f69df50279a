; test: llc
; exits: 30
; Each of these returns what is left of 10 in r11 or rsi. The second builds the frame of an exception with error code 10.
module asm "after_call: push %rax; mov $10, %r11d; mov $10, %esi; call *%rdi; lea (%r11,%rsi), %eax; pop %rcx; ret"
module asm "after_exception: mov %rsp, %rax; and $-16, %rsp; mov %ss, %ecx; push %rcx; push %rax; pushf"
module asm "mov %cs, %ecx; push %rcx; lea 1f(%rip), %rcx; push %rcx; push $10; xor %eax, %eax; jmp *%rdi"
module asm "1: add code(%rip), %eax; ret"
declare dso_local i32 @after_call(ptr)
declare dso_local i32 @after_exception(ptr)
@code = dso_local global i64 0

define internal void @keeps() nounwind "no_caller_saved_registers" {
  call void asm sideeffect "xor %r11d, %r11d; xor %esi, %esi", "~{r11},~{rsi},~{xmm3}"()
  ret void
}

define internal void @clears_used() nounwind "zero-call-used-regs"="used-gpr" {
  call void asm sideeffect "", "~{r11},~{rsi},~{xmm3}"()
  ret void
}

; Neither the result nor a callee-saved register is cleared.
define i32 @clears_arguments(i32 %x) nounwind "zero-call-used-regs"="all-arg" {
  ret i32 %x
}

define internal x86_intrcc void @handler(ptr byval([5 x i64]) %frame, i64 %code) nounwind {
  store i64 %code, ptr @code
  ret void
}

define i32 @main() nounwind {
  %twenty = call i32 @after_call(ptr @keeps)
  %zero = call i32 @after_call(ptr @clears_used)
  %ten = call i32 @after_exception(ptr @handler)
  %part = sub i32 %twenty, %zero
  %sum = add i32 %part, %ten
  ret i32 %sum
}
