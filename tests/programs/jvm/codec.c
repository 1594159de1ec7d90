int read_header(int *header) { return header[1]; }
int Java_Codec_decode(void) { return read_header(0); }
