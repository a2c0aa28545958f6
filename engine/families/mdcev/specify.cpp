// From a model's goods to the indices of the two factors, and the measures of a forecast.
#include <fmt/format.h>

#include <algorithm>

#include "engine/families/mdcev/mdcev.hpp"

namespace logsum {
namespace mdcev {
namespace {

using enum Operation;

class Specifier {
 public:
  explicit Specifier(GoodsSource& source) : source_(source), graph_(source.graph()), written_(source.goods()) {}

  std::vector<Specification> specify() {
    for (const GoodsSource::Good& good : written_) {
      if (good.is_outside && good.keys.contains("gamma"))
        source_.refuse_model(fmt::format("the outside good {} has no gamma.", good.name));
      goods_.push_back(with_defaults(good.keys, good.is_outside));
      base_.push_back(with_defaults(good.base, good.is_outside));
    }
    check_data();
    const bool has_amounts =
        std::ranges::any_of(written_, [](const auto& good) { return good.base.contains("amount"); });
    if (has_amounts) read_amounts();
    if (!has_amounts && !has_budget())
      source_.refuse_model("without amounts in the data, a forecast needs `budget` under [mdcev].");
    std::vector<Specification> all{{make_consumption()}};
    if (source_.needs().likelihood) {
      all.push_back({make_jacobian()});
      specify_likelihood(all[0], all[1]);
    } else {
      for (std::size_t k = 0; k < goods_.size(); ++k)
        all[0].indices.push_back({written_[k].name, where_available(goods_[k], goods_[k][utility])});
    }
    for (std::size_t k = 0; source_.needs().forecast && k < goods_.size(); ++k) {
      add_measures(goods_[k], all[0].indices[k]);
      if (source_.needs().surplus) add_measures(base_[k], all[0].indices[k]);
    }
    return all;
  }

 private:
  NodeId apply(Operation operation, NodeId a, std::optional<NodeId> b = {}) { return graph_.apply(operation, a, b); }
  NodeId is_positive(NodeId value) { return apply(less, Graph::zero, value); }
  NodeId where_available(const Good& good, NodeId value, NodeId otherwise = Graph::zero) {
    return graph_.apply(select, good[available], value, otherwise);
  }
  [[nodiscard]] bool has_budget() const { return written_[0].keys.contains("budget"); }

  static Good with_defaults(const GoodsSource::Keys& keys, bool outside) {
    const auto key = [&](const char* name, NodeId otherwise) {
      return keys.contains(name) ? keys.at(name) : otherwise;
    };
    return {keys.at("available"),       keys.at("utility"),
            key("gamma", Graph::one),   key("alpha", Graph::zero),
            key("price", Graph::one),   key("scale", Graph::one),
            key("budget", Graph::zero), outside ? Graph::one : Graph::zero};
  }

  void require_positive(std::size_t k, const Good& good, Measure measure, const std::string& what) {
    if (graph_[good[measure]].is_data())
      source_.require(k, where_available(good, is_positive(good[measure]), Graph::one), good[measure],
                      what + " is not positive");
  }

  void check_data() {
    source_.require_constant(goods_[0][scale], "mdcev.scale");
    source_.require_constant(goods_[0][budget], "mdcev.budget");
    for (std::size_t k = 0; k < goods_.size(); ++k) {
      const std::string& name = written_[k].name;
      require_positive(k, base_[k], price, "the price of " + name);
      if (goods_[k][price] != base_[k][price]) require_positive(k, goods_[k], price, "the price of " + name);
      if (has_budget()) require_positive(k, goods_[k], budget, "the budget");
      if (written_[k].is_outside)
        source_.require(k, goods_[k][available], goods_[k][available], "the outside good " + name + " is unavailable");
    }
  }

  void read_amounts() {
    std::vector<NodeId> costs;
    std::optional<std::size_t> rest;
    for (std::size_t k = 0; k < goods_.size(); ++k) {
      if (!written_[k].base.contains("amount")) rest = k;
      amounts_.push_back(rest == k ? Graph::zero : read_amount(k));
      costs.push_back(where_available(base_[k], apply(multiply, amounts_[k], base_[k][price])));
    }
    const NodeId spent = source_.sum(costs, "spending");
    if (rest && !has_budget())
      source_.refuse_model(
          fmt::format("the outside good {} needs an `amount`, or `budget` under [mdcev].", written_[*rest].name));
    if (rest) amounts_[*rest] = apply(divide, apply(subtract, base_[*rest][budget], spent), base_[*rest][price]);
    for (std::size_t k = 0; k < goods_.size(); ++k) {
      if (!has_budget()) goods_[k][budget] = base_[k][budget] = spent;
      if (k == rest.value_or(k)) check_spending(k, spent, rest.has_value());
    }
  }

