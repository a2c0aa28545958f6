#include "engine/inference/restriction.hpp"

#include <algorithm>
#include <array>

#include "engine/support/text.hpp"

namespace logsum {
namespace {

/// Whether `wide` can become `nest`, with any further members' shares at 0.
bool can_become(const Reach::Nest& wide, const Reach::Nest& nest) {
  const auto is_held = [&](const auto& member) {
    const auto found = wide.members.find(member.first);
    return found != wide.members.end() && (found->second || !member.second);
  };
  const auto can_leave = [&](const auto& member) { return member.second || nest.members.contains(member.first); };
  return (std::isnan(wide.lambda) || wide.lambda == nest.lambda) && std::ranges::all_of(nest.members, is_held) &&
         std::ranges::all_of(wide.members, can_leave);
}

/// What the larger model lacks, whatever the data holds.
std::string missing_structure(const Reach& small, const Reach& large) {
  for (const Reach::Nest& nest : small.nests) {
    if (std::ranges::none_of(large.nests, [&](const Reach::Nest& wide) { return can_become(wide, nest); }))
      return fmt::format("the nest {} with its λ and shares", quote(nest.name));
  }
  if (!small.distributions.empty()) {
    if (large.distributions.empty()) return "draws";
    if (!std::ranges::includes(large.distributions, small.distributions)) return "draws of that distribution";
    if (small.people != large.people) return "draws that are shared in that way";
  }
  // A scale multiplies the coefficients, and a model can match that only with as many of its own.
  const bool is_countable = large.distributions.empty() && large.transformed.empty();
  if (is_countable && small.coefficients > large.coefficients) return "a scale or other product of parameters";
  return "";
}

/// One way in which parameters act on columns.
struct Role {
  Reach::Columns Reach::*columns;
  const char* phrase;
};

constexpr std::array roles{Role{&Reach::random, "a random coefficient of"},
                           Role{&Reach::transformed, "a nonlinear parameter of"},
                           Role{&Reach::weighed, "a coefficient of"}};

}  // namespace

Objection objection_to_restriction(const Reach& small, const Reach& large) {
  Objection objection{.certain = missing_structure(small, large)};
  if (!objection.certain.empty()) return objection;
  for (const Role& role : roles) {
    const Reach::Columns& needed = small.*role.columns;
    const Reach::Columns& offered = large.*role.columns;
    const bool offers_others =
        std::ranges::any_of(offered, [&](const auto& own) { return !needed.contains(own.first); });
    for (const auto& [key, name] : needed) {
      if (offered.contains(key)) continue;
      const std::string lack = name.empty() ? "a random constant" : fmt::format("{} {}", role.phrase, quote(name));
      if (!offers_others || large.weighed.contains(key)) return {.certain = lack};
      objection.possible = lack;
    }
  }
  return objection;
}

}  // namespace logsum
