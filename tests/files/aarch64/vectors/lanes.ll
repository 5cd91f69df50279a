; test: llc -mtriple=aarch64-unknown-linux-gnu -mcpu=cortex-a53
; exits: 59
; Shuffles, masks and constants, on a CPU with no arithmetic on halves. `main` returns a digest of all results.

@a = global [32 x i8] c"\03\3F\4D\BB\97\44\E1\41\2B\C2\75\3F\BF\BB\09\44\53\41\9D\C2\E7\3F\31\BB\7B\44\C5\41\0F\C2\59\3F", align 16
@b = global [32 x i8] c"\C3\C2\8D\3F\57\BB\21\44\EB\41\B5\C2\7F\3F\49\BB\13\44\DD\41\A7\C2\71\3F\3B\BB\05\44\CF\41\99\C2", align 16
@c = global [32 x i8] c"\8D\BB\23\44\B9\41\4F\C2\E5\3F\7B\BB\11\44\A7\41\3D\C2\D3\3F\69\BB\FF\44\95\41\2B\C2\C1\3F\57\BB", align 16
@results = global [352 x i8] zeroinitializer, align 16

define <8 x i16> @zip(<8 x i16> %a, <8 x i16> %b) nounwind {
  %r = shufflevector <8 x i16> %a, <8 x i16> %b, <8 x i32> <i32 12, i32 4, i32 13, i32 5, i32 14, i32 6, i32 15, i32 7>
  ret <8 x i16> %r
}

