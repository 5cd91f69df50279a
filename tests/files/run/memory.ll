; test: run --call 'at([i32 5, 6], 1)' --call 'at([i32 5, 6], 2)' --call 'at(null, 0)' --call 'freed()' --call 'constant()' --call 'same(@g, @g)' --call 'unwritten()'
; A pointer may reach only the live object that it came from.

@c = constant i8 1
@g = global i8 1

declare ptr @malloc(i64)
declare void @free(ptr)

define i32 @at(ptr %p, i64 %i) {
  %q = getelementptr i32, ptr %p, i64 %i
  %r = load i32, ptr %q
  ret i32 %r
}

define i8 @freed() {
  %p = call ptr @malloc(i64 1)
  call void @free(ptr %p)
  %r = load i8, ptr %p
  ret i8 %r
}

define void @constant() {
  store i8 0, ptr @c
  ret void
}

define i8 @same(ptr noalias %p, ptr %q) {
  store i8 1, ptr %p
  %r = load i8, ptr %q
  ret i8 %r
}

define i8 @unwritten() {
  %p = alloca i8
  %r = load i8, ptr %p
  ret i8 %r
}
