// Reads or generates the matrices that a problem names, whole or by a rank's rows.
#pragma once

#include "io/input/input_files.hpp"
#include "io/matrix_source.hpp"

namespace krylane {

// Each completes the settings' paths with where in their files the matrices were found. A matrix whose files are those
// of the cache's is not read again.
class MatrixReading {
 public:
  // `cache` may be null.
  MatrixReading(ProblemSettings& settings, InputFiles& files, const Communicator& ranks, SourceCache* cache,
                Notes& notes)
      : settings_(settings), files_(files), ranks_(ranks), cache_(cache), notes_(notes) {}

  MatrixPart whole_a();

  // None, on all ranks, if the rows cannot be had without the whole matrix.
  std::optional<MatrixPart> own_rows_of_a();

  // Reads them again, in blocks that keep nodes of this size whole. Such blocks are not cached.
  void split_anew(MatrixPart& a, int block_size);

  // The rows that `a` has. None, on all ranks, if they cannot be had without the whole matrix.
  std::optional<MatrixPart> preconditioning_matrix(const MatrixPart& a);

  // Of A, once it has been read.
  const Location& location() const { return location_; }

 private:
  using Read = std::function<std::optional<MatrixSource>()>;

  SourceCache::Entry& entry(SourceCache::Entry SourceCache::* kind, const MatrixSettings& named, const Read& read);
  MatrixPart sum_of(MatrixSource& source, MatrixSettings& named);
  std::optional<MatrixPart> take_a(SourceCache::Entry SourceCache::* kind, const Read& read);
  MatrixSource read_whole(const MatrixSettings& named);
  std::optional<MatrixSource> read_own_rows(int block_size);
  std::optional<MatrixPart> own_preconditioning_rows(const MatrixPart& a, const RowBlocks& blocks);
  void require_shape_of(const MatrixPart& a, const Location& location, Count rows, Count columns) const;

  ProblemSettings& settings_;
  InputFiles& files_;
  const Communicator& ranks_;
  SourceCache* cache_;
  Notes& notes_;
  SourceCache::Entry unkept_;
  Location location_;
};

}  // namespace krylane
