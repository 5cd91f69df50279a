; test: llc -mtriple=x86_64-pc-windows-msvc
; The assembly may be empty, so the call needs something after it. That must not be a trap.
declare void @report()

define void @fail() uwtable {
  call void @report()
  call void asm sideeffect "int $$0x29", ""()
  unreachable
}
