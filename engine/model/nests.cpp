#include "engine/model/nests.hpp"

#include <algorithm>
#include <utility>

#include "engine/support/text.hpp"

namespace logsum {
namespace {

using Nest = Formulas::Nest;

/// The alternatives, then the nests, by name.
class NestMembers {
 public:
  NestMembers(const Model& model, const Model::Choice& choice) : model_(model) {
    for (const auto& alternative : choice.alternatives) add(alternative.name, alternative.id.line);
    for (const auto& nest : choice.nests) add(nest.name, nest.lambda.line);
    parents_.resize(names_.size());
  }

  /// Finds the member, and refuses a second parent unless one of them gives shares.
  std::size_t adopt(const Model::Nest& parent, const Model::Named& member) {
    const std::string place = fmt::format("{}: nests.{}.members", model_.place(member.formula.line), parent.name);
    const auto found = indices_.find(member.name);
    if (found == indices_.end()) {
      refuse("{}: {} is not an alternative or a nest.{}", place, quote(member.name), suggestion(member.name, names_));
    }
    const Model::Nest* other = std::exchange(parents_[found->second], &parent);
    if (other == &parent) refuse("{} lists {} twice.", place, quote(member.name));
    if (other != nullptr && !other->has_shares && !parent.has_shares) {
      refuse("{}: {} is also in the nest {}. To cross-nest it, give shares: members = {{ {} = \"alpha\", ... }}.",
             place, quote(member.name), quote(other->name), member.name);
    }
    return found->second;
  }

  [[nodiscard]] bool is_orphan(std::size_t index) const { return parents_[index] == nullptr; }
  [[nodiscard]] std::size_t size() const { return names_.size(); }

 private:
  void add(const std::string& name, std::size_t line) {
    if (!indices_.emplace(name, names_.size()).second) {
      refuse("{}: {} is both a nest and an alternative. Rename the nest.", model_.place(line), quote(name));
    }
    names_.push_back(name);
  }

  const Model& model_;
  std::vector<std::string> names_;
  std::map<std::string, std::size_t> indices_;
  std::vector<const Model::Nest*> parents_;
};

/// Peels off the nests that no remaining nest holds. Any that are left lie on or below a circle.
void require_no_circle(const Model& model, const Model::Choice& choice, const std::vector<Nest>& declared) {
  std::vector<std::size_t> holders(declared.size());
  for (const Nest& nest : declared) {
    for (const Formulas::Member& member : nest.nests) ++holders[member.index];
  }
  std::vector<std::size_t> free;
  for (std::size_t index = 0; index < declared.size(); ++index) {
    if (holders[index] == 0) free.push_back(index);
  }
  for (std::size_t next = 0; next < free.size(); ++next) {
    for (const Formulas::Member& member : declared[free[next]].nests) {
      if (--holders[member.index] == 0) free.push_back(member.index);
    }
  }
  std::vector<std::string> stuck;
  std::size_t line = 0;
  for (std::size_t index = 0; index < declared.size(); ++index) {
    if (holders[index] == 0 || declared[index].nests.empty()) continue;
    stuck.push_back(choice.nests[index].name);
    line = choice.nests[index].members[0].formula.line;
  }
  if (!stuck.empty())
    refuse("{}: the nesting of {} is circular. A nest cannot lie within itself.", model.place(line), list_of(stuck));
}

}  // namespace

std::vector<Nest> compile_nests(const Model& model, const Model::Choice& choice, Scope& scope) {
  if (choice.nests.empty()) return {};
  NestMembers members(model, choice);
  const auto attach = [&, alternatives = choice.alternatives.size()](Nest& nest, std::size_t index, NodeId share) {
    if (share == Graph::zero) return;
    (index < alternatives ? nest.alternatives : nest.nests)
        .push_back({index < alternatives ? index : index - alternatives, share});
  };
  std::vector<Nest> declared;
  for (const Model::Nest& nest : choice.nests) {
    Nest compiled{declared.size(), scope.parse(nest.lambda, on_parameters | on_class)};
    for (const Model::Named& member : nest.members) {
      attach(compiled, members.adopt(nest, member), scope.parse(member.formula, on_parameters | on_class));
    }
    declared.push_back(std::move(compiled));
  }
  require_no_circle(model, choice, declared);

  std::vector<Nest> tree(1);
  for (std::size_t index = 0; index < members.size(); ++index) {
    if (members.is_orphan(index)) attach(tree[0], index, Graph::one);
  }
  for (std::size_t parent = 0; parent < tree.size(); ++parent) {
    for (std::size_t position = 0; position < tree[parent].nests.size(); ++position) {
      tree.push_back(declared[std::exchange(tree[parent].nests[position].index, tree.size())]);
      if (tree.size() > max_nests)
        refuse("{} has more than the limit of {} routes to its nests.", model.source, grouped(max_nests));
    }
  }
  return tree;
}

}  // namespace logsum
