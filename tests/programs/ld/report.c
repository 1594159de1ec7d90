int checksum(const char *text);
int compress_block(const char *text);

int write_report(const char *text) { return checksum(text) + compress_block(text); }

int main(void) { return write_report("done"); }
