// MAT files of version 7.3 are HDF5 files. matio reads them too, but searches the whole file for
// the name of each element of a struct array, which takes minutes for the channels of one EEGLAB
// set.
#pragma once

#include "io/formats/mat.h"

namespace unmix::mat {

inline bool is_version_7_3(const Bytes& file) {
  return file.size() > 520 && file.read_string(512, 4) == "\x89HDF";
}

/// Same contract as `read_mat`. Not thread-safe.
MatValue read_version_7_3(const FileSource& source, std::string_view requested_names);

}  // namespace unmix::mat
