; test: llc -mcpu=neoverse-n1
; exits: 0
; The bits above a narrow constant are chosen so that it fits its instruction.

define i8 @upper_case(i8 %x) nounwind {
  %r = and i8 %x, -33
  ret i8 %r
}

define i8 @every_other_bit(i8 %x) nounwind {
  %r = or i8 %x, 85
  ret i8 %r
}

define i8 @and_not(i8 %x, i8 %y) nounwind {
  %not = xor i8 %y, -1
  %r = and i8 %x, %not
  ret i8 %r
}

define i16 @decrement(i16 %x) nounwind {
  %r = add i16 %x, -1
  ret i16 %r
}

define i8 @nothing_fits(i8 %x) nounwind {
  %r = xor i8 %x, 77
  ret i8 %r
}

define i32 @main() nounwind {
  %a = call i8 @upper_case(i8 -30)
  %b = call i8 @every_other_bit(i8 %a)
  %c = call i8 @and_not(i8 %b, i8 15)
  %d = call i8 @nothing_fits(i8 %c)
  %wide = zext i8 %d to i16
  %e = call i16 @decrement(i16 %wide)
  %wrong = icmp ne i16 %e, 156
  %r = zext i1 %wrong to i32
  ret i32 %r
}
