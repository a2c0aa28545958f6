// Results that R sees as the text of their file. Writing that text takes as long as a quick estimation, so an ALTREP
// vector puts it off until it is read.
#include "binding.hpp"

#include <R_ext/Altrep.h>
#include <cpp11/declarations.hpp>

namespace logsum::r {
namespace {

using Pointer = cpp11::external_pointer<std::shared_ptr<const Results>>;

R_altrep_class_t held_class;

SEXP written(SEXP held) {
  BEGIN_CPP11
  if (R_altrep_data2(held) == R_NilValue) R_set_altrep_data2(held, as_r(to_json(*results_in(held))));
  return R_altrep_data2(held);
  END_CPP11
}

}  // namespace

void register_held_results(DllInfo* library) {
  held_class = R_make_altstring_class("logsum_results", "logsum", library);
  R_set_altrep_Length_method(held_class, [](SEXP) -> R_xlen_t { return 1; });
  R_set_altstring_Elt_method(held_class, [](SEXP held, R_xlen_t) { return STRING_ELT(written(held), 0); });
  R_set_altvec_Dataptr_method(
      held_class, [](SEXP held, Rboolean) -> void* { return const_cast<SEXP*>(STRING_PTR_RO(written(held))); });
}

cpp11::sexp hold(Results results) {
  const Pointer pointer(new std::shared_ptr<const Results>(std::make_shared<Results>(std::move(results))));
  cpp11::sexp held = cpp11::safe[R_new_altrep](held_class, static_cast<SEXP>(pointer), R_NilValue);
  MARK_NOT_MUTABLE(held);
  return held;
}

std::shared_ptr<const Results> results_in(SEXP held) {
  if (ALTREP(held) != 0 && R_altrep_inherits(held, held_class) == TRUE)
    return *static_cast<std::shared_ptr<const Results>*>(R_ExternalPtrAddr(R_altrep_data1(held)));
  if (TYPEOF(held) != STRSXP || Rf_xlength(held) != 1) refuse("This is not the result of an estimation.");
  return std::make_shared<Results>(parse_results(CHAR(STRING_ELT(held, 0)), "the result"));
}

}  // namespace logsum::r
