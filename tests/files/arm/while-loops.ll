; test: llc -mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55
; test: run
; exits: 17
; The test for no iterations becomes part of the hardware loop, which then has to run 0, 1 and 3 times.

@words = global [3 x i32] [i32 2, i32 4, i32 7]

define void @increment(ptr %start, i32 %count) noinline {
entry:
  call void @settle()
  %is_none = icmp eq i32 %count, 0
  br i1 %is_none, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %start, i32 %i
  %word = load i32, ptr %at
  %greater = add i32 %word, 1
  store i32 %greater, ptr %at
  %next = add nuw i32 %i, 1
  %more = icmp ne i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A call of this makes its caller save lr before the test.
define void @settle() noinline {
  ret void
}

define i32 @main() {
  call void @increment(ptr @words, i32 0)
  call void @increment(ptr @words, i32 1)
  call void @increment(ptr @words, i32 3)
  %first = load i32, ptr @words
  %second = load i32, ptr getelementptr (i32, ptr @words, i32 1)
  %third = load i32, ptr getelementptr (i32, ptr @words, i32 2)
  %some = add i32 %first, %second
  %sum = add i32 %some, %third
  ret i32 %sum
}
