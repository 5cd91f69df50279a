; test: opt -Os
; test: opt -Oz
; exits: 10
; -Oz does not copy a loop's test.
define i32 @walk(ptr %p) noinline {
entry:
  br label %test
test:
  %at = phi ptr [ %p, %entry ], [ %next, %step ]
  %sum = phi i32 [ 0, %entry ], [ %more, %step ]
  %end = icmp eq ptr %at, null
  br i1 %end, label %done, label %step
step:
  %next = load ptr, ptr %at
  %more = add i32 %sum, 10
  br label %test
done:
  ret i32 %sum
}

@last = global ptr null

define i32 @main() {
  %r = call i32 @walk(ptr @last)
  ret i32 %r
}
