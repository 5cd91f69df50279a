; test: opt -passes=instcombine
; exits: 129
; The checker does not model these functions, so the test runs them.
@text = constant [7 x i8] c"banana\00"
@other = constant [5 x i8] c"band\00"
@number = constant [5 x i8] c" -12\00"

declare i64 @strlen(ptr)
declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)
declare ptr @strchr(ptr, i32)
declare ptr @strrchr(ptr, i32)
declare ptr @strcpy(ptr, ptr)
declare i32 @atoi(ptr)
declare i32 @abs(i32)

define i32 @main() {
  %buffer = alloca [8 x i8]
  %length = call i64 @strlen(ptr @text)
  %six = trunc i64 %length to i32
  %order = call i32 @strcmp(ptr @text, ptr @other)
  %is.less = icmp slt i32 %order, 0
  %one = zext i1 %is.less to i32
  %zero = call i32 @strncmp(ptr @text, ptr @other, i64 3)
  %first = call ptr @strchr(ptr @text, i32 110)
  %last = call ptr @strrchr(ptr @text, i32 110)
  %from = ptrtoint ptr %first to i32
  %to = ptrtoint ptr %last to i32
  %two = sub i32 %to, %from
  %copy = call ptr @strcpy(ptr %buffer, ptr @other)
  %letter = load i8, ptr %copy
  %b = zext i8 %letter to i32
  %read = call i32 @atoi(ptr @number)
  %twelve = call i32 @abs(i32 %read)
  %kept = call i64 @strlen(ptr @text) nobuiltin
  %again = trunc i64 %kept to i32
  %s1 = add i32 %six, %one
  %s2 = add i32 %s1, %zero
  %s3 = add i32 %s2, %two
  %s4 = add i32 %s3, %b
  %s5 = add i32 %s4, %twelve
  %s6 = add i32 %s5, %again
  %s7 = add i32 %s6, 4
  ret i32 %s7
}
