// Multiplies matrices whose shapes do not fit.
#include <ATen/ops/mm.h>
#include <ATen/ops/ones.h>

at::Tensor blend_layers() { return at::mm(at::ones({2, 3}), at::ones({2, 3})); }
int main() { blend_layers(); }
