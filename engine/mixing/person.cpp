#include "engine/mixing/person.hpp"

#include "kernels/packing.hpp"
#include "kernels/products.hpp"

namespace logsum {

void Person::meet(std::size_t person, std::size_t count, std::uint64_t replication) {
  person_ = person;
  person_arena_.clear();
  stride_ = count_ = kernels::round_up(count);
  draws_ = population_->make_draws(person, stride_, person_arena_, replication);
  weights_ = person_arena_.filled(stride_, 1 / static_cast<double>(count));
  std::fill(weights_ + count, weights_ + stride_, 0.0);
}

double Person::condition_on_choices(const ChainRule& point) {
  // In logarithms throughout, so that a long panel cannot underflow.
  const double prior = std::log(weights_[0]);
  double* log_likelihood = person_arena_.allocate(count_);
  std::transform(weights_, weights_ + count_, log_likelihood,
                 [&](double weight) { return weight > 0 ? prior : -HUGE_VAL; });
  kernels::HalfMatrix unused;
  const auto add_choice = [&](std::uint32_t /*situation*/, Frame& frame) {
    kernels::add_to(log_likelihood + first_, frame.choose(point, Order::value, unused).loss, -1, lanes_);
  };
  if (!sweep(point, 1, add_choice)) return NAN;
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

bool Person::compute_tastes(const ChainRule& point, double weight) {
  kernels::Arena& arena = stretch_arena_;
  const Terms& terms = design_->terms();
  const Jet& jet = terms.random.jet;
  arena.clear();
  lanes_ = std::min(stretch, count_ - first_);
  ones_ = arena.filled(lanes_, 1.0);
  double* scaled = arena.allocate(lanes_);
  std::transform(weights_ + first_, weights_ + first_ + lanes_, scaled, [&](double share) { return share * weight; });
  frame_weights_ = scaled;
  tastes_ = arena.filled(terms.coordinates, Taste{});

  const auto outputs = run(jet.program(point.order()), point);
  auto output = outputs.begin();
  const auto next = [&] {
    return output->uniform && output->values[0] == 1 ? (++output, ones_) : expand(*output++, lanes_, arena);
  };
  const auto append = [](auto& span, auto* item) { span = {span.empty() ? item : span.data(), span.size() + 1}; };
  for (const std::size_t coordinate : terms.random.coordinates) {
    tastes_[coordinate].values = next();
    if (kernels::classify(tastes_[coordinate].values, lanes_) == kernels::Content::not_finite) return false;
  }
  if (point.order() == Order::value) return true;
  for (auto* column = arena.allocate<kernels::Column>(jet.slopes().size()); const Jet::Slope& slope : jet.slopes()) {
    *column = {next(), slope.parameter};
    append(tastes_[terms.random.coordinates[slope.expression]].slopes, column++);
  }
  if (point.order() == Order::gradient) return true;
  for (auto* bend = arena.allocate<Bend>(jet.curvatures().size()); const Jet::Curvature& curvature : jet.curvatures()) {
    *bend = {next(), 1, 0, curvature.first, curvature.second};
    append(tastes_[terms.random.coordinates[curvature.expression]].bends, bend++);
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

  kernels::ColumnSum jacobian(design_->terms().coordinates, slopes, lanes_, arena);
  for (const kernels::Column& term : terms) {
    const double value = term.values[cell];
    const Taste& taste = tastes_[term.coordinate];
    if (value == 0) continue;
    const kernels::Column itself{ones_, term.coordinate};
    jacobian.add_scaled(taste.values == nullptr ? kernels::Columns(&itself, 1) : taste.slopes, value);
    for (const Bend& bend : taste.bends) frame_.bends.push_back({bend.values, value, slot, bend.first, bend.second});
  }
  frame_.groups[slot].columns = jacobian.columns();
}

bool Person::load_frame(std::uint32_t situation, const ChainRule& point) {
  const auto [index, row] = population_->locate(situation);
  const PackedBlock& packed = design_->packing().blocks[index];
  packed_slots_.clear();
  for (std::size_t slot = 0; slot < packed.slots_in(row); ++slot) {
    if (packed.is_open(slot, row)) packed_slots_.push_back(slot);
  }
  frame_.start(lanes_, packed_slots_.size(), packed_slots_.size());
  frame_.block.weight = frame_weights_;
  for (std::size_t slot = 0; slot < packed_slots_.size(); ++slot) {
    const std::size_t group_index = std::min(packed_slots_[slot], packed.groups.size() - 1);
    const kernels::Group& group = packed.groups[group_index];
    const std::size_t cell = packed.cell(packed_slots_[slot] - group.first_slot, row);
    if (packed.chosen[row] == static_cast<double>(packed_slots_[slot]))
      frame_.block.chosen = frame_.arena.filled(lanes_, static_cast<double>(slot));
    frame_.groups[slot] = {group.alternative, slot, 1, {}};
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
