// A model without draws: one frame for each packed block of each component. The components' derivatives simply add.
#include <algorithm>
#include <numeric>

#include "engine/design/rarity.hpp"
#include "engine/likelihood/cluster_scores.hpp"
#include "engine/likelihood/frame.hpp"
#include "engine/likelihood/likelihood.hpp"

namespace logsum {
namespace {

using kernels::Sums;

constexpr std::size_t most_kept_scores = 64;  // For each trip.

class ClosedForm : public Likelihood {
 public:
  explicit ClosedForm(const Setting& setting)
      : Likelihood(setting),
        components_(design().components()),
        size_(coordinates().count),
        is_single_(components_.size() == 1 && components_[0].situations().observation.empty()),
        is_by_block_(is_single_ && components_[0].situations().zones) {
    for (const Component& component : components_) all_.packings.push_back(&component.packing());
  }

  /// Its units are observations. With a single component they are in the order of its packing, or are its blocks.
  [[nodiscard]] std::size_t units() const override { return is_by_block_ ? all_.packings[0]->blocks.size() : rows(); }
  [[nodiscard]] std::shared_ptr<const optimize::Batch> whole() const override { return parts(1)[0]; }

  [[nodiscard]] double cost() const override {
    double sum = 0;
    for (const Component& component : components_) sum += cost_of(component, component.packing(), Order::hessian);
    return sum;
  }

  /// Every so many blocks.
  [[nodiscard]] std::vector<std::shared_ptr<const optimize::Batch>> parts(std::size_t count) const override {
    std::vector<std::shared_ptr<const optimize::Batch>> batches;
    for (std::size_t part = 0; part < count; ++part)
      batches.push_back(
          std::make_shared<Blocks>(*this, Selection{all_.packings, part, count}, 1 / static_cast<double>(count)));
    return batches;
  }

  /// Sorted blocks are no random samples, so a sample is packed afresh, in their order.
  [[nodiscard]] std::shared_ptr<const optimize::Batch> subset(const optimize::Sample& sample) const override {
    auto blocks = std::make_shared<Blocks>(*this, Selection{},
                                           static_cast<double>(sample.units.size()) / static_cast<double>(units()));
    for (const Component& component : components_) blocks->adopt(pack(component, sample));
    return blocks;
  }

  [[nodiscard]] optimize::Pool pool(std::size_t wanted) const override {
    const auto ones = [&] { return kernels::tabulate(units(), [](std::size_t /*unit*/) { return 1.0; }); };
    if (is_by_block_) {
      const std::vector<PackedBlock>& blocks = all_.packings[0]->blocks;
      const auto weight = [&](std::size_t at) {
        return std::reduce(blocks[at].weight, blocks[at].weight + blocks[at].rows);
      };
      return {kernels::sequence(units()), ones(), kernels::tabulate(units(), weight)};
    }
    if (is_single_) {
      auto [positions, weights, scores] = find_rarity(components_[0], wanted);
      return {std::move(positions), std::move(weights), std::move(scores)};
    }
    return {kernels::sequence(rows()), ones(), rarity_by_observation(design())};
  }

  [[nodiscard]] Vector sums_of_squares(const Vector& x) const override {
    const ChainRule point(coordinates(), x, Order::gradient);
    std::vector<double> squares(size_);
    for (const Component& component : components_) {
      std::vector<double> own = component.packing().squares;
      if (component.terms().has_remainder() || !component.family().traits().has_natural_units) {
        const auto add = [&](const PackedBlock& /*block*/, Frame& frame, Sums& sum) {
          frame.add_squares(point, sum.gradient.data());
        };
        own = sum_frames(component, component.packing(), all_, point, Order::gradient, false, add).gradient;
      }
      std::ranges::transform(squares, own, squares.begin(), std::plus<>());
    }
    return point.sums_of_squares(std::move(squares), design().observations().total_weight);
  }

