// The kernels differentiate -ln P(chosen). Calling an alternative chosen, and weighting each row by its probability,
// gives minus the gradient of its share; calling none chosen gives the gradient of the logsum.
#include "engine/prediction/forecast.hpp"

#include <tbb/parallel_sort.h>

#include "engine/mixing/person.hpp"
#include "engine/support/text.hpp"
#include "kernels/parallel.hpp"
#include "kernels/products.hpp"

namespace logsum {
namespace {

using optimize::Index;

[[noreturn]] void refuse_undefined() {
  refuse("The model has no value at these parameters: a utility, a lambda or a share is undefined.");
}

struct Totals {
  Vector sums;
  Matrix gradients;  ///< By coordinate.

  Totals& operator+=(const Totals& other) {
    sums += other.sums;
    gradients += other.gradients;
    return *this;
  }
};

class Forecaster {
 public:
  Forecaster(const Design& design, const Vector& x, Order order, const std::atomic<bool>* interrupt)
      : design_(design),
        situations_(design.situations()),
        point_(design.terms(), x, order),
        named_(static_cast<Index>(design.model().alternatives.size())),
        interrupt_(interrupt) {
    if (!point_.is_defined()) refuse_undefined();
    const auto zero = [](std::size_t /*index*/) { return 0.0; };
    result_.probability =
        kernels::tabulate(situations_.is_long() ? situations_.rows.size() : situations_.count * named_, zero);
    result_.logsum = kernels::tabulate(situations_.count, zero);
  }

  Forecast closed_form() {
    tbb::enumerable_thread_specific<Frame> frames([&] { return Frame(design_.terms()); });
    const Packing& packing = design_.packing();
    return finish(packing.blocks.size(), 30 * packing.cells, [&](std::size_t index, Totals& totals) {
      const PackedBlock& block = packing.blocks[index];
      Frame& frame = frames.local();
      if (!frame.load(block, point_)) refuse_undefined();
      const kernels::Choices choices = add(frame, block.weight, totals);
      for (std::size_t row = 0; row < block.situations.size(); ++row) {
        result_.logsum[block.situations[row]] = choices.logsum[row];
        for (std::size_t slot = 0; slot < block.slots_in(row); ++slot) {
          if (block.is_open(slot, row))
            probability(block.situations[row], named_ > 0 ? block.groups[slot].alternative : slot) =
                choices.probability[block.cell(slot, row)];
        }
      }
    });
  }

  Forecast mixed(const Simulation& simulation) {
    const Population population(design_, simulation);
    tbb::enumerable_thread_specific<Person> workspaces([&] { return Person(design_, population); });
    return finish(population.size(), 30 * design_.packing().cells * static_cast<double>(simulation.draws),
                  [&](std::size_t index, Totals& totals) {
                    Person& person = workspaces.local();
                    person.meet(index, simulation.draws);
                    const bool is_defined = person.sweep(point_, 1, [&](std::uint32_t situation, Frame& frame) {
                      const std::size_t lanes = frame.block.rows;
                      const double* shares = frame.block.weight;
                      double* weight = frame.arena.filled(lanes, 0.0);
                      kernels::add_to(weight, shares, situations_.weight_of(situation), lanes);
                      const kernels::Choices choices = add(frame, weight, totals);
                      result_.logsum[situation] += kernels::dot(choices.logsum, shares, lanes);
                      for (std::size_t slot = 0; slot < frame.block.slots; ++slot) {
                        probability(situation,
                                    named_ > 0 ? frame.groups[slot].alternative : person.packed_slots()[slot]) +=
                            kernels::dot(choices.probability + slot * lanes, shares, lanes);
                      }
                    });
                    if (!is_defined) refuse_undefined();
                  });
  }

 private:
  double& probability(std::size_t situation, std::size_t which) {
    return result_.probability[situations_.is_long() ? situations_.entry_of(situation, which)
                                                     : which * situations_.count + situation];
  }

