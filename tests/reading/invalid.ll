; Each paragraph is a module that LLVM refuses too. A comment marks the line of the error, and gives part of its message.
define void @f() {
  %x = add i32 %y, 1 ; error: `%y` is not defined
  ret void
}

define void @f() {
  %x = add i32 1, 1
  %x = add i32 1, 2 ; error: defined twice
  ret void
}

define void @f(i64 %a) {
  %x = add i32 %a, 1 ; error: has type `i64`
  ret void
}

define void @f() {
  %x = fadd i32 1, 1 ; error: takes floats
  ret void
}

define void @f() {
  %x = add float 1.0, 1.0 ; error: takes integers
  ret void
}

define void @f() {
  %x = zext i32 1 to i8 ; error: cannot turn
  ret void
}

define void @f() {
  %x = bitcast ptr null to i64 ; error: cannot turn
  ret void
}

define void @f() {
  %x = select i32 1, i8 0, i8 1 ; error: cannot select
  ret void
}

define void @f() {
  %x = select nnan i1 true, i8 0, i8 1 ; error: fast-math
  ret void
}

define void @f() {
  %x = extractvalue { i8 } poison, 1 ; error: has no member 1
  ret void
}

define void @f() {
  %x = shufflevector <2 x i8> poison, <2 x i8> poison, <1 x i32> <i32 4> ; error: names a lane
  ret void
}

define void @f(i32 %i) {
  %x = getelementptr { i8 }, ptr null, i32 0, i32 %i ; error: constant `i32`
  ret void
}

define void @f() {
  %x = load i32, i64 0 ; error: must be a pointer
  ret void
}

define void @f() {
  %x = load i32, ptr null, align 3 ; error: power of two
  ret void
}

define void @f() {
  %x = load atomic i32, ptr null release, align 4 ; error: cannot be `release`
  ret void
}

define void @f() {
  %x = atomicrmw fadd ptr null, i32 1 seq_cst ; error: cannot work on `i32`
  ret void
}

define void @f() {
  %x = load i32* null ; error: LLVM 3.6 or older
  ret void
}

%t = type opaque
define void @f() {
  %x = alloca %t ; error: size of `%t` is not known
  ret void
}

%t = type { [2 x %t] } ; error: contains itself

define void @f() {
  %x = add i32 %x, 1 ; error: does not dominate
  ret void
}

define void @f() {
  ret i32 0 ; error: returns `void`
}

define void @f() {
  %x = add i32 1, 1
next: ; error: no terminator
  ret void
}

define void @f() {
entry:
  br label %entry ; error: entry block
}

define void @f() {
  br i32 1, label %b, label %b ; error: is an `i1`
b:
  ret void
}

define void @f() {
  switch i8 0, label %b [ i8 1, label %b i8 1, label %b ] ; error: comes twice
b:
  ret void
}

define void @f() {
a:
  br label %b
b:
  %x = add i8 1, 1
  %y = phi i8 [ 0, %a ] ; error: phis must come first
  ret void
}

define void @f() {
a:
  br i1 true, label %b, label %b
b:
  %y = phi i8 [ 0, %a ] ; error: lacks a value
  ret void
}

define void @f() {
a:
  br i1 true, label %b, label %b
b:
  %y = phi i8 [ 0, %a ], [ 1, %a ] ; error: two values
  ret void
}

define void @f() {
a:
  br label %b
b:
  %y = phi i8 [ 0, %a ], [ 1, %b ] ; error: does not branch here
  ret void
}

define void @f(ptr %p) {
  call void (i8) %p(i16 1) ; error: argument 1 must have type `i8`
  ret void
}

define void @f() {
  musttail call void @f() ; error: followed by a `ret`
  unreachable
}

define void @f() {
  %x = call i32 asm "", "r"(i32 1) ; error: outputs of the constraints
  ret void
}

define void @f(ptr %p) {
  call void %p() [ "deopt"(), "deopt"() ] ; error: at most one
  ret void
}

define void @f() personality ptr null {
  invoke void @f() to label %b unwind label %b ; error: must unwind to a block that starts with a pad
b:
  ret void
}

define void @f() personality ptr null {
  br label %b ; error: entered by unwinding
b:
  %x = landingpad i32 cleanup
  ret void
}

define void @f() {
  resume i32 0 ; error: needs a `personality`
}

define void @f() {
  %x = call i32 @llvm.ctpop.i32(i64 1) ; error: not the types
  ret void
}

define void @f(i1 %c) {
  %x = call i8 @llvm.abs.i8(i8 1, i1 %c) ; error: plain number
  ret void
}

define void @f() {
  call void @llvm.va_start.p0(ptr null) ; error: a function with `...`
  ret void
}

define void @f(ptr %p) {
  call void @llvm.lifetime.start.p0(ptr %p) ; error: needs an `alloca`
  ret void
}

declare void @llvm.trap()
define void @f() {
  store ptr @llvm.trap, ptr null ; error: can only be called
  ret void
}

define void @llvm.trap() { ret void } ; error: cannot be defined

define void @f() {
  %x = load i8, ptr null, !range !{i32 0, i32 2} ; error: `!range`
  ret void
}

define void @f() {
  %x = load i8, ptr null, !nonnull !{} ; error: does not apply
  ret void
}

define void @f() {
  br i1 true, label %b, label %b, !prof !{!"branch_weights", i32 1} ; error: `!prof`
b:
  ret void
}

define void @f() {
  %x = load i8, ptr null, !tbaa !0 ; error: `!tbaa`
  ret void
}
!0 = !{!1, !1, i64 0}
!1 = !{!"loop", !1, i64 0}

define void @f() {
  %x = load i8, ptr null, !noalias !{!"scope"} ; error: `!noalias`
  ret void
}

declare void @f(i32 nonnull) ; error: does not suit `i32`

declare void @f(ptr nounwind) ; error: not an attribute of a parameter

declare void @f(i8 signext zeroext) ; error: exclude each other

declare void @f() optnone ; error: needs `noinline`

declare ptr @f(i64) allocsize(1) ; error: `allocsize`

declare void @f() "frame-pointer"="some" ; error: cannot be `"some"`

declare internal void @f() ; error: a declaration cannot be `internal`

declare amdgpu_kernel i32 @f() ; error: a kernel returns `void`

@g = private hidden global i8 0 ; error: has no visibility

@g = common global i8 1 ; error: a `common` variable

@g = global [2 x i8] [i8 1] ; error: has 2 members

@g = global i8 0
@h = global i64 mul (i64 ptrtoint (ptr @g to i64), i64 2) ; error: no longer has `mul`

@a = alias i8, ptr @b ; error: leads back to itself
@b = alias i8, ptr @a

@llvm.used = appending global [1 x i8] [i8 1] ; error: array of pointers

!llvm.module.flags = !{!0}
!0 = !{i32 9, !"flag", i32 1} ; error: from 1 to 8

!0 = !DILocation(line: 1) ; error: needs the field `scope`

!named = !{!0}
!0 = !DISubrange(count: 1, upperBound: 2) ; error: not both

target datalayout = "q" ; error: not a valid part
