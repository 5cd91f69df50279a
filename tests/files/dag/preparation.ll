; test: llc -stop-after=codegenprepare
define i32 @sinks(ptr %p, i32 %x, i32 %y) {
entry:
  %field = getelementptr i8, ptr %p, i64 8
  %small = icmp ult i32 %x, 10
  %odd = icmp ne i32 %y, 0
  %both = and i1 %small, %odd
  br i1 %both, label %read, label %call
read:
  %value = load i32, ptr %field
  br label %end
call:
  %result = tail call i32 @other()
  br label %end
end:
  %r = phi i32 [ %value, %read ], [ %result, %call ]
  ret i32 %r
}

define double @may_set_errno(double %x) {
  %root = call double @sqrt(double %x)
  ret double %root
}

declare i32 @other()
declare double @sqrt(double)
