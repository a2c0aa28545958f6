// A family differentiates -ln P(observed). Supposing that an alternative or a level was observed, and weighting each
// row by its probability, gives minus the gradient of its share; supposing that none was gives the gradient of the
// logsum.
#include "engine/prediction/forecast.hpp"

#include "engine/design/faults.hpp"
#include "engine/mixing/person.hpp"
#include "engine/prediction/over_classes.hpp"
#include "engine/support/text.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/parallel.hpp"
#include "kernels/products.hpp"

namespace logsum {
namespace {

using optimize::Index;
using Predicts = Family::Predicts;

struct Totals {
  Vector sums;
  Matrix gradients;  ///< By coordinate.

  Totals& operator+=(const Totals& other) {
    sums += other.sums;
    gradients += other.gradients;
    return *this;
  }
};

/// What a frame predicts for each of its rows.
struct RowForecasts {
  const double* cells;  ///< By slot or level, and row.
  const double* logsum = nullptr;
};

class Forecaster {
 public:
  Forecaster(const Setting& setting, std::size_t component, const Vector& x, Order order, std::size_t latent_class,
             std::span<const double> shares)
      : setting_(setting),
        x_(x),
        shares_(shares),
        index_(component),
        component_(setting.design.components()[component]),
        all_(component_.situations()),
        predicts_(component_.family().traits().predicts),
        point_(setting.design.coordinates(), x, order, latent_class),
        named_(std::ssize(quantities(component_))) {
    if (!point_.is_defined()) refuse_undefined(setting.design, x);
    const auto zero = [](std::size_t /*index*/) { return 0.0; };
    result_.cells =
        kernels::tabulate(all_.cells(predicts_ == Predicts::levels ? named_ : component_.terms().indices.size()), zero);
    result_.logsum = kernels::tabulate(predicts_ == Predicts::alternatives ? all_.count : 0, zero);
    result_.total_weight =
        kernels::sum_of(all_.count, [&](std::size_t own) { return all_.weight_of(own) * all_.total_of(own); });
  }

  Forecast run() { return setting_.design.has_draws() ? mixed() : closed_form(); }

 private:
  Forecast closed_form() {
    tbb::enumerable_thread_specific<Frame> frames;
    const Packing& packing = component_.packing();
    return finish(packing.blocks.size(), 30 * packing.cells, [&](std::size_t index, Totals& totals) {
      const PackedBlock& block = packing.blocks[index];
      Frame& frame = frames.local();
      if (!frame.load(component_, block, point_)) refuse_undefined(setting_.design, x_);
      double* weight = frame.arena.filled(block.rows, 0.0);
      for (std::size_t row = 0; row < block.situations.size(); ++row) weight[row] = weight_of(block.situations[row]);
      const RowForecasts own = add(frame, weight, totals);
      for (std::size_t row = 0; row < block.situations.size(); ++row) {
        if (own.logsum != nullptr) result_.logsum[block.situations[row]] = own.logsum[row];
        for (std::size_t slot = 0; slot < width(block.slots_in(row)); ++slot) {
          if (predicts_ == Predicts::levels || block.is_open(slot, row))
            cell(block, block.situations[row], slot) = own.cells[block.cell(slot, row)];
        }
      }
    });
  }

  Forecast mixed() {
    const Design& design = setting_.design;
    const std::size_t draws = setting_.simulation.draws;
    const Population population(design, setting_.simulation);
    tbb::enumerable_thread_specific<Person> workspaces([&] { return Person(design, population); });
    return finish(population.size(), 30 * component_.packing().cells * static_cast<double>(draws),
                  [&](std::size_t index, Totals& totals) {
                    Person& person = workspaces.local();
                    person.take_up(index, draws);
                    const auto add_situation = [&](std::size_t component, std::uint32_t situation, Frame& frame) {
                      if (component != index_) return;
                      const std::size_t lanes = frame.block.rows;
                      const double* shares = frame.block.weight;
                      const RowForecasts own =
                          add(frame, kernels::scaled(shares, weight_of(situation), lanes, frame.arena), totals);
                      if (own.logsum != nullptr) result_.logsum[situation] += kernels::dot(own.logsum, shares, lanes);
                      const PackedBlock& block =
                          component_.packing().blocks[population.locate(index_, situation).block];
                      for (std::size_t slot = 0; slot < width(frame.block.slots); ++slot) {
                        const std::size_t packed = predicts_ == Predicts::levels ? slot : person.packed_slots()[slot];
                        cell(block, situation, packed) += kernels::dot(own.cells + slot * lanes, shares, lanes);
                      }
                    };
                    if (!person.for_each_frame(point_, 1, add_situation)) refuse_undefined(design, x_);
                  });
  }

  [[nodiscard]] double weight_of(std::size_t own) const {
    return all_.weight_of(own) * all_.total_of(own) * (shares_.empty() ? 1 : shares_[all_.observation_of(own)]);
  }
  [[nodiscard]] std::size_t width(std::size_t slots) const { return predicts_ == Predicts::levels ? named_ : slots; }
  [[nodiscard]] bool wants_gradients() const { return point_.order() == Order::gradient; }

  double& cell(const PackedBlock& block, std::size_t situation, std::size_t slot) {
    if (predicts_ == Predicts::levels) return result_.cells[all_.cell(situation, slot)];
    // Among unlabelled alternatives, an outside one is the first, though a block may have left it out.
    return result_
        .cells[all_.cell(situation, all_.is_unlabelled() ? slot + block.groups[0].index : block.groups[slot].index)];
  }

