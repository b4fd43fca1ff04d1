// Stands in for a hot/cold allocator. It prints the size and the hint of each block, -1 for none.
#include <cstdio>
#include <cstdlib>
#include <new>

enum class __hot_cold_t : unsigned char {};
using std::align_val_t, std::nothrow_t, std::size_t;

static void *allocate(size_t size, int hint) {
  std::printf("block %zu %d\n", size, hint);
  if (size >> 40)
    throw std::bad_alloc();
  return std::aligned_alloc(256, (size + 256) / 256 * 256);
}

// LLVM may leave junk in the upper bits of the hint's register.
static int value(__hot_cold_t hint) {
  asm("" : "+r"(hint));
  return static_cast<int>(hint);
}

#define FORM(NEW, ...)                                                                                      \
  void *NEW(size_t size, ##__VA_ARGS__) { return allocate(size, -1); }                                      \
  void *NEW(size_t size, ##__VA_ARGS__, __hot_cold_t hint) { return allocate(size, value(hint)); }          \
  void *NEW(size_t size, ##__VA_ARGS__, const nothrow_t &) noexcept { return allocate(size, -1); }          \
  void *NEW(size_t size, ##__VA_ARGS__, const nothrow_t &, __hot_cold_t hint) noexcept {                    \
    return allocate(size, value(hint));                                                                     \
  }

FORM(operator new)
FORM(operator new[])
FORM(operator new, align_val_t)
FORM(operator new[], align_val_t)
