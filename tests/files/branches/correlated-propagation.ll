; test: opt -passes=correlated-propagation
; exits: 26

; Only the side where %x is small changes.
define i32 @in_range(i32 %x) {
entry:
  %small = icmp ult i32 %x, 100
  br i1 %small, label %known, label %unknown
known:
  %third = sdiv i32 %x, 3
  %next = add i32 %third, 1
  %masked = and i32 %next, 63
  %fits = icmp slt i32 %masked, 35
  %result = select i1 %fits, i32 %masked, i32 -1
  ret i32 %result
unknown:
  %other = sdiv i32 %x, 3
  ret i32 %other
}

; What two cases say is joined where they meet.
define i32 @cases(i32 %x) {
entry:
  switch i32 %x, label %end [ i32 1, label %one
                              i32 2, label %join ]
one:
  br label %join
join:
  switch i32 %x, label %end [ i32 2, label %two
                              i32 3, label %three ]
two:
  br label %end
three:
  br label %end
end:
  %result = phi i32 [ 0, %entry ], [ 10, %join ], [ %x, %two ], [ 30, %three ]
  ret i32 %result
}

define i1 @was_accessed(ptr %p) {
  store i8 0, ptr %p
  %null = icmp eq ptr %p, null
  ret i1 %null
}

define i1 @null_is_an_address(ptr %p) null_pointer_is_valid {
  store i8 0, ptr %p
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; Equal addresses need not have the same provenance.
@object = global i8 0
define ptr @equal_pointer(ptr %p) {
entry:
  %same = icmp eq ptr %p, @object
  br i1 %same, label %yes, label %no
yes:
  ret ptr %p
no:
  ret ptr null
}

define { i32, i1 } @cannot_overflow(i8 %a) {
  %wide = zext i8 %a to i32
  %sum = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %wide, i32 1)
  ret { i32, i1 } %sum
}

define i64 @narrow_division(i32 %a, i32 %b) {
  %x = zext i32 %a to i64
  %y = zext i32 %b to i64
  %quotient = udiv i64 %x, %y
  ret i64 %quotient
}

define i32 @main() {
  %a = call i32 @in_range(i32 50)
  %b = call i32 @in_range(i32 -9)
  %c = call i32 @cases(i32 1)
  %d = call i32 @cases(i32 2)
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %all = add i32 %ab, %cd
  ret i32 %all
}
