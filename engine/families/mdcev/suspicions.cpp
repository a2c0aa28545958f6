#include <fmt/format.h>

#include <algorithm>

#include "engine/families/mdcev/mdcev.hpp"

namespace logsum::mdcev {
namespace {

/// Whether the key has a free parameter that no other good's has.
bool is_own(const GoodsSource& source, std::span<const Good> goods, std::size_t k, Measure key) {
  std::vector<NodeId> own = source.free_parameters(goods[k][key]);
  for (std::size_t other = 0; other < goods.size() && !own.empty(); ++other) {
    for (const NodeId shared : other == k ? std::vector<NodeId>() : source.free_parameters(goods[other][key]))
      std::erase(own, shared);
  }
  return !own.empty();
}

/// Whether any two goods of one situation differ in price.
bool have_prices(GoodsSource& source, std::span<const Good> goods) {
  Graph& graph = source.graph();
  const auto sum = [&](const char* name, const auto& term) {
    std::vector<NodeId> terms;
    for (const Good& good : goods)
      terms.push_back(graph.apply(Operation::select, good[available], term(good), Graph::zero));
    return source.sum(terms, name);
  };
  const NodeId mean = graph.apply(Operation::divide, sum("prices", [](const Good& good) { return good[price]; }),
                                  sum("goods", [](const Good& /*good*/) { return Graph::one; }));
  for (std::size_t k = 0; k < goods.size(); ++k) {
    const NodeId dearer =
        graph.apply(Operation::less, graph.apply(Operation::multiply, mean, graph.constant(1 + 1e-9)), goods[k][price]);
    if (source.count(k, graph.apply(Operation::both, goods[k][available], dearer)) > 0) return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> suspicions(GoodsSource& source, std::span<const Good> goods, std::span<const NodeId> amounts) {
  if (source.needs().forecast) return {};
  std::vector<std::string> found;
  for (std::size_t k = 0; k < goods.size(); ++k) {
    const std::string& name = source.goods()[k].name;
    if (source.count(k, amounts[k]) == 0 && source.count(k, goods[k][available]) > 0)
      found.push_back(
          fmt::format("Nobody consumes {}, so it can have no constant, gamma or alpha of its own. Leave it out, or "
                      "merge it with another good.",
                      name));
    if (is_own(source, goods, k, gamma) && is_own(source, goods, k, alpha))
      found.push_back(
          fmt::format("The gamma and the alpha of {} are both free, and both describe satiation, so data can hardly "
                      "tell them apart. Fix one of them.",
                      name));
  }
  const auto has_free_alpha = [&](const Good& good) { return !source.free_parameters(good[alpha]).empty(); };
  if (!source.free_parameters(goods[0][scale]).empty() && std::ranges::all_of(goods, has_free_alpha) &&
      !have_prices(source, goods))
    found.emplace_back(
        "All goods have the same price, so the scale is not identified while alpha is free. Fix the scale at 1, or fix "
        "alpha.");
  return found;
}

}  // namespace logsum::mdcev
