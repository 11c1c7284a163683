// The count of bytes and flops behind the reported bandwidth.
#pragma once

#include "core/backend.hpp"

namespace krylane {

// The least memory traffic and the arithmetic that a piece of work needs: the basis of GB/s and GFLOP/s.
struct Work {
  double bytes = 0;
  double flops = 0;
  double messages = 0;  // to other ranks
  double bytes_sent = 0;

  KRYLANE_ANYWHERE Work operator+(Work other) const {
    return {bytes + other.bytes, flops + other.flops, messages + other.messages, bytes_sent + other.bytes_sent};
  }
  Work times(double count) const { return {count * bytes, count * flops, count * messages, count * bytes_sent}; }
};

}  // namespace krylane
