; test: llc
define i32 @rotate(i32 %x, i32 %n) {
  %rest = sub i32 32, %n
  %up = shl i32 %x, %n
  %down = lshr i32 %x, %rest
  %both = or i32 %up, %down
  ret i32 %both
}

define i32 @amounts_do_not_add_up(i32 %x) {
  %up = shl i32 %x, 8
  %down = lshr i32 %x, 25
  %both = or i32 %up, %down
  ret i32 %both
}

define i8 @undemanded_bits(i32 %x, i16 %y) {
  %masked = and i32 %x, 4095
  %wide = zext i16 %y to i32
  %above = shl i32 %wide, 8
  %both = or i32 %masked, %above
  %low = trunc i32 %both to i8
  ret i8 %low
}

; The caller has extended the argument.
define i32 @known_bits(i8 zeroext %x) {
  %wide = zext i8 %x to i32
  %same = and i32 %wide, 511
  ret i32 %same
}

define i128 @wide_shift(i128 %x, i128 %n) {
  %shifted = lshr i128 %x, %n
  ret i128 %shifted
}

define double @library_routine(double %x) {
  %sine = call double @llvm.sin.f64(double %x)
  ret double %sine
}

declare double @llvm.sin.f64(double)
