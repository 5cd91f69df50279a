; test: llc -mcpu=neoverse-n1
; exits: 0
; Each access finds the place that plain arithmetic does.

@memory = global [4300000 x i32] zeroinitializer, align 16

define void @scaled(ptr %p) nounwind {
  %at = getelementptr i8, ptr %p, i64 32760
  store i64 7, ptr %at, align 1
  ret void
}

define void @unscaled(ptr %p) nounwind {
  %at = getelementptr i8, ptr %p, i64 -255
  store i64 7, ptr %at, align 1
  ret void
}

define void @far(ptr %p) nounwind {
  %at = getelementptr i8, ptr %p, i64 20000
  store i32 7, ptr %at, align 1
  ret void
}

define void @far_and_odd(ptr %p) nounwind {
  %at = getelementptr i8, ptr %p, i64 20481
  store i32 7, ptr %at, align 1
  ret void
}

define void @beyond_additions(ptr %p) nounwind {
  %at = getelementptr i8, ptr %p, i64 16781313
  store i32 7, ptr %at, align 1
  ret void
}

define void @signed_index(ptr %p, i32 %i) nounwind {
  %index = sext i32 %i to i64
  %at = getelementptr i32, ptr %p, i64 %index
  store i32 7, ptr %at
  ret void
}

define void @unsigned_index(ptr %p, i32 %i) nounwind {
  %index = zext i32 %i to i64
  %at = getelementptr i32, ptr %p, i64 %index
  store i32 7, ptr %at
  ret void
}

define void @other_scale(ptr %p, i32 %i) nounwind {
  %index = sext i32 %i to i64
  %at = getelementptr i64, ptr %p, i64 %index
  store i32 7, ptr %at
  ret void
}

define i32 @differs(ptr %p, i64 %offset) nounwind {
  %at = getelementptr i8, ptr %p, i64 %offset
  %found = load i32, ptr %at, align 1
  %r = xor i32 %found, 7
  ret i32 %r
}

define i32 @main() nounwind {
  %p = getelementptr i8, ptr @memory, i64 4096
  call void @scaled(ptr %p)
  %scaled = call i32 @differs(ptr %p, i64 32760)
  %scaled.any = or i32 %scaled, 0
  call void @unscaled(ptr %p)
  %unscaled = call i32 @differs(ptr %p, i64 -255)
  %unscaled.any = or i32 %unscaled, %scaled.any
  call void @far(ptr %p)
  %far = call i32 @differs(ptr %p, i64 20000)
  %far.any = or i32 %far, %unscaled.any
  call void @far_and_odd(ptr %p)
  %far_and_odd = call i32 @differs(ptr %p, i64 20481)
  %far_and_odd.any = or i32 %far_and_odd, %far.any
  call void @beyond_additions(ptr %p)
  %beyond_additions = call i32 @differs(ptr %p, i64 16781313)
  %beyond_additions.any = or i32 %beyond_additions, %far_and_odd.any
  call void @signed_index(ptr %p, i32 -9)
  %signed_index = call i32 @differs(ptr %p, i64 -36)
  %signed_index.any = or i32 %signed_index, %beyond_additions.any
  call void @unsigned_index(ptr %p, i32 9)
  %unsigned_index = call i32 @differs(ptr %p, i64 36)
  %unsigned_index.any = or i32 %unsigned_index, %signed_index.any
  call void @other_scale(ptr %p, i32 9)
  %other_scale = call i32 @differs(ptr %p, i64 72)
  %other_scale.any = or i32 %other_scale, %unsigned_index.any
  ret i32 %other_scale.any
}
