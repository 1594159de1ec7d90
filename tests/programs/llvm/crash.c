#pragma clang __debug parser_crash
int twice(int value) { return 2 * value; }
