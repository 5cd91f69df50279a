; test: check --strict
; No target here refines its source. Each is refuted, or is unknown for a reason that names the difference.

@g = global i32 0
@slot = global ptr null
@declared = external global i16
@first = internal unnamed_addr constant i8 7
@second = internal constant i8 7
@absolute = external global i8, !absolute_symbol !{i64 0, i64 256}
@vtable = constant [4 x ptr] zeroinitializer

declare void @any()
declare void @use(ptr)
declare ptr @find(ptr) nounwind willreturn memory(argmem: read)
declare i32 @pure(i32) nounwind willreturn memory(none)
declare i32 @vote() convergent nounwind willreturn memory(none)
declare void @throws(i32) willreturn memory(none)
declare i64 @strlen(ptr)
declare void @sets_errno() nounwind willreturn memory(errnomem: write)
declare i32 @setjmp(ptr) returns_twice
declare i32 @llvm.amdgcn.readfirstlane.i32(i32) nounwind willreturn memory(none)
declare i64 @llvm.read_register.i64(metadata)

define void @src_unheard_of() {
  ret void
}
define void @tgt_unheard_of() "unheard-of" {
  ret void
}

define void @src_convention() {
  ret void
}
define fastcc void @tgt_convention() {
  ret void
}

define void @src_byval_size(ptr byval(i32) %p) {
  ret void
}
define void @tgt_byval_size(ptr byval(i64) %p) {
  ret void
}

define void @src_nest(ptr %p) {
  call void @use(ptr nest %p)
  ret void
}
define void @tgt_nest(ptr %p) {
  call void @use(ptr %p)
  ret void
}

define void @src_musttail() {
  musttail call void @any()
  ret void
}
define void @tgt_musttail() {
  call void @any()
  ret void
}

define void @src_denormals() {
  call void @any()
  ret void
}
define void @tgt_denormals() "denormal-fp-math"="preserve-sign" {
  call void @any()
  ret void
}

define ptr @src_allocsize(ptr %f) {
  %p = call ptr %f(i64 1, i64 2) allocsize(0)
  ret ptr %p
}
define ptr @tgt_allocsize(ptr %f) {
  %p = call ptr %f(i64 1, i64 2) allocsize(1)
  ret ptr %p
}

define ptr @src_pure_promise(ptr %p) {
  %q = call  ptr @find(ptr %p)
  ret ptr %q
}
define ptr @tgt_pure_promise(ptr %p) {
  %q = call noalias ptr @find(ptr %p)
  ret ptr %q
}

define void @src_returned(i32 %x) {
  call i32 @pure(i32 noundef %x)
  ret void
}
define void @tgt_returned(i32 %x) {
  call i32 @pure(i32 noundef returned %x)
  ret void
}

define void @src_errno_promise() {
  call void @any()
  ret void
}
define void @tgt_errno_promise() {
  call void @any() memory(readwrite, errnomem: none)
  ret void
}

define void @src_partial_captures(ptr %p) {
  call void @use(ptr captures(address) %p)
  ret void
}
define void @tgt_partial_captures(ptr %p) {
  call void @use(ptr captures(address_is_null) %p)
  ret void
}

define i8 @src_own_captures(ptr %p) {
  %a = ptrtoaddr ptr %p to i64
  %r = trunc i64 %a to i8
  ret i8 %r
}
define i8 @tgt_own_captures(ptr captures(provenance) %p) {
  %a = ptrtoaddr ptr %p to i64
  %r = trunc i64 %a to i8
  ret i8 %r
}

define void @src_stored_provenance(ptr %p) {
  store ptr %p, ptr @slot
  ret void
}
define void @tgt_stored_provenance(ptr captures(address) %p) {
  store ptr %p, ptr @slot
  ret void
}

define void @src_noalias_with_call(ptr %p) {
  store i8 0, ptr %p
  call void @any()
  ret void
}
define void @tgt_noalias_with_call(ptr noalias %p) {
  store i8 0, ptr %p
  call void @any()
  ret void
}

