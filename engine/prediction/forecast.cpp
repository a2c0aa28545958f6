#include "engine/prediction/forecast.hpp"

#include <algorithm>
#include <map>

#include "engine/design/faults.hpp"
#include "engine/prediction/demand.hpp"
#include "engine/prediction/keeping.hpp"
#include "engine/prediction/weigher.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

using optimize::Index;
using Predicts = Family::Predicts;

constexpr std::size_t most_sums = 250'000'000;

/// As `Tally` fills them, for the segments that have been met.
struct BySegment : std::map<std::uint32_t, Matrix> {
  BySegment& operator+=(BySegment& other) {
    merge(other);
    for (const auto& [segment, sums] : other) at(segment) += sums;
    return *this;
  }
};

bool has_measure(const Formulas::Part& part) { return part.choice && !part.choice->alternatives[0].measures.empty(); }

class Forecaster {
 public:
  Forecaster(const Setting& setting, std::size_t component, const ShareNames& names, const Vector& x,
             const Query& query)
      : setting_(setting),
        design_(setting.design),
        x_(x),
        query_(query),
        names_(names),
        index_(component),
        component_(design_.components()[component]),
        all_(component_.situations()),
        segments_(design_.observations().segments),
        predicts_(component_.family().traits().predicts),
        population_(design_.is_mixed() ? std::make_unique<Population>(design_, setting.simulation) : nullptr),
        weigher_(design_, all_, population_.get(), query, predicts_ == Predicts::amounts ? Order::value : query.order),
        quantities_{std::ssize(names.all()), has_measure(component_.part()), predicts_ == Predicts::amounts},
        order_(predicts_ == Predicts::amounts ? Order::value : query.order),
        slopes_(order_ == Order::value ? 0 : static_cast<Index>(design_.coordinates().count)) {}

