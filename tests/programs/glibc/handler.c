/* The handler that many programs write for themselves. */
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

void print_stack(int number) {
    void *frames[32];
    fprintf(stderr, "ring: stopped by signal %d\n", number);
    backtrace_symbols_fd(frames, backtrace(frames, 32), 2);
    _exit(1);
}
__attribute__((constructor)) static void install(void) { signal(SIGSEGV, print_stack); }
