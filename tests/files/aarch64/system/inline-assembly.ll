; test: llc -mtriple=aarch64-linux-gnu
define i64 @number_or_register(i64 %a) nounwind {
  %small = call i64 asm "add $0, $1, $2", "=r,r,Ir"(i64 %a, i64 4095)
  %large = call i64 asm "add $0, $1, $2", "=r,r,Ir"(i64 %small, i64 4097)
  ret i64 %large
}

define void @memory_and_zero(ptr %p) nounwind {
  %at = getelementptr i32, ptr %p, i64 3
  call void asm sideeffect "stlr ${1:w}, $0", "=*Q,rZ"(ptr elementtype(i32) %at, i32 0)
  ret void
}

define float @vector_registers(<4 x float> %v) nounwind {
  %r = call float asm "mov ${0:s}, $1.s[2]", "=w,x"(<4 x float> %v)
  ret float %r
}

define i32 @flags(i32 %a) nounwind {
  %r = call i32 asm "cmn ${1:w}, 1", "={@cccs},r"(i32 %a)
  ret i32 %r
}

define i64 @fixed_and_clobbered(i64 %a) nounwind {
  %r = call i64 asm sideeffect "svc 0", "={x0},{x16},0,~{x17},~{lr},~{x19},~{v8},~{cc}"(i64 4, i64 %a)
  ret i64 %r
}

define i32 @jumps(i32 %a) nounwind {
  callbr void asm "cbz ${0:w}, ${1:l}", "r,!i"(i32 %a) to label %next [label %zero]
next:
  ret i32 1
zero:
  ret i32 2
}
