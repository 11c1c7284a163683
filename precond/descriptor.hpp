// What the rest of Krylane may know of a preconditioner before it is set up: its name, keys, traits and memory.
#pragma once

#include "core/options.hpp"
#include "krylov/descriptor.hpp"
#include "precond/settings.hpp"

namespace krylane {

struct PreconditionerTraits {
  bool needs_hermitian = false;     // and definite: it refuses any other A
  bool uses_symmetry = false;       // set-up reads the hints on it, which cost a pass over A
  bool has_factors = false;         // triangular ones
  bool has_symmetric_form = false;  // which it takes only if the method needs one
  bool is_for_elliptic = false;     // it suits a definite or dominant A, and then takes few iterations
  bool is_exact = false;            // it inverts A, whatever the method
  bool needs_fields = false;        // given ones, or a zero diagonal block
  bool is_given = false;            // it is the caller's operator, of which nothing is known
  Index most_rows = index_limit;    // of the matrix that it is set up on
  bool is_linear = true;
  bool has_adjoint = true;

  // If it is not symmetric where A is, the words that complete "cg needs ...".
  std::string_view asymmetry{};

  bool is_symmetric() const { return asymmetry.empty(); }
};

// Device memory at the peak, as an upper estimate.
struct MemoryUse {
  double vectors = 0;
  double factor_copies = 0;  // of each nonzero of L and U, with its column
  double matrix_copies = 0;  // of each nonzero of A
  double scalars = 0;
};

// A preconditioner within another.
struct NestedSection {
  std::string_view name;
  std::string_view default_type;
  const char* help;
};

// A settings struct's table, with keys that lack their section.
using OptionsOfType = Options (*)(AnySettings&);

template <class Keys>
Options options_of(AnySettings& settings) {
  return options(settings.edit<Keys>());
}

// Each function speaks of this type alone, and not of those nested in it. A null one gives the default.
struct PreconditionerDescriptor {
  std::string_view name;
  std::string_view help{};  // a sentence for the key preconditioner.type

  std::string_view missing{};  // the library that this build lacks for it

  OptionsOfType options = nullptr;       // several types may share a struct
  std::vector<std::string_view> keys{};  // those of it that this type reads
  std::vector<NestedSection> sections{};

  PreconditionerTraits (*traits)(const PreconditionerSettings&) = nullptr;
  MemoryUse (*memory)(const PreconditionerSettings&, bool needs_adjoint) = nullptr;
  std::string (*label)(const PreconditionerSettings&) = nullptr;  // such as "ilu(1), rcm"
};

// In the order of preconditioners.def.
const std::vector<PreconditionerDescriptor>& preconditioner_descriptors();

// That of precond/shell.hpp, which no key can name.
const PreconditionerDescriptor& shell_descriptor();

// visit(node) for a preconditioner, and then for those that it uses. The second form opens their sections.
template <class Visit>
void for_each_node(const PreconditionerSettings& settings, const Visit& visit) {
  visit(settings);
  for (const NestedSection& section : settings.descriptor().sections)
    for_each_node(settings.child(section.name), visit);
}

template <class Edit>
void edit_each_node(PreconditionerSettings& settings, const Edit& edit) {
  edit(settings);
  for (const NestedSection& section : settings.descriptor().sections) {
    PreconditionerSettings child = settings.child(section.name);
    edit_each_node(child, edit);
    settings.open(section.name) = std::move(child);
  }
}

PreconditionerTraits own_traits(const PreconditionerSettings& settings);
std::string label_of(const PreconditionerSettings& settings);

// Of the whole tree.
PreconditionerTraits traits_of(const PreconditionerSettings& settings);
MemoryUse memory_of(const PreconditionerSettings& settings, bool needs_adjoint);

// What set-up must provide for a method and its caller. Two methods with equal needs can share a set-up.
struct MethodNeeds {
  bool adjoint = false;
  bool takes_matrix_for_definite = false;
  bool symmetric_form = false;
  bool definite_on_indefinite = false;  // the preconditioner must be definite, though A need not be
  bool keeps_order = false;             // no preconditioner may renumber the system
  bool exact_update = true;             // an update must give the bits of a new set-up

  bool operator==(const MethodNeeds&) const = default;
};

MethodNeeds needs_of(const MethodTraits& method, const PreconditionerTraits& preconditioner);

// What the method needs and the preconditioner lacks, without which it cannot run; empty if there is nothing.
std::string_view unmet_need(const MethodTraits& method, const PreconditionerTraits& preconditioner);

}  // namespace krylane
