// Multigrid's keys, their defaults, and its traits, memory and label.
#include "precond/amg/settings.hpp"

#include <algorithm>

namespace krylane {

Options options(AmgKeys& keys) {
  return {
      number("strength_threshold", keys.strength_threshold, {0, 1},
             "amg coarsens along the couplings that are at least this share of their row's largest. A larger one "
             "follows anisotropy more closely, with larger coarse levels. auto is 0.26, or 0.1 between nodes of "
             "several unknowns."),
      integer("sweeps", keys.sweeps, {1, 8},
              "How often amg applies its smoother before and after each coarse correction. auto is 2."),
      integer("finest_sweeps", keys.finest_sweeps, {1, 8},
              "The same on the finest level. auto is sweeps; but 1 if that is auto too, and A has at most 7 entries a "
              "row."),
      integer("coarsest_rows", keys.coarsest_rows, {1, index_limit},
              "amg coarsens until a level has at most this many rows. auto is from 40 to 1,000, by the size of A."),
      integer("rows_per_rank", keys.rows_per_rank, {1, index_limit},
              "A coarse level of amg moves to fewer ranks, until each has at least this many rows. auto is 200 on the "
              "CPU, and 5,000 on GPUs.")};
}

// A scalar threshold above a quarter keeps the corners of stretched bilinear elements weak. A dense inverse costs the
// cube of its rows, which is held to that of some SpMVs. A slender structure needs a larger one, since
// a few long aggregates cannot bend. A rank should have rows enough that their SpMV outlasts an exchange.
void resolve_amg_keys(PreconditionerSettings& settings, const LevelReport& finest, int block_size, bool is_gpu) {
  auto& [threshold, sweeps, finest_sweeps, coarsest_rows, rows_per_rank] = settings.own.edit<AmgKeys>();
  threshold.value = threshold.value.value_or(block_size == 1 ? 0.26 : 0.1);
  finest_sweeps.value = finest_sweeps.value.value_or(sweeps.value.value_or(finest.nnz_per_row() <= few_points ? 1 : 2));
  sweeps.value = sweeps.value.value_or(2);
  const auto worthwhile = static_cast<Index>(std::cbrt((block_size == 1 ? 4 : 50) * static_cast<double>(finest.nnz)));
  coarsest_rows.value = coarsest_rows.value.value_or(std::clamp(worthwhile, 40, 1000));
  rows_per_rank.value = rows_per_rank.value.value_or(is_gpu ? 5000 : 200);
}

PreconditionerSettings common_settings(PreconditionerSettings given, std::vector<PreconditionerSettings> of_levels) {
  PreconditionerSettings common = of_levels.front();
  for (PreconditionerSettings& level : of_levels) {
    if (level == of_levels.front()) continue;
    const Options table = options(common), of_level = options(level);
    for (const Option& option : table) open_sections(given, option.key);
    const Options as_given = options(given);
    for (const Option& option : table) {
      if (option.read() != find_option(of_level, option.key)->read())
        option.write(find_option(as_given, option.key)->read());
    }
  }
  return common;
}

PreconditionerDescriptor amg_descriptor() {
  return {.name = "amg",
          .help = "amg is algebraic multigrid by smoothed aggregation, for elliptic problems.",
          .options = options_of<AmgKeys>,
          .keys = {"strength_threshold", "sweeps", "finest_sweeps", "coarsest_rows", "rows_per_rank", "precision"},
          .sections = {{"coarse", "dense", "The solver of amg's coarsest level."},
                       {"smoother", "jacobi", "The smoother of amg, as in preconditioner.smoother.type: icc."}},
          .traits =
              [](const PreconditionerSettings&) {
                return PreconditionerTraits{.uses_symmetry = true, .is_for_elliptic = true};
              },
          .memory = [](const PreconditionerSettings&, bool) { return MemoryUse{.vectors = 12, .matrix_copies = 6}; },
          .label =
              [](const PreconditionerSettings& settings) {
                const PreconditionerSettings smoother = settings.child("smoother");
                const bool is_usual = smoother.type == PreconditionerSettings().child("smoother").type;
                return is_usual ? "amg" : "amg smoothed by " + label_of(smoother);
              }};
}

}  // namespace krylane
