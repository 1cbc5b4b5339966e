// A program with no CUDA, which prints what a preloaded library could have changed.
#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

int main(int count, char **arguments, char **environment) {
    char **entry = environment;
    for (; *entry; entry++)
        if (strstr(*entry, "PRELOAD") || strstr(*entry, "TILESCOPE_AGENT") ||
            strstr(*entry, "MINE"))
            puts(*entry);
    const Elf64_auxv_t *vector = (void *)(entry + 1);
    while (vector->a_type != AT_NULL && vector->a_type != AT_PAGESZ)
        vector++;
    printf("last=%s page=%d\n", arguments[count - 1], vector->a_un.a_val == getauxval(AT_PAGESZ));
    printf("agent=%d\n", dlsym(RTLD_DEFAULT, "tilescope_call_debugger") != NULL);
    // Only for this caller does the agent come next.
    printf("next=%d\n", dlsym(RTLD_NEXT, "tilescope_call_debugger") != NULL);
    dlerror();
    printf("driver=%d", dlsym(RTLD_DEFAULT, "cuLaunchKernel") != NULL);
    printf(" explained=%d\n", dlerror() != NULL);
}
