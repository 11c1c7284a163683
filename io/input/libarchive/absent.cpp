// Takes the place of this folder's other files in a build without libarchive.
#include "io/input/packing.hpp"

namespace krylane {
namespace {

InputError without_libarchive(const NamedFile& file) {
  return InputError(file.name +
                    ": is packed in a way that needs libarchive, which this Krylane was built without; install it "
                    "(libarchive-dev) and build again, or give the matrix unpacked or gzipped");
}

}  // namespace

NamedFile decompress(const NamedFile& file) { throw without_libarchive(file); }
ArchiveMembers extract(const NamedFile& file) { throw without_libarchive(file); }
std::unique_ptr<RawTree> open_npz(const NamedFile& file) { throw without_libarchive(file); }

}  // namespace krylane