define void @src_intrinsic_promise(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)
  ret void
}
define void @tgt_intrinsic_promise(ptr %p) {
  call void @llvm.memset.p0.i64(ptr readonly %p, i8 0, i64 4, i1 false)
  ret void
}

define i8 @src_intrinsic_noreturn(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %r
}
define i8 @tgt_intrinsic_noreturn(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x) noreturn
  ret i8 %r
}

define void @src_tail_intrinsic() {
  %a = alloca i32
  call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 4, i1 false)
  ret void
}
define void @tgt_tail_intrinsic() {
  %a = alloca i32
  tail call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 4, i1 false)
  ret void
}

define void @src_byval_written(ptr byval(i32) %p) {
  store i32 0, ptr %p
  ret void
}
define void @tgt_byval_written(ptr byval(i32) %p) memory(read) {
  store i32 0, ptr %p
  ret void
}

define void @src_struct_tags(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 false)
  ret void
}
define void @tgt_struct_tags(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 false), !tbaa.struct !{}
  ret void
}

define float @src_accuracy(float %x) {
  %r = fdiv float 1.0, %x, !fpmath !{float 1.0}
  ret float %r
}
define float @tgt_accuracy(float %x) {
  %r = fdiv float 1.0, %x, !fpmath !{float 4.0}
  ret float %r
}

define void @src_branch_metadata() {
  br label %next
next:
  ret void
}
define void @tgt_branch_metadata() {
  br label %next, !unheard.of !{}
next:
  ret void
}

define i64 @src_register() {
  %r = call i64 @llvm.read_register.i64(metadata !{!"rsp"})
  ret i64 %r
}
define i64 @tgt_register() {
  %r = call i64 @llvm.read_register.i64(metadata !{!"rbp"})
  ret i64 %r
}

define ptr @src_inrange() {
  ret ptr getelementptr (i8, ptr @vtable, i64 8)
}
define ptr @tgt_inrange() {
  ret ptr getelementptr inrange(0, 8) (i8, ptr @vtable, i64 8)
}

define void @src_bundle() {
  call void @any()
  ret void
}
define void @tgt_bundle() {
  call void @any() [ "deopt"() ]
  ret void
}

define void @src_kept_captures(ptr captures(none) %p) {
  store ptr poison, ptr @slot
  ret void
}
define void @tgt_kept_captures(ptr captures(none) %p) {
  store ptr %p, ptr @slot
  ret void
}

define i32 @src_kept_licence(float %x) "no-nans-fp-math"="true" {
  ret i32 0
}
define i32 @tgt_kept_licence(float %x) "no-nans-fp-math"="true" {
  %n = fcmp olt float %x, %x
  %r = zext i1 %n to i32
  ret i32 %r
}

define void @src_kept_initializes(ptr noundef initializes((0, 1)) %p) {
  store i8 1, ptr %p
  ret void
}
define void @tgt_kept_initializes(ptr noundef initializes((0, 1)) %p) {
  %v = load i8, ptr %p
  %f = freeze i8 %v
  %c = icmp eq i8 %f, 1
  br i1 %c, label %done, label %set
set:
  store i8 1, ptr %p
  br label %done
done:
  ret void
}

define void @src_no_builtins(ptr %p) "no-builtins" {
  call i64 @strlen(ptr @nothing)
  ret void
}
define void @tgt_no_builtins(ptr %p) "no-builtins" {
  ret void
}
@nothing = constant i8 0

define i32 @src_returns_twice(ptr %p) {
  %a = alloca i32
  store i32 0, ptr %a
  call i32 @setjmp(ptr %p)
  %r = load i32, ptr %a
  ret i32 %r
}
define i32 @tgt_returns_twice(ptr %p) {
  call i32 @setjmp(ptr %p)
  ret i32 0
}

define i32 @src_split_vote(i1 noundef %c, i32 noundef %v) {
  %x = call i32 @vote()
  ret i32 %x
}
define i32 @tgt_split_vote(i1 noundef %c, i32 noundef %v) {
  br i1 %c, label %a, label %b
a:
  %x = call i32 @vote()
  ret i32 %x
b:
  %y = call i32 @vote()
  ret i32 %y
}

