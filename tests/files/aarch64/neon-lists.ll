; test: llc -mtriple=aarch64-linux-gnu -mcpu=cortex-a53
; exits: 12
; Lists that outlive a call, or whose members trade places.

@bytes = global [32 x i8] c"\00\01\02\03\04\05\06\07\08\09\0A\0B\0C\0D\0E\0F\10\11\12\13\14\15\16\17\18\19\1A\1B\1C\1D\1E\1F"

define void @overwrite_vectors() nounwind {
  call void asm sideeffect "movi v0.16b, #9\0A\09movi v1.16b, #9", "~{v0},~{v1}"()
  ret void
}

define void @spilled(ptr %p) nounwind {
  %pair = call { <16 x i8>, <16 x i8> } @llvm.aarch64.neon.ld2.v16i8.p0(ptr %p)
  call void @overwrite_vectors()
  %even = extractvalue { <16 x i8>, <16 x i8> } %pair, 0
  %odd = extractvalue { <16 x i8>, <16 x i8> } %pair, 1
  call void @llvm.aarch64.neon.st1x2.v16i8.p0(<16 x i8> %even, <16 x i8> %odd, ptr %p)
  ret void
}

define <8 x i8> @in_place(<16 x i8> %low, <16 x i8> %high, <8 x i8> %indices) nounwind {
  %found = call <8 x i8> @llvm.aarch64.neon.tbl2.v8i8(<16 x i8> %low, <16 x i8> %high, <8 x i8> %indices)
  ret <8 x i8> %found
}

define <8 x i8> @swapped(<16 x i8> %high, <16 x i8> %low, <8 x i8> %indices) nounwind {
  %found = call <8 x i8> @llvm.aarch64.neon.tbl2.v8i8(<16 x i8> %low, <16 x i8> %high, <8 x i8> %indices)
  ret <8 x i8> %found
}

define void @steps_its_pointers(ptr %to, ptr %from, i64 %n) nounwind {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %in = getelementptr inbounds [32 x i8], ptr %from, i64 %i
  %pair = call { <16 x i8>, <16 x i8> } @llvm.aarch64.neon.ld2.v16i8.p0(ptr %in)
  %even = extractvalue { <16 x i8>, <16 x i8> } %pair, 0
  %odd = extractvalue { <16 x i8>, <16 x i8> } %pair, 1
  %out = getelementptr inbounds [32 x i8], ptr %to, i64 %i
  call void @llvm.aarch64.neon.st2.v16i8.p0(<16 x i8> %even, <16 x i8> %odd, ptr %out)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i32 @main() nounwind {
  call void @steps_its_pointers(ptr @bytes, ptr @bytes, i64 1)
  call void @spilled(ptr @bytes)
  %even = load <16 x i8>, ptr @bytes, align 1
  %odd = load <16 x i8>, ptr getelementptr (i8, ptr @bytes, i64 16), align 1
  %sixes = call <8 x i8> @in_place(<16 x i8> %even, <16 x i8> %odd, <8 x i8> splat (i8 3))
  %twelves = call <8 x i8> @swapped(<16 x i8> %odd, <16 x i8> %even, <8 x i8> %sixes)
  %first = extractelement <8 x i8> %twelves, i64 0
  %result = zext i8 %first to i32
  ret i32 %result
}
