// What the example services share: a command line, random numbers and a growing buffer.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>
#include <unistd.h>
#include <vector>

#define NOINLINE __attribute__((noinline))

// Usage: SERVICE SEED IDLE_SECONDS
class Host {
public:
  Host(int argc, char **argv)
      : seed(argc > 1 ? atoi(argv[1]) : 0), idle_seconds(argc > 2 ? atoi(argv[2]) : 0),
        state(seed * 2654435761u + 1) {}

  unsigned below(unsigned limit) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % limit;
  }

  // A real service lives for hours, and that is what makes its untouched data cold.
  void idle() const { sleep(idle_seconds); }

  const unsigned seed;

private:
  const unsigned idle_seconds;
  uint64_t state;
};

// One allocation site that serves cold and busy callers alike, so hinting it takes clones.
class Blob {
public:
  NOINLINE explicit Blob(size_t size) : bytes(new char[size]), size(size) { bytes[0] = 1; }
  Blob(Blob &&other) noexcept : bytes(other.bytes), size(other.size) { other.bytes = nullptr; }
  ~Blob() { delete[] bytes; }

  NOINLINE unsigned checksum() {
    unsigned sum = 0;
    for (size_t at = 0; at < size; at += 8)
      sum += bytes[at] = char(at);
    return sum;
  }

private:
  char *bytes;
  size_t size;
};