  NodeId read_amount(std::size_t k) {
    const NodeId amount = written_[k].base.at("amount");
    const std::string what = "the amount of " + written_[k].name;
    const NodeId is_none = apply(either, apply(is_missing, amount), apply(equal, amount, Graph::zero));
    source_.require(k, where_available(base_[k], Graph::one, is_none), amount,
                    what + " is not 0, though it is unavailable");
    source_.require(k, where_available(base_[k], apply(less_equal, Graph::zero, amount), Graph::one), amount,
                    what + " is negative");
    if (written_[k].is_outside)
      source_.require(k, is_positive(amount), amount, what + " is 0, but an outside good is always consumed");
    return where_available(base_[k], amount);
  }

  void check_spending(std::size_t k, NodeId spent, bool has_rest) {
    constexpr double rounding = 1e-9;
    const NodeId left = apply(subtract, base_[k][budget], spent);
    if (has_rest)
      return source_.require(k, is_positive(left), left,
                             "the spending is above the budget, or leaves nothing for the outside good");
    source_.require(k, is_positive(spent), spent,
                    "nothing is consumed, which only a model with an outside good allows");
    const NodeId allowed = apply(multiply, base_[k][budget], graph_.constant(1 + rounding));
    if (has_budget()) source_.require(k, apply(less_equal, spent, allowed), left, "the spending is above the budget");
  }

  void specify_likelihood(Specification& consumption, Specification& jacobian) {
    std::vector<NodeId> marks;
    for (std::size_t k = 0; k < goods_.size(); ++k) {
      const Good& good = goods_[k];
      const NodeId x = amounts_[k];
      const bool outside = written_[k].is_outside;
      const NodeId satiation = apply(log, outside ? x : apply(add, apply(divide, x, good[gamma]), Graph::one));
      const NodeId curvature = apply(subtract, Graph::one, good[alpha]);
      const NodeId log_price = apply(log, good[price]);
      const NodeId w =
          apply(subtract, apply(subtract, good[utility], log_price), apply(multiply, curvature, satiation));
      consumption.indices.push_back({written_[k].name, apply(divide, w, good[scale]), false, good[available]});
      const NodeId of_parameters = apply(subtract, apply(log, good[scale]), apply(log, curvature));
      const NodeId translated = apply(log, outside ? x : apply(add, x, good[gamma]));
      jacobian.indices.push_back(
          {written_[k].name, apply(add, apply(add, of_parameters, log_price), translated), false, is_positive(x)});
      marks.push_back(graph_.apply(select, is_positive(x), base_[k][price], Graph::zero));
      consumption.starts.push_back({{good[gamma], 1}});
    }
    consumption.starts.push_back({{goods_[0][scale], 1}});
    consumption.scales = {goods_[0][scale]};
    source_.observe(amounts_, marks);
    consumption.suspicions = suspicions(source_, goods_, amounts_);
  }

  /// The situation's own measures hold even where the good is unavailable.
  void add_measures(const Good& good, Specification::Index& index) {
    for (std::size_t measure = 0; measure < measure_count; ++measure)
      index.measures.push_back(measure > available && measure < scale ? where_available(good, good[measure])
                                                                      : good[measure]);
  }

  GoodsSource& source_;
  Graph& graph_;
  std::span<const GoodsSource::Good> written_;
  std::vector<Good> goods_;
  std::vector<Good> base_;
  std::vector<NodeId> amounts_;
};

}  // namespace
}  // namespace mdcev

const GoodsEntry& goods_family() {
  static const GoodsEntry entry{"mdcev",
                                {{"gamma", false}, {"alpha", false}, {"price", true}},
                                {{"scale", false}, {"budget", true}},
                                [](GoodsSource& source) { return mdcev::Specifier(source).specify(); }};
  return entry;
}

}  // namespace logsum
