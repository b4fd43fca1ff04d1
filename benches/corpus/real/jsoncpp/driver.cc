// A document store. Archived orders are parsed once and kept; open orders are read and patched.
#include "host.h"

#include <json/json.h>

#include <memory>
#include <vector>

std::string order_text(Host &host) {
  Json::Value order;
  order["customer"]["name"] = host.word();
  order["customer"]["tier"] = host.below(4);
  for (unsigned count = 1 + host.below(6); count--;) {
    Json::Value item;
    item["product"] = host.word();
    item["quantity"] = 1 + host.below(9);
    for (unsigned tags = host.below(4); tags--;)
      item["tags"].append(host.word());
    order["items"].append(item);
  }
  return Json::FastWriter().write(order);
}

struct Store {
  std::unique_ptr<Json::CharReader> reader{Json::CharReaderBuilder().newCharReader()};
  std::vector<Json::Value> archive, open, audit;

  Json::Value parse(const std::string &text) {
    Json::Value value;
    if (!reader->parse(text.data(), text.data() + text.size(), &value, nullptr))
      std::exit(1);
    return value;
  }

  void load_archive(Host &host) {
    for (unsigned count = host.about(2500); count--;)
      archive.push_back(parse(order_text(host)));
  }

  void load_open(Host &host) {
    for (unsigned count = host.about(150); count--;)
      open.push_back(parse(order_text(host)));
  }

  unsigned total(const Json::Value &order) {
    unsigned sum = 0;
    for (const Json::Value &item : order["items"])
      sum += item["quantity"].asUInt() + item["tags"].size();
    return sum + order["customer"]["tier"].asUInt();
  }

  // One change in ten is kept for the auditors, who never come.
  unsigned amend(Host &host) {
    Json::Value &order = open[host.below(open.size())];
    Json::Value draft = order;
    draft["items"][0] = parse(order_text(host))["items"][0];
    if (!host.below(10))
      audit.push_back(order);
    order.swap(draft);
    return total(order);
  }
};

int main(int argc, char **argv) {
  Host host(argc, argv);
  Store store;
  store.load_archive(host);
  store.load_open(host);
  unsigned sum = 0;
  for (int tick = 0; tick < Host::ticks; ++tick, host.pause()) {
    for (int request = 0; request < 40; ++request)
      sum += store.amend(host);
    for (const Json::Value &order : store.open)
      sum += store.total(order);
  }
  std::printf("checksum %u\n", sum);
}
