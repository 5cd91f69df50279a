; test: llc
; exits: 1
define i32 @main() "denormal-fp-math"="preserve-sign,preserve-sign" {
  %zero = fcmp oeq float 0x36A0000000000000, 0.0
  %r = zext i1 %zero to i32
  ret i32 %r
}
