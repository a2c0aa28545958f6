#include "engine/mixing/mixture.hpp"

#include <bit>

#include "engine/design/rarity.hpp"
#include "engine/likelihood/cluster_scores.hpp"
#include "engine/mixing/centring.hpp"
#include "engine/mixing/kinks.hpp"
#include "engine/mixing/pass.hpp"
#include "engine/mixing/taste_space.hpp"

namespace logsum {
namespace {

using kernels::Sums;
using optimize::Index;

constexpr double least_draws = 32;
constexpr std::size_t most_nodes_in_turn = 32;
constexpr double nodes_per_frame = 50;  // Setting a frame up costs as much as computing so many.
constexpr std::size_t most_remembered = 50'000'000;

bool has_ragged_block(const Component& component) {
  return component.situations().zones || std::ranges::any_of(component.packing().blocks, &PackedBlock::is_ragged);
}

}  // namespace

class Mixture::People : public optimize::Batch {
 public:
  /// It makes its own cohorts, unless it is given some.
  People(const Mixture& owner, std::span<const std::uint32_t> people, std::span<const double> weights, double precision,
         std::shared_ptr<const Cohorts> cohorts = nullptr)
      : owner_(owner), cohorts_(std::move(cohorts)), is_whole_(weights.empty()) {
    // The first points of a Sobol sequence are evenly spread when their number is a power of two.
    const double nodes =
        std::min(owner.mean_nodes(),
                 static_cast<double>(std::bit_ceil(static_cast<std::size_t>(precision * owner.mean_nodes()))));
    draws_ = static_cast<std::size_t>(nodes);
    const Centring* centring = owner.setting().simulation.centring.get();
    const auto weight = [&](std::size_t at) { return owner.weight_of(people[at]) * (is_whole_ ? 1 : weights[at]); };
    const auto in_turn = [&](std::size_t at) {
      return owner.nodes_in_turn(centring != nullptr ? centring->counts[people[at]] : draws_);
    };
    if (!cohorts_) cohorts_ = std::make_shared<Cohorts>(owner.design(), owner.population_, people, weight, in_turn);
    cost_ = owner.cost_of(people.size(), nodes);
    std::size_t rows = 0;
    for (const std::uint32_t person : people) rows += owner.population_.observations(person).size();
    share_ = static_cast<double>(rows) / static_cast<double>(owner.rows()) * nodes / owner.mean_nodes();
  }

  [[nodiscard]] std::span<const Cohort> cohorts() const { return cohorts_->all(); }
  [[nodiscard]] const std::shared_ptr<const Cohorts>& shared_cohorts() const { return cohorts_; }
  [[nodiscard]] double share() const override { return share_; }

  /// Passes with draws are dear, so all that may be the last keep what the errors need.
  [[nodiscard]] optimize::Evaluation evaluate(const Vector& x, Order order) const override {
    return evaluate(x, order, is_whole_ && order != Order::value && owner_.design().has_draws());
  }
  [[nodiscard]] optimize::Evaluation evaluate_at_end(const Vector& x) const override {
    return evaluate(x, Order::hessian, is_whole_);
  }
  [[nodiscard]] optimize::Evaluation evaluate(const Vector& x, Order order, bool keeps_people) const {
    optimize::Evaluation evaluation = Pass(owner_, x, order, draws_).evaluate(cohorts(), cost_, keeps_people);
    if (!owner_.kinked_.empty() && evaluation.has(Order::hessian))
      difference_hessian(*this, owner_.layout(), owner_.kinked_, x, evaluation.hessian);
    return evaluation;
  }

  /// `fill(pass, cohort, workspace)` gives a number for each class and lane.
  template <class Fill>
  [[nodiscard]] Matrix tabulate(const Vector& x, const Fill& fill) const {
    const Pass pass(owner_, x, Order::value, draws_);
    Matrix table(owner_.units(), owner_.design().classes());
    kernels::for_each_index(
        cohorts().size(),
        [&](std::size_t index) {
          const Cohort& cohort = cohorts()[index];
          Workspace& workspace = owner_.workspaces_.local();
          workspace.arena.clear();
          const Eigen::Map<const Matrix> own(fill(pass, cohort, workspace), static_cast<Index>(cohort.lanes),
                                             table.cols());
          table(cohort.people, Eigen::indexing::all) = own.topRows(std::ssize(cohort.people));
        },
        owner_.design().has_draws() ? 1 : 8);
    return table;
  }

