; A tree of operations stays on the x87 stack: (9 - 1) / 2.
; test: llc -mcpu=x86-64-v2
; exits: 4
define internal x86_fp80 @scaled(x86_fp80 %x, double %y, ptr %z) nounwind {
  %wide = fpext double %y to x86_fp80
  %less = fsub x86_fp80 %x, %wide
  %by = load x86_fp80, ptr %z
  %r = fdiv x86_fp80 %less, %by
  ret x86_fp80 %r
}

@two = internal constant x86_fp80 0xK40008000000000000000

define i32 @main() nounwind {
  %r = call x86_fp80 @scaled(x86_fp80 0xK40029000000000000000, double 1.0, ptr @two)
  %i = fptosi x86_fp80 %r to i32
  ret i32 %i
}
