; A global of every kind that all formats have. The files beside this one add those of one format.
@data = global i32 1
@zero = global i32 0
@local_zeros = internal global [10 x i32] zeroinitializer
@hidden = hidden global i32 2
@constant = constant i32 3
@literal = private unnamed_addr constant i32 3
@table = private constant [3 x i32] [i32 1, i32 2, i32 3]
@string = private unnamed_addr constant [3 x i8] c"hi\00", align 1
@pointers = constant [4 x ptr] [ptr @literal, ptr @table, ptr @string, ptr @local_zeros]
@weak = weak global i32 0
@weak_constant = weak_odr constant i32 5
@anonymous = linkonce_odr unnamed_addr constant i32 5
@common = common global i32 0, align 4
@maybe = extern_weak global i32
@elsewhere = external global i32
@per_thread = thread_local global i32 1
@per_thread_zero = thread_local global i32 0
@per_thread_local = internal thread_local global i64 0
@kept = global i32 1
@empty = constant {} zeroinitializer
@same = alias i32, ptr @data
@inside = alias ptr, getelementptr (i8, ptr @pointers, i64 8)
@"?quoted@@3HA" = global i32 1
@"\01exact" = global i32 1

@llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"
@llvm.global_ctors = appending global [2 x {i32, ptr, ptr}] [
  {i32, ptr, ptr} {i32 65535, ptr @start, ptr null},
  {i32, ptr, ptr} {i32 101, ptr @start, ptr null}]

declare extern_weak void @perhaps()

define internal void @start() nounwind {
  ret void
}

define void @nothing() nounwind {
  unreachable
}

define weak_odr hidden void @shared() nounwind {
  ret void
}

define i32 @reach(i32 %x) nounwind {
  switch i32 %x, label %out [i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d]
a:
  store i32 %x, ptr @maybe
  br label %out
b:
  store i32 %x, ptr @elsewhere
  br label %out
c:
  store i32 %x, ptr @per_thread
  store i64 1, ptr @per_thread_local
  br label %out
d:
  call void @perhaps()
  br label %out
out:
  %string = load i8, ptr @string
  %weak = load i32, ptr @weak
  ret i32 %weak
}
