@named = global i32 1, section "__DATA, __mine"
@typed = constant [2 x i8] c"x\00", section "__TEXT,__names,cstring_literals"
@attributed = global i32 1, section "__DATA,__live,regular,no_dead_strip"
@weak_per_thread = weak thread_local global i32 0

define void @prefixed() nounwind prefix i32 7 {
  ret void
}

define void @placed() nounwind section "__TEXT,__early,regular,pure_instructions" {
  ret void
}

!llvm.linker.options = !{!0}
!0 = !{!"-lSystem"}
