; -Os and -Oz reach the code generator: nothing is padded, and at -Oz a division stays one instruction.
; test: llc -O2
; test: llc -Os
; test: llc -Oz
; exits: 42

@n = dso_local global i32 425

define i32 @main() nounwind {
  %n = load volatile i32, ptr @n
  %r = udiv i32 %n, 10
  ret i32 %r
}
