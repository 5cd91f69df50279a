; Constants count as inputs of a truth table, and an xor with one is no complement.
; test: opt -passes=instcombine
; exits: 5
define i32 @flip(i32 %x) {
  %rest = and i32 %x, -9
  %bit = and i32 %x, 8
  %flipped = xor i32 %bit, 8
  %r = or i32 %rest, %flipped
  ret i32 %r
}

define i32 @main() {
  %r = call i32 @flip(i32 13)
  ret i32 %r
}
