; test: llc -mtriple=aarch64-linux-gnu
; The second entry is read only once `check` has returned, so the two loads make no pair.
@table = external dso_local constant [512 x i64]

declare void @check(i64)

define i64 @neighbours(i64 %index) nounwind {
  %here = getelementptr i64, ptr @table, i64 %index
  %first = load i64, ptr %here
  call void @check(i64 %index)
  %next = getelementptr i8, ptr %here, i64 8
  %second = load i64, ptr %next
  %sum = add i64 %first, %second
  ret i64 %sum
}
