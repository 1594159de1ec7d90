/* A ring buffer with one bug for each argument. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ring { long capacity, head; char *slots; };

struct ring *ring_new(long capacity) {
    struct ring *ring = malloc(sizeof *ring);
    ring->capacity = capacity;
    ring->slots = malloc(capacity);
    return ring;
}
void ring_free(struct ring *ring) { free(ring->slots); free(ring); }
void ring_fill(struct ring *ring, const char *text) { memcpy(ring->slots, text, strlen(text) + 1); }
long ring_head(struct ring *ring) { return ring->head; }
int ring_wraps(struct ring *ring) { if (ring->head > ring->capacity) return puts("wraps"); return 0; }
void ring_label(const char *name) { char label[8]; strcpy(label, name); puts(label); }
void ring_seek(struct ring *ring, long slot) { assert(slot < ring->capacity); ring->head = slot; }
void ring_forget(void) { for (int i = 0; i < 3; i++) ring_new(24); }

int main(int argc, char **argv) {
    const char *bug = argc > 1 ? argv[1] : "";
    struct ring *ring = ring_new(16);
    setvbuf(stdout, NULL, _IONBF, 0);
    puts("ring of 16 slots");
    if (!strcmp(bug, "overflow")) ring_fill(ring, "seventeen letters");
    if (!strcmp(bug, "null")) ring_head(NULL);
    if (!strcmp(bug, "unset")) ring_wraps(ring);
    if (!strcmp(bug, "stack")) ring_label("a label that is far too long");
    if (!strcmp(bug, "assert")) ring_seek(ring, 16);
    if (!strcmp(bug, "leak")) ring_forget();
    if (!strcmp(bug, "twice")) free(ring->slots);
    ring_free(ring);
    if (!strcmp(bug, "freed")) ring_head(ring);
    puts("done");
}
