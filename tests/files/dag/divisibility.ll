; test: llc -mcpu=x86-64
; exits: 0
define i1 @urem_i8_3(i8 %x) {
  %r = urem i8 %x, 3
  %c = icmp eq i8 %r, 0
  ret i1 %c
}

define i1 @urem_i8_10(i8 %x) {
  %r = urem i8 %x, 10
  %c = icmp eq i8 %r, 7
  ret i1 %c
}

define i1 @urem_i16_24(i16 %x) {
  %r = urem i16 %x, 24
  %c = icmp eq i16 %r, 0
  ret i1 %c
}

define i1 @urem_i32_6(i32 %x) {
  %r = urem i32 %x, 6
  %c = icmp eq i32 %r, 5
  ret i1 %c
}

define i1 @srem_i8_7(i8 %x) {
  %r = srem i8 %x, 7
  %c = icmp eq i8 %r, 0
  ret i1 %c
}

define i1 @srem_i16_12(i16 %x) {
  %r = srem i16 %x, -12
  %c = icmp eq i16 %r, 0
  ret i1 %c
}

define i1 @srem_i64_10(i64 %x) {
  %r = srem i64 %x, 10
  %c = icmp eq i64 %r, 0
  ret i1 %c
}

; Each test beside a real division, on every 16-bit number.
define i32 @main() {
entry:
  %cell = alloca i64
  br label %loop
loop:
  %i = phi i64 [ -32768, %entry ], [ %next, %loop ]
  %bad0 = phi i1 [ false, %entry ], [ %bad7, %loop ]
  %x.i8 = trunc i64 %i to i8
  %x.i16 = trunc i64 %i to i16
  %x.i32 = trunc i64 %i to i32
  store volatile i8 3, ptr %cell
  %d0 = load volatile i8, ptr %cell
  %r0 = urem i8 %x.i8, %d0
  %slow0 = icmp eq i8 %r0, 0
  %fast0 = call i1 @urem_i8_3(i8 %x.i8)
  %differs0 = xor i1 %slow0, %fast0
  %bad1 = or i1 %bad0, %differs0
  store volatile i8 10, ptr %cell
  %d1 = load volatile i8, ptr %cell
  %r1 = urem i8 %x.i8, %d1
  %slow1 = icmp eq i8 %r1, 7
  %fast1 = call i1 @urem_i8_10(i8 %x.i8)
  %differs1 = xor i1 %slow1, %fast1
  %bad2 = or i1 %bad1, %differs1
  store volatile i16 24, ptr %cell
  %d2 = load volatile i16, ptr %cell
  %r2 = urem i16 %x.i16, %d2
  %slow2 = icmp eq i16 %r2, 0
  %fast2 = call i1 @urem_i16_24(i16 %x.i16)
  %differs2 = xor i1 %slow2, %fast2
  %bad3 = or i1 %bad2, %differs2
  store volatile i32 6, ptr %cell
  %d3 = load volatile i32, ptr %cell
  %r3 = urem i32 %x.i32, %d3
  %slow3 = icmp eq i32 %r3, 5
  %fast3 = call i1 @urem_i32_6(i32 %x.i32)
  %differs3 = xor i1 %slow3, %fast3
  %bad4 = or i1 %bad3, %differs3
  store volatile i8 7, ptr %cell
  %d4 = load volatile i8, ptr %cell
  %r4 = srem i8 %x.i8, %d4
  %slow4 = icmp eq i8 %r4, 0
  %fast4 = call i1 @srem_i8_7(i8 %x.i8)
  %differs4 = xor i1 %slow4, %fast4
  %bad5 = or i1 %bad4, %differs4
  store volatile i16 -12, ptr %cell
  %d5 = load volatile i16, ptr %cell
  %r5 = srem i16 %x.i16, %d5
  %slow5 = icmp eq i16 %r5, 0
  %fast5 = call i1 @srem_i16_12(i16 %x.i16)
  %differs5 = xor i1 %slow5, %fast5
  %bad6 = or i1 %bad5, %differs5
  store volatile i64 10, ptr %cell
  %d6 = load volatile i64, ptr %cell
  %r6 = srem i64 %i, %d6
  %slow6 = icmp eq i64 %r6, 0
  %fast6 = call i1 @srem_i64_10(i64 %i)
  %differs6 = xor i1 %slow6, %fast6
  %bad7 = or i1 %bad6, %differs6
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, 32768
  br i1 %more, label %loop, label %end
end:
  %status = zext i1 %bad7 to i32
  ret i32 %status
}
