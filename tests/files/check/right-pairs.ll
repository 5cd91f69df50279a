; test: check --strict
; Each target refines its source, though both have what the checker has no exact model of.

@declared = external global [2 x i32]
@vtable = constant [4 x ptr] zeroinitializer

declare void @any()
declare void @use(ptr)
declare ptr @find(ptr) nounwind willreturn memory(argmem: read)
declare i32 @pure(i32) nounwind willreturn memory(none)
declare i32 @vote() convergent nounwind willreturn memory(none)
declare void @throws(i32) willreturn memory(none)
declare i64 @strlen(ptr)

define i32 @src_as_clang_writes(i32 noundef %x) mustprogress nounwind sspstrong uwtable "frame-pointer"="all" "no-trapping-math"="true" "target-features"="+sse2" {
  call void @any(), !srcloc !{i64 1}
  %r = add i32 %x, 0
  ret i32 %r
}
define i32 @tgt_as_clang_writes(i32 noundef %x) mustprogress nounwind sspstrong uwtable "frame-pointer"="all" "no-trapping-math"="true" "target-features"="+sse2" {
  call void @any(), !srcloc !{i64 1}
  ret i32 %x
}

define i32 @src_convergent(i1 noundef %c, i32 %x) convergent {
  br i1 %c, label %a, label %b
a:
  call i32 @vote()
  br label %b
b:
  %r = add i32 %x, 0
  ret i32 %r
}
define i32 @tgt_convergent(i1 noundef %c, i32 %x) convergent {
  br i1 %c, label %a, label %b
a:
  call i32 @vote()
  br label %b
b:
  ret i32 %x
}

define i32 @src_settings(ptr nest %p, i32 signext %x) {
  call void @use(ptr sret(i32) %p) nosync
  %r = add i32 %x, 0
  ret i32 %r
}
define i32 @tgt_settings(ptr nest %p, i32 signext %x) {
  call void @use(ptr sret(i32) %p) nosync
  ret i32 %x
}

define i32 @src_captures(ptr captures(none) %p, i32 %x) {
  %a = alloca ptr
  store ptr %p, ptr %a
  call void @use(ptr captures(none) %p)
  %r = add i32 %x, 0
  ret i32 %r
}
define i32 @tgt_captures(ptr captures(none) %p, i32 %x) {
  %a = alloca ptr
  store ptr %p, ptr %a
  call void @use(ptr captures(none) %p)
  ret i32 %x
}

define i32 @src_initializes(ptr writeonly initializes((0, 8)) %p, i32 %x) {
  store i64 0, ptr %p
  %r = add i32 %x, 0
  ret i32 %r
}
define i32 @tgt_initializes(ptr writeonly initializes((0, 8)) %p, i32 %x) {
  store i64 0, ptr %p
  ret i32 %x
}

define i32 @src_accuracy(float %y, ptr %p, i32 %x) {
  %q = fdiv float 1.0, %y, !fpmath !{float 2.5}
  store float %q, ptr %p
  %r = add i32 %x, 0
  ret i32 %r
}
define i32 @tgt_accuracy(float %y, ptr %p, i32 %x) {
  %q = fdiv float 1.0, %y, !fpmath !{float 2.5}
  store float %q, ptr %p
  ret i32 %x
}

define i32 @src_licence(float %y, ptr %p, i32 %x) "no-nans-fp-math"="true" {
  %q = fadd nnan float 1.0, %y
  store float %q, ptr %p
  %r = add i32 %x, 0
  ret i32 %r
}
define i32 @tgt_licence(float %y, ptr %p, i32 %x) "no-nans-fp-math"="true" {
  %q = fadd nnan float 1.0, %y
  store float %q, ptr %p
  ret i32 %x
}

define i32 @src_inrange(ptr %p, i32 %x) {
  store ptr getelementptr inrange(-8, 8) (i8, ptr @vtable, i64 8), ptr %p
  %r = add i32 %x, 0
  ret i32 %r
}
define i32 @tgt_inrange(ptr %p, i32 %x) {
  store ptr getelementptr inrange(-8, 8) (i8, ptr @vtable, i64 8), ptr %p
  ret i32 %x
}

define i32 @src_throws(ptr %p, i32 %x) {
  store i8 1, ptr %p
  call void @throws(i32 0)
  store i8 2, ptr %p
  %r = add i32 %x, 0
  ret i32 %r
}
define i32 @tgt_throws(ptr %p, i32 %x) {
  store i8 1, ptr %p
  call void @throws(i32 0)
  store i8 2, ptr %p
  ret i32 %x
}

define i32 @src_declared(i64 noundef %i, i32 %x) {
  %p = getelementptr inbounds i32, ptr @declared, i64 %i
  store i32 1, ptr %p
  %r = add i32 %x, 0
  ret i32 %r
}
define i32 @tgt_declared(i64 noundef %i, i32 %x) {
  %p = getelementptr inbounds i32, ptr @declared, i64 %i
  store i32 1, ptr %p
  ret i32 %x
}

define void @src_dropped(ptr %p) {
  call void @use(ptr noalias %p)
  ret void
}
define void @tgt_dropped(ptr %p) {
  call void @use(ptr %p)
  ret void
}

define i8 @src_dropped_metadata(ptr %p) {
  %r = load i8, ptr %p, !unheard.of !{}
  ret i8 %r
}
define i8 @tgt_dropped_metadata(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}

define void @src_poison_bit(ptr %p) {
  store i1 poison, ptr %p
  ret void
}
define void @tgt_poison_bit(ptr %p) {
  store i8 poison, ptr %p
  ret void
}
