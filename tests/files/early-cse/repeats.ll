; test: opt -passes=early-cse
; exits: 40
@g = global i32 2
@h = global i32 3

; The sum that is kept loses the flag that the other lacks.
define i32 @commuted(i32 %a, i32 %b) {
  %first = add nsw i32 %a, %b
  %second = add i32 %b, %a
  %result = mul i32 %first, %second
  ret i32 %result
}

define i32 @decided_by_branch(i32 %a, i32 %b) {
entry:
  %less = icmp slt i32 %a, %b
  br i1 %less, label %then, label %else
then:
  %not.less = icmp sle i32 %b, %a
  %result = select i1 %not.less, i32 100, i32 1
  ret i32 %result
else:
  ret i32 0
}

define i32 @store_then_load() {
  store i32 4, ptr @g
  store i32 5, ptr @g
  store i32 6, ptr @h
  %result = load i32, ptr @g
  ret i32 %result
}

define i32 @aliased_load_stays(ptr %p, ptr %q) {
  %before = load i32, ptr %p
  store i32 8, ptr %q
  %after = load i32, ptr %p
  %result = add i32 %before, %after
  ret i32 %result
}

define i32 @volatile_load_stays() {
  %first = load i32, ptr @h
  %second = load volatile i32, ptr @h
  %result = add i32 %first, %second
  ret i32 %result
}

define i32 @main() {
  %r1 = call i32 @commuted(i32 1, i32 2)
  %r2 = call i32 @decided_by_branch(i32 1, i32 2)
  %sum2 = add i32 %r1, %r2
  %r3 = call i32 @store_then_load()
  %sum3 = add i32 %sum2, %r3
  %r4 = call i32 @aliased_load_stays(ptr @g, ptr @g)
  %sum4 = add i32 %sum3, %r4
  %r5 = call i32 @volatile_load_stays()
  %sum5 = add i32 %sum4, %r5
  ret i32 %sum5
}
