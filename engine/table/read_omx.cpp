// An OMX file is HDF5, with matrices of one shape under /data and the zones' numbers under /lookup.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <set>

#include "engine/support/input_file.hpp"
#include "engine/support/stopwatch.hpp"
#include "engine/support/text.hpp"
#include "engine/table/cells.hpp"
#include "engine/table/hdf5.hpp"
#include "engine/table/omx.hpp"
#include "kernels/memory.hpp"

namespace logsum {
namespace {

using hdf5::Handle;
using Shape = std::vector<hsize_t>;

class OmxReader {
 public:
  explicit OmxReader(const std::filesystem::path& path)
      : name_(path.string()), file_(LOGSUM_H5(H5Fopen)(path.c_str(), read_only, H5P_DEFAULT)) {
    if (!file_.is_open()) refuse("{} is not an OMX file, or another program has it open for writing.", name_);
  }

  [[nodiscard]] Table read(const std::vector<ColumnRequest>& wanted, const std::string& lookup,
                           const std::atomic<bool>* interrupt) const {
    const std::vector<std::string> matrices = names_in("data");
    const Shape shape = matrices.empty() ? Shape() : shape_of("data/" + matrices[0]);
    if (shape.size() != 2) refuse("{} holds no matrices under /data, so it is not an OMX file.", name_);
    std::set<std::size_t> positions;
    for (const ColumnRequest& request : wanted) {
      if (const auto position = match_column(request.name, matrices, name_)) positions.insert(*position);
    }
    if (shape[0] > most_zones || shape[1] > most_zones)
      refuse("{} has more than the limit of {} zones.", name_, grouped(most_zones));
    Table table({numbers_of(shape[0], lookup), numbers_of(shape[1], lookup)}, name_);
    for (std::size_t position = 0; position < matrices.size(); ++position) {
      check_interrupt(interrupt);
      if (positions.contains(position)) {
        table.add(matrices[position], read_matrix(matrices[position], shape));
      } else {
        table.mention(matrices[position]);
      }
    }
    return table;
  }

 private:
  static constexpr unsigned read_only = 0;
  static constexpr std::size_t most_zones = 60'000;  // Whose square a table can hold.

  [[nodiscard]] std::vector<std::string> names_in(const char* group) const {
    H5G_info_t contents{};
    if (LOGSUM_H5(H5Gget_info_by_name)(*file_, group, &contents, H5P_DEFAULT) < 0) return {};
    std::vector<std::string> names(contents.nlinks);
    for (hsize_t index = 0; index < contents.nlinks; ++index) {
      const auto copy_name = [&](char* into, std::size_t size) {
        return LOGSUM_H5(H5Lget_name_by_idx)(*file_, group, H5_INDEX_NAME, H5_ITER_INC, index, into, size, H5P_DEFAULT);
      };
      names[index].resize(std::max<ssize_t>(0, copy_name(nullptr, 0)));
      copy_name(names[index].data(), names[index].size() + 1);
    }
    return names;
  }

  [[nodiscard]] Handle open(const std::string& path) const {
    return Handle(LOGSUM_H5(H5Dopen2)(*file_, path.c_str(), H5P_DEFAULT));
  }

  [[nodiscard]] Shape shape_of(const std::string& path) const {
    const Handle space(LOGSUM_H5(H5Dget_space)(*open(path)));
    Shape shape(std::max(0, LOGSUM_H5(H5Sget_simple_extent_ndims)(*space)));
    LOGSUM_H5(H5Sget_simple_extent_dims)(*space, shape.data(), nullptr);
    return shape;
  }

  /// Returns false unless it holds numbers.
  bool read_into(const std::string& path, double* numbers) const {
    const hid_t as_double = hdf5::constant("H5T_NATIVE_DOUBLE_g");
    return LOGSUM_H5(H5Dread)(*open(path), as_double, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers) >= 0;
  }

