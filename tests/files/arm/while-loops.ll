; test: llc -mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55
; test: run
; exits: 15
; The test for no iterations becomes part of the hardware loop, which then has to run 0, 1 and 3 times.

@words = global [3 x i32] [i32 2, i32 4, i32 7]

define i32 @total(ptr %p, i32 %count) noinline {
entry:
  %is_none = icmp eq i32 %count, 0
  br i1 %is_none, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %added, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  %word = load i32, ptr %at
  %added = add i32 %sum, %word
  %next = add nuw i32 %i, 1
  %more = icmp ne i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  %result = phi i32 [ 0, %entry ], [ %added, %loop ]
  ret i32 %result
}

define i32 @main() {
  %none = call i32 @total(ptr @words, i32 0)
  %one = call i32 @total(ptr @words, i32 1)
  %all = call i32 @total(ptr @words, i32 3)
  %some = add i32 %none, %one
  %sum = add i32 %some, %all
  ret i32 %sum
}