 private:
  const Mixture& owner_;
  std::shared_ptr<const Cohorts> cohorts_;
  bool is_whole_;
  std::size_t draws_;
  double cost_;
  double share_;
};

Mixture::Mixture(const Setting& setting) : Mixture(setting, Population(setting.design, setting.simulation), nullptr) {}

Mixture::Mixture(const Setting& setting, const Population& known)
    : Mixture(setting, Population(known, setting.simulation), nullptr) {}

Mixture::Mixture(const Setting& setting, Population population, std::shared_ptr<const Cohorts> cohorts)
    : Likelihood(setting), population_(std::move(population)), workspaces_([this] {
        return Workspace{Person(design(), population_), CohortNodes(design(), population_), kernels::Arena()};
      }) {
  for (const Component& component : design().components()) cells_ += component.packing().cells;
  const Centring* centring = setting.simulation.centring.get();
  const bool holds_all = centring != nullptr && centring->held && centring->held->holds_all;
  if (centring != nullptr) kinked_ = kinked_parameters(design(), layout());
  sums_by_taste_ = design().has_draws() && TasteSpace::suits(design(), layout());
  may_take_turns_ = !sums_by_taste_ && !holds_all && population_.used().within.empty() &&
                    std::ranges::none_of(design().components(), has_ragged_block);
  whole_ =
      std::make_shared<People>(*this, kernels::sequence(units()), std::span<const double>(), 1, std::move(cohorts));
  if (holds_all && setting.simulation.replication == 0) remember_nodes();
}

std::unique_ptr<Mixture> Mixture::replica() const {
  Setting other = setting();
  ++other.simulation.replication;
  return std::unique_ptr<Mixture>(
      new Mixture(other, Population(population_, other.simulation), whole_->shared_cohorts()));
}

std::size_t Mixture::nodes_in_turn(std::size_t count) const {
  return !design().has_draws() || (may_take_turns_ && count <= most_nodes_in_turn) ? count : 0;
}

void Mixture::remember_nodes() {
  const Centring& centring = *setting().simulation.centring;
  first_remembered_.push_back(0);
  for (const std::uint32_t count : centring.counts)
    first_remembered_.push_back(first_remembered_.back() + design().classes() * kernels::round_up(count));
  if (first_remembered_.back() > most_remembered) return;
  remembered_ = kernels::Buffer<float>(first_remembered_.back());
  for (std::size_t number = 0; number < design().classes(); ++number) {
    const ChainRule values(layout(), centring.held->anchor, Order::value, number);
    kernels::for_each_index(
        units(),
        [&](std::size_t person) {
          check_interrupt();
          Person& workspace = workspaces_.local().person;
          workspace.take_up_in(number, person, 0);
          const std::size_t count = kernels::round_up(centring.counts[person]);
          float* own = &remembered_[first_remembered_[person] + number * count];
          const double* found = workspace.log_likelihoods(values);
          for (std::size_t node = 0; node < count; ++node)
            own[node] = found != nullptr ? static_cast<float>(std::max(found[node], -1e30)) : NAN;
        },
        4);
  }
}

const Coordinates& Mixture::layout() const {
  const Centring* centring = setting().simulation.centring.get();
  return centring != nullptr && centring->held ? centring->held->layout : coordinates();
}

double Mixture::weight_of(std::size_t person) const {
  const std::uint32_t first = population_.observations(person)[0];
  return design().observations().weight_of(first) * extra_weight(first);
}

double Mixture::mean_nodes() const {
  const Simulation& simulation = setting().simulation;
  if (simulation.centring) return simulation.centring->mean_count();
  return design().has_draws() ? static_cast<double>(simulation.draws) : 1;
}

double Mixture::least_precision() const {
  return design().has_draws() && !setting().simulation.centring ? least_draws / mean_nodes() : 1;
}

double Mixture::cost_of(std::size_t people, double nodes) const {
  const double lanes = nodes_in_turn(static_cast<std::size_t>(nodes)) > 0 ? nodes : nodes + nodes_per_frame;
  return 20 * cells_ * lanes * static_cast<double>(design().classes() * people) / static_cast<double>(units());
}

std::shared_ptr<const optimize::Batch> Mixture::whole() const { return whole_; }

std::shared_ptr<const optimize::Batch> Mixture::subset(const optimize::Sample& sample) const {
  return std::make_shared<People>(*this, sample.units, sample.weights, sample.precision);
}

std::vector<std::shared_ptr<const optimize::Batch>> Mixture::parts(std::size_t count) const {
  std::vector<optimize::Sample> samples(count);
  for (std::uint32_t person = 0; person < units(); ++person) {
    samples[person % count].units.push_back(person);
    samples[person % count].weights.push_back(1);
  }
  std::vector<std::shared_ptr<const optimize::Batch>> batches(count);
  std::ranges::transform(samples, batches.begin(), [&](const optimize::Sample& sample) { return subset(sample); });
  return batches;
}

/// Everyone, each as important as the rarity of their situations.
optimize::Pool Mixture::pool(std::size_t /*wanted*/) const {
  const auto rarity = rarity_by_observation(design());
  const auto importance = [&](std::size_t person) {
    double sum = 0;
    for (const std::uint32_t observation : population_.observations(person)) sum += rarity[observation];
    return sum;
  };
  return {kernels::sequence(units()), kernels::tabulate(units(), [](std::size_t /*person*/) { return 1.0; }),
          kernels::tabulate(units(), importance)};
}

/// The mean over the classes.
Vector Mixture::sums_of_squares(const Vector& x) const {
  const std::size_t draws = std::min(setting().simulation.draws, kernels::line_lanes);
  const std::span<const Cohort> cohorts = whole_->cohorts();
  Vector total = Vector::Zero(x.size());
  for (std::size_t number = 0; number < design().classes(); ++number) {
    const ChainRule point(coordinates(), x, Order::gradient, number);
    const auto add = [&](const Cohort& cohort, Workspace& workspace, double* squares) {
      if (cohort.membership) cohort.membership->add_squares(point, cohort.weights, workspace.cohort.frames, squares);
      if (cohort.nodes > 0)
        return workspace.cohort.add_squares(cohort, point, std::min<std::size_t>(cohort.nodes, 2), workspace.person,
                                            squares);
      for (std::size_t lane = 0; lane < cohort.people.size(); ++lane) {
        workspace.person.take_up(cohort.people[lane], draws);
        workspace.person.for_each_frame(point, cohort.weights[lane],
                                        [&](std::size_t /*component*/, std::uint32_t /*situation*/, Frame& frame) {
                                          frame.add_squares(point, squares);
                                        });
      }
    };
    Sums sums = kernels::reduce(
        cohorts.size(), leaves_for(cost_of(units(), 1) / static_cast<double>(design().classes()), coordinates().count),
        [&] { return Sums(coordinates().count, Order::gradient); },
        [&](std::size_t begin, std::size_t end, Sums& sum) {
          for (; begin < end; ++begin) add(cohorts[begin], workspaces_.local(), sum.gradient.data());
        });
    total += point.sums_of_squares(std::move(sums.gradient), design().observations().total_weight);
  }
  return total / design().classes();
}

std::shared_ptr<const optimize::UnitTerms> Mixture::by_person(const optimize::Point& at) const {
  return at.by_unit ? at.by_unit : whole_->evaluate(at.x, Order::gradient, true).by_unit;
}

std::shared_ptr<const optimize::UnitTerms> Mixture::losses_by_person(const Vector& x) const {
  return whole_->evaluate(x, Order::value, true).by_unit;
}

Matrix Mixture::score_products(const optimize::Point& at, bool clustered) const {
  const auto own = by_person(at);
  return own ? products_of(own->gradients, clustered, true) : Matrix::Constant(at.x.size(), at.x.size(), NAN);
}

Matrix Mixture::products_of(std::span<const double> gradients, bool clustered, bool are_copies) const {
  const std::size_t size = coordinates().variables;
  const Observations& observations = design().observations();
  Grouping clusters = singletons(units());
  clustered = clustered && !observations.clusters.empty();
  if (clustered) {
    const auto cluster_of = groups_of(observations.clusters);
    clusters = group_by(kernels::tabulate(
        units(), [&](std::size_t person) { return std::uint64_t{cluster_of[population_.observations(person)[0]]}; }));
  }
  const auto add_scores = [&](std::size_t first, std::size_t end, double* scores, double* weights) {
    for (std::size_t lane = 0; lane < end - first; ++lane) {
      for (const std::uint32_t person : clusters[first + lane]) {
        const double weight = weight_of(person);
        for (std::size_t k = 0; k < size; ++k)
          scores[k * cluster_lanes + lane] += weight * gradients[person * size + k];
        const double frequency = observations.frequency_of(population_.observations(person)[0]);
        if (are_copies && !clustered && frequency > 0) weights[lane] = 1 / frequency;
      }
    }
  };
  const std::size_t leaves = leaves_for(static_cast<double>(units() * size * (size + 20)), size * size);
  Matrix products(size, size);
  cluster_products(clusters.size(), size, leaves, add_scores).write_sum(products.data());
  return products;
}

Matrix Mixture::class_probabilities(const Vector& x) const {
  return whole_->tabulate(x, [&](const Pass& pass, const Cohort& cohort, Workspace& workspace) {
    double* shares = pass.utilities_of_membership(cohort, workspace);
    kernels::normalise_rows(shares, design().classes(), cohort.lanes, workspace.arena.allocate(cohort.lanes));
    return shares;
  });
}

Matrix Mixture::class_log_likelihoods(const Vector& x) const {
  return whole_->tabulate(x, [&](const Pass& pass, const Cohort& cohort, Workspace& workspace) {
    double* sums = workspace.arena.filled(design().classes() * cohort.lanes, 0.0);
    pass.add_log_likelihoods(cohort, workspace, sums);
    return sums;
  });
}

}  // namespace logsum
