// Multinomial, nested and cross-nested logit: one frame for each packed block.
#include <tbb/parallel_sort.h>

#include "engine/likelihood/cluster_scores.hpp"
#include "engine/likelihood/frame.hpp"
#include "engine/likelihood/likelihood.hpp"

namespace logsum {
namespace {

using kernels::Sums;

class ClosedForm : public Likelihood {
 public:
  ClosedForm(const Design& design, const std::atomic<bool>* interrupt)
      : Likelihood(design, interrupt), terms_(design.terms()), frames_([this] { return Frame(terms_); }) {}

  [[nodiscard]] std::shared_ptr<const optimize::Batch> whole() const override {
    return std::make_shared<Blocks>(*this, std::shared_ptr<const Packing>(std::shared_ptr<void>(), &design().packing()));
  }

  [[nodiscard]] std::shared_ptr<const optimize::Batch> subset(const optimize::Sample& sample) const override {
    const Grouping& people = design().situations().people;
    if (people.empty()) return repack(sample.units, sample.weights);
    std::vector<std::pair<std::uint32_t, double>> picks;
    for (std::size_t index = 0; index < sample.units.size(); ++index) {
      for (const std::uint32_t situation : people[sample.units[index]]) picks.emplace_back(positions()[situation], sample.weights[index]);
    }
    tbb::parallel_sort(picks);
    return repack(kernels::tabulate(picks.size(), [&](std::size_t index) { return picks[index].first; }),
                  kernels::tabulate(picks.size(), [&](std::size_t index) { return picks[index].second; }));
  }

  [[nodiscard]] Vector sums_of_squares(const Vector& x) const override {
    const ChainRule point(terms_, x, Order::gradient);
    Sums sums = sum_frames(design().packing(), point, Order::gradient,
                           [](const PackedBlock& /*block*/, Frame& frame, Sums& sum) { frame.add_squares(sum.gradient.data()); });
    return point.sums_of_squares(std::move(sums.gradient), design().situations().total_weight);
  }

  [[nodiscard]] Matrix score_products(const Vector& x, bool clustered) const override {
    const ChainRule point(terms_, x, Order::gradient);
    const Situations& situations = design().situations();
    const Grouping& clusters = situations.clusters.empty() ? situations.people : situations.clusters;
    if (clustered && !clusters.empty()) return point.congruent(products_within(clusters, point));
    // A row that counts f times is f independent copies, each with 1 / f of its weight.
    const auto add_products = [&](const PackedBlock& block, Frame& frame, Sums& sum) {
      double* weight = kernels::multiply(block.weight, block.weight, block.rows, frame.arena);
      for (std::size_t row = 0; !situations.frequency.empty() && row < block.situations.size(); ++row) {
        if (weight[row] > 0) weight[row] /= situations.frequency[block.situations[row]];
      }
      kernels::add_cross_product(frame.scores(frame.choose(point, Order::gradient, sum.hessian)), weight, block.rows, sum.hessian);
    };
    return point.congruent(sum_frames(design().packing(), point, Order::hessian, add_products).hessian);
  }

 private:
  class Blocks : public optimize::Batch {
   public:
    Blocks(const ClosedForm& owner, std::shared_ptr<const Packing> packing) : owner_(owner), packing_(std::move(packing)) {}

    [[nodiscard]] double share() const override { return static_cast<double>(packing_->situations.size()) / static_cast<double>(owner_.rows()); }

    [[nodiscard]] optimize::Evaluation evaluate(const Vector& x, Order order) const override {
      const ChainRule point(owner_.terms_, x, order);
      if (!point.is_defined()) return {};
      return point.evaluation(owner_.sum_frames(*packing_, point, order, [&](const PackedBlock& block, Frame& frame, Sums& sum) {
        const kernels::Choices choices = frame.choose(point, order, sum.hessian);
        sum.loss += kernels::dot(choices.loss, block.weight, block.rows);
        if (order >= Order::gradient) frame.add_gradient(choices, sum.gradient.data());
      }));
    }

   private:
    const ClosedForm& owner_;
    std::shared_ptr<const Packing> packing_;
  };

  /// Sorted blocks are no random samples, so a batch is packed afresh, in their order.
  [[nodiscard]] std::shared_ptr<const optimize::Batch> repack(std::span<const std::uint32_t> picked, std::span<const double> weights) const {
    auto situations = kernels::tabulate(picked.size(), [&](std::size_t index) { return design().packing().situations[picked[index]]; });
    return std::make_shared<Blocks>(*this, std::make_shared<Packing>(design().packer().pack(std::move(situations), weights)));
  }

  /// `work(block, frame, sums)` for each block, into sums with room for `order`.
  template <class Work>
  Sums sum_frames(const Packing& packing, const ChainRule& point, Order order, const Work& work) const {
    const double cost = 10 * packing.cells + (order == Order::hessian ? packing.products : 0);
    return kernels::reduce(
        packing.blocks.size(), leaves_for(cost, terms_.coordinates, order), [&] { return Sums(terms_.coordinates, order); },
        [&](std::size_t begin, std::size_t end, Sums& sums) {
          Frame& frame = frames_.local();
          for (const PackedBlock& block : std::span(packing.blocks).subspan(begin, end - begin)) {
            check_interrupt();
            if (frame.load(block, point)) {
              work(block, frame, sums);
            } else {
              sums.loss = NAN;
            }
          }
        });
  }

  /// A cluster's situations lie in many blocks, so they are packed again, side by side.
  [[nodiscard]] kernels::HalfMatrix products_within(const Grouping& clusters, const ChainRule& point) const {
    constexpr std::size_t situations_at_a_time = 1024;
    const Packing& whole = design().packing();
    tbb::enumerable_thread_specific<kernels::Arena> storages;
    const auto add_scores = [&](std::size_t cluster, std::size_t end, double* scores, double* /*weights*/) {
      Frame& frame = frames_.local();
      kernels::Arena& storage = storages.local();
      kernels::HalfMatrix unused;
      std::vector<PackedBlock> blocks;
      for (std::size_t member = clusters.first[cluster], lane = 0; member < clusters.first[end];) {
        check_interrupt();
        storage.clear();
        blocks.clear();
        design().packer().pack({&clusters.members[member], std::min(situations_at_a_time, clusters.first[end] - member)}, {}, storage, blocks);
        for (const PackedBlock& block : blocks) {
          frame.load(block, point);
          const kernels::Columns columns = frame.scores(frame.choose(point, Order::gradient, unused));
          for (std::size_t row = 0; row < block.situations.size(); ++row, ++member) {
            if (member == clusters.first[cluster + lane + 1]) ++lane;
            for (const kernels::Column& column : columns) scores[column.coordinate * cluster_lanes + lane] += block.weight[row] * column.values[row];
          }
        }
      }
    };
    return cluster_products(clusters.size(), terms_.coordinates, leaves_for(100 * whole.cells, terms_.coordinates, Order::hessian), add_scores);
  }

  const Terms& terms_;
  mutable tbb::enumerable_thread_specific<Frame> frames_;
};

}  // namespace

std::unique_ptr<Likelihood> make_closed_form(const Design& design, const std::atomic<bool>* interrupt) {
  return std::make_unique<ClosedForm>(design, interrupt);
}

}  // namespace logsum
