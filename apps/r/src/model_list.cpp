// A model file as nested lists.
#include <toml++/toml.h>

#include <algorithm>

#include "binding.hpp"

namespace logsum::r {
namespace {

cpp11::sexp convert(const toml::node& node) {
  if (const toml::table* table = node.as_table()) {
    std::vector<const toml::key*> keys;
    for (const auto& entry : *table) keys.push_back(&entry.first);
    std::ranges::sort(keys,
                      [](const toml::key* a, const toml::key* b) { return a->source().begin < b->source().begin; });
    Members members;
    for (const toml::key* key : keys) members.emplace_back(key->str(), convert(table->at(key->str())));
    return as_list(members);
  }
  if (const toml::array* array = node.as_array()) {
    cpp11::sexp list = cpp11::safe[Rf_allocVector](VECSXP, array->size());
    for (R_xlen_t index = 0; const toml::node& item : *array) SET_VECTOR_ELT(list, index++, convert(item));
    return list;
  }
  if (node.is_boolean()) return cpp11::as_sexp(node.value_or(false));
  if (node.is_number()) return cpp11::as_sexp(node.value_or(0.0));
  return as_r(node.value_or(std::string_view()));
}

}  // namespace

cpp11::sexp model_list(const std::string& toml) { return convert(toml::parse(toml)); }

}  // namespace logsum::r
