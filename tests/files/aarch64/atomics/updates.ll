; test: llc -mtriple=aarch64-linux-gnu -mcpu=cortex-a53
; test: llc -mtriple=aarch64-linux-gnu -mcpu=neoverse-n1
; exits: 42
@byte = global i8 -5
@pair = global i128 18446744073709551616, align 16

define i32 @main() nounwind {
  %first = atomicrmw max ptr @byte, i8 7 monotonic
  %second = atomicrmw nand ptr @byte, i8 -3 monotonic
  %third = atomicrmw sub ptr @byte, i8 -8 monotonic
  %two = load atomic i8, ptr @byte acquire, align 1

  ; Only the upper halves differ, so the first of these fails.
  %missed = cmpxchg ptr @pair, i128 0, i128 1 seq_cst seq_cst
  %found = extractvalue { i128, i1 } %missed, 0
  %hit = cmpxchg ptr @pair, i128 %found, i128 40 seq_cst seq_cst
  %forty = load atomic i128, ptr @pair acquire, align 16

  %low = trunc i128 %forty to i32
  %wide = zext i8 %two to i32
  %r = add i32 %low, %wide
  ret i32 %r
}
