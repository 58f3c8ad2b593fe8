#pragma once

#include "config/config.hpp"

// Each makes a setting's value of what was written for it, or throws with what it expected.

namespace order_proxy::parse {

using Text = const std::string&;
/// Of a setting that may be repeated.
using Texts = const std::vector<std::string>&;

bool truth(Text text);
std::int64_t count(Text text, std::int64_t least, std::int64_t most);
std::int64_t size(Text text, std::int64_t most_mib);
double calls_per_second(Text text);
Duration any_duration(Text text);
Duration positive_duration(Text text);
Duration duration_or_forever(Text text);

std::string verbatim(Text text);
std::optional<std::string> text_or_none(Text text);
std::optional<std::string> characters_or_any(Text text);
std::string header_name(Text text);
std::string claim_name(Text text);
BodyFormat body_format(Text text);
Scope scope(Text text);
std::map<ConsumerId, ConsumerId> consumer_names(Texts texts);

JsonPointer pointer(Text text);
std::optional<JsonPointer> pointer_or_none(Text text);
std::vector<JsonPointer> pointers(Texts texts);
/// Each is `POINTER=VALUE`. A value that is not JSON is a string.
std::vector<PointedValue> pointed_values(Texts texts);

Address address(Text text);
std::string url(Text text);
std::string file_or_url(Text text);
/// These two return the contents of the file.
std::string pem(Text path);
std::string authorities(Text path);
/// Returns the path, since the file is read again for each call.
std::string headers_file(Text path);

}  // namespace order_proxy::parse
