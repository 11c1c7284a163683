// Examines a matrix on the CPU, and runs the planning rules for the device that would solve it.
#include "solver/auto/inspection.hpp"

#include "formats/permutation.hpp"
#include "formats/sell.hpp"
#include "formats/symmetry.hpp"
#include "precond/incomplete/descriptor.hpp"
#include "precond/incomplete/factor_choice.hpp"
#include "precond/ordering/ordering.hpp"
#include "precond/preconditioner.hpp"
#include "solver/auto/attempt_plan.hpp"
#include "solver/auto/examined_matrix.hpp"
#include "solver/auto/memory_estimate.hpp"
#include "solver/auto/multigrid_rule.hpp"
#include "solver/auto/suitability.hpp"
#include "solver/auto/survey.hpp"
#include "solver/driver/given_nodes.hpp"
#include "solver/driver/solvability.hpp"
#include "solver/driver/stop_reason.hpp"
#include "solver/placement.hpp"

namespace krylane {
namespace {

using namespace cpu;

template <class T>
SymmetryKind symmetry_of(Context& context, const ExaminedMatrix<T>& matrix) {
  if (matrix.properties.is_hermitian()) return is_complex<T> ? SymmetryKind::hermitian : SymmetryKind::symmetric;
  const bool is_own_transpose =
      is_complex<T> &&
      !examine_symmetry(context, matrix.a.local, row_maxima(context, matrix.a.local), MirrorImage::plain)
           .first_asymmetry;
  return is_own_transpose ? SymmetryKind::complex_symmetric : SymmetryKind::general;
}

bool suits(const Settings& settings, const MatrixProperties& a) {
  const MethodTraits& method = settings.solver.traits();
  const PreconditionerTraits m = traits_of(settings.preconditioner);
  const MethodNeeds needs = needs_of(method, m);
  if (needs.takes_matrix_for_definite && (!a.may_be_definite() || a.row_statistics.empty > 0)) return false;
  if (!settings.preconditioner.descriptor().missing.empty()) return false;
  if (m.is_exact) return !method.needs_hermitian || (a.may_be_definite() && a.row_statistics.empty == 0);
  if (m.needs_fields) {
    return a.zero_diagonals() > 0 && a.is_like_saddle_point() && a.has_one_sign() && !method.needs_definite &&
           (a.is_hermitian() || !method.needs_hermitian);
  }
  if (method.needs_hermitian && !(a.is_hermitian() && m.is_symmetric())) return false;
  if (m.is_for_elliptic && (!suits_multigrid(a) || a.rows > m.most_rows)) return false;
  if (needs.definite_on_indefinite) return a.may_be_definite() || !m.has_factors;
  return unmet_need(method, m).empty() &&
         (innermost(settings.preconditioner).type.value != "jacobi" || a.symmetry.diagonal.zero == 0);
}

std::vector<std::pair<std::string, std::string>> suited_pairs(const MatrixProperties& a) {
  Settings settings;
  const Options table = options(settings);
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const std::string& method : find_option(table, "solver.method")->allowed.words) {
    for (const std::string& type : find_option(table, "preconditioner.type")->allowed.words) {
      settings.solver.method.value = method;
      settings.preconditioner.type.value = type;
      if (suits(settings, a)) pairs.emplace_back(method, type);
    }
  }
  return pairs;
}

// Set-up's own rules, with the shape of the device that would run it.
template <class T>
void resolve_layout(Context& context, const ExaminedMatrix<T>& matrix, const Orderings& orderings,
                    const DeviceShape& device, Settings& settings) {
  Csr<T> renumbered = matrix.a.local;
  std::optional<Launches> launches;
  const bool is_definite = needs_of(settings).takes_matrix_for_definite;
  edit_each_node(settings.preconditioner, [&](PreconditionerSettings& node) {
    if (!own_traits(node).has_factors) return;
    FactorSettings m = factor_settings(node);
    if (is_plain(m)) {
      choose_factor_form(m, device,
                         {matrix.properties.profile, sizeof(T), orderings.natural_levels(), orderings.colours(),
                          matrix.properties.is_dominant, is_definite, matrix.properties.sample.has_strong_lines()});
      if (!is_serial(m, device))
        renumbered = renumber(context, matrix.a.local, orderings.take(m.ordering.value).old_of_new);
      if (m.precision.value == Precision::automatic) m.precision.value = Precision::single;
      launches = launches_of(m, levels_are_colours(m) ? orderings.colours() : orderings.natural_levels());
    }
    if (m.ordering.value == Ordering::automatic) m.ordering.value = Ordering::natural;
    m.triangular_sweeps.value = m.triangular_sweeps.value.value_or(0);
    node.own.edit<FactorKeys>() = static_cast<const FactorKeys&>(m);
  });
  if (own_traits(settings.preconditioner).is_exact) launches = {.waits_for_host = true};
  // Only set-up tells the launches of fill, or of one preconditioner within another.
  if (settings.preconditioner.descriptor().sections.empty() &&
      (launches || !own_traits(settings.preconditioner).has_factors))
    choose_graphs(settings.compute, launches.value_or(Launches{}), device, {});

  const Pattern& pattern = *renumbered.pattern;
  record_storage(settings.compute.storage,
                 plan_spmv(device, pattern.profile, settings.compute.storage, [&](const SellShape& shape) {
                   return padding_ratio(pattern.nnz(), lay_out_sell(context, pattern, shape).padding);
                 }));
}

template <class T>
GivenNodes<T> nodes_of(Context& context, const System<T>& system) {
  GivenNodes<T> nodes(context, system.a.rows);
  nodes.set_block_size(system.nodes.block_size);
  nodes.set_coordinates({context, system.nodes.coordinates}, system.nodes.dimensions);
  nodes.set_near_null_space({system.near_null_vectors.data(), std::ssize(system.near_null_vectors)});
  nodes.set_fields({context, system.fields});
  return nodes;
}

// The aggregates are the same on every back end.
template <class T>
PreconditionerReport build_hierarchy(Context& context, const ExaminedMatrix<T>& matrix, const GivenNodes<T>& nodes,
                                     const Settings& settings) {
  SystemMatrix<T> working(context, matrix.a, matrix.hints(), needs_of(settings), {}, Refresh::unused, nodes.view());
  return make_preconditioner(working, settings.preconditioner)->setup({});
}

}  // namespace

