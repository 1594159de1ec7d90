#include <stddef.h>
#include <stdlib.h>

static void parse_header(const unsigned char *data, size_t size) {
    if (size > 1 && data[0] == 'P') abort();
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    parse_header(data, size);
    return 0;
}
