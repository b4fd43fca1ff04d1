//! Live bytes against a program that keeps its own account of its heap.

use crate::support::Sandbox;

/// Writes the mean live bytes of each function's blocks to `truth`.
const PROGRAM: &str = r#"
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#define NOINLINE __attribute__((noinline))

static double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}
static void wait(int ms) { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); }

NOINLINE char *archive() { return new char[8000000]; }
NOINLINE char *first_half() { return new char[4000000]; }
NOINLINE char *churn() { return new char[1000000]; }
NOINLINE void *c_buffer() { return malloc(2000000); }

int main() {
  double start = now(), half = 0, churned = 0;
  char *volatile kept = archive(), *volatile early = first_half();
  void *volatile buffer = c_buffer();
  for (int round = 0; round < 20; ++round) {
    char *volatile block = churn();
    double born = now();
    wait(150);
    churned += now() - born;
    delete[] block;
    wait(50);
    if (round == 9) {
      half = now() - start;
      delete[] early;
    }
  }
  double length = now() - start;
  FILE *truth = fopen("truth", "w");
  fprintf(truth, "8e6 %f %f 2e6", 4e6 * half / length, 1e6 * churned / length);
  fclose(truth);
  delete[] kept;
  free(buffer);
}
"#;

#[test]
fn live_bytes_are_within_five_percent_of_the_programs_own_account() {
    let sandbox = Sandbox::empty();
    sandbox.profile("known", PROGRAM);
    let truth = String::from_utf8(sandbox.read("truth")).unwrap();
    let truth: Vec<f64> = truth.split(' ').map(|bytes| bytes.parse().unwrap()).collect();
    let [archive, first_half, churn, c_buffer] = truth[..] else { panic!("{truth:?}") };

    let report =
        "memfleet report known.memprofraw -b known --memprof-ave-lifetime-cold-threshold=1";
    let assert_near = |flags: &str, column: &str, expected: f64| {
        let rows = sandbox.run(&format!("{report} {flags} --format csv")).csv();
        let reported: f64 = rows[0][column].parse().unwrap();
        assert!((reported / expected - 1.0).abs() < 0.05, "{column}: {reported} for {expected}");
    };
    assert_near("", "live_bytes", archive + first_half + churn + c_buffer);
    assert_near("", "cold_live_bytes", archive + first_half + c_buffer);
    assert_near("", "every_host_cold_live_bytes", archive + first_half + c_buffer);
    assert_near("", "hinted_cold_live_bytes", archive + first_half);
    assert_near("--by caller --focus churn", "live_bytes", churn);
    assert_near("--by caller --focus churn", "bytes", 20e6);
}
