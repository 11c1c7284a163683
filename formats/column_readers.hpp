// How kernels read columns. A batch first asks for all its tickets, so that their loads are in flight together.
// `place` is where a ticket lies.
#pragma once

#include "core/parallel.hpp"
#include "formats/slice_columns.hpp"

namespace krylane::KRYLANE_BACKEND {

struct ListedColumns {
  using Ticket = Index;

  Span<const Index> listed;

  KRYLANE_DEVICE static Ticket padding() { return no_index; }
  KRYLANE_DEVICE Ticket ask(Count at) const { return load_once(listed[at]); }
  KRYLANE_DEVICE static Index column(Ticket ticket, Count /*at*/) { return ticket; }
  KRYLANE_DEVICE const Ticket* place(Count at) const { return &listed[at]; }
};

struct SharedColumns {
  using Ticket = ColumnRun;

  Span<const Index> listed;
  Span<const ColumnRun> runs;

  KRYLANE_DEVICE static Ticket padding() { return {no_index, 0}; }
  KRYLANE_DEVICE Ticket ask(Count at) const { return *place(at); }
  KRYLANE_DEVICE const Ticket* place(Count at) const {
    return &runs[static_cast<std::uint64_t>(at) / ColumnRun::length];
  }
  KRYLANE_DEVICE Index column(Ticket ticket, Count at) const {
    const Index found = ticket.lead + listed[Count{ticket.shape} * ColumnRun::length + (at & (ColumnRun::length - 1))];
    return found < 0 ? no_index : found;
  }
};

// use(reader)
template <class Use>
void with_reader(const SliceColumns& columns, Use use) {
  if (columns.runs.empty()) return use(ListedColumns{columns.listed});
  use(SharedColumns{columns.listed, columns.runs});
}

}  // namespace krylane::KRYLANE_BACKEND
