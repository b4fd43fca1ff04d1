# JsonCpp 1.9.5, from Debian 12's source package.
version=1.9.5-4
own_flags=(-std=c++17 -Iinclude)

fetch() { from_debian libjsoncpp; }
modules() { printf '%s\n' src/lib_json/*.cpp; }
