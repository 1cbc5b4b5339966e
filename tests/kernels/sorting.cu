// A large module: with -G, Thrust's sort has several hundred thousand lines of PTX.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

int main() {
    thrust::device_vector<int> numbers(1 << 16, 1);
    thrust::sort(numbers.begin(), numbers.end());
    return thrust::reduce(numbers.begin(), numbers.end()) != 1 << 16;
}
