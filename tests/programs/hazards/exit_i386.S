/* A 32-bit program that needs no 32-bit C library to build. Exits with 7. */
    .globl _start
_start:
    mov $1, %eax
    mov $7, %ebx
    int $0x80

    .section .note.GNU-stack, "", @progbits