define i32 @src_split_lanes(i1 noundef %c, i32 noundef %v) {
  %x = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %v)
  ret i32 %x
}
define i32 @tgt_split_lanes(i1 noundef %c, i32 noundef %v) {
  br i1 %c, label %a, label %b
a:
  %x = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %v)
  ret i32 %x
b:
  %y = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %v)
  ret i32 %y
}

define void @src_store_past_throw() {
  store i32 1, ptr @g
  call void @throws(i32 0)
  ret void
}
define void @tgt_store_past_throw() {
  call void @throws(i32 0)
  store i32 1, ptr @g
  ret void
}

define void @src_order_of_throws() {
  call void @throws(i32 0)
  call void @throws(i32 1)
  ret void
}
define void @tgt_order_of_throws() {
  call void @throws(i32 1)
  call void @throws(i32 0)
  ret void
}

define void @src_escaped_and_dead() {
  %a = alloca i32
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @use(ptr %a)
  call void @any()
  call void @llvm.lifetime.end.p0(ptr %a)
  ret void
}
define void @tgt_escaped_and_dead() {
  %a = alloca i32
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @use(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @any()
  ret void
}

define i32 @src_tail_sees_globals() {
  %a = alloca i32
  call void @use(ptr %a)
  store i32 1, ptr @g
  tail call void @any()
  %r = load i32, ptr @g
  ret i32 %r
}
define i32 @tgt_tail_sees_globals() {
  %a = alloca i32
  call void @use(ptr %a)
  store i32 1, ptr @g
  tail call void @any()
  ret i32 1
}

define i32 @src_callee_sees_locals() memory(inaccessiblemem: readwrite) {
  %a = alloca i32
  call void @use(ptr %a)
  store i32 1, ptr %a
  call void @any()
  %r = load i32, ptr %a
  ret i32 %r
}
define i32 @tgt_callee_sees_locals() memory(inaccessiblemem: readwrite) {
  %a = alloca i32
  call void @use(ptr %a)
  store i32 1, ptr %a
  call void @any()
  ret i32 1
}

define i8 @src_based_on_result(ptr noalias %p) {
  store i8 1, ptr %p
  %q = call ptr @find(ptr %p)
  store i8 2, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_based_on_result(ptr noalias %p) {
  store i8 1, ptr %p
  %q = call ptr @find(ptr %p)
  store i8 2, ptr %q
  ret i8 1
}

define i8 @src_read_back(ptr writeonly %p) {
  store i8 1, ptr %p
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_read_back(ptr writeonly %p) {
  store i8 1, ptr %p
  ret i8 2
}

define i8 @src_stored_for_a_while(ptr captures(none) %p) {
  store ptr %p, ptr @slot
  store ptr null, ptr @slot
  ret i8 1
}
define i8 @tgt_stored_for_a_while(ptr captures(none) %p) {
  store ptr null, ptr @slot
  ret i8 2
}

define i32 @src_errno(ptr %p) {
  store i32 0, ptr %p
  call void @sets_errno()
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_errno(ptr %p) {
  store i32 0, ptr %p
  call void @sets_errno()
  ret i32 0
}

define void @src_larger_than_declared() {
  store i32 1, ptr @declared, align 2
  ret void
}
define void @tgt_larger_than_declared() {
  ret void
}

define i1 @src_merged() {
  ret i1 true
}
define i1 @tgt_merged() {
  %r = icmp ne ptr @first, @second
  ret i1 %r
}

define i1 @src_absolute() {
  %r = icmp eq ptr @absolute, null
  ret i1 %r
}
define i1 @tgt_absolute() {
  ret i1 false
}

define i8 @src_code() {
  %r = load i8, ptr getelementptr (i8, ptr @any, i64 -4)
  ret i8 %r
}
define i8 @tgt_code() {
  ret i8 0
}

define void @src_other_lane(ptr %p) {
  store <8 x i1> <i1 poison, i1 0, i1 0, i1 0, i1 0, i1 0, i1 0, i1 0>, ptr %p
  ret void
}
define void @tgt_other_lane(ptr %p) {
  store i8 poison, ptr %p
  ret void
}
