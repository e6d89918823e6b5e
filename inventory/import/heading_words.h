#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace starctl {

// Splits a heading in English, German or Chinese into plain English words. "#Fields:StartDevice", "Quellgerät" and
// "本端设备" all have the words "a" and "device". A word that is not known stays as it is.
std::vector<std::string> words_of_heading(std::string_view heading);

}  // namespace starctl
