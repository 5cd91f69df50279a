; test: llc -mtriple=aarch64-unknown-linux-gnu -mcpu=neoverse-n1
; exits: 9
; Lanes that get wider or narrower. `main` returns a digest of all results.

@a = global [32 x i8] c"\03\3F\4D\BB\97\44\E1\41\2B\C2\75\3F\BF\BB\09\44\53\41\9D\C2\E7\3F\31\BB\7B\44\C5\41\0F\C2\59\3F", align 16
@b = global [32 x i8] c"\C3\C2\8D\3F\57\BB\21\44\EB\41\B5\C2\7F\3F\49\BB\13\44\DD\41\A7\C2\71\3F\3B\BB\05\44\CF\41\99\C2", align 16
@c = global [32 x i8] c"\8D\BB\23\44\B9\41\4F\C2\E5\3F\7B\BB\11\44\A7\41\3D\C2\D3\3F\69\BB\FF\44\95\41\2B\C2\C1\3F\57\BB", align 16
@results = global [384 x i8] zeroinitializer, align 16

define <8 x i32> @long_multiply_add(<8 x i32> %a, <8 x i16> %b, <8 x i16> %c) nounwind {
  %x = sext <8 x i16> %b to <8 x i32>
  %y = sext <8 x i16> %c to <8 x i32>
  %p = mul <8 x i32> %x, %y
  %r = add <8 x i32> %a, %p
  ret <8 x i32> %r
}

; No long product fits both factors.
define <4 x i32> @mixed_signs(<4 x i16> %a, <4 x i16> %b) nounwind {
  %x = sext <4 x i16> %a to <4 x i32>
  %y = zext <4 x i16> %b to <4 x i32>
  %r = mul <4 x i32> %x, %y
  ret <4 x i32> %r
}

define <8 x i8> @rounded_average(<8 x i8> %a, <8 x i8> %b) nounwind {
  %x = zext <8 x i8> %a to <8 x i16>
  %y = zext <8 x i8> %b to <8 x i16>
  %s = add <8 x i16> %x, %y
  %t = add <8 x i16> %s, splat (i16 1)
  %h = lshr <8 x i16> %t, splat (i16 1)
  %r = trunc <8 x i16> %h to <8 x i8>
  ret <8 x i8> %r
}

; This sum can overflow, unlike that of `uhadd`.
define <8 x i8> @wrapping_average(<8 x i8> %a, <8 x i8> %b) nounwind {
  %s = add <8 x i8> %a, %b
  %r = lshr <8 x i8> %s, splat (i8 1)
  ret <8 x i8> %r
}

define <8 x i16> @saturate(<8 x i32> %a) nounwind {
  %l = call <8 x i32> @llvm.smax(<8 x i32> %a, <8 x i32> splat (i32 -32768))
  %h = call <8 x i32> @llvm.smin(<8 x i32> %l, <8 x i32> splat (i32 32767))
  %r = trunc <8 x i32> %h to <8 x i16>
  ret <8 x i16> %r
}

define <4 x i16> @other_bounds(<4 x i32> %a) nounwind {
  %l = call <4 x i32> @llvm.smax(<4 x i32> %a, <4 x i32> splat (i32 -32767))
  %h = call <4 x i32> @llvm.smin(<4 x i32> %l, <4 x i32> splat (i32 32767))
  %r = trunc <4 x i32> %h to <4 x i16>
  ret <4 x i16> %r
}

define <4 x i32> @short_load(ptr %a) nounwind {
  %x = load <4 x i8>, ptr %a
  %r = sext <4 x i8> %x to <4 x i32>
  ret <4 x i32> %r
}

define i32 @dot_product(<16 x i8> %a, <16 x i8> %b) nounwind {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %p = mul <16 x i32> %x, %y
  %r = call i32 @llvm.vector.reduce.add(<16 x i32> %p)
  ret i32 %r
}

define i32 @partial_sums(<4 x i32> %a, <16 x i8> %b, <16 x i8> %c) nounwind {
  %x = sext <16 x i8> %b to <16 x i32>
  %y = sext <16 x i8> %c to <16 x i32>
  %p = mul <16 x i32> %x, %y
  %s = call <4 x i32> @llvm.vector.partial.reduce.add.v4i32.v16i32(<4 x i32> %a, <16 x i32> %p)
  %r = call i32 @llvm.vector.reduce.add(<4 x i32> %s)
  ret i32 %r
}

define i32 @sum_of_distances(<16 x i8> %a, <16 x i8> %b) nounwind {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %d = sub <16 x i32> %x, %y
  %m = call <16 x i32> @llvm.abs(<16 x i32> %d, i1 false)
  %r = call i32 @llvm.vector.reduce.add(<16 x i32> %m)
  ret i32 %r
}

define <4 x i32> @divide(<4 x i32> %a) nounwind {
  %r = sdiv <4 x i32> %a, splat (i32 7)
  ret <4 x i32> %r
}

