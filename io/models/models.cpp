// The keys of a generated problem, and the generator that each family uses.
#include "io/models/models.hpp"

#include "core/options.hpp"
#include "core/threads.hpp"
#include "io/models/random.hpp"

namespace krylane {

Options options(ModelSettings& settings) {
  return {
      choice("problem.generate.family", settings.family, "A model problem, in place of problem.matrix."),
      integer("problem.generate.rows", settings.rows, {1, 1e13}, "About how many rows it has."),
      integer("problem.generate.seed", settings.seed, {0, 1e15}, "The seed of its coefficients and its random b."),
  };
}

std::optional<models::GridMatrix> grid_model(const ModelSettings& settings) {
  const Count rows = settings.rows.value;
  const Count seed = settings.seed.value;
  switch (settings.family.value) {
    case Family::star7:
    case Family::small: return models::diffusion(rows, 3, models::Stencil::star, seed);
    case Family::box27: return models::diffusion(rows, 3, models::Stencil::box, seed);
    case Family::plate5: return models::diffusion(rows, 2, models::Stencil::star, seed);
    case Family::elastic: return models::elasticity(rows, seed);
    case Family::convect: return models::convection(rows, seed);
    case Family::reservoir: return models::reservoir(rows, seed);
    case Family::stretched: return models::stretched(rows, seed);
    case Family::beam: return models::beam(rows, seed);
    default: return std::nullopt;
  }
}

std::optional<RowModel> row_model(const ModelSettings& settings) {
  if (settings.family.value == Family::stokes) return models::stokes_by_rows(settings.rows.value, settings.seed.value);
  const std::optional<models::GridMatrix> grid = grid_model(settings);
  if (!grid) return std::nullopt;
  return RowModel{std::bind_front(&models::GridMatrix::blocks, *grid),
                  std::bind_front(&models::GridMatrix::some, *grid)};
}

HostCsr<double> generate_matrix(const ModelSettings& settings) {
  if (settings.family.value == Family::stokes) return models::stokes(settings.rows.value, settings.seed.value);
  if (const auto grid = grid_model(settings)) return grid->whole();
  const Index rows = narrow(settings.rows.value, "rows in this model problem");
  return (settings.family.value == Family::mesh ? models::point_cloud : models::network)(rows, settings.seed.value);
}

std::vector<double> random_vector(RowRange rows, Count seed) {
  constexpr int stream_apart_from_matrices = 1000;
  const RandomField field(seed, stream_apart_from_matrices);
  std::vector<double> values(rows.size());
  constexpr Count rows_per_thread = 5000;
  parallel_for(rows.size(), rows_per_thread, [&](Count i) { values[i] = field.normal(rows.first + i); });
  return values;
}

}  // namespace krylane
