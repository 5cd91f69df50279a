; test: opt
; What a function loses when it is cut out of its module is assumed, and named in warnings.
define i32 @f(ptr %p) #0 {
  %old = load i32, ptr @counter, align 4, !tbaa !5
  %again = call i32 @setjmp(ptr %p) #1
  %sum = add i32 %old, %again
  ret i32 %sum
}
