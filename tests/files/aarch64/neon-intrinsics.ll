; test: llc -mtriple=aarch64-linux-gnu -mcpu=neoverse-n1
; exits: 42
; Lanes, high halves and sums are folded into the instruction that an intrinsic names.

define <4 x i32> @high_half_by_lane(<4 x i32> %t, <8 x i16> %a, <4 x i16> %b) nounwind {
  %high = shufflevector <8 x i16> %a, <8 x i16> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %lane = shufflevector <4 x i16> %b, <4 x i16> poison, <4 x i32> splat (i32 3)
  %product = call <4 x i32> @llvm.aarch64.neon.sqdmull.v4i32(<4 x i16> %high, <4 x i16> %lane)
  %sum = call <4 x i32> @llvm.aarch64.neon.sqadd.v4i32(<4 x i32> %t, <4 x i32> %product)
  ret <4 x i32> %sum
}

define <4 x i32> @product_is_not_subtracted(<4 x i32> %t, <4 x i16> %a, <4 x i16> %b) nounwind {
  %product = call <4 x i32> @llvm.aarch64.neon.sqdmull.v4i32(<4 x i16> %a, <4 x i16> %b)
  %difference = call <4 x i32> @llvm.aarch64.neon.sqsub.v4i32(<4 x i32> %product, <4 x i32> %t)
  ret <4 x i32> %difference
}

define <4 x i32> @dot_by_lane(<4 x i32> %t, <16 x i8> %a, <4 x i32> %b) nounwind {
  %lane = shufflevector <4 x i32> %b, <4 x i32> poison, <4 x i32> splat (i32 2)
  %bytes = bitcast <4 x i32> %lane to <16 x i8>
  %sum = call <4 x i32> @llvm.aarch64.neon.sdot.v4i32.v16i8(<4 x i32> %t, <16 x i8> %a, <16 x i8> %bytes)
  ret <4 x i32> %sum
}

define <4 x i32> @dot_by_lane_of_another_width(<4 x i32> %t, <16 x i8> %a, <8 x i16> %b) nounwind {
  %lane = shufflevector <8 x i16> %b, <8 x i16> poison, <8 x i32> splat (i32 2)
  %bytes = bitcast <8 x i16> %lane to <16 x i8>
  %sum = call <4 x i32> @llvm.aarch64.neon.sdot.v4i32.v16i8(<4 x i32> %t, <16 x i8> %a, <16 x i8> %bytes)
  ret <4 x i32> %sum
}

define <4 x i32> @shift_by_constant(<4 x i32> %a) nounwind {
  %shifted = call <4 x i32> @llvm.aarch64.neon.srshl.v4i32(<4 x i32> %a, <4 x i32> splat (i32 -32))
  ret <4 x i32> %shifted
}

define <4 x i32> @shift_too_far(<4 x i32> %a) nounwind {
  %shifted = call <4 x i32> @llvm.aarch64.neon.sqshl.v4i32(<4 x i32> %a, <4 x i32> splat (i32 32))
  ret <4 x i32> %shifted
}

define i32 @scalars_stay_in_vector_registers(i32 %a, i32 %b) nounwind {
  %sum = call i32 @llvm.aarch64.neon.sqadd.i32(i32 %a, i32 %b)
  %negated = call i32 @llvm.aarch64.neon.sqneg.i32(i32 %sum)
  ret i32 %negated
}

define void @list_stays_in_place(ptr %p, <16 x i8> %x) nounwind {
  %pixels = call { <16 x i8>, <16 x i8>, <16 x i8> } @llvm.aarch64.neon.ld3.v16i8.p0(ptr %p)
  %r = extractvalue { <16 x i8>, <16 x i8>, <16 x i8> } %pixels, 0
  %g = extractvalue { <16 x i8>, <16 x i8>, <16 x i8> } %pixels, 1
  %b = extractvalue { <16 x i8>, <16 x i8>, <16 x i8> } %pixels, 2
  %greener = add <16 x i8> %g, %x
  call void @llvm.aarch64.neon.st3.v16i8.p0(<16 x i8> %r, <16 x i8> %greener, <16 x i8> %b, ptr %p)
  ret void
}

define i32 @main() nounwind {
  %sums = call <4 x i32> @high_half_by_lane(<4 x i32> splat (i32 -2), <8 x i16> <i16 0, i16 0, i16 0, i16 0, i16 -4, i16 0, i16 0, i16 0>, <4 x i16> <i16 0, i16 0, i16 0, i16 5>)
  %first = extractelement <4 x i32> %sums, i64 0
  %result = call i32 @scalars_stay_in_vector_registers(i32 %first, i32 0)
  ret i32 %result
}
