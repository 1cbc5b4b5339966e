// Compiled into the assembly pass's seeds. It has one of each thing that the pass looks for.
extern "C" void __ts_barrier();
static int shared[8];
int global = 1;
static int twice(int value) {
    return 2 * value;
}
__attribute__((noinline, aligned(512))) void kernel(volatile int *flag) {
    while (!*flag)
        shared[1] = twice(global);
    __ts_barrier();
}

void *__ts_variable_shared = shared, *__ts_variable_global = &global;
void (*__ts_kernel_first)(volatile int *) = kernel;

int host(int *value) {
    return *value;
}
