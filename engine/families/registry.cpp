#include "engine/families/registry.hpp"

#include <algorithm>

namespace logsum {

// Each is in the file of its name, which may come first where the folder is compiled as one.
// NOLINTBEGIN(readability-redundant-declaration)
FamilyEntry ordered_logit_family();
FamilyEntry ordered_probit_family();
FamilyEntry normal_family();
FamilyEntry custom_family();
// NOLINTEND(readability-redundant-declaration)

const std::vector<FamilyEntry>& family_entries() {
  static const std::vector<FamilyEntry> all{ordered_logit_family(), ordered_probit_family(), normal_family(),
                                            custom_family()};
  return all;
}

const FamilyEntry* find_family(std::string_view name) {
  const auto found = std::ranges::find(family_entries(), name, &FamilyEntry::name);
  return found == family_entries().end() ? nullptr : &*found;
}

}  // namespace logsum
