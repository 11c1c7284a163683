// A GPU made of fibers, one for each lane. It takes the least kind of the schedules that a card may have:
//
// - Blocks start in shuffled order, and only a few are resident at a time.
// - Wavefronts take turns in shuffled order. Within one, lanes run one by one up to their next shuffle, vote or
//   barrier, so a lane that waits for its own wavefront never ends.
// - A wavefront that spins on its block's cache keeps all others from running, until one in the launch has slept.
// - A store with the scope of a block stays hidden from other blocks, and so does any store from a load of that scope.
//
// Plain loads and stores take effect at once, so a missing fence goes unseen.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace krylane::lanes {

struct Card {
  int lanes = 64;
  int processors = 3;
  int threads_per_processor = 1024;
  bool has_cooperative_launch = true;
  float load_error = 0;  // a faulty card streams matrix values in with this relative error

  int resident_blocks(unsigned threads) const {
    return processors * (threads_per_processor / static_cast<int>(threads));
  }
};

// Its lanes are at first those of the environment variable KRYLANE_LANES.
Card& card();

// Runs one launch to its end, or returns why it has none.
std::optional<std::string> run(unsigned blocks, unsigned threads, const std::function<void()>& kernel);

// The rest is for the running lane.

struct Place {
  struct Axis {
    unsigned x = 0;
  };
  Axis thread, block, threads, blocks;
  int lanes = 0;
};
inline Place place;

int shuffle(int word, int distance);
bool vote(bool holds);
void barrier();
void note_sleep();

// This block's copy of the variable that `key` stands for. It starts as garbage.
void* shared_memory(const void* key, std::size_t bytes);

using Word = unsigned long long;
enum class Reach { block, device };

Word load(const Word* source, Reach reach);
void store(Word* target, Word value, Reach reach);

// To be called after any other atomic.
void note_read(const void* source, std::size_t bytes);
void note_change();

}  // namespace krylane::lanes
