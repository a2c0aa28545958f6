#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <tbb/global_control.h>

int main(int count, char** arguments) {
  // More threads than most machines have processors, to show that results do not depend on their number.
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 7);
  return doctest::Context(count, arguments).run();
}
