// Between structs and JSON. A struct's `fields(visit, value)` lists its keys once, for both directions.
#pragma once

#include <cmath>
#include <nlohmann/json.hpp>
#include <string>
#include <type_traits>
#include <vector>

#include "engine/results.hpp"

namespace logsum::report {

using Json = nlohmann::ordered_json;

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

enum Presence : bool { always_there, may_be_absent };

/// Specialised for each struct, with `template <class Visit, class T> static void list(Visit&, T&)`.
template <class T>
struct Fields;

template <Plain T>
Json encode(const T& value) {
  return value;
}  // NaN is written as null.
Json encode(Estimate::Status status);
template <class T>
Json encode(const std::vector<T>& values);

template <class T>
requires(!Plain<T>) Json encode(const T& value) {
  Json object = Json::object();
  const auto visit = [&](const char* key, const auto& member, Presence /*presence*/ = always_there) {
    object[key] = encode(member);
  };
  Fields<T>::list(visit, value);
  return object;
}

template <class T>
Json encode(const std::vector<T>& values) {
  Json array = Json::array();
  for (const T& value : values) array.push_back(encode(value));
  return array;
}

template <Plain T>
void decode(const Json& json, T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    value = json.is_null() ? NAN : json.get<T>();
  } else {
    value = json.get<T>();
  }
}
void decode(const Json& json, Estimate::Status& status);
template <class T>
void decode(const Json& json, std::vector<T>& values);

/// A field given as a temporary is computed from the others, so it is written but not read. One that `may_be_absent`
/// came after the format's first files.
template <class T>
requires(!Plain<T>) void decode(const Json& json, T& value) {
  const auto visit = [&]<class Member>(const char* key, Member&& member, Presence presence = always_there) {
    if constexpr (std::is_lvalue_reference_v<Member>) {
      if (presence == always_there || json.contains(key)) decode(json.at(key), member);
    }
  };
  Fields<T>::list(visit, value);
}

template <class T>
void decode(const Json& json, std::vector<T>& values) {
  for (const Json& item : json.get_ref<const Json::array_t&>()) decode(item, values.emplace_back());
}

inline std::string dump(const Json& json) { return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n'; }

template <>
struct Fields<Estimate> {
  static void list(auto& visit, auto& e) {
    visit("name", e.name);
    visit("value", e.value);
    visit("std_err", e.std_err);
    visit("robust_std_err", e.robust_std_err);
    visit("simulation_error", e.simulation_error, may_be_absent);
    visit("bootstrap_std_err", e.bootstrap_std_err, may_be_absent);
    visit("bootstrap_low", e.bootstrap_low, may_be_absent);
    visit("bootstrap_high", e.bootstrap_high, may_be_absent);
    visit("t", e.t());
    visit("p", e.p());
    visit("low", e.low());
    visit("high", e.high());
    visit("tested_against", e.tested_against);
    visit("status", e.status);
  }
};

template <>
struct Fields<optimize::WmaAbs> {
  static void list(auto& visit, auto& w) {
    visit("window", w.window);
    visit("threshold", w.threshold);
    visit("count", w.count);
    visit("factor", w.factor);
  }
};

template <>
struct Fields<optimize::Settings> {
  static void list(auto& visit, auto& s) {
    visit("method", s.method);
    visit("batch", s.batch);
    visit("batch_size", s.batch_size);
    visit("wma_abs", s.wma_abs);
    visit("max_epochs", s.max_epochs);
    visit("seed", s.seed);
  }
};

template <>
struct Fields<optimize::Iteration> {
  static void list(auto& visit, auto& i) {
    visit("iteration", i.number);
    visit("epochs", i.epochs);
    visit("passes", i.passes);
    visit("seconds", i.seconds);
    visit("batch_share", i.share);
    visit("loss", i.loss);
    visit("improvement", i.improvement);
  }
};

}  // namespace logsum::report
