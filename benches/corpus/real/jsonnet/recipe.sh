# The Jsonnet interpreter 0.17, from PyPI's sdist. Its passes recurse deeply through virtual calls.
version=0.17.0
own_flags=(-std=c++17 -Iinclude -Icore -Ithird_party/md5 -Ithird_party/json)

fetch() {
  from_pypi jsonnet && mkdir tree && mv core include third_party tree/
  { od -An -v -tu1 stdlib/std.jsonnet | sed -E 's/ +([0-9]+)/\1,/g'; echo 0; } >tree/core/std.jsonnet.h
}
modules() { printf '%s\n' core/*.cpp third_party/md5/md5.cpp | grep -Ev 'test|formatter|libjsonnet'; }
