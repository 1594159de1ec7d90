// Calls a function through a pointer of another type, which UBSan's `function` check reports.
struct Request {};

static void free_request(Request *request) { delete request; }

extern "C" void release() {
    auto destructor = reinterpret_cast<void (*)(void *)>(free_request);
    destructor(new Request); // culprit
}
