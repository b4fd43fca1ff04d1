// What the programs that test hints share. A block is known by its size, and is cold unless used.
#include <cstddef>
#include <new>

inline char *volatile kept;

inline void keep(char *block, std::size_t size, bool used) {
  kept = block;
  for (std::size_t count = 0; used && count < size; ++count)
    static_cast<volatile char *>(block)[size / 2] = 1;
}

// A call in its scope is an invoke.
struct Guard {
  ~Guard() { kept = nullptr; }
};