  [[nodiscard]] Matrix score_products(const optimize::Point& at, bool clustered) const override {
    if (at.score_products.size() > 0) return at.score_products;
    const ChainRule point(coordinates(), at.x, Order::gradient);
    if (!point.is_defined()) return Matrix::Constant(at.x.size(), at.x.size(), NAN);
    if (clustered && !clusters().empty()) {
      const bool keeps_scores = is_by_block_ && size_ <= most_kept_scores;
      return point.congruent(keeps_scores ? products_of_kept(point) : products_within(clusters(), false, point));
    }
    if (components_.size() > 1) return point.congruent(products_within(singletons(rows()), true, point));
    const Component& component = components_[0];
    const auto add_products = [&](const PackedBlock& block, Frame& frame, Sums& sum) {
      add_score_products(component, block, frame, frame.evaluate(point, Order::gradient, sum.hessian, false),
                         sum.hessian);
    };
    const Sums sums = sum_frames(component, component.packing(), all_, point, Order::hessian, false, add_products);
    return point.congruent(sums.hessian) * (std::isnan(sums.loss) ? NAN : 1);
  }

 private:
  /// Every `stride`-th block from `first` on, of a packing for each component.
  struct Selection {
    std::vector<const Packing*> packings;
    std::size_t first = 0;
    std::size_t stride = 1;
  };

  class Blocks : public optimize::Batch {
   public:
    Blocks(const ClosedForm& owner, Selection selection, double share)
        : owner_(owner), selection_(std::move(selection)), share_(share) {}

    void adopt(Packing packing) { selection_.packings.push_back(&own_.emplace_back(std::move(packing))); }

    [[nodiscard]] double share() const override { return share_; }
    [[nodiscard]] optimize::Evaluation evaluate(const Vector& x, Order order) const override {
      return owner_.evaluate(selection_, x, order, false);
    }
    [[nodiscard]] optimize::Evaluation evaluate_at_end(const Vector& x) const override {
      return owner_.evaluate(selection_, x, Order::hessian,
                             owner_.clusters().empty() && owner_.components_.size() == 1);
    }

   private:
    const ClosedForm& owner_;
    Selection selection_;
    double share_;
    std::deque<Packing> own_;
  };

  [[nodiscard]] const Grouping& clusters() const {
    const Observations& all = design().observations();
    return all.clusters.empty() ? all.people : all.clusters;
  }

  [[nodiscard]] Packing pack(const Component& component, const optimize::Sample& sample) const {
    if (is_by_block_) {
      std::vector<std::uint32_t> situations;
      std::vector<double> weights;
      for (std::size_t at = 0; at < sample.units.size(); ++at) {
        std::ranges::copy(component.packing().blocks[sample.units[at]].situations, std::back_inserter(situations));
        weights.resize(situations.size(), sample.weights[at]);
      }
      return component.packer().pack(
          kernels::tabulate(situations.size(), [&](std::size_t at) { return situations[at]; }), weights);
    }
    if (is_single_) {
      const auto& order = component.packing().situations;
      return component.packer().pack(
          kernels::tabulate(sample.units.size(), [&](std::size_t at) { return order[sample.units[at]]; }),
          sample.weights);
    }
    const Situations& all = component.situations();
    const auto kept =
        kernels::indices_where(sample.units.size(), [&](std::size_t at) { return all.counts_with(sample.units[at]); });
    const auto weights = kernels::tabulate(kept.size(), [&](std::size_t at) { return sample.weights[kept[at]]; });
    return component.packer().pack(
        kernels::tabulate(kept.size(), [&](std::size_t at) { return all.situation_of(sample.units[kept[at]]); }),
        weights);
  }

  /// With the weights of this likelihood.
  bool load(const Component& component, const PackedBlock& block, const ChainRule& point, Frame& frame) const {
    if (!frame.load(component, block, point)) return false;
    if (setting().weights.empty()) return true;
    double* weight = frame.arena.filled(block.rows, 0.0);
    for (std::size_t row = 0; row < block.situations.size(); ++row)
      weight[row] = block.weight[row] * extra_weight(component.situations().observation_of(block.situations[row]));
    frame.block.weight = weight;
    return true;
  }

