/* A ring exchange that fails on request: ring MODE [RANK]. Built against Open MPI and MPICH alike. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cell { double weight[4]; double load; };

double cell_load(struct cell *cell) { return cell->load; }
int share(int work, int parts) { return work / parts; }

void balance(const char *mode, int chosen) {
    struct cell cell = {{0}, 1};
    if (!strcmp(mode, "segv")) cell_load(chosen ? NULL : &cell);
    if (!strcmp(mode, "divide")) share(8, 0);
    if (!strcmp(mode, "kill") && chosen) raise(SIGKILL);
    if (!strcmp(mode, "exit") && chosen) exit(3);
    if (!strcmp(mode, "leave") && chosen) exit(0);
    if (!strcmp(mode, "abort") && chosen) MPI_Abort(MPI_COMM_WORLD, 7);
}

int main(int argc, char **argv) {
    int rank, size, out[8] = {0}, in[8];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int chosen = argc > 2 && rank == atoi(argv[2]);
    for (int step = 1; step <= 4; step++) {
        int room = step == 3 && chosen && !strcmp(argv[1], "truncate") ? 2 : 8;
        MPI_Sendrecv(out, 8, MPI_INT, (rank + 1) % size, 0, in, room, MPI_INT, (rank + size - 1) % size, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 0) printf("step %d of 4\n", step), fflush(stdout);
        MPI_Barrier(MPI_COMM_WORLD);
        if (step == 3) balance(argv[1], chosen);
    }
    MPI_Finalize();
    if (rank == 0) puts("done");
}
