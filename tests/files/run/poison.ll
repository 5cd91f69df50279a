; test: run --call 'sum(<127, 1>)' --call 'hide(false, poison)' --call 'hide(poison, 1)' --call 'mask(undef)' --call 'divide(1, 0)' --call 'divide(-128, -1)' --call 'branch(127)' --call 'branch(3)'
; Poison is a value, lane by lane, until something needs a definite one.

define <2 x i8> @sum(<2 x i8> %x) {
  %r = add nsw <2 x i8> %x, splat (i8 1)
  ret <2 x i8> %r
}

define i8 @hide(i1 %c, i8 %x) {
  %r = select i1 %c, i8 %x, i8 7
  ret i8 %r
}

define i8 @mask(i8 %x) {
  %r = and i8 %x, 3
  ret i8 %r
}

define i8 @divide(i8 %x, i8 %y) {
  %r = sdiv i8 %x, %y
  ret i8 %r
}

define i1 @branch(i8 %x) {
  %next = add nsw i8 %x, 1
  %c = icmp eq i8 %next, 0
  br i1 %c, label %on, label %on
on:
  ret i1 %c
}
