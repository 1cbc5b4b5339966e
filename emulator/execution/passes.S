// Passes the CPU from each thread of a tile straight to the next. light.c explains it.
#include "emulator/execution/passes.h"

        .macro function name
        .globl \name
        .hidden \name
        .type \name, @function
        .p2align 5
\name:  .cfi_startproc
        .cfi_undefined rip
        .endm

        .macro end name
        .cfi_endproc
        .size \name, . - \name
        .endm

// The return address is this far before the place to go on from.
        .macro save_thread distance
        pop %rcx
        add $\distance, %rcx
        mov %rcx, TSRT_PC(%r14)
        mov %rsp, TSRT_SAVED_RSP(%r14)
        mov %rbp, TSRT_SAVED_RBP(%r14)
        .endm

// Each use has its own jump, which the CPU then predicts by itself.
        .macro run_next_thread
        mov TSRT_PHASE(%r15), %rcx
8:      add $TSRT_THREAD_SIZE, %r14
        cmp %rcx, TSRT_WAKE(%r14)
        ja 8b
        mov %r14, TSRT_RUNNING(%r15)
        movl $TSRT_LIGHT_BUDGET, TSRT_BUDGET(%r15)
        mov TSRT_SAVED_RSP(%r14), %rsp
        mov TSRT_SAVED_RBP(%r14), %rbp
        mov TSRT_SAVED_RAX(%r14), %rax
        jmp *TSRT_PC(%r14)
        .endm

        .text

function tsrt_run_pass
        .irp register, %rbx, %rbp, %r12, %r13, %r14, %r15
        push \register
        .endr
        mov %rdi, %r15
        lea -TSRT_THREAD_SIZE(%rsi), %r14
        mov %rdx, %r13
        mov %rcx, %r12
        mov %rsp, TSRT_CORE_STACK(%r15)
        run_next_thread
end tsrt_run_pass

function tsrt_end_pass
        mov TSRT_CORE_STACK(%r15), %rsp
        .irp register, %r15, %r14, %r13, %r12, %rbp, %rbx
        pop \register
        .endr
        ret
end tsrt_end_pass

// The thread takes the first free stack, and gives it back if no later one has been taken.
function tsrt_enter_kernel
        mov TSRT_FREE_STACK(%r15), %rax
        mov %rax, TSRT_STACK_LOW(%r14)
        mov TSRT_USABLE(%r15), %rcx
        lea -16(%rax, %rcx), %rsp
        add TSRT_STACK_STRIDE(%r15), %rax
        mov %rax, TSRT_FREE_STACK(%r15)
        xor %ebp, %ebp
        call *TSRT_ENTRY(%r15)
.Lexit: mov TSRT_STACK_LOW(%r14), %rax
        mov TSRT_FREE_STACK(%r15), %rcx
        sub TSRT_STACK_STRIDE(%r15), %rcx
        cmp %rax, %rcx
        jne 1f
        mov %rax, TSRT_FREE_STACK(%r15)
1:      mov TSRT_LIVE_WORD(%r14), %rcx
        mov TSRT_OTHER_LANES(%r14), %eax
        and %eax, (%rcx)
        mov TSRT_NEXT_TILES_PHASE(%r15), %rax
        mov %rax, TSRT_WAKE(%r14)
        lea tsrt_enter_kernel(%rip), %rax
        mov %rax, TSRT_PC(%r14)
        run_next_thread
end tsrt_enter_kernel

function tsrt_light_exit
        test %sil, %sil
        jz .Lexit
        jmp tsrt_overflow
end tsrt_light_exit

function tsrt_light_barrier
        save_thread TSRT_PAST_SAFEPOINT
        mov TSRT_PHASE(%r15), %rax
        inc %rax
        mov %rax, TSRT_WAKE(%r14)
        incl TSRT_AT_BARRIER(%r15)
        run_next_thread
end tsrt_light_barrier

function tsrt_light_yield
        save_thread TSRT_PAST_SAFEPOINT
        incl TSRT_YIELDS(%r15)
        run_next_thread
end tsrt_light_yield

function tsrt_light_safepoint
        cmpb $0, TSRT_MUST_PARK(%r15)
        jne 1f
        ret
1:      movb $0, TSRT_MUST_PARK(%r15)
        save_thread 1
        mov %rax, TSRT_SAVED_RAX(%r14)
        cmpb $0, TSRT_HAS_FAULTED(%r15)
        jne tsrt_end_pass
        cmpb $0, TSRT_IS_BLOCKED(%r14)
        je 2f
        movq $-1, TSRT_WAKE(%r14)
        run_next_thread
2:      incl TSRT_YIELDS(%r15)
        run_next_thread
end tsrt_light_safepoint

        .section .note.GNU-stack, "", @progbits
