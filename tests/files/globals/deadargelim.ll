; test: opt -passes=deadargelim
; exits: 42
@seen = global i32 0
@pointer = global ptr @address_taken

; %b is only handed on to a parameter that goes, and %scale is always 2.
define internal i32 @outer(i32 %a, i32 noundef %b, i32 %scale) {
  %slot = alloca i32
  store i32 %b, ptr %slot
  %again = load i32, ptr %slot
  %r = call i32 @inner(i32 noundef %again, i32 %a)
  %scaled = mul i32 %r, %scale
  ret i32 %scaled
}

define internal i32 @inner(i32 %round_trip, i32 %n) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
more:
  %less = sub i32 %n, 1
  %rest = call i32 @inner(i32 %round_trip, i32 %less)
  %sum = add i32 %rest, %n
  ret i32 %sum
end:
  ret i32 0
}

define internal noundef i32 @result_unused(i32 %x, i32 %only_returned) {
  store i32 %x, ptr @seen
  ret i32 %only_returned
}

define internal void @address_taken(i32 %unused) {
  ret void
}

define void @visible(i32 %unused) {
  ret void
}

define internal void @variadic(i32 %unused, ...) {
  ret void
}

define internal i32 @jumps(i32 %unused) {
  %r = musttail call i32 @jumped_to(i32 0)
  ret i32 %r
}

define internal i32 @jumped_to(i32 %unused) {
  ret i32 1
}

; Each call gets its own copy, so the constant cannot take the parameter's place.
define internal void @copies(ptr byval(i32) %p) {
  store i32 9, ptr %p
  ret void
}

declare i32 @personality(...)

define i32 @main() personality ptr @personality {
  %a = call i32 @outer(i32 3, i32 noundef 7, i32 2)
  %b = call i32 @outer(i32 4, i32 noundef 8, i32 2)
  call noundef i32 @result_unused(i32 1, i32 5), !range !0
  invoke i32 @result_unused(i32 10, i32 6) to label %next unwind label %pad
next:
  call void @address_taken(i32 1)
  call void @visible(i32 1)
  call void (i32, ...) @variadic(i32 1, i32 2)
  call i32 @jumps(i32 1)
  call void @copies(ptr byval(i32) @seen)
  %c = load i32, ptr @seen
  %ab = add i32 %a, %b
  %r = add i32 %ab, %c
  ret i32 %r
pad:
  landingpad { ptr, i32 } cleanup
  ret i32 0
}

!0 = !{i32 0, i32 9}
