/* Fills a matrix wrongly: `fill range` writes outside it, `fill segv` follows a null pointer. */
#include <petscmat.h>

static PetscErrorCode add_diagonal(Mat matrix, PetscInt size, PetscScalar *value) {
    PetscFunctionBeginUser;
    for (PetscInt row = 0; row < size; row++)
        PetscCall(MatSetValue(matrix, row, row + 1, *value, INSERT_VALUES));
    PetscCall(MatMult(matrix, NULL, NULL));
    PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv) {
    Mat matrix;
    PetscScalar one = 1;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, 4, 4, 0, NULL, &matrix));
    PetscCall(add_diagonal(matrix, 4, argv[1][0] == 's' ? NULL : &one));
    return PetscFinalize();
}
