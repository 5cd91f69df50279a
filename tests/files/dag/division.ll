; Division by constants, checked against the instruction on 65,536 values from zero to all ones.
; test: llc
; exits: 0
define i32 @by_constants(i32 %x) noinline {
  %needs_33_bits = udiv i32 %x, 7
  %even = urem i32 %x, 14
  %signed = sdiv i32 %x, -7
  %power = srem i32 %x, 16
  %a = xor i32 %needs_33_bits, %even
  %b = xor i32 %signed, %power
  %all = add i32 %a, %b
  ret i32 %all
}

define i32 @by_variables(i32 %x, i32 %seven, i32 %fourteen, i32 %minus_seven, i32 %sixteen) noinline {
  %needs_33_bits = udiv i32 %x, %seven
  %even = urem i32 %x, %fourteen
  %signed = sdiv i32 %x, %minus_seven
  %power = srem i32 %x, %sixteen
  %a = xor i32 %needs_33_bits, %even
  %b = xor i32 %signed, %power
  %all = add i32 %a, %b
  ret i32 %all
}

define i32 @smallest_code(i32 %x) minsize {
  %q = udiv i32 %x, 7
  ret i32 %q
}

define i64 @exact(i64 %bytes) {
  %count = sdiv exact i64 %bytes, 24
  ret i64 %count
}

define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %again ]
  %x = mul i32 %i, 65537
  %fast = call i32 @by_constants(i32 %x)
  %slow = call i32 @by_variables(i32 %x, i32 7, i32 14, i32 -7, i32 16)
  %same = icmp eq i32 %fast, %slow
  br i1 %same, label %again, label %wrong
again:
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 65536
  br i1 %done, label %right, label %loop
wrong:
  ret i32 1
right:
  ret i32 0
}
