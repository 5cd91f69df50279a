; test: llc
; test: llc -mtriple=bpfel
declare anyregcc void @unknown()
declare preserve_mostcc void @keeps_its_argument(i32)
declare void @takes_block(ptr inalloca(i32))

define cc 200 void @numbered() {
  ret void
}

define void @calls_unknown() {
  call anyregcc void @unknown()
  ret void
}

define void @passes_block(ptr %p) {
  call void @takes_block(ptr %p)
  ret void
}

define preserve_mostcc void @changes_a_kept_register(i32 %x) {
  musttail call preserve_mostcc void @keeps_its_argument(i32 1)
  ret void
}

define ghccc void @has_no_register_for_a_frame_pointer() "frame-pointer"="all" {
  ret void
}
