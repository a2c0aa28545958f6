// The public API. It never prints or exits: it returns values, and throws `InputError` for bad input.
#pragma once

#include "compare.hpp"
#include "error.hpp"
#include "predict.hpp"
#include "profile.hpp"
#include "study.hpp"
#include "estimate.hpp"
#include "report/report.hpp"
#include "table/write.hpp"
