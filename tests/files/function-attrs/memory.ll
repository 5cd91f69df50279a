; test: opt -passes=function-attrs
@count = global i32 0
@limit = constant i32 9

declare void @unknown(ptr)

define i32 @only_own_stack_and_constants() {
  %slot = alloca i32
  %limit = load i32, ptr @limit
  store i32 %limit, ptr %slot
  %r = load i32, ptr %slot
  ret i32 %r
}

define void @copies(ptr %to, ptr %from, ptr %unused) {
  %v = load i32, ptr %from
  store i32 %v, ptr %to
  ret void
}

define void @passes_a_global(ptr %from) {
  call void @copies(ptr @count, ptr %from, ptr null)
  ret void
}

; The inner call writes @count, though the only store is through the argument.
define void @recurses_with_a_global(ptr %p, i1 %again) {
  store i32 0, ptr %p
  br i1 %again, label %inner, label %done
inner:
  call void @recurses_with_a_global(ptr @count, i1 false)
  br label %done
done:
  ret void
}

define i32 @volatile_read(ptr %p) {
  %v = load volatile i32, ptr %p
  ret i32 %v
}

define i32 @acquires(ptr %p) {
  %v = load atomic i32, ptr %p acquire, align 4
  ret i32 %v
}

define ptr @returns_argument(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 1
  ret ptr %next
}

define void @lets_escape(ptr %p) {
  call void @unknown(ptr %p)
  ret void
}

define linkonce_odr i32 @one_of_several_copies() {
  ret i32 0
}
