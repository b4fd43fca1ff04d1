// One allocation site with a cold caller and a busy one. Usage: archive [IDLE_SECONDS]
#include <cstdlib>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

char *volatile archived[100];

NOINLINE char *allocate() { return new char[4000]; }

NOINLINE void archive(int slot) { archived[slot] = allocate(); }

NOINLINE void serve() {
  volatile char *scratch = allocate();
  for (int at = 0; at < 4000; ++at)
    scratch[at] = char(at);
  delete[] scratch;
}

int main(int argc, char **argv) {
  for (int slot = 0; slot < 100; ++slot)
    archive(slot);
  for (int request = 0; request < 100; ++request)
    serve();
  sleep(argc > 1 ? atoi(argv[1]) : 2);
}
