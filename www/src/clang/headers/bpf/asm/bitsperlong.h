/* BPF borrows x86's asm/ folder, whose own version of this file would take it for a 32-bit machine. */
#pragma once

#define __BITS_PER_LONG 64
#include <asm-generic/bitsperlong.h>
