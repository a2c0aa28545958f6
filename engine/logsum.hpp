// The public API. It never prints or exits: it returns values, and throws `InputError` for bad input.
#pragma once

#include "calibrate.hpp"
#include "compare.hpp"
#include "error.hpp"
#include "estimate.hpp"
#include "mlogit_formula.hpp"
#include "predict.hpp"
#include "profile.hpp"
#include "report/report.hpp"
#include "search.hpp"
#include "study.hpp"
#include "table/omx.hpp"
#include "table/write.hpp"
#include "validate.hpp"
#include "wald.hpp"