  Forecast run() {
    prepare();
    for (std::size_t number = 0; number < design_.classes(); ++number) {
      const ChainRule point(design_.coordinates(), x_, order_, number);
      if (!point.is_defined()) refuse_undefined(design_, x_);
      BySegment found = design_.has_draws() ? over_people(point) : over_blocks(point);
      for (; !found.empty(); found.erase(found.begin())) collect(point, found.begin()->first, found.begin()->second);
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::uint32_t segment_of(std::size_t situation) const {
    return segments_.of.empty() ? 0 : segments_.of[all_.observation_of(situation)];
  }

  void prepare() {
    if (segments_.names.size() * quantities_.size() * (slopes_ + 1) > most_sums)
      refuse("{} segments, {} alternatives and {} parameters are too many together. Use fewer segments.",
             grouped(segments_.names.size()), grouped(names_.size()), grouped(x_.size()));
    result_.quantities = quantities_;
    result_.whole = {0, all_.count, Vector::Zero(quantities_.size()),
                     Matrix::Zero(quantities_.size(), slopes_ > 0 ? x_.size() : 0)};
    result_.segments.assign(segments_.names.size(), {0, 0, result_.whole.values, result_.whole.gradients});
    result_.whole.weight = kernels::sum_of(all_.count, [&](std::size_t own) { return weigher_.of(own); });
    for (std::size_t own = 0; !segments_.of.empty() && own < all_.count; ++own) {
      result_.segments[segment_of(own)].weight += weigher_.of(own);
      ++result_.segments[segment_of(own)].situations;
    }
    if (!query_.keeps_rows) return;
    const auto zero = [](std::size_t /*index*/) { return 0.0; };
    const std::size_t width = predicts_ == Predicts::levels ? names_.size() : component_.terms().indices.size();
    result_.cells = kernels::tabulate(all_.zones ? 0 : all_.cells(width), zero);
    result_.logsum = kernels::tabulate(predicts_ == Predicts::alternatives ? all_.count : 0, zero);
  }

  void collect(const ChainRule& point, std::uint32_t segment, const Matrix& sums) {
    if (sums.col(slopes_).head(quantities_.surplus()).hasNaN()) refuse_undefined(design_, x_);
    if (sums.col(slopes_).tail(sums.rows() - quantities_.totals()).hasNaN())
      refuse("--total has no value in a row whose alternative is available.");
    const Matrix gradients = slopes_ > 0 ? point.gradients(sums.leftCols(slopes_)) : Matrix(sums.rows(), 0);
    const auto add_to = [&](Forecast::Sums& own) {
      own.values += sums.col(slopes_);
      own.gradients += gradients;
    };
    add_to(result_.whole);
    if (!result_.segments.empty()) add_to(result_.segments[segment]);
  }

  template <class Work>
  BySegment sum_over(std::size_t count, double lanes, const Work& work) const {
    const std::size_t leaves = leaves_for(30 * lanes * component_.packing().cells, quantities_.size() * (slopes_ + 1));
    const auto add = [&](std::size_t begin, std::size_t end, BySegment& sums) {
      for (; begin < end; ++begin) {
        check_interrupt(setting_.interrupt);
        work(begin, sums);
      }
    };
    return kernels::reduce(
        count, leaves, [] { return BySegment{}; }, add);
  }

  BySegment over_blocks(const ChainRule& point) {
    tbb::enumerable_thread_specific<Frame> frames;
    const std::vector<PackedBlock>& blocks = component_.packing().blocks;
    return sum_over(blocks.size(), predicts_ == Predicts::amounts ? static_cast<double>(query_.errors) : 1,
                    [&](std::size_t index, BySegment& sums) {
                      Frame& frame = frames.local();
                      if (!frame.load(component_, blocks[index], point)) refuse_undefined(design_, x_);
                      add({frame, frame.packed(), blocks[index].situations}, point, sums);
                    });
  }

  BySegment over_people(const ChainRule& point) {
    const std::size_t draws = setting_.simulation.draws;
    tbb::enumerable_thread_specific<Person> workspaces([&] { return Person(design_, *population_); });
    return sum_over(population_->size(), static_cast<double>(draws), [&](std::size_t index, BySegment& sums) {
      Person& person = workspaces.local();
      const auto known = query_.given != nullptr ? query_.given->find(*population_, index) : std::nullopt;
      known ? person.take_up_as(index, query_.given->condition(*known, point.latent_class()))
            : person.take_up(index, draws);
      const auto add_situation = [&](std::size_t component, std::uint32_t situation, Frame& frame) {
        const DrawFrames& from = person.frames();
        if (component == index_)
          add({frame, from.packed(), {&situation, 1}, from.packed_row(), from.packed_slots(), from.draws}, point, sums);
      };
      if (!person.for_each_frame(point, 1, add_situation)) refuse_undefined(design_, x_);
    });
  }

  /// Calls `visit(tally, weights)` for each segment that has some of the lanes.
  template <class Visit>
  void for_each_segment(const Lanes& lanes, const Factor& shares, BySegment& sums, const Visit& visit) const {
    const std::span segments(lanes.arena().allocate<std::uint32_t>(lanes.situations.size()), lanes.situations.size());
    std::ranges::transform(lanes.situations, segments.begin(), [&](std::uint32_t own) { return segment_of(own); });
    for (std::size_t first = 0; first < segments.size(); ++first) {
      const std::uint32_t segment = segments[first];
      if (segment == Situations::none) continue;
      double* own = lanes.arena().filled(lanes.size(), lanes.are_draws() ? weigher_.of(lanes.situations[0]) : 0.0);
      for (std::size_t lane = first; lane < segments.size(); ++lane) {
        if (segments[lane] != segment) continue;
        own[lane] = weigher_.of(lanes.situations[lane]);
        segments[lane] = Situations::none;
      }
      Tally tally(sums.try_emplace(segment, Matrix::Zero(quantities_.size(), slopes_ + 1)).first->second, lanes, all_,
                  names_);
      visit(tally, product(shares, {own}, lanes.size(), lanes.arena()));
    }
  }

  void add(const Lanes& lanes, const ChainRule& point, BySegment& sums) {
    const Factor shares = weigher_.shares(lanes, point);
    if (predicts_ == Predicts::mean) return add_mean(lanes, shares, sums);
    if (predicts_ == Predicts::amounts) return add_amounts(lanes, point, shares, sums);
    if (predicts_ == Predicts::levels) return add_levels(lanes, point, shares, sums);
    const kernels::LossRequest request = lanes.frame.request(point, point.order(), true);
    if (lanes.frame.block.is_ragged())
      return add_choice(lanes, point, kernels::ragged_shares(request, lanes.arena()), shares, sums);
    const auto predict = request.nesting->nests.empty() ? kernels::logit_shares : kernels::nested_shares;
    add_choice(lanes, point, predict(request, lanes.arena()), shares, sums);
  }

  template <class Predicted>
  void add_choice(const Lanes& lanes, const ChainRule& point, const Predicted& predicted, const Factor& shares,
                  BySegment& sums) {
    const std::optional<Factor> in_money = weigher_.in_money(lanes, point);
    const double* measure = quantities_.has_totals ? lanes.measure(component_, 0, point) : nullptr;
    for_each_segment(lanes, shares, sums, [&](Tally& tally, const Factor& weights) {
      tally.add_logsum(quantities_.logsum(), predicted, weights);
      if (in_money)
        tally.add_logsum(quantities_.surplus(), predicted, product(weights, *in_money, lanes.size(), lanes.arena()));
      if (names_.size() == 0) return;
      tally.add(0, predicted, nullptr, weights);
      if (measure != nullptr) tally.add(quantities_.totals(), predicted, measure, weights);
    });
    if (query_.on_zones)
      hand_out_zones(lanes, all_.zones->size(), predicted.probability, shares.values, query_.on_zones);
    if (!query_.keeps_rows) return;
    keep_by_situation(lanes, predicted.logsum, shares.values, result_.logsum.data());
    if (!all_.zones) keep_by_cell(lanes, all_, predicted.probability, shares.values, result_.cells.data());
  }

  /// A family differentiates -ln P(observed), so ∇P = -P ∇loss with that level observed.
  void add_levels(const Lanes& lanes, const ChainRule& point, const Factor& shares, BySegment& sums) {
    const std::size_t size = lanes.size();
    for (std::size_t level = 0; level < names_.size(); ++level) {
      const kernels::Losses losses = lanes.frame.suppose(static_cast<double>(level), point);
      double* probability = kernels::scaled(losses.loss, -1, size, lanes.arena());
      kernels::apply(Operation::exp, {Operand{probability}, Operand{probability}, Operand{probability}}, probability,
                     size);
      const kernels::Columns scores = slopes_ > 0 ? lanes.frame.scores(losses) : kernels::Columns();
      kernels::ColumnSum slopes(design_.coordinates().count, scores.size(), size, lanes.arena());
      slopes.add(scores, kernels::scaled(probability, -1, size, lanes.arena()));
      for_each_segment(lanes, shares, sums, [&](Tally& tally, const Factor& weights) {
        tally.add(static_cast<Index>(level), probability, slopes.columns(), weights);
      });
      if (query_.keeps_rows) keep_by_situation(lanes, probability, shares.values, &result_.cells[all_.cell(0, level)]);
    }
  }

  void add_amounts(const Lanes& lanes, const ChainRule& point, const Factor& shares, BySegment& sums) {
    const Family::Demand demand = find_demand(lanes, component_, point, setting_.simulation, query_);
    const double* measure = quantities_.has_totals ? lanes.measure(component_, 0, point) : nullptr;
    for_each_segment(lanes, shares, sums, [&](Tally& tally, const Factor& weights) {
      if (demand.surplus != nullptr) tally.add(quantities_.surplus(), demand.surplus, {}, weights);
      if (names_.size() == 0) return;
      tally.add(0, kernels::Shares{demand.amounts}, nullptr, weights);
      tally.add(quantities_.participation(), kernels::Shares{demand.participation}, nullptr, weights);
      if (measure != nullptr) tally.add(quantities_.totals(), kernels::Shares{demand.amounts}, measure, weights);
    });
    if (query_.keeps_rows) keep_by_cell(lanes, all_, demand.amounts, shares.values, result_.cells.data());
  }

  void add_mean(const Lanes& lanes, const Factor& shares, BySegment& sums) {
    const kernels::Columns slopes = slopes_ > 0 ? lanes.frame.groups[0].columns : kernels::Columns();
    for_each_segment(lanes, shares, sums,
                     [&](Tally& tally, const Factor& weights) { tally.add(0, lanes.frame.utility, slopes, weights); });
    if (query_.keeps_rows) keep_by_cell(lanes, all_, lanes.frame.utility, shares.values, result_.cells.data());
  }

  const Setting& setting_;
  const Design& design_;
  const Vector& x_;
  const Query& query_;
  const ShareNames& names_;
  std::size_t index_;
  const Component& component_;
  const Situations& all_;
  const Segments& segments_;
  Predicts predicts_;
  std::unique_ptr<Population> population_;
  Weigher weigher_;
  Quantities quantities_;
  Order order_;   ///< Amounts have no gradients.
  Index slopes_;  ///< The coordinates that the sums have gradients in.
  Forecast result_;
};

}  // namespace

Forecast forecast(const Setting& setting, std::size_t component, const ShareNames& names, const Vector& x,
                  const Query& query) {
  return Forecaster(setting, component, names, x, query).run();
}

void refuse_undefined(const Design& design, const Vector& x) {
  const auto why = explain_undefined(design, {x.data(), static_cast<std::size_t>(x.size())});
  refuse("The model has no value at these parameters: {}",
         why.value_or("a utility, a lambda or a share is undefined."));
}

}  // namespace logsum
