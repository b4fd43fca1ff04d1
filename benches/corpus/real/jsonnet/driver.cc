// A configuration service. Every tenant's template is compiled at start-up; few are ever rendered.
#include "host.h"

#include "desugarer.h"
#include "parser.h"
#include "static_analysis.h"
#include "vm.h"

#include <memory>
#include <vector>

std::string source(Host &host) {
  std::string text = "local service(name, n) = {name: name, ports: [8000 + i for i in std.range(1, n)],"
                     " labels: {[name + '-' + i]: i * 2 for i in std.range(1, 3)}};\n{\n";
  for (unsigned count = host.about(12); count--;) {
    text += "  s" + std::to_string(count) + ": service('" + host.word() + "', " + std::to_string(1 + host.below(5)) + ")";
    text += host.below(2) ? " + {replicas: if std.length(self.ports) > 2 then 3 else 1},\n" : ",\n";
  }
  return text + "}\n";
}

struct Template {
  Allocator nodes;
  AST *root;

  explicit Template(const std::string &text) {
    Tokens tokens = jsonnet_lex("template", text.c_str());
    root = jsonnet_parse(&nodes, tokens);
    jsonnet_desugar(&nodes, root, nullptr);
    jsonnet_static_analysis(root);
  }

  std::size_t render() {
    return jsonnet_vm_execute(&nodes, root, {}, 500, 1000, 2.0, {}, nullptr, nullptr, false).size();
  }
};

struct Service {
  std::vector<std::unique_ptr<Template>> dormant, active;

  void load_dormant(Host &host) {
    for (unsigned count = host.about(5); count--;)
      dormant.push_back(std::make_unique<Template>(source(host)));
  }

  void load_active(Host &host) { active.push_back(std::make_unique<Template>(source(host))); }

  std::size_t preview(Host &host) { return Template(source(host)).render(); }
};

int main(int argc, char **argv) {
  Host host(argc, argv);
  Service service;
  service.load_dormant(host);
  service.load_active(host);
  std::size_t sum = 0;
  for (int tick = 0; tick < Host::ticks; ++tick, host.pause())
    sum += tick % 15 ? service.active[0]->render() : service.preview(host);
  std::printf("checksum %zu\n", sum);
}