define <4 x i32> @reverse(<4 x i32> %a) nounwind {
  %r = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

define <8 x i16> @table(<8 x i16> %a, <8 x i16> %b) nounwind {
  %r = shufflevector <8 x i16> %a, <8 x i16> %b, <8 x i32> <i32 9, i32 0, i32 0, i32 14, i32 3, i32 11, i32 2, i32 7>
  ret <8 x i16> %r
}

define <4 x float> @by_lane(<4 x float> %a, <4 x float> %b, <4 x float> %c) nounwind {
  %s = shufflevector <4 x float> %c, <4 x float> poison, <4 x i32> <i32 3, i32 3, i32 3, i32 3>
  %r = call <4 x float> @llvm.fma(<4 x float> %b, <4 x float> %s, <4 x float> %a)
  ret <4 x float> %r
}

define <4 x i32> @load_splat(ptr %a) nounwind {
  %x = load i32, ptr %a
  %v = insertelement <4 x i32> poison, i32 %x, i32 0
  %r = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> zeroinitializer
  ret <4 x i32> %r
}

define <4 x i32> @choose(<4 x i32> %a, <4 x float> %b, <4 x float> %c) nounwind {
  %m = fcmp ult <4 x float> %b, %c
  %r = select <4 x i1> %m, <4 x i32> %a, <4 x i32> splat (i32 4863)
  ret <4 x i32> %r
}

define i16 @mask_bits(<16 x i8> %a, <16 x i8> %b) nounwind {
  %m = icmp ugt <16 x i8> %a, %b
  %r = bitcast <16 x i1> %m to i16
  ret i16 %r
}

define i8 @any_lane(<16 x i8> %a, <16 x i8> %b) nounwind {
  %m = icmp eq <16 x i8> %a, %b
  %bits = bitcast <16 x i1> %m to i16
  %any = icmp ne i16 %bits, 0
  %r = zext i1 %any to i8
  ret i8 %r
}

; As in LLVM, each lane has a vector register of its own.
define <3 x i64> @odd_length(<3 x i64> %a, <3 x i64> %b) nounwind {
  %r = add <3 x i64> %a, %b
  ret <3 x i64> %r
}

define <8 x i16> @clear_bits(<8 x i16> %a) nounwind {
  %r = and <8 x i16> %a, splat (i16 -769)
  ret <8 x i16> %r
}

define <4 x half> @add_halves(<4 x half> %a, <4 x half> %b) nounwind {
  %r = fadd <4 x half> %a, %b
  ret <4 x half> %r
}

define i32 @main() nounwind {
entry:
  %zip.a = load <8 x i16>, ptr @a
  %zip.b = load <8 x i16>, ptr @b
  %zip = call <8 x i16> @zip(<8 x i16> %zip.a, <8 x i16> %zip.b)
  store <8 x i16> %zip, ptr getelementptr ([32 x i8], ptr @results, i64 0)
  %reverse.a = load <4 x i32>, ptr @a
  %reverse = call <4 x i32> @reverse(<4 x i32> %reverse.a)
  store <4 x i32> %reverse, ptr getelementptr ([32 x i8], ptr @results, i64 1)
  %table.a = load <8 x i16>, ptr @a
  %table.b = load <8 x i16>, ptr @b
  %table = call <8 x i16> @table(<8 x i16> %table.a, <8 x i16> %table.b)
  store <8 x i16> %table, ptr getelementptr ([32 x i8], ptr @results, i64 2)
  %by_lane.a = load <4 x float>, ptr @a
  %by_lane.b = load <4 x float>, ptr @b
  %by_lane.c = load <4 x float>, ptr @c
  %by_lane = call <4 x float> @by_lane(<4 x float> %by_lane.a, <4 x float> %by_lane.b, <4 x float> %by_lane.c)
  store <4 x float> %by_lane, ptr getelementptr ([32 x i8], ptr @results, i64 3)
  %load_splat = call <4 x i32> @load_splat(ptr @a)
  store <4 x i32> %load_splat, ptr getelementptr ([32 x i8], ptr @results, i64 4)
  %choose.a = load <4 x i32>, ptr @a
  %choose.b = load <4 x float>, ptr @b
  %choose.c = load <4 x float>, ptr @c
  %choose = call <4 x i32> @choose(<4 x i32> %choose.a, <4 x float> %choose.b, <4 x float> %choose.c)
  store <4 x i32> %choose, ptr getelementptr ([32 x i8], ptr @results, i64 5)
  %mask_bits.a = load <16 x i8>, ptr @a
  %mask_bits.b = load <16 x i8>, ptr @b
  %mask_bits = call i16 @mask_bits(<16 x i8> %mask_bits.a, <16 x i8> %mask_bits.b)
  store i16 %mask_bits, ptr getelementptr ([32 x i8], ptr @results, i64 6)
  %any_lane.a = load <16 x i8>, ptr @a
  %any_lane.b = load <16 x i8>, ptr @b
  %any_lane = call i8 @any_lane(<16 x i8> %any_lane.a, <16 x i8> %any_lane.b)
  store i8 %any_lane, ptr getelementptr ([32 x i8], ptr @results, i64 7)
  %odd_length.a = load <3 x i64>, ptr @a
  %odd_length.b = load <3 x i64>, ptr @b
  %odd_length = call <3 x i64> @odd_length(<3 x i64> %odd_length.a, <3 x i64> %odd_length.b)
  store <3 x i64> %odd_length, ptr getelementptr ([32 x i8], ptr @results, i64 8)
  %clear_bits.a = load <8 x i16>, ptr @a
  %clear_bits = call <8 x i16> @clear_bits(<8 x i16> %clear_bits.a)
  store <8 x i16> %clear_bits, ptr getelementptr ([32 x i8], ptr @results, i64 9)
  %add_halves.a = load <4 x half>, ptr @a
  %add_halves.b = load <4 x half>, ptr @b
  %add_halves = call <4 x half> @add_halves(<4 x half> %add_halves.a, <4 x half> %add_halves.b)
  store <4 x half> %add_halves, ptr getelementptr ([32 x i8], ptr @results, i64 10)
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
  %is_done = icmp eq i64 %next, 352
  br i1 %is_done, label %done, label %digest

done:
  ret i32 %mixed
}
