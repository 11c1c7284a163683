// Model problems. Stored results name them by family, rows and seed, so what these give must never change.
#pragma once

#include <array>

#include "core/setting.hpp"
#include "io/models/grid.hpp"

namespace krylane {

enum class Family { star7, box27, plate5, elastic, mesh, network, convect, small, reservoir, stretched, beam, stokes };
constexpr auto names(Family /*tag*/) {
  return std::to_array<std::string_view>({"star7", "box27", "plate5", "elastic", "mesh", "network", "convect", "small",
                                          "reservoir", "stretched", "beam", "stokes"});
}

struct ModelSettings {
  Setting<Family> family;
  Setting<Count> rows;
  Setting<Count> seed{1};

  bool operator==(const ModelSettings&) const = default;
};
Options options(ModelSettings& settings);

// A matrix of about `rows` rows.
HostCsr<double> generate_matrix(const ModelSettings& settings);

// None for a family that is not one stencil on a grid.
std::optional<models::GridMatrix> grid_model(const ModelSettings& settings);

// A model of which any rows can be made alone.
struct RowModel {
  std::function<RowBlocks(const Communicator& ranks, int block_size)> blocks;
  std::function<HostRows<double>(RowRange)> some;

  // Null for a family that has none.
  std::function<std::vector<Index>(RowRange)> fields{};
  std::function<std::vector<double>(RowRange)> load{};  // its own b, in place of a random one
};

// None for a family that is not on a grid.
std::optional<RowModel> row_model(const ModelSettings& settings);

// Some rows of a vector of standard normal values.
std::vector<double> random_vector(RowRange rows, Count seed);

namespace models {
enum class Stencil { star, box };
GridMatrix diffusion(Count rows, int dimensions, Stencil stencil, Count seed);
GridMatrix convection(Count rows, Count seed);
GridMatrix reservoir(Count rows, Count seed);
GridMatrix stretched(Count rows, Count seed);
GridMatrix elasticity(Count rows, Count seed);
GridMatrix beam(Count rows, Count seed);
RowModel stokes_by_rows(Count rows, Count seed);
HostCsr<double> stokes(Count rows, Count seed);
HostCsr<double> point_cloud(Count rows, Count seed);
HostCsr<double> network(Count rows, Count seed);
}  // namespace models

}  // namespace krylane
