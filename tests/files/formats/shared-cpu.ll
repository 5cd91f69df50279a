; Two targets have this CPU, and the module stays with its own.
; test: llc -mcpu=cortex-a53
target triple = "thumbv8a-unknown-linux-gnueabihf"
@x = external global i32
