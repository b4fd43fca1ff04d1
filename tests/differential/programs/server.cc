// A server that dumps five times. It has start-up blocks, a growing cache and short-lived churn, and
// prints the bytes that each truly allocated. Its arguments are `name=value` pairs that vary it.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <sanitizer/memprof_interface.h>
#include <thread>
#include <unistd.h>
#include <unordered_map>
#include <vector>

#define NOINLINE __attribute__((noinline))

static char **arguments;

static long option(const char *name, long fallback = 0) {
  size_t length = strlen(name);
  for (char **argument = arguments; *argument; ++argument)
    if (!strncmp(*argument, name, length) && (*argument)[length] == '=')
      return atol(*argument + length + 1);
  return fallback;
}

static std::atomic<size_t> start_up_bytes, cache_bytes, churn_bytes;

NOINLINE char *start_up_block(size_t size) { return start_up_bytes += size, new char[size]; }
NOINLINE char *cache_block(size_t size) { return cache_bytes += size, new char[size]; }
NOINLINE char *churn_block(size_t size) { return churn_bytes += size, new char[size]; }

template <class T> struct CacheAllocator {
  using value_type = T;
  CacheAllocator() = default;
  template <class U> CacheAllocator(CacheAllocator<U>) {}
  T *allocate(size_t count) { return (T *)cache_block(count * sizeof(T)); }
  void deallocate(T *block, size_t) { delete[] (char *)block; }
  bool operator==(CacheAllocator) const { return true; }
  bool operator!=(CacheAllocator) const { return false; }
};

struct Row {
  char bytes[96];
};

class Worker {
public:
  explicit Worker(unsigned seed) : seed(seed) {}

  NOINLINE void serve(int requests) {
    for (int request = 0; request < requests; ++request) {
      remember();
      for (int block = 0; block < 10; ++block)
        churn();
    }
  }

private:
  size_t size(size_t mean) { return varied ? 1 + rand_r(&seed) % (2 * mean) : mean; }

  NOINLINE void remember() {
    int key = keys++;
    if (container == 1)
      tree[key];
    else if (container == 2)
      table[key];
    else if (container == 3)
      rows.emplace_back();
    else if (char *block = cache_block(size(200)); key % admit)
      delete[] block;
  }

  NOINLINE void churn() {
    pending.push_back(churn_block(size(64)));
    if (pending.size() >= batch + queue)
      for (; pending.size() > queue; pending.pop_front())
        delete[] pending.front();
  }

  using Entry = CacheAllocator<std::pair<const int, Row>>;
  const long varied = option("varied"), container = option("container");
  // One in `admit` candidates stays in the cache.
  const long admit = option("admit", 1);
  // Churn is freed `batch` blocks at a time, but for the newest `queue`.
  const size_t batch = option("batch", 1), queue = option("queue");
  unsigned seed;
  int keys = 0;
  std::map<int, Row, std::less<int>, Entry> tree;
  std::unordered_map<int, Row, std::hash<int>, std::equal_to<int>, Entry> table;
  std::vector<Row, CacheAllocator<Row>> rows;
  std::deque<char *> pending;
};

// An interval is `steps` bursts of requests, with a pause before or after each.
static void work(Worker &worker, int intervals) {
  long steps = option("steps", 1), pause = option("interval_ms", 100) * 1000 / steps;
  for (long step = 0; step < steps * intervals; ++step) {
    usleep(option("pause_first") ? pause : 0);
    worker.serve(1000 / steps);
    usleep(option("pause_first") ? 0 : pause);
  }
}

int main(int, char **argv) {
  arguments = argv;
  for (int block = 0; block < 500; ++block)
    *(volatile char *)start_up_block(option("varied") ? 1 + block : 1000) = 1;
  std::vector<std::thread> threads;
  for (int thread = 0; thread < option("threads"); ++thread)
    threads.emplace_back([thread] { work(*new Worker(thread), 6); });
  Worker *worker = new Worker(99);
  // Unless it lingers for a sixth interval, the exit dump follows right on the fifth.
  for (int interval = 0; interval < 5 + option("linger"); ++interval) {
    work(*worker, 1);
    if (interval < 5)
      __memprof_profile_dump();
  }
  for (std::thread &thread : threads)
    thread.join();
  // The runtime lists a block of more than 128 KiB only once it is freed.
  if (option("clean_up") || option("container") == 3)
    delete worker;
  fprintf(stderr, "%zu %zu %zu\n", start_up_bytes.load(), cache_bytes.load(), churn_bytes.load());
}
