; test: opt -passes=div-rem-pairs
define i32 @joined(i32 %x, i32 %y, i1 %c) {
  %q = sdiv i32 %x, %y
  br i1 %c, label %more, label %end
more:
  %r = srem i32 %x, %y
  %other_sign = urem i32 %x, %y
  %other_order = srem i32 %y, %x
  ret i32 %r
end:
  ret i32 %q
}

define i32 @neither_runs_first(i32 %x, i32 %y, i1 %c) {
  br i1 %c, label %a, label %b
a:
  %q = udiv i32 %x, %y
  ret i32 %q
b:
  %r = urem i32 %x, %y
  ret i32 %r
}
