; How code reaches what is near, imported, weak or thread-local, and what the linker is told.
; test: llc -mtriple=x86_64-pc-windows-msvc
; test: llc -mtriple=x86_64-w64-windows-gnu
$"?shared@@3HA" = comdat any
@"?shared@@3HA" = linkonce_odr global i32 0, comdat
@"?imported@@3HA" = external dllimport global i32
@elsewhere = external global i32
@maybe = extern_weak global i32
@per_thread = thread_local global i32 1
@__ImageBase = external dso_local constant i8
@relative = constant i32 trunc (i64 sub (i64 ptrtoint (ptr @elsewhere to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32)
@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 65535, ptr @touch, ptr @"?shared@@3HA"}]

declare dllimport void @imported_function()

define dllexport void @touch() nounwind {
  store i32 1, ptr @"?shared@@3HA"
  store i32 2, ptr @"?imported@@3HA"
  store i32 3, ptr @elsewhere
  store i32 4, ptr @maybe
  store i32 5, ptr @per_thread
  tail call void @imported_function()
  ret void
}
