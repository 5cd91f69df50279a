// What the static part of Microsoft's C library would bring. The rest comes from Wine's DLLs.
int main(void);
void exit(int);

void mainCRTStartup(void) {
    exit(main());
}

int _fltused;
const void *type_info_methods[1] __asm__("??_7type_info@@6B@");

unsigned long long __security_cookie = 0x2b992ddfa232;

__attribute__((naked)) void __security_check_cookie(void) {
    __asm__("cmpq __security_cookie(%rip), %rcx; jne 1f; retq; 1: pushq %rax; movl $99, %ecx; callq exit");
}

// The linker sorts these sections by name, around the thread-local variables.
__attribute__((section(".tls"))) char _tls_start;
__attribute__((section(".tls$ZZZ"))) char _tls_end;
unsigned _tls_index;
const struct {
    void *start, *end, *index, *callbacks;
    unsigned zeros, flags;
} _tls_used = {&_tls_start, &_tls_end, &_tls_index};
