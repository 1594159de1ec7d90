// Undefined behaviour and an uncaught exception, one for each argument.
#include <climits>
#include <cstdio>
#include <string_view>
#include <vector>

namespace meter {
struct Reading { int value; };
void release(Reading *reading) { delete reading; }
void dispose(void (*destroy)(void *), void *object) { destroy(object); }
int scale(int value) { return value * 1000; }
int unpack(const char *packet) { return *reinterpret_cast<const int *>(packet + 1); }
int latest(const std::vector<int> &values) { return values.at(values.size()); }
}

int main(int, char **argv) {
    std::string_view bug = argv[1];
    alignas(8) char packet[32] = "0123456789";
    if (bug == "callback") meter::dispose(reinterpret_cast<void (*)(void *)>(meter::release), new meter::Reading);
    if (bug == "overflow") meter::scale(INT_MAX / 2);
    if (bug == "misaligned") meter::unpack(packet);
    if (bug == "throw") meter::latest({1, 2});
    std::puts("all readings stored");
}
