; test: opt -passes=licm
; test: opt -passes=dse
; test: opt -passes=early-cse
; exits: 0
; `exit` runs a handler that prints the counter, so every store before a call that may not return counts.
@total = global i32 0
@format = constant [4 x i8] c"%d\0A\00"

declare i32 @atexit(ptr)
declare void @exit(i32) nounwind
declare i32 @printf(ptr, ...)
declare void @tick() nounwind willreturn
declare void @log() nounwind memory(inaccessiblemem: write)
declare i32 @setjmp(ptr) returns_twice
declare noalias ptr @allocate()

define void @report() {
  %v = load i32, ptr @total
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret void
}

define void @poll(i32 %i) nounwind {
  %last = icmp eq i32 %i, 41
  br i1 %last, label %leave, label %stay
leave:
  call void @exit(i32 0)
  unreachable
stay:
  ret void
}

define void @count(ptr noalias %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %p
  call void @poll(i32 %i)
  store i32 -1, ptr %p
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @writes_only_elsewhere(ptr %p) {
  store i32 1, ptr %p
  call void @log()
  store i32 2, ptr %p
  ret void
}

define void @call_that_returns(ptr noalias %p) {
  store i32 1, ptr %p
  call void @tick()
  store i32 2, ptr %p
  ret void
}

define i32 @lands_here_again(ptr %buffer) {
  %p = call ptr @allocate()
  %again = call i32 @setjmp(ptr %buffer)
  %first = icmp eq i32 %again, 0
  br i1 %first, label %go, label %back
go:
  store i32 1, ptr %p
  call void @log()
  ret i32 0
back:
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @main() {
  call i32 @atexit(ptr @report)
  call void @count(ptr @total)
  ret i32 1
}
