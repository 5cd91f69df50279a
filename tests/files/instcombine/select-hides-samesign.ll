; test: opt -passes=instcombine
; exits: 21
; instcombine: the select hides %is7, which is poison for a negative %len. It may become a plain
; `and` only if samesign is dropped or the operand frozen. @fits(-5, -9) must be false, not poison.
; main exits with 21.
define i1 @fits(i16 %len, i16 %cap) noinline {
  %under = icmp slt i16 %len, %cap
  %is7 = icmp samesign eq i16 %len, 7
  %both = select i1 %under, i1 %is7, i1 false
  ret i1 %both
}

define i32 @main() {
entry:
  %neg = call i1 @fits(i16 -5, i16 -9)
  br i1 %neg, label %bad, label %next
next:
  %pos = call i1 @fits(i16 7, i16 30)
  br i1 %pos, label %good, label %bad
good:
  ret i32 21
bad:
  ret i32 1
}
