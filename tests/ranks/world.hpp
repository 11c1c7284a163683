// The fixture of the tests that run under a launcher. Every rank builds the whole sample, and checks its own rows.
// They use EXPECT alone, since a rank that left a test early would leave the others waiting.
#pragma once

#include <mpi.h>

#include <cstdlib>

#include "formats/dist_csr.hpp"
#include "formats/host_dist_csr.hpp"
#include "tests/support/library_test.hpp"

namespace krylane::KRYLANE_BACKEND {

// As a caller of the library would start MPI, with a thread level of its own.
inline const Communicator& world() {
  static const Communicator all = [] {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    static_cast<void>(std::atexit([] { MPI_Finalize(); }));
    return Communicator(mpi_transport(MPI_Comm_c2f(MPI_COMM_WORLD)));
  }();
  return all;
}

class RanksTest : public LibraryTest {
 protected:
  Placement placement() const override {
    const DeviceStatus device = device_status(backend(), world().place_on_node());
    return {{1, device.number}, world(), world().can_send_from(device)};
  }

  // Of unequal sizes, and none empty.
  static RowBlocks blocks_for(Count rows, int block_size = 1, Count first_row = 0) {
    rows /= block_size;
    const Count size = world().size();
    std::vector<Count> starts;
    for (Count rank = 0; rank <= size; ++rank)
      starts.push_back(first_row + block_size * (rank + (rows - size) * rank * rank / (size * size)));
    return RowBlocks(starts);
  }
  static RowRange own_rows(Count rows, int block_size = 1) { return blocks_for(rows, block_size).of(world().rank()); }

  template <class T>
  static std::vector<T> own_part(const std::vector<T>& whole, RowRange own) {
    return {whole.begin() + own.first, whole.begin() + own.end};
  }

  template <class T>
  static std::vector<T> joined(const std::vector<T>& own) {
    std::vector<T> whole;
    for (const auto& part : world().all_to_all(std::vector(world().size(), own)))
      whole.insert(whole.end(), part.begin(), part.end());
    return whole;
  }

  template <class T>
  static HostDistCsr<T> host_split(const HostCsr<T>& a, RowRange own) {
    HostRows<T> rows;
    for (Count k = a.starts[own.first]; k < a.starts[own.end]; ++k) {
      rows.columns.push_back(a.columns[k]);
      rows.values.push_back(a.values[k]);
    }
    for (Count i = own.first; i < own.end; ++i) rows.starts.push_back(a.starts[i + 1] - a.starts[own.first]);
    return split_rows(std::move(rows), own);
  }

  // Its rows are numbered from `first_row`, as if it were the end of a far larger matrix.
  template <class T>
  DistCsr<T> split(const HostCsr<T>& a, int block_size = 1, Count first_row = 0) {
    HostDistCsr<T> parts = host_split(a, own_rows(a.rows, block_size));
    for (Count& ghost : parts.off_diagonal.ghosts) ghost += first_row;
    const auto map =
        std::make_shared<const GhostMap>(world(), blocks_for(a.rows, block_size, first_row), parts.off_diagonal.ghosts);
    return {{context(), parts.local},
            OffDiagonal<T>{{context(), parts.off_diagonal.nonlocal},
                           map,
                           std::make_shared<Halo<T>>(context(), *map, 1, Adjoint::needed)}};
  }

  template <class T>
  std::vector<T> apply_to_whole(Operator<T>& op, const std::vector<T>& x, bool adjoint = false, int block_size = 1) {
    return joined(apply(op, own_part(x, own_rows(std::ssize(x), block_size)), adjoint));
  }
};

}  // namespace krylane::KRYLANE_BACKEND
