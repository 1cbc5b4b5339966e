// Passes the CPU between CUDA threads, the host and the scheduler. A debugger can stop a thread
// anywhere, so every register and the flags survive it.
#include "emulator/device/switch.h"

#define CONTEXT_RSP 56
#define CONTEXT_RIP 128
#define CONTEXT_FLAGS 136
#define CONTEXT_VECTORS 144

        .macro function name
        .globl \name
        .type \name, @function
        .p2align 4
\name:  .cfi_startproc
        .endm

        .macro end name
        .cfi_endproc
        .size \name, . - \name
        .endm

        .macro save register
        push \register
        .cfi_adjust_cfa_offset 8
        .endm

        .macro restore register
        pop \register
        .cfi_adjust_cfa_offset -8
        .endm

// Far quicker than pushf and popf.
        .macro save_rax_and_flags
        save %rax
        lahf
        seto %al
        save %rax
        .endm

        .text

// Translated code keeps nothing in the flags or in rcx.
function tsrt_before_line
        subl $1, tsrt_budget(%rip)
        jle 1f
        mov (%rsp), %rcx
        cmpb $0xcc, (%rcx)              // A breakpoint.
        je 1f
        ret
1:      save_rax_and_flags
        movl $TSRT_BEFORE_SAFEPOINT, why(%rip)
        jmp park_without_vectors
end tsrt_before_line

function tsrt_pass_safepoint
        cmpb $0, tilescope_emulator + TSRT_ATTENTION(%rip)
        jne 1f
        ret
1:      save_rax_and_flags
        movl $TSRT_IN_SAFEPOINT, why(%rip)
        jmp park_without_vectors
end tsrt_pass_safepoint

function tsrt_enter_device
        save_rax_and_flags
        movl $TSRT_FROM_ELSEWHERE, why(%rip)
        jmp park
end tsrt_enter_device

        .macro each_register move
        \move 8, %rbx
        \move 16, %rcx
        \move 24, %rdx
        \move 32, %rsi
        \move 40, %rdi
        \move 48, %rbp
        .irp n, 8, 9, 10, 11, 12, 13, 14, 15
        \move 8*\n, %r\n
        .endr
        .endm

        .macro store offset, register
        mov \register, \offset(%rax)
        .endm

        .macro load offset, register
        mov \offset(%rax), \register
        .endm

// The stack holds the flags, rax and the return address.
        .type park, @function
park:   .cfi_startproc
        .cfi_undefined rip
        mov tilescope_emulator + TSRT_CURRENT(%rip), %rax
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movups %xmm\n, CONTEXT_VECTORS + 16 * \n(%rax)
        .endr
park_without_vectors:
        mov tilescope_emulator + TSRT_CURRENT(%rip), %rax
        each_register store
        pop %rcx
        movzbl %ch, %edx
        movzbl %cl, %ecx
        shl $11, %ecx                   // The overflow flag.
        lea 0x200(%rcx, %rdx), %ecx     // Interrupts are enabled.
        mov %rcx, CONTEXT_FLAGS(%rax)
        popq (%rax)
        popq CONTEXT_RIP(%rax)
        mov %rsp, CONTEXT_RSP(%rax)
        mov why(%rip), %edi
schedule:
        mov tsrt_scheduler_stack(%rip), %rsp
        xor %ebp, %ebp
        call *tsrt_scheduler(%rip)
        cmpb $0, tsrt_restores_vectors(%rip)
        je 1f
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movups CONTEXT_VECTORS + 16 * \n(%rax), %xmm\n
        .endr
1:      mov %rax, %rdx
        mov CONTEXT_FLAGS(%rdx), %eax
        xchg %al, %ah
        shr $3, %al
        and $1, %al
        add $127, %al
        sahf
        mov %rdx, %rax
        each_register load
        mov CONTEXT_RSP(%rax), %rsp
        mov (%rax), %rax
        jmp *tsrt_resume_pc(%rip)       // A push could land in the host's red zone.
end park

function tsrt_enter_scheduler
        .cfi_undefined rip
        mov $TSRT_FROM_ELSEWHERE, %edi
        jmp schedule
end tsrt_enter_scheduler

function tsrt_begin_thread
        .cfi_undefined rip
        call *%rax
        jmp tsrt_leave_kernel
end tsrt_begin_thread

function tsrt_leave_kernel
        mov $TSRT_EXITED, %edi
        jmp schedule
end tsrt_leave_kernel

// The last frame of each thread's backtrace.
        .type cuda_thread, @function
cuda_thread:
        .cfi_startproc
        .cfi_undefined rip
        nop
.Lreturned:
        jmp tsrt_leave_kernel
end cuda_thread

// DW_CFA_expression: the register is at that offset from rbx, in two bytes of LEB128.
        .macro saved_in_context number, offset
        .cfi_escape 0x10, \number, 3, 0x73, (\offset & 127) | 128, \offset >> 7
        .endm

        .macro called_from_context
        .cfi_escape 0x0f, 3, 0x73, CONTEXT_RSP, 0x06 // DW_CFA_def_cfa_expression
        saved_in_context 16, CONTEXT_RIP
        saved_in_context 6, 48
        saved_in_context 12, 96
        saved_in_context 13, 104
        saved_in_context 14, 112
        saved_in_context 15, 120
        .endm

// The held thread's PC is in rbx. To a debugger that steps it, it seems to have called this, so the
// debugger waits for it there.
function tsrt_enter_held
        .cfi_def_cfa_offset 0
        .cfi_register rip, rbx
        nop                             // The step's first instruction must end in this frame.
        jmp tsrt_enter_scheduler
end tsrt_enter_held

// To a debugger, the thread whose context is in rdi seems to have been interrupted for this call.
function tsrt_stop_above
        .cfi_signal_frame
        save %rbx
        mov %rdi, %rbx
        .cfi_remember_state
        called_from_context
        call tilescope_stop
        nop                             // A signal frame is looked up at its return address.
        .cfi_restore_state
        restore %rbx
        ret
end tsrt_stop_above

function tilescope_stop
        nop
        ret
end tilescope_stop

        .section .data.rel.ro, "aw"
        .balign 8
        .globl tsrt_kernel_caller
tsrt_kernel_caller:
        .quad .Lreturned

        .bss
        .balign 64
why:    .skip 8
        .globl tsrt_scheduler, tsrt_resume_pc, tsrt_budget, tsrt_restores_vectors
tsrt_scheduler:   .skip 8
tsrt_resume_pc:   .skip 8
tsrt_budget:      .skip 4
tsrt_restores_vectors: .skip 1
        .balign 8
        .globl tsrt_scheduler_stack
tsrt_scheduler_stack: .skip 8

        .section .note.GNU-stack, "", @progbits
