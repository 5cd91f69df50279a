; An `or` whose result is unused is one instruction, and one whose result is used is a loop: 5, 13, 12, 9, then 0.
; test: llc
; exits: 22
@cell = internal global i32 5

define i32 @main() nounwind {
  atomicrmw or ptr @cell, i32 8 seq_cst
  %a = atomicrmw and ptr @cell, i32 14 monotonic
  atomicrmw udec_wrap ptr @cell, i32 9 acquire
  fence acquire
  fence seq_cst
  %b = atomicrmw sub ptr @cell, i32 9 release
  %c = load atomic i32, ptr @cell seq_cst, align 4
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  ret i32 %abc
}
