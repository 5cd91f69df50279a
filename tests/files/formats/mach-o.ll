; Symbols, sections and addresses on Apple's systems.
; test: llc -mtriple=x86_64-apple-macosx14.0.0 -mcpu=penryn
; test: llc -mtriple=arm64-apple-macosx14.0.0 -mcpu=apple-m1
; exits: 42
@near = global i32 30
@weak = weak global i32 5
@zeros = internal global [4 x i32] zeroinitializer
@per_thread = thread_local global i32 5
@text = private unnamed_addr constant [3 x i8] c"hi\00", align 1

declare i64 @strlen(ptr)

define i32 @main() nounwind {
  %length = call i64 @strlen(ptr @text)
  %a = trunc i64 %length to i32
  %b = load i32, ptr @near
  %c = load i32, ptr @weak
  %d = load i32, ptr @zeros
  %e = load i32, ptr @per_thread
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %abcd = add i32 %ab, %cd
  %all = add i32 %abcd, %e
  ret i32 %all
}
