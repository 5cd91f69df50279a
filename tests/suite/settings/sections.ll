@zeroed = global i32 0 #0
@filled = global i32 2 #0
@fixed = constant i32 3 #0
@kept = internal constant i32 4, section "entries"
@dropped = internal constant i32 5, section "entries"
@llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"

define i32 @placed() "implicit-section-name"="own_text" {
  ret i32 6
}

attributes #0 = { "bss-section"="own_bss" "data-section"="own_data" "rodata-section"="own_rodata" }
