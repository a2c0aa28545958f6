// The public API. It never prints or exits: it returns values, and throws `InputError` for bad input.
#pragma once

#include "error.hpp"
#include "estimate.hpp"
#include "report/report.hpp"
#include "table/write.hpp"
