; test: llc -mcpu=cortex-m55 -mtriple=thumbv8.1m.main-none-eabihf
; test: llc -mcpu=cortex-m33 -mtriple=thumbv8m.main-none-eabihf

; The caller is not believed to have extended the index.
define float @entry(i8 zeroext %index, ptr %table) nounwind "cmse_nonsecure_entry" {
  %wide = zext i8 %index to i32
  %at = getelementptr float, ptr %table, i32 %wide
  %r = load float, ptr %at
  ret float %r
}

define i32 @calls(ptr %f) nounwind {
  %narrow = tail call signext i8 %f(i32 1) "cmse_nonsecure_call"
  %r = sext i8 %narrow to i32
  ret i32 %r
}

define float @calls_with_floats(ptr %f) nounwind {
  %r = tail call float %f(float 1.0, double 2.0) "cmse_nonsecure_call"
  ret float %r
}
