; Where AAPCS64 and Apple's variant differ, and what both do with arrays and results.
; test: llc -mtriple=aarch64-linux-gnu
; test: llc -mtriple=arm64-apple-macosx

declare void @variadic(i32, ...)

define i64 @long_integer(i32, i128 %x) nounwind {
  %low = trunc i128 %x to i64
  ret i64 %low
}

define signext i16 @narrow_on_the_stack([8 x i64], i8, i16 signext %x) nounwind {
  ret i16 %x
}

; Three floats do not fit in the two registers that are left, so those stay unused.
define float @after_a_block([6 x float], [3 x float], float %x) nounwind {
  ret float %x
}

define void @result_in_memory(ptr sret(i64) %result, i64 %x) nounwind {
  store i64 %x, ptr %result
  ret void
}

define i1 @boolean(i32 %x) nounwind {
  %low = trunc i32 %x to i1
  ret i1 %low
}

define void @variable_arguments(i32 %n, double %x) nounwind {
  call void (i32, ...) @variadic(i32 %n, double %x)
  ret void
}
