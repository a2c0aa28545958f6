// The file is made in memory, so that it is written like any other: whole or not at all.
#include "engine/support/output_file.hpp"

#include <algorithm>
#include "engine/support/text.hpp"
#include "engine/table/hdf5.hpp"
#include "engine/table/omx.hpp"

namespace logsum {
namespace {

using hdf5::constant;
using hdf5::Handle;

void require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("The HDF5 library could not make an OMX file.");
}

Handle space_of(const std::vector<hsize_t>& shape) {
  return Handle(LOGSUM_H5(H5Screate_simple)(static_cast<int>(shape.size()), shape.data(), nullptr));
}

void put_attribute(hid_t owner, const char* name, hid_t type, const std::vector<hsize_t>& shape, const void* value) {
  const Handle attribute(LOGSUM_H5(H5Acreate2)(owner, name, type, *space_of(shape), H5P_DEFAULT, H5P_DEFAULT));
  require(LOGSUM_H5(H5Awrite)(*attribute, type, value) >= 0);
}

void put_header(hid_t file, std::size_t zones) {
  constexpr std::string_view version = "0.2";
  const Handle text(LOGSUM_H5(H5Tcopy)(constant("H5T_C_S1_g")));
  LOGSUM_H5(H5Tset_size)(*text, version.size());
  put_attribute(file, "OMX_VERSION", *text, {}, version.data());
  const std::array shape{static_cast<std::int32_t>(zones), static_cast<std::int32_t>(zones)};
  put_attribute(file, "SHAPE", constant("H5T_NATIVE_INT32_g"), {2}, shape.data());
}

/// Other programs take only a data set in chunks for a matrix.
void put_numbers(hid_t group, const std::string& name, const char* type, std::vector<hsize_t> shape,
                 const double* numbers) {
  const Handle space = space_of(shape);
  const Handle layout(LOGSUM_H5(H5Pcreate)(constant("H5P_CLS_DATASET_CREATE_ID_g")));
  if (shape.size() == 2) shape[0] = 1;
  LOGSUM_H5(H5Pset_chunk)(*layout, static_cast<int>(shape.size()), shape.data());
  const Handle set(
      LOGSUM_H5(H5Dcreate2)(group, name.c_str(), constant(type), *space, H5P_DEFAULT, *layout, H5P_DEFAULT));
  require(LOGSUM_H5(H5Dwrite)(*set, constant("H5T_NATIVE_DOUBLE_g"), H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers) >= 0);
}

std::string image_of(const Table& matrices, std::span<const double> zones) {
  constexpr unsigned anew = 2;
  const auto lock = hdf5::enter();
  const Handle in_memory(LOGSUM_H5(H5Pcreate)(constant("H5P_CLS_FILE_ACCESS_ID_g")));
  LOGSUM_H5(H5Pset_fapl_core)(*in_memory, (matrices.rows() + (1 << 16)) * sizeof(double), false);
  const Handle file(LOGSUM_H5(H5Fcreate)("logsum matrices", anew, H5P_DEFAULT, *in_memory));
  put_header(*file, zones.size());
  const Handle data(LOGSUM_H5(H5Gcreate2)(*file, "data", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  for (const Table::Column& column : matrices.columns())
    put_numbers(*data, column.name, "H5T_NATIVE_DOUBLE_g", {zones.size(), zones.size()}, column.cells);
  const Handle lookup(LOGSUM_H5(H5Gcreate2)(*file, "lookup", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  put_numbers(*lookup, "zone", "H5T_NATIVE_INT64_g", {zones.size()}, zones.data());
  require(LOGSUM_H5(H5Fflush)(*file, H5F_SCOPE_GLOBAL) >= 0);
  std::string image(std::max<ssize_t>(0, LOGSUM_H5(H5Fget_file_image)(*file, nullptr, 0)), '\0');
  require(LOGSUM_H5(H5Fget_file_image)(*file, image.data(), image.size()) > 0);
  return image;
}

}  // namespace

void write_omx(const Table& matrices, const std::filesystem::path& file) {
  const Table::Axes* axes = matrices.axes();
  const auto is_whole = [](double number) { return number == std::floor(number); };
  if (axes == nullptr || axes->origins != axes->destinations || !std::ranges::all_of(axes->origins, is_whole))
    refuse("{}: OMX needs zones that are numbered, and origins that are all among them. Write a .csv file.",
           file.string());
  write_file(file, image_of(matrices, axes->origins));
}

}  // namespace logsum
