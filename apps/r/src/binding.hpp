// What the parts of the R binding share.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/logsum.hpp"
#include "engine/support/text.hpp"

// R's headers come last, since they define macros with common names.
#include <cpp11.hpp>

#include <R_ext/Rdynload.h>

namespace logsum::r {

/// The members of a named list.
using Members = std::vector<std::pair<std::string, cpp11::sexp>>;

// values.cpp

std::string text_of(SEXP element);
cpp11::sexp as_r(std::string_view text);
cpp11::sexp as_r(const std::vector<std::string>& texts);
cpp11::sexp as_list(const Members& members);
cpp11::sexp as_frame(const Members& columns, std::size_t rows);
cpp11::sexp as_frame(const Table& table);
std::vector<std::string> names_of(SEXP list);

// figures.cpp

/// Objects become lists, and arrays of objects data frames.
cpp11::sexp figures_of(const std::string& json);
cpp11::sexp figures_of(const Results& results);
cpp11::sexp figures_of(const Prediction& prediction);

// model_list.cpp

/// The text of a model file as nested lists, in the order in which it was written.
cpp11::sexp model_list(const std::string& toml);

// held_results.cpp

void register_held_results(DllInfo* library);
/// To R it is the text of the results file, which is made only if R reads it, as `saveRDS` does.
cpp11::sexp hold(Results results);
/// From what `hold` gave, or from any text of a results file.
std::shared_ptr<const Results> results_in(SEXP held);

}  // namespace logsum::r
