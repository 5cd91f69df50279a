; Aligned accesses of 16 bytes have routines of their own, and a misaligned one has not: 3, then 7, then 9.
; test: llc
; exits: 19
@cell = internal global i128 0, align 16

define i32 @main() nounwind {
  store atomic i128 3, ptr @cell release, align 16
  %a = atomicrmw add ptr @cell, i128 4 seq_cst, align 16
  %pair = cmpxchg ptr @cell, i128 7, i128 9 acq_rel acquire, align 16
  %b = extractvalue { i128, i1 } %pair, 0
  %c = load atomic i32, ptr @cell acquire, align 2
  %ab = add i128 %a, %b
  %low = trunc i128 %ab to i32
  %abc = add i32 %low, %c
  ret i32 %abc
}
