struct Cell { float value; };

template <class T> __device__ T twice(T x) { return x * 2; }

template <class T> __global__ void scale(T *cells) { cells[0] = twice(cells[0]); }

void launch(Cell *cells) { scale<<<1, 1>>>(cells); }
