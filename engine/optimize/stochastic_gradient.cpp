// SGD and its family. Each is an update rule on the gradient of the mean loss, in variables scaled to columns of unit
// spread, which is what lets one default step size serve any data.
#include <algorithm>
#include <utility>

#include "engine/optimize/step_rule.hpp"

namespace logsum::optimize {
namespace {

using Array = Eigen::ArrayXd;

struct Memory {
  double steps = 0;
  Array mean;    ///< Of past gradients,
  Array square;  ///< and of their squares.
  Array extra;
  Eigen::ArrayXXd table;  ///< The last gradient of each part of the data. `mean` is then their mean.
  Index part = 0;
};

constexpr double tiny = 1e-8;

void blend(Array& average, const Array& value, double memory) { average = memory * average + (1 - memory) * value; }
Array unbiased(const Array& average, double memory, double steps) { return average / (1 - std::pow(memory, steps)); }

void update_moments(const Array& g, Memory& m) {
  blend(m.mean, g, 0.9);
  blend(m.square, g.square(), 0.999);
}

Array root_mean_square(const Memory& m) { return unbiased(m.square, 0.999, m.steps).sqrt() + tiny; }

// Each of these gives the direction to subtract, before the step size.

Array sgd(const Array& g, Memory& /*m*/) { return g; }

Array momentum(const Array& g, Memory& m) { return m.mean = 0.9 * m.mean + g; }

Array nesterov(const Array& g, Memory& m) { return g + 0.9 * momentum(g, m); }

Array adagrad(const Array& g, Memory& m) { return g / ((m.square += g.square()).sqrt() + tiny); }

Array rmsprop(const Array& g, Memory& m) {
  blend(m.square, g.square(), 0.9);
  return g / (m.square.sqrt() + tiny);
}

Array adadelta(const Array& g, Memory& m) {
  blend(m.square, g.square(), 0.95);
  Array move = g * ((m.extra + 1e-6) / (m.square + 1e-6)).sqrt();
  blend(m.extra, move.square(), 0.95);
  return move;
}

Array adam(const Array& g, Memory& m) {
  update_moments(g, m);
  return unbiased(m.mean, 0.9, m.steps) / root_mean_square(m);
}

Array adamax(const Array& g, Memory& m) {
  blend(m.mean, g, 0.9);
  m.extra = (0.999 * m.extra).max(g.abs());
  return unbiased(m.mean, 0.9, m.steps) / (m.extra + tiny);
}

Array nadam(const Array& g, Memory& m) {
  update_moments(g, m);
  return unbiased(0.9 * m.mean + 0.1 * g, 0.9, m.steps + 1) / root_mean_square(m);
}

Array amsgrad(const Array& g, Memory& m) {
  update_moments(g, m);
  m.extra = m.extra.max(root_mean_square(m));
  return unbiased(m.mean, 0.9, m.steps) / m.extra;
}

Array sag(const Array& g, Memory& m) {
  m.mean += (g - m.table.col(m.part)) / static_cast<double>(m.table.cols());
  m.table.col(m.part) = g;
  return m.mean;
}

Array saga(const Array& g, Memory& m) {
  Array move = g - m.table.col(m.part) + m.mean;
  sag(g, m);
  return move;
}

enum class Trait : std::uint8_t {
  plain,
  adaptive,    ///< It normalises the gradient, so its step size does not depend on the curvature.
  averaged,    ///< Its answer is the mean of the points visited (Polyak and Juditsky).
  remembering  ///< It keeps a gradient for each part of the data, which removes the noise, so its step need not shrink.
};

struct Method {
  std::string name;
  Array (*update)(const Array&, Memory&);
  double rate;
  Trait trait = Trait::plain;
};

const std::vector<Method>& methods() {
  static const std::vector<Method> all{{"sgd", sgd, 4},
                                       {"momentum", momentum, 0.8},
                                       {"nesterov", nesterov, 0.8},
                                       {"averaged", sgd, 4, Trait::averaged},
                                       {"adagrad", adagrad, 0.5, Trait::adaptive},
                                       {"rmsprop", rmsprop, 0.03, Trait::adaptive},
                                       {"adadelta", adadelta, 4, Trait::adaptive},
                                       {"adam", adam, 0.05, Trait::adaptive},
                                       {"adamax", adamax, 0.1, Trait::adaptive},
                                       {"nadam", nadam, 0.05, Trait::adaptive},
                                       {"amsgrad", amsgrad, 0.05, Trait::adaptive},
                                       {"sag", sag, 0.5, Trait::remembering},
                                       {"saga", saga, 2, Trait::remembering}};
  return all;
}

class StochasticGradient : public StepRule {
 public:
  StochasticGradient(const Method& method, Index size)
      : method_(method),
        // The largest curvature of a scaled logit grows with the number of correlated columns.
        rate_(method.rate / (method.trait == Trait::adaptive ? 1 : static_cast<double>(std::max<Index>(size, 2)))),
        memory_{0, Array::Zero(size), Array::Zero(size), Array::Zero(size), {}},
        average_(Vector::Zero(size)) {}

  [[nodiscard]] Order order(const Stage& /*stage*/) const override { return Order::gradient; }
  [[nodiscard]] bool needs_parts() const override { return method_.trait == Trait::remembering; }
  [[nodiscard]] Vector answer(const Vector& x) const override {
    return method_.trait == Trait::averaged && memory_.steps > 0 ? average_ : x;
  }

  Outlook examine(const Point& here, const Objective& objective) override {
    // On the whole data there is no noise to blame, so a rising loss means that the step is too long.
    if (objective.stage().is_whole && here.loss > std::exchange(last_whole_loss_, here.loss) * (1 + 1e-14))
      rate_ *= 0.9;
    return outlook_from_gradient(here, objective.space());
  }

  std::optional<Point> step(const Point& here, Objective& objective, Check /*check*/) override {
    const Space& space = objective.space();
    const Stage& stage = objective.stage();
    if (needs_parts() && memory_.table.cols() != static_cast<Index>(stage.parts)) {
      memory_.table = memory_.mean.replicate(1, static_cast<Index>(stage.parts));
    }
    memory_.part = static_cast<Index>(stage.part);
    ++memory_.steps;
    const Array gradient = space.free_slopes(here.x, here.gradient).array() / (space.mass * space.scale.array());
    const double decay = stage.is_whole || needs_parts() ? 1 : std::sqrt(1 + objective.passes());
    Vector x = space.clamp(here.x - (rate_ / decay * method_.update(gradient, memory_) / space.scale.array()).matrix());
    average_ += (x - average_) * 2 / (memory_.steps + 1);  // Later points weigh more, so the start is forgotten.
    return Point{{}, std::move(x)};
  }

 private:
  const Method& method_;
  double rate_;
  Memory memory_;
  Vector average_;
  double last_whole_loss_ = HUGE_VAL;
};

}  // namespace

const std::vector<std::string>& stochastic_gradient_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (const Method& method : methods()) all.push_back(method.name);
    return all;
  }();
  return names;
}

std::unique_ptr<StepRule> make_stochastic_gradient(const std::string& method, const Space& space) {
  return std::make_unique<StochasticGradient>(*std::ranges::find(methods(), method, &Method::name), space.scale.size());
}

}  // namespace logsum::optimize
