// One allocation of each kind that `rehint` tells apart. With an argument, used and unused swap.
#include "blocks.h"

#include <cstdio>

#define CALLED [[gnu::noinline, gnu::visibility("default")]]

CALLED char *cloned(std::size_t size) { return kept = new char[size]; }

CALLED char *guarded(std::size_t size) {
  Guard guard;
  return new char[size];
}

static char *aligned(std::size_t size) {
  Guard guard;
  return new (std::align_val_t(64)) char[size];
}

// With a profile that lists no callees, its contexts stay together.
static char *(*volatile shared)(std::size_t) = aligned;

CALLED char *never_throws(std::size_t size) { return kept = new (std::nothrow) char[size]; }

CALLED void stock(bool swapped) {
  keep(cloned(10001), 10001, swapped);
  keep(cloned(10002), 10002, !swapped);
  keep(guarded(10003), 10003, swapped);
  keep(shared(50004), 50004, swapped);
  keep(shared(1005), 1005, !swapped);
  keep(never_throws(10006), 10006, swapped);
}

// Only a build with hints is asked for the impossible.
CALLED void overstock() {
  try {
    guarded(std::size_t(1) << 50);
  } catch (const std::bad_alloc &) {
    std::printf("caught, %s\n", kept ? "without cleanup" : "after cleanup");
  }
}
