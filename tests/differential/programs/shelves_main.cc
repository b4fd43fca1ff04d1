#include <cstring>

void stock(bool swapped), overstock();

int main(int argc, char **argv) {
  stock(argc > 1 && !std::strcmp(argv[1], "swapped"));
  if (argc > 1 && !std::strcmp(argv[1], "overstock"))
    overstock();
  return 0;
}
