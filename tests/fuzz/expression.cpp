// Any text is either refused with a spot inside it, or can be separated, differentiated and evaluated.
#include <cstdlib>

#include "engine/expression/differentiate.hpp"
#include "engine/expression/parse.hpp"
#include "engine/expression/separate.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data,
                                      std::size_t size) {  // NOLINT(readability-identifier-naming)
  using namespace logsum;
  Graph graph;
  const auto resolve = [&](std::string_view name, std::size_t /*offset*/) {
    if (name == "a" || name == "b") return graph.leaf(Kind::parameter, name == "a" ? 0 : 1);
    return name == "z" ? graph.leaf(Kind::draw, 0) : graph.column(name);
  };
  try {
    const NodeId root = parse_expression({reinterpret_cast<const char*>(data), size}, graph, resolve);
    separate(graph, {&root, 1});
    kernels::Arena arena;
    Jet(graph, {&root, 1}).program(kernels::Order::hessian).run(16, arena, [&](const Program::Input& input) {
      return Operand{arena.filled(16, 0.5 * input.id - 1), input.node.kind == Kind::parameter};
    });
  } catch (const SyntaxError& error) {
    if (error.offset > size) std::abort();
  }
  return 0;
}
