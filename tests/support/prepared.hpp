// Preconditioners as the driver sets them up, and all ways in which they can nest.
#pragma once

#include "precond/preconditioner.hpp"
#include "solver/auto/attempt_plan.hpp"
#include "solver/auto/examined_matrix.hpp"

namespace krylane::KRYLANE_BACKEND {

using Assignments = std::vector<std::string>;

// Each type, with each type in each of its sections. Factors come in two orders, since colours eliminate rows.
// A type that needs fields has tests of its own.
inline std::vector<Assignments> every_composition() {
  std::vector<Assignments> all;
  const auto is_usable = [](const PreconditionerDescriptor& type) {
    return type.missing.empty() && !own_traits({.type = {std::string(type.name)}}).needs_fields;
  };
  const auto add = [&](const PreconditionerDescriptor& type, const std::string& section, Assignments outer) {
    if (!is_usable(type)) return;
    outer.push_back(section + ".type=" + std::string(type.name));
    all.push_back(outer);
    outer.push_back(section + ".ordering=multicolor");
    if (std::ranges::count(type.keys, "ordering") > 0) all.push_back(outer);
  };
  for (const PreconditionerDescriptor& type : preconditioner_descriptors()) {
    add(type, "preconditioner", {});
    for (const NestedSection& section : is_usable(type) ? type.sections : std::vector<NestedSection>()) {
      for (const PreconditionerDescriptor& inner : preconditioner_descriptors())
        add(inner, "preconditioner." + std::string(section.name), {"preconditioner.type=" + std::string(type.name)});
    }
  }
  return all;
}

template <class T>
struct Prepared {
  Prepared(Context& context, const HostCsr<T>& a, const Settings& given)
      : Prepared(context, DistCsr<T>{{context, a}}, given) {}
  Prepared(Context& context, DistCsr<T> a, const Settings& given, NodeData<T> nodes = {})
      : examined(context, std::move(a), Examination(given)),
        settings(make_plan(given, examined.properties, {context.shape().memory_bytes}).attempts.front()),
        matrix(context, examined.a, examined.hints(), needs_of(settings), {}, Refresh::needed, nodes),
        m(make_preconditioner(matrix, settings.preconditioner)),
        report(m->setup({})) {}

  ExaminedMatrix<T> examined;
  Settings settings;
  SystemMatrix<T> matrix;
  std::unique_ptr<Preconditioner<T>> m;
  PreconditionerReport report;
};

}  // namespace krylane::KRYLANE_BACKEND
