; test: opt -passes=loop-idiom,loop-deletion -mcpu=x86-64-v3
; exits: 14
@text = constant [6 x i8] c"hello\00"

define i32 @population(i32 %start) {
entry:
  %none = icmp eq i32 %start, 0
  br i1 %none, label %end, label %loop
loop:
  %x = phi i32 [ %start, %entry ], [ %cleared, %loop ]
  %n = phi i32 [ 0, %entry ], [ %next, %loop ]
  %less = add i32 %x, -1
  %cleared = and i32 %x, %less
  %next = add i32 %n, 1
  %done = icmp eq i32 %cleared, 0
  br i1 %done, label %end, label %loop
end:
  %result = phi i32 [ 0, %entry ], [ %next, %loop ]
  ret i32 %result
}

define i32 @logarithm(i32 %start) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %start, %entry ], [ %half, %loop ]
  %n = phi i32 [ 0, %entry ], [ %next, %loop ]
  %half = lshr i32 %x, 1
  %next = add i32 %n, 1
  %done = icmp ult i32 %x, 2
  br i1 %done, label %end, label %loop
end:
  ret i32 %n
}

; For 0 this never ends, and nothing says that it must.
define i32 @may_not_end(i32 %start) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %start, %entry ], [ %half, %loop ]
  %n = phi i32 [ 0, %entry ], [ %next, %loop ]
  %half = lshr i32 %x, 1
  %next = add i32 %n, 1
  %bit = and i32 %x, 1
  %more = icmp eq i32 %bit, 0
  br i1 %more, label %loop, label %end
end:
  ret i32 %n
}

define i64 @length(ptr %s) {
entry:
  br label %loop
loop:
  %n = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %s, i64 %n
  %c = load i8, ptr %at
  %next = add i64 %n, 1
  %done = icmp eq i8 %c, 0
  br i1 %done, label %end, label %loop
end:
  ret i64 %n
}

define i64 @freestanding(ptr %s) "no-builtins" {
entry:
  br label %loop
loop:
  %n = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %s, i64 %n
  %c = load i8, ptr %at
  %next = add i64 %n, 1
  %done = icmp eq i8 %c, 0
  br i1 %done, label %end, label %loop
end:
  ret i64 %n
}

define i32 @main() {
  %a = call i32 @population(i32 77)
  %b = call i32 @logarithm(i32 37)
  %wide = call i64 @length(ptr @text)
  %c = trunc i64 %wide to i32
  %ab = add i32 %a, %b
  %sum = add i32 %ab, %c
  ret i32 %sum
}
