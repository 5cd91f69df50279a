; test: opt -passes=globaldce
$group = comdat any

@llvm.used = appending global [1 x ptr] [ptr @listed], section "llvm.metadata"
@listed = internal global i32 0
@table = internal constant [1 x ptr] [ptr @only_in_dead_table]
@rides_along = linkonce_odr global i32 0, comdat($group)

declare void @never_called()

define internal void @only_in_dead_table() {
  call void @only_in_dead_table()
  ret void
}

define linkonce_odr void @group() comdat {
  ret void
}

define void @root() {
  call void @group()
  ret void
}
