#include <stdio.h>

int total(int *values, int count) {
    int unused;
    int sum = 0;
    for (int i = 0; i < count; i++) sum += value[i];
    return summ;
}
