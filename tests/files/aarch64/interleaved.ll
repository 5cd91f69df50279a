; test: llc -mtriple=aarch64-linux-gnu -mcpu=cortex-a53
; exits: 33

@numbers = global [16 x i32] [i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15]

define <2 x i32> @three_members(ptr %p) nounwind {
  %all = load <6 x i32>, ptr %p, align 4
  %a = shufflevector <6 x i32> %all, <6 x i32> poison, <2 x i32> <i32 0, i32 3>
  %c = shufflevector <6 x i32> %all, <6 x i32> poison, <2 x i32> <i32 5, i32 2>
  %sum = add <2 x i32> %a, %c
  ret <2 x i32> %sum
}

define void @members_of_two_registers(ptr %p) nounwind {
  %all = load <16 x i32>, ptr %p, align 4
  %members = call { <8 x i32>, <8 x i32> } @llvm.vector.deinterleave2.v16i32(<16 x i32> %all)
  %a = extractvalue { <8 x i32>, <8 x i32> } %members, 0
  %b = extractvalue { <8 x i32>, <8 x i32> } %members, 1
  %sum = add <8 x i32> %a, %b
  %new = call <16 x i32> @llvm.vector.interleave2.v16i32(<8 x i32> %sum, <8 x i32> %b)
  store <16 x i32> %new, ptr %p, align 4
  ret void
}

define void @four_members(ptr %p, <2 x i32> %a, <2 x i32> %b, <2 x i32> %c) nounwind {
  %all = call <8 x i32> @llvm.vector.interleave4.v8i32(<2 x i32> %a, <2 x i32> %b, <2 x i32> %c, <2 x i32> splat (i32 7))
  store <8 x i32> %all, ptr %p, align 4
  ret void
}

define <4 x i32> @volatile(ptr %p) nounwind {
  %all = load volatile <8 x i32>, ptr %p, align 4
  %a = shufflevector <8 x i32> %all, <8 x i32> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  ret <4 x i32> %a
}

define <4 x i32> @also_read_whole(ptr %p, ptr %q) nounwind {
  %all = load <8 x i32>, ptr %p, align 4
  store <8 x i32> %all, ptr %q, align 4
  %a = shufflevector <8 x i32> %all, <8 x i32> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  ret <4 x i32> %a
}

define void @not_in_turn(ptr %p, <4 x i32> %a, <4 x i32> %b) nounwind {
  %all = shufflevector <4 x i32> %a, <4 x i32> %b, <8 x i32> <i32 0, i32 4, i32 1, i32 5, i32 6, i32 2, i32 3, i32 7>
  store <8 x i32> %all, ptr %p, align 4
  ret void
}

define i32 @main() nounwind {
  call void @members_of_two_registers(ptr @numbers)
  ; 17 9 21 11 25 13 gives 17 + 13 and 11 + 21.
  %sums = call <2 x i32> @three_members(ptr getelementptr (i32, ptr @numbers, i64 8))
  call void @four_members(ptr @numbers, <2 x i32> zeroinitializer, <2 x i32> %sums, <2 x i32> splat (i32 1))
  %b = load i32, ptr getelementptr (i32, ptr @numbers, i64 5)
  %c = load i32, ptr getelementptr (i32, ptr @numbers, i64 2)
  %result = add i32 %b, %c
  ret i32 %result
}
