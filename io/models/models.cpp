#include "io/models/models.hpp"

#include "core/options.hpp"
#include "io/models/random.hpp"

namespace krylane {

Options options(ModelSettings& settings) {
  return {
      choice("problem.generate.family", settings.family, "A model problem, in place of problem.matrix."),
      integer("problem.generate.rows", settings.rows, {1, index_limit}, "About how many rows it has."),
      integer("problem.generate.seed", settings.seed, {0, 1e15}, "The seed of its coefficients and its random b."),
  };
}

HostCsr<double> generate_matrix(const ModelSettings& settings) {
  const Count rows = settings.rows.value;
  const Count seed = settings.seed.value;
  switch (settings.family.value) {
    case Family::box27: return models::diffusion(rows, 3, models::Stencil::box, seed);
    case Family::plate5: return models::diffusion(rows, 2, models::Stencil::star, seed);
    case Family::elastic: return models::elasticity(rows, seed);
    case Family::mesh: return models::point_cloud(rows, seed);
    case Family::network: return models::network(rows, seed);
    case Family::convect: return models::convection(rows, seed);
    case Family::star7:
    case Family::small: break;
  }
  return models::diffusion(rows, 3, models::Stencil::star, seed);
}

std::vector<double> random_vector(Index rows, Count seed) {
  constexpr int stream_apart_from_matrices = 1000;
  const RandomField field(seed, stream_apart_from_matrices);
  std::vector<double> values(rows);
#pragma omp parallel for
  for (Index i = 0; i < rows; ++i) values[i] = field.normal(i);
  return values;
}

}  // namespace krylane
