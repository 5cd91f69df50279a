; test: opt -passes=constmerge
; exits: 196
@first = private unnamed_addr constant [2 x i8] c"ab", align 1
@second = private unnamed_addr constant [2 x i8] c"ab", align 8
@names_first = private unnamed_addr constant { ptr } { ptr @first }
@names_second = private unnamed_addr constant { ptr } { ptr @second }

@literal = private unnamed_addr constant i32 7
@visible = constant i32 7
@address_matters = internal constant i32 7
@in_section = private unnamed_addr constant i32 7, section "x"
@variable = private unnamed_addr global i32 7
@listed = private unnamed_addr constant i32 7
@llvm.compiler.used = appending global [1 x ptr] [ptr @listed], section "llvm.metadata"

define i32 @main() {
  %p = load ptr, ptr @names_second
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %q
  %b = load i8, ptr getelementptr (i8, ptr @second, i64 1)
  %seven = load i32, ptr @literal
  %sum = add i8 %a, %b
  %r = zext i8 %sum to i32
  ret i32 %r
}