; The first rounding is to odd, so that the second is right.
define <4 x half> @doubles_to_halves(<4 x double> %a) nounwind {
  %r = fptrunc <4 x double> %a to <4 x half>
  ret <4 x half> %r
}

define i32 @main() nounwind {
entry:
  %long_multiply_add.a = load <8 x i32>, ptr @a
  %long_multiply_add.b = load <8 x i16>, ptr @b
  %long_multiply_add.c = load <8 x i16>, ptr @c
  %long_multiply_add = call <8 x i32> @long_multiply_add(<8 x i32> %long_multiply_add.a, <8 x i16> %long_multiply_add.b, <8 x i16> %long_multiply_add.c)
  store <8 x i32> %long_multiply_add, ptr getelementptr ([32 x i8], ptr @results, i64 0)
  %mixed_signs.a = load <4 x i16>, ptr @a
  %mixed_signs.b = load <4 x i16>, ptr @b
  %mixed_signs = call <4 x i32> @mixed_signs(<4 x i16> %mixed_signs.a, <4 x i16> %mixed_signs.b)
  store <4 x i32> %mixed_signs, ptr getelementptr ([32 x i8], ptr @results, i64 1)
  %rounded_average.a = load <8 x i8>, ptr @a
  %rounded_average.b = load <8 x i8>, ptr @b
  %rounded_average = call <8 x i8> @rounded_average(<8 x i8> %rounded_average.a, <8 x i8> %rounded_average.b)
  store <8 x i8> %rounded_average, ptr getelementptr ([32 x i8], ptr @results, i64 2)
  %wrapping_average.a = load <8 x i8>, ptr @a
  %wrapping_average.b = load <8 x i8>, ptr @b
  %wrapping_average = call <8 x i8> @wrapping_average(<8 x i8> %wrapping_average.a, <8 x i8> %wrapping_average.b)
  store <8 x i8> %wrapping_average, ptr getelementptr ([32 x i8], ptr @results, i64 3)
  %saturate.a = load <8 x i32>, ptr @a
  %saturate = call <8 x i16> @saturate(<8 x i32> %saturate.a)
  store <8 x i16> %saturate, ptr getelementptr ([32 x i8], ptr @results, i64 4)
  %other_bounds.a = load <4 x i32>, ptr @a
  %other_bounds = call <4 x i16> @other_bounds(<4 x i32> %other_bounds.a)
  store <4 x i16> %other_bounds, ptr getelementptr ([32 x i8], ptr @results, i64 5)
  %short_load = call <4 x i32> @short_load(ptr @a)
  store <4 x i32> %short_load, ptr getelementptr ([32 x i8], ptr @results, i64 6)
  %dot_product.a = load <16 x i8>, ptr @a
  %dot_product.b = load <16 x i8>, ptr @b
  %dot_product = call i32 @dot_product(<16 x i8> %dot_product.a, <16 x i8> %dot_product.b)
  store i32 %dot_product, ptr getelementptr ([32 x i8], ptr @results, i64 7)
  %partial_sums.a = load <4 x i32>, ptr @a
  %partial_sums.b = load <16 x i8>, ptr @b
  %partial_sums.c = load <16 x i8>, ptr @c
  %partial_sums = call i32 @partial_sums(<4 x i32> %partial_sums.a, <16 x i8> %partial_sums.b, <16 x i8> %partial_sums.c)
  store i32 %partial_sums, ptr getelementptr ([32 x i8], ptr @results, i64 8)
  %sum_of_distances.a = load <16 x i8>, ptr @a
  %sum_of_distances.b = load <16 x i8>, ptr @b
  %sum_of_distances = call i32 @sum_of_distances(<16 x i8> %sum_of_distances.a, <16 x i8> %sum_of_distances.b)
  store i32 %sum_of_distances, ptr getelementptr ([32 x i8], ptr @results, i64 9)
  %divide.a = load <4 x i32>, ptr @a
  %divide = call <4 x i32> @divide(<4 x i32> %divide.a)
  store <4 x i32> %divide, ptr getelementptr ([32 x i8], ptr @results, i64 10)
  %doubles_to_halves.a = load <4 x double>, ptr @a
  %doubles_to_halves = call <4 x half> @doubles_to_halves(<4 x double> %doubles_to_halves.a)
  store <4 x half> %doubles_to_halves, ptr getelementptr ([32 x i8], ptr @results, i64 11)
  br label %digest

digest:
  %i = phi i64 [ 0, %entry ], [ %next, %digest ]
  %sum = phi i32 [ 0, %entry ], [ %mixed, %digest ]
  %at = getelementptr i8, ptr @results, i64 %i
  %byte = load i8, ptr %at
  %term = zext i8 %byte to i32
  %scaled = mul i32 %sum, 7
  %grown = add i32 %scaled, %term
  %mixed = urem i32 %grown, 113
  %next = add i64 %i, 1
  %is_done = icmp eq i64 %next, 384
  br i1 %is_done, label %done, label %digest

done:
  ret i32 %mixed
}
