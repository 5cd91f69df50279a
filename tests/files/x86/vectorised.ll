; test: llc
; test: llc -mcpu=x86-64-v3
; exits: 72
@bytes = global [16 x i8] c"\00\01\02\03\04\05\06\07\08\09\0A\0B\0C\0D\0E\FF"

; Only the total of the lanes is read, so `psadbw` may add to any of them.
define i32 @distances(ptr %a, ptr %b, i64 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sums = phi <8 x i32> [ zeroinitializer, %entry ], [ %added, %loop ]
  %p = getelementptr i8, ptr %a, i64 %i
  %q = getelementptr i8, ptr %b, i64 %i
  %x = load <8 x i8>, ptr %p, align 1
  %y = load <8 x i8>, ptr %q, align 1
  %wide.x = zext <8 x i8> %x to <8 x i32>
  %wide.y = zext <8 x i8> %y to <8 x i32>
  %difference = sub <8 x i32> %wide.x, %wide.y
  %distance = call <8 x i32> @llvm.abs.v8i32(<8 x i32> %difference, i1 true)
  %added = add <8 x i32> %distance, %sums
  %next = add i64 %i, 8
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  %total = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %added)
  ret i32 %total
}

define i32 @lanes_are_read_too(<4 x i16> %a, <4 x i16> %b, <4 x i32> %sums, ptr %out) {
  %x = sext <4 x i16> %a to <4 x i32>
  %y = sext <4 x i16> %b to <4 x i32>
  %product = mul <4 x i32> %x, %y
  %added = add <4 x i32> %product, %sums
  store <4 x i32> %added, ptr %out
  %total = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %added)
  ret i32 %total
}

define <16 x i8> @clamp(<16 x i32> %x) {
  %raised = call <16 x i32> @llvm.smax.v16i32(<16 x i32> %x, <16 x i32> zeroinitializer)
  %clamped = call <16 x i32> @llvm.umin.v16i32(<16 x i32> %raised, <16 x i32> splat (i32 255))
  %result = trunc <16 x i32> %clamped to <16 x i8>
  ret <16 x i8> %result
}

define <4 x float> @fused(<4 x float> %a, <4 x float> %b, <4 x float> %c) {
  %product = fmul contract <4 x float> %a, %b
  %result = fsub contract <4 x float> %c, %product
  ret <4 x float> %result
}

define <4 x float> @not_fused(<4 x float> %a, <4 x float> %b, <4 x float> %c) {
  %product = fmul <4 x float> %a, %b
  %result = fsub contract <4 x float> %c, %product
  ret <4 x float> %result
}

define void @copy_where_negative(ptr %to, ptr %from, <4 x i32> %x) {
  %mask = icmp slt <4 x i32> %x, zeroinitializer
  %value = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %from, <4 x i1> %mask, <4 x i32> poison)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %value, ptr align 4 %to, <4 x i1> %mask)
  ret void
}

define <4 x float> @look_up(ptr %table, <4 x i32> %index) {
  %addresses = getelementptr float, ptr %table, <4 x i32> %index
  %result = call <4 x float> @llvm.masked.gather.v4f32.v4p0(<4 x ptr> align 4 %addresses, <4 x i1> splat (i1 true), <4 x float> poison)
  ret <4 x float> %result
}

define <8 x float> @second_of_three(ptr %records) {
  %all = load <24 x float>, ptr %records, align 4
  %field = shufflevector <24 x float> %all, <24 x float> poison, <8 x i32> <i32 1, i32 4, i32 7, i32 10, i32 13, i32 16, i32 19, i32 22>
  ret <8 x float> %field
}

; 7 * 8 + 248, in one byte, + 24
define i32 @main() {
  %high = getelementptr i8, ptr @bytes, i64 8
  %total = call i32 @distances(ptr @bytes, ptr %high, i64 8)
  %low = and i32 %total, 255
  %code = add i32 %low, 24
  ret i32 %code
}
