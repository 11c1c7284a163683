// A deck's `study` section.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "core/index.hpp"
#include "core/setting.hpp"

namespace YAML {
class Node;
}

namespace krylane {

// Where some YAML came from.
struct TextPlace {
  std::function<std::string(int line)> origin;
  std::filesystem::path folder;  // at which its paths start
};

// All or part of study.sweep, zip or cases, as it was written. Only a study spells it out; see study_axes.hpp.
struct StudyList {
  std::string key;
  std::shared_ptr<const YAML::Node> node;
  TextPlace place;
};

struct SlurmSettings {
  Setting<std::string> partition{"auto"};
  Setting<std::string> account{"auto"};
  Setting<std::string> time{"auto"};
  Setting<Count> ranks{1};
  Setting<Count> gpus{0};
  Setting<Count> jobs{4};
  Setting<std::string> setup{"none"};
  Setting<std::string> options{"none"};
};

struct StudySettings {
  Setting<std::string> directory{"auto"};
  std::vector<StudyList> lists;
  Setting<bool> keep_solutions;
  Setting<Count> repeats{1};
  SlurmSettings slurm;
};

// The rows for sweep, zip and cases only describe them.
Options options(StudySettings& settings);

}  // namespace krylane
