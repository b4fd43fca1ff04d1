// A map server. It prerenders a pyramid of tiles, of which only the top levels are ever asked for.
#include <unordered_map>

#include "service.h"

class Pyramid {
public:
  // The depth of the recursion is all that tells busy tiles from cold ones.
  NOINLINE void render(unsigned level) {
    (level < 3 ? overview : detail).emplace_back(1024);
    for (int quarter = 0; level < 5 && quarter < 4; ++quarter)
      render(level + 1);
    ++rendered;
  }

  NOINLINE unsigned serve(Host &host) {
    Blob response(1200);
    return overview[host.below(overview.size())].checksum() + response.checksum();
  }

private:
  std::vector<Blob> overview, detail;
  unsigned rendered = 0;
};

class Gazetteer {
public:
  NOINLINE void add_place(Host &host) {
    std::vector<float> &outline = outlines[host.below(1000000)];
    outline.reserve(100 + host.below(400));
    names.emplace_back(40 + host.below(40), 'n');
  }

private:
  std::unordered_map<unsigned, std::vector<float>> outlines;
  std::vector<std::string> names;
};

int main(int argc, char **argv) {
  Host host(argc, argv);
  Pyramid pyramid;
  Gazetteer gazetteer;
  pyramid.render(0);
  for (unsigned place = 0; place < 1500 + 100 * host.seed; ++place)
    gazetteer.add_place(host);
  volatile unsigned served = 0;
  for (int request = 0; request < 6000; ++request)
    served = pyramid.serve(host);
  host.idle();
}
