; test: llc -mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55
; exits: 0
; MVE has one predicate register, so each comparison of a mask predicates the next.

@a = global <4 x i32> <i32 1, i32 -5, i32 9, i32 4>
@b = global <4 x i32> <i32 3, i32 -7, i32 2, i32 8>

define <4 x i32> @both(<4 x i32> %a, <4 x i32> %b) noinline {
  %is_positive = icmp sgt <4 x i32> %a, zeroinitializer
  %is_less = icmp slt <4 x i32> %a, %b
  %mask = and <4 x i1> %is_positive, %is_less
  %result = select <4 x i1> %mask, <4 x i32> %a, <4 x i32> %b
  ret <4 x i32> %result
}

define <4 x i32> @either(<4 x i32> %a, <4 x i32> %b) noinline {
  %is_negative = icmp slt <4 x i32> %a, zeroinitializer
  %is_less = icmp slt <4 x i32> %a, %b
  %mask = or <4 x i1> %is_negative, %is_less
  %result = select <4 x i1> %mask, <4 x i32> %a, <4 x i32> %b
  ret <4 x i32> %result
}

; The alternatives wait in a vector while the outer mask is made.
define i32 @either_among_the_first(<4 x i32> %a, <4 x i32> %b, i32 %count) noinline {
  %is_negative = icmp slt <4 x i32> %a, zeroinitializer
  %is_less = icmp slt <4 x i32> %a, %b
  %either = or <4 x i1> %is_negative, %is_less
  %first = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 0, i32 %count)
  %mask = and <4 x i1> %first, %either
  %ones = zext <4 x i1> %mask to <4 x i32>
  %total = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %ones)
  ret i32 %total
}

define i32 @main() {
  %a = load <4 x i32>, ptr @a
  %b = load <4 x i32>, ptr @b
  %both = call <4 x i32> @both(<4 x i32> %a, <4 x i32> %b)
  %either = call <4 x i32> @either(<4 x i32> %a, <4 x i32> %b)
  %count = call i32 @either_among_the_first(<4 x i32> %a, <4 x i32> %b, i32 3)
  %first_errors = xor <4 x i32> %both, <i32 1, i32 -7, i32 2, i32 4>
  %second_errors = xor <4 x i32> %either, <i32 1, i32 -5, i32 2, i32 4>
  %errors = or <4 x i32> %first_errors, %second_errors
  %error = call i32 @llvm.vector.reduce.or.v4i32(<4 x i32> %errors)
  %miscount = xor i32 %count, 2
  %status = or i32 %error, %miscount
  ret i32 %status
}
