/* A library for Python to call through ctypes. */
#include <stdlib.h>

void store(int *slot, int value) {
    *slot = value; /* culprit */
}
