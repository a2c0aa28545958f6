// The answer does not depend on how the same problem is put.
#include "engine/support/threads.hpp"
#include "tests/support.hpp"

namespace logsum::testing {
namespace {

const char* const slopes = "b_x = 0\nb_y = 0";
const char* const linear = "@ + b_x * x# + b_y * y#";

std::string with_data(std::string_view keys) { return survey_model(slopes, linear, "", keys); }

std::string long_model(bool labelled, std::string_view more = "") {
  const std::string start =
      "[data]\nsituation = 'situation'\nalternative = 'alt'\nchoice = 'chosen'\n" + std::string(more) +
      "\n[parameters]\nasc_b = 0\nasc_c = 0\nb_x = 0\nb_y = 0\n[every_alternative]\nutility = 'b_x * x + b_y * y";
  if (!labelled) return start + " + asc_b * (alt == 2) + asc_c * (alt == 3)'\n";
  return start +
         "'\n[alternatives]\na = { id = 1 }\nb = { id = 2, available = 'av', utility = 'asc_b' }\nc = { id = 3, "
         "available = 'av', utility = 'asc_c' }\n";
}

TEST_CASE("wide or long, padded or ragged, named or not, in any order and with any ids") {
  const Columns wide = survey(700);
  for (const char* keys : {"", "weight = 'w'\npanel = 'person'"}) {
    const Results expected = fit(with_data(keys), wide);
    check_same(expected, fit(with_data(keys), shuffled(wide)));
    for (const bool padded : {false, true})
      check_same(expected, fit(long_model(true, keys), shuffled(lengthened(wide, padded))));
    Columns ragged = shuffled(lengthened(wide, false));
    check_same(expected, fit(long_model(false, keys), ragged));

    const std::vector<std::int64_t> codes(ragged["situation"].begin(), ragged["situation"].end());
    std::vector<std::string> huge_ids;
    for (std::int64_t id = 0; id < 700; ++id) huge_ids.push_back(std::to_string((std::int64_t{1} << 62) - id));
    ragged.erase("situation");
    Table table = table_of(ragged);
    table.add("situation", codes, huge_ids);
    check_same(expected, estimate(parse_model(long_model(true, keys)), table));
  }
}

TEST_CASE("weights have no scale, and a frequency is that many rows") {
  const Columns data = survey(600);
  check_same(fit(with_data("weight = 'w'"), data), fit(with_data("weight = 'w * 1e6'"), data));
  for (const std::string keys : {"", "weight = '1 + dummy'", "cluster = 'person'"}) {
    const Results expected = fit(with_data(keys), repeated(data, "w"));
    const Results counted = fit(with_data(keys + "\nfrequency = 'w'"), data);
    check_same(expected, counted);
    CHECK(counted.bic() == doctest::Approx(expected.bic()));
    CHECK(counted.null_log_likelihood == doctest::Approx(expected.null_log_likelihood));
  }
}

TEST_CASE("in a mixed model too, a frequency is that many people, and clusters sum their people's scores") {
  Columns data = survey(600);
  for (const double person : data["person"]) data["town"].push_back(std::floor(person / 4));
  Columns copies = repeated(data, "w");
  for (std::size_t row = 0, copy = 0; row < copies["w"].size(); ++row) {
    copies["person"][row] += 1000 * static_cast<double>(copy);
    copy = (copy + 1) % static_cast<std::size_t>(copies["w"][row]);
  }
  // A uniform draw's integral is so exact that it does not matter whose draws a person has.
  const auto mixed = [](const std::string& keys, const char* spread = "1") {
    return survey_model(slopes, fmt::format("@ + (b_x + {} * u) * x# + b_y * y#", spread),
                        "[draws]\nu = 'uniform'\n[simulation]\ndraws = 16384", "panel = 'person'\n" + keys);
  };
  for (const std::string keys : {"", "cluster = 'town'"})
    check_same(fit(mixed(keys), copies), fit(mixed(keys + "\nfrequency = 'w'"), data));

  const std::string both = "cluster = 'town'\nfrequency = 'w'";
  check_same(fit(with_data(both), data), fit(mixed(both, "1e-9"), data));
}

TEST_CASE("copies in one cluster add nothing to the robust errors") {
  Columns data = survey(400);
  const Results once = fit(survey_model(), data);
  for (std::size_t row = 0; row < 400; ++row) data["id"].push_back(static_cast<double>(row));
  for (auto& entry : data) {
    const std::vector<double> copy = entry.second;
    for (int more = 0; more < 3; ++more) entry.second.insert(entry.second.end(), copy.begin(), copy.end());
  }
  const Results clustered = fit(with_data("cluster = 'id'"), data);
  CHECK(named(clustered, "b_x").robust_std_err == doctest::Approx(named(once, "b_x").robust_std_err).epsilon(1e-4));
  CHECK(named(clustered, "b_x").std_err == doctest::Approx(named(once, "b_x").std_err / 2).epsilon(1e-4));
}

TEST_CASE("a column's units and a level common to all alternatives change nothing") {
  const Columns data = survey(900);
  const Results expected = fit(survey_model(), data);
  check_same(expected, fit(survey_model(slopes, "@ + b_x * (x# + 1e7) + b_y * y#"), data));
  for (const char* method : {"trust-region", "bfgs", "adam"}) {
    for (const double unit : {1e-7, 1e7}) {
      Results scaled =
          fit(survey_model(slopes, fmt::format("@ + b_x * x# * {} + b_y * y#", unit)), data, {.method = method});
      for (double* number :
           {&scaled.parameters[2].value, &scaled.parameters[2].std_err, &scaled.parameters[2].robust_std_err})
        *number *= unit;
      check_same(expected, scaled);
    }
  }
}

TEST_CASE("missing values do no harm where the model does not use them") {
  Columns data = survey(500);
  const Results expected = fit(with_data("keep = 'dummy == 0'"), data);
  for (std::size_t row = 0; row < 500; ++row) {
    if (data["av2"][row] == 0) data["x2"][row] = row % 2 == 0 ? NAN : HUGE_VAL;
    if (data["dummy"][row] == 1) data["choice"][row] = data["y1"][row] = NAN;
    data["w"][row] = NAN;
  }
  check_same(expected, fit(with_data("keep = 'dummy == 0'"), data));
}

TEST_CASE("a mixed model's draws follow the person, not the row") {
  const Columns data = survey(400);
  for (const char* keys : {"", "panel = 'person'"}) {
    const std::string model = survey_model("b_x = 0\nb_y = 0", "@ + (b_x + 0.5 * z) * x# + b_y * y#",
                                           "[draws]\nz = 'uniform'\n[simulation]\ndraws = 5", keys);
    check_same(fit(model, data), fit(model, shuffled(data)));
    CHECK(std::abs(fit(model, data).log_likelihood - fit(model, data, {.seed = 2}).log_likelihood) > 1e-3);
  }
}

TEST_CASE("rows that differ only in availability or choice keep their draws, in estimation and in prediction") {
  const Columns data = survey(400);
  const std::string model =
      survey_model("b = 0", "@ + (b + 0.5 * z) * (# == 2) * w", "[draws]\nz = 'normal'\n[simulation]\ndraws = 5");
  const Results results = fit(model, data);
  check_same(results, fit(model, shuffled(data)));
  const Prediction plain = predict(results, table_of(data), {.elasticities = {"w"}});
  CHECK(plain.log_likelihood == doctest::Approx(results.log_likelihood).epsilon(1e-12));
  const Prediction same = predict(results, table_of(data), {.set = {"w = w"}});
  CHECK(same.outcome.shares[0].value == doctest::Approx(plain.outcome.shares[0].value).epsilon(1e-12));
}

TEST_CASE("every example gives back its true values, with the same bits on 1, 2 and 7 threads") {
  for (const examples::Entry& entry : examples::catalogue()) {
    CAPTURE(entry.name);
    const examples::Example example = examples::make(entry.name);
    if (entry.name == "correlated-tastes") continue;  // So small a sample could not tell its 65 parameters.
    const std::map<std::string, std::size_t> smaller{
        {"many-alternatives", 200}, {"many-tastes", 2000}, {"many-attitudes", 2400}, {"many-classes", 8000}};
    const Table table = simulate_data(
        example, 0,
        smaller.contains(entry.name) ? smaller.at(entry.name) : std::min<std::size_t>(example.situations, 30'000));
    const Model model = parse_model(example.model);
    const Results one = estimate(model, table, {.draws = 128});
    REQUIRE(one.converged);

    // Classes of like size can trade places.
    if (entry.name != "many-classes") check_recovers(one, true_model(example));
    CHECK(one.log_likelihood > estimate(true_model(example), table, {.starts = 1, .draws = 128}).log_likelihood -
                                   (model.draws.empty() ? 1e-4 : 2));
    check_same_bits_on_any_threads(
        model, table, {.starts = model.classes.count > 0 ? std::optional<std::size_t>(2) : std::nullopt, .draws = 128});
  }
}

TEST_CASE("the tightest CPU quota of a container and its parents counts") {
  const ScratchFile marker("");
  const std::filesystem::path root = marker.path().string() + "-groups";
  create_directories(root / "outer/inner");
  CHECK(!cpu_quota(root, "/outer/inner"));
  write_file(root / "outer/inner/cpu.max", "max 100000\n");
  write_file(root / "outer/cpu.max", "250000 100000\n");
  CHECK(cpu_quota(root, "/outer/inner") == 2.5);
  write_file(root / "cpu.cfs_quota_us", "50000\n");
  write_file(root / "cpu.cfs_period_us", "100000\n");
  CHECK(cpu_quota(root, "/outer/inner") == 0.5);
  remove_all(root);
}

}  // namespace
}  // namespace logsum::testing