  [[nodiscard]] kernels::Buffer<double> read_matrix(const std::string& name, const Shape& shape) const {
    if (shape_of("data/" + name) != shape)
      refuse("{}: the matrix {} has another shape than the first.", name_, quote(name));
    kernels::Buffer<double> cells(shape[0] * shape[1]);
    if (!read_into("data/" + name, cells.data()))
      refuse("{}: the matrix {} is damaged, holds no numbers, or is not compressed with zlib.", name_, quote(name));
    return cells;
  }

  /// NaN for each text that is no number, and throughout if it holds no texts.
  [[nodiscard]] std::vector<double> read_numerals(const std::string& path, std::size_t count) const {
    const Handle set = open(path);
    const Handle type(LOGSUM_H5(H5Dget_type)(*set));
    const std::size_t width = LOGSUM_H5(H5Tget_size)(*type);
    std::vector<char> bytes(count * width);
    std::vector<double> numbers(count, NAN);
    if (LOGSUM_H5(H5Tget_class)(*type) != H5T_STRING ||
        LOGSUM_H5(H5Dread)(*set, *type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()) < 0)
      return numbers;
    const bool are_pointers = LOGSUM_H5(H5Tis_variable_str)(*type) > 0;
    for (std::size_t index = 0; index < count; ++index) {
      std::string_view text(&bytes[index * width], width);
      char* own = nullptr;
      if (are_pointers) std::memcpy(static_cast<void*>(&own), text.data(), sizeof(own));
      if (are_pointers) text = own != nullptr ? own : "";
      numbers[index] = exact_number(trim(text.substr(0, text.find('\0')))).value_or(NAN);
      LOGSUM_H5(H5free_memory)(own);
    }
    return numbers;
  }

  /// Nothing unless the lookup has so many distinct integers, as numbers or as texts.
  [[nodiscard]] std::optional<std::vector<double>> read_lookup(const std::string& name, std::size_t count) const {
    const std::string path = "lookup/" + name;
    const Shape shape = shape_of(path);
    if (shape != Shape{count} && shape != Shape{count, 1} && shape != Shape{1, count}) return std::nullopt;
    std::vector<double> numbers(count);
    if (!read_into(path, numbers.data())) numbers = read_numerals(path, count);
    const bool are_whole = std::ranges::all_of(numbers, [](double number) { return number == std::floor(number); });
    if (!are_whole || std::set(numbers.begin(), numbers.end()).size() < count) return std::nullopt;
    return numbers;
  }

  [[nodiscard]] std::vector<double> numbers_of(std::size_t count, const std::string& lookup) const {
    std::vector<std::string> usable = names_in("lookup");
    std::erase_if(usable, [&](const std::string& name) { return !read_lookup(name, count); });
    if (!lookup.empty()) {
      if (const auto position = match_column(lookup, usable, name_))
        return read_lookup(usable[*position], count).value();
      refuse("{} has no lookup {} of {} distinct integers.{}", name_, quote(lookup), grouped(count),
             usable.empty() ? "" : fmt::format(" It has {}.", list_of(usable)));
    }
    if (usable.size() > 1)
      refuse("{} can number its zones by {}. Choose one with `lookup` in the table's section.", name_, list_of(usable));
    if (usable.size() == 1) return read_lookup(usable[0], count).value();
    std::vector<double> from_one(count);
    std::iota(from_one.begin(), from_one.end(), 1.0);
    return from_one;
  }

  std::string name_;
  Handle file_;
};

}  // namespace

bool is_omx(const std::filesystem::path& file) { return fold(file.extension().string()) == L".omx"; }

Table read_omx(const std::filesystem::path& file, const std::vector<ColumnRequest>& wanted, const std::string& lookup,
               const std::atomic<bool>* interrupt) {
  const Stopwatch stopwatch;
  const InputFile readable(file, "table");
  const auto lock = hdf5::enter();
  Table table = OmxReader(file).read(wanted, lookup, interrupt);
  table.add_seconds(stopwatch.seconds());
  return table;
}

}  // namespace logsum