  RowForecasts add(Frame& frame, const double* weight, Totals& totals) const {
    if (predicts_ == Predicts::alternatives) return add_alternatives(frame, weight, totals);
    return predicts_ == Predicts::levels ? add_levels(frame, weight, totals) : add_mean(frame, weight, totals);
  }

  /// Adds the probabilities of one quantity, given the losses with it observed.
  void add_share(Frame& frame, const kernels::Losses& losses, const double* probability, const double* weight,
                 Index quantity, Totals& totals) const {
    totals.sums[quantity] += kernels::dot(probability, weight, frame.block.rows);
    if (!wants_gradients()) return;
    const std::size_t rows = frame.block.rows;
    frame.block.weight =
        kernels::scaled(kernels::multiply(probability, weight, rows, frame.arena), -1, rows, frame.arena);
    frame.add_gradient(losses, totals.gradients.col(quantity).data());
  }

  RowForecasts add_alternatives(Frame& frame, const double* weight, Totals& totals) const {
    const std::size_t rows = frame.block.rows;
    frame.block.weight = weight;
    const kernels::Losses none = frame.suppose(-1, point_);
    totals.sums[named_] += kernels::dot(none.logsum, weight, rows);
    if (wants_gradients()) frame.add_gradient(none, totals.gradients.col(named_).data());
    for (const kernels::Group& group : frame.groups) {
      if (static_cast<Index>(group.index) >= named_) continue;
      const kernels::Losses own =
          wants_gradients() ? frame.suppose(static_cast<double>(group.first_slot), point_) : none;
      add_share(frame, own, none.probability + group.first_slot * rows, weight, static_cast<Index>(group.index),
                totals);
    }
    return {none.probability, none.logsum};
  }

  RowForecasts add_levels(Frame& frame, const double* weight, Totals& totals) const {
    const std::size_t rows = frame.block.rows;
    double* probabilities = frame.arena.allocate(named_ * rows);
    for (Index level = 0; level < named_; ++level) {
      const kernels::Losses own = frame.suppose(static_cast<double>(level), point_);
      const Operand exponent{kernels::scaled(own.loss, -1, rows, frame.arena)};
      kernels::apply(Operation::exp, {exponent, exponent, exponent}, probabilities + level * rows, rows);
      add_share(frame, own, probabilities + level * rows, weight, level, totals);
    }
    return {probabilities};
  }

  RowForecasts add_mean(Frame& frame, const double* weight, Totals& totals) const {
    totals.sums[0] += kernels::dot(frame.utility, weight, frame.block.rows);
    if (wants_gradients())
      kernels::add_dot_products(frame.groups[0].columns, weight, frame.block.rows, totals.gradients.col(0).data());
    return {frame.utility};
  }

  template <class Work>
  Forecast finish(std::size_t count, double cost, const Work& work) {
    const Coordinates& layout = setting_.design.coordinates();
    const auto rows = static_cast<Index>(wants_gradients() ? layout.count : 0);
    const Totals totals = kernels::reduce(
        count, leaves_for(cost, static_cast<std::size_t>(rows * named_)),
        [&] {
          return Totals{Vector::Zero(named_ + 1), Matrix::Zero(rows, named_ + 1)};
        },
        [&](std::size_t begin, std::size_t end, Totals& sum) {
          for (; begin < end; ++begin) {
            check_interrupt(setting_.interrupt);
            work(begin, sum);
          }
        });
    if (totals.sums.hasNaN()) refuse_undefined(setting_.design, x_);
    result_.means = totals.sums / result_.total_weight;
    if (predicts_ != Predicts::alternatives) result_.means[named_] = NAN;
    result_.gradients.resize(wants_gradients() ? static_cast<Index>(layout.variables) : 0, named_ + 1);
    for (Index column = 0; wants_gradients() && column <= named_; ++column)
      result_.gradients.col(column) =
          point_.gradient({totals.gradients.col(column).data(), layout.count}) / result_.total_weight;
    return std::move(result_);
  }

  const Setting& setting_;
  const Vector& x_;
  std::span<const double> shares_;  ///< Of the class, by observation. Empty without classes.
  std::size_t index_;
  const Component& component_;
  const Situations& all_;
  Predicts predicts_;
  ChainRule point_;
  Index named_;
  Forecast result_;
};

}  // namespace

std::vector<std::string> quantities(const Component& component) {
  if (component.family().traits().predicts == Predicts::mean) return {"mean"};
  std::vector<std::string> names = component.blueprint().levels.names;
  if (!component.part().choice) return names;
  for (const Model::Alternative& alternative : component.part().choice->written->alternatives)
    names.push_back(alternative.name);
  return names;
}

Forecast forecast(const Setting& setting, std::size_t component, const Vector& x, Order order) {
  const auto in_class = [&](std::size_t number, std::span<const double> shares) {
    return Forecaster(setting, component, x, order, number, shares).run();
  };
  return setting.design.membership() != nullptr ? over_classes(setting, component, x, order, in_class)
                                                : in_class(0, {});
}

void refuse_undefined(const Design& design, const Vector& x) {
  const auto why = explain_undefined(design, {x.data(), static_cast<std::size_t>(x.size())});
  refuse("The model has no value at these parameters: {}",
         why.value_or("a utility, a lambda or a share is undefined."));
}

}  // namespace logsum
