; test: opt -passes=inferattrs,inline,instcombine
@text = constant [4 x i8] c"abc\00"
@line = constant [4 x i8] c"hi\0A\00"

declare i64 @strlen(ptr)
declare i32 @printf(ptr, ...)
declare ptr @malloc(i64)
declare void @free(ptr)

define i64 @all_disowned() "no-builtins" {
  %n = call i64 @strlen(ptr @text)
  ret i64 %n
}

define i64 @one_disowned() "no-builtin-strlen" {
  %n = call i64 @strlen(ptr @text)
  ret i64 %n
}

define i64 @another_disowned() "no-builtin-strcpy" {
  %n = call i64 @strlen(ptr @text)
  ret i64 %n
}

define i64 @does_not_inline_it() {
  %n = call i64 @one_disowned()
  ret i64 %n
}

define i64 @takes_it_over() {
  %n = call i64 @one_disowned() alwaysinline
  ret i64 %n
}

define void @gets_no_puts() "no-builtin-puts" {
  call i32 (ptr, ...) @printf(ptr @line)
  ret void
}

define double @exp2(double %x) {
  %r = call double @llvm.pow.f64(double 2.0, double %x)
  ret double %r
}

define void @marked_calls() {
  %p = call ptr @malloc(i64 4) nobuiltin
  call void @free(ptr %p) nobuiltin
  ret void
}