template <class T>
Inspection inspect(const System<T>& system, Count columns, Settings settings) {
  const HostCsr<T>& a = system.a;
  Inspection found;
  const DeviceStatus device = resolve_device(settings.compute, found.notes);
  if (settings.compute.gpu.value == GpuChoice::automatic) settings.compute.gpu.value = GpuChoice::by_rank;
  found.device = device.description;
  found.device_bytes = device.shape.memory_bytes;

  Context context(settings.compute.threads.value.value_or(1));
  Examination asked(settings);
  asked.finds_symmetry = true;
  const ExaminedMatrix<T> matrix(context, {{context, a}}, asked);
  const ExaminedMatrix<T>& working = matrix.working();
  found.fixed_rows = matrix.fixed_rows ? matrix.fixed_rows->count : 0;
  settings.eliminate_fixed.value = settings.eliminate_fixed.value.value_or(found.fixed_rows > 0);
  found.properties = matrix.properties;
  found.suited = suited_pairs(matrix.properties);
  found.symmetry = symmetry_of(context, matrix);
  found.rows_sum_to_zero = matrix.properties.rows_sum_to_zero();
  if (found.rows_sum_to_zero)
    found.null_space_advice =
        null_space_advice(guess_null_space(context, matrix), matrix.properties.sums_are_rounding());
  const Orderings orderings(context, *matrix.a.local.pattern, found.properties.symmetry.pattern_is_symmetric);
  found.levels = orderings.natural_levels();
  found.colours = orderings.colours();

  settings.solver.rtol.value = settings.solver.relative_tolerance();
  const GivenNodes<T> nodes = nodes_of(context, system);
  std::optional<ExaminedMatrix<T>> p;
  if (system.preconditioning_matrix)
    p.emplace(context, DistCsr<T>{{context, system.preconditioning_matrix->local}}, Examination());
  const ExaminedMatrix<T>& source = p ? *p : working;
  Findings findings;
  Survey survey = survey_of(context, device.shape, source, nodes.view(), findings);
  survey.columns = columns;
  if (p) survey.system = &working.properties;
  Plan plan = make_plan(settings, source.properties, {found.device_bytes}, survey);
  found.attempts = std::move(plan.attempts);
  found.reason = plan.first.reason;
  if (Settings& first = found.attempts.front(); is_multigrid(first)) {
    const PreconditionerReport built = build_hierarchy(context, source, nodes, first);
    found.hierarchy = built.hierarchy;
    if (!traits_of(first.preconditioner).has_factors) first.preconditioner = built.settings;
  }
  resolve_layout(context, working, orderings, device.shape, found.attempts.front());
  const MemoryEstimate need(found.attempts.front(), found.properties);
  found.bytes_needed = need.bytes(a.nnz());
  const FactorSettings first = factor_settings(innermost(found.attempts.front().preconditioner));
  if (first.variant.drops_by_value || first.fill.value.value_or(0) != 0) {
    found.bytes_per_fill_entry = need.bytes_per_factor_nonzero;
  }
  return found;
}

template Inspection inspect(const System<double>&, Count, Settings);
template Inspection inspect(const System<Complex>&, Count, Settings);

}  // namespace krylane