  [[nodiscard]] optimize::Evaluation evaluate(const Selection& selection, const Vector& x, Order order,
                                              bool with_scores) const {
    const ChainRule point(coordinates(), x, order);
    if (!point.is_defined()) return {};
    const auto sums_of = [&](std::size_t index) {
      const Component& component = components_[index];
      const auto add = [&](const PackedBlock& block, Frame& frame, Sums& sum) {
        const kernels::Losses losses = frame.evaluate(point, order, sum.hessian);
        sum.loss += kernels::dot(losses.loss, frame.block.weight, block.rows);
        if (order >= Order::gradient) frame.add_gradient(losses, sum.gradient.data());
        if (with_scores) add_score_products(component, block, frame, losses, sum.score_products);
      };
      return sum_frames(component, *selection.packings[index], selection, point, order, with_scores, add);
    };
    Sums sums = sums_of(0);
    for (std::size_t index = 1; index < components_.size(); ++index) sums += sums_of(index);
    return point.evaluation(sums);
  }

  /// A row that counts f times is f independent copies, each with 1 / f of its weight.
  void add_score_products(const Component& component, const PackedBlock& block, Frame& frame,
                          const kernels::Losses& losses, kernels::HalfMatrix& products) const {
    const auto& frequency = design().observations().frequency;
    double* weight = kernels::multiply(frame.block.weight, frame.block.weight, block.rows, frame.arena);
    for (std::size_t row = 0; !frequency.empty() && row < block.situations.size(); ++row) {
      if (weight[row] > 0) weight[row] /= frequency[component.situations().observation_of(block.situations[row])];
    }
    kernels::add_cross_product(frame.scores(losses), weight, block.rows, products);
  }

  [[nodiscard]] static double cost_of(const Component& component, const Packing& packing, Order order) {
    return (10 * packing.cells + (order == Order::hessian ? packing.products : 0)) * component.family().traits().effort;
  }

  /// `work(block, frame, sums)` for each selected block, into sums with room for `order`.
  template <class Work>
  Sums sum_frames(const Component& component, const Packing& packing, const Selection& selection,
                  const ChainRule& point, Order order, bool with_scores, const Work& work) const {
    const std::vector<PackedBlock>& blocks = packing.blocks;
    const auto nothing = [&] {
      Sums sums(size_, order);
      if (with_scores) sums.score_products = kernels::HalfMatrix(size_);
      return sums;
    };
    const auto add_blocks = [&](std::size_t begin, std::size_t end, Sums& sums) {
      for (Frame& frame = frames_.local(); begin < end; ++begin) {
        const std::size_t index = selection.first + begin * selection.stride;
        if (index + selection.stride < blocks.size())
          sums.hessian.read_ahead = kernels::ReadAhead(blocks[index + selection.stride].memory);
        check_interrupt();
        if (load(component, blocks[index], point, frame)) {
          work(blocks[index], frame, sums);
        } else {
          sums.loss = NAN;
        }
      }
    };
    if (blocks.size() <= selection.first) return nothing();
    const double cost = cost_of(component, packing, order) / static_cast<double>(selection.stride);
    // Neighbouring blocks have much the same columns, and only those open a row of the Hessian.
    const auto cells_per_row = static_cast<std::size_t>(packing.cells) / packing.situations.size();
    const std::size_t open_rows = order == Order::hessian ? std::min(size_, 4 * cells_per_row) : 1;
    return kernels::reduce(kernels::chunk_count(blocks.size() - selection.first, selection.stride),
                           leaves_for(cost, open_rows * size_), nothing, add_blocks);
  }

  /// One thread's room to pack a few situations again.
  struct Repacking {
    kernels::Arena storage;
    std::vector<PackedBlock> blocks;
    std::vector<std::uint32_t> situations;
    std::vector<std::uint32_t> lanes;  ///< The cluster of each, among those being summed.
  };

