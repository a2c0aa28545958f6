// What reading and writing a model file share.
#pragma once

#include "engine/model/model.hpp"

namespace logsum {

struct Model::Original {
  std::string text;
  Model model;
};

/// The file that the model was read from, with its comments, unless the model has changed or extends another. The data
/// file and a replaced `keep` do not count as changes. Otherwise `to_toml`.
std::string text_of(const Model& model);

/// With the start and bounds that it has unless it says otherwise. A nest's λ and a member's share have natural ones.
Model::Parameter default_parameter(const Model& model, const std::string& name);

}  // namespace logsum
