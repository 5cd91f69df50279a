; test: opt -passes=sroa
target datalayout = "E"

; The first byte is the highest.
define i8 @first_byte(i32 %x) {
  %s = alloca i32
  store i32 %x, ptr %s
  %result = load i8, ptr %s
  ret i8 %result
}
