#pragma once

#include <string>
#include <vector>

namespace starctl {

// What the corpus's SOURCES.tsv says of a file, and what `inspect` must object to in it.
struct CorpusFile {
  std::string path;
  std::string kind;
  std::string objections;
  // "PATH = a | b" lists all the values at a path of the facts; "3x PATH = PATTERN" counts those that match.
  std::vector<std::string> facts;
};

const std::vector<CorpusFile>& corpus_files();

}  // namespace starctl
