/* The real file is made from one kernel's BTF. A stand-in would have other layouts, and so give other code. */
#pragma once

#error "vmlinux.h is made from a running kernel, so there is none here. Include <linux/bpf.h> and such headers as <linux/if_ether.h> or <linux/ptrace.h>. passlens makes no CO-RE relocations, so declare plainly any struct of the kernel's own that you read."

/* So that libbpf's headers add no errors of their own. */
#include <linux/bpf.h>
