// A part of spellings.cu.
__global__ void included(int *out) {
    *out = 77; // INCLUDED
}

void launch_included(int *out) {
    included<<<1, 1>>>(out);
}
