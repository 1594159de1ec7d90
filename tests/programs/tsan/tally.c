/* Two threads that race, take locks in opposite orders, or crash. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

long total, *missing;
pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;

void lock_both(pthread_mutex_t *first, pthread_mutex_t *second) {
    pthread_mutex_lock(first);
    pthread_mutex_lock(second);
    pthread_mutex_unlock(second);
    pthread_mutex_unlock(first);
}
void add_to(long *sum) { long before = *sum; *sum = before + 1; }
void *work(void *bug) {
    if (!strcmp(bug, "race")) add_to(&total);
    if (!strcmp(bug, "order")) lock_both(&left, &right);
    if (!strcmp(bug, "crash")) add_to(missing);
    return NULL;
}
void *idle(void *unused) { sleep(1); return unused; }

int main(int argc, char **argv) {
    pthread_t worker, idler;
    if (!strcmp(argv[1], "crash")) pthread_create(&idler, NULL, idle, NULL);
    pthread_create(&worker, NULL, work, argv[1]);
    usleep(200000);
    if (!strcmp(argv[1], "race")) total = 5;
    pthread_join(worker, NULL);
    if (!strcmp(argv[1], "order")) lock_both(&right, &left);
}
