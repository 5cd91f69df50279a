; test: llc -mtriple=aarch64-linux-gnu

declare void @callee()

define void @leaf_is_not_signed() #0 {
  ret void
}

define void @signed() #0 {
  call void @callee()
  ret void
}

define void @always_signed() "sign-return-address"="all" "sign-return-address-key"="b_key" {
  ret void
}

define void @jumps(ptr %to) #0 {
  tail call void %to()
  ret void
}

define ptr @computed(ptr %to) #0 {
  indirectbr ptr %to, [label %there]
there:
  ret ptr blockaddress(@computed, %there)
}

attributes #0 = { uwtable "branch-target-enforcement" "sign-return-address"="non-leaf" }

!llvm.module.flags = !{!0, !1}
!0 = !{i32 8, !"branch-target-enforcement", i32 2}
!1 = !{i32 8, !"sign-return-address", i32 2}