  kernels::Choices add(Frame& frame, const double* weight, Totals& totals) const {
    const std::size_t rows = frame.block.rows;
    kernels::HalfMatrix unused;
    const auto choose = [&](double slot, const double* row_weights, Index column) {
      frame.block.chosen = frame.arena.filled(rows, slot);
      frame.block.weight = row_weights;
      const kernels::Choices choices = frame.choose(point_, point_.order(), unused);
      if (point_.order() == Order::gradient) frame.add_gradient(choices, totals.gradients.col(column).data());
      return choices;
    };
    const kernels::Choices choices = choose(-1, weight, named_);
    totals.sums[named_] += kernels::dot(choices.logsum, weight, rows);
    for (std::size_t slot = 0; named_ > 0 && slot < frame.block.slots; ++slot) {
      const auto alternative = static_cast<Index>(frame.groups[slot].alternative);
      const double* probability = choices.probability + slot * rows;
      totals.sums[alternative] += kernels::dot(probability, weight, rows);
      if (point_.order() == Order::gradient)
        choose(static_cast<double>(slot), kernels::multiply(probability, weight, rows, frame.arena), alternative);
    }
    return choices;
  }

  template <class Work>
  Forecast finish(std::size_t count, double cost, const Work& work) {
    const auto rows = static_cast<Index>(point_.order() == Order::gradient ? design_.terms().coordinates : 0);
    const Totals totals = kernels::reduce(
        count, leaves_for(cost, static_cast<std::size_t>(rows * named_)),
        [&] {
          return Totals{Vector::Zero(named_ + 1), Matrix::Zero(rows, named_ + 1)};
        },
        [&](std::size_t begin, std::size_t end, Totals& sum) {
          for (; begin < end; ++begin) {
            check_interrupt(interrupt_);
            work(begin, sum);
          }
        });
    result_.means = totals.sums / situations_.total_weight;
    result_.gradients.resize(rows > 0 ? static_cast<Index>(design_.terms().parameters) : 0, named_ + 1);
    for (Index column = 0; rows > 0 && column <= named_; ++column) {
      const double scale = (column < named_ ? -1 : 1) / situations_.total_weight;
      result_.gradients.col(column) =
          scale * point_.gradient({totals.gradients.col(column).data(), static_cast<std::size_t>(rows)});
    }
    return std::move(result_);
  }

  const Design& design_;
  const Situations& situations_;
  ChainRule point_;
  Index named_;
  const std::atomic<bool>* interrupt_;
  Forecast result_;
};

}  // namespace

Forecast forecast(const Design& design, const Simulation& simulation, const Vector& x, Order order,
                  const std::atomic<bool>* interrupt) {
  Forecaster forecaster(design, x, order, interrupt);
  return design.formulas().is_mixed() ? forecaster.mixed(simulation) : forecaster.closed_form();
}

Tastes conditional_tastes(const Design& design, const Simulation& simulation, const Vector& x,
                          std::span<const NodeId> expressions, const std::atomic<bool>* interrupt) {
  const Population population(design, simulation);
  const auto people = kernels::tabulate(population.size(), [&](std::size_t person) {
    std::uint32_t first = UINT32_MAX;
    for (const std::uint32_t situation : population.situations(person))
      first = std::min(first, design.situations().first_row(situation));
    return std::pair(first, person);
  });
  tbb::parallel_sort(people.begin(), people.end());
  Tastes tastes{kernels::tabulate(people.size(), [&](std::size_t index) { return people[index].first; }),
                {expressions.size(), std::vector<double>(people.size())}};
  const ChainRule point(design.terms(), x, Order::value);
  const Program program(design.formulas().graph, expressions);
  tbb::enumerable_thread_specific<Person> workspaces([&] { return Person(design, population); });
  tbb::parallel_for(std::size_t{0}, people.size(), [&](std::size_t index) {
    check_interrupt(interrupt);
    Person& person = workspaces.local();
    person.meet(people[index].second, simulation.draws);
    if (!std::isfinite(person.condition_on_choices(point))) refuse_undefined();
    for (std::size_t expression = 0; const double mean : person.means(program, point))
      tastes.means[expression++][index] = mean;
  });
  return tastes;
}

}  // namespace logsum