  /// Adds each situation's score to its lane, and empties the list.
  void add_scores(const Component& component, const ChainRule& point, Repacking& room, double* scores) const {
    check_interrupt();
    room.storage.clear();
    room.blocks.clear();
    component.packer().pack(room.situations, {}, room.storage, room.blocks);
    Frame& frame = frames_.local();
    kernels::HalfMatrix unused;
    for (const std::uint32_t* lane = room.lanes.data(); const PackedBlock& block : room.blocks) {
      if (load(component, block, point, frame)) {
        for (const kernels::Column& column : frame.scores(frame.evaluate(point, Order::gradient, unused, false))) {
          double* own = scores + column.coordinate * cluster_lanes;
          for (std::size_t row = 0; row < block.situations.size(); ++row)
            own[lane[row]] += frame.block.weight[row] * column.values[row];
        }
      } else {
        scores[0] = NAN;
      }
      lane += block.situations.size();
    }
    room.situations.clear();
    room.lanes.clear();
  }

  /// A cluster's situations lie in many blocks, so they are packed again, side by side. With `are_copies`, each cluster
  /// is one observation, which stands for independent copies.
  [[nodiscard]] kernels::HalfMatrix products_within(const Grouping& clusters, bool are_copies,
                                                    const ChainRule& point) const {
    constexpr std::size_t situations_at_a_time = 1024;
    tbb::enumerable_thread_specific<Repacking> rooms;
    const auto add_clusters = [&](std::size_t first, std::size_t end, double* scores, double* weights) {
      Repacking& room = rooms.local();
      for (const Component& component : components_) {
        const Situations& all = component.situations();
        for (std::uint32_t lane = 0; lane < end - first; ++lane) {
          for (const std::uint32_t observation : clusters[first + lane]) {
            if (!all.counts_with(observation)) continue;
            if (room.situations.size() == situations_at_a_time) add_scores(component, point, room, scores);
            room.situations.push_back(all.situation_of(observation));
            room.lanes.push_back(lane);
          }
        }
        add_scores(component, point, room, scores);
      }
      for (std::size_t lane = 0; are_copies && lane < end - first; ++lane) {
        if (const double frequency = design().observations().frequency_of(first + lane); frequency > 0)
          weights[lane] = 1 / frequency;
      }
    };
    double cells = 0;
    for (const Component& component : components_) cells += component.packing().cells;
    return cluster_products(clusters.size(), size_, leaves_for(100 * cells, size_ * size_), add_clusters);
  }

  /// Packed by cluster, trips would no longer share their work. So their scores are found in place, and kept.
  [[nodiscard]] kernels::HalfMatrix products_of_kept(const ChainRule& point) const {
    const Component& component = components_[0];
    std::vector<double> kept(rows() * size_);
    const auto keep = [&](const PackedBlock& block, Frame& frame, Sums& sum) {
      for (const kernels::Column& column : frame.scores(frame.evaluate(point, Order::gradient, sum.hessian, false))) {
        for (std::size_t row = 0; row < block.situations.size(); ++row)
          kept[block.situations[row] * size_ + column.coordinate] += frame.block.weight[row] * column.values[row];
      }
    };
    if (std::isnan(sum_frames(component, component.packing(), all_, point, Order::gradient, false, keep).loss))
      kept[0] = NAN;
    const auto add_clusters = [&](std::size_t first, std::size_t end, double* scores, double* /*weights*/) {
      for (std::size_t lane = 0; lane < end - first; ++lane) {
        for (const std::size_t trip : clusters()[first + lane]) {
          for (std::size_t k = 0; k < size_; ++k) scores[k * cluster_lanes + lane] += kept[trip * size_ + k];
        }
      }
    };
    const std::size_t leaves = leaves_for(static_cast<double>(kept.size() * size_), size_ * size_);
    return cluster_products(clusters().size(), size_, leaves, add_clusters);
  }

  const std::deque<Component>& components_;
  std::size_t size_;  ///< Of the coordinates.
  bool is_single_;    ///< One component has every observation.
  bool is_by_block_;  ///< It has zones, and a sample keeps together the trips that share their work.
  Selection all_;
  mutable tbb::enumerable_thread_specific<Frame> frames_;
};

}  // namespace

std::unique_ptr<Likelihood> make_closed_form(const Setting& setting) { return std::make_unique<ClosedForm>(setting); }

}  // namespace logsum
