#include "engine/mixing/person.hpp"

#include "kernels/packing.hpp"
#include "kernels/products.hpp"

namespace logsum {

void Person::take_up(std::size_t person, std::size_t count, std::uint64_t replication) {
  person_ = person;
  person_arena_.clear();
  stride_ = count_ = kernels::round_up(count);
  draws_ = population_->make_draws(person, stride_, person_arena_, replication);
  weights_ = person_arena_.filled(stride_, 1 / static_cast<double>(count));
  std::fill(weights_ + count, weights_ + stride_, 0.0);
}

double Person::condition_on_observations(const ChainRule& point) {
  // In logarithms throughout, so that a long panel cannot underflow.
  const double prior = std::log(weights_[0]);
  double* log_likelihood = person_arena_.allocate(count_);
  std::transform(weights_, weights_ + count_, log_likelihood,
                 [&](double weight) { return weight > 0 ? prior : -HUGE_VAL; });
  kernels::HalfMatrix unused;
  const auto add_loss = [&](std::size_t /*component*/, std::uint32_t /*situation*/, Frame& frame) {
    kernels::add_to(log_likelihood + first_, frame.evaluate(point, Order::value, unused).loss, -1, lanes_);
  };
  if (!for_each_frame(point, 1, add_loss)) return NAN;
  const double total = kernels::normalise_likelihoods(log_likelihood, count_);
  weights_ = log_likelihood;
  return total;
}

void Person::drop_negligible_draws() {
  const double least = 1e-9 / static_cast<double>(count_);
  auto* kept = person_arena_.allocate<std::uint32_t>(count_);
  std::size_t count = 0;
  for (std::uint32_t draw = 0; draw < count_; ++draw) {
    kept[count] = draw;
    count += weights_[draw] > least ? 1 : 0;
  }
  if (count == 0 || count + 2 * kernels::line_lanes > count_) return;
  const auto compact = [&](double* values) {
    for (std::size_t draw = 0; draw < count; ++draw) values[draw] = values[kept[draw]];
  };
  for (std::size_t variable = 0; variable < population_->variables(); ++variable) compact(draws_ + variable * stride_);
  compact(weights_);
  count_ = kernels::round_up(count);
  std::fill(weights_ + count, weights_ + count_, 0.0);
}

/// On the current stretch of draws.
std::span<const Operand> Person::run(const Program& program, const ChainRule& point) {
  return program.run(lanes_, stretch_arena_, [&](const Program::Input& input) {
    return input.node.kind == Kind::draw ? Operand{draws(input.node.index), false}
                                         : uniform(point.coordinates()[input.node.index], stretch_arena_);
  });
}

std::vector<double> Person::means(const Program& program, const ChainRule& point) {
  stretch_arena_.clear();
  first_ = 0;
  lanes_ = count_;
  std::vector<double> result;
  for (const Operand& output : run(program, point))
    result.push_back(kernels::dot(expand(output, lanes_, stretch_arena_), weights_, lanes_));
  return result;
}

/// The slope of a taste in its mean is 1 throughout, and all those share a column.
const double* Person::column_of(Operand output) {
  const bool is_one = output.uniform && output.values[0] == 1;
  return is_one ? ones_ : expand(output, lanes_, stretch_arena_);
}

bool Person::compute_tastes(const ChainRule& point, double weight) {
  kernels::Arena& arena = stretch_arena_;
  const Coordinates& layout = design_->coordinates();
  const Jet& jet = layout.random.jet;
  arena.clear();
  lanes_ = std::min(stretch, count_ - first_);
  ones_ = arena.filled(lanes_, 1.0);
  double* scaled = arena.allocate(lanes_);
  std::transform(weights_ + first_, weights_ + first_ + lanes_, scaled, [&](double share) { return share * weight; });
  frame_weights_ = scaled;
  tastes_ = arena.filled(layout.count, Taste{});

  const auto outputs = run(jet.program(point.order()), point);
  auto output = outputs.begin();
  const auto next = [&] { return column_of(*output++); };
  const auto append = [](auto& span, auto* item) { span = {span.empty() ? item : span.data(), span.size() + 1}; };
  for (const std::size_t coordinate : layout.random.coordinates) {
    tastes_[coordinate].values = next();
    if (kernels::classify(tastes_[coordinate].values, lanes_) == kernels::Content::not_finite) return false;
  }
  if (point.order() == Order::value) return true;
  for (auto* column = arena.allocate<kernels::Column>(jet.slopes().size()); const Jet::Slope& slope : jet.slopes()) {
    *column = {next(), slope.parameter};
    append(tastes_[layout.random.coordinates[slope.expression]].slopes, column++);
  }
  if (point.order() == Order::gradient) return true;
  for (auto* second = arena.allocate<SecondDerivative>(jet.curvatures().size());
       const Jet::Curvature& curvature : jet.curvatures()) {
    *second = {next(), 1, 0, curvature.first, curvature.second};
    append(tastes_[layout.random.coordinates[curvature.expression]].second_derivatives, second++);
  }
  return true;
}

/// The roles swap here: the situation's data are the multipliers, and the tastes are the columns.
void Person::load_slot(std::size_t slot, kernels::Columns terms, std::size_t cell, const ChainRule& point) {
  kernels::Arena& arena = frame_.arena;
  auto* columns = arena.allocate<kernels::Column>(terms.size() + 1);
  double* multipliers = arena.allocate(terms.size() + 1);
  columns[0] = {ones_, 0};
  multipliers[0] = 0;
  std::size_t count = 1;
  std::size_t slopes = 0;
  for (const kernels::Column& term : terms) {
    const double value = term.values[cell];
    const Taste& taste = tastes_[term.coordinate];
    if (value == 0) continue;
    slopes += std::max<std::size_t>(1, taste.slopes.size());
    if (taste.values == nullptr) {
      multipliers[0] += value * point.coordinates()[term.coordinate];
    } else {
      columns[count] = {taste.values, count};
      multipliers[count++] = value;
    }
  }
  kernels::combine({columns, count}, multipliers, nullptr, frame_.utility + slot * lanes_, lanes_);
  if (point.order() == Order::value || slopes == 0) return;

  kernels::ColumnSum jacobian(design_->coordinates().count, slopes, lanes_, arena);
  for (const kernels::Column& term : terms) {
    const double value = term.values[cell];
    const Taste& taste = tastes_[term.coordinate];
    if (value == 0) continue;
    const kernels::Column itself{ones_, term.coordinate};
    jacobian.add_scaled(taste.values == nullptr ? kernels::Columns(&itself, 1) : taste.slopes, value);
    for (const SecondDerivative& own : taste.second_derivatives)
      frame_.second_derivatives.push_back({own.values, value, slot, own.first, own.second});
  }
  frame_.groups[slot].columns = jacobian.columns();
}

void Person::load_observed(const Component& component, const PackedBlock& packed, std::size_t row) {
  double chosen = packed.chosen[row];
  if (component.situations().observed != Situations::Observed::level)
    chosen =
        static_cast<double>(std::ranges::find(packed_slots_, static_cast<std::size_t>(chosen)) - packed_slots_.begin());
  frame_.block.chosen = frame_.arena.filled(lanes_, chosen);
  if (packed.marks == nullptr) return;
  double* marks = frame_.arena.allocate(packed_slots_.size() * lanes_);
  for (std::size_t slot = 0; slot < packed_slots_.size(); ++slot)
    std::fill_n(marks + slot * lanes_, lanes_, packed.marks[packed.cell(packed_slots_[slot], row)]);
  frame_.block.marks = marks;
}

bool Person::load_frame(const Component& component, Population::Location location, const ChainRule& point) {
  const auto [index, row] = location;
  const PackedBlock& packed = component.packing().blocks[index];
  packed_slots_.clear();
  for (std::size_t slot = 0; slot < packed.slots_in(row); ++slot) {
    if (packed.is_open(slot, row)) packed_slots_.push_back(slot);
  }
  frame_.start(component, lanes_, packed_slots_.size(), packed_slots_.size());
  frame_.block.weight = frame_weights_;
  load_observed(component, packed, row);
  for (std::size_t slot = 0; slot < packed_slots_.size(); ++slot) {
    const std::size_t group_index = std::min(packed_slots_[slot], packed.groups.size() - 1);
    const kernels::Group& group = packed.groups[group_index];
    const std::size_t cell = packed.cell(packed_slots_[slot] - group.first_slot, row);
    frame_.groups[slot] = {group.index, slot, 1, {}};
    load_slot(slot, group.columns, cell, point);
    const auto input = [&](std::size_t position) {
      return uniform(packed.inputs[group_index][position][cell], frame_.arena);
    };
    if (!frame_.add_remainder(slot, nullptr, point, input, [&](std::size_t variable) {
          return Operand{draws(variable), false};
        }))
      return false;
  }
  return true;
}

}  // namespace logsum
