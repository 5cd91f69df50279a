; test: llc -mcpu=x86-64
; test: llc -O0 -mtriple=arm64-apple-macosx14 -mcpu=apple-m1
; exits: 27
@words = global [6 x i32] [i32 1, i32 1, i32 1, i32 1, i32 1, i32 1]

define void @fill(ptr %at, i32 %value, i64 %count) {
  call void @llvm.experimental.memset.pattern.p0.i32.i64(ptr align 4 %at, i32 %value, i64 %count, i1 false)
  ret void
}

; Three words are filled, and a count of zero fills none.
define i32 @main() {
  call void @fill(ptr getelementptr (i32, ptr @words, i64 1), i32 8, i64 3)
  call void @fill(ptr @words, i32 50, i64 0)
  %all = load <6 x i32>, ptr @words, align 4
  %sum = call i32 @llvm.vector.reduce.add.v6i32(<6 x i32> %all)
  ret i32 %sum
}
