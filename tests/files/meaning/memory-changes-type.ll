; test: opt -passes=early-cse,dse
; test: opt -passes=dse,dse
; test: opt -passes=instcombine,gvn,memcpyopt,dse
; exits: 37
; A store gives memory its type. Each function is called with two names for one cell.
@cell = global i32 0
@copy = global [1 x i32] zeroinitializer

define i32 @same_bits_at_another_type(ptr %p, ptr %q) {
  store i32 7, ptr %p, !tbaa !4
  store i32 7, ptr %p, !tbaa !5
  %v = load i32, ptr %q, !tbaa !5
  store i32 9, ptr %p, !tbaa !4
  ret i32 %v
}

define i32 @stored_back_at_another_type(ptr %p, ptr %q, ptr %r) {
  store i32 5, ptr %p, !tbaa !4
  %old = load i32, ptr %q, !tbaa !4
  store i32 %old, ptr %q, !tbaa !5
  %v = load i32, ptr %r, !tbaa !5
  store i32 9, ptr %p, !tbaa !4
  ret i32 %v
}

define void @restored_after_another_type(ptr %p, ptr %q) {
  %old = load i32, ptr %p, !tbaa !4
  store i32 1, ptr %q, !tbaa !5
  store i32 %old, ptr %p, !tbaa !4
  ret void
}

define void @read_before_another_type(ptr %p, ptr %q, ptr noalias %to) {
  %old = load [1 x i32], ptr %p, !tbaa !4
  store i32 1, ptr %q, !tbaa !5
  store [1 x i32] %old, ptr %to
  ret void
}

define i32 @one_load_for_two(ptr %p) {
  %a = load i32, ptr %p, !tbaa !4
  %b = load i32, ptr %p, !tbaa !5
  %c = load float, ptr %p
  %d = fptosi float %c to i32
  %sum = mul i32 %a, %b
  %all = add i32 %sum, %d
  ret i32 %all
}

define void @same_type_still_goes(ptr %p) {
  %old = load i32, ptr %p, !tbaa !4
  store i32 %old, ptr %p, !tbaa !4
  ret void
}

define i32 @main() {
  %a = call i32 @same_bits_at_another_type(ptr @cell, ptr @cell)
  %b = call i32 @stored_back_at_another_type(ptr @cell, ptr @cell, ptr @cell)
  call void @restored_after_another_type(ptr @cell, ptr @cell)
  call void @read_before_another_type(ptr @cell, ptr @cell, ptr @copy)
  %c = load i32, ptr @copy
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  %r = add i32 %abc, 16
  ret i32 %r
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"enum", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
