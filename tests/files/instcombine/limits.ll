; test: opt -passes=instcombine
; What the engine refuses by itself. Nothing here may change.
declare void @use(i32)
declare void @use.bool(i1)

; Both comparisons stay, so one test of x | y would be an instruction more.
define i1 @would_grow(i32 %x, i32 %y) {
  %a = icmp eq i32 %x, 0
  %b = icmp eq i32 %y, 0
  call void @use.bool(i1 %a)
  call void @use.bool(i1 %b)
  %r = and i1 %a, %b
  ret i1 %r
}

; The select hides poison in %y, and x | y would not.
define i1 @would_uncover_poison(i32 %x, i32 %y) {
  %a = icmp eq i32 %x, 0
  %b = icmp eq i32 %y, 0
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}

define i32 @types_differ(i8 %x, i16 %y) {
  %a = zext i8 %x to i32
  %b = zext i16 %y to i32
  %r = xor i32 %a, %b
  ret i32 %r
}

define <2 x i8> @one_lane_is_no_power(<2 x i8> %x) {
  %r = mul <2 x i8> %x, <i8 4, i8 6>
  ret <2 x i8> %r
}

define i32 @store_between(ptr %p, ptr %q) {
  store i32 1, ptr %p, align 4
  store i32 2, ptr %q, align 4
  %r = load i32, ptr %p, align 4
  ret i32 %r
}

define void @volatile_store(ptr %p) {
  store volatile i32 1, ptr %p, align 4
  store volatile i32 2, ptr %p, align 4
  ret void
}
